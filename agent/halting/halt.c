#include "agent/halting/halt.h"

#include <string.h>

#include "common/clock.h"
#include "common/log.h"

static Wire__Empty nothing = WIRE__EMPTY__INIT;

static bool is_stopped(Wire__State state) {
    return state == WIRE__STATE__HALTED || state == WIRE__STATE__HELD;
}

bool halt_is_available(const struct task *task) {
    return is_stopped(task->entry.status.state) && !task->going && !task->agent->frozen;
}

static void offer(struct task *task) {
    if (!task->target)
        return;
    debug_target_set_fault(task->target, &task->fault);
    debug_target_offer(task->target, halt_is_available(task) ? task->stopped : 0);
}

/* What was decided about its last stop does not bind the next. */
static void forget_stop(struct task *task) {
    task->going = task->ending;
    task->release_due = task->interrupted = false;
}

static void note_stop(struct task *task, const Keeper__Stop *stop) {
    if (task->entry.status.state == WIRE__STATE__HELD && task->stopped != (pid_t)stop->pid)
        forget_stop(task);
    task->stopped = (pid_t)stop->pid;
    task->fault = (struct fault){0};
    if (stop->kind != KEEPER__STOP__KIND__AT_FAULT)
        return;
    task->fault = (struct fault){.thread = (pid_t)stop->thread, .signal = (int)stop->signal};
    if (stop->siginfo.len == sizeof task->fault.info)
        memcpy(&task->fault.info, stop->siginfo.data, stop->siginfo.len);
}

void halt_hear(struct task *task, const Keeper__News *news) {
    if (news->stop)
        note_stop(task, news->stop);
    else if (news->status && !is_stopped(task->entry.status.state))
        task->stopped = (pid_t)news->status->pid;
    if (!news->refusal || !task->halting)
        return;
    struct error refusal;
    fail(&refusal, ERROR_DENIED, "cannot halt task %s on agent %s: %s", task_name(task).text,
         task->agent->name, news->refusal);
    debug_target_disappoint(task->target, &refusal);
    halt_close(task);
    forget_stop(task);
}

void halt_note(struct task *task, Wire__Status status) {
    bool is_new = status.state != task->entry.status.state;
    if (!is_stopped(status.state) && !task->halting) {
        halt_close(task);
        forget_stop(task);
    } else if (status.state == WIRE__STATE__HELD && is_new) {
        forget_stop(task);
        struct error error;
        if (!task->target && !halt_open(task, &error))
            log_warning("task %s is held, and has no port: %s", task_name(task).text,
                        error.message);
    }
    task->halting &= !is_stopped(status.state);
    bool has_port = task->target && !task->halting;
    if (has_port && is_new)
        log_info("task %s is %s, at %s", task_name(task).text, state_name(status.state),
                 debug_target_address(task->target));
    status.debug_address = has_port ? (char *)debug_target_address(task->target) : NULL;
    status.has_debugger = has_port;
    status.debugger = has_port ? debug_target_debugger(task->target) : 0;
    status.attached = task->attached;
    finding_stamp(task, &status);
    ledger_note(&task->agent->ledger, &task->entry, &status, clock_now());
    offer(task);
    if (task->release_due && is_stopped(status.state))
        halt_release(task);
}

static void on_attached(void *owner, pid_t gdbserver) {
    struct task *task = owner;
    task->attached = true;
    keeper_command(task->keeper, &KEEPER_COMMAND(LEND, lend, (uint32_t)gdbserver));
    halt_note(task, task->entry.status);
}

/* A task that runs on is not reported as halted again on its way there. A held one outlasts its
 * debuggers, unless one has ended it. */
static void on_detached(void *owner, struct parting parting) {
    struct task *task = owner;
    Keeper__Reclaim reclaim = KEEPER__RECLAIM__INIT;
    reclaim.release = task->entry.status.state != WIRE__STATE__HELD && !parting.signal &&
                      ((parting.release && !task->kept) || task->release_due || task->interrupted);
    reclaim.signal = (uint32_t)parting.signal;
    reclaim.thread = (uint32_t)parting.thread;
    keeper_command(task->keeper, &KEEPER_COMMAND(RECLAIM, reclaim, &reclaim));
    task->attached = false;
    task->going |= reclaim.release || reclaim.signal;
    if (task->going)
        offer(task);
    else
        halt_note(task, task->entry.status);
}

static void on_forsaken(void *owner) {
    struct task *task = owner;
    if (task->interrupted)
        halt_release(task);
}

static const struct debug_handlers handlers = {on_attached, on_detached, on_forsaken};

bool halt_open(struct task *task, struct error *error) {
    struct agent *agent = task->agent;
    if (debug_service_check(agent->debug_service, error))
        task->target = debug_target_open(agent->debug_service, task_name(task).text,
                                         runtime_debugger(task), &handlers, task, error);
    agent->debug_targets += task->target != NULL;
    return task->target != NULL;
}

void halt_close(struct task *task) {
    task->agent->debug_targets -= task->target != NULL;
    debug_target_close(task->target);
    task->target = NULL;
    task->attached = task->halting = task->reserved = false;
}

static void shut_out(struct task *task) {
    task->going = true;
    offer(task);
    if (task->target)
        debug_target_evict(task->target);
}

void halt_evict(struct task *task) {
    task->ending = true;
    shut_out(task);
}

/* If a debugger has got in ahead of the order, the task runs on when that has done. */
void halt_release(struct task *task) {
    task->release_due = true;
    if (task->attached || task->going || task->halting)
        return;
    shut_out(task);
    keeper_command(task->keeper, &KEEPER_COMMAND(RELEASE, release, &nothing));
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
    if (task->ending || task->agent->frozen)
        return fail(error, ERROR_BUSY, "task %s is %s", task_name(task).text,
                    task->ending ? "being ended" : "frozen until its agent's lease is renewed");
    if (!halt_open(task, error))
        return false;
    forget_stop(task);
    task->halting = task->interrupted = true;
    debug_target_expect(task->target);
    keeper_command(task->keeper, &KEEPER_COMMAND(HALT, halt, &nothing));
    return true;
}

static bool obtain_target(struct task *task, struct error *error) {
    return task->target ||
           (is_stopped(task->entry.status.state) ? halt_open : interrupt)(task, error);
}

bool halt_accept_tunnel(struct agent *agent, struct task *task, const Wire__Open *open,
                        struct error *error) {
    if (!obtain_target(task, error))
        return false;
    offer(task);
    bool accepted = debug_target_tunnel(task->target, &agent->connection.streams, open, error);
    task->release_due &= !(accepted && task->halting);
    return accepted;
}

bool halt_reserve(struct task *task, struct error *error) {
    task->reserved = obtain_target(task, error) && debug_target_reserve(task->target, error);
    return task->reserved;
}

/* From here on it runs only when it is told to, even if it was running before. */
void halt_lend(struct task *task, pid_t gdb) {
    task->attached = true;
    task->interrupted = task->kept = false;
    keeper_command(task->keeper, &KEEPER_COMMAND(SHARE, share, (uint32_t)gdb));
    halt_note(task, task->entry.status);
}

void halt_unreserve(struct task *task, struct parting parting) {
    task->reserved = false;
    debug_target_unreserve(task->target);
    if (task->attached)
        on_detached(task, parting);
    else
        on_forsaken(task);
}
