#include "agent/shim/seat.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/brief.h"
#include "agent/halting/halt.h"
#include "agent/start/environment.h"
#include "common/clock.h"
#include "common/exit_status.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

#define ASSIGNMENT_PATIENCE (15 * SECOND)

/* The launcher waits for the result to be stored, unless that has made no headway for this long. */
#define RESULT_PATIENCE (3 * SECOND)

/* The agent then stays behind, in case its coordinator is being restarted. */
#define LINGERING MINUTE

/* Long enough for a launcher that signals every process to have reached the agent too. */
#define SIGNAL_DELAY (30 * MILLISECOND)

static struct task *rank_of(const struct agent *agent) {
    struct task *task = LIST_FRONT(&agent->ledger.entries, struct task, entry.in_ledger);
    return task && task->keeper ? task : NULL;
}

/* ---- Signals */

static void hear_usher(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
    struct seat *seat = CONTAINER_OF(poll, struct seat, poll);
    int signal = usher_hear(seat->usher);
    if (signal == SIGKILL)
        uv_poll_stop(poll);
    sigaddset(&seat->signals, signal);
    seat->signals_time = MIN(seat->signals_time, clock_now() + SIGNAL_DELAY);
}

static bool asks_for_end(int signal) {
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGKILL;
}

static void pass_signal(struct seat *seat, struct task *task, int signal) {
    Wire__State state = task->entry.status.state;
    bool is_stopped = state_is_stopped(state) || task->halt.attached ||
                      (task->entry.halted && state == WIRE__STATE__WAITING);
    if (signal == SIGKILL || (is_stopped && asks_for_end(signal))) {
        /* It would have to run to take any other, and must not. */
        seat->ending = (struct usher_word){USHER_EXIT, .wait_status = W_EXITCODE(0, signal)};
        halt_evict(task);
        signal = SIGKILL;
    } else if (usher_was_bypassed(seat->usher, signal) || (is_stopped && signal == SIGCONT)) {
        return;
    }
    keeper_command(task->keeper, &KEEPER_COMMAND(SIGNAL, signal, (uint32_t)signal));
}

static void pass_signals(struct seat *seat) {
    struct task *task = rank_of(seat->agent);
    seat->signals_time = NEVER;
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(&seat->signals, signal) != 1 || (!task && !asks_for_end(signal)))
            continue;
        sigdelset(&seat->signals, signal);
        if (task) {
            pass_signal(seat, task, signal);
        } else if (!seat->has_started) {
            seat->ending = (struct usher_word){USHER_EXIT, .wait_status = W_EXITCODE(0, signal)};
            agent_leave(seat->agent, NULL);
        }
    }
}

/* ---- Without the farm */

bool seat_goes_alone(struct agent *agent, const char *why) {
    struct seat *seat = agent->seat;
    if (!seat || !rank_of(agent))
        return false;
    if (!seat->is_alone)
        usher_say(seat->usher, "task %s runs on without the farm: %s",
                  task_name(rank_of(agent)).text, why);
    return seat->is_alone = true;
}

bool seat_ignores(struct agent *agent, const Wire__Order *order) {
    return agent->seat && (agent->seat->is_alone ||
                           (order->kind == WIRE__ORDER__KIND__SETTLE &&
                            seat_goes_alone(agent, "the coordinator has given it up for lost")));
}

static void hang_up(struct seat *seat) {
    struct agent *agent = seat->agent;
    seat->has_hung_up = true;
    link_hang_up(agent->connection.link);
    link_set_alarm(agent->connection.link, NEVER);
    ledger_disconnect(&agent->ledger);
    multiplexer_reset(&agent->connection.streams,
                      &(struct error){ERROR_UNREACHABLE, "the agent has left the farm"});
    if (rank_of(agent))
        halt_release(rank_of(agent));
}

/* A crash stands at its fault until the coordinator says whether it is one of those to be held. */
static void settle_claim(struct seat *seat, struct task *task) {
    Wire__Claim claim = WIRE__CLAIM__INIT;
    claim.assignment = task->entry.assignment;
    claim.cause = task->hold.cause;
    claim.granted = !seat->is_alone;
    hold_answer(seat->agent, &claim);
}

/* ---- The rank */

void seat_environment(struct buffer *environment) {
    struct buffer own = {0};
    for (char **entry = environ; *entry; entry++)
        MUST(buffer_append_string(&own, *entry));
    Wire__Spec spec = WIRE__SPEC__INIT;
    spec.has_environment = true;
    spec.environment = bytes_in(&own);
    environment_compose(&spec, true, environment);
    buffer_free(&own);
}

void seat_direct(const struct task *task, struct command *command) {
    for (char **word = task->agent->options->command; *word; word++)
        MUST(buffer_append_string(&command->arguments, *word));
    command->directory = task->agent->seat->directory;
}

void seat_brief_keeper(struct task *task, Keeper__Start *start) {
    struct seat *seat = task->agent->seat;
    if (!seat)
        return;
    seat->has_started = true;
    seat->deadline = NEVER;
    seat->signals_time = 0;
    start->has_accompanied = true;
    start->accompanied = task->brief->spec->ranks > 1;
    usher_hand_over(seat->usher, start);
}

