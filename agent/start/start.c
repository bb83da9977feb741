#include "agent/start/start.h"

#include "agent/brief.h"
#include "agent/files/freight.h"
#include "agent/files/workspace.h"
#include "agent/mpi/mpi.h"
#include "agent/shim/seat.h"
#include "agent/start/memcheck.h"
#include "common/clock.h"
#include "common/exit_status.h"
#include "proto/model/bytes.h"
#include "proto/model/status.h"

static void refuse(struct task *task, const char *why) {
    Wire__Status status = status_failed(WIRE__REASON__START, why, clock_wall());
    status.exit_code = STATUS_CANNOT_RUN;
    status.started = status.ended;
    ledger_start(&task->agent->ledger, &task->entry);
    task_end(task, status);
}

static void send_start(struct task *task, const struct command *command) {
    const struct brief *brief = task->brief;
    const Wire__Spec *spec = brief->spec;
    Keeper__Start start = KEEPER__START__INIT;
    start.arguments = bytes_in(&command->arguments);
    start.environment = bytes_in(&command->environment);
    start.directory = command->directory;
    start.private_folder = task->workspace ? (char *)workspace_root(task->workspace) : NULL;
    start.umask = spec->umask;
    start.limits = spec->limits;
    start.n_limits = spec->n_limits;
    start.stdin_path = rank_has_input(task) ? brief->input_path : NULL;
    start.timeout = spec->timeout;
    start.max_output = spec->max_output ? spec->max_output : LIMIT_OUTPUT_DEFAULT;
    start.memory = task->needs.memory;
    start.halted = task->entry.halted;
    start.on_crash = spec->on_crash;
    start.has_profile = start.profile = spec->profile;
    start.lease = task->agent->ledger.lease_end;
    memcheck_brief_keeper(task, command, &start);
    rank_brief_keeper(task, command, &start);
    seat_brief_keeper(task, &start);
    Keeper__Rank rank;
    mpi_brief_keeper(task, &rank, &start);
    if (task->record->call)
        host_load(task, &start);
    keeper_command_about(task->keeper ?: task->awaited, task->entry.assignment,
                         &KEEPER_COMMAND(START, start, &start));
}

/* In the order in which their probes are to be loaded. A successor is sent without them, so each
 * needs its term in is_plain. */
static bool instrument(struct task *task, struct command *command, struct error *error) {
    return tracing_apply(task, command, error) && mpi_apply(task, command, error) &&
           runtime_apply(task, command, error) && memcheck_apply(task, command, error);
}

/* With no port free, it waits for one of the others'. */
static bool get_port(struct task *task) {
    struct error error;
    if (!task->entry.halted || halt_open(task, &error))
        return true;
    if (error.code != ERROR_BUSY || task->agent->debug_targets == 0)
        refuse(task, error.message);
    return false;
}

/* With no keeper to be had, it waits for one of the others; with no others, the agent pauses. */
static bool get_keeper(struct task *task) {
    struct agent *agent = task->agent;
    struct error error;
    if ((task->keeper = keepers_hire(&agent->keepers, task, &error)))
        return true;
    halt_close(task);
    if (agent->ledger.running == 0)
        agent_pause(agent, error.message);
    return false;
}

static void start_process(struct task *task, struct command *command) {
    struct error error;
    if (!command_compose(command, task, &error)) {
        refuse(task, error.message);
        return;
    }
    if (!runtime_is_chosen(task, command))
        return;
    if (!instrument(task, command, &error)) {
        refuse(task, error.message);
        return;
    }
    if (!get_port(task) || !get_keeper(task))
        return;
    ledger_start(&task->agent->ledger, &task->entry);
    if (task->record->call)
        host_new(task, command);
    send_start(task, command);
}

void start_task(struct task *task) {
    struct brief *brief = task->brief;
    if (rank_has_input(task) && !brief_is_ready(brief))
        return;
    const struct command *warm = host_rejoin(task);
    if (warm) {
        ledger_start(&task->agent->ledger, &task->entry);
        send_start(task, warm);
        return;
    }
    if (!hosts_make_way(task) || !host_is_provided(task))
        return;
    if (task->flaw || brief->failure.code) {
        refuse(task, task->flaw ?: brief->failure.message);
        return;
    }
    struct command command;
    start_process(task, &command);
    command_free(&command);
}

/* Nothing is set up for it but its command, so there is nothing to undo if it comes back, and
 * no file of its stdin that could vanish while it waits. */
static bool is_plain(const struct task *task) {
    const Wire__Spec *spec = task->brief->spec;
    return !task->flaw && !task->brief->failure.code && !task->record->call && !task->workspace &&
           !task->entry.halted && !task->entry.is_rank && !spec->trace && !spec->memcheck &&
           !spec->stdin_size;
}

static bool can_succeed(const struct task *task, const struct task *running) {
    const struct resources *demand = &task->entry.demand;
    const struct resources *held = &running->entry.held;
    return task->brief == running->brief && is_plain(task) && is_plain(running) &&
           demand->cpus == held->cpus && demand->memory == held->memory &&
           demand->gpus + held->gpus == 0;
}

/* Enough stay in the queue for any other slot that comes free. */
void start_successor(const struct task *running) {
    const struct ledger *ledger = &running->agent->ledger;
    struct task *task = LIST_FRONT(&ledger->queue, struct task, entry.in_queue);
    if (ledger->queue.count < ledger->slots || !can_succeed(task, running) ||
        !scratch_restore(&task->agent->scratch, NULL))
        return;
    struct command command;
    if (command_compose(&command, task, NULL) && runtime_is_chosen(task, &command)) {
        keeper_set_successor(running->keeper, task);
        send_start(task, &command);
    }
    command_free(&command);
}
