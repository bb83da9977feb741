#include "agent/marshal/shard.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "agent/marshal/ask.h"
#include "agent/marshal/call.h"
#include "agent/marshal/mend.h"
#include "agent/marshal/motion.h"
#include "agent/marshal/point.h"
#include "agent/marshal/stop.h"
#include "agent/marshal/trace.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

#define NUDGE_INTERVAL (100 * MILLISECOND)
#define EXIT_PATIENCE (2 * SECOND)

struct member *shard_find_inferior(struct shard *shard, uint64_t inferior) {
    SHARD_EACH (member, shard)
        if (member_inferior(member) == inferior && member->phase != PHASE_GONE)
            return member;
    return NULL;
}

struct member *shard_find_group(struct shard *shard, const char *name) {
    return name && *name ? shard_find_inferior(shard, strtoull(name + 1, NULL, 10)) : NULL;
}

/* ---- What gdb reports */

static struct thread *find_thread(struct shard *shard, uint64_t id, struct member **owner) {
    SHARD_EACH (member, shard) {
        struct thread *thread = member_find_thread(member, id);
        *owner = member;
        if (thread)
            return thread;
    }
    return NULL;
}

static void thread_created(struct shard *shard, const struct mi_value *notice) {
    struct member *member = shard_find_group(shard, mi_text(notice, "group-id"));
    if (!member)
        return;
    struct thread thread = {(unsigned)mi_number(notice, "id"), ++member->threads_seen,
                            .is_running = true};
    MUST(buffer_append(&member->threads, &thread, sizeof thread));
}

static void thread_exited(struct shard *shard, const struct mi_value *notice) {
    struct member *member;
    struct thread *thread = find_thread(shard, mi_number(notice, "id"), &member);
    if (!thread)
        return;
    member->threads.size -= sizeof *thread;
    memmove(thread, thread + 1,
            (size_t)(member->threads.data + member->threads.size - (uint8_t *)thread));
    motion_check(member);
}

static void end(struct member *member, long status, char *words) {
    Group__Saying saying = SAYING(ENDED, words);
    saying.has_status = true;
    saying.status = (uint32_t)status;
    member->shard->dying = NULL;
    member_lose(member, &saying);
    free(words);
}

static void process_exited(struct shard *shard, const struct mi_value *notice) {
    struct member *member = shard_find_group(shard, mi_text(notice, "id"));
    const char *code = mi_text(notice, "exit-code");
    long status = code ? strtol(code, NULL, 8) : 0;
    if (!member || !code)
        shard->dying = member;
    else
        end(member, status,
            status ? must_format("exited with status %ld", status) : must_copy("exited normally"));
}

static void running(struct shard *shard, const struct mi_value *record) {
    struct member *member;
    struct thread *thread = find_thread(shard, mi_number(record, "thread-id"), &member);
    if (thread)
        motion_hear_running(member, thread);
}

static void stopped(struct shard *shard, const struct mi_value *record) {
    struct member *member;
    struct thread *thread = find_thread(shard, mi_number(record, "thread-id"), &member);
    const char *signal = mi_text(record, "signal-name") ?: "?";
    if (mi_is(record, "reason", "exited-signalled") && shard->dying)
        end(shard->dying, SIGNAL_STATUS(stop_find_signal(signal)),
            must_format("was killed by %s", signal));
    else if (thread)
        motion_hear_stop(member, thread, record);
    else
        SHARD_EACH (each, shard)
            call_hear_nameless_stop(each);
    shard->gdb.console.size = shard->complaint.size = 0;
}

static void heard(struct gdb *gdb, const struct mi_record *record) {
    static const struct {
        const char *name;
        void (*hear)(struct shard *shard, const struct mi_value *record);
    } hearers[] = {
        {"stopped", stopped},
        {"running", running},
        {"thread-created", thread_created},
        {"thread-exited", thread_exited},
        {"thread-group-exited", process_exited},
        {"breakpoint-created", points_hear_notice},
        {"breakpoint-modified", points_hear_notice},
        {"breakpoint-deleted", points_hear_notice},
    };
    struct shard *shard = CONTAINER_OF(gdb, struct shard, gdb);
    if (record->kind == MI_CONSOLE)
        trace_hear_console(shard, record->body.text);
    if (record->kind == MI_LOG &&
        (shard->complaint.size > 0 || strstr(record->body.text, "Error in testing")))
        MUST(buffer_format(&shard->complaint, "%s", record->body.text));
    if (record->kind == MI_RESULT)
        SHARD_EACH (member, shard)
            motion_hear_retraction(member, record);
    for (size_t i = 0; i < COUNT_OF(hearers); i++)
        if (strcmp(record->body.name, hearers[i].name) == 0)
            hearers[i].hear(shard, &record->body);
}

