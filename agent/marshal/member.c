#include "agent/marshal/member.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/marshal/motion.h"
#include "agent/marshal/point.h"
#include "agent/marshal/shard.h"
#include "common/clock.h"
#include "common/hindrance.h"
#include "common/memory.h"
#include "proto/group/value.h"

/* After this a gdb that will not let go of a task is killed. */
#define LEAVING_PATIENCE (10 * SECOND)

struct thread *member_find_thread(const struct member *member, uint64_t id) {
    MEMBER_EACH_THREAD (thread, member)
        if (thread->id == id)
            return thread;
    return NULL;
}

/* The process is named by one of its threads. Given --thread-group, gdb 13 keeps a stopped thread
 * of another process as its current one, and then reads and writes the wrong process's memory. */
void member_type(struct member *member, gdb_callback *callback, void *context,
                 const char *command) {
    char *own = dollars_translate(&member->dollars, command);
    struct buffer quoted = {0};
    mi_quote(&quoted, own);
    if (member->phase == PHASE_STOPPED)
        gdb_type(member_gdb(member), callback, context, member->thread, member->frame, own);
    else if (member->phase > PHASE_ATTACHING && member->threads.size > 0)
        gdb_ask(member_gdb(member), callback, context, "-interpreter-exec --thread %u console %s",
                BUFFER_ITEMS(&member->threads, struct thread)->id, (const char *)quoted.data);
    else
        gdb_type(member_gdb(member), callback, context, 0, 0, own);
    buffer_free(&quoted);
    free(own);
}

void member_announce_values(struct member *member, Group__Saying saying) {
    saying.has_rest = !saying.verbatim && value_is_abridged(saying.text);
    saying.rest = member->task;
    marshal_announce(member->shard->marshal, &saying, member->position);
}

static void give_back(struct member *member, const Marshal__Memo *memo,
                      const Group__Saying *saying) {
    struct marshal *marshal = member->shard->marshal;
    if (member->phase == PHASE_GONE)
        return;
    member->phase = PHASE_GONE;
    index_remove(&marshal->members, &member->task);
    points_forget(member);
    motion_forget(member);
    buffer_free(&member->threads);
    dollars_free(&member->dollars);
    marshal_tell_agent(marshal, memo);
    marshal_announce(marshal, saying, member->position);
}

void member_lose(struct member *member, const Group__Saying *saying) {
    give_back(member, &MEMO(RETURN, .task = (uint32_t)member->task), saying);
}

/* ---- Joining */

void member_claim(struct marshal *marshal, uint32_t task) {
    uint32_t position = marshal->next_position++;
    if (INDEX_FIND(&marshal->members, task, struct member, task))
        return;
    struct error error;
    struct member *member = shard_seat(marshal, &error);
    if (!member) {
        fail(&error, error.code, "cannot be debugged on agent %s: %s", marshal->agent,
             error.message);
        marshal_announce(marshal, &SAYING(DROPPED, error.message), position);
        return;
    }
    member->task = task;
    member->position = position;
    MUST(index_add(&marshal->members, &member->task));
    marshal_tell_agent(marshal,
                       &MEMO(CLAIM, .task = task, .pid = (uint32_t)member_gdb(member)->pid));
}

/* The stack is then as the kernel laid it out, and both of these files say where its top is. */
static bool is_at_first_instruction(pid_t pid) {
    struct buffer text = {0};
    int64_t top =
        procfs_read(pid, "stat", &text) ? procfs_stat_field(&text, PROCFS_START_STACK) : 0;
    char *pointer = must_format(" %#" PRIx64 " ", top);
    char *last = procfs_read(pid, "syscall", &text) ? strrchr((char *)text.data, ' ') : NULL;
    size_t size = strlen(pointer);
    bool is_there = last && (size_t)(last + 1 - (char *)text.data) >= size &&
                    strncmp(last + 1 - size, pointer, size) == 0;
    free(pointer);
    buffer_free(&text);
    return is_there;
}

static void listed_registers(void *context, const struct reply *reply) {
    struct shard *shard = context;
    MI_EACH (name, mi_find(reply->results, "register-names"))
        MUST(buffer_format(&shard->registers, "%s ", name->text ?: ""));
}

static void learn_registers(struct member *member) {
    MUST(buffer_format(&member->shard->registers, " "));
    gdb_ask(member_gdb(member), listed_registers, member->shard,
            "-data-list-register-names --thread-group i%u", member_inferior(member));
}

