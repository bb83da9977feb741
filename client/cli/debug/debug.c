/* halter debug: one task in any state, and one of three ways to it through the coordinator. */
#include "client/cli/debug/debug.h"

#include <signal.h>
#include <stdlib.h>

#include "client/cli/grammar/help.h"
#include "client/cli/interrupt.h"
#include "client/cli/show/outcome.h"
#include "client/cli/submit/submit.h"
#include "common/quantity.h"

static bool wants_gdb(const struct debug_options *options) {
    return !options->stdio && !options->listen.given;
}

static bool suits_group(const struct debug_options *options) {
    return wants_gdb(options) && !options->rerun && !options->ide;
}

static bool check_options(const struct invocation *invocation) {
    const struct debug_options *options = &invocation->debug;
    bool submits = invocation_submits(invocation);
    if (!invocation->operands[0] && !submits)
        return help_misused(invocation->command, "an argument is missing");
    if (submits && (options->rerun || invocation->states))
        return console_fail("%s is for tasks that the farm has, not for a new command",
                            options->rerun ? "--rerun" : "--state");
    if (options->report && !suits_group(options))
        return console_fail("--report does not go with --stdio, --listen or --rerun");
    if (options->stdio && options->listen.given)
        return console_fail("--stdio and --listen are two ways in for one debugger: give only one");
    if (!wants_gdb(options) && (options->batch || options->script.size > 0))
        return console_fail(
            "%s runs no gdb, so it takes no --batch, -ex or -x: give those to yours",
            options->stdio ? "--stdio" : "--listen");
    return true;
}

/* A terminal that goes away must take this command's own job with it, as SIGTERM does. */
static void catch_signals(void) {
    interrupt_catch();
    struct sigaction stop;
    sigaction(SIGTERM, NULL, &stop);
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &stop, NULL);
}

/* A group's gdbs are on the agents. */
static bool submits_group(const struct invocation *invocation) {
    const struct job_options *job = &invocation->job;
    bool is_several = job->array || job->each_line || job->from || job->mpi.value > 1;
    return is_several || invocation->debug.report;
}

static bool open_job(struct debuggee *debuggee) {
    const struct invocation *invocation = debuggee->invocation;
    bool submits = invocation_submits(invocation);
    if (submits && wants_gdb(&invocation->debug) && !submits_group(invocation) && !debug_has_gdb())
        return false;

    if (!submit_reads_first(&invocation->job))
        catch_signals();
    if (submits ? !submit_job(invocation, true, &debuggee->target)
                : !command_open_set(invocation, &debuggee->target))
        return false;
    catch_signals();
    if (submits)
        debuggee_adopt(debuggee);
    else
        halter_job_skip_results(debuggee->target.job);
    return true;
}

static bool refuse_several(const struct debuggee *debuggee) {
    if (debuggee->is_own)
        return console_fail("--stdio and --listen take one task, and this job has several");
    char *command = command_suggest(debuggee->invocation, "debug %s", debuggee->name);
    console_fail("%s is several tasks, and this use of `halter debug` takes one",
                 debuggee->invocation->operands[0]);
    console_detail("name one, as in: %s", command);
    free(command);
    return false;
}

bool debuggee_find(struct debuggee *debuggee) {
    const struct target *target = &debuggee->target;
    uint64_t id;
    if (target->selection.ids && !target->selection.states &&
        quantity_parse_count(target->selection.ids, UINT32_MAX, &id, NULL)) {
        debuggee_choose(debuggee, (uint32_t)id);
        return true;
    }
    halter_error error;
    halter_listing *listing = halter_list_tasks(
        target->job, &(halter_list_options){.selection = target->selection}, &error);
    if (!listing)
        return command_report(&error);
    halter_task *task;
    int first = halter_listing_next_task(listing, &task, &error);
    int second = first;
    if (first == HALTER_OK) {
        debuggee_choose(debuggee, halter_task_id(task));
        second = halter_listing_next_task(listing, &task, &error);
    }
    halter_listing_free(listing);
    if (first == HALTER_END)
        return command_say_empty(target);
    debuggee->is_several = second == HALTER_OK;
    if (debuggee->is_several)
        return suits_group(&debuggee->invocation->debug) || refuse_several(debuggee);
    return second == HALTER_END || command_report(&error);
}

