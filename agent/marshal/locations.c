#include "agent/marshal/locations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/marshal/place.h"
#include "agent/marshal/point.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"

void locations_free(struct point *point) {
    EACH_LOCATION (location, point) {
        free(location->where);
        place_free(location->place);
    }
    buffer_free(&point->locations);
}

static struct member *find_owner(struct shard *shard, const struct mi_value *listed) {
    const struct mi_value *process = mi_first(mi_find(listed, "thread-groups"));
    return process ? shard_find_group(shard, process->text) : NULL;
}

uint64_t locations_find_address(const struct mi_value *described, const struct member *member) {
    uint64_t address =
        find_owner(member->shard, described) == member ? mi_number(described, "addr") : 0;
    MI_EACH (listed, mi_find(described, "locations")) {
        if (find_owner(member->shard, listed) != member)
            continue;
        if (address)
            return 0;
        address = mi_number(listed, "addr");
    }
    return address;
}

static void read_location(struct point *point, const struct mi_value *listed, bool is_only) {
    struct location location = {.member = find_owner(point->shard, listed),
                                .is_enabled = mi_is(listed, "enabled", "y")};
    /* gdb itself disables one where the condition makes no sense. */
    if (!location.member || !(location.is_enabled || mi_is(listed, "enabled", "n")))
        return;
    const char *file = mi_text(listed, "file");
    snprintf(location.number, sizeof location.number, "%s%s", mi_text(listed, "number") ?: "",
             is_only && mi_text(listed, "addr") ? ".1" : "");
    location.where = file ? must_format("at %s:%s", basename(file), mi_text(listed, "line") ?: "")
                     : mi_text(listed, "at") ? must_format("at %s", mi_text(listed, "at"))
                                             : must_format("on %s", mi_text(listed, "what") ?: "");
    location.place = file ? place_new(listed, false) : NULL;
    MUST(buffer_append(&point->locations, &location, sizeof location));
}

/* The whole of it stands for its one location. */
static void read_catch(struct point *point, const struct mi_value *described) {
    struct location location = {.member = point->owner,
                                .is_enabled = mi_is(described, "enabled", "y"),
                                .where = must_format("(%s)", strchr(point->command, ' ') + 1)};
    snprintf(location.number, sizeof location.number, "%u", point->gdb_number);
    MUST(buffer_append(&point->locations, &location, sizeof location));
    must_replace(&point->condition, mi_text(described, "cond"));
}

void locations_read(struct point *point, const struct mi_value *described) {
    locations_free(point);
    if (point->is_catch) {
        read_catch(point, described);
        return;
    }
    if (!mi_find(described, "locations"))
        read_location(point, described, true);
    MI_EACH (listed, mi_find(described, "locations"))
        read_location(point, listed, false);
}

/* Locations are renumbered when a library is loaded, which may have happened meanwhile. */
static void checked(void *context, const struct reply *reply) {
    struct point *point = context;
    const struct mi_value *table = mi_find(reply->results, "BreakpointTable");
    point->is_checking = false;
    if (reply->error || point->error)
        return;
    locations_read(point, mi_first(mi_find(table, "body")));
    locations_apply(point);
}

void locations_apply(struct point *point) {
    struct gdb *gdb = &point->shard->gdb;
    if (point->is_dead || !point->gdb_number)
        return;
    if (!point->wanted) {
        point->is_dead = true;
        gdb_ask(gdb, NULL, NULL, "-break-delete %u", point->gdb_number);
        return;
    }
    bool has_changed = false;
    EACH_LOCATION (location, point) {
        if (location->member->phase >= PHASE_DETACHING ||
            location->is_enabled == point_applies(point, location->member))
            continue;
        location->is_enabled = !location->is_enabled;
        has_changed = true;
        gdb_ask(gdb, point_note_error, point, "-break-%s %s",
                location->is_enabled ? "enable" : "disable", location->number);
    }
    if (has_changed && !point->is_checking)
        gdb_ask(gdb, checked, point, "-break-info %u", point->gdb_number);
    point->is_checking |= has_changed;
}
