/* halter-pending: takes dossiers as its stdin, and prints the answer of pending.h or else why not.
 */
#include <locale.h>
#include <string.h>

#include "client/analysis/hang.h"
#include "client/analysis/mapping.h"
#include "client/analysis/mpi/section.h"
#include "client/analysis/recording.h"
#include "client/pending/dossier.h"
#include "common/macros.h"

enum {
    MOST_LISTED = 100 /* of one rank's operations */
};

static bool add_dossiers(struct recording *recording, const uint8_t *bytes, size_t size,
                         struct error *error) {
    for (struct dossier dossier; size >= sizeof dossier;) {
        memcpy(&dossier, bytes, sizeof dossier);
        bytes += sizeof dossier;
        size -= sizeof dossier;
        if (dossier.trace_size > size || dossier.names_size > size - dossier.trace_size)
            break;
        struct recording_source source = {.task = dossier.task,
                                          .is_rank = dossier.is_rank,
                                          .is_running = dossier.is_running,
                                          .end = dossier.end,
                                          .trace = bytes,
                                          .trace_size = dossier.trace_size,
                                          .names = bytes + dossier.trace_size,
                                          .names_size = dossier.names_size};
        if (source.trace_size > 0 && !recording_add(recording, &source, error))
            return false;
        bytes += dossier.trace_size + dossier.names_size;
        size -= dossier.trace_size + dossier.names_size;
    }
    return true;
}

static bool load(struct analysis *analysis, struct error *error) {
    struct mapping mapping;
    if (!mapping_open(&mapping, "/dev/stdin", error))
        return false;
    struct recording *recording = recording_new(analysis);
    bool added = add_dossiers(recording, mapping.bytes, mapping.size, error);
    mapping_close(&mapping);
    if (!added)
        recording_free(recording);
    return added && recording_finish(recording, error);
}

/* Takes the text. */
static json_t *text_json(struct buffer *text) {
    json_t *string = listing_json_text((const char *)text->data);
    buffer_free(text);
    return string;
}

static json_t *operation_json(const struct timeline *timeline, uint32_t index) {
    static const char *const kinds[] = {[OPERATION_SEND] = "send",
                                        [OPERATION_RECEIVE] = "receive",
                                        [OPERATION_COLLECTIVE] = "collective"};
    const struct timeline_pending *pending = &timeline->pendings[index];
    bool is_message = pending->operation != OPERATION_COLLECTIVE;
    struct buffer text = {0};
    hang_describe_pending(timeline, index, &text);
    json_t *object = mpi_site_json(timeline, pending->site);
    json_object_update_new(
        object,
        json_pack("{ss so so sI so sb so}", "kind", kinds[pending->operation], "peer",
                  listing_json_integer(is_message && pending->peer != TIMELINE_ANY, pending->peer),
                  "tag",
                  listing_json_integer(is_message && pending->tag != TIMELINE_ANY, pending->tag),
                  "bytes", (json_int_t)MIN(pending->bytes, INT64_MAX), "communicator",
                  listing_json_text(timeline->communicators[pending->communicator].name),
                  "blocking", pending->blocked != TIMELINE_NONE, "text", text_json(&text)));
    return object;
}

/* Its operations are those from `first` up to `end`. What it is waiting for comes first. */
static json_t *rank_json(const struct analysis *analysis, uint32_t index, uint32_t first,
                         uint32_t end) {
    const struct timeline *timeline = analysis->timeline;
    const struct hang_rank *rank = &analysis->hang->ranks[index];
    json_t *operations = json_array();
    json_int_t omitted = 0;
    for (int blocking = 1; blocking >= 0; blocking--) {
        for (uint32_t i = first; i < end; i++) {
            const struct timeline_pending *pending = &timeline->pendings[i];
            if (pending->operation == OPERATION_OTHER ||
                (pending->blocked != TIMELINE_NONE) != blocking)
                continue;
            if (json_array_size(operations) < MOST_LISTED)
                json_array_append_new(operations, operation_json(timeline, i));
            else
                omitted++;
        }
    }
    struct buffer text = {0};
    hang_describe_rank(timeline, analysis->hang, index, &text);
    json_t *object = mpi_site_json(
        timeline, rank->call == TIMELINE_NONE ? TIMELINE_NONE : timeline->calls[rank->call].site);
    json_object_update_new(
        object, json_pack("{sI sI so so sb so sI}", "task", (json_int_t)timeline->ranks[index].task,
                          "rank", (json_int_t)index, "text", text_json(&text), "waits_for",
                          listing_json_integer(rank->awaited != TIMELINE_NONE, rank->awaited),
                          "stuck", rank->is_stuck, "pending", operations, "omitted", omitted));
    return object;
}

static json_t *answer_json(const struct analysis *analysis) {
    const struct timeline *timeline = analysis->timeline;
    json_t *cycle = json_array();
    json_t *ranks = json_array();
    struct buffer verdict = {0};
    if (timeline) {
        hang_describe(timeline, analysis->hang, &verdict);
        for (uint32_t i = 0; i < analysis->hang->cycle_length; i++)
            json_array_append_new(cycle, json_integer(analysis->hang->cycle[i]));
        for (uint32_t rank = 0, first = 0, end = 0; rank < timeline->rank_count;
             rank++, first = end) {
            while (end < timeline->pending_count && timeline->pendings[end].rank == rank)
                end++;
            json_array_append_new(ranks, rank_json(analysis, rank, first, end));
        }
    }
    return json_pack("{so so so so}", "verdict", text_json(&verdict), "cycle", cycle, "ranks",
                     ranks, "notes", report_notes(analysis));
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    struct analysis *analysis = analysis_new("");
    struct error error;
    bool loaded = load(analysis, &error);
    json_t *answer = loaded ? answer_json(analysis) : NULL;
    if (loaded)
        json_dumpf(answer, stdout, 0);
    else
        fputs(error.message, stderr);
    json_decref(answer);
    analysis_free(analysis);
    return !loaded;
}
