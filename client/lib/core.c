#include "client/lib/core.h"

#include "client/lib/stream.h"
#include "client/lib/task.h"

uint64_t core_cause(const halter_task *task) {
    return task->status.cause;
}

uint64_t core_size(const halter_task *task) {
    bool is_whole = state_has_ended(task->status.state) && !task->incomplete;
    return is_whole ? task->outputs[WIRE__CHANNEL__CORE].size : 0;
}

halter_stream *core_read(halter_job *job, uint32_t task, uint32_t attempt, struct error *error) {
    halter_read_options options = {.channel = (halter_channel)WIRE__CHANNEL__CORE,
                                   .attempt = attempt};
    return stream_of_attempt(job, task, &options, error);
}
