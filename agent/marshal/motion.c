#include "agent/marshal/motion.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/marshal/locations.h"
#include "agent/marshal/point.h"
#include "agent/marshal/settling.h"
#include "agent/marshal/shard.h"
#include "agent/marshal/stop.h"
#include "agent/marshal/stride.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/packet.h"

#define REMINDER_INTERVAL (100 * MILLISECOND)

void motion_forget(struct member *member) {
    stops_free(member);
    must_replace(&member->ascent.step, NULL);
}

/* ---- Running */

static void stop_threads(struct member *member) {
    member->phase = PHASE_STOPPING;
    member->shard->next_reminder = clock_now() + REMINDER_INTERVAL;
    MEMBER_EACH_THREAD (thread, member) {
        if (thread->is_running) {
            gdb_ask(member_gdb(member), NULL, NULL, "-exec-interrupt --thread-group i%u",
                    member_inferior(member));
            return;
        }
    }
}

void motion_interrupt(struct member *member) {
    member->is_starting = false;
    if (member->phase == PHASE_RUNNING)
        stop_threads(member);
}

void motion_insist(struct member *member) {
    if (member->phase != PHASE_STOPPING)
        return;
    member->shard->next_reminder = clock_now() + REMINDER_INTERVAL;
    MEMBER_EACH_THREAD (thread, member)
        if (thread->is_running)
            gdb_ask(member_gdb(member), NULL, NULL, "-exec-interrupt --thread %u", thread->id);
    /* It looks at events that it has put aside only when it expects a new one. */
    kill(member_gdb(member)->pid, SIGCHLD);
}

static void resume_thread(struct member *member, struct thread *thread, const char *command);

/* A stride needs a breakpoint at the return address, which a bug may have overwritten. */
static void balk(struct member *member, struct thread *thread, const char *why) {
    if (member->stride.is_under_way && thread->id == member->stride.thread &&
        member->phase == PHASE_RUNNING) {
        resume_thread(member, thread, "next");
        return;
    }
    thread->is_running = false;
    if (stops_count(member) == 0)
        stops_add(member, (struct stop){thread->id, SAYING(BALKED, must_copy(why)), true});
    stop_threads(member);
    motion_check(member);
}

/* gdb says that a thread is running before it has inserted the points, and when that fails it says
 * only "Command aborted". */
void motion_hear_retraction(struct member *member, const struct mi_record *record) {
    const char *why = mi_text(&record->body, "msg") ?: "gdb failed";
    if (strcmp(why, "Command aborted.") == 0)
        why = "Cannot run: there are too many watchpoints, or a breakpoint's address is bad.";
    MEMBER_EACH_THREAD (thread, member)
        if (thread->is_running && thread->resumption == record->token)
            balk(member, thread, why);
}

static void continue_thread(struct member *member, struct thread *thread) {
    gdb_ask(member_gdb(member), NULL, NULL, "-exec-continue --thread %u", thread->id);
    thread->resumption = member_gdb(member)->last_token;
}

static void resumed(void *context, const struct reply *reply) {
    struct member *member = context;
    struct thread *thread = member_find_thread(member, member->thread);
    if (reply->error && thread)
        balk(member, thread, reply->error);
}

static void found_landing(void *context, const struct reply *reply) {
    struct member *member = context;
    struct thread *thread = member_find_thread(member, member->thread);
    const struct mi_value *probe = mi_find(reply->results, "bkpt");
    if (probe)
        gdb_ask(member_gdb(member), NULL, NULL, "-break-delete %" PRIu64,
                mi_number(probe, "number"));
    if (!thread)
        return;
    uint64_t address = locations_find_address(probe, member);
    char *jump = must_format("jump *%#" PRIx64, address);
    if (address)
        resume_thread(member, thread, jump);
    else
        balk(member, thread,
             reply->error ?: "That is not one place, so there is no jumping to it.");
    free(jump);
}

/* gdb finds the place in each of its tasks, and then will not choose. */
static void find_landing(struct member *member, const char *place) {
    struct buffer quoted = {0};
    mi_quote(&quoted, place);
    gdb_ask(member_gdb(member), found_landing, member, "-break-insert --thread %u --frame %u -d %s",
            member->thread, member->frame, (const char *)quoted.data);
    buffer_free(&quoted);
}

static bool ascends(struct member *member, const char *command) {
    struct text words = text_of(command);
    struct text verb = text_take_field(&words, ' ');
    bool is_step = text_is(verb, "next") || text_is(verb, "step") || strcmp(command, "until") == 0;
    bool is_shown_above = member->frame > 0 && member->frame == member->ascent.frame;
    must_replace(&member->ascent.step, is_step && is_shown_above ? command : NULL);
    member->ascent.frame = 0;
    return member->ascent.step;
}

