#include "agent/halting/halt.h"

#include <string.h>

#include "agent/task.h"
#include "common/clock.h"
#include "common/log.h"

bool halt_is_available(const struct task *task) {
    return state_is_stopped(task->entry.status.state) && !task->halt.going && !task->agent->frozen;
}

static void offer(struct task *task) {
    if (!task->halt.target)
        return;
    debug_target_set_fault(task->halt.target, &task->halt.fault);
    debug_target_offer(task->halt.target, halt_is_available(task) ? task->halt.stopped : 0);
}

/* What was decided about its last stop does not bind the next. */
static void forget_stop(struct task *task) {
    task->halt.going = task->halt.ending;
    task->halt.release_due = task->halt.interrupted = false;
}

static void note_stop(struct task *task, const Keeper__Stop *stop) {
    if (task->entry.status.state == WIRE__STATE__HELD && task->halt.stopped != (pid_t)stop->pid)
        forget_stop(task);
    task->halt.stopped = (pid_t)stop->pid;
    task->halt.fault = (struct fault){0};
    if (stop->kind != KEEPER__STOP__KIND__AT_FAULT)
        return;
    task->halt.fault = (struct fault){.thread = (pid_t)stop->thread, .signal = (int)stop->signal};
    if (stop->siginfo.len == sizeof task->halt.fault.info)
        memcpy(&task->halt.fault.info, stop->siginfo.data, stop->siginfo.len);
}

void halt_hear(struct task *task, const Keeper__News *news) {
    if (news->stop)
        note_stop(task, news->stop);
    else if (news->status && !state_is_stopped(task->entry.status.state))
        task->halt.stopped = (pid_t)news->status->pid;
    if (!news->refusal || !task->halt.awaited)
        return;
    struct error refusal;
    fail(&refusal, ERROR_DENIED, "cannot halt task %s on agent %s: %s", task_name(task).text,
         task->agent->name, news->refusal);
    debug_target_disappoint(task->halt.target, &refusal);
    halt_close(task);
    forget_stop(task);
}

void halt_note(struct task *task, Wire__Status status) {
    bool is_new = status.state != task->entry.status.state;
    if (!state_is_stopped(status.state) && !task->halt.awaited) {
        halt_close(task);
        forget_stop(task);
    } else if (status.state == WIRE__STATE__HELD && is_new) {
        forget_stop(task);
        struct error error;
        if (!task->halt.target && !halt_open(task, &error))
            log_warning("task %s is held, and has no port: %s", task_name(task).text,
                        error.message);
    }
    task->halt.awaited &= !state_is_stopped(status.state);
    bool has_port = task->halt.target && !task->halt.awaited;
    if (has_port && is_new)
        log_info("task %s is %s, at %s", task_name(task).text, state_name(status.state),
                 debug_target_address(task->halt.target));
    status.debug_address = has_port ? (char *)debug_target_address(task->halt.target) : NULL;
    status.has_debugger = has_port;
    status.debugger = has_port ? debug_target_debugger(task->halt.target) : 0;
    status.attached = task->halt.attached;
    finding_stamp(task, &status);
    ledger_note(&task->agent->ledger, &task->entry, &status, clock_now());
    offer(task);
    if (task->halt.release_due && state_is_stopped(status.state))
        halt_release(task);
}

static void on_attached(void *owner, pid_t gdbserver) {
    struct task *task = owner;
    task->halt.attached = true;
    keeper_command(task->keeper, &KEEPER_COMMAND(LEND, lend, (uint32_t)gdbserver));
    halt_note(task, task->entry.status);
}

/* A task that runs on is not reported as halted again on its way there. A held one outlasts its
 * debuggers, unless one has ended it. */
static void on_detached(void *owner, struct parting parting) {
    struct task *task = owner;
    Keeper__Reclaim reclaim = KEEPER__RECLAIM__INIT;
    reclaim.release =
        task->entry.status.state != WIRE__STATE__HELD && !parting.signal &&
        ((parting.release && !task->halt.kept) || task->halt.release_due || task->halt.interrupted);
    reclaim.signal = (uint32_t)parting.signal;
    reclaim.thread = (uint32_t)parting.thread;
    reclaim.code = parting.code;
    reclaim.address = parting.address;
    keeper_command(task->keeper, &KEEPER_COMMAND(RECLAIM, reclaim, &reclaim));
    task->halt.attached = false;
    task->halt.going |= reclaim.release || reclaim.signal;
    if (task->halt.going)
        offer(task);
    else
        halt_note(task, task->entry.status);
}

