/* The core's rows, on their way into the store and back out of it. */
#include "coordinator/store/sql.h"
#include "proto/model/codec.h"

static void write_agent(struct store *store, const struct agent_row *row) {
    EXECUTE(store, "REPLACE INTO agent VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            INTEGER(row->incarnation), TEXT(row->name), TEXT(row->host), INTEGER(row->pid),
            INTEGER(row->slots), INTEGER(row->lease), INTEGER(row->debug), INTEGER(row->draining),
            INTEGER(row->gpus), INTEGER(row->memory), BLOB(row->tags.data, row->tags.len),
            INTEGER(row->deadline), INTEGER(row->seat));
}

void store_apply(struct store *store, const struct effects *effects) {
    BUFFER_EACH (departure, &effects->departures, const struct departure)
        EXECUTE(store, "DELETE FROM agent WHERE incarnation = ?", INTEGER(departure->incarnation));
    BUFFER_EACH (row, &effects->agents, const struct agent_row *)
        write_agent(store, *row);
    BUFFER_EACH (row, &effects->jobs, const struct job_row *)
        store_write_job(store, *row);
    BUFFER_EACH (drop, &effects->drops, const struct drop)
        rowless_apply(store, drop);
    attempts_write_all(store, &effects->attempts);
}

struct restoration {
    struct store *store;
    struct core *core;
};

static void restore_agents(struct store *store, struct core *core) {
    struct cursor cursor = QUERY(store, "SELECT * FROM agent");
    while (sql_next(&cursor)) {
        struct agent_row row;
        row.incarnation = (uint64_t)sql_integer(&cursor);
        row.name = sql_text(&cursor);
        row.host = sql_text(&cursor);
        row.pid = (uint32_t)sql_integer(&cursor);
        row.slots = (uint32_t)sql_integer(&cursor);
        row.lease = sql_integer(&cursor);
        row.debug = sql_integer(&cursor);
        row.draining = sql_integer(&cursor);
        row.gpus = (uint32_t)sql_integer(&cursor);
        row.memory = (uint64_t)sql_integer(&cursor);
        row.tags = sql_blob(&cursor);
        row.deadline = sql_integer(&cursor);
        row.seat = (uint64_t)sql_integer(&cursor);
        core_restore_agent(core, &row);
    }
}

static bool restore_job(void *context, const struct job_entry *entry) {
    const struct restoration *restoration = context;
    Wire__Spec *spec = store_unpack_spec(restoration->store, entry->row.id);
    if (!spec)
        return false;
    struct idset fresh = {0};
    core_restore_job(restoration->core, &entry->row, spec);
    rowless_read_fresh(restoration->store, &entry->row, &fresh);
    store_admit_tasks(restoration->store, restoration->core, entry->row.id, &fresh);
    codec_free(spec);
    return true;
}

static bool restore_attempt(void *context, const struct attempt_row *row) {
    const struct restoration *restoration = context;
    store_admit_row(restoration->store, restoration->core, row, core_restore_attempt);
    return true;
}

void store_restore(struct store *store, struct core *core) {
    restore_agents(store, core);
    jobs_each_unfinished(store, restore_job, &(struct restoration){store, core});
    attempts_each_open(store, restore_attempt, &(struct restoration){store, core});
}
