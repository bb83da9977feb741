#include "client/cli/transfer.h"

#include <poll.h>

#include "client/cli/command.h"
#include "client/cli/interrupt.h"
#include "proto/model/limits.h"

enum {
    PATIENCE_MILLISECONDS = 200, /* between looks at the interrupt flag */
};

static bool drain(halter_stream *stream, uint64_t limit, struct receiver receiver) {
    char chunk[64 * KIB];
    int64_t timeout = 0;
    while (limit > 0) {
        if (interrupt_is_pending())
            return false;
        halter_error error;
        int64_t count =
            halter_stream_read(stream, chunk, MIN(sizeof chunk, limit), timeout, &error);
        if (count == 0)
            break;
        if (count < 0 && count != HALTER_TIMEOUT)
            return command_report(&error);
        if (count > 0 ? !receiver.take(receiver.data, chunk, (size_t)count) : !console_flush())
            return false;
        limit -= (uint64_t)MAX(count, 0);
        timeout = count > 0 ? 0 : PATIENCE_MILLISECONDS;
    }
    return true;
}

bool transfer(halter_task *task, const halter_read_options *options, uint64_t limit,
              struct receiver receiver) {
    halter_error error;
    halter_stream *stream = halter_task_read(task, options, &error);
    if (!stream)
        return command_report(&error);
    bool done = drain(stream, limit, receiver);
    halter_stream_close(stream);
    return done;
}

bool transfer_stored(halter_task *task, halter_channel channel, struct receiver receiver) {
    static const char *(*const readers[])(halter_task *, size_t *, halter_error *) = {
        [HALTER_STDOUT] = halter_task_stdout,
        [HALTER_STDERR] = halter_task_stderr,
        [HALTER_LOG] = halter_task_log,
    };
    bool finished = halter_task_state(task) >= HALTER_SUCCEEDED;
    uint64_t stored = halter_task_output_size(task, channel);
    if (halter_task_attempts(task) == 0 || (finished && stored == 0))
        return true;
    if (!finished || stored > LIMIT_INLINE_OUTPUT || channel == HALTER_RESULT)
        return transfer(task, &(halter_read_options){.channel = channel}, UINT64_MAX, receiver);

    /* Small output came along with the result, so this asks nothing of the farm. */
    halter_error error;
    size_t size;
    const char *bytes;
    while (!(bytes = readers[channel](task, &size, &error)))
        if (!transfer_should_retry(&error))
            return false;
    return receiver.take(receiver.data, bytes, size);
}

bool transfer_should_retry(const halter_error *error) {
    if (error->code != HALTER_UNREACHABLE)
        return command_report(error);
    poll(NULL, 0, PATIENCE_MILLISECONDS);
    return !interrupt_is_pending();
}
