#include "agent/keepers.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/channel.h"
#include "agent/keeper/frame.h"
#include "agent/shim/usher.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/codec.h"

/* All but one go after this long with nothing to do. */
#define IDLE_LIFE (30 * SECOND)

/* A task that took less than this is expected to end before its keeper's first tick. */
#define QUICK (5 * MILLISECOND)

struct keeper {
    struct keepers *keepers;
    struct child child;
    struct channel *channel; /* NULL once it is dismissed */

    struct task *task;
    struct task *successor;
    struct host *host;
    bool was_quick;
    bool stuck;
    int64_t idle_since;

    struct list_node in_all;
    struct list_node in_state; /* idle, brisk or dead */
    struct list_node in_talking;
};

bool keepers_init(struct keepers *keepers, struct agent *agent, struct error *error) {
    keepers->agent = agent;
    return process_sibling(keepers->program, "halter-keeper", error);
}

static void free_if_gone(struct keeper *keeper) {
    if (keeper->channel || keeper->child.pid || keeper->task)
        return;
    host_free(keeper->host);
    list_leave(&keeper->in_all);
    free(keeper);
}

static void set_stuck(struct keeper *keeper, bool stuck) {
    keeper->keepers->stuck -= keeper->stuck;
    keeper->keepers->stuck += keeper->stuck = stuck;
}

static void dismiss(struct keeper *keeper) {
    if (!keeper->channel)
        return;
    set_stuck(keeper, false);
    list_leave(&keeper->in_state);
    list_leave(&keeper->in_talking);
    channel_close(&keeper->channel);
}

static void give_task(struct keeper *keeper, struct task *task) {
    keeper->task = task;
    list_join(keeper->was_quick ? &keeper->keepers->brisk : NULL, &keeper->in_state);
}

static struct task *take_successor(struct keeper *keeper) {
    struct task *task = keeper->successor;
    keeper->successor = NULL;
    task->awaited = NULL;
    return task;
}

static void requeue_successor(struct keeper *keeper) {
    if (keeper->successor)
        ledger_requeue(&keeper->keepers->agent->ledger, &take_successor(keeper)->entry);
}

static void promote_successor(struct keeper *keeper) {
    struct task *task = take_successor(keeper);
    ledger_pass(&keeper->task->entry, &task->entry);
    task->keeper = keeper;
    give_task(keeper, task);
}

static void relieve(struct keeper *keeper, const Keeper__News *news) {
    set_stuck(keeper, false);
    keeper->was_quick = !keeper->host && news->status->ended - news->status->started < QUICK;
    if (keeper->successor && !news->retiring) {
        promote_successor(keeper);
        return;
    }
    requeue_successor(keeper);
    if (keeper->host && !news->resting)
        host_bequeath(keeper->host, keeper->task);
    keeper->task = NULL;
    if (news->resting) {
        host_rest(keeper->host, news->status);
        return;
    }
    host_free(keeper->host);
    keeper->host = NULL;
    keeper->idle_since = clock_now();
    list_append(&keeper->keepers->idle, &keeper->in_state);
}

static void hear(struct keeper *keeper, const Keeper__News *news) {
    struct task *task = keeper->task;
    if (keeper->successor && news->assignment == keeper->successor->entry.assignment)
        requeue_successor(keeper);
    if (!task || news->assignment != task->entry.assignment)
        return;
    if (news->sprint) {
        keeper->task = host_hear_sprint(keeper->host, news->sprint);
        return;
    }
    if (news->has_mail_wanted)
        inbox_want(host_inbox(keeper->host), task, news->mail_wanted);
    if (news->trouble)
        set_stuck(keeper, news->trouble[0]);
    if (news->trouble && keeper->stuck)
        agent_pause(keeper->keepers->agent, news->trouble);
    if (news->status && state_has_ended(news->status->state))
        relieve(keeper, news);
    task_hear(task, news);
    if (news->retiring)
        dismiss(keeper);
}

/* False once nothing more can be read for now. */
static bool receive(struct keeper *keeper) {
    struct buffer *incoming = &keeper->channel->incoming;
    size_t before = incoming->size;
    bool open = frame_receive(keeper->channel->socket, incoming);
    bool got_some = incoming->size > before;
    for (Keeper__News *news; (news = frame_take(incoming, &keeper__news__descriptor));) {
        hear(keeper, news);
        codec_free(news);
    }
    if (!open)
        dismiss(keeper);
    return got_some;
}

static void on_readable(struct channel *channel) {
    receive(channel->owner);
}

static void on_child_exit(struct child *child, int wait_status) {
    struct keeper *keeper = CONTAINER_OF(child, struct keeper, child);
    while (keeper->channel && receive(keeper))
        continue;
    dismiss(keeper);
    /* The next would do the same, and each would cost a task one of its lives. */
    if (keeper->task && WIFEXITED(wait_status) && WEXITSTATUS(wait_status) != 0)
        agent_pause(keeper->keepers->agent, "its keepers fail (its log says why)");
    if (keeper->task) {
        log_warning("the keeper of task %s died", task_name(keeper->task).text);
        list_append(&keeper->keepers->dead, &keeper->in_state);
    }
    free_if_gone(keeper);
}

