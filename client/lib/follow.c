#include "client/lib/follow.h"

#include "client/lib/client.h"
#include "client/lib/job.h"
#include "client/lib/task.h"

static void set_news(halter_job *job, bool has_news) {
    beacon_set_news(&job->client->beacon, &job->follow.in_news, has_news);
}

static void arrived(struct feed *feed) {
    set_news(feed->job, true);
}

/* After a call on the job, its news is whatever another call could take without waiting. */
static int conclude(halter_job *job, int code) {
    const struct follow *follow = &job->follow;
    const struct feed *results = follow->is_taking ? follow->results : NULL;
    bool has_results =
        results && (feed_peek(results) || feed_is_last(results) || feed_can_advance(results));
    set_news(job, has_results || (follow->progress && feed_can_advance(follow->progress)));
    return code;
}

static void drop_feed(struct feed **feed) {
    feed_free(*feed);
    *feed = NULL;
}

void follow_submitted(halter_job *job) {
    Wire__Watch__Detail detail =
        job->follow.skips_results ? WIRE__WATCH__DETAIL__UNENDED : WIRE__WATCH__DETAIL__OUTPUTS;
    job->follow.results = feed_new(job, detail, arrived, NULL);
    if (!job->follow.results)
        set_news(job, true);
}

void follow_opened(halter_job *job) {
    set_news(job, true);
}

void follow_stop(halter_job *job) {
    drop_feed(&job->follow.results);
    drop_feed(&job->follow.progress);
    idset_free(&job->follow.dropped);
    idset_free(&job->follow.stranded);
    job->follow.has_read_dropped = false;
    set_news(job, false);
}

void follow_expect_handles(halter_job *job) {
    if (!job->has_commands)
        drop_feed(&job->follow.progress);
    job->has_commands = true;
}

void follow_afresh(halter_job *job) {
    follow_stop(job);
    job->follow = (struct follow){.skips_results = job->follow.skips_results};
    follow_submitted(job);
}

void halter_job_skip_results(halter_job *job) {
    struct follow *follow = &job->follow;
    if (follow->skips_results || follow->is_taking || follow->has_taken_all)
        return;
    follow->skips_results = true;
    if (follow->results) {
        drop_feed(&follow->results);
        follow_submitted(job);
    }
}

static halter_task *learn_stranded(halter_job *job, const Wire__Page *page, uint32_t id,
                                   struct error *error) {
    Wire__Attempt attempt = WIRE__ATTEMPT__INIT;
    attempt.task = id;
    attempt.final = true;
    attempt.status = page->stranded_status;
    return task_learn(job, &attempt, error);
}

/* Fills two empty sets from a feed at its last page, and tells the handles that they name. */
static bool read_dropped(halter_job *job, const struct feed *feed, struct idset *dropped,
                         struct idset *stranded, struct error *error) {
    const Wire__Page *page = feed_page(feed);
    if (!idset_copy(dropped, &feed->dropped) ||
        (page->stranded_status && !idset_copy(stranded, &feed->stranded)))
        return fail_memory(error);
    LIST_EACH (task, &job->tasks, halter_task, in_job) {
        uint32_t id = halter_task_id(task);
        if (!task->final && idset_contains(dropped, id))
            task_drop(task);
        else if (idset_contains(stranded, id) && !learn_stranded(job, page, id, error))
            return false;
    }
    return true;
}

/* ---- Waiting */

static bool open_progress(halter_job *job, struct error *error) {
    struct follow *follow = &job->follow;
    /* The Watch that went out with the submission is put to use here, or else dropped. */
    if (!follow->is_taking && job->has_commands && !follow->skips_results) {
        follow->progress = follow->results;
        follow->results = NULL;
    } else if (!follow->is_taking) {
        drop_feed(&follow->results);
    }
    Wire__Watch__Detail detail =
        job->has_commands ? WIRE__WATCH__DETAIL__OUTPUTS : WIRE__WATCH__DETAIL__SUMMARY;
    if (!follow->progress)
        follow->progress = feed_new(job, detail, arrived, error);
    return follow->progress != NULL;
}

static bool update_handles(struct feed *feed, struct error *error) {
    for (const Wire__Attempt *attempt; (attempt = feed_peek(feed)); feed->position++) {
        const halter_task *task = task_find(feed->job, attempt->task);
        if (task && !task_is_past(task, attempt) && !task_learn(feed->job, attempt, error))
            return false;
    }
    return true;
}

static bool await_end(halter_job *job, struct patience *patience, struct error *error) {
    if (!job->follow.progress && !open_progress(job, error))
        return false;
    struct feed *feed = job->follow.progress;
    while (update_handles(feed, error)) {
        if (feed_is_last(feed)) {
            struct idset dropped = {0};
            struct idset stranded = {0};
            bool done = read_dropped(job, feed, &dropped, &stranded, error);
            idset_free(&dropped);
            idset_free(&stranded);
            return done;
        }
        if (!feed_advance(feed, patience, error))
            break;
    }
    return false;
}

int halter_job_wait(halter_job *job, int64_t timeout, halter_error *error) {
    struct follow *follow = &job->follow;
    struct patience patience = patience_for(timeout);
    struct error failure;
    bool is_known = job->has_commands ? follow->has_settled : state_has_ended(job->state);
    if (!job_check_submitted(job, &failure) || (!is_known && !await_end(job, &patience, &failure)))
        return conclude(job, boundary_code(error, &failure));
    follow->has_settled = true;
    drop_feed(&follow->progress);
    if (!follow->is_taking)
        drop_feed(&follow->results);
    return conclude(job, HALTER_OK);
}

/* ---- Taking results */

