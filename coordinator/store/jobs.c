/* Jobs: what was submitted, and how far each has come. */
#include "common/file.h"
#include "common/memory.h"
#include "coordinator/store/contents.h"
#include "coordinator/store/sql.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

#define SELECT_ENTRIES                                                                             \
    "SELECT progress.*, name, command, is_array FROM progress JOIN job ON id = job"

bool store_find_draft(struct store *store, ProtobufCBinaryData token, struct draft *draft) {
    struct cursor row = QUERY(store,
                              "SELECT id, EXISTS (SELECT 1 FROM progress WHERE job = id),"
                              " id IN forgotten FROM job WHERE token = ?",
                              BLOB(token.data, token.len));
    bool found = sql_next(&row);
    if (found) {
        draft->id = (uint64_t)sql_integer(&row);
        draft->sealed = sql_integer(&row);
        draft->forgotten = sql_integer(&row);
        draft->recorded = records_end(store, draft->id);
    }
    sql_done(&row);
    return found;
}

bool store_is_draft(struct store *store, uint64_t job) {
    return NUMBER(store,
                  "SELECT 1 FROM job WHERE id = ? AND id NOT IN forgotten"
                  " AND NOT EXISTS (SELECT 1 FROM progress WHERE job = id)",
                  INTEGER(job));
}

static struct buffer pack(const void *message) {
    struct buffer packed = {0};
    MUST(codec_pack(message, &packed));
    return packed;
}

struct buffer jobs_pack_ids(const struct idset *ids) {
    Wire__IdSet wire = idset_to_wire(ids);
    return pack(&wire);
}

/* A number is given out again if its commit failed or was lost, and the earlier job may have left
 * files. Its stdin may even be a link to a third job's, which a write would then change. */
static void clear_folder(struct store *store, uint64_t job) {
    char folder[PATH_MAX];
    struct error cause;
    if (!store->failure.code &&
        !(store_job_folder(store, job, folder, &cause) &&
          (file_remove_tree(folder) || fail_errno(&cause, "cannot remove %s", folder))))
        store_fail(store, &cause);
}

uint64_t store_add_draft(struct store *store, ProtobufCBinaryData token, const Wire__Spec *spec,
                         const char *command, const struct idset *ids, int64_t date) {
    struct buffer packed_ids = jobs_pack_ids(ids);
    struct buffer packed_spec = pack(spec);
    EXECUTE(store, "INSERT INTO job VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            BLOB(token.data, token.len), INTEGER(date), TEXT(spec->name), TEXT(command),
            INTEGER(spec->array), BLOB(packed_ids.data, packed_ids.size),
            BLOB(packed_spec.data, packed_spec.size));
    buffer_free(&packed_ids);
    buffer_free(&packed_spec);
    uint64_t job = (uint64_t)sqlite3_last_insert_rowid(store->database);
    clear_folder(store, job);
    store_claim_spec(store, job, spec);
    return job;
}

void store_write_spec(struct store *store, uint64_t job, const Wire__Spec *spec) {
    struct buffer packed = pack(spec);
    EXECUTE(store, "UPDATE job SET spec = ? WHERE id = ?", BLOB(packed.data, packed.size),
            INTEGER(job));
    buffer_free(&packed);
}

bool store_read_spec(struct store *store, uint64_t job, struct buffer *spec) {
    return sql_append_blob(QUERY(store, "SELECT spec FROM job WHERE id = ?", INTEGER(job)), spec);
}

Wire__Spec *store_unpack_spec(struct store *store, uint64_t job) {
    struct buffer packed = {0};
    store_read_spec(store, job, &packed);
    Wire__Spec *spec = spec_unpack(bytes_in(&packed), NULL);
    if (!spec)
        sql_damaged(store, "a job's specification cannot be read");
    buffer_free(&packed);
    return spec;
}

bool jobs_read_ids(struct cursor row, struct idset *ids) {
    if (!sql_next(&row))
        return false;
    ProtobufCBinaryData packed = sql_blob(&row);
    Wire__IdSet *wire = codec_unpack(&wire__id_set__descriptor, packed.data, packed.len);
    if (!wire || !idset_from_wire(ids, wire, NULL))
        sql_damaged(row.store, "a job's task ids cannot be read");
    codec_free(wire);
    sql_done(&row);
    return true;
}

bool store_read_ids(struct store *store, uint64_t job, struct idset *ids) {
    return jobs_read_ids(QUERY(store, "SELECT ids FROM job WHERE id = ?", INTEGER(job)), ids);
}

void store_write_ids(struct store *store, uint64_t job, const struct idset *ids) {
    struct buffer packed = jobs_pack_ids(ids);
    EXECUTE(store, "UPDATE job SET ids = ? WHERE id = ?", BLOB(packed.data, packed.size),
            INTEGER(job));
    buffer_free(&packed);
}

