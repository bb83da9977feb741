#include "agent/outflow.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/files/shipment.h"
#include "agent/keeper/output/spool.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

static struct outflow *outflow_of(struct stream *stream) {
    return CONTAINER_OF(stream, struct outflow, stream);
}

static bool spool_path(const struct outflow *outflow, char path[PATH_MAX]) {
    char name[48];
    snprintf(name, sizeof name, SPOOL_NAME_FORMAT, outflow->task->entry.assignment,
             state_channel_name(outflow->channel));
    return file_join(path, outflow->task->agent->scratch.spool, name, NULL);
}

void outflow_grow(struct outflow *outflow, uint64_t size, ProtobufCBinaryData head) {
    MUST(buffer_append(&outflow->head, head.data, head.len));
    outflow->task->agent->unstored += size - outflow->size;
    outflow->size = size;
}

void outflow_append(struct outflow *outflow, const struct buffer *bytes) {
    outflow_grow(outflow, outflow->size + bytes->size,
                 (ProtobufCBinaryData){bytes->size, bytes->data});
}

/* The file is opened for each chunk, which costs little beside encrypting it, so that results
 * waiting for an absent coordinator hold no descriptors. */
static ssize_t read_spool(const struct outflow *outflow, uint8_t *bytes, size_t size) {
    char path[PATH_MAX];
    int file = spool_path(outflow, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    uint64_t position = spool_position(outflow->stream.sent);
    ssize_t count =
        file < 0 ? -1 : pread(file, bytes, MIN(size, SPOOL_CAPACITY - position), (off_t)position);
    file_close(&file);
    return count;
}

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, UNUSED bool *end) {
    struct outflow *outflow = outflow_of(stream);
    size = MIN(size, outflow->size - MIN(stream->sent, outflow->size));
    if (size == 0)
        return 0;
    if (stream->sent < outflow->head.size) {
        size = MIN(size, outflow->head.size - stream->sent);
        memcpy(bytes, outflow->head.data + stream->sent, size);
        return size;
    }
    if (outflow->shipment)
        return shipment_read(outflow->shipment, stream->sent, bytes, size);
    ssize_t count = outflow->channel == WIRE__CHANNEL__MPI_TRACE
                        ? tracing_read(outflow->task, stream->sent, bytes, size)
                        : read_spool(outflow, bytes, size);
    if (count > 0)
        return (size_t)count;
    struct error error;
    fail(&error, ERROR_SYSTEM, "its agent cannot read its %s back from %s: %s",
         state_channel_name(outflow->channel), outflow->task->agent->scratch.spool,
         count < 0 ? strerror(errno) : "the file has been cut short");
    stream_close(stream, NULL);
    task_abandon(outflow->task, error.message);
    return 0;
}

static void credited(struct stream *stream) {
    struct outflow *outflow = outflow_of(stream);
    struct task *task = outflow->task;
    uint64_t stored = MIN(stream->acknowledged, outflow->size);
    if (stored < outflow->stored && outflow->stored > LIMIT_INLINE_OUTPUT) {
        stream_close(stream, NULL);
        task_abandon(task, "the coordinator has lost output that it had stored");
        return;
    }
    bool has_grown = stored > outflow->stored;
    task->agent->unstored += outflow->stored - stored;
    outflow->stored = stored;
    if (task->keeper && stored > MAX(outflow->head.size, LIMIT_INLINE_OUTPUT)) {
        Keeper__Drained drained = KEEPER__DRAINED__INIT;
        drained.channel = outflow->channel;
        drained.offset = stored;
        keeper_command(task->keeper, &KEEPER_COMMAND(DRAINED, drained, &drained));
    }
    /* Watchers hear only of changes to an attempt, so a message has to count as one. */
    if (outflow->channel == WIRE__CHANNEL__MESSAGES && task->keeper && has_grown)
        ledger_note(&task->agent->ledger, &task->entry, &task->entry.status, clock_now());
    task_advance(task);
}

/* After a broken connection it is opened again. A refusal means that the task is being settled. */
static void closed(struct stream *stream, const struct error *reason) {
    struct task *task = outflow_of(stream)->task;
    if (task->agent->ledger.connected)
        task_abandon(task, reason ? reason->message : "the coordinator refused its output");
}

static const struct stream_handlers handlers = {
    .produce = produce,
    .credited = credited,
    .closed = closed,
};

bool outflow_advance(struct outflow *outflow, bool ended) {
    struct agent *agent = outflow->task->agent;
    if (outflow->shipment && !shipment_is_measured(outflow->shipment))
        return false;
    if (ended && (outflow->size <= LIMIT_INLINE_OUTPUT || outflow->stored == outflow->size)) {
        stream_close(&outflow->stream, NULL);
        return true;
    }
    if (outflow->size > outflow->stored && !outflow->stream.multiplexer &&
        agent->ledger.connected) {
        Wire__Subject subject = WIRE__SUBJECT__INIT;
        subject.kind = WIRE__SUBJECT__KIND__WRITE;
        subject.channel = outflow->channel;
        subject.assignment = outflow->task->entry.assignment;
        MUST(stream_open(&outflow->stream, &handlers, &agent->connection.streams, &subject));
    }
    stream_wake(&outflow->stream);
    return false;
}

Wire__Output outflow_describe(const struct outflow *outflow) {
    Wire__Output output = WIRE__OUTPUT__INIT;
    output.channel = outflow->channel;
    output.size = outflow->size;
    output.has_bytes = outflow->size <= LIMIT_INLINE_OUTPUT;
    output.bytes = (ProtobufCBinaryData){outflow->head.size, outflow->head.data};
    return output;
}

void outflow_free(struct outflow *outflow) {
    char path[PATH_MAX];
    stream_close(&outflow->stream, NULL);
    /* A keeper that was killed may have begun the file without saying so. */
    bool lost = outflow->task->entry.status.reason == WIRE__REASON__LOST;
    if ((outflow->size >= LIMIT_INLINE_OUTPUT || lost) && spool_path(outflow, path))
        unlink(path);
    outflow->task->agent->unstored -= outflow->size - outflow->stored;
    buffer_free(&outflow->head);
    shipment_drop(outflow->shipment);
}
