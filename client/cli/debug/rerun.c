/* Puts a halted copy in the place of a task that has ended. */
#include <string.h>

#include "client/cli/debug/debug.h"
#include "client/lib/follow.h"
#include "common/clock.h"

static bool takes_work(halter_client *client, const char *name) {
    halter_listing *listing = name ? halter_list_agents(client, NULL) : NULL;
    bool takes = false;
    for (const halter_agent_info *agent;
         listing && halter_listing_next_agent(listing, &agent, NULL) == HALTER_OK;)
        takes |= strcmp(agent->name, name) == 0 && agent->connected && !agent->draining;
    halter_listing_free(listing);
    return takes;
}

bool debuggee_has_agent(struct debuggee *debuggee) {
    if (!takes_work(debuggee->target.client, debuggee->bound_to))
        debuggee->bound_to = NULL;
    return debuggee->bound_to != NULL;
}

/* The job that it replaces is the caller's to free. */
static bool start_copy(struct debuggee *debuggee, halter_task *original, const char *agent) {
    halter_error error;
    halter_job *copy = halter_task_rerun(original, agent == NULL, &error);
    if (!copy)
        return command_report(&error);
    follow_stop(debuggee->target.job); /* or its news would never let this process sleep */
    debuggee->target.job = copy;
    debuggee->bound_to = agent;
    debuggee->job_ended = debuggee->cancelled = false;
    debuggee_choose(debuggee, debuggee->id);
    debuggee_adopt(debuggee);
    console_say("task %s has %s, so it runs again, halted, as task %s", debuggee->asked_for,
                halter_task_state(original) == HALTER_CANCELLED
                    ? "been cancelled"
                    : halter_state_name(halter_task_state(original)),
                debuggee->name);
    return debuggee_ask(debuggee) && debuggee_await_start(debuggee);
}

static bool start_elsewhere(struct debuggee *debuggee, halter_task *original) {
    halter_job *stranded = debuggee->target.job;
    if (!debuggee_cancel(debuggee))
        return false;
    if (debuggee->view)
        debuggee->view->free(debuggee->view);
    debuggee->view = NULL;
    bool started = start_copy(debuggee, original, NULL);
    if (debuggee->target.job != stranded)
        halter_job_free(stranded);
    return started;
}

/* The stamp covers the file that the task starts. Whatever that goes on to load or run is judged by
 * its date, when the mirror comes to it. */
static void compare(struct debuggee *debuggee, const halter_task *original) {
    const char *before = halter_task_agent(original);
    const char *now = halter_task_agent(debuggee->task);
    bool has_moved = before && now && strcmp(before, now) != 0;
    if (has_moved)
        console_say("it is on agent %s this time, since %s takes no work", now, before);
    uint64_t old = halter_task_program_stamp(original);
    uint64_t new = halter_task_program_stamp(debuggee->task);
    if (old && new &&old != new)
        console_say("the program has been rebuilt since the task ran%s",
                    has_moved ? ", or is another copy on this agent" : "");
    else
        debuggee->mirror.fresh_after = (int64_t)(halter_task_start_time(original) * SECOND);
}

bool debuggee_rerun(struct debuggee *debuggee) {
    halter_job *job = debuggee->target.job;
    halter_task *original = debuggee->task;
    const char *agent = halter_task_agent(original);
    if (!takes_work(debuggee->target.client, agent))
        agent = NULL;
    bool started = start_copy(debuggee, original, agent) &&
                   (!agent || debuggee->bound_to || start_elsewhere(debuggee, original));
    if (started)
        compare(debuggee, original);
    debuggee->bound_to = NULL;
    if (debuggee->target.job != job)
        halter_job_free(job);
    return started;
}
