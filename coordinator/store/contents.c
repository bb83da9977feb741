#include "coordinator/store/contents.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/model/limits.h"

#define DIGEST(content) BLOB((content)->digest, sizeof(content)->digest)

static bool read_row(struct cursor cursor, ProtobufCBinaryData digest, struct content_row *row) {
    if (!sql_next(&cursor))
        return false;
    row->id = (uint64_t)sql_integer(&cursor);
    bool valid = content_from_wire(&row->content, digest, (uint64_t)sql_integer(&cursor));
    row->stored = sql_integer(&cursor);
    sql_done(&cursor);
    return valid;
}

struct content_row store_claim_content(struct store *store, uint64_t job, int64_t task,
                                       const struct content *content) {
    struct content_row row = {.content = *content};
    if (!read_row(QUERY(store,
                        "SELECT id, size, stored FROM content WHERE digest = ? AND size = ? AND"
                        " EXISTS (SELECT 1 FROM claim WHERE content = id AND job NOT IN forgotten)",
                        DIGEST(content), INTEGER(content->size)),
                  content_digest(content), &row)) {
        EXECUTE(store, "INSERT INTO content VALUES (NULL, ?, ?, 0, NULL)", DIGEST(content),
                INTEGER(content->size));
        row.id = (uint64_t)sqlite3_last_insert_rowid(store->database);
    }
    EXECUTE(store,
            "INSERT OR IGNORE INTO claim SELECT ?1, ?2, ?3 WHERE ?3 != ?4"
            " OR NOT EXISTS (SELECT 1 FROM claim WHERE job = ?1 AND content = ?2)",
            INTEGER(job), INTEGER(row.id), INTEGER(task), INTEGER(CLAIM_FOR_NONE));
    return row;
}

static void claim_cargo(struct store *store, uint64_t job, int64_t task, const Wire__Cargo *cargo) {
    struct content content;
    for (size_t i = 0; cargo && i < cargo->n_parcels; i++)
        if (content_from_wire(&content, cargo->parcels[i]->digest, cargo->parcels[i]->size))
            store_claim_content(store, job, task, &content);
}

void store_claim_spec(struct store *store, uint64_t job, const Wire__Spec *spec) {
    claim_cargo(store, job, CLAIM_FOR_ALL, spec->cargo);
    claim_cargo(store, job, CLAIM_FOR_ALL, spec->hosting ? spec->hosting->cargo : NULL);
}

void store_claim_record(struct store *store, uint64_t job, uint32_t task,
                        const Wire__Record *record) {
    claim_cargo(store, job, task, record->cargo);
}

bool store_has_task_claims(struct store *store, uint64_t job) {
    return NUMBER(store, "SELECT 1 FROM claim WHERE job = ? AND task >= 0 LIMIT 1", INTEGER(job));
}

bool store_find_content(struct store *store, uint64_t job, int64_t task, ProtobufCBinaryData digest,
                        struct content_row *row) {
#define SELECT_CLAIMED                                                                             \
    "SELECT id, size, stored FROM content CROSS JOIN claim"                                        \
    " WHERE digest = ? AND job = ? AND content = id AND job NOT IN forgotten"
    return read_row(task == CLAIM_FOR_NONE
                        ? QUERY(store, SELECT_CLAIMED, BLOB(digest.data, digest.len), INTEGER(job))
                        : QUERY(store, SELECT_CLAIMED " AND task IN (?, ?)",
                                BLOB(digest.data, digest.len), INTEGER(job), INTEGER(task),
                                INTEGER(CLAIM_FOR_ALL)),
                    digest, row);
}

uint64_t store_next_claimant(struct store *store, uint64_t id, uint64_t after) {
    return NUMBER(store, "SELECT min(job) FROM claim WHERE content = ? AND job > ?", INTEGER(id),
                  INTEGER(after));
}

bool store_has_contents(struct store *store, uint64_t job) {
    return !NUMBER(store,
                   "SELECT 1 FROM content INDEXED BY content_awaited CROSS JOIN claim"
                   " WHERE NOT stored AND job = ? AND content = id",
                   INTEGER(job));
}

void store_write_content(struct store *store, uint64_t id, ProtobufCBinaryData bytes) {
    EXECUTE(store, "UPDATE content SET stored = 1, bytes = ? WHERE id = ?",
            BLOB(bytes.data, bytes.len), INTEGER(id));
}

void store_read_content(struct store *store, uint64_t id, struct buffer *bytes) {
    sql_append_blob(QUERY(store, "SELECT bytes FROM content WHERE id = ?", INTEGER(id)), bytes);
}

bool store_content_path(const struct store *store, uint64_t id, char path[PATH_MAX],
                        struct error *error) {
    char name[48];
    snprintf(name, sizeof name, "farm.sent/%" PRIu64, id);
    return file_join(path, store->folder, name, error);
}

void store_list_unshared_contents(struct store *store, uint64_t job, struct buffer *paths) {
    struct cursor row = QUERY(
        store,
        "SELECT id FROM content WHERE id IN (SELECT content FROM claim WHERE job = ?1)"
        " AND size > ?2 AND NOT EXISTS (SELECT 1 FROM claim WHERE content = id AND job != ?1)",
        INTEGER(job), INTEGER(LIMIT_INLINE_CONTENT));
    for (char path[PATH_MAX]; sql_next(&row);)
        if (store_content_path(store, (uint64_t)sql_integer(&row), path, NULL))
            MUST(buffer_append_string(paths, path));
}

bool store_delete_claims(struct store *store, uint64_t job, int64_t rows) {
#define FIRST_CLAIMS " FROM claim WHERE job = ?1 ORDER BY content, task LIMIT ?2)"
    if (!NUMBER(store, "SELECT 1 FROM claim WHERE job = ?", INTEGER(job)))
        return false;
    EXECUTE(store,
            "DELETE FROM content WHERE id IN (SELECT content" FIRST_CLAIMS
            " AND NOT EXISTS (SELECT 1 FROM claim WHERE content = id AND job != ?1)",
            INTEGER(job), INTEGER(rows));
    return EXECUTE(store,
                   "DELETE FROM claim WHERE job = ?1 AND (content, task) IN"
                   " (SELECT content, task" FIRST_CLAIMS,
                   INTEGER(job), INTEGER(rows)) > 0;
}
