#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "client/cli/group/group.h"
#include "client/cli/interrupt.h"
#include "client/cli/run/monitor.h"
#include "client/cli/run/summary.h"
#include "client/cli/show/outcome.h"
#include "client/debugger/ids.h"
#include "common/clock.h"
#include "common/memory.h"

/* How long tasks that are running keep a person from the prompt, and a script from its next line.
 */
#define PERSONS_PATIENCE (2 * SECOND)
#define SCRIPTS_PATIENCE (5 * SECOND)

#define NAP (200 * MILLISECOND)
#define LAST_OUTPUT (2 * SECOND)

static volatile sig_atomic_t pressed;

static const struct debug_options *options_of(const struct session *session) {
    return &session->debuggee->invocation->debug;
}

static halter_job *job_of(const struct session *session) {
    return session->debuggee->target.job;
}

/* ---- The job's events */

static bool take(struct view *view, const halter_event *event) {
    struct session *session = CONTAINER_OF(view, struct session, view);
    return !muster_take(&session->muster, event->task) ||
           feeds_add(session, event->task, session->debuggee->is_own);
}

static bool pump(struct view *view, bool *busy) {
    return feeds_pump(CONTAINER_OF(view, struct session, view), busy);
}

/* ---- Turns */

static void on_key(UNUSED int signal) {
    pressed = true;
}

bool session_turn(struct session *session, int descriptor) {
    struct debuggee *debuggee = session->debuggee;
    if (session->shell.command) {
        shell_run(session);
        pressed = false;
    }
    struct pollfd watched[] = {{descriptor, POLLIN, 0},
                               {halter_client_fd(debuggee->target.client), POLLIN, 0}};
    bool may_sleep = !debuggee->busy && !pressed;
    poll(watched, COUNT_OF(watched),
         may_sleep ? clock_timeout(MIN(session->wake, clock_now() + NAP)) : 0);
    debuggee->busy = false;
    if (pressed && session->muster.is_open && idset_is_empty(&session->solo))
        engine_interrupt(session->engine);
    session->was_interrupted |= pressed;
    pressed = false;
    session->is_broken |= !debuggee_hear(debuggee);
    session->wake = engine_pump(session->engine);
    session->is_broken |= !console_flush();
    return watched[0].revents != 0;
}

void session_settle(struct session *session) {
    session->wake = 0;
    while (engine_is_busy(session->engine) && !session->is_broken)
        session_turn(session, -1);
}

static void give(struct session *session,
                 void (*take_line)(struct engine *engine, const char *line), const char *line) {
    session_settle(session);
    if (session->is_broken)
        return;
    take_line(session->engine, line);
    session_settle(session);
}

void session_end_input(struct session *session) {
    session_settle(session);
    engine_end_input(session->engine);
    session_settle(session);
}

void session_execute(struct session *session, const char *line) {
    give(session, engine_execute_aside, line);
}

void session_execute_for(struct session *session, const char *before, struct idset *ids,
                         const char *after) {
    char *text = ids_text(ids);
    char *line = must_format("%s %s %s", before, text, after);
    idset_free(ids);
    session_execute(session, line);
    free(line);
    free(text);
}

/* ---- Opening */

static bool refuse_ended(const struct debuggee *debuggee) {
    halter_job *job = debuggee->target.job;
    console_fail("no task of %s has a process; to run one again, name it alone",
                 command_name_target(&debuggee->target).text);
    const halter_task *first = halter_job_first_failure(job);
    if (first) {
        char *command = command_suggest(debuggee->invocation, "debug %" PRIu64 ".%u",
                                        halter_job_id(job), halter_task_id(first));
        console_detail("the job's first failure: %s", command);
        free(command);
    }
    return false;
}

static bool gather(struct session *session) {
    struct debuggee *debuggee = session->debuggee;
    halter_job *job = job_of(session);
    struct monitor monitor;
    monitor_start(&monitor, debuggee->invocation, job, false);
    do {
        session_turn(session, -1);
        monitor_update(&monitor);
    } while (!session->is_broken && !session->was_interrupted && !debuggee->job_ended &&
             !(muster_is_complete(&session->muster) &&
               (session->muster.has_offered || !debuggee->is_own)));
    monitor_stop(&monitor);
    if (session->is_broken || session->was_interrupted)
        return false;
    if (!session->muster.has_offered && debuggee->is_own) {
        summary_print(debuggee->invocation, job, false);
        return false;
    }
    if (!session->muster.has_offered)
        return refuse_ended(debuggee);
    uint64_t waiting = halter_job_count(job, HALTER_WAITING);
    console_say("debugging %s of job %" PRIu64 "%s",
                text_count(idset_count(engine_members(session->engine)), "task").text,
                halter_job_id(job), waiting ? "; those that are waiting join if they halt" : "");
    muster_open(&session->muster);
    session_settle(session);
    return !session->is_broken;
}

/* ---- Commands */

/* The other tasks are still followed while gdb has the terminal, and its Ctrl-C. */
static void go_solo(struct session *session) {
    char *command = command_suggest(session->debuggee->invocation, "debug %" PRIu64 ".%u",
                                    halter_job_id(job_of(session)), ids_first(&session->solo));
    char *script = must_format("exec /proc/%d/exe%s", getpid(), strchr(command, ' '));
    pid_t pid = shell_start(script, STDIN_FILENO);
    while (pid > 0 && waitpid(pid, NULL, WNOHANG) == 0 && !session->is_broken)
        session_turn(session, -1);
    free(script);
    free(command);
    session_execute_for(session, "attach", &session->solo, "");
}

