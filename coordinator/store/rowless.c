/* Tasks that have no row: those that have yet to be assigned, and those that were dropped. */
#include "common/memory.h"
#include "coordinator/store/sql.h"

void store_read_dropped(struct store *store, uint64_t job, Wire__State state, struct idset *ids) {
    jobs_read_ids(QUERY(store, "SELECT ids FROM dropped WHERE job = ? AND state = ?", INTEGER(job),
                        INTEGER(state)),
                  ids);
}

void store_read_all_dropped(struct store *store, uint64_t job, struct idset *ids) {
    struct idset failed = {0};
    store_read_dropped(store, job, WIRE__STATE__CANCELLED, ids);
    store_read_dropped(store, job, WIRE__STATE__FAILED, &failed);
    MUST(idset_unite(ids, &failed));
    idset_free(&failed);
}

static void change_dropped(struct store *store, const struct drop *drop, Wire__State state) {
    struct idset ids = {0};
    store_read_dropped(store, drop->job, state, &ids);
    MUST((drop->state == state ? idset_unite : idset_remove)(&ids, &drop->ids));
    struct buffer packed = jobs_pack_ids(&ids);
    EXECUTE(store, "REPLACE INTO dropped VALUES (?, ?, ?)", INTEGER(drop->job), INTEGER(state),
            BLOB(packed.data, packed.size));
    buffer_free(&packed);
    idset_free(&ids);
}

void rowless_apply(struct store *store, const struct drop *drop) {
    if (drop->state != WIRE__STATE__FAILED)
        change_dropped(store, drop, WIRE__STATE__CANCELLED);
    if (drop->state != WIRE__STATE__CANCELLED)
        change_dropped(store, drop, WIRE__STATE__FAILED);
    if (drop->state == WIRE__STATE__WAITING)
        BUFFER_EACH (range, &drop->ids.ranges, const struct idrange)
            attempts_delete_first(store, drop->job, *range);
}

void store_read_undropped(struct store *store, uint64_t job, struct idset *ids) {
    struct idset dropped = {0};
    store_read_ids(store, job, ids);
    store_read_all_dropped(store, job, &dropped);
    MUST(idset_remove(ids, &dropped));
    idset_free(&dropped);
}

/* Most jobs' tasks get their first rows in order of id, so the last row tells of all the others. */
void rowless_read_fresh(struct store *store, const struct job_row *job, struct idset *fresh) {
    store_read_undropped(store, job->id, fresh);
    struct idset spent = {.step = job->scattered ? fresh->step : 1};
    struct cursor row =
        job->scattered
            ? QUERY(store, "SELECT task - span + 1, task FROM attempt WHERE job = ? ORDER BY task",
                    INTEGER(job->id))
            : QUERY(store, "SELECT 0, task FROM attempt WHERE job = ? ORDER BY task DESC LIMIT 1",
                    INTEGER(job->id));
    while (!idset_is_empty(fresh) && sql_next(&row)) {
        uint32_t first = (uint32_t)sql_integer(&row);
        MUST(idset_add(&spent, first, (uint32_t)sql_integer(&row)));
    }
    sql_done(&row);
    MUST(idset_remove(fresh, &spent));
    idset_free(&spent);
}