static halter_event_kind kind_of(const Wire__Attempt *attempt) {
    if (attempt->final)
        return HALTER_EVENT_FINISHED;
    bool is_over = state_has_ended(attempt->status->state) && !attempt->provisional;
    return is_over ? HALTER_EVENT_ATTEMPT : HALTER_EVENT_TASK;
}

static bool has_progress(const Wire__Attempt *attempt) {
    return attempt->status->progress >= 0 || attempt->status->activity;
}

/* What HALTER_EVENT_TASK is about, as one number. */
static uint64_t condition_of(const Wire__Attempt *attempt) {
    const Wire__Status *status = attempt->status;
    return (uint64_t)attempt->number << 8 | (uint64_t)status->state << 2 |
           (uint64_t)status->attached << 1 | (status->debug_address != NULL);
}

/* An attempt that has moved on in both ways is told of twice, its progress last. One that has moved
 * on in neither, as when a call has sent a message, leaves event->task NULL. */
static void single_out_progress(struct follow *follow, const Wire__Attempt *attempt,
                                halter_event *event) {
    halter_task *task = event->task;
    bool is_announced = follow->owes_progress || task->announced == condition_of(attempt);
    if (event->kind == HALTER_EVENT_TASK && has_progress(attempt) && is_announced) {
        event->kind = HALTER_EVENT_PROGRESS;
        if (!follow->owes_progress && !task->has_progressed)
            event->task = NULL;
        task->has_progressed = false;
    }
    follow->owes_progress = event->kind == HALTER_EVENT_TASK && has_progress(attempt);
    task->announced = condition_of(attempt);
}

/* Leaves event->task NULL if there is nothing to tell. A handle never goes back in time, so an
 * attempt that it has already left behind is told of through a handle of its own. */
static bool tell(halter_job *job, const Wire__Attempt *attempt, bool every_kind,
                 halter_event *event, struct error *error) {
    *event = (halter_event){.kind = kind_of(attempt)};
    const halter_task *held = task_find(job, attempt->task);
    bool is_past = held && task_is_past(held, attempt);
    if (!every_kind && !attempt->final)
        return !held || is_past || task_learn(job, attempt, error);
    if (is_past && event->kind == HALTER_EVENT_TASK)
        return true;
    event->task = is_past ? task_snapshot(job, attempt, error) : task_learn(job, attempt, error);
    if (event->task)
        list_join(&job->tasks, &event->task->in_job);
    return event->task != NULL;
}

static int take_dropped(halter_job *job, bool every_kind, halter_event *event,
                        struct error *error) {
    struct follow *follow = &job->follow;
    const Wire__Page *page = feed_page(follow->results);
    if (!follow->has_read_dropped &&
        !read_dropped(job, follow->results, &follow->dropped, &follow->stranded, error))
        return error->code;
    follow->has_read_dropped = true;
    bool is_stranded = !idset_is_empty(&follow->stranded);
    struct idset *untaken = is_stranded ? &follow->stranded : &follow->dropped;
    uint32_t id;
    if (every_kind || follow->skips_results || !idset_next(untaken, 0, &id))
        return HALTER_END;
    *event = (halter_event){.kind = HALTER_EVENT_FINISHED,
                            .task = is_stranded ? learn_stranded(job, page, id, error)
                                                : task_obtain(job, id, error)};
    if (!event->task)
        return error->code;
    idset_take(untaken);
    if (!is_stranded)
        task_drop(event->task);
    return HALTER_OK;
}

static int take_from(struct feed *feed, struct patience *patience, bool every_kind,
                     halter_event *event, struct error *error) {
    halter_job *job = feed->job;
    for (;;) {
        const Wire__Attempt *attempt = feed_peek(feed);
        if (attempt) {
            if (every_kind && !mailbox_tell(job, attempt, patience, event, error))
                return error->code;
            if (event->task)
                return HALTER_OK;
            if (!tell(job, attempt, every_kind, event, error))
                return error->code;
            if (event->task)
                single_out_progress(&job->follow, attempt, event);
            else
                job->follow.owes_progress = false;
            feed->position += !job->follow.owes_progress;
            if (event->task)
                return HALTER_OK;
        } else if (every_kind && job->has_changed) {
            job->has_changed = false;
            *event = (halter_event){.kind = HALTER_EVENT_JOB};
            return HALTER_OK;
        } else if (feed_is_last(feed)) {
            return take_dropped(job, every_kind, event, error);
        } else if (!feed_advance(feed, patience, error)) {
            return error->code;
        }
    }
}

static int take(halter_job *job, int64_t timeout, bool every_kind, halter_event *event,
                halter_error *error) {
    struct follow *follow = &job->follow;
    struct patience patience = patience_for(timeout);
    struct error failure;
    *event = (halter_event){0};
    if (!job_check_submitted(job, &failure))
        return boundary_code(error, &failure);
    if (follow->has_taken_all)
        return conclude(job, HALTER_END);
    if (!follow->results)
        follow_submitted(job);
    if (!follow->results) {
        fail_memory(&failure);
        return boundary_code(error, &failure);
    }

    follow->is_taking = true;
    int code = take_from(follow->results, &patience, every_kind, event, &failure);
    if (code == HALTER_END) {
        follow->is_taking = false;
        follow->has_taken_all = true;
        follow->has_settled |= !follow->skips_results;
        follow_stop(job);
    }
    return conclude(job, code < 0 ? boundary_code(error, &failure) : code);
}

int halter_job_event(halter_job *job, int64_t timeout, halter_event *event, halter_error *error) {
    return take(job, timeout, true, event, error);
}

int halter_job_next(halter_job *job, int64_t timeout, halter_task **task, halter_error *error) {
    halter_event event;
    int code = take(job, timeout, false, &event, error);
    *task = event.task;
    return code;
}