static void converse(struct session *session) {
    unattended_examine(session);
    for (const char *line;
         !session->has_quit && !session->is_broken && (line = input_next(session));) {
        if (*line != '#')
            report_command(&session->report, line);
        give(session, engine_execute, line);
        if (!idset_is_empty(&session->solo))
            go_solo(session);
        unattended_examine(session);
    }
    session_end_input(session);
}

/* ---- Closing */

static void part(struct session *session) {
    struct debuggee *debuggee = session->debuggee;
    bool has_members = !idset_is_empty(engine_members(session->engine));
    if (has_members && !debuggee->is_own && !session->has_disconnected)
        session_execute(session, "on all detach");
    if (has_members && session->is_broken && !options_of(session)->batch)
        session->has_disconnected = true;
    if (session->has_disconnected) {
        debuggee->is_own = false;
        char *command =
            command_suggest(debuggee->invocation, "debug %" PRIu64, halter_job_id(job_of(session)));
        console_say("the tasks stay halted; to go on: %s", command);
        free(command);
    }
    /* What the last tasks wrote, and how the job ended, reach the farm a little after gdb. */
    bool is_ending = !has_members && (session->has_ended || debuggee->job_ended);
    for (int64_t deadline = clock_now() + LAST_OUTPUT;
         is_ending && !session->is_broken && (!debuggee->job_ended || session->feeds.count > 0) &&
         (debuggee->job_ended || clock_now() < deadline);)
        session_turn(session, -1);
}

/* A batch that leaves early must not pass for a success when it has seen a task fail. */
static int status_so_far(const struct session *session) {
    for (size_t i = 0; i < answers_count(&session->failures); i++)
        if (!idset_is_empty(&answers_items(&session->failures)[i]->ids))
            return (int)answers_items(&session->failures)[i]->saying->status;
    bool has_failures = halter_job_count(job_of(session), HALTER_FAILED) > 0;
    return session->debuggee->is_own && has_failures ? outcome_exit_status(job_of(session)) : 0;
}

static int conclude(struct session *session, bool was_stopped) {
    struct debuggee *debuggee = session->debuggee;
    halter_job *job = job_of(session);
    halter_groups *groups = debuggee->job_ended || session->report.file
                                ? halter_job_groups(job, &debuggee->target.selection, NULL)
                                : NULL;
    show_findings(groups);
    int status = session->chosen_status       ? session->chosen_status
                 : debuggee->job_ended        ? outcome_exit_status(job)
                 : options_of(session)->batch ? status_so_far(session)
                                              : 0;
    if (was_stopped || session->is_broken)
        status = was_stopped ? STATUS_CANCELLED : STATUS_ERROR;
    else if (status == 0 && session->has_failed && options_of(session)->batch)
        status = EXIT_FAILURE;
    if (!report_close(&session->report, options_of(session)->report, job, groups, status))
        status = STATUS_ERROR;
    halter_groups_free(groups);
    return status;
}

static int run(struct session *session) {
    const struct debug_options *options = options_of(session);
    struct debuggee *debuggee = session->debuggee;
    if (!options->batch)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = on_key}, NULL);
    if (!gather(session)) {
        int status = debuggee->job_ended && debuggee->is_own ? outcome_exit_status(job_of(session))
                     : session->was_interrupted              ? STATUS_CANCELLED
                                                             : STATUS_ERROR;
        report_close(&session->report, options->report, job_of(session), NULL, status);
        return status;
    }
    converse(session);
    if (options->batch && !session->has_quit &&
        (debuggee->is_own || (options->report && !session->muster.has_held &&
                              !idset_is_empty(engine_members(session->engine)))))
        unattended_finish(session);
    bool was_stopped = interrupt_is_pending();
    if (was_stopped && options->batch)
        unattended_take_last_look(session);
    part(session);
    return conclude(session, was_stopped);
}

int debug_group(struct debuggee *debuggee) {
    const struct debug_options *options = &debuggee->invocation->debug;
    struct session session = {.view = {.take = take, .pump = pump}, .debuggee = debuggee};
    struct error error;
    if (debuggee->view)
        debuggee->view->free(debuggee->view);
    debuggee->view = &session.view;
    session.engine =
        engine_new(job_of(&session), options->batch ? SCRIPTS_PATIENCE : PERSONS_PATIENCE,
                   listener_hear, &session);
    bool is_ready = muster_init(&session.muster, session.engine, job_of(&session),
                                &debuggee->target.selection, &error) ||
                    console_fail("%s", error.message);
    int status = is_ready && input_check(options) &&
                         report_open(&session.report, options->report, job_of(&session))
                     ? run(&session)
                     : STATUS_ERROR;
    debuggee->view = NULL;
    engine_free(session.engine);
    muster_free(&session.muster);
    feeds_free(&session);
    input_free(&session.input);
    answers_free(&session.failures);
    shell_free(&session.shell);
    struct idset *sets[] = {&session.to_examine, &session.crashed, &session.dropped, &session.solo,
                            &session.balked};
    for (size_t i = 0; i < COUNT_OF(sets); i++)
        idset_free(sets[i]);
    return status;
}
