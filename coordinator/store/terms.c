/* Tasks' terms, on their way to the core. They are kept apart from the records, which may be large
 * and mostly have none, so that a job is admitted and restored without reading those. */
#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/model/codec.h"

void store_add_terms(struct store *store, uint64_t job, uint32_t task, const Wire__Record *record) {
    if (!record->needs && record->n_after == 0)
        return;
    Wire__Record terms = WIRE__RECORD__INIT;
    terms.needs = record->needs;
    terms.after = record->after;
    terms.n_after = record->n_after;
    struct buffer packed = {0};
    MUST(codec_pack(&terms, &packed));
    EXECUTE(store, "INSERT INTO terms VALUES (?, ?, ?)", INTEGER(job), INTEGER(task),
            BLOB(packed.data, packed.size));
    buffer_free(&packed);
}

static Wire__Record *unpack(struct cursor *row) {
    ProtobufCBinaryData packed = sql_blob(row);
    Wire__Record *record = codec_unpack(&wire__record__descriptor, packed.data, packed.len);
    if (!record)
        sql_damaged(row->store, "a task's terms cannot be read");
    return record;
}

Wire__Record *store_unpack_terms(struct store *store, uint64_t job, uint32_t task) {
    struct cursor row = QUERY(store, "SELECT packed FROM terms WHERE job = ? AND task = ?",
                              INTEGER(job), INTEGER(task));
    Wire__Record *record = sql_next(&row) ? unpack(&row) : NULL;
    sql_done(&row);
    return record;
}

void store_each_terms(struct store *store, uint64_t job, const struct idset *ids,
                      bool (*visit)(void *, uint32_t, const Wire__Record *), void *context) {
    uint32_t first;
    if (!idset_next(ids, 0, &first))
        return;
    struct cursor row =
        QUERY(store, "SELECT task, packed FROM terms WHERE job = ? AND task >= ? ORDER BY task",
              INTEGER(job), INTEGER(first));
    while (sql_next(&row)) {
        uint32_t task = (uint32_t)sql_integer(&row);
        Wire__Record *record = idset_contains(ids, task) ? unpack(&row) : NULL;
        if (record && !visit(context, task, record))
            sql_done(&row);
        codec_free(record);
    }
}

struct admission {
    struct store *store;
    struct core *core;
    uint64_t job;
    const struct idset *fresh; /* tasks that are known to wait, or NULL */
    bool is_forgiving;         /* whatever has not succeeded is to run again */
    struct idset with_terms;
    struct buffer states;

    bool has_read_dropped;
    struct idset dropped; /* tasks that were cancelled. A job with stranded ones takes no more */
};

static Wire__State state_of(struct admission *admission, uint32_t task) {
    if (admission->fresh && idset_contains(admission->fresh, task))
        return WIRE__STATE__WAITING;
    Wire__State state = attempts_outcome(admission->store, admission->job, task);
    if (admission->is_forgiving)
        return state == WIRE__STATE__SUCCEEDED ? state : WIRE__STATE__WAITING;
    if (!admission->has_read_dropped)
        store_read_dropped(admission->store, admission->job, WIRE__STATE__CANCELLED,
                           &admission->dropped);
    admission->has_read_dropped = true;
    return idset_contains(&admission->dropped, task) ? WIRE__STATE__CANCELLED : state;
}

/* Valid until the next. */
static struct terms resolve(struct admission *admission, const Wire__Record *record) {
    admission->states.size = 0;
    for (size_t i = 0; i < record->n_after; i++) {
        Wire__State state = state_of(admission, record->after[i]);
        MUST(buffer_append(&admission->states, &state, sizeof state));
    }
    return (struct terms){record->needs, record->after,
                          BUFFER_ITEMS(&admission->states, Wire__State), record->n_after};
}

static bool admit_task(void *context, uint32_t task, const Wire__Record *record) {
    struct admission *admission = context;
    struct terms terms = resolve(admission, record);
    core_admit_task(admission->core, admission->job, task, &terms);
    MUST(idset_add(&admission->with_terms, task, task));
    return true;
}

static void admit_all(struct admission admission, struct idset *ids) {
    uint32_t first = 0;
    idset_next(ids, 0, &first);
    core_note_record_size(admission.core, admission.job,
                          store_largest_record(admission.store, admission.job, first));
    admission.fresh = ids;
    admission.with_terms.step = ids->step;
    store_each_terms(admission.store, admission.job, ids, admit_task, &admission);
    MUST(idset_remove(ids, &admission.with_terms));
    core_admit_plain(admission.core, admission.job, ids);
    idset_free(&admission.with_terms);
    idset_free(&admission.dropped);
    buffer_free(&admission.states);
}

void store_admit_tasks(struct store *store, struct core *core, uint64_t job, struct idset *ids) {
    admit_all((struct admission){store, core, job, .is_forgiving = false}, ids);
}

void store_readmit_tasks(struct store *store, struct core *core, uint64_t job, struct idset *ids) {
    admit_all((struct admission){store, core, job, .is_forgiving = true}, ids);
}

void store_admit_row(struct store *store, struct core *core, const struct attempt_row *row,
                     void (*admit)(struct core *, const struct attempt_row *,
                                   const struct terms *)) {
    struct admission admission = {store, core, row->job, .is_forgiving = true};
    bool may_have_terms = core_job(core, row->job)->scattered;
    Wire__Record *record = may_have_terms ? store_unpack_terms(store, row->job, row->task) : NULL;
    struct terms terms = record ? resolve(&admission, record) : (struct terms){0};
    admit(core, row, record ? &terms : NULL);
    codec_free(record);
    buffer_free(&admission.states);
}
