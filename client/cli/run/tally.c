#include "client/cli/run/tally.h"

#include <stdlib.h>

#include "client/cli/show/outcome.h"
#include "common/memory.h"

struct report {
    struct list_node node;
    uint64_t task;
    double part;
    char *text;
};

static void drop(struct tally *tally, struct report *report) {
    tally->tasks -= report->part;
    index_remove(&tally->reports_by_task, &report->task);
    list_leave(&report->node);
    free(report->text);
    free(report);
}

void tally_observe(struct tally *tally, const halter_event *event) {
    if (!event->task)
        return;
    uint32_t id = halter_task_id(event->task);
    struct report *report = INDEX_FIND(&tally->reports_by_task, id, struct report, task);
    if (report)
        drop(tally, report);
    char *text = event->kind == HALTER_EVENT_PROGRESS ? outcome_progress(event->task) : NULL;
    if (!text)
        return;
    double percent = halter_task_progress(event->task, NULL);
    report = NEW(struct report);
    *report = (struct report){.task = id, .part = MAX(percent, 0) / 100, .text = text};
    MUST(index_add(&tally->reports_by_task, &report->task));
    list_append(&tally->reports, &report->node);
    tally->tasks += report->part;
}

void tally_trim(struct tally *tally, uint64_t unfinished) {
    LIST_EACH (report, &tally->reports, struct report, node) {
        if (tally->reports.count <= unfinished)
            return;
        drop(tally, report);
    }
}

const char *tally_latest(const struct tally *tally, uint32_t *task) {
    const struct report *report = LIST_OWNER(tally->reports.last, struct report, node);
    *task = report ? (uint32_t)report->task : 0;
    return report ? report->text : NULL;
}