static void attached(void *context, const struct reply *reply) {
    struct member *member = context;
    if (member->phase == PHASE_GONE)
        return;
    if (!reply->error) {
        if (member->shard->registers.size == 0)
            learn_registers(member);
        member->phase = PHASE_STOPPING;
        motion_check(member);
        return;
    }
    struct error error;
    if (!hindrance_find(member->pid, &error))
        fail(&error, ERROR_SYSTEM, "%s", reply->error);
    fail(&error, error.code, "gdb could not attach: %s", error.message);
    member_lose(member, &SAYING(DROPPED, error.message));
}

void member_admit(struct member *member, const Marshal__Memo *admission) {
    if (member->phase != PHASE_CLAIMED)
        return;
    member->phase = PHASE_ATTACHING;
    member->pid = (pid_t)admission->pid;
    member->is_held = admission->held;
    member->is_call = admission->call;
    member->is_starting = is_at_first_instruction(member->pid);
    member->crash =
        (struct crash){.signal = (int)admission->signal, .system_thread = (pid_t)admission->thread};
    gdb_ask(member_gdb(member), attached, member, "-target-attach --thread-group i%u %d",
            member_inferior(member), member->pid);
}

/* ---- Leaving */

bool member_is_doomed(const struct member *member) {
    struct procfs_status status;
    return member->crash.signal && !member->is_held && procfs_status(member->pid, &status) &&
           !((status.caught | status.ignored) & SIGNAL_BIT(member->crash.signal));
}

void member_part(struct member *member) {
    static const char *const farewells[] = {
        [GROUP__FATE__STAY] = "stays halted",
        [GROUP__FATE__RELEASE] = "detached, and runs on",
        [GROUP__FATE__KILL] = "killed",
        [GROUP__FATE__SOLO] = "handed to gdb",
    };
    const struct crash *crash = &member->crash;
    Marshal__Memo memo = MEMO(RETURN, .task = (uint32_t)member->task,
                              .thread = (uint32_t)(crash->system_thread ?: member->pid),
                              .release = member->fate == GROUP__FATE__RELEASE,
                              .solo = member->fate == GROUP__FATE__SOLO);
    Group__Saying saying = SAYING(DETACHED, member->farewell ?: farewells[member->fate]);
    char *death = NULL;
    if (member->fate == GROUP__FATE__KILL) {
        memo.signal = SIGKILL;
    } else if (memo.release && member_is_doomed(member)) {
        /* The keeper learns more from a fault that it sees for itself. */
        memo.signal = crash->recurs ? 0 : (uint32_t)crash->signal;
        saying.text = death =
            must_format("is let go, to die of SIG%s", sigabbrev_np(crash->signal));
    } else if (member->is_held && !member->farewell && !memo.solo) {
        saying.text = "stays held";
    } else if (crash->signal && !crash->recurs && !member->is_held) {
        tgkill(member->pid, (pid_t)memo.thread, crash->signal);
    }
    if (memo.signal || death || member->farewell)
        saying.kind = GROUP__SAYING__KIND__ENDED;
    saying.has_status = (memo.signal || death) && !member->farewell;
    saying.status = SIGNAL_STATUS(death ? crash->signal : SIGKILL);
    give_back(member, &memo, &saying);
    free(death);
}

/* The stop is for a task that somebody sent SIGCONT meanwhile. */
static void detached(void *context, const struct reply *reply) {
    struct member *member = context;
    if (member->phase == PHASE_GONE)
        return;
    if (reply->error) {
        member->leave_by = clock_now() + SECOND;
        return;
    }
    kill(member->pid, SIGSTOP);
    member_part(member);
}

/* gdb would deliver a crash's signal as it let go, and leave nothing to look at or to rescue. */
void member_detach(struct member *member) {
    member->phase = PHASE_DETACHING;
    points_forget(member);
    if (member->crash.thread)
        gdb_type(member_gdb(member), NULL, NULL, member->crash.thread, 0, "queue-signal 0");
    gdb_ask(member_gdb(member), detached, member, "-target-detach i%u", member_inferior(member));
}

void member_leave(struct member *member, Group__Fate fate, const char *farewell) {
    if (member->is_leaving || member->phase == PHASE_GONE)
        return;
    if (member->shard->marshal->is_closing || farewell)
        shard_abandon(member->shard);
    member->is_leaving = true;
    member->fate = fate;
    member->farewell = farewell;
    member->leave_by = clock_now() + LEAVING_PATIENCE;
    if (member->phase == PHASE_CLAIMED)
        member_part(member);
    else if (member->phase == PHASE_STOPPED)
        member_detach(member);
    else
        motion_interrupt(member);
}
