#include "client/lib/upload.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "common/clock.h"
#include "common/quantity.h"
#include "proto/model/limits.h"

#define READ_SIZE (4 * STREAM_CHUNK)

void upload_init(struct upload *upload) {
    *upload = (struct upload){.source = -1, .is_stored = true};
}

void upload_free(struct upload *upload) {
    buffer_free(&upload->held);
}

static bool check_size(uint64_t size, struct error *error) {
    return size <= LIMIT_STDIN || fail(error, ERROR_LIMIT, "a job's stdin can be at most %s",
                                       quantity_size(LIMIT_STDIN).text);
}

bool upload_set_bytes(struct upload *upload, const void *bytes, size_t size, struct error *error) {
    if (!bytes && size > 0)
        return fail(error, ERROR_INVALID, "the job's stdin has a size but no bytes");
    upload_free(upload);
    upload->source = -1;
    upload->is_stored = size == 0;
    return check_size(size, error) &&
           (buffer_append(&upload->held, bytes, size) || fail_memory(error));
}

bool upload_set_descriptor(struct upload *upload, int descriptor, struct error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0 || (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_WRONLY)
        return fail(error, ERROR_INVALID, "descriptor %d, the job's stdin, is not open for reading",
                    descriptor);
    if (S_ISDIR(status.st_mode))
        return fail(error, ERROR_INVALID, "the job's stdin is a folder");
    upload_free(upload);
    upload->source = descriptor;
    upload->is_stored = false;
    off_t left = S_ISREG(status.st_mode) ? status.st_size - lseek(descriptor, 0, SEEK_CUR) : 0;
    return check_size((uint64_t)MAX(left, 0), error);
}

static uint64_t bytes_read(const struct upload *upload) {
    return upload->acknowledged + upload->held.size;
}

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, bool *end) {
    struct upload *upload = CONTAINER_OF(stream, struct upload, stream);
    size_t left = bytes_read(upload) - stream->sent;
    size = MIN(size, left);
    if (size > 0)
        memcpy(bytes, upload->held.data + (stream->sent - upload->acknowledged), size);
    *end = size == left && upload->source < 0;
    return size;
}

static void credited(struct stream *stream) {
    struct upload *upload = CONTAINER_OF(stream, struct upload, stream);
    if (stream->acknowledged < upload->acknowledged || stream->acknowledged > bytes_read(upload)) {
        struct error error;
        fail(&error, ERROR_PROTOCOL, "the coordinator has lost its place in the job's stdin");
        errand_fail(&upload->errand, &error);
        return;
    }
    buffer_consume(&upload->held, stream->acknowledged - upload->acknowledged);
    upload->acknowledged = stream->acknowledged;
}

/* The end needs no acknowledgement of its own: the seal follows it on the same connection. */
static void notice_completion(struct upload *upload) {
    if (upload->stream.end_sent && upload->held.size == 0) {
        upload->is_stored = true;
        errand_withdraw(&upload->errand);
    }
}

static void closed(struct stream *stream, const struct error *reason) {
    struct upload *upload = CONTAINER_OF(stream, struct upload, stream);
    if (!upload->errand.begun)
        return;
    struct error early;
    fail(&early, ERROR_PROTOCOL, "the coordinator closed the job's stdin before its end");
    notice_completion(upload);
    if (!upload->is_stored)
        errand_fail(&upload->errand, reason ? reason : &early);
}

static void failed(struct errand *errand, const struct error *reason) {
    struct upload *upload = CONTAINER_OF(errand, struct upload, errand);
    upload->failure = *reason;
    stream_close(&upload->stream, reason);
}

static void begin(struct errand *errand) {
    static const struct stream_handlers handlers = {
        .produce = produce,
        .credited = credited,
        .closed = closed,
    };
    struct upload *upload = CONTAINER_OF(errand, struct upload, errand);
    Wire__Subject subject = WIRE__SUBJECT__INIT;
    subject.kind = WIRE__SUBJECT__KIND__WRITE;
    subject.channel = WIRE__CHANNEL__STDIN;
    subject.job = upload->job;
    upload->stream = (struct stream){0};
    if (!stream_open(&upload->stream, &handlers, &errand->client->multiplexer, &subject)) {
        struct error error;
        fail_memory(&error);
        errand_fail(errand, &error);
    }
}

/* What is held is thus bounded by the coordinator's credit, and one read. */
static bool wants_input(const struct upload *upload) {
    return upload->source >= 0 && upload->errand.begun && upload->stream.has_credit &&
           upload->stream.sent == bytes_read(upload);
}

static bool read_input(struct upload *upload, struct error *error) {
    uint8_t *room = buffer_reserve(&upload->held, READ_SIZE);
    if (!room)
        return fail_memory(error);
    ssize_t count = read(upload->source, room, READ_SIZE);
    if (count < 0)
        return errno == EINTR || errno == EAGAIN ||
               fail_errno(error, "cannot read the job's stdin");
    upload->held.size += (size_t)count;
    if (count == 0)
        upload->source = -1;
    if (!check_size(bytes_read(upload), error))
        return false;
    stream_wake(&upload->stream);
    client_flush(upload->errand.client);
    return true;
}

static bool transfer(struct upload *upload, struct error *error) {
    struct errand *errand = &upload->errand;
    struct patience patience = patience_brief();
    while (errand_is_pending(errand)) {
        uint64_t before = upload->acknowledged;
        bool going = wants_input(upload) ? !client_turn(errand->client, NEVER, upload->source) ||
                                               read_input(upload, error)
                                         : errand_wait(errand, &patience, error);
        if (!going)
            return false;
        if (upload->acknowledged > before)
            patience = patience_brief();
        notice_completion(upload);
    }
    return upload->is_stored || fail_as(error, &upload->failure);
}

bool upload_run(struct upload *upload, halter_client *client, uint64_t job, struct error *error) {
    if (upload->is_stored)
        return true;
    upload->job = job;
    upload->errand =
        (struct errand){.client = client, .need = NEED_STARTED, .begin = begin, .failed = failed};
    errand_post(&upload->errand);
    bool stored = transfer(upload, error);
    errand_withdraw(&upload->errand);
    stream_close(&upload->stream, stored ? NULL : error);
    client_flush(client);
    return stored;
}
