/* Reading a schedule from the farm. */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/lookup.h"
#include "client/analysis/schedule.h"
#include "client/lib/request.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/history.h"
#include "proto/model/idset.h"
#include "proto/model/limits.h"

enum {
    MOST_LABELLED = 5000,   /* tasks in a job whose labels are all read */
    NOTABLE_LABELLED = 100, /* of a larger one's stragglers, and of its path */
};

struct fetch {
    halter_client *client;
    struct schedule *schedule;
    bool has_ended;
    bool has_records;
    bool has_span;
    struct lookup agents_by_name;
};

typedef bool page_taker(struct fetch *fetch, const Wire__History *page);

static int64_t since_submission(const struct fetch *fetch, int64_t date) {
    return MAX(MIN(MAX(date, 0), NEVER / 4) - fetch->schedule->submitted, 0);
}

static uint32_t place_agent(struct fetch *fetch, const char *name) {
    uint32_t *place = lookup_place_text(&fetch->agents_by_name, name, strlen(name));
    if (*place == TIMELINE_NONE) {
        *place = (uint32_t)schedule_agent_count(fetch->schedule);
        *PUSH(&fetch->schedule->agents, struct schedule_agent) =
            (struct schedule_agent){.name = must_copy(name)};
    }
    return *place;
}

/* A job that goes on is shown as it was when its first page was made. */
static void add_stint(struct fetch *fetch, struct stint stint, uint64_t duration) {
    int64_t now = fetch->schedule->span;
    stint.end = stint.start + (int64_t)MIN(duration, (uint64_t)NEVER / 4);
    if (duration == UINT64_MAX || (!fetch->has_ended && stint.end > now)) {
        stint.end = MAX(stint.start, now);
        stint.state = stint.state == WIRE__STATE__HALTED ? stint.state : WIRE__STATE__RUNNING;
        stint.reason = WIRE__REASON__NONE;
        stint.cpu = 0;
    }
    if (fetch->has_ended || stint.start <= now)
        *PUSH(&fetch->schedule->stints, struct stint) = stint;
}

static bool take_attempts(struct fetch *fetch, const Wire__History *page) {
    if (!fetch->has_span)
        fetch->schedule->span = since_submission(fetch, page->date);
    fetch->has_span = true;
    uint32_t *agents = must_allocate(page->n_agents + 1, sizeof *agents);
    for (size_t i = 0; i < page->n_agents; i++)
        agents[i] = place_agent(fetch, page->agents[i]);
    uint64_t fields[HISTORY_FIELDS] = {0};
    size_t at = 0;
    for (; at + HISTORY_FIELDS <= page->n_numbers; at += HISTORY_FIELDS) {
        for (size_t i = 0; i < HISTORY_FIELDS; i++)
            fields[i] += (uint64_t)page->numbers[at + i];
        if (fields[HISTORY_AGENT] >= page->n_agents || fields[HISTORY_STATE] >= STATE_COUNT ||
            fields[HISTORY_REASON] >= REASON_COUNT || fields[HISTORY_SLOTS] - 1 >= LIMIT_SLOTS ||
            fields[HISTORY_NUMBER] - 1 >= UINT32_MAX)
            break;
        add_stint(fetch,
                  (struct stint){.start = since_submission(fetch, (int64_t)fields[HISTORY_START]),
                                 .cpu = (int64_t)fields[HISTORY_CPU],
                                 .task = (uint32_t)fields[HISTORY_TASK],
                                 .number = (uint32_t)fields[HISTORY_NUMBER],
                                 .agent = agents[fields[HISTORY_AGENT]],
                                 .slots = (uint16_t)fields[HISTORY_SLOTS],
                                 .state = (uint8_t)fields[HISTORY_STATE],
                                 .reason = (uint8_t)fields[HISTORY_REASON]},
                  fields[HISTORY_DURATION]);
    }
    free(agents);
    return at == page->n_numbers;
}

static bool take_prerequisites(struct fetch *fetch, const Wire__History *page) {
    size_t at = 0;
    while (at + 2 <= page->n_numbers && (size_t)page->numbers[at + 1] <= page->n_numbers - at - 2) {
        struct prerequisite edge = {.task = (uint32_t)page->numbers[at++]};
        for (int64_t left = page->numbers[at++]; left > 0; left--) {
            edge.after = (uint32_t)page->numbers[at++];
            MUST(buffer_append(&fetch->schedule->prerequisites, &edge, sizeof edge));
        }
    }
    return at == page->n_numbers;
}

static bool take_admissions(struct fetch *fetch, const Wire__History *page) {
    for (size_t at = 0; at + 3 <= page->n_numbers; at += 3) {
        const int64_t *numbers = page->numbers + at;
        struct admission admission = {since_submission(fetch, numbers[2]), (uint32_t)numbers[0],
                                      (uint32_t)numbers[1]};
        MUST(buffer_append(&fetch->schedule->admissions, &admission, sizeof admission));
    }
    return page->n_numbers % 3 == 0;
}

