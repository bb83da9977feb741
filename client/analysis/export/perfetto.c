/* The Trace Event Format's JSON, which Perfetto and Chromium read. A trace has a process for each
 * rank, and a plain job one for each agent, with its slots as threads. Numbers count from 1, since
 * 0 is the kernel's to those viewers. */
#include <inttypes.h>
#include <stdlib.h>

#include "client/analysis/schedule/section.h"
#include "common/memory.h"

enum {
    COUNTER_SAMPLES = 1000
};

/* Nanoseconds as the format's microseconds. */
#define TIME "%" PRId64 ".%03d"
#define TIME_PARTS(time) (time) / 1000, (int)((time) % 1000)

struct track {
    size_t process;
    size_t thread;
};

/* A JSON string or null, for free(). */
static char *quote(const char *text) {
    json_t *string = listing_json_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    MUST(quoted);
    json_decref(string);
    return quoted;
}

/* The caller adds members, and the closing brace. */
static void open_event(FILE *out, char phase, struct track track, int64_t time) {
    fprintf(out, ",\n{\"ph\":\"%c\",\"pid\":%zu,\"tid\":%zu,\"ts\":" TIME, phase, track.process + 1,
            track.thread + 1, TIME_PARTS(time));
}

static void open_slice(FILE *out, struct track track, int64_t start, int64_t end) {
    open_event(out, 'X', track, start);
    fprintf(out, ",\"dur\":" TIME, TIME_PARTS(end - start));
}

/* `kind` is "process" or "thread". It frees the name. */
static void name_track(FILE *out, const char *kind, struct track track, size_t order, char *name) {
    char *quoted = quote(name);
    open_event(out, 'M', track, 0);
    fprintf(out, ",\"name\":\"%s_name\",\"args\":{\"name\":%s}}", kind, quoted);
    open_event(out, 'M', track, 0);
    fprintf(out, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%zu}}", kind, order);
    free(quoted);
    free(name);
}

/* An end of an arrow belongs to the slice that is open then, which one that ends then is not. */
static int64_t last_instant(int64_t start, int64_t end) {
    return MAX(start, end - 1);
}

static void open_arrow(FILE *out, char phase, const char *name, size_t id, struct track track,
                       int64_t time) {
    open_event(out, phase, track, time);
    fprintf(out, ",\"cat\":\"%s\",\"name\":\"%s\",\"id\":%zu%s", name, name, id + 1,
            phase == 'f' ? ",\"bp\":\"e\"" : "");
}

/* ---- A trace. Threads are numbered after the processes, so that none is taken for one. */

static struct track track_of_lane(const struct timeline *timeline, uint32_t lane) {
    const struct timeline_lane *found = &timeline->lanes[lane];
    return (struct track){found->rank,
                          found->thread ? (size_t)timeline->rank_count + lane : found->rank};
}

/* What every call from the site has in common, up to its last argument. */
static char *describe_site(const struct timeline *timeline, uint32_t site) {
    char *name = quote(timeline_function_name(timeline, site));
    char *place = quote(timeline_place(timeline, site).text);
    char *caller = quote(timeline->sites[site].caller);
    char *text = must_format(",\"cat\":\"mpi\",\"name\":%s,\"args\":{\"at\":%s,\"in\":%s", name,
                             place, caller);
    free(name);
    free(place);
    free(caller);
    return text;
}

