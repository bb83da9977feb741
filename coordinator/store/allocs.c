#include "coordinator/store/allocs.h"

#include <stdio.h>

#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/model/alloc_spec.h"
#include "proto/model/codec.h"

uint64_t store_add_alloc(struct store *store, const Wire__AllocSpec *spec) {
    struct buffer packed = {0};
    MUST(codec_pack(spec, &packed));
    EXECUTE(store, "INSERT INTO alloc VALUES (NULL, ?, 0, 0, NULL, 0, 0, 0, 0)",
            BLOB(packed.data, packed.size));
    buffer_free(&packed);
    return NUMBER(store, "SELECT max(id) FROM alloc");
}

void store_write_alloc(struct store *store, const struct alloc *alloc) {
    const struct shape *shape = &alloc->shape;
    EXECUTE(store,
            "UPDATE alloc SET state = ?, failures = ?, message = ?,"
            " nodes = ?, slots = ?, gpus = ?, memory = ? WHERE id = ?",
            INTEGER(alloc->state), INTEGER(alloc->failures), TEXT(alloc->message),
            INTEGER(shape->nodes), INTEGER(shape->slots), INTEGER(shape->gpus),
            INTEGER(shape->memory), INTEGER(alloc->id));
    EXECUTE(store, "DELETE FROM batch_job WHERE alloc = ?", INTEGER(alloc->id));
    LIST_EACH (job, &alloc->jobs, struct batch_job, in_alloc)
        EXECUTE(store, "INSERT INTO batch_job VALUES (?, ?, ?, ?, ?, ?)", INTEGER(alloc->id),
                INTEGER(job->key), TEXT(job->id), INTEGER(job->has_connected),
                INTEGER(job->has_worked), INTEGER(job->is_ending));
}

void store_delete_alloc(struct store *store, uint64_t id) {
    EXECUTE(store, "DELETE FROM batch_job WHERE alloc = ?", INTEGER(id));
    EXECUTE(store, "DELETE FROM alloc WHERE id = ?", INTEGER(id));
}

static void read_jobs(struct store *store, struct alloc *alloc) {
    struct cursor row = QUERY(store,
                              "SELECT key, id, has_connected, has_worked, is_ending FROM batch_job"
                              " WHERE alloc = ? ORDER BY rowid",
                              INTEGER(alloc->id));
    while (sql_next(&row)) {
        struct batch_job *job = alloc_add_job(alloc, (uint64_t)sql_integer(&row));
        snprintf(job->id, sizeof job->id, "%s", sql_text(&row));
        job->has_connected = sql_integer(&row);
        job->has_worked = sql_integer(&row);
        job->is_ending = sql_integer(&row);
    }
}

void store_read_allocs(struct store *store, const char *farm, struct list *allocs) {
    struct cursor row = QUERY(store, "SELECT id, spec, state, failures, message,"
                                     " nodes, slots, gpus, memory FROM alloc ORDER BY id");
    while (sql_next(&row)) {
        uint64_t id = (uint64_t)sql_integer(&row);
        ProtobufCBinaryData packed = sql_blob(&row);
        Wire__AllocSpec *spec =
            codec_unpack(&wire__alloc_spec__descriptor, packed.data, packed.len);
        uint64_t state = (uint64_t)sql_integer(&row);
        if (!spec || !alloc_spec_check(spec, NULL) || state > WIRE__ALLOC__STATE__REMOVING) {
            codec_free(spec);
            sql_damaged(store, "an alloc is malformed");
            sql_done(&row);
            return;
        }
        struct alloc *alloc = alloc_new(farm, id, spec);
        alloc->state = (Wire__Alloc__State)state;
        alloc->failures = (uint32_t)sql_integer(&row);
        alloc->message = must_copy(sql_text(&row));
        alloc->shape.nodes = (uint32_t)sql_integer(&row);
        alloc->shape.slots = (uint32_t)sql_integer(&row);
        alloc->shape.gpus = (uint32_t)sql_integer(&row);
        alloc->shape.memory = (uint64_t)sql_integer(&row);
        read_jobs(store, alloc);
        alloc->changed = false;
        list_append(allocs, &alloc->in_allocator);
    }
}
