/* A job's failures by cause. The coordinator sorts them by Status.cause, which knows only
 * addresses. One diagnosis of each sort is read here, and sorts whose names agree become one. */
#include <stdlib.h>

#include "client/lib/diagnosis.h"
#include "client/lib/job.h"
#include "client/lib/selection.h"
#include "common/macros.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"

struct group {
    uint64_t key;
    halter_group described;
    halter_diagnosis diagnosis;
    struct idset ids;
    struct idset held;
    uint32_t first;
};

/* An outcome that has been met, and the group that it belongs to. */
struct sort {
    uint64_t key;
    struct group *group;
};

struct halter_groups {
    struct pool pool;
    struct buffer all; /* struct group * */
    struct index groups_by_key;
    struct index sorts_by_key;
};

static size_t size_of(const halter_groups *groups) {
    return BUFFER_COUNT(&groups->all, void *);
}

static struct group *group_at(const halter_groups *groups, size_t position) {
    return BUFFER_ITEMS(&groups->all, struct group *)[position];
}

void halter_groups_free(halter_groups *groups) {
    if (!groups)
        return;
    index_clear(&groups->groups_by_key);
    index_clear(&groups->sorts_by_key);
    for (size_t i = 0; i < size_of(groups); i++) {
        idset_free(&group_at(groups, i)->ids);
        idset_free(&group_at(groups, i)->held);
    }
    buffer_free(&groups->all);
    pool_free(&groups->pool);
    free(groups);
}

static Wire__State state_of(const Wire__Outcome *outcome) {
    return outcome->state == WIRE__STATE__HELD ? WIRE__STATE__FAILED : outcome->state;
}

/* How a task took its SIGTERM at a limit is no part of why it failed. */
static uint64_t hash_ending(const Wire__Outcome *outcome) {
    uint64_t hash = bytes_hash_number(BYTES_FIRST_HASH, state_of(outcome));
    hash = bytes_hash_number(hash, outcome->reason);
    if (outcome->reason == WIRE__REASON__EXIT || outcome->reason == WIRE__REASON__START)
        return bytes_hash_number(hash, (uint32_t)outcome->exit_code);
    return bytes_hash_number(hash, outcome->reason == WIRE__REASON__SIGNAL ? outcome->signal : 0);
}

/* Nor are its leaks. */
static uint64_t group_key(const Wire__Outcome *outcome, const Wire__Diagnosis *diagnosis) {
    bool leaks = diagnosis && diagnosis->kind == WIRE__DIAGNOSIS__KIND__LEAKS;
    if (!outcome->cause || (leaks && outcome->state == WIRE__STATE__FAILED))
        return hash_ending(outcome);
    return bytes_hash_number(diagnosis ? cause_signature(diagnosis) : outcome->cause,
                             state_of(outcome));
}

static struct group *obtain_group(halter_groups *groups, uint64_t key) {
    struct group *group = INDEX_FIND(&groups->groups_by_key, key, struct group, key);
    if (group || !(group = pool_allocate(&groups->pool, 1, sizeof *group)))
        return group;
    group->key = key;
    bool added = buffer_append(&groups->all, (void *)&group, sizeof(void *)) &&
                 index_add(&groups->groups_by_key, &group->key);
    return added ? group : NULL;
}

/* A process that is still there is best to debug, and next best is its core. */
static bool is_better_example(const struct group *group, const Wire__Outcome *outcome) {
    if (idset_is_empty(&group->ids))
        return true;
    return idset_is_empty(&group->held) &&
           (outcome->state == WIRE__STATE__HELD || (outcome->dumped && !group->described.has_core));
}

static void take_example(halter_groups *groups, struct group *group, const Wire__Outcome *outcome,
                         const Wire__Diagnosis *diagnosis) {
    group->described = (halter_group){
        .state = (halter_state)state_of(outcome),
        .example = outcome->example,
        .has_core = outcome->dumped,
        .reason = (halter_reason)outcome->reason,
        .exit_code = outcome->exit_code,
        .signal = (int)outcome->signal,
        .diagnosis = diagnosis ? &group->diagnosis : NULL,
    };
    if (diagnosis)
        diagnosis_describe(&group->diagnosis, diagnosis, &groups->pool);
}

