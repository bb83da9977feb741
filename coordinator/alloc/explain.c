/* What the allocs can tell people about a job that is not moving. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "common/quantity.h"
#include "coordinator/server.h"

enum {
    MOST_REFUSALS = 100
};

static enum misfit find_misfit(const struct alloc *alloc, const struct backlog *lane) {
    return plan_misfit(&(struct provision){.spec = alloc->spec, .shape = alloc->shape}, lane);
}

static bool describe(const struct alloc *alloc, const struct backlog *lane, struct buffer *text) {
    const struct shape *shape = &alloc->shape;
    switch (find_misfit(alloc, lane)) {
    case MISFIT_TAG:
        return buffer_format(text, "its agents lack the tag %s",
                             needs_missing_tag(&lane->needs, alloc->spec->tags));
    case MISFIT_TIME:
        return buffer_format(text, "they may take longer than its agents stay, which is %s",
                             quantity_duration(plan_working_time(alloc->spec)).text);
    case MISFIT_SIZE:
        return buffer_format(text, "they need ") && needs_describe(&lane->needs, text) &&
               buffer_format(
                   text, "; its agents have %" PRIu32 " slot%s, %s of memory and %" PRIu32 " GPU%s",
                   shape->slots, plural(shape->slots), quantity_size(shape->memory).text,
                   shape->gpus, plural(shape->gpus));
    default:
        return buffer_format(text,
                             "%" PRIu32 " ranks need more batch jobs than its --max of %" PRIu32,
                             lane->ranks, alloc->spec->max);
    }
}

/* The first of the active allocs, if none of them could run the lane's tasks. */
static const struct alloc *find_refuser(const struct allocator *allocator,
                                        const struct backlog *lane) {
    const struct alloc *first = NULL;
    LIST_EACH (alloc, &allocator->allocs, struct alloc, in_allocator) {
        if (alloc->state != WIRE__ALLOC__STATE__ACTIVE)
            continue;
        if (find_misfit(alloc, lane) == MISFIT_NONE)
            return NULL;
        first = first ? first : alloc;
    }
    return first;
}

bool allocator_find_refusals(struct allocator *allocator, const struct backlog *backlog,
                             size_t count) {
    struct buffer found = {0};
    struct refusal refusal = {0};
    for (size_t i = 0; i < count && BUFFER_COUNT(&found, struct refusal) < MOST_REFUSALS; i++) {
        const struct alloc *alloc = find_refuser(allocator, &backlog[i]);
        if (!alloc || backlog[i].job == refusal.job)
            continue;
        struct buffer why = {0};
        MUST(describe(alloc, &backlog[i], &why));
        refusal = (struct refusal){.job = backlog[i].job};
        snprintf(refusal.text, sizeof refusal.text,
                 "alloc %" PRIu64 " submits nothing for tasks of this job: %s", alloc->id,
                 (char *)why.data);
        MUST(buffer_append(&found, &refusal, sizeof refusal));
        buffer_free(&why);
    }
    bool changed = found.size != allocator->refusals.size ||
                   (found.size && memcmp(found.data, allocator->refusals.data, found.size) != 0);
    buffer_free(&allocator->refusals);
    allocator->refusals = found;
    return changed;
}

static bool explain_trouble(const struct server *server, const struct alloc *alloc,
                            struct buffer *notes) {
    struct error unreached;
    if (alloc->state == WIRE__ALLOC__STATE__STOPPED)
        return buffer_format(notes,
                             "alloc %" PRIu64 " has stopped: %s (put that right, and make another "
                             "with `halter alloc %s`)%c",
                             alloc->id, alloc->message, system_get(alloc->spec->system)->name,
                             '\0');
    const char *trouble = alloc->message ? alloc->message : alloc->unreachable;
    if (!allocator_check_reach(server, &unreached))
        trouble = unreached.message;
    return !trouble || alloc->is_closing ||
           buffer_format(notes, "alloc %" PRIu64 " is in trouble: %s%c", alloc->id, trouble, '\0');
}

void allocator_explain(const struct server *server, uint64_t job, struct buffer *notes) {
    const struct allocator *allocator = &server->allocator;
    LIST_EACH (alloc, &allocator->allocs, struct alloc, in_allocator)
        MUST(explain_trouble(server, alloc, notes));
    BUFFER_EACH (refusal, &allocator->refusals, const struct refusal)
        MUST(refusal->job != job || buffer_append_string(notes, refusal->text));
}

void allocator_explain_waits(const struct server *server, struct buffer *waits) {
    LIST_EACH (alloc, &server->allocator.allocs, struct alloc, in_allocator) {
        if (alloc->plan.coming > 0)
            MUST(buffer_format(waits,
                               "alloc %" PRIu64 " is waiting for %" PRIu32
                               " batch job%s to start (`halter alloc list` shows %s)%c",
                               alloc->id, alloc->plan.coming, plural(alloc->plan.coming),
                               alloc->plan.coming == 1 ? "it" : "them", '\0'));
    }
}
