#include "client/debugger/reaction.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/control.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/ledger.h"
#include "client/debugger/leg.h"
#include "client/debugger/news.h"
#include "client/debugger/script.h"
#include "client/debugger/state.h"
#include "common/clock.h"

/* How long a hit waits for others, so that their commands' answers are merged. */
#define GATHERING (50 * MILLISECOND)

bool reaction_claim(struct engine *engine, const Group__Saying *saying, const struct idset *ids) {
    struct reaction *reaction = &engine->reaction;
    if (!ledger_commands_for(engine, saying))
        return false;
    if (answers_count(&reaction->due) == 0)
        reaction->first_due = clock_now();
    answers_add(&reaction->due, saying, ids);
    ids_add(&reaction->due_ids, ids);
    ids_add(&engine->running, ids);
    return true;
}

int64_t reaction_consider(struct engine *engine, int64_t now) {
    struct reaction *reaction = &engine->reaction;
    struct course *course = &engine->course;
    bool is_waiting = course->patience > 0 && !course->awaits_farewells;
    if (answers_count(&reaction->due) == 0 || reaction->is_under_way)
        return NEVER;
    if (legs_awaited(engine) || (course->began && !is_waiting))
        return now + GATHERING;
    if (idset_count(&engine->running) > idset_count(&reaction->due_ids) &&
        now < reaction->first_due + GATHERING)
        return reaction->first_due + GATHERING;
    news_publish(engine);
    *reaction = (struct reaction){.is_under_way = true,
                                  .hits = reaction->due,
                                  .ids = reaction->due_ids,
                                  .routines_below = engine->routines.count,
                                  .suspended = *course};
    *course = (struct course){0};
    ids_remove(&engine->running, &reaction->ids);
    return now;
}

static bool is_silent(const char *commands) {
    struct text rest = text_of(commands);
    struct statement first;
    return syntax_take(&rest, &first) && text_is(first.head, "silent");
}

/* Threads of one task may have hit at once, and only one of them is selected. */
static void select_thread(struct engine *engine, const struct answer *hit) {
    const struct answers *hits = &engine->reaction.hits;
    uint64_t count = 0;
    for (size_t i = 0; i < answers_count(hits); i++)
        count += idset_count(&answers_items(hits)[i]->ids);
    const char *number = strchr(hit->saying->subject ?: "thread 1", ' ') ?: "";
    course_begin(engine);
    engine->course.is_own = true;
    if (count > idset_count(&engine->reaction.ids))
        legs_send(engine, ORDER(THREAD, .number = (int32_t)strtol(number, NULL, 10)), &hit->ids);
}

static void react(struct engine *engine, const struct answer *hit) {
    const char *commands = ledger_commands_for(engine, hit->saying) ?: "";
    if (is_silent(commands)) {
        events_emit(engine, (struct event){EVENT_SILENT_HIT, .answers = &hit, .count = 1});
    } else {
        struct answers news = {0};
        answers_add(&news, hit->saying, &hit->ids);
        events_show_news(engine, &news);
        answers_free(&news);
    }
    select_thread(engine, hit);
    script_push(engine, text_of(commands), &hit->ids);
}

void reaction_step(struct engine *engine) {
    struct reaction *reaction = &engine->reaction;
    if (engine->routines.count > reaction->routines_below)
        script_step(engine);
    else if (reaction->next_hit < answers_count(&reaction->hits))
        react(engine, answers_items(&reaction->hits)[reaction->next_hit++]);
    else
        reaction_end(engine);
}

/* As in gdb, the commands end with the first that runs the task. */
void reaction_defer(struct engine *engine, const char *command, struct idset *ids) {
    struct idset own = ids_among(ids, &engine->reaction.ids);
    answers_add(&engine->reaction.resumptions, &SAYING(VALUE, command), &own);
    script_drop(engine, &own);
    ids_remove(ids, &own);
    idset_free(&own);
}

static void clear(struct reaction *reaction) {
    answers_free(&reaction->hits);
    answers_free(&reaction->resumptions);
    idset_free(&reaction->ids);
    *reaction = (struct reaction){
        .due = reaction->due, .due_ids = reaction->due_ids, .first_due = reaction->first_due};
}

void reaction_end(struct engine *engine) {
    struct reaction *reaction = &engine->reaction;
    script_abort(engine);
    for (size_t i = 0; i < answers_count(&reaction->resumptions); i++) {
        const struct answer *resumption = answers_items(&reaction->resumptions)[i];
        struct idset free_to_go = ids_among(&resumption->ids, &engine->roaming);
        control_run(engine, resumption->saying->text, &free_to_go);
        idset_free(&free_to_go);
    }
    struct idset stopped = ids_among(&reaction->ids, &engine->members);
    ids_remove(&stopped, &engine->running);
    course_clear(&engine->course);
    engine->course = reaction->suspended;
    clear(reaction);
    ids_remove(&engine->roaming, &stopped);
    news_settle(engine, &stopped, true);
    idset_free(&stopped);
}

void reaction_free(struct engine *engine) {
    course_clear(&engine->reaction.suspended);
    clear(&engine->reaction);
    answers_free(&engine->reaction.due);
    idset_free(&engine->reaction.due_ids);
}