static void on_forsaken(void *owner) {
    struct task *task = owner;
    if (task->halt.interrupted)
        halt_release(task);
}

static const struct debug_handlers handlers = {on_attached, on_detached, on_forsaken};

bool halt_open(struct task *task, struct error *error) {
    struct agent *agent = task->agent;
    if (debug_service_check(agent->debug_service, error))
        task->halt.target = debug_target_open(agent->debug_service, task_name(task).text,
                                              runtime_debugger(task), &handlers, task, error);
    agent->debug_targets += task->halt.target != NULL;
    return task->halt.target != NULL;
}

void halt_close(struct task *task) {
    task->agent->debug_targets -= task->halt.target != NULL;
    debug_target_close(task->halt.target);
    task->halt.target = NULL;
    task->halt.attached = task->halt.awaited = task->halt.reserved = false;
}

static void shut_out(struct task *task) {
    task->halt.going = true;
    offer(task);
    if (task->halt.target)
        debug_target_evict(task->halt.target);
}

void halt_evict(struct task *task) {
    task->halt.ending = true;
    shut_out(task);
}

/* If a debugger has got in ahead of the order, the task runs on when that has done. */
void halt_release(struct task *task) {
    task->halt.release_due = true;
    if (task->halt.attached || task->halt.going || task->halt.awaited)
        return;
    shut_out(task);
    keeper_command(task->keeper, &KEEPER_COMMAND(RELEASE, release, KEEPER_NOTHING));
}

void halt_follow_lease(struct agent *agent) {
    bool frozen = agent->now >= agent->ledger.lease_end;
    if (!frozen && agent->ledger.running > 0)
        agent_wake_by(agent, agent->ledger.lease_end);
    if (frozen == agent->frozen)
        return;
    agent->frozen = frozen;
    if (frozen && agent->ledger.running > 0)
        log_warning("the lease has run out, so tasks are frozen until the coordinator answers");
    LIST_EACH (task, &agent->ledger.entries, struct task, entry.in_ledger)
        offer(task);
}

static bool interrupt(struct task *task, struct error *error) {
    if (task->halt.ending || task->agent->frozen)
        return fail(error, ERROR_BUSY, "task %s is %s", task_name(task).text,
                    task->halt.ending ? "being ended"
                                      : "frozen until its agent's lease is renewed");
    if (!halt_open(task, error))
        return false;
    forget_stop(task);
    task->halt.awaited = task->halt.interrupted = true;
    debug_target_expect(task->halt.target);
    keeper_command(task->keeper, &KEEPER_COMMAND(HALT, halt, KEEPER_NOTHING));
    return true;
}

static bool obtain_target(struct task *task, struct error *error) {
    return task->halt.target ||
           (state_is_stopped(task->entry.status.state) ? halt_open : interrupt)(task, error);
}

bool halt_accept_tunnel(struct agent *agent, struct task *task, const Wire__Open *open,
                        struct error *error) {
    if (!obtain_target(task, error))
        return false;
    offer(task);
    bool accepted = debug_target_tunnel(task->halt.target, &agent->connection.streams, open, error);
    task->halt.release_due &= !(accepted && task->halt.awaited);
    return accepted;
}

bool halt_reserve(struct task *task, struct error *error) {
    task->halt.reserved =
        obtain_target(task, error) && debug_target_reserve(task->halt.target, error);
    return task->halt.reserved;
}

/* From here on it runs only when it is told to, even if it was running before. */
void halt_lend(struct task *task, pid_t gdb) {
    task->halt.attached = true;
    task->halt.interrupted = task->halt.kept = false;
    keeper_command(task->keeper, &KEEPER_COMMAND(SHARE, share, (uint32_t)gdb));
    halt_note(task, task->entry.status);
}

void halt_unreserve(struct task *task, struct parting parting) {
    task->halt.reserved = false;
    debug_target_unreserve(task->halt.target);
    if (task->halt.attached)
        on_detached(task, parting);
    else
        on_forsaken(task);
}