static void write_lane(FILE *out, const struct timeline *timeline, uint32_t index,
                       char *const *sites, char *const *phases) {
    const struct timeline_lane *lane = &timeline->lanes[index];
    const char *host = timeline->ranks[lane->rank].host;
    struct track track = track_of_lane(timeline, index);
    if (lane->thread == 0)
        name_track(out, "process", track, lane->rank,
                   must_format("rank %" PRIu32 "%s%s", lane->rank, host ? " on " : "", host ?: ""));
    name_track(out, "thread", track, lane->thread, must_format("thread %" PRIu32, lane->thread));
    for (uint32_t i = lane->first_span; i < lane->first_span + lane->span_count; i++) {
        open_slice(out, track, timeline->spans[i].start, timeline->spans[i].end);
        fprintf(out, ",\"cat\":\"phase\",\"name\":%s}", phases[timeline->spans[i].phase]);
    }
    for (uint32_t i = lane->first_call; i < lane->first_call + lane->call_count; i++) {
        const struct timeline_call *call = &timeline->calls[i];
        open_slice(out, track, call->start, call->end);
        fputs(sites[call->site], out);
        if (call->cause != TIMELINE_NONE && call->cause != i)
            fprintf(out, ",\"waited for rank\":%" PRIu32, timeline_rank_of(timeline, call->cause));
        fputs("}}", out);
    }
}

static void write_message(FILE *out, const struct timeline *timeline, uint32_t index) {
    const struct timeline_message *message = &timeline->messages[index];
    if (message->received == TIMELINE_NONE)
        return;
    int64_t departure = timeline->calls[message->send].start;
    const struct timeline_call *arrival = &timeline->calls[message->received];
    open_arrow(out, 's', "message", index,
               track_of_lane(timeline, timeline_lane_of(timeline, message->send)), departure);
    fprintf(out, ",\"args\":{\"bytes\":%" PRIu64 ",\"tag\":%" PRId32 "}}", message->bytes,
            message->tag);
    open_arrow(out, 'f', "message", index,
               track_of_lane(timeline, timeline_lane_of(timeline, message->received)),
               MAX(departure, last_instant(arrival->start, arrival->end)));
    fputc('}', out);
}

static void free_texts(char **texts) {
    for (char **text = texts; *text; text++)
        free(*text);
    free((void *)texts);
}

static void write_timeline(FILE *out, const struct timeline *timeline) {
    char **sites = (char **)must_allocate((size_t)timeline->site_count + 1, sizeof(char *));
    char **phases = (char **)must_allocate((size_t)timeline->phase_count + 1, sizeof(char *));
    for (uint32_t i = 0; i < timeline->site_count; i++)
        sites[i] = describe_site(timeline, i);
    for (uint32_t i = 0; i < timeline->phase_count; i++)
        phases[i] = quote(timeline->phases[i]);
    for (uint32_t i = 0; i < timeline->lane_count && !ferror(out); i++)
        write_lane(out, timeline, i, sites, phases);
    for (uint32_t i = 0; i < timeline->message_count && !ferror(out); i++)
        write_message(out, timeline, i);
    free_texts(sites);
    free_texts(phases);
}

/* ---- A plain job */

static struct track track_of_slot(const struct schedule *schedule, size_t slot) {
    return (struct track){SCHEDULE_SLOTS(schedule)[slot].agent,
                          schedule_agent_count(schedule) + 1 + slot};
}

static void write_stint(FILE *out, const struct schedule *schedule, struct track track,
                        const struct stint *stint) {
    char *name = quote(schedule_title(schedule, stint->task).text);
    open_slice(out, track, stint->start * 1000, stint->end * 1000);
    fprintf(out,
            ",\"cat\":\"task\",\"name\":%s,\"args\":{\"task\":%" PRIu32 ",\"attempt\":%" PRIu32
            ",\"outcome\":\"%s\",\"queued us\":%" PRId64 "}}",
            name, stint->task, stint->number, stint_outcome(stint), stint->start - stint->ready);
    free(name);
}

