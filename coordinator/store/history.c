#include "coordinator/store/history.h"

#include "coordinator/store/run.h"
#include "proto/model/codec.h"

static bool read_started(struct cursor *cursor, struct run *run) {
    struct attempt_row *row = &run->last;
    if (!sql_next(cursor))
        return false;
    row->task = (uint32_t)sql_integer(cursor);
    row->number = (uint32_t)sql_integer(cursor);
    row->agent = sql_text(cursor);
    row->slots = (uint32_t)sql_integer(cursor);
    row->skew = sql_integer(cursor);
    row->vacated = sql_integer(cursor);
    row->status.state = (Wire__State)sql_integer(cursor);
    row->status.reason = (Wire__Reason)sql_integer(cursor);
    row->status.started = sql_integer(cursor);
    row->status.ended = sql_integer(cursor);
    row->status.user_time = sql_integer(cursor);
    return run_read_span(cursor, run);
}

/* A column costs about as much as a row does, so these are few. */
void store_each_started(struct store *store, uint64_t job, uint32_t task, attempt_visitor *visit,
                        void *context) {
    struct cursor cursor =
        QUERY(store,
              "SELECT task, number, agent, slots, skew, vacated, state, reason, started, ended,"
              "  user_time + system_time, span, figures"
              " FROM attempt WHERE job = ? AND task >= ? AND started > 0"
              " ORDER BY task, number DESC",
              INTEGER(job), INTEGER(task));
    struct run run = {0};
    bool wanted = true;
    while (wanted && read_started(&cursor, &run)) {
        for (uint64_t id = MAX(run_first(&run), task); wanted && id <= run.last.task; id++) {
            struct attempt_row row = run_row(&run, (uint32_t)id);
            wanted = visit(context, &row);
        }
    }
    sql_done(&cursor);
    run_free(&run);
}

void store_add_admissions(struct store *store, uint64_t job, const struct idset *tasks,
                          int64_t date) {
    const struct idrange *ranges = BUFFER_ITEMS(&tasks->ranges, struct idrange);
    for (size_t i = 0; i < idset_range_count(tasks); i++)
        EXECUTE(store,
                "INSERT INTO admission SELECT ?1, ifnull(max(id), 0) + 1, ?2, ?3, ?4"
                " FROM admission WHERE job = ?1",
                INTEGER(job), INTEGER(ranges[i].first), INTEGER(ranges[i].last), INTEGER(date));
}

void store_each_admission(struct store *store, uint64_t job, uint64_t id,
                          bool (*visit)(void *, const struct admission_row *), void *context) {
    struct cursor cursor = QUERY(
        store, "SELECT id, first, last, date FROM admission WHERE job = ? AND id >= ? ORDER BY id",
        INTEGER(job), INTEGER(id));
    while (sql_next(&cursor)) {
        struct admission_row row;
        row.id = (uint64_t)sql_integer(&cursor);
        row.tasks.first = (uint32_t)sql_integer(&cursor);
        row.tasks.last = (uint32_t)sql_integer(&cursor);
        row.date = sql_integer(&cursor);
        if (!visit(context, &row))
            sql_done(&cursor);
    }
}
