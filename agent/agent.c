#include "agent/agent.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "agent/brief.h"
#include "agent/diagnosis/survey.h"
#include "agent/halting/group.h"
#include "agent/halting/halt.h"
#include "agent/mpi/mpi.h"
#include "agent/shim/seat.h"
#include "agent/start/start.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/random.h"
#include "proto/net/folder.h"

#define PROBE_INTERVAL SECOND
#define LEAVE_TIMEOUT (5 * SECOND)
#define CLOSE_TIMEOUT (3 * SECOND)

/* No task starts while this much output is waiting to be stored. */
#define UNSTORED_BYTES (256 * MIB)

enum {
    SPARE_DESCRIPTORS = 48
};

void agent_pause(struct agent *agent, const char *trouble) {
    if (!agent->trouble)
        log_error("work is paused: %s", trouble);
    must_replace(&agent->trouble, trouble);
    agent->next_probe = clock_now() + PROBE_INTERVAL;
    agent->connection.has_news = true;
    ledger_pause(&agent->ledger, true);
}

static void try_to_resume(struct agent *agent) {
    if (agent->trouble && agent->now >= agent->next_probe) {
        agent->next_probe = agent->now + PROBE_INTERVAL;
        if (scratch_is_writable(&agent->scratch) && agent->keepers.stuck == 0) {
            log_info("work resumes");
            must_replace(&agent->trouble, NULL);
            agent->connection.has_news = true;
            ledger_pause(&agent->ledger, false);
        }
    }
    if (agent->trouble)
        agent_wake_by(agent, agent->next_probe);
}

void agent_leave(struct agent *agent, const struct error *failure) {
    if (agent->leave_by != NEVER ||
        seat_goes_alone(agent, failure ? failure->message : "its agent was told to leave"))
        return;
    if (failure)
        agent->failure = *failure;
    else
        log_info("handing back work, and leaving");
    agent->leave_by = clock_now() + LEAVE_TIMEOUT;
    agent->connection.has_news = true;
    ledger_leave(&agent->ledger);
}

static bool may_start_tasks(const struct agent *agent) {
    return !agent->ledger.paused && agent->unstored < UNSTORED_BYTES &&
           agent->now < agent->ledger.lease_end;
}

/* A call that starts may take those behind it out of the queue as well. */
static void start_tasks(struct agent *agent) {
    struct ledger *ledger = &agent->ledger;
    const struct list_node *waiting = NULL; /* the last that was passed over */
    while (may_start_tasks(agent)) {
        struct task *task =
            LIST_OWNER(waiting ? waiting->next : ledger->queue.first, struct task, entry.in_queue);
        if (!task || !ledger_may_start(ledger, &task->entry, agent->now))
            break;
        start_task(task);
        if (task->entry.stage == ENTRY_QUEUED)
            waiting = &task->entry.in_queue;
    }
    for (const struct task *running; (running = keepers_next_brisk(&agent->keepers));) {
        if (may_start_tasks(agent))
            start_successor(running);
    }
    agent_wake_by(agent, ledger_tend(ledger, agent->now));
}

static bool holds_unstored_results(const struct agent *agent) {
    LIST_EACH (entry, &agent->ledger.entries, struct entry, in_ledger) {
        if (entry->stage == ENTRY_ENDED)
            return true;
    }
    return false;
}

/* The coordinator is told that the agent has gone only when that is true of every task. */
static void go_on_leaving(struct agent *agent) {
    struct connection *connection = &agent->connection;
    bool late = agent->now >= agent->leave_by;
    bool still = agent->ledger.running == 0 && (late || hosts_are_gone(&agent->hosts));
    if (still && agent->ledger.connected && !connection->said_gone &&
        (late || !holds_unstored_results(agent))) {
        connection_say_gone(agent);
        agent->leave_by = agent->now + LEAVE_TIMEOUT;
    } else if (late || (still && !agent->ledger.connected && !connection->awaits_welcome)) {
        agent->closing = true;
        agent->leave_by = agent->now + CLOSE_TIMEOUT;
        connection_close(agent);
        keepers_dismiss_all(&agent->keepers);
        ledger_clear(&agent->ledger);
        brief_retire_all(agent);
        namer_stop(agent);
    }
    agent_wake_by(agent, agent->leave_by);
}

static void close_handles(struct agent *agent) {
    children_stop(&agent->children);
    seat_close(agent);
    uv_close((uv_handle_t *)&agent->before_sleep, NULL);
    uv_close((uv_handle_t *)&agent->timer, NULL);
    for (size_t i = 0; i < COUNT_OF(agent->signals); i++)
        uv_close((uv_handle_t *)&agent->signals[i], NULL);
}