/* Notes a slot of each stint's in `homes`. */
static void write_slot(FILE *out, const struct schedule *schedule, uint32_t index,
                       uint32_t *homes) {
    const struct schedule_slot *slot = &SCHEDULE_SLOTS(schedule)[index];
    const struct schedule_agent *agent = &SCHEDULE_AGENTS(schedule)[slot->agent];
    struct track track = track_of_slot(schedule, index);
    if (index == agent->first_slot)
        name_track(out, "process", track, slot->agent + 1, must_format("agent %s", agent->name));
    name_track(out, "thread", track, index,
               must_format("slot %" PRIu32, index - agent->first_slot));
    for (size_t i = 0; i < BUFFER_COUNT(&slot->stints, uint32_t); i++) {
        write_stint(out, schedule, track, schedule_pick(schedule, &slot->stints, i));
        homes[BUFFER_ITEMS(&slot->stints, uint32_t)[i]] = index;
    }
}

static void write_prerequisite(FILE *out, const struct schedule *schedule, size_t index,
                               const uint32_t *homes) {
    const struct stint *stints = SCHEDULE_STINTS(schedule);
    struct prerequisite edge = BUFFER_ITEMS(&schedule->prerequisites, struct prerequisite)[index];
    size_t from = schedule_find(schedule, (uint64_t)edge.after + 1) - 1;
    size_t to = schedule_find(schedule, edge.task);
    if (MAX(from, to) >= schedule_stint_count(schedule) || stints[from].task != edge.after ||
        stints[to].task != edge.task)
        return;
    int64_t arrival = stints[to].start * 1000;
    open_arrow(out, 's', "prerequisite", index, track_of_slot(schedule, homes[from]),
               MIN(last_instant(stints[from].start * 1000, stints[from].end * 1000), arrival));
    fputc('}', out);
    open_arrow(out, 'f', "prerequisite", index, track_of_slot(schedule, homes[to]), arrival);
    fputc('}', out);
}

static void write_counters(FILE *out, const struct schedule *schedule) {
    struct track track = {schedule_agent_count(schedule), schedule_agent_count(schedule)};
    struct load loads[COUNTER_SAMPLES + 1] = {0};
    schedule_load(schedule, 0, schedule->span, loads, COUNTER_SAMPLES);
    name_track(out, "process", track, 0, must_format("job %" PRIu64, schedule->job));
    for (int i = 0; i <= COUNTER_SAMPLES; i++) {
        int64_t time = schedule->span * i / COUNTER_SAMPLES * 1000;
        open_event(out, 'C', track, time);
        fprintf(out, ",\"name\":\"slots\",\"args\":{\"in use\":%.2f}}", loads[i].busy);
        open_event(out, 'C', track, time);
        fprintf(out, ",\"name\":\"tasks\",\"args\":{\"queued\":%.2f}}", loads[i].waiting);
    }
}

static void write_schedule(FILE *out, const struct schedule *schedule) {
    uint32_t *homes = must_allocate(schedule_stint_count(schedule) + 1, sizeof *homes);
    write_counters(out, schedule);
    for (uint32_t i = 0; i < schedule_slot_count(schedule) && !ferror(out); i++)
        write_slot(out, schedule, i, homes);
    for (size_t i = 0; i < BUFFER_COUNT(&schedule->prerequisites, struct prerequisite); i++)
        write_prerequisite(out, schedule, i, homes);
    free(homes);
}

static bool write_perfetto(const struct export_request *request, struct error *error) {
    const struct analysis *analysis = request->analysis;
    FILE *out = request->stream;
    if (!analysis->timeline && !analysis->schedule)
        return fail(error, ERROR_INVALID, "%s has neither calls nor tasks", analysis->title);
    char *title = quote(analysis->title);
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":1,"
            "\"ts\":0,\"name\":\"process_labels\",\"args\":{\"labels\":%s}}",
            title);
    free(title);
    if (analysis->timeline)
        write_timeline(out, analysis->timeline);
    else
        write_schedule(out, analysis->schedule);
    fputs("\n]}\n", out);
    return true;
}

const struct format format_perfetto = {
    .name = "perfetto", .parts = ANALYSIS_SCHEDULE | ANALYSIS_TRACE, .write = write_perfetto};
