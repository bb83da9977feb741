#include "client/debugger/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "client/debugger/amends.h"
#include "client/debugger/events.h"
#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "client/debugger/points.h"
#include "client/debugger/ration.h"
#include "client/debugger/state.h"
#include "common/memory.h"
#include "common/quantity.h"

bool engine_point(const struct engine *engine, size_t index, struct point_view *view) {
    POINTS_EACH (point, engine) {
        if (index-- > 0)
            continue;
        *view = (struct point_view){.number = point->number,
                                    .title = point->title,
                                    .words = point->words,
                                    .condition = point->condition,
                                    .path = point->path,
                                    .line = point->line,
                                    .is_trace = point->expressions.size > 0,
                                    .ids = &point->ids,
                                    .disabled = &point->disabled,
                                    .hits = point->hits};
        return true;
    }
    return false;
}

bool ledger_list(struct engine *engine) {
    POINTS_EACH (point, engine) {
        char *ids = ids_text(&point->ids);
        char *disabled = ids_text(&point->disabled);
        const char *condition = point->condition;
        events_note(engine, "[%s] %s: %s%s%s; %llu hit%s%s%s", ids, point->title, point->words,
                    !condition   ? ""
                    : *condition ? "; now only if "
                                 : "; now without a condition",
                    condition ?: "", (unsigned long long)point->hits, plural(point->hits),
                    *disabled ? "; disabled in " : "", disabled);
        events_note_lines(engine, "    ", text_of(point->commands ?: ""));
        free(ids);
        free(disabled);
    }
    if (engine->points.count == 0)
        events_note(engine, "No breakpoints or watchpoints.");
    return true;
}

bool ledger_save(struct engine *engine, const char *file) {
    struct buffer script = {0};
    size_t count = 0;
    POINTS_EACH (point, engine) {
        if (idset_is_empty(&point->ids))
            continue;
        count++;
        char *ids = ids_text(&point->ids);
        char *disabled = ids_text(&point->disabled);
        bool is_breakpoint = strstr(point->verb, "break");
        MUST(buffer_format(&script, "on %s %s %s\n", point->is_for_all ? "all" : ids, point->verb,
                           is_breakpoint ? strchr(point->command, ' ') + 1 : point->words) &&
             (!point->condition ||
              buffer_format(&script, "condition $bpnum %s\n", point->condition)) &&
             (!point->commands || buffer_format(&script, "commands\n%send\n", point->commands)) &&
             (!*disabled || buffer_format(&script, "on %s disable $bpnum\n", disabled)));
        free(ids);
        free(disabled);
    }
    if (count > 0)
        events_emit(engine, (struct event){EVENT_FILE, file, .noun = "breakpoint", .count = count,
                                           .contents = &script});
    buffer_free(&script);
    return count > 0 || events_fail(engine, "There is nothing to save.");
}

void ledger_hear(struct engine *engine, const Group__Saying *saying, const struct idset *ids) {
    POINTS_EACH (point, engine) {
        bool is_hit = saying->has_point && saying->point == point->number;
        point->hits += is_hit ? idset_count(ids) : 0;
        if (is_hit ? point->is_temporary : point->is_individual && saying_is_farewell(saying->kind))
            ids_remove(&point->ids, ids);
        if (is_hit && saying->kind == GROUP__SAYING__KIND__HIT)
            ids_add(&point->visitors, ids);
        if (is_hit)
            ration_spend(engine, point, ids);
    }
}

void ledger_hear_resumption(struct engine *engine, const struct idset *ids) {
    POINTS_EACH (point, engine)
        ids_remove(&point->visitors, ids);
}

const char *ledger_commands_for(const struct engine *engine, const Group__Saying *saying) {
    POINTS_EACH (point, engine)
        if (saying->kind == GROUP__SAYING__KIND__HIT && saying->point == point->number)
            return point->commands;
    return NULL;
}

void ledger_brief(struct engine *engine, const struct idset *ids) {
    struct idset *newcomers = &engine->newcomers;
    idset_free(newcomers);
    *newcomers = ids_without(ids, &engine->veterans);
    POINTS_EACH (point, engine) {
        bool is_off = !idset_is_empty(&point->disabled) &&
                      idset_count(&point->disabled) >= idset_count(&point->ids);
        if (point->is_for_all)
            ids_add(&point->ids, newcomers);
        if (point->is_for_all && is_off)
            ids_add(&point->disabled, newcomers);
        struct idset meant = ids_among(ids, &point->ids);
        legs_send(engine, point_order(point), &meant);
        idset_free(&meant);
    }
}

void ledger_finish_brief(struct engine *engine) {
    const struct idset *ids = &engine->course.ids;
    POINTS_EACH (point, engine) {
        struct idset disabled = ids_among(ids, &point->disabled);
        legs_send(engine, ORDER(DISABLE, .number = (int32_t)point->number), &disabled);
        if (point->condition)
            amends_tune(engine, point, GROUP__ORDER__KIND__CONDITION, point->condition, ids);
        if (point->passes > 0) {
            char *count = must_format("%llu", (unsigned long long)point->passes);
            amends_tune(engine, point, GROUP__ORDER__KIND__IGNORE, count, &engine->newcomers);
            free(count);
        }
        idset_free(&disabled);
    }
}