void keepers_report_dead(struct keepers *keepers) {
    LIST_EACH (keeper, &keepers->dead, struct keeper, in_state) {
        list_leave(&keeper->in_state);
        if (keeper->host)
            host_lose_tasks(keeper->host);
        requeue_successor(keeper);
        task_lose_keeper(keeper->task);
        keeper->task = NULL;
        free_if_gone(keeper);
    }
}

static struct keeper *spawn(struct keepers *keepers, struct error *error) {
    struct agent *agent = keepers->agent;
    struct keeper *keeper = NEW(struct keeper);
    *keeper = (struct keeper){.keepers = keepers, .child.exited = on_child_exit};
    int descriptors[] = {-1, -1, STDERR_FILENO, [KEEPER_LOCK] = agent->scratch.tasks_lock};
    const char *arguments[] = {keepers->program, agent->scratch.spool,
                               agent->seat ? KEEPER_SEATED : NULL, NULL};
    if (agent->seat)
        usher_bequeath(agent->options->usher);
    int socket = children_spawn_joined(&agent->children, &keeper->child, arguments, descriptors,
                                       COUNT_OF(descriptors), KEEPER_SOCKET, error);
    if (socket < 0) {
        free(keeper);
        return NULL;
    }
    list_append(&keepers->all, &keeper->in_all);
    keeper->channel = channel_open(agent->loop, socket, on_readable, keeper);
    return keeper;
}

struct keeper *keepers_hire(struct keepers *keepers, struct task *task, struct error *error) {
    if (!scratch_restore(&keepers->agent->scratch, error))
        return NULL;
    struct keeper *keeper = LIST_OWNER(keepers->idle.last, struct keeper, in_state);
    if (!keeper && !(keeper = spawn(keepers, error)))
        return NULL;
    give_task(keeper, task);
    return keeper;
}

struct task *keepers_next_brisk(struct keepers *keepers) {
    struct keeper *keeper = LIST_FRONT(&keepers->brisk, struct keeper, in_state);
    if (!keeper)
        return NULL;
    list_leave(&keeper->in_state);
    return keeper->task;
}

void keeper_set_successor(struct keeper *keeper, struct task *task) {
    ledger_follow(&task->entry);
    keeper->successor = task;
    task->awaited = keeper;
}

pid_t keeper_pid(const struct keeper *keeper) {
    return (pid_t)keeper->child.pid;
}

void keeper_set_host(struct keeper *keeper, struct host *host) {
    keeper->host = host;
}

struct host *keeper_host(const struct keeper *keeper) {
    return keeper->host;
}

bool keeper_rehire(struct keeper *keeper, struct task *task) {
    if (keeper->channel)
        keeper->task = task;
    return keeper->channel != NULL;
}

void keeper_command(struct keeper *keeper, Keeper__Command *command) {
    keeper_command_about(keeper, keeper->task->entry.assignment, command);
}

void keeper_command_about(struct keeper *keeper, uint64_t assignment, Keeper__Command *command) {
    if (!keeper->channel)
        return;
    command->assignment = assignment;
    frame_append(&keeper->channel->outgoing, command);
    list_join(&keeper->keepers->talking, &keeper->in_talking);
}

static void pass_on_lease(struct keepers *keepers) {
    int64_t lease_end = keepers->agent->ledger.lease_end;
    if (lease_end == keepers->lease_end)
        return;
    keepers->lease_end = lease_end;
    LIST_EACH (keeper, &keepers->all, struct keeper, in_all) {
        if (keeper->task && !keeper->task->entry.settled)
            keeper_command(keeper, &KEEPER_COMMAND(LEASE, lease, lease_end));
        if (keeper->successor)
            keeper_command_about(keeper, keeper->successor->entry.assignment,
                                 &KEEPER_COMMAND(LEASE, lease, lease_end));
    }
}

void keepers_tend(struct keepers *keepers) {
    pass_on_lease(keepers);
    LIST_EACH (keeper, &keepers->talking, struct keeper, in_talking) {
        list_leave(&keeper->in_talking);
        channel_flush(keeper->channel);
    }
    while (keepers->idle.count > 1) {
        struct keeper *keeper = LIST_FRONT(&keepers->idle, struct keeper, in_state);
        if (keeper->idle_since + IDLE_LIFE > keepers->agent->now) {
            agent_wake_by(keepers->agent, keeper->idle_since + IDLE_LIFE);
            break;
        }
        dismiss(keeper);
    }
}

void keepers_dismiss_all(struct keepers *keepers) {
    LIST_EACH (keeper, &keepers->all, struct keeper, in_all) {
        keeper->task = keeper->successor = NULL;
        host_free(keeper->host);
        keeper->host = NULL;
        list_leave(&keeper->in_state);
        dismiss(keeper);
        free_if_gone(keeper);
    }
}
