#include <stdlib.h>

#include "client/cli/group/group.h"
#include "client/cli/interrupt.h"
#include "client/debugger/ids.h"
#include "common/clock.h"

void unattended_examine(struct session *session) {
    struct idset ids = ids_among(&session->to_examine, engine_members(session->engine));
    ids_remove(&ids, engine_running(session->engine));
    idset_free(&session->to_examine);
    if (!idset_is_empty(&ids) && session->debuggee->invocation->debug.batch)
        session_execute_for(session, "on", &ids, "backtrace full");
    idset_free(&ids);
}

/* Nobody will take back a task that has lost its debugger, so it runs on without one. Nor will
 * anybody come to a held task of a job that ends with this command. */
static void release_forsaken(struct session *session) {
    halter_job *job = session->debuggee->target.job;
    bool has_held = session->debuggee->is_own && halter_job_count(job, HALTER_HELD) > 0;
    if ((!has_held && idset_is_empty(&session->dropped)) || clock_now() < session->next_release)
        return;
    char *ids = ids_text(&session->dropped);
    if (*ids)
        halter_job_release_tasks(job, &(halter_selection){ids, 1U << HALTER_HALTED}, NULL);
    if (has_held)
        halter_job_release_tasks(job, &(halter_selection){.states = 1U << HALTER_HELD}, NULL);
    session->next_release = clock_now() + SECOND;
    free(ids);
}

static bool has_stopped_tasks(const struct session *session) {
    return idset_count(engine_members(session->engine)) >
           idset_count(engine_running(session->engine));
}

/* Another command's job keeps its holds, which its other tasks may be waiting for. */
static bool is_over(const struct session *session) {
    const struct debuggee *debuggee = session->debuggee;
    bool is_whole_job = !debuggee->target.selection.ids && !debuggee->target.selection.states;
    if (!debuggee->is_own && halter_job_count(debuggee->target.job, HALTER_HELD) > 0)
        return true;
    return idset_is_empty(engine_members(session->engine)) &&
           (debuggee->job_ended || !is_whole_job);
}

void unattended_finish(struct session *session) {
    session->is_finishing = true;
    while (!session->is_broken && !session->has_quit && !is_over(session)) {
        session_settle(session);
        release_forsaken(session);
        if (!idset_is_empty(&session->to_examine))
            unattended_examine(session);
        else if (!idset_is_empty(&session->balked))
            session_execute_for(session, "on", &session->balked, "detach");
        else if (has_stopped_tasks(session))
            session_execute(session, "on stopped continue &");
        else
            session_turn(session, -1);
    }
}

/* A batch system's SIGTERM is the last chance to learn where a job that hangs is. */
void unattended_take_last_look(struct session *session) {
    interrupt_postpone(0);
    session->is_broken = false;
    engine_interrupt(session->engine);
    if (!idset_is_empty(engine_members(session->engine))) {
        session_execute(session, "on all interrupt");
        session_execute(session, "on all backtrace full");
        session_execute(session, "on all messages -q");
    }
}