static int exit_code_of(const Wire__Status *status) {
    if (status->state == WIRE__STATE__CANCELLED)
        return STATUS_CANCELLED;
    if (status->reason == WIRE__REASON__TIMEOUT)
        return STATUS_TIME_LIMIT;
    return status->reason == WIRE__REASON__LOST || status->exit_code < 0 ? STATUS_ERROR
                                                                         : status->exit_code;
}

void seat_note_end(struct task *task, const Wire__Status *status) {
    struct seat *seat = task->agent->seat;
    if (!seat)
        return;
    seat->has_started = true;
    seat->deadline = clock_now() + RESULT_PATIENCE;
    if (seat->ending.kind)
        return;
    bool was_signalled = status->reason == WIRE__REASON__SIGNAL;
    seat->ending.kind = USHER_EXIT;
    seat->ending.wait_status =
        was_signalled ? W_EXITCODE(0, (int)status->signal) : W_EXITCODE(exit_code_of(status), 0);

    struct task_name name = task_name(task);
    if (status->state == WIRE__STATE__CANCELLED)
        usher_say(seat->usher, "task %s was cancelled", name.text);
    else if (status->state == WIRE__STATE__FAILED && status->cause && !seat->is_alone)
        usher_say(seat->usher, "task %s failed; to see where: halter explain %s%s", name.text,
                  name.text, task->agent->options->hint);
    else if (status->message)
        usher_say(seat->usher, "task %s failed: %s", name.text, status->message);
}

static void follow_rank(struct seat *seat, struct task *task) {
    if (task->hold.is_claiming && !seat->agent->ledger.connected)
        settle_claim(seat, task);
    Wire__State state = task->entry.status.state;
    struct task_name name = task_name(task);
    if (state == WIRE__STATE__HELD && seat->state != state)
        usher_say(seat->usher, "task %s has crashed, and is held; to attach: halter debug %s%s",
                  name.text, name.text, seat->agent->options->hint);
    seat->state = state;
}

static void await_storage(struct seat *seat) {
    struct agent *agent = seat->agent;
    if (agent->unstored != seat->unstored && seat->usher->socket >= 0)
        seat->deadline = agent->now + RESULT_PATIENCE;
    seat->unstored = agent->unstored;
    bool is_late = agent->now >= seat->deadline;
    if (seat->is_alone || agent->ledger.entries.count == 0 ||
        (is_late && seat->usher->socket < 0)) {
        agent_leave(agent, NULL);
    } else if (is_late) {
        uv_poll_stop(&seat->poll);
        usher_dismiss(seat->usher, &seat->ending);
        seat->deadline = agent->now + LINGERING;
    }
}

void seat_tend(struct agent *agent) {
    struct seat *seat = agent->seat;
    if (!seat || agent->leave_by != NEVER)
        return;
    if (seat->is_alone && !seat->has_hung_up)
        hang_up(seat);
    if (agent->now >= seat->signals_time)
        pass_signals(seat);
    if (rank_of(agent))
        follow_rank(seat, rank_of(agent));
    else if (seat->has_started)
        await_storage(seat);
    else if (agent->trouble || agent->now >= seat->deadline)
        agent_leave(agent, &(struct error){ERROR_UNREACHABLE, "the coordinator does not answer"});
    agent_wake_by(agent, MIN(seat->deadline, seat->signals_time));
}

/* ---- Coming and going */

void seat_open(struct agent *agent) {
    struct seat *seat = agent->seat = NEW(struct seat);
    *seat = (struct seat){.agent = agent,
                          .usher = agent->options->usher,
                          .directory = get_current_dir_name() ?: must_copy("."),
                          .signals_time = NEVER,
                          .deadline = clock_now() + ASSIGNMENT_PATIENCE};
    agent->ledger.lease_end = NEVER;
    uv_poll_init(agent->loop, &seat->poll, seat->usher->socket);
    uv_poll_start(&seat->poll, UV_READABLE, hear_usher);
}

void seat_close(struct agent *agent) {
    if (agent->seat)
        uv_close((uv_handle_t *)&agent->seat->poll, NULL);
}

void seat_free(struct agent *agent) {
    struct seat *seat = agent->seat;
    if (!seat)
        return;
    if (!seat->ending.kind && agent->failure.code) {
        usher_say(seat->usher, "rank %u runs without the farm: %s", agent->options->seat.rank,
                  agent->trouble ?: agent->failure.message);
        seat->ending.kind = USHER_RUN_ALONE;
    } else if (!seat->ending.kind) {
        usher_say(seat->usher, "rank %u was cancelled before it started",
                  agent->options->seat.rank);
        seat->ending =
            (struct usher_word){USHER_EXIT, .wait_status = W_EXITCODE(STATUS_CANCELLED, 0)};
    }
    usher_dismiss(seat->usher, &seat->ending);
    free(seat->directory);
    free(seat);
}
