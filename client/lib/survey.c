/* Collecting a job's stacks: from each agent that runs some of its tasks, all asked at once, and
 * from the diagnoses of those that ran out of time. */
#include <stdlib.h>

#include "client/lib/diagnosis.h"
#include "client/lib/job.h"
#include "client/lib/stacks.h"
#include "client/lib/stream.h"
#include "client/lib/task.h"
#include "common/clock.h"
#include "common/quantity.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"

#define AGENT_PATIENCE (LIMIT_SURVEY_WAIT + 2 * SECOND)

enum {
    LIVE_STATES = 1U << HALTER_RUNNING | 1U << HALTER_HALTED | 1U << HALTER_HELD
};

struct visit {
    uint64_t key;
    const char *agent;
    struct idset ids;
    struct idset stopped; /* by Halter, so it is no news that they do not move */
    halter_stream *stream;
    struct list_node in_survey;
};

struct survey {
    halter_job *job;
    halter_selection selection;
    const halter_stacks *earlier;
    halter_stacks *stacks;
    struct list visits;
    struct index visits_by_key;
};

static bool is_wanted(const struct survey *survey, halter_state state) {
    return state_is_selected((Wire__State)state, survey->selection.states);
}

/* Stops after `most`, which spares a large job's listing its long tail. */
static bool each_task(struct survey *survey, const halter_list_options *options, uint64_t most,
                      bool (*take)(struct survey *, halter_task *, struct error *),
                      struct error *error) {
    halter_error failure;
    halter_listing *listing = halter_list_tasks(survey->job, options, &failure);
    int code = listing ? HALTER_OK : failure.code;
    bool taken = true;
    for (halter_task *task; taken && code == HALTER_OK && most > 0; most--)
        if ((code = halter_listing_next_task(listing, &task, &failure)) == HALTER_OK)
            taken = take(survey, task, error);
    halter_listing_free(listing);
    return code < 0 ? boundary_relay(error, &failure) : taken;
}

/* ---- Live tasks */

static struct visit *obtain_visit(struct survey *survey, const char *agent) {
    struct pool *pool = &survey->stacks->pool;
    uint64_t key = bytes_hash(BYTES_FIRST_HASH, bytes_of_text(agent));
    struct visit *visit = INDEX_FIND(&survey->visits_by_key, key, struct visit, key);
    if (visit || !(visit = pool_allocate(pool, 1, sizeof *visit)))
        return visit;
    *visit = (struct visit){.key = key, .agent = pool_text(pool, bytes_of_text(agent)) ?: ""};
    list_append(&survey->visits, &visit->in_survey);
    return index_add(&survey->visits_by_key, &visit->key) ? visit : NULL;
}

static bool plan_visit(struct survey *survey, halter_task *task, struct error *error) {
    uint32_t id = halter_task_id(task);
    halter_state state = halter_task_state(task);
    if (state != HALTER_RUNNING)
        stacks_remark(survey->stacks, HALTER_REMARK_STOPPED, id, "%s", halter_state_name(state));
    struct visit *visit = obtain_visit(survey, halter_task_agent(task) ?: "");
    return (visit && idset_add(&visit->ids, id, id) &&
            (state == HALTER_RUNNING || idset_add(&visit->stopped, id, id))) ||
           fail_memory(error);
}

static bool ask(struct survey *survey, struct visit *visit, struct error *error) {
    Wire__IdSet ids = idset_to_wire(&visit->ids);
    struct buffer question = {0};
    if (codec_pack(&ids, &question) || fail_memory(error))
        visit->stream = stream_to_agent(survey->job, ids.bounds[0], WIRE__SUBJECT__KIND__SAMPLE,
                                        bytes_in(&question), error);
    buffer_free(&question);
    return visit->stream != NULL;
}

static void excuse(struct survey *survey, const struct idset *ids, const struct idset *except,
                   const char *why) {
    uint32_t id;
    for (uint64_t from = 0; idset_next(ids, from, &id); from = (uint64_t)id + 1)
        if (!idset_contains(except, id))
            stacks_remark(survey->stacks, HALTER_REMARK_NOTE, id, "no stacks: %s", why);
}

static bool absorb(struct survey *survey, const struct visit *visit, const struct buffer *bytes,
                   struct error *error) {
    Wire__Survey *answer = codec_unpack(&wire__survey__descriptor, bytes->data, bytes->size);
    if (!answer)
        return fail(error, ERROR_PROTOCOL, "agent %s sent a malformed answer", visit->agent);
    bool merged = stacktree_merge(&survey->stacks->tree, answer->tree, error);
    struct idset heard = {0};
    for (size_t i = 0; merged && i < answer->n_readings; i++) {
        const Wire__Reading *reading = answer->readings[i];
        bool is_stopped = idset_contains(&visit->stopped, reading->task);
        stacks_track(survey->stacks, is_stopped ? NULL : survey->earlier, reading);
        merged = idset_add(&heard, reading->task, reading->task) || fail_memory(error);
    }
    if (merged)
        excuse(survey, &visit->ids, &heard, "it has just ended");
    idset_free(&heard);
    codec_free(answer);
    return merged;
}