/* gdb reads its input a byte at a time, so the commonest steps are given in few. */
static void resume_thread(struct member *member, struct thread *thread, const char *command) {
    struct gdb *gdb = member_gdb(member);
    uint64_t goal = stride_begin(member, command);
    /* Not -exec-until, after which gdb reads nothing until the thread has stopped. */
    char *own =
        goal ? must_format("until *%#" PRIx64, goal) : dollars_translate(&member->dollars, command);
    char *background = must_format("%s&", own);
    /* A bare line number is in the file that gdb last showed, which may be another thread's. */
    if (strchr(command, ' '))
        gdb_type(gdb, NULL, NULL, thread->id, member->frame, "frame");
    if (ascends(member, command))
        gdb_type(gdb, resumed, member, thread->id, member->frame - 1, "finish&");
    else if (text_starts(text_of(own), "jump ") && own[strlen("jump ")] != '*')
        find_landing(member, own + strlen("jump "));
    else if (strcmp(own, "next") == 0 || strcmp(command, "step") == 0)
        gdb_ask(gdb, resumed, member, "-exec-%s --thread %u", command, thread->id);
    else
        gdb_type(gdb, resumed, member, thread->id, member->frame, background);
    thread->resumption = gdb->last_token;
    free(background);
    free(own);
}

/* One by one, since a command for them all might come after a step had ended, and undo it. */
void motion_resume(struct member *member, const char *command) {
    points_apply(member->shard);
    member->phase = PHASE_RUNNING;
    member->crash = (struct crash){0};
    MEMBER_EACH_THREAD (thread, member) {
        thread->is_running = true;
        if (thread->id != member->thread)
            continue_thread(member, thread);
    }
    struct thread *selected = member_find_thread(member, member->thread);
    if (selected)
        resume_thread(member, selected, command ?: "continue");
}

void motion_hear_running(struct member *member, struct thread *thread) {
    thread->is_running = true;
    if (member->phase == PHASE_STOPPING || member->phase == PHASE_STOPPED)
        stop_threads(member);
}

/* ---- Stopping */

void motion_check(struct member *member) {
    const struct thread *first = BUFFER_ITEMS(&member->threads, struct thread);
    if (member->phase != PHASE_STOPPING || member->threads.size == 0 || !first)
        return;
    MEMBER_EACH_THREAD (thread, member)
        if (thread->is_running)
            return;
    unsigned wanted = stops_count(member) ? stops_of(member)->thread : member->thread;
    member->thread = (member_find_thread(member, wanted) ?: first)->id;
    if (stops_count(member) == 0 || stops_of(member)->saying.kind != GROUP__SAYING__KIND__BALKED)
        member->frame = 0;
    settling_begin(member);
}

/* If the call was the last thing on its line, the step is already over. */
static bool go_on_from_ascent(struct member *member, struct thread *thread,
                              const struct mi_value *record) {
    struct ascent *ascent = &member->ascent;
    if (!ascent->step || member->phase != PHASE_RUNNING || thread->id != member->thread ||
        !mi_is(record, "reason", "function-finished") || mi_text(record, "bkptno") ||
        mi_number(mi_find(record, "frame"), "line") != ascent->line)
        return false;
    char *step = ascent->step;
    *ascent = (struct ascent){0};
    member->frame = 0;
    resume_thread(member, thread, step);
    free(step);
    return true;
}

void motion_hear_stop(struct member *member, struct thread *thread, const struct mi_value *record) {
    struct verdict verdict =
        point_hit(member, stop_find_point(record, &member_gdb(member)->console));
    member->last_stop = member_gdb(member)->last_answered;
    if (verdict.is_foreign && member->phase == PHASE_RUNNING) {
        continue_thread(member, thread);
        return;
    }
    if (go_on_from_ascent(member, thread, record))
        return;
    thread->is_running = false;
    if (thread->id == member->caller)
        member->caller = 0;
    if (thread->id == member->stride.thread)
        member->stride.survey = NULL;
    bool was_asked = verdict.is_foreign || mi_is(record, "signal-name", "0") ||
                     (mi_is(record, "signal-name", "SIGSTOP") && member->phase != PHASE_RUNNING) ||
                     (!mi_find(record, "reason") && member->phase != PHASE_RUNNING);
    if (!was_asked) {
        struct stop stop = stop_read(member, thread, verdict, record);
        if (stop.is_exact && stops_count(member) == 0)
            stride_hear_stop(member, thread->id, mi_find(record, "frame"));
        stops_add(member, stop);
    }
    if (member->phase == PHASE_RUNNING || (member->phase == PHASE_STOPPED && !was_asked))
        stop_threads(member);
    motion_check(member);
}
