/* Deleting jobs. Small transactions keep the coordinator answering meanwhile, and need little room
 * in the journal, which matters because a full disk is the usual reason to forget. */
#include "common/memory.h"
#include "coordinator/store/contents.h"
#include "coordinator/store/sql.h"

enum {
    INBOX_ROWS = 16 /* deleted at a time, since each may hold a megabyte */
};

uint64_t store_forget_jobs(struct store *store, uint64_t first, uint64_t last, int64_t date,
                           int64_t most) {
    int64_t count = EXECUTE(store,
                            "INSERT INTO forgotten SELECT job FROM progress"
                            " WHERE job BETWEEN ? AND ? AND ended BETWEEN 1 AND ? LIMIT ?",
                            INTEGER(first), INTEGER(last), INTEGER(date), INTEGER(most));
    EXECUTE(store, "DELETE FROM progress WHERE job IN forgotten");
    return (uint64_t)count;
}

void store_forget_drafts(struct store *store, bool (*is_wanted)(void *context, uint64_t job),
                         void *context) {
    struct buffer unwanted = {0};
    struct cursor row = QUERY(store, "SELECT id FROM job WHERE id NOT IN forgotten"
                                     " AND NOT EXISTS (SELECT 1 FROM progress WHERE job = id)");
    while (sql_next(&row)) {
        uint64_t job = (uint64_t)sql_integer(&row);
        MUST(is_wanted(context, job) || buffer_append(&unwanted, &job, sizeof job));
    }
    BUFFER_EACH (job, &unwanted, uint64_t)
        EXECUTE(store, "INSERT INTO forgotten VALUES (?)", INTEGER(*job));
    buffer_free(&unwanted);
}

uint64_t store_next_forgotten(struct store *store) {
    return NUMBER(store, "SELECT min(job) FROM forgotten");
}

#define DELETE_SOME(table, key)                                                                    \
    "DELETE FROM " table " WHERE job = ?1 AND (" key ") IN"                                        \
    " (SELECT " key " FROM " table " WHERE job = ?1 LIMIT ?2)"

void store_delete_some(struct store *store, uint64_t job, int64_t rows) {
    const struct {
        const char *statement;
        int64_t most;
    } tables[] = {
        {DELETE_SOME("stream", "assignment, channel"), rows},
        {DELETE_SOME("attempt", "task, number"), rows},
        {DELETE_SOME("record", "task"), rows},
        {DELETE_SOME("label", "task"), rows},
        {DELETE_SOME("inbox", "task, reach"), MIN(rows, INBOX_ROWS)},
        {DELETE_SOME("terms", "task"), rows},
        {DELETE_SOME("admission", "id"), rows},
    };
    if (store_delete_claims(store, job, rows))
        return;
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        int64_t most = tables[i].most;
        if (sql_execute(store, tables[i].statement, VALUES(INTEGER(job), INTEGER(most), )) == most)
            return;
    }
    EXECUTE(store, "DELETE FROM dropped WHERE job = ?", INTEGER(job));
    EXECUTE(store, "DELETE FROM crash_claim WHERE job = ?", INTEGER(job));
    EXECUTE(store, "DELETE FROM seat WHERE job = ?", INTEGER(job));
    EXECUTE(store, "DELETE FROM launch WHERE job = ?", INTEGER(job));
    EXECUTE(store, "DELETE FROM job WHERE id = ?", INTEGER(job));
    EXECUTE(store, "DELETE FROM forgotten WHERE job = ?", INTEGER(job));
}

bool store_shrink(struct store *store) {
    if (NUMBER(store, "PRAGMA freelist_count") == 0)
        return false;
    EXECUTE(store, "PRAGMA incremental_vacuum(128)");
    return true;
}