/* An answer that has begun to arrive is waited for, however slow the link. */
static bool receive(const struct visit *visit, int64_t deadline, struct buffer *bytes,
                    struct error *error) {
    int64_t count;
    while ((count = stream_read_more(visit->stream, bytes, (struct patience){.deadline = deadline},
                                     error)) > 0)
        deadline = MAX(deadline, clock_now() + AGENT_PATIENCE);
    if (count < 0 && error->code == ERROR_TIMEOUT)
        return fail(error, ERROR_TIMEOUT, "agent %s did not answer within %s", visit->agent,
                    quantity_duration(AGENT_PATIENCE).text);
    if (count < 0 && error->code != ERROR_MEMORY)
        return fail(error, error->code, "agent %s cannot be reached", visit->agent);
    return count == 0;
}

static bool hear(struct survey *survey, const struct visit *visit, int64_t deadline,
                 struct error *error) {
    struct buffer bytes = {0};
    bool heard = receive(visit, deadline, &bytes, error) && absorb(survey, visit, &bytes, error);
    buffer_free(&bytes);
    if (!heard && error->code != ERROR_MEMORY)
        excuse(survey, &visit->ids, &(struct idset){0}, error->message);
    return heard || error->code != ERROR_MEMORY;
}

static bool add_live(struct survey *survey, struct error *error) {
    halter_list_options options = {.selection = survey->selection};
    options.selection.states = (survey->selection.states ?: LIVE_STATES) & LIVE_STATES;
    if (!options.selection.states)
        return true;
    bool done = each_task(survey, &options, UINT64_MAX, plan_visit, error);
    LIST_EACH (visit, &survey->visits, struct visit, in_survey)
        done = done && ask(survey, visit, error);
    int64_t deadline = clock_now() + AGENT_PATIENCE;
    LIST_EACH (visit, &survey->visits, struct visit, in_survey) {
        done = done && hear(survey, visit, deadline, error);
        halter_stream_close(visit->stream);
        idset_free(&visit->ids);
        idset_free(&visit->stopped);
    }
    index_clear(&survey->visits_by_key);
    return done;
}

/* ---- Tasks that ran out of time */

static bool add_saved(struct survey *survey, halter_task *task, struct error *error) {
    uint32_t id = halter_task_id(task);
    Wire__Diagnosis *diagnosis;
    if (!diagnosis_of_task(task, &diagnosis, error))
        return false;
    bool any = diagnosis && diagnosis->n_stacks > 0;
    bool added = true;
    for (size_t i = 0; any && added && i < diagnosis->n_stacks; i++)
        added = stacktree_add(&survey->stacks->tree, diagnosis, diagnosis->stacks[i], id) ||
                fail_memory(error);
    stacks_remark(survey->stacks, any ? HALTER_REMARK_SAVED : HALTER_REMARK_NOTE, id,
                  any ? "as saved at the time limit" : "no stacks were saved at the time limit");
    codec_free(diagnosis);
    return added;
}

static bool add_timed_out(struct survey *survey, struct error *error) {
    if (!is_wanted(survey, HALTER_FAILED))
        return true;
    halter_error failure;
    halter_selection failed = {survey->selection.ids, 1U << HALTER_FAILED};
    halter_groups *groups = halter_job_groups(survey->job, &failed, &failure);
    bool done = groups || boundary_relay(error, &failure);
    const halter_group *group;
    for (size_t i = 0; done && (group = halter_groups_get(groups, i)); i++) {
        halter_list_options options = {.selection = {group->tasks, failed.states},
                                       .with_output = true};
        if (group->reason == HALTER_REASON_TIMEOUT)
            done = each_task(survey, &options, group->count, add_saved, error);
    }
    halter_groups_free(groups);
    return done;
}

halter_stacks *halter_job_stacks(halter_job *job, const halter_selection *selection,
                                 const halter_stacks *earlier, halter_error *error) {
    struct error failure;
    struct survey survey = {.job = job,
                            .selection = selection ? *selection : (halter_selection){0},
                            .earlier = earlier,
                            .stacks = calloc(1, sizeof *survey.stacks)};
    if (!survey.stacks) {
        fail_memory(&failure);
        return boundary_null(error, &failure);
    }
    survey.stacks->taken = clock_now();
    if (add_live(&survey, &failure) && add_timed_out(&survey, &failure)) {
        stacks_conclude(survey.stacks);
        if (!survey.stacks->pool.failed)
            return survey.stacks;
        fail_memory(&failure);
    }
    halter_stacks_free(survey.stacks);
    return boundary_null(error, &failure);
}