static void turn(struct agent *agent) {
    connection_receive(agent);
    tenure_tend(agent);
    try_to_resume(agent);
    start_tasks(agent);
    hosts_tend(agent);
    halt_follow_lease(agent);
    tracings_tend(agent);
    namer_tend(agent);
    survey_tend(agent);
    groups_tend(agent);
    mpi_tend(agent);
    seat_tend(agent);
    keepers_tend(&agent->keepers);
    connection_send(agent);
    if (agent->leave_by != NEVER)
        go_on_leaving(agent);
}

static void on_timer(UNUSED uv_timer_t *timer) {
}

static void before_sleep(uv_prepare_t *handle) {
    struct agent *agent = CONTAINER_OF(handle, struct agent, before_sleep);
    agent->now = clock_now();
    agent->wake = agent->closing ? agent->leave_by : NEVER;
    if (!agent->closing)
        turn(agent);
    if (agent->closing && children_are_gone(&agent->children)) {
        close_handles(agent);
    } else if (agent->closing && agent->now >= agent->leave_by) {
        log_warning("leaving behind a process that will not die");
        exit(EXIT_FAILURE);
    } else {
        uv_update_time(agent->loop);
        uv_timer_start(&agent->timer, on_timer, (uint64_t)clock_timeout(agent->wake), 0);
    }
}

static void on_signal(uv_signal_t *handle, UNUSED int signal) {
    tenure_evict(handle->data);
    agent_leave(handle->data, NULL);
}

static void on_swept(struct children *children) {
    keepers_report_dead(&CONTAINER_OF(children, struct agent, children)->keepers);
}

/* A slot takes a descriptor for its keeper, and a halted task another for its port. */
static uint32_t affordable_slots(const struct options *options) {
    uint64_t limit = file_raise_limit();
    uint64_t slots = (MAX(limit, SPARE_DESCRIPTORS + 2) - SPARE_DESCRIPTORS) / (1 + options->debug);
    if (slots >= options->capacity.cpus)
        return options->capacity.cpus;
    log_warning("using %u slots, not %u: the limit on open files is %u (see `ulimit -Hn`)",
                (unsigned)slots, options->capacity.cpus, (unsigned)limit);
    return (uint32_t)slots;
}

static bool set_up(struct agent *agent, struct error *error) {
    const struct options *options = agent->options;
    if (options->local &&
        ((agent->farm_locks = folder_open_locks(options->folder, error)) < 0 ||
         (!folder_lock(agent->farm_locks, FOLDER_LOCK_AGENT, F_WRLCK, false) &&
          !fail(error, ERROR_BUSY, "the farm in %s has its agent already", options->folder))))
        return false;
    agent->debug_service =
        debug_service_new(agent->loop, &agent->children, &options->debugging, error);
    return agent->debug_service &&
           (!options->debug || debug_service_check(agent->debug_service, error)) &&
           keepers_init(&agent->keepers, agent, error) && connection_open(agent, error);
}

static void start_handles(struct agent *agent) {
    static const int signals[COUNT_OF(agent->signals)] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(agent->loop, &agent->signals[i]);
        agent->signals[i].data = agent;
        struct sigaction inherited;
        sigaction(signals[i], NULL, &inherited);
        if (signals[i] != SIGHUP || inherited.sa_handler != SIG_IGN) /* as nohup leaves it */
            uv_signal_start(&agent->signals[i], on_signal, signals[i]);
    }
    uv_timer_init(agent->loop, &agent->timer);
    uv_prepare_init(agent->loop, &agent->before_sleep);
    uv_prepare_start(&agent->before_sleep, before_sleep);
    children_start(&agent->children, agent->loop, on_swept);
}

bool agent_run(const struct options *options, struct error *error) {
    uv_loop_t loop;
    int result = uv_loop_init(&loop);
    if (result != 0)
        return fail(error, ERROR_SYSTEM, "cannot start an event loop: %s", uv_strerror(result));
    struct agent agent = {
        .options = options,
        .loop = &loop,
        .incarnation = random_number() | 1,
        .farm_locks = -1,
        .leave_by = NEVER,
    };
    uname(&agent.machine);
    ledger_init(&agent.ledger, &task_handlers, affordable_slots(options));
    agent.ledger.memory = options->capacity.memory;
    agent.ledger.gpus = options->capacity.gpus;
    tenure_begin(&agent);
    start_handles(&agent);
    if (options->usher)
        seat_open(&agent);
    if (!set_up(&agent, &agent.failure))
        close_handles(&agent);
    uv_run(&loop, UV_RUN_DEFAULT);

    brief_retire_all(&agent);
    cache_empty(&agent);
    cores_free(&agent.cores);
    free(agent.yard.folder);
    debug_service_free(agent.debug_service);
    scratch_release(&agent.scratch,
                    agent.connection.said_gone || !agent.connection.said_hello || agent.seat);
    seat_free(&agent);
    file_close(&agent.farm_locks);
    free(agent.trouble);
    uv_loop_close(&loop);
    *error = agent.failure;
    return error->code == ERROR_NONE;
}
