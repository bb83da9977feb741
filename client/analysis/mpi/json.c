/* A trace as the "mpi" member of the JSON report. docs/reports.md lists the names. */
#include "client/analysis/mpi/section.h"
#include "common/macros.h"
#include "common/memory.h"

static json_t *count_json(uint64_t count) {
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static json_t *index_json(uint32_t index) {
    return listing_json_integer(index != TIMELINE_NONE, index);
}

/* Takes both references, and returns the first with the members of the second. */
static json_t *joined(json_t *object, json_t *more) {
    MUST(json_object_update_new(object, more) == 0);
    return object;
}

json_t *mpi_site_json(const struct timeline *timeline, uint32_t index) {
    if (index == TIMELINE_NONE)
        return json_pack("{sn sn sn sn}", "call", "function", "file", "line");
    const struct timeline_site *site = &timeline->sites[index];
    return json_pack("{so so so so}", "call",
                     listing_json_text(timeline_function_name(timeline, index)), "function",
                     listing_json_text(site->caller), "file", listing_json_text(site->file), "line",
                     index_json(site->line ?: TIMELINE_NONE));
}

static json_t *calls_json(const struct timeline *timeline, const struct breakdown_calls *calls) {
    return json_pack("{so so so so so so sI}", "count", count_json(calls->count), "seconds",
                     report_seconds(calls->time.total), "idle_seconds", report_seconds(calls->idle),
                     "min_seconds", report_seconds(calls->time.least), "mean_seconds",
                     report_seconds(calls->time.total / timeline->rank_count), "max_seconds",
                     report_seconds(calls->time.most), "max_rank",
                     (json_int_t)calls->time.most_rank);
}

static json_t *split_json(const struct analysis *analysis) {
    struct mpi_split split = mpi_split(analysis);
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(split.portions); i++)
        json_object_set_new(object, split.portions[i].key, report_seconds(split.portions[i].time));
    return object;
}

static json_t *ranks_json(const struct analysis *analysis) {
    static const char *const endings[] = {[RANK_FINISHED] = "finished",
                                          [RANK_STOPPED] = "unfinished",
                                          [RANK_DAMAGED] = "damaged",
                                          [RANK_MISSING] = "missing"};
    json_t *array = json_array();
    for (uint32_t i = 0; i < analysis->timeline->rank_count; i++) {
        const struct timeline_rank *rank = &analysis->timeline->ranks[i];
        struct usage usage = analysis->breakdown->ranks[i];
        json_array_append_new(
            array, json_pack("{so so so ss sb so so so so so so so so}", "rank", index_json(i),
                             "task", index_json(analysis->job ? rank->task : TIMELINE_NONE), "host",
                             listing_json_text(rank->host), "trace", endings[rank->ending],
                             "totals", rank->has_totals, "busy_seconds", report_seconds(usage.busy),
                             "overhead_seconds", report_seconds(usage.overhead), "idle_seconds",
                             report_seconds(usage.idle), "io_seconds", report_seconds(usage.io),
                             "blamed_seconds", report_seconds(analysis->breakdown->blame[i]),
                             "critical_seconds", report_seconds(analysis->critical->ranks[i]),
                             "bytes_read", count_json(rank->bytes_read), "bytes_written",
                             count_json(rank->bytes_written)));
    }
    return array;
}

static json_t *functions_json(const struct analysis *analysis) {
    json_t *object = json_object();
    for (size_t i = 0; i < analysis->breakdown->function_count; i++) {
        const struct breakdown_calls *calls = &analysis->breakdown->functions[i];
        json_t *name = listing_json_text(analysis->timeline->functions[calls->index].name);
        json_object_set_new(object, json_string_value(name), calls_json(analysis->timeline, calls));
        json_decref(name);
    }
    return object;
}

static json_t *sites_json(const struct analysis *analysis) {
    json_t *array = json_array();
    for (size_t i = 0; i < analysis->breakdown->site_count; i++) {
        const struct breakdown_calls *calls = &analysis->breakdown->sites[i];
        json_array_append_new(array, joined(mpi_site_json(analysis->timeline, calls->index),
                                            calls_json(analysis->timeline, calls)));
    }
    return array;
}

static json_t *phases_json(const struct analysis *analysis) {
    json_t *array = json_array();
    for (size_t i = 0; i < analysis->breakdown->phase_count; i++) {
        const struct breakdown_calls *calls = &analysis->breakdown->phases[i];
        json_t *phase = json_pack("{so so}", "name",
                                  listing_json_text(analysis->timeline->phases[calls->index]),
                                  "mpi_seconds", report_seconds(calls->mpi));
        json_array_append_new(array, joined(phase, calls_json(analysis->timeline, calls)));
    }
    return array;
}

static json_t *messages_json(const struct analysis *analysis) {
    json_t *array = json_array();
    for (size_t i = 0; i < analysis->breakdown->pair_count; i++) {
        const struct timeline_traffic *pair = &analysis->breakdown->matrix[i];
        json_array_append_new(array,
                              json_pack("{so so so so}", "from", index_json(pair->from), "to",
                                        index_json(pair->to), "count", count_json(pair->count),
                                        "bytes", count_json(pair->bytes)));
    }
    return array;
}

static json_t *sizes_json(const struct analysis *analysis) {
    json_t *array = json_array();
    for (unsigned i = 0; i < TIMELINE_SIZES; i++) {
        uint64_t least = i ? UINT64_C(1) << (i - 1) : 0;
        if (analysis->breakdown->sizes[i] > 0)
            json_array_append_new(array,
                                  json_pack("{so so so}", "min_bytes", count_json(least),
                                            "max_bytes", count_json(i ? 2 * least - 1 : 0), "count",
                                            count_json(analysis->breakdown->sizes[i])));
    }
    return array;
}