static struct group *meet(halter_groups *groups, halter_job *job, const Wire__Outcome *outcome,
                          struct error *error) {
    struct diagnosed example = {job, outcome->example, outcome->attempt,
                                outcome->state == WIRE__STATE__HELD, outcome->cause};
    Wire__Diagnosis *diagnosis = NULL;
    if (outcome->attempt > 0 && !diagnosis_fetch(&example, &diagnosis, error))
        return NULL;
    struct group *group = obtain_group(groups, group_key(outcome, diagnosis));
    if (!group)
        fail_memory(error);
    else if (is_better_example(group, outcome))
        take_example(groups, group, outcome, diagnosis);
    codec_free(diagnosis);
    return group;
}

static struct group *find_group(halter_groups *groups, halter_job *job,
                                const Wire__Outcome *outcome, struct error *error) {
    uint64_t key = bytes_hash_number(hash_ending(outcome), outcome->cause);
    key = bytes_hash_number(bytes_hash_number(key, outcome->state), outcome->dumped);
    struct sort *sort = INDEX_FIND(&groups->sorts_by_key, key, struct sort, key);
    if (sort)
        return sort->group;
    struct group *group = meet(groups, job, outcome, error);
    if (!group)
        return NULL;
    if ((sort = pool_allocate(&groups->pool, 1, sizeof *sort)))
        *sort = (struct sort){key, group};
    if (sort && index_add(&groups->sorts_by_key, &sort->key))
        return group;
    fail_memory(error);
    return NULL;
}

static bool add_outcome(halter_groups *groups, halter_job *job, const Wire__Outcome *outcome,
                        struct error *error) {
    struct idset ids = {0};
    struct group *group = NULL;
    bool added = idset_from_wire(&ids, outcome->ids, error) &&
                 (group = find_group(groups, job, outcome, error));
    if (added && !(idset_unite(&group->ids, &ids) &&
                   (outcome->state != WIRE__STATE__HELD || idset_unite(&group->held, &ids))))
        added = fail_memory(error);
    idset_free(&ids);
    return added;
}

static bool gather(halter_groups *groups, halter_job *job, Wire__Selection *selection,
                   struct error *error) {
    Wire__ListOutcomes list = WIRE__LIST_OUTCOMES__INIT;
    list.selection = selection;
    bool added = true;
    for (bool last = false; added && !last;) {
        Wire__Envelope *answer = request_call(
            job->client, &REQUEST(LIST_OUTCOMES, list_outcomes, &list), NEED_HISTORY, error);
        if (!answer)
            return false;
        const Wire__Page *page = answer->reply->page;
        added = job_update(job, page->job, error);
        for (size_t i = 0; added && i < page->n_outcomes; i++)
            added = add_outcome(groups, job, page->outcomes[i], error);
        list.from = page->next;
        last = page->last;
        codec_free(answer);
    }
    return added;
}

static int compare_groups(const void *left, const void *right) {
    const struct group *a = *(struct group *const *)left;
    const struct group *b = *(struct group *const *)right;
    int failed = (b->described.state == HALTER_FAILED) - (a->described.state == HALTER_FAILED);
    if (failed)
        return failed;
    if (a->described.count != b->described.count)
        return a->described.count > b->described.count ? -1 : 1;
    return ASCENDING(a->first, b->first);
}

static bool conclude(halter_groups *groups, struct error *error) {
    for (size_t i = 0; i < size_of(groups); i++) {
        struct group *group = group_at(groups, i);
        group->described.tasks = pool_ids(&groups->pool, &group->ids);
        group->described.count = idset_count(&group->ids);
        group->described.held = pool_ids(&groups->pool, &group->held);
        idset_next(&group->ids, 0, &group->first);
    }
    if (size_of(groups) > 0)
        qsort(groups->all.data, size_of(groups), sizeof(void *), compare_groups);
    return !groups->pool.failed || fail_memory(error);
}

halter_groups *halter_job_groups(halter_job *job, const halter_selection *selection,
                                 halter_error *error) {
    struct error failure;
    struct selection chosen;
    if (!selection_init(&chosen, job, selection, &failure))
        return boundary_null(error, &failure);
    halter_groups *groups = calloc(1, sizeof *groups);
    bool made = groups ? gather(groups, job, &chosen.wire, &failure) && conclude(groups, &failure)
                       : fail_memory(&failure);
    selection_free(&chosen);
    if (made)
        return groups;
    halter_groups_free(groups);
    return boundary_null(error, &failure);
}

const halter_group *halter_groups_get(const halter_groups *groups, size_t index) {
    return index < size_of(groups) ? &group_at(groups, index)->described : NULL;
}

bool halter_group_has(const halter_group *group, uint32_t id) {
    return idset_contains(&CONTAINER_OF(group, struct group, described)->ids, id);
}