/* ---- Its life */

struct member *shard_seat(struct marshal *marshal, struct error *error) {
    struct shard *shard = LIST_OWNER(marshal->shards.last, struct shard, in_marshal);
    if (!shard || shard->member_count == SHARD_SIZE || shard->exit_by != NEVER) {
        shard = NEW(struct shard);
        *shard = (struct shard){.marshal = marshal,
                                .gdb.heard = heard,
                                .scales = -1,
                                .next_reminder = NEVER,
                                .exit_by = NEVER};
        if (!gdb_start(&shard->gdb, error)) {
            free(shard);
            return NULL;
        }
        list_append(&marshal->shards, &shard->in_marshal);
    }
    gdb_ask(&shard->gdb, NULL, NULL, "-add-inferior --no-connection");
    struct member *member = &shard->members[shard->member_count++];
    member->shard = shard;
    member->dollars = (struct dollars){member_inferior(member), .registers = &shard->registers};
    return member;
}

/* Returns what its tasks are to say, for free(). */
static char *stop_gdb(struct shard *shard, bool was_stuck) {
    char *name = must_format("gdb on agent %s", shard->marshal->agent);
    struct error how;
    gdb_stop(&shard->gdb, name, &how);
    if (was_stuck)
        fail(&how, ERROR_TIMEOUT, "%s did not answer, and was killed", name);
    free(name);
    return must_format("lost its debugger: %s. The task is halted", how.message);
}

static void close_shard(struct shard *shard, bool was_stuck) {
    char *words = stop_gdb(shard, was_stuck);
    SHARD_EACH (member, shard) {
        if (member->phase == PHASE_GONE)
            continue;
        if (member->pid)
            mend(member->pid);
        if (member->is_leaving)
            member_part(member);
        else
            member_lose(member, &SAYING(DROPPED, words));
    }
    free(words);
    gdb_free(&shard->gdb);
    points_free(shard);
    file_close(&shard->scales);
    buffer_free(&shard->registers);
    buffer_free(&shard->complaint);
    list_leave(&shard->in_marshal);
    free(shard);
}

void shard_abandon(struct shard *shard) {
    shard->abandoned = shard->gdb.last_token;
    shard->next_nudge = clock_now() + NUDGE_INTERVAL;
}

/* SIGINT ends only the command in hand, and each task has one of its own. */
static void nudge(struct shard *shard, int64_t now) {
    if (shard->gdb.last_answered >= shard->abandoned || now < shard->next_nudge)
        return;
    if (ask_is_in_hand(&shard->gdb))
        kill(shard->gdb.pid, SIGINT);
    shard->next_nudge = now + NUDGE_INTERVAL;
}

/* A gdb that has commands in hand may not have come to the last reminder. */
static int64_t reminder_due(const struct shard *shard) {
    return shard->gdb.requests.count > 0 ? NEVER : shard->next_reminder;
}

static void remind(struct shard *shard, int64_t now) {
    if (now < reminder_due(shard))
        return;
    shard->next_reminder = NEVER;
    SHARD_EACH (member, shard)
        motion_insist(member);
}

static int64_t end_of_patience(const struct shard *shard) {
    int64_t deadline = shard->exit_by;
    for (size_t i = 0; i < shard->member_count; i++)
        if (shard->members[i].is_leaving && shard->members[i].phase != PHASE_GONE)
            deadline = MIN(deadline, shard->members[i].leave_by);
    return deadline;
}

int64_t shard_deadline(const struct shard *shard) {
    bool nudges = shard->gdb.last_answered < shard->abandoned;
    int64_t deadline = MIN(end_of_patience(shard), reminder_due(shard));
    return MIN(deadline, nudges ? shard->next_nudge : NEVER);
}

static bool is_empty(struct shard *shard) {
    SHARD_EACH (member, shard)
        if (member->phase != PHASE_GONE)
            return false;
    return true;
}

void shard_tend(struct shard *shard, bool is_readable, int64_t now) {
    bool lives = (!is_readable || gdb_receive(&shard->gdb)) && gdb_send(&shard->gdb);
    if (!lives || now >= end_of_patience(shard)) {
        close_shard(shard, lives);
        return;
    }
    /* One that is killed leaves its temporary files behind. */
    if (shard->exit_by == NEVER && is_empty(shard)) {
        shard->exit_by = now + EXIT_PATIENCE;
        gdb_ask(&shard->gdb, NULL, NULL, "-gdb-exit");
    }
    nudge(shard, now);
    remind(shard, now);
}
