#include <stdlib.h>

#include "client/cli/run/printer.h"
#include "client/cli/run/view.h"
#include "common/macros.h"
#include "common/memory.h"

struct whole {
    struct view view;
    bool label;
};

static bool take(struct view *view, const halter_event *event) {
    if (event->kind != HALTER_EVENT_FINISHED)
        return true;
    bool printed = printer_print_task(event->task, CONTAINER_OF(view, struct whole, view)->label);
    halter_task_free(event->task);
    return printed;
}

static void free_view(struct view *view) {
    free(CONTAINER_OF(view, struct whole, view));
}

struct view *view_whole(const struct invocation *invocation) {
    struct whole *whole = NEW(struct whole);
    *whole = (struct whole){.view = {.take = take, .free = free_view}, .label = invocation->label};
    return &whole->view;
}
