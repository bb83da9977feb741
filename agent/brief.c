#include "agent/brief.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/files/workspace.h"
#include "agent/shim/seat.h"
#include "agent/start/environment.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

#define INPUT_CREDIT (4 * MIB)

static struct brief *brief_new(struct agent *agent, const Wire__Order *order) {
    struct brief *brief = NEW(struct brief);
    *brief = (struct brief){.agent = agent,
                            .job = order->job,
                            .submitted = order->submitted,
                            .edition = order->edition};
    MUST(index_add(&agent->briefs_by_job, &brief->job));
    brief->spec = spec_unpack(order->spec, &brief->failure);
    if (!brief->spec)
        return brief;
    if (agent->seat)
        seat_environment(&brief->environment);
    else
        environment_compose(brief->spec, agent->options->on_demand, &brief->environment);
    if (brief->spec->stdin_size > 0)
        brief->input_path = scratch_path(&agent->scratch, order->assignment, "stdin");
    return brief;
}

static void retire(struct brief *brief) {
    list_leave(&brief->in_agent);
    brief_drop(brief);
}

struct brief *brief_hold(struct agent *agent, const Wire__Order *order) {
    struct brief *brief = INDEX_FIND(&agent->briefs_by_job, order->job, struct brief, job);
    if (brief && (brief->submitted != order->submitted || brief->edition != order->edition)) {
        index_remove(&agent->briefs_by_job, &brief->job); /* it lasts for the tasks that have it */
        if (brief->in_agent.list)
            retire(brief);
        brief = NULL;
    }
    if (!brief)
        brief = brief_new(agent, order);
    brief->references += brief->in_agent.list ? 1 : 2;
    list_join(&agent->briefs, &brief->in_agent);
    return brief;
}

void brief_drop(struct brief *brief) {
    if (--brief->references > 0)
        return;
    index_remove(&brief->agent->briefs_by_job, &brief->job);
    cache_trim(brief->agent);
    stream_close(&brief->input, NULL);
    if (brief->input_path)
        unlink(brief->input_path);
    free(brief->input_path);
    workspace_free(brief->next_workspace);
    codec_free(brief->spec);
    buffer_free(&brief->environment);
    free(brief);
}

void brief_retire(struct agent *agent, uint64_t job) {
    struct brief *brief = INDEX_FIND(&agent->briefs_by_job, job, struct brief, job);
    if (brief && brief->in_agent.list)
        retire(brief);
}

void brief_retire_all(struct agent *agent) {
    LIST_EACH (brief, &agent->briefs, struct brief, in_agent)
        retire(brief);
}

static void consume(struct stream *stream, const uint8_t *bytes, size_t size, bool end) {
    struct brief *brief = CONTAINER_OF(stream, struct brief, input);
    int flags = brief->input_size == 0 ? O_CREAT | O_TRUNC : 0;
    int file = open(brief->input_path, O_WRONLY | O_CLOEXEC | flags, 0600);
    bool written = file >= 0 && file_write_at(file, bytes, size, brief->input_size);
    file_close(&file);
    if (!written) {
        struct error trouble;
        fail_errno(&trouble, "cannot write %s", brief->input_path);
        stream_close(stream, NULL);
        agent_pause(brief->agent, trouble.message);
        return;
    }
    brief->input_size += size;
    if (end && brief->input_size != brief->spec->stdin_size)
        fail(&brief->failure, ERROR_STORAGE, "the coordinator has lost some of the job's stdin");
    if (end)
        stream_close(stream, NULL);
    else if (stream->granted - brief->input_size < INPUT_CREDIT / 2)
        stream_grant(stream, brief->input_size, brief->input_size + INPUT_CREDIT);
}

/* After a broken connection it is fetched again, from where it had got to. */
static void closed(struct stream *stream, const struct error *reason) {
    struct brief *brief = CONTAINER_OF(stream, struct brief, input);
    if (reason && brief->agent->ledger.connected)
        brief->failure = *reason;
}

static const struct stream_handlers handlers = {.consume = consume, .closed = closed};

/* /tmp is cleaned now and then. */
static void check_input(struct brief *brief) {
    struct stat status;
    if (brief->input_size == 0 ||
        (stat(brief->input_path, &status) == 0 && (uint64_t)status.st_size >= brief->input_size))
        return;
    stream_close(&brief->input, NULL);
    brief->input_size = 0;
    scratch_restore(&brief->agent->scratch, NULL);
}

bool brief_is_ready(struct brief *brief) {
    check_input(brief);
    if (brief->failure.code || brief->input_size == brief->spec->stdin_size)
        return true;
    if (!brief->input.multiplexer && brief->agent->ledger.connected) {
        Wire__Subject subject = WIRE__SUBJECT__INIT;
        subject.kind = WIRE__SUBJECT__KIND__READ;
        subject.channel = WIRE__CHANNEL__STDIN;
        subject.job = brief->job;
        MUST(stream_open(&brief->input, &handlers, &brief->agent->connection.streams, &subject));
        stream_grant(&brief->input, brief->input_size, brief->input_size + INPUT_CREDIT);
    }
    return false;
}
