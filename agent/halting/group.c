#include "agent/halting/group.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/brief.h"
#include "agent/debug/line.h"
#include "agent/halting/halt.h"
#include "agent/marshal/memo.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/hindrance.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

/* A task that the marshal has claimed. It may end at any time, so it is looked up at each use. */
struct recruit {
    uint64_t id;
    uint64_t assignment;
    enum {
        RECRUIT_CLAIMED,
        RECRUIT_RESERVED, /* it is being halted */
        RECRUIT_LENT,
        RECRUIT_EVICTED,
        RECRUIT_SOLO, /* another debugger has it, and the group will want it back */
    } stage;
    pid_t gdb;
    struct list_node in_group;
};

struct group {
    struct agent *agent;
    uint64_t job;
    struct line *client; /* NULL once it has gone */
    struct child marshal;
    struct line *to_marshal;
    bool is_mending; /* the marshal is a second one, which only clears up after the first */
    struct list recruits;
    struct index recruits_by_id;
    struct list_node in_agent;
};

/* A line that is being hung up outlasts its group. */
static struct lines lines;

static void tell(struct group *group, const Marshal__Memo *memo) {
    struct buffer bytes = {0};
    frame_append(&bytes, memo);
    line_write(group->to_marshal, &bytes);
    buffer_free(&bytes);
}

/* ---- Recruits */

/* NULL once it has no process. */
static struct task *task_of(const struct group *group, const struct recruit *recruit) {
    struct task *task = task_find(group->agent, recruit->assignment);
    return task && task->keeper ? task : NULL;
}

static bool is_lent(const struct recruit *recruit) {
    return recruit->stage == RECRUIT_LENT || recruit->stage == RECRUIT_EVICTED;
}

static void give_back(struct group *group, struct recruit *recruit, struct parting parting,
                      bool solo) {
    struct task *task = task_of(group, recruit);
    if (task && task->halt.reserved && recruit->stage != RECRUIT_CLAIMED &&
        recruit->stage != RECRUIT_SOLO)
        halt_unreserve(task, parting);
    if (task)
        task->halt.kept = solo;
    recruit->stage = RECRUIT_SOLO;
    if (solo)
        return;
    index_remove(&group->recruits_by_id, &recruit->id);
    list_leave(&recruit->in_group);
    free(recruit);
}

static void refuse(struct group *group, struct recruit *recruit, const char *why) {
    tell(group, &MEMO(REFUSE, .task = (uint32_t)recruit->id, .talk = bytes_of_text(why)));
    give_back(group, recruit, (struct parting){0}, false);
}

static void claim(struct group *group, struct recruit *recruit, const Marshal__Memo *memo) {
    if (!recruit) {
        recruit = NEW(struct recruit);
        recruit->id = memo->task;
        MUST(index_add(&group->recruits_by_id, &recruit->id));
        list_append(&group->recruits, &recruit->in_group);
    }
    recruit->stage = RECRUIT_CLAIMED;
    recruit->gdb = (pid_t)memo->pid;
    LIST_EACH (task, &group->agent->ledger.entries, struct task, entry.in_ledger)
        if (task->entry.task == memo->task && task->brief->job == group->job && task->keeper)
            recruit->assignment = task->entry.assignment;
}

static void reserve(struct group *group, struct recruit *recruit, struct task *task) {
    struct error error;
    if (task->halt.attached && task->halt.kept)
        return;
    if (task->brief->spec->memcheck == WIRE__MEMCHECK__VALGRIND)
        refuse(group, recruit, "runs under valgrind, which takes only a debugger of its own");
    else if (task->halt.attached || task->halt.reserved)
        refuse(group, recruit, "already has a debugger");
    else if (!hindrance_check_yama(&error) || !halt_reserve(task, &error))
        refuse(group, recruit, error.message);
    else
        recruit->stage = RECRUIT_RESERVED;
}

static void lend(struct group *group, struct recruit *recruit, struct task *task) {
    recruit->stage = RECRUIT_LENT;
    halt_lend(task, recruit->gdb);
    tell(group, &MEMO(ADMIT, .task = (uint32_t)recruit->id, .pid = (uint32_t)task->halt.stopped,
                      .thread = (uint32_t)task->halt.fault.thread,
                      .signal = (uint32_t)task->halt.fault.signal,
                      .held = task->entry.status.state == WIRE__STATE__HELD,
                      .call = task->record->call != NULL));
}

static void tend_recruit(struct group *group, struct recruit *recruit) {
    struct task *task = task_of(group, recruit);
    bool is_ending = !task || task->halt.ending;
    if (recruit->stage == RECRUIT_LENT && is_ending) {
        recruit->stage = RECRUIT_EVICTED;
        tell(group, &MEMO(EVICT, .task = (uint32_t)recruit->id));
    } else if (recruit->stage > RECRUIT_RESERVED) {
        return;
    } else if (is_ending) {
        refuse(group, recruit, "has ended");
    } else if (recruit->stage == RECRUIT_CLAIMED) {
        reserve(group, recruit, task);
        agent_wake_by(group->agent,
                      group->agent->now + (task->halt.attached ? 10 * MILLISECOND : 0));
    } else if (!task->halt.reserved) {
        refuse(group, recruit, "could not be halted: `halter debug` on it alone says why");
    } else if (halt_is_available(task)) {
        lend(group, recruit, task);
    }
}

