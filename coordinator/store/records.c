/* Tasks' records. Those of neighbouring tasks share a row, a sheaf, since a row costs several times
 * what a quick call does. Within one they lie as messages do in proto/model/mail.h.
 *
 * A sheaf is filled in memory, and written before a commit or a query, so only this file may read
 * the table. The last one to be read is kept, since the next task's record is usually wanted next.
 */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/model/mail.h"

#define SHEAF_SIZE (4 * KIB)

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static void sheaf_free(struct sheaf *sheaf) {
    free(sheaf->function);
    buffer_free(&sheaf->bytes);
    *sheaf = (struct sheaf){0};
}

void records_flush(struct store *store) {
    if (store->filling.count == 0)
        return;
    struct sheaf sheaf = store->filling;
    store->filling = (struct sheaf){0};
    EXECUTE(store, "INSERT INTO record VALUES (?, ?, ?, ?, ?)", INTEGER(sheaf.job),
            INTEGER(sheaf.first + sheaf.count - 1), INTEGER(sheaf.count), TEXT(sheaf.function),
            BLOB(sheaf.bytes.data, sheaf.bytes.size));
    sheaf_free(&sheaf);
}

void records_forget(struct store *store) {
    sheaf_free(&store->filling);
    sheaf_free(&store->last_read);
}

void store_add_record(struct store *store, uint64_t job, uint32_t task, ProtobufCBinaryData packed,
                      const Wire__Record *record) {
    struct sheaf *sheaf = &store->filling;
    const char *function = record->call ? record->call->function : NULL;
    if (sheaf->count > 0 &&
        (sheaf->job != job || sheaf->first + sheaf->count != task ||
         sheaf->bytes.size + packed.len > SHEAF_SIZE || !are_equal(sheaf->function, function)))
        records_flush(store);
    if (sheaf->count == 0)
        *sheaf = (struct sheaf){.job = job, .first = task, .function = must_copy(function)};
    sheaf->count++;
    MUST(mail_append(&sheaf->bytes, packed.data, packed.len));
}

static bool load(struct store *store, uint64_t job, uint32_t task) {
    struct sheaf *sheaf = &store->last_read;
    records_flush(store);
    struct cursor row = QUERY(store,
                              "SELECT task, span, iif(task - span < ?2, packed, NULL) FROM record"
                              " WHERE job = ?1 AND task >= ?2 ORDER BY task LIMIT 1",
                              INTEGER(job), INTEGER(task));
    sheaf_free(sheaf);
    if (!sql_next(&row))
        return false;
    uint64_t last = (uint64_t)sql_integer(&row);
    uint64_t count = (uint64_t)sql_integer(&row);
    ProtobufCBinaryData bytes = sql_blob(&row);
    if (bytes.len > 0)
        *sheaf = (struct sheaf){.job = job, .first = last + 1 - count, .count = count};
    MUST(buffer_append(&sheaf->bytes, bytes.data, bytes.len));
    sql_done(&row);
    return bytes.len > 0;
}

/* What has been read or passed over is dropped from the front of the sheaf. */
bool store_read_record(struct store *store, uint64_t job, uint32_t task, struct buffer *record) {
    struct sheaf *sheaf = &store->last_read;
    if ((sheaf->job != job || task - sheaf->first >= sheaf->count) && !load(store, job, task))
        return false;
    for (; sheaf->first <= task; sheaf->first++, sheaf->count--) {
        if (mail_lack(&sheaf->bytes) > 0) {
            sql_damaged(store, "a task's record is cut short");
            return false;
        }
        size_t size = mail_size(&sheaf->bytes);
        MUST(sheaf->first < task || buffer_append(record, sheaf->bytes.data + MAIL_HEAD, size));
        buffer_consume(&sheaf->bytes, MAIL_HEAD + size);
    }
    if (sheaf->count == 0)
        sheaf_free(sheaf);
    return true;
}

void store_find_callee(struct store *store, uint64_t job, uint32_t task, struct callee *callee) {
    if (callee->job == job && task >= callee->first && task <= callee->last)
        return;
    records_flush(store);
    struct cursor row = QUERY(store,
                              "SELECT task, span, function FROM record"
                              " WHERE job = ? AND task >= ? ORDER BY task LIMIT 1",
                              INTEGER(job), INTEGER(task));
    *callee = (struct callee){.job = job, .first = task, .last = UINT32_MAX};
    if (!sql_next(&row))
        return;
    callee->last = (uint32_t)sql_integer(&row);
    callee->first = callee->last + 1 - (uint32_t)sql_integer(&row);
    const char *function = sql_text(&row);
    if (function)
        strncat(callee->function, function, sizeof callee->function - 1);
    sql_done(&row);
}

uint64_t records_end(struct store *store, uint64_t job) {
    records_flush(store);
    return NUMBER(store, "SELECT max(task) + 1 FROM record WHERE job = ?", INTEGER(job));
}

bool store_has_calls(struct store *store, uint64_t job) {
    records_flush(store);
    return NUMBER(store, "SELECT 1 FROM record WHERE job = ? AND function NOT NULL LIMIT 1",
                  INTEGER(job));
}

uint64_t store_largest_record(struct store *store, uint64_t job, uint32_t task) {
    records_flush(store);
    return NUMBER(store,
                  "SELECT max(length(packed) / span) FROM record WHERE job = ? AND task >= ?",
                  INTEGER(job), INTEGER(task));
}
