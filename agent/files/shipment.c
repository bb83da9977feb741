#include "agent/files/shipment.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/task.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

#define BLOCK_SIZE MIB

struct shipment {
    struct agent *agent;
    struct outflow *outflow; /* NULL once it is dropped */
    _Atomic bool stop;
    bool measured;
    bool busy;
    uv_work_t work;

    /* These are the worker's while it is busy. */
    struct packer *packer;
    struct bundle bundle;
    char *copy_path;
    int copy; /* while it is being written */
    bool copied;
    uint64_t block_start;
    struct buffer block;
    struct error excuse;  /* why the archive is empty */
    struct error failure; /* why it cannot be read */
};

/* ---- On the worker */

static bool write_copy(void *context, const uint8_t *bytes, size_t size, struct error *error) {
    const struct shipment *shipment = context;
    return (!shipment->stop && file_write(shipment->copy, bytes, size)) ||
           fail_errno(error, "cannot write %s", shipment->copy_path);
}

static bool make_copy(struct shipment *shipment, struct bundle *bundle, struct error *error) {
    const char *path = shipment->copy_path;
    shipment->copy = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (shipment->copy < 0)
        return fail_errno(error, "cannot write %s", path);
    shipment->copied = true;
    bool written = bundle_pour(bundle, write_copy, shipment, error);
    file_close(&shipment->copy);
    bundle_free(bundle);
    struct stat status;
    return written && (stat(path, &status) == 0 || fail_errno(error, "cannot read %s", path)) &&
           bundle_add_file(bundle, path, &status, error);
}

static void pack(struct shipment *shipment) {
    struct packer *packer = shipment->packer;
    struct error *error = &shipment->excuse;
    struct archive archive = {0};
    if (!packer->fill(packer, &archive, error) || !archive_finish(&archive, error) ||
        (packer->unsteady && !make_copy(shipment, &archive.bundle, error))) {
        bundle_free(&archive.bundle);
        archive = (struct archive){0};
        MUST(archive_add_note(&archive, WIRE__MEMBER__KIND__OMITTED, error->message, NULL) &&
             archive_finish(&archive, NULL));
    } else {
        error->code = ERROR_NONE;
    }
    shipment->bundle = archive.bundle;
}

static void work(uv_work_t *request) {
    struct shipment *shipment = CONTAINER_OF(request, struct shipment, work);
    if (shipment->bundle.size == 0)
        pack(shipment);
    size_t size = MIN(shipment->bundle.size - shipment->block_start, BLOCK_SIZE);
    shipment->block.size = 0;
    MUST(buffer_reserve(&shipment->block, size));
    if (bundle_read(&shipment->bundle, shipment->block_start, shipment->block.data, size,
                    &shipment->failure))
        shipment->block.size = size;
}

/* ---- On the loop */

static void shipment_free(struct shipment *shipment) {
    shipment->packer->free(shipment->packer);
    if (shipment->copied)
        yard_remove(shipment->agent, shipment->copy_path);
    free(shipment->copy_path);
    bundle_free(&shipment->bundle);
    buffer_free(&shipment->block);
    free(shipment);
}

/* A task whose results are too many to keep has not succeeded. */
static void fail_at_limit(struct task *task, struct error *excuse) {
    Wire__Status status = task->entry.status;
    if (excuse->code != ERROR_LIMIT || status.state != WIRE__STATE__SUCCEEDED)
        return;
    fail(excuse, ERROR_LIMIT, "its files cannot be kept: %s", excuse->message);
    status.state = WIRE__STATE__FAILED;
    status.reason = WIRE__REASON__OUTPUT_LIMIT;
    status.message = excuse->message;
    ledger_note(&task->agent->ledger, &task->entry, &status, clock_now());
}

static void measure(struct shipment *shipment) {
    uint64_t size = shipment->bundle.size;
    outflow_grow(shipment->outflow, size,
                 (ProtobufCBinaryData){MIN(size, LIMIT_INLINE_OUTPUT), shipment->block.data});
    shipment->measured = true;
}

static void on_worked(uv_work_t *request, UNUSED int status) {
    struct shipment *shipment = CONTAINER_OF(request, struct shipment, work);
    shipment->busy = false;
    if (!shipment->outflow) {
        shipment_free(shipment);
        return;
    }
    struct task *task = shipment->outflow->task;
    if (shipment->failure.code) {
        stream_close(&shipment->outflow->stream, NULL);
        task_abandon(task, shipment->failure.message);
        return;
    }
    if (!shipment->measured) {
        measure(shipment);
        if (task->entry.stage == ENTRY_ENDED)
            fail_at_limit(task, &shipment->excuse);
    }
    task_advance(task);
}

static void read_ahead(struct shipment *shipment, uint64_t offset) {
    shipment->busy = true;
    shipment->block_start = offset;
    uv_queue_work(shipment->agent->loop, &shipment->work, work, on_worked);
}

void shipment_begin(struct task *task, Wire__Channel channel, struct packer *packer) {
    struct shipment *shipment = NEW(struct shipment);
    *shipment = (struct shipment){.agent = task->agent,
                                  .outflow = &task->outflows[channel],
                                  .packer = packer,
                                  .copy_path = yard_new_path(task->agent)};
    shipment->outflow->shipment = shipment;
    read_ahead(shipment, 0);
}

bool shipment_is_measured(const struct shipment *shipment) {
    return shipment->measured;
}

size_t shipment_read(struct shipment *shipment, uint64_t offset, uint8_t *bytes, size_t size) {
    if (shipment->busy || shipment->failure.code)
        return 0;
    uint64_t end = shipment->block_start + shipment->block.size;
    if (offset < shipment->block_start || offset >= end) {
        read_ahead(shipment, offset);
        return 0;
    }
    size = MIN(size, end - offset);
    memcpy(bytes, shipment->block.data + (offset - shipment->block_start), size);
    if (offset + size == end && end < shipment->bundle.size)
        read_ahead(shipment, end);
    return size;
}

void shipment_drop(struct shipment *shipment) {
    if (!shipment)
        return;
    shipment->outflow = NULL;
    shipment->stop = true;
    if (!shipment->busy)
        shipment_free(shipment);
}