void groups_tend(struct agent *agent) {
    LIST_EACH (group, &agent->groups, struct group, in_agent)
        LIST_EACH (recruit, &group->recruits, struct recruit, in_group)
            tend_recruit(group, recruit);
}

/* ---- Talk */

static void hear_memo(struct group *group, const Marshal__Memo *memo) {
    struct recruit *recruit = INDEX_FIND(&group->recruits_by_id, memo->task, struct recruit, id);
    if (memo->kind == MARSHAL__MEMO__KIND__CLAIM) {
        claim(group, recruit, memo);
    } else if (memo->kind == MARSHAL__MEMO__KIND__RETURN && recruit) {
        give_back(group, recruit,
                  (struct parting){.release = memo->release,
                                   .signal = (int)memo->signal,
                                   .thread = (pid_t)memo->thread},
                  memo->solo);
    } else if (memo->kind == MARSHAL__MEMO__KIND__TALK && group->client) {
        struct buffer bytes = {0};
        MUST(buffer_append(&bytes, memo->talk.data, memo->talk.len));
        line_write(group->client, &bytes);
        buffer_free(&bytes);
    }
}

static void hear_marshal(struct group *group) {
    struct line *line = group->to_marshal;
    while (!group->client || line_has_room(group->client)) {
        struct buffer view = *line->incoming;
        Marshal__Memo *memo = frame_take(&view, &marshal__memo__descriptor);
        if (!memo)
            return;
        line_take(line, line->incoming->size - view.size);
        hear_memo(group, memo);
        codec_free(memo);
    }
}

static void hear_client(struct group *group) {
    struct line *client = group->client;
    while (client->incoming->size > 0 && line_has_room(group->to_marshal)) {
        size_t size = MIN(client->incoming->size, MEMO_TALK_LIMIT);
        tell(group, &MEMO(TALK, .talk = {size, client->incoming->data}));
        line_take(client, size);
    }
    if (!client->ended)
        return;
    line_close(client);
    group->client = NULL;
    tell(group, &MEMO(HANG_UP));
}

static void changed(void *owner) {
    struct group *group = owner;
    if (group->client)
        hear_client(group);
    hear_marshal(group);
}

/* ---- The marshal */

static bool start_marshal(struct group *group, struct error *error) {
    struct agent *agent = group->agent;
    char program[PATH_MAX];
    if (!process_sibling(program, "halter-marshal", error))
        return false;
    int socket = children_spawn_joined(&agent->children, &group->marshal,
                                       (const char *[]){program, agent->name, NULL},
                                       (int[]){-1, -1, STDERR_FILENO}, 3, STDIN_FILENO, error);
    if (socket < 0)
        return false;
    group->to_marshal = line_adopt(&lines, socket);
    group->to_marshal->changed = changed;
    group->to_marshal->owner = group;
    return true;
}

/* Its gdbs are killed along with a marshal that dies, and leave their breakpoints behind. */
static bool mend(struct group *group) {
    if (group->is_mending || !start_marshal(group, NULL))
        return false;
    group->is_mending = true;
    LIST_EACH (recruit, &group->recruits, struct recruit, in_group) {
        struct task *task = task_of(group, recruit);
        if (task && is_lent(recruit))
            tell(group,
                 &MEMO(MEND, .task = (uint32_t)recruit->id, .pid = (uint32_t)task->halt.stopped));
        else
            give_back(group, recruit, (struct parting){0}, false);
    }
    tell(group, &MEMO(HANG_UP));
    return true;
}

/* What it had yet to return, or whose return is still unread, stays halted. */
static void marshal_exited(struct child *child, int wait_status) {
    struct group *group = CONTAINER_OF(child, struct group, marshal);
    struct error reason;
    fail(&reason, ERROR_SYSTEM, "the debugger's helper, halter-marshal, died");
    if (wait_status != 0)
        log_warning("%s", reason.message);
    line_hang_up(group->client, &reason);
    group->client = NULL;
    hear_marshal(group);
    line_close(group->to_marshal);
    if (wait_status != 0 && mend(group))
        return;
    LIST_EACH (recruit, &group->recruits, struct recruit, in_group)
        give_back(group, recruit, (struct parting){0}, false);
    list_leave(&group->in_agent);
    free(group);
}

bool group_accept(struct agent *agent, UNUSED struct task *task, const Wire__Open *open,
                  struct error *error) {
    struct group *group = NEW(struct group);
    *group =
        (struct group){.agent = agent, .job = open->subject->job, .marshal.exited = marshal_exited};
    lines.loop = agent->loop;
    if (!start_marshal(group, error)) {
        free(group);
        return false;
    }
    list_append(&agent->groups, &group->in_agent);
    group->client = line_tunnel(&lines, &agent->connection.streams, open);
    if (!group->client) {
        tell(group, &MEMO(HANG_UP));
        return false;
    }
    group->client->changed = changed;
    group->client->owner = group;
    return true;
}