static int debug_on_stdio(struct debuggee *debuggee) {
    struct tunnel tunnel = {.from = STDIN_FILENO, .to = STDOUT_FILENO};
    halter_error error;
    debuggee_open_mirror(debuggee, debuggee->asked_for);
    if (!tunnel_open(&tunnel, debuggee, &error)) {
        command_report(&error);
        return STATUS_ERROR;
    }
    struct pollfd input = {.fd = tunnel.from, .events = POLLIN};
    while (tunnel.stream && debuggee_hear(debuggee)) {
        tunnel_pump(&tunnel, input.revents != 0);
        if (tunnel.stream)
            debuggee_await(debuggee, &input, 1);
    }
    bool finished = !tunnel.stream && !tunnel.failed;
    tunnel_close(&tunnel);
    return finished ? 0 : STATUS_ERROR;
}

/* This command's own task has ended without ever halting. */
static int refuse_ended(const struct debuggee *debuggee) {
    const halter_task *task = debuggee->task;
    if (halter_task_state(task) != HALTER_FAILED)
        return command_refuse("task %s has %s", debuggee->name,
                              halter_task_state(task) == HALTER_CANCELLED
                                  ? "already been cancelled"
                                  : "succeeded, and met no error to stop at");
    char *outcome = outcome_describe(task);
    console_fail("task %s %s", debuggee->name, outcome);
    free(outcome);
    debuggee_show_diagnosis(debuggee);
    return halter_task_reason(task) == HALTER_REASON_START ? halter_task_exit_code(task)
                                                           : STATUS_ERROR;
}

/* A Java or Python task gets its own kind of debugger, unless there are commands for gdb. */
static bool suits_gdb(const struct debuggee *debuggee) {
    const struct debug_options *options = &debuggee->invocation->debug;
    halter_debugger debugger = halter_task_debugger(debuggee->task);
    return options->batch || options->script.size > 0 ||
           (debugger != HALTER_DEBUGGER_JAVA && debugger != HALTER_DEBUGGER_PYTHON);
}

static int attach(struct debuggee *debuggee) {
    const struct debug_options *options = &debuggee->invocation->debug;
    if (debuggee_has_ended(debuggee))
        return refuse_ended(debuggee);
    if (halter_task_state(debuggee->task) == HALTER_HELD && !options->stdio) {
        console_say("task %s is held where it failed", debuggee->name);
        debuggee_show_diagnosis(debuggee);
    }
    if (wants_gdb(options) && suits_gdb(debuggee))
        return debug_in_gdb(debuggee);
    return options->stdio ? debug_on_stdio(debuggee) : debug_on_port(debuggee);
}

static int revisit(struct debuggee *debuggee) {
    const struct debug_options *options = &debuggee->invocation->debug;
    struct dump dump = {0};
    if (wants_gdb(options) &&
        (!debug_has_gdb() || (!options->rerun && !dump_find(debuggee, &dump))))
        return STATUS_ERROR;
    if (dump.attempt)
        return debug_dump(debuggee, &dump);
    return debuggee_rerun(debuggee) ? attach(debuggee) : STATUS_ERROR;
}

static int debug(struct debuggee *debuggee) {
    const struct debug_options *options = &debuggee->invocation->debug;
    if (!debuggee_find(debuggee))
        return STATUS_ERROR;
    if (debuggee->is_several || options->report)
        return debug_group(debuggee);
    if (!debuggee_ask(debuggee))
        return STATUS_ERROR;
    if (options->rerun && !debuggee_has_ended(debuggee))
        return command_refuse("task %s is %s, and --rerun is for one that has finished",
                              debuggee->name, halter_state_name(halter_task_state(debuggee->task)));
    bool may_wait_long = !debuggee->is_own && halter_task_state(debuggee->task) == HALTER_WAITING;
    if ((may_wait_long && wants_gdb(options) && !debug_has_gdb()) ||
        !debuggee_await_start(debuggee))
        return STATUS_ERROR;
    return debuggee_has_ended(debuggee) && !debuggee->is_own ? revisit(debuggee) : attach(debuggee);
}

int command_debug(const struct invocation *invocation) {
    struct debuggee debuggee = {.invocation = invocation};
    if (invocation->debug.ide)
        return debug_print_config(invocation);
    if (!check_options(invocation) || !open_job(&debuggee))
        return interrupt_is_pending() ? STATUS_CANCELLED : STATUS_ERROR;
    int status = debug(&debuggee);
    if (interrupt_is_pending())
        status = STATUS_CANCELLED;
    if (!debuggee_leave(&debuggee) && status == 0)
        status = STATUS_ERROR;
    if (debuggee.has_mirror)
        mirror_close(&debuggee.mirror);
    if (debuggee.view)
        debuggee.view->free(debuggee.view);
    command_close(&debuggee.target);
    return status;
}
