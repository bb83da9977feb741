/* Attempts, on their way into runs and out of them. */
#include <stdlib.h>

#include "common/macros.h"
#include "common/memory.h"
#include "coordinator/store/run.h"

/* Takes the first attempts of these tasks out of the rows that have them, but leaves a row that
 * ends with the last, which is about to be replaced. */
static void make_room(struct store *store, uint64_t job, uint32_t first, uint32_t last) {
    struct cursor cursor = QUERY(
        store, "SELECT * FROM attempt WHERE job = ? AND task >= ? AND number = 1 ORDER BY task",
        INTEGER(job), INTEGER(first));
    struct run old = {0};
    while (sql_next(&cursor)) {
        struct idrange has = run_peek(cursor);
        bool juts_out = has.first < first || has.last > last;
        if (has.first > last || (juts_out && !run_read(&cursor, &old)))
            break;
        if (has.first < first)
            run_write(store, &old, has.first, first - 1);
        if (has.last > last)
            run_write(store, &old, last + 1, has.last);
        if (has.last >= last)
            break;
        EXECUTE(store, "DELETE FROM attempt WHERE job = ? AND task = ? AND number = 1",
                INTEGER(job), INTEGER(has.last));
    }
    sql_done(&cursor);
    run_free(&old);
}

void attempts_delete_first(struct store *store, uint64_t job, struct idrange tasks) {
    make_room(store, job, tasks.first, tasks.first);
    make_room(store, job, tasks.last, tasks.last);
    EXECUTE(store, "DELETE FROM attempt WHERE job = ? AND task BETWEEN ? AND ? AND number = 1",
            INTEGER(job), INTEGER(tasks.first), INTEGER(tasks.last));
}

static void write_run(struct store *store, struct run *run) {
    if (run->last.number == 1)
        make_room(store, run->last.job, run_first(run), run->last.task);
    run_write(store, run, run_first(run), run->last.task);
    run->span = 0;
}

static int compare_rows(const void *left, const void *right) {
    const struct attempt_row *a = *(const struct attempt_row *const *)left;
    const struct attempt_row *b = *(const struct attempt_row *const *)right;
    return ASCENDING(a->job, b->job) ?: ASCENDING(a->revision, b->revision) ?: ASCENDING(a->task, b->task);
}

/* In order of revision, so that no other row's lies within a run's. */
void attempts_write_all(struct store *store, const struct buffer *rows) {
    size_t count = BUFFER_COUNT(rows, void *);
    if (count == 0)
        return;
    struct buffer copy = {0};
    MUST(buffer_append(&copy, rows->data, rows->size));
    const struct attempt_row **sorted = BUFFER_ITEMS(&copy, const struct attempt_row *);
    qsort(sorted, count, sizeof(void *), compare_rows);
    struct run run = {0};
    for (size_t i = 0; i < count; i++) {
        while (!run_add(&run, sorted[i]))
            write_run(store, &run);
    }
    write_run(store, &run);
    run_free(&run);
    buffer_free(&copy);
}

/* Leaves out those before this task or revision, which a run may have. */
static void visit_from(struct cursor cursor, uint32_t task, uint64_t revision,
                       attempt_visitor *visit, void *context) {
    struct run run = {0};
    bool wanted = true;
    while (wanted && sql_next(&cursor) && run_read(&cursor, &run)) {
        for (uint64_t id = MAX(run_first(&run), task); wanted && id <= run.last.task; id++) {
            struct attempt_row row = run_row(&run, (uint32_t)id);
            wanted = row.revision < revision || visit(context, &row);
        }
    }
    sql_done(&cursor);
    run_free(&run);
}

static void visit_rows(struct cursor cursor, attempt_visitor *visit, void *context) {
    visit_from(cursor, 0, 0, visit, context);
}

void store_each_attempt(struct store *store, uint64_t job, uint32_t task, attempt_visitor *visit,
                        void *context) {
    visit_from(QUERY(store,
                     "SELECT * FROM attempt WHERE job = ? AND task >= ? ORDER BY task, number DESC",
                     INTEGER(job), INTEGER(task)),
               task, 0, visit, context);
}

uint64_t store_find_assignment(struct store *store, uint64_t job, uint32_t task, uint32_t number) {
    return NUMBER(store,
                  "SELECT iif(number = ?3 AND task - span < ?2 AND assignment,"
                  " assignment - (task - ?2), 0)"
                  " FROM attempt WHERE job = ?1 AND task >= ?2 AND number <= ?3"
                  " ORDER BY task, number DESC LIMIT 1",
                  INTEGER(job), INTEGER(task), INTEGER(number));
}

void store_each_change(struct store *store, uint64_t job, uint64_t after, bool only_assigned,
                       attempt_visitor *visit, void *context) {
    after = MIN(after, INT64_MAX);
    if (only_assigned)
        visit_rows(QUERY(store,
                         "SELECT * FROM attempt INDEXED BY attempt_open WHERE stage > 0"
                         " AND job = ? AND revision > ? AND stage = ? ORDER BY revision",
                         INTEGER(job), INTEGER(after), INTEGER(STAGE_ASSIGNED)),
                   visit, context);
    else
        visit_from(QUERY(store,
                         "SELECT * FROM attempt INDEXED BY attempt_by_revision"
                         " WHERE job = ? AND revision > ? AND revision > 0 ORDER BY revision",
                         INTEGER(job), INTEGER(after)),
                   0, after + 1, visit, context);
}

void store_each_unsuccessful(struct store *store, uint64_t job, uint32_t task,
                             attempt_visitor *visit, void *context) {
    visit_from(QUERY(store,
                     "SELECT * FROM attempt WHERE job = ? AND task >= ? AND final AND state != ?"
                     " ORDER BY task",
                     INTEGER(job), INTEGER(task), INTEGER(WIRE__STATE__SUCCEEDED)),
               task, 0, visit, context);
}

Wire__State attempts_outcome(struct store *store, uint64_t job, uint32_t task) {
    return (Wire__State)NUMBER(store,
                               "SELECT iif(final AND task - span < ?2, state, 0) FROM attempt"
                               " WHERE job = ?1 AND task >= ?2 ORDER BY task, number DESC LIMIT 1",
                               INTEGER(job), INTEGER(task));
}

void attempts_each_open(struct store *store, attempt_visitor *visit, void *context) {
    visit_rows(QUERY(store, "SELECT * FROM attempt INDEXED BY attempt_open WHERE stage > 0"
                            " ORDER BY assignment"),
               visit, context);
}
