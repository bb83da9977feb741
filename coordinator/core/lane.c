/* A job's lanes: one for each different set of needs among its tasks. They last as long as it. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"
#include "coordinator/core/internal.h"
#include "proto/model/codec.h"

enum {
    LANES_WORTH_NOTING = 32 /* as passed over by an agent */
};

static int compare_keys(const void *left, const void *right) {
    const struct buffer *a = &((const struct lane *)left)->key;
    const struct buffer *b = &((const struct lane *)right)->key;
    if (a->size != b->size || a->size == 0)
        return ASCENDING(a->size, b->size);
    return memcmp(a->data, b->data, a->size);
}

struct lane *lane_get(struct job *job, const Wire__Needs *own) {
    struct lane wanted = {.job = job};
    MUST(!own || codec_pack(own, &wanted.key));
    struct lane **known = tfind(&wanted, &job->lanes_by_key, compare_keys);
    if (known) {
        buffer_free(&wanted.key);
        return *known;
    }
    struct lane *lane = NEW(struct lane);
    *lane = wanted;
    MUST(lane->own = codec_unpack(&wire__needs__descriptor, lane->key.data, lane->key.size));
    lane->needs = needs_of(job->needs, lane->own);
    MUST(tsearch(lane, &job->lanes_by_key, compare_keys));
    list_append(&job->lanes, &lane->in_job);
    return lane;
}

uint64_t lane_waiting(const struct lane *lane) {
    uint64_t fresh = lane == lane->job->common ? lane->job->fresh_count : 0;
    return lane->queued.count + lane->suspects.count + lane->ready.count + fresh;
}

bool lane_has_suspect_for(const struct lane *lane, const struct agent *agent) {
    return lane->suspects.first && agent->suspects == 0 && agent->load.cpus < agent->row.slots;
}

bool lane_has_task_for(const struct lane *lane, const struct agent *agent) {
    return lane_waiting(lane) > lane->suspects.count || lane_has_suspect_for(lane, agent);
}

void lane_refresh(struct core *core, struct lane *lane) {
    bool is_open = lane_waiting(lane) > 0;
    if (is_open != (lane->in_open.list != NULL))
        lane->seniority = lane->ticket = ++core->next_ticket;
    list_join(is_open ? &lane->job->open_lanes : NULL, &lane->in_open);
    room_trim_claims(core, lane);
    job_refresh(core, lane->job);
}

void lane_end_turn(struct core *core, struct lane *lane) {
    if (!lane->in_open.next)
        return;
    lane->ticket = ++core->next_ticket;
    list_append(&lane->job->open_lanes, &lane->in_open);
}

/* Lanes that do not suit an agent gather at the front, so it notes how far it need not look. */
struct lane *lane_first_for(struct core *core, struct job *job, struct agent *agent) {
    struct list_node *node = job->open_lanes.first;
    struct posting *posting =
        job->open_lanes.count > LANES_WORTH_NOTING ? posting_get(core, job, agent) : NULL;
    if (posting && posting->passed && posting->passed->ticket == posting->passed_ticket)
        node = posting->passed->in_open.next;
    for (; node; node = node->next) {
        struct lane *lane = LIST_OWNER(node, struct lane, in_open);
        if (room_could_hold(agent, lane))
            return lane;
        if (posting) {
            posting->passed = lane;
            posting->passed_ticket = lane->ticket;
        }
    }
    return NULL;
}

struct lane *lane_next_for(const struct lane *lane, const struct agent *agent) {
    struct lane *next = LIST_OWNER(lane->in_open.next, struct lane, in_open);
    while (next && !room_could_hold(agent, next))
        next = LIST_OWNER(next->in_open.next, struct lane, in_open);
    return next;
}

static void release_claims(struct core *core, struct job *job) {
    LIST_EACH (agent, &job->claims, struct agent, in_job_claims)
        room_release(core, agent);
}

void lane_respecify_all(struct core *core, struct job *job) {
    release_claims(core, job);
    job->surveyed_at = 0;
    LIST_EACH (lane, &job->lanes, struct lane, in_job) {
        lane->needs = needs_of(job->needs, lane->own);
        lane->ticket = ++core->next_ticket;
    }
}

static void free_lane(void *node) {
    struct lane *lane = node;
    buffer_free(&lane->key);
    codec_free(lane->own);
    free(lane->misfit);
    free(lane);
}

void lane_free_all(struct core *core, struct job *job) {
    release_claims(core, job);
    tdestroy(job->lanes_by_key, free_lane);
}