static bool read_part(struct fetch *fetch, Wire__ListHistory__Part part, page_taker *take,
                      struct error *error) {
    Wire__ListHistory list = WIRE__LIST_HISTORY__INIT;
    list.job = fetch->schedule->job;
    list.part = part;
    bool sound = true;
    for (bool more = true; sound && more;) {
        Wire__Envelope *answer = request_call(
            fetch->client, &REQUEST(LIST_HISTORY, list_history, &list), NEED_HISTORY, error);
        if (!answer)
            return false;
        const Wire__History *page = answer->reply->history;
        more = page->has_next;
        sound = take(fetch, page) && (!more || page->next > list.from);
        list.from = page->next;
        codec_free(answer);
    }
    return sound || fail(error, ERROR_PROTOCOL, "the coordinator sent a malformed history");
}

static bool read_summary(struct fetch *fetch, uint64_t id, struct error *error) {
    Wire__Envelope *answer =
        request_call(fetch->client, &REQUEST(DESCRIBE_JOB, describe_job, id), NEED_HISTORY, error);
    if (!answer)
        return false;
    const Wire__Job *job = answer->reply->job;
    struct schedule *schedule = fetch->schedule;
    *schedule =
        (struct schedule){.job = job->id, .state = job->state, .submitted = MAX(job->submitted, 0)};
    for (size_t i = 0; i < MIN(job->n_counts, STATE_COUNT); i++)
        schedule->counts[i] = job->counts[i];
    schedule->span = since_submission(fetch, job->ended);
    fetch->has_span = fetch->has_ended = job->ended != 0;
    codec_free(answer);
    return true;
}

/* One that has been forgotten is passed over. */
static void read_blocker(struct fetch *fetch, uint64_t id) {
    Wire__Envelope *answer =
        request_call(fetch->client, &REQUEST(DESCRIBE_JOB, describe_job, id), NEED_HISTORY, NULL);
    int64_t ended = answer ? since_submission(fetch, answer->reply->job->ended) : 0;
    if (ended > fetch->schedule->released) {
        fetch->schedule->released = ended;
        fetch->schedule->blocker = id;
    }
    codec_free(answer);
}

static bool read_spec(struct fetch *fetch, struct error *error) {
    Wire__Spec *spec = request_spec(fetch->client, fetch->schedule->job, NEED_HISTORY, error);
    if (!spec)
        return false;
    fetch->schedule->is_gang = spec->ranks > 0;
    fetch->has_records = spec->records;
    for (size_t i = 0; i < spec->n_after; i++)
        read_blocker(fetch, spec->after[i]);
    codec_free(spec);
    return true;
}

/* ---- Labels */

static void add_notable(const struct schedule *schedule, const struct buffer *positions,
                        struct idset *ids) {
    for (size_t i = 0; i < MIN(BUFFER_COUNT(positions, uint32_t), NOTABLE_LABELLED); i++) {
        uint32_t task = schedule_pick(schedule, positions, i)->task;
        MUST(idset_add(ids, task, task));
    }
}

static void take_labels(struct schedule *schedule, const Wire__Page *page) {
    for (size_t i = 0; i < page->n_attempts; i++) {
        const Wire__Label *given = page->attempts[i]->label;
        const char *text =
            given ? given->name ?: given->input ?: given->command ?: given->function : NULL;
        struct schedule_label label = {page->attempts[i]->task, must_copy(text)};
        MUST(!text || buffer_append(&schedule->labels, &label, sizeof label));
    }
}

static bool read_labels(struct fetch *fetch, struct error *error) {
    struct schedule *schedule = fetch->schedule;
    size_t count = schedule_stint_count(schedule);
    struct idset ids = {0};
    for (size_t i = 0; count <= MOST_LABELLED && i < count; i++)
        MUST(idset_add(&ids, SCHEDULE_STINTS(schedule)[i].task, SCHEDULE_STINTS(schedule)[i].task));
    add_notable(schedule, &schedule->stragglers, &ids);
    add_notable(schedule, &schedule->path, &ids);

    Wire__IdSet wire_ids = idset_to_wire(&ids);
    Wire__Selection selection = WIRE__SELECTION__INIT;
    selection.job = schedule->job;
    selection.ids = &wire_ids;
    Wire__ListTasks list = WIRE__LIST_TASKS__INIT;
    list.selection = &selection;
    bool more = count > 0;
    for (Wire__Envelope *answer;
         more && (answer = request_call(fetch->client, &REQUEST(LIST_TASKS, list_tasks, &list),
                                        NEED_HISTORY, error));
         codec_free(answer)) {
        take_labels(schedule, answer->reply->page);
        list.from = answer->reply->page->next;
        more = !answer->reply->page->last;
    }
    idset_free(&ids);
    return !more;
}

struct schedule *schedule_fetch(halter_client *client, uint64_t job, struct error *error) {
    struct fetch fetch = {client, NEW(struct schedule), .has_ended = false};
    bool read =
        read_summary(&fetch, job, error) && read_spec(&fetch, error) &&
        read_part(&fetch, WIRE__LIST_HISTORY__PART__ATTEMPTS, take_attempts, error) &&
        read_part(&fetch, WIRE__LIST_HISTORY__PART__PREREQUISITES, take_prerequisites, error) &&
        read_part(&fetch, WIRE__LIST_HISTORY__PART__ADMISSIONS, take_admissions, error);
    if (read)
        schedule_analyse(fetch.schedule);
    read = read && (!fetch.has_records || read_labels(&fetch, error));

    lookup_free(&fetch.agents_by_name);
    if (read)
        return fetch.schedule;
    schedule_free(fetch.schedule);
    return NULL;
}
