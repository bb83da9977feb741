#include "client/lib/route.h"

#include <string.h>

#include "client/lib/launch.h"
#include "common/buffer.h"
#include "common/macros.h"
#include "proto/model/quote.h"
#include "proto/net/charter.h"
#include "proto/net/enclosure.h"
#include "proto/net/folder.h"

static bool is_own(const char *folder) {
    struct enclosure enclosure;
    char own[PATH_MAX];
    return enclosure_find(&enclosure) && folder_of_farm(own, enclosure.farm, NULL) &&
           strcmp(own, folder) == 0;
}

/* A farm that was started there by hand stays its user's. A steward writes its charter first, so
 * the store has to be looked for first. */
static bool is_for_batch_job(const char *folder) {
    return (is_own(folder) && !folder_has(folder, FOLDER_STORE)) ||
           folder_has(folder, FOLDER_CHARTER);
}

bool route_starts_steward(const char *folder) {
    return enclosure_find(&(struct enclosure){0}) && is_for_batch_job(folder);
}

static enum route await_steward(const char *folder, struct error *error) {
    fail(error, ERROR_UNREACHABLE, "the coordinator in %s is starting or stopping", folder);
    return ROUTE_NONE;
}

static enum route refuse_work(const char *folder, struct error *error) {
    fail(error, ERROR_INVALID,
         "the batch job of the farm %s is over, so it runs nothing here: give this command inside "
         "a new batch job, with --farm",
         basename(folder));
    return ROUTE_NONE;
}

enum route route_choose(const char *folder, enum route_aim aim, struct error *error) {
    if (!is_for_batch_job(folder))
        return ROUTE_USUAL;
    bool inside = enclosure_find(&(struct enclosure){0});
    bool tended = charter_is_tended(folder);
    enum folder_state state = folder_inspect(folder);
    bool locks_reach = folder_is_held(folder, FOLDER_LOCK_STEWARD);
    if (tended && (state == FOLDER_SERVED || (state == FOLDER_CRASHED && !locks_reach)))
        return aim == AIM_RUN && inside && !charter_is_staffed(folder) ? ROUTE_CREW : ROUTE_DIAL;
    if (inside && (aim != AIM_ASK || (state == FOLDER_CRASHED && is_own(folder))))
        return ROUTE_STEWARD;
    /* A crew outlasts a steward that was killed, and waits a while for the next. */
    bool is_live = tended || (state == FOLDER_CRASHED && charter_is_staffed(folder));
    if (is_live && (aim != AIM_ASK || state == FOLDER_CRASHED))
        return await_steward(folder, error);
    if (aim != AIM_ASK)
        return refuse_work(folder, error);
    bool untidy =
        state == FOLDER_CRASHED || (state == FOLDER_STOPPED && folder_has(folder, FOLDER_MANAGED));
    return untidy && !is_live ? ROUTE_WIND_UP : ROUTE_USUAL;
}

int route_launch(enum route route, const char *folder, struct error *error) {
    if (route == ROUTE_WIND_UP)
        return launch_coordinator(folder, (const char *[]){"--wind-up", NULL}, error);
    const char *role[] = {route == ROUTE_CREW ? "--crew" : NULL, NULL};
    return launch_daemon("halter-steward", folder, role, error);
}

void route_announce(enum route route, const char *folder, const char *report,
                    void (*notice)(void *data, const char *message), void *data) {
    static const struct {
        const char *purpose;
        const char *command;
    } hints[] = {
        {"to attach from a login node while it runs", "debug JOB.TASK"},
        {"to see where it hangs, then or afterwards", "stacks last"},
        {"to read its results afterwards", "status"},
    };
    if (!notice || !report[0])
        return;
    notice(data, report);
    for (size_t i = 0; route == ROUTE_STEWARD && i < COUNT_OF(hints); i++) {
        const char *name = folder_farm_name(folder);
        struct buffer text = {0};
        if (buffer_format(&text, "%s: halter %s %s ", hints[i].purpose, hints[i].command,
                          name ? "--farm" : "--dir") &&
            quote_word(name ?: folder, &text) && buffer_append(&text, "", 1))
            notice(data, (const char *)text.data);
        buffer_free(&text);
    }
}