void store_supply_command(struct store *store, uint64_t job, const char *command) {
    EXECUTE(store, "UPDATE job SET command = ? WHERE id = ? AND command = ''", TEXT(command),
            INTEGER(job));
}

bool store_has_job(struct store *store, uint64_t job) {
    return NUMBER(store, "SELECT 1 FROM progress WHERE job = ?", INTEGER(job));
}

uint64_t store_newest_job(struct store *store) {
    return NUMBER(store, "SELECT max(job) FROM progress");
}

uint64_t store_count_unfinished_jobs(struct store *store) {
    return NUMBER(store, "SELECT count(*) FROM progress WHERE ended = 0");
}

void store_write_job(struct store *store, const struct job_row *row) {
    const uint64_t *counts = row->counts;
    EXECUTE(store,
            "REPLACE INTO progress VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
            " ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            INTEGER(row->id), INTEGER(row->revision), INTEGER(row->submitted), INTEGER(row->ended),
            INTEGER(counts[0]), INTEGER(counts[1]), INTEGER(counts[2]), INTEGER(counts[3]),
            INTEGER(counts[4]), INTEGER(counts[5]), INTEGER(counts[6]), INTEGER(row->first_failure),
            INTEGER(row->leftovers), INTEGER(row->met_ordinary_agent), TEXT(row->note),
            INTEGER(row->edition), INTEGER(row->open), INTEGER(row->truncated),
            INTEGER(row->scattered), INTEGER(row->submitter), INTEGER(row->failures),
            INTEGER(row->cutoff), INTEGER(row->blocker), INTEGER(row->culprit));
}

static void visit_entries(struct cursor cursor, bool (*visit)(void *, const struct job_entry *),
                          void *context) {
    while (sql_next(&cursor)) {
        struct job_entry entry;
        entry.row.id = (uint64_t)sql_integer(&cursor);
        entry.row.revision = (uint64_t)sql_integer(&cursor);
        entry.row.submitted = sql_integer(&cursor);
        entry.row.ended = sql_integer(&cursor);
        for (size_t state = 0; state < STATE_COUNT; state++)
            entry.row.counts[state] = (uint64_t)sql_integer(&cursor);
        entry.row.first_failure = sql_integer(&cursor);
        entry.row.leftovers = (uint64_t)sql_integer(&cursor);
        entry.row.met_ordinary_agent = sql_integer(&cursor);
        entry.row.note = sql_text(&cursor);
        entry.row.edition = (uint32_t)sql_integer(&cursor);
        entry.row.open = sql_integer(&cursor);
        entry.row.truncated = sql_integer(&cursor);
        entry.row.scattered = sql_integer(&cursor);
        entry.row.submitter = (uint64_t)sql_integer(&cursor);
        entry.row.failures = (uint64_t)sql_integer(&cursor);
        entry.row.cutoff = (enum cutoff)sql_integer(&cursor);
        entry.row.blocker = (uint64_t)sql_integer(&cursor);
        entry.row.culprit = (uint64_t)sql_integer(&cursor);
        entry.name = sql_text(&cursor);
        entry.command = sql_text(&cursor);
        entry.array = sql_integer(&cursor);
        if (!visit(context, &entry))
            sql_done(&cursor);
    }
}

void store_each_job(struct store *store, uint64_t first, uint64_t last,
                    bool (*visit)(void *, const struct job_entry *), void *context) {
    visit_entries(QUERY(store, SELECT_ENTRIES " WHERE job BETWEEN ? AND ? ORDER BY job",
                        INTEGER(MIN(first, INT64_MAX)), INTEGER(MIN(last, INT64_MAX))),
                  visit, context);
}

static bool take_row(void *context, const struct job_entry *entry) {
    struct job_row *row = context;
    *row = entry->row;
    row->note = NULL;
    return false;
}

bool store_read_job(struct store *store, uint64_t job, struct job_row *row) {
    row->id = 0;
    store_each_job(store, job, job, take_row, row);
    return row->id != 0;
}

void jobs_each_unfinished(struct store *store, bool (*visit)(void *, const struct job_entry *),
                          void *context) {
    visit_entries(QUERY(store, SELECT_ENTRIES " WHERE ended = 0 ORDER BY job"), visit, context);
}

static bool list_id(void *jobs, const struct job_entry *entry) {
    MUST(buffer_append(jobs, &entry->row.id, sizeof entry->row.id));
    return true;
}

void store_list_unfinished(struct store *store, struct buffer *jobs) {
    jobs_each_unfinished(store, list_id, jobs);
}
