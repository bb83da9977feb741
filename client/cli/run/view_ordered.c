/* A task that finishes before its turn is kept until then. Behind one slow task there may be a
 * million, so only so many are kept; the rest are let go, and listed again when their turn comes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/run/printer.h"
#include "client/cli/run/view.h"
#include "client/cli/transfer.h"
#include "common/index.h"
#include "common/list.h"
#include "common/memory.h"
#include "proto/model/idset.h"
#include "proto/model/limits.h"

#define KEPT_BYTES (4 * MIB)
#define HANDLE_BYTES 512 /* roughly, apart from its output */

struct early {
    struct list_node node;
    uint64_t id;
    halter_task *task;
    size_t bytes;
};

struct ordered {
    struct view view;
    halter_job *job;
    bool label;
    struct idset ids;
    uint64_t next; /* whose turn it is; past every id after the last */

    struct list kept; /* struct early */
    struct index kept_by_id;
    size_t kept_bytes;
    uint64_t let_go_below; /* tasks with lesser ids may have been let go */
};

static void keep(struct ordered *ordered, halter_task *task) {
    uint64_t id = halter_task_id(task);
    if (INDEX_FIND(&ordered->kept_by_id, id, struct early, id))
        return; /* it was retried, and the same handle has the later attempt */
    size_t bytes = HANDLE_BYTES + strlen(halter_task_input(task) ?: "");
    for (halter_channel channel = HALTER_STDOUT; channel <= HALTER_LOG; channel++)
        if (halter_task_output_size(task, channel) <= LIMIT_INLINE_OUTPUT)
            bytes += halter_task_output_size(task, channel);
    if (ordered->kept_bytes + bytes > KEPT_BYTES) {
        ordered->let_go_below = MAX(ordered->let_go_below, id + 1);
        halter_task_free(task);
        return;
    }
    struct early *early = NEW(struct early);
    *early = (struct early){.id = id, .task = task, .bytes = bytes};
    MUST(index_add(&ordered->kept_by_id, &early->id));
    list_append(&ordered->kept, &early->node);
    ordered->kept_bytes += bytes;
}

static void discard(struct ordered *ordered, struct early *early) {
    index_remove(&ordered->kept_by_id, &early->id);
    list_leave(&early->node);
    ordered->kept_bytes -= early->bytes;
    halter_task_free(early->task);
    free(early);
}

static struct early *find_next(const struct ordered *ordered) {
    return INDEX_FIND(&ordered->kept_by_id, ordered->next, struct early, id);
}

static void seek(struct ordered *ordered, uint64_t from) {
    uint32_t id;
    ordered->next = idset_next(&ordered->ids, from, &id) ? id : UINT64_MAX;
}

/* Prints the task whose turn it is. */
static bool print_next(struct ordered *ordered, halter_task *task) {
    bool printed = printer_print_task(task, ordered->label);
    struct early *early = find_next(ordered);
    if (early)
        discard(ordered, early);
    seek(ordered, ordered->next + 1);
    return printed;
}

/* Asks the farm for the tasks up to `last`, and prints them as far as they have finished. */
static bool print_listed(struct ordered *ordered, uint32_t last) {
    halter_error error;
    int code;
    do {
        char ids[32];
        snprintf(ids, sizeof ids, "%u-%u", (uint32_t)ordered->next, last);
        halter_list_options options = {.selection.ids = ids, .with_output = true};
        halter_listing *listing = halter_list_tasks(ordered->job, &options, &error);
        code = listing ? HALTER_OK : error.code;
        bool printed = true;
        halter_task *task;
        while (code == HALTER_OK && printed &&
               (code = halter_listing_next_task(listing, &task, &error)) == HALTER_OK &&
               halter_task_state(task) >= HALTER_SUCCEEDED)
            printed = print_next(ordered, task);
        halter_listing_free(listing);
        if (code >= HALTER_OK || ordered->next > last)
            return printed;
    } while (transfer_should_retry(&error));
    return false;
}

static bool print_kept(struct ordered *ordered) {
    for (struct early *early; (early = find_next(ordered));)
        if (!print_next(ordered, early->task))
            return false;
    return true;
}

static bool catch_up(struct ordered *ordered) {
    if (!print_kept(ordered))
        return false;
    return ordered->next >= ordered->let_go_below ||
           (print_listed(ordered, (uint32_t)(ordered->let_go_below - 1)) && print_kept(ordered));
}

static bool take(struct view *view, const halter_event *event) {
    struct ordered *ordered = CONTAINER_OF(view, struct ordered, view);
    uint32_t id = halter_task_id(event->task);
    if (event->kind != HALTER_EVENT_FINISHED)
        return true;
    if (id > ordered->next) {
        keep(ordered, event->task);
        return true;
    }
    /* A listing may have run ahead of the events, and printed this one already. */
    bool printed = id < ordered->next || (print_next(ordered, event->task) && catch_up(ordered));
    halter_task_free(event->task);
    return printed;
}

/* A task that was cancelled before it started has no event, and holds up all that follow it. */
static bool finish(struct view *view) {
    struct ordered *ordered = CONTAINER_OF(view, struct ordered, view);
    LIST_EACH (early, &ordered->kept, struct early, node)
        ordered->let_go_below = MAX(ordered->let_go_below, early->id + 1);
    return catch_up(ordered);
}

static void free_view(struct view *view) {
    struct ordered *ordered = CONTAINER_OF(view, struct ordered, view);
    LIST_EACH (early, &ordered->kept, struct early, node)
        discard(ordered, early);
    idset_free(&ordered->ids);
    free(ordered);
}

struct view *view_ordered(const struct invocation *invocation, halter_job *job) {
    struct ordered *ordered = NEW(struct ordered);
    *ordered = (struct ordered){
        .view = {.take = take, .finish = finish, .free = free_view},
        .job = job,
        .label = invocation->label,
    };
    /* The farm has accepted these ids, so only memory can be lacking. */
    const char *array = invocation->job.array;
    uint64_t size = halter_job_size(job);
    char *ids = array ? must_format("%.*s", (int)strcspn(array, "%"), array) : NULL;
    MUST(ids ? idset_parse(&ordered->ids, ids, NULL)
             : size == 0 || idset_add(&ordered->ids, 0, (uint32_t)(size - 1)));
    free(ids);
    seek(ordered, 0);
    return &ordered->view;
}