static json_t *rank_at_json(const struct timeline *timeline, uint32_t rank, uint32_t site) {
    return joined(json_pack("{so}", "rank", index_json(rank)), mpi_site_json(timeline, site));
}

static json_t *waits_json(const struct analysis *analysis) {
    const struct timeline *timeline = analysis->timeline;
    json_t *array = json_array();
    for (size_t i = 0; i < analysis->breakdown->wait_count; i++) {
        const struct breakdown_wait *wait = &analysis->breakdown->waits[i];
        json_array_append_new(
            array, json_pack("{ss so so so so}", "kind", mpi_wait_names[wait->kind], "seconds",
                             report_seconds(wait->time), "count", count_json(wait->count),
                             "waiting", rank_at_json(timeline, wait->victim, wait->site), "blamed",
                             rank_at_json(timeline, wait->culprit, wait->culprit_site)));
    }
    return array;
}

static json_t *critical_json(const struct analysis *analysis) {
    const struct critical *critical = analysis->critical;
    json_t *sites = json_array();
    for (size_t i = 0; i < critical->site_count; i++) {
        const struct critical_site *site = &critical->sites[i];
        json_array_append_new(
            sites, joined(rank_at_json(analysis->timeline, site->rank, site->site),
                          json_pack("{so so}", "compute_seconds", report_seconds(site->busy),
                                    "mpi_seconds", report_seconds(site->mpi))));
    }
    return json_pack("{so so so}", "seconds", report_seconds(critical->length), "compute_seconds",
                     report_seconds(critical->busy), "sites", sites);
}

static json_t *unmatched_json(const struct analysis *analysis) {
    const struct breakdown *breakdown = analysis->breakdown;
    struct buffer list = {0};
    mpi_list_unmatched(analysis->timeline, &list);
    json_t *array = json_array();
    BUFFER_EACH (row, &list, const struct unmatched) {
        json_t *object = json_pack("{ss so so so so}", "kind", row->is_stray ? "receive" : "send",
                                   "from", index_json(row->from), "to", index_json(row->to), "tag",
                                   index_json((uint32_t)row->tag), "count", count_json(row->count));
        json_array_append_new(array, joined(object, mpi_site_json(analysis->timeline, row->site)));
    }
    buffer_free(&list);
    return json_pack("{so so so}", "sends", count_json(breakdown->unreceived), "receives",
                     count_json(breakdown->strays), "sites", array);
}

static json_t *pending_json(const struct analysis *analysis) {
    static const char *const operations[] = {[OPERATION_SEND] = "send",
                                             [OPERATION_RECEIVE] = "receive",
                                             [OPERATION_COLLECTIVE] = "collective",
                                             [OPERATION_OTHER] = "other"};
    const struct timeline *timeline = analysis->timeline;
    json_t *array = json_array();
    for (uint32_t i = 0; i < timeline->pending_count; i++) {
        const struct timeline_pending *pending = &timeline->pendings[i];
        json_t *object = json_pack(
            "{ss so so so sb sb}", "operation", operations[pending->operation], "peer",
            index_json((uint32_t)pending->peer), "tag", index_json((uint32_t)pending->tag), "bytes",
            count_json(pending->bytes), "blocking", pending->blocked != TIMELINE_NONE, "matched",
            pending->is_matched);
        json_array_append_new(array,
                              joined(rank_at_json(timeline, pending->rank, pending->site), object));
    }
    return array;
}

static json_t *deadlock_json(const struct analysis *analysis) {
    const struct timeline *timeline = analysis->timeline;
    const struct hang *hang = analysis->hang;
    if (hang->stuck_count == 0)
        return json_null();
    json_t *cycle = json_array();
    for (uint32_t i = 0; i < hang->cycle_length; i++)
        json_array_append_new(cycle, index_json(hang->cycle[i]));
    json_t *stuck = json_array();
    for (uint32_t i = 0; i < timeline->rank_count; i++) {
        const struct hang_rank *rank = &hang->ranks[i];
        if (rank->is_stuck)
            json_array_append_new(
                stuck, joined(rank_at_json(timeline, i, timeline->calls[rank->call].site),
                              json_pack("{so}", "waits_for", index_json(rank->awaited))));
    }
    return json_pack("{so so}", "cycle", cycle, "stuck", stuck);
}

void mpi_json(const struct analysis *analysis, json_t *report) {
    static const struct {
        const char *name;
        json_t *(*make)(const struct analysis *analysis);
    } members[] = {
        {"split", split_json},         {"ranks", ranks_json},     {"calls", functions_json},
        {"sites", sites_json},         {"phases", phases_json},   {"messages", messages_json},
        {"sizes", sizes_json},         {"waits", waits_json},     {"critical_path", critical_json},
        {"unmatched", unmatched_json}, {"pending", pending_json}, {"deadlock", deadlock_json},
    };
    const struct timeline *timeline = analysis->timeline;
    json_t *mpi = json_null();
    if (timeline) {
        mpi = json_pack("{so so}", "seconds", report_seconds(timeline->duration),
                        "clock_repair_seconds", report_seconds(timeline->largest_repair));
        for (size_t i = 0; i < COUNT_OF(members); i++)
            json_object_set_new(mpi, members[i].name, members[i].make(analysis));
    }
    json_object_set_new(report, "mpi", mpi);
}
