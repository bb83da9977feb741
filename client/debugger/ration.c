#include "client/debugger/ration.h"

#include "client/debugger/ids.h"
#include "client/debugger/leg.h"
#include "common/memory.h"

/* The tasks that have the same in store. */
struct ration {
    uint64_t hits;
    bool deletes;
    struct idset ids;
};

static struct ration *ration_at(const struct buffer *rations, size_t index) {
    return index < BUFFER_COUNT(rations, struct ration)
               ? BUFFER_ITEMS(rations, struct ration) + index
               : NULL;
}

static void file(struct buffer *rations, const struct idset *ids, uint64_t hits, bool deletes) {
    if (hits == 0 || idset_is_empty(ids))
        return;
    struct ration *ration;
    size_t i = 0;
    while ((ration = ration_at(rations, i)) && (ration->hits != hits || ration->deletes != deletes))
        i++;
    MUST(ration ||
         buffer_append(rations, &(struct ration){hits, .deletes = deletes}, sizeof *ration));
    ids_add(&ration_at(rations, i)->ids, ids);
}

void ration_set(struct point *point, const struct idset *ids, uint64_t hits, bool deletes) {
    struct ration *ration;
    for (size_t i = 0; (ration = ration_at(&point->rations, i)); i++)
        ids_remove(&ration->ids, ids);
    file(&point->rations, ids, hits, deletes);
}

static void end(struct engine *engine, struct point *point, const struct idset *ids, bool deletes) {
    int32_t number = (int32_t)point->number;
    legs_send(engine, deletes ? ORDER(DELETE, .number = number) : ORDER(DISABLE, .number = number),
              ids);
    if (deletes)
        ids_remove(&point->ids, ids);
    else
        ids_add(&point->disabled, ids);
}

void ration_spend(struct engine *engine, struct point *point, const struct idset *ids) {
    struct buffer left = {0};
    struct ration *ration;
    for (size_t i = 0; (ration = ration_at(&point->rations, i)); i++) {
        struct idset spenders = ids_among(ids, &ration->ids);
        ids_remove(&ration->ids, &spenders);
        file(&left, &ration->ids, ration->hits, ration->deletes);
        file(&left, &spenders, ration->hits - 1, ration->deletes);
        if (ration->hits == 1)
            end(engine, point, &spenders, ration->deletes);
        idset_free(&spenders);
    }
    rations_free(point);
    point->rations = left;
}

void rations_free(struct point *point) {
    struct ration *ration;
    for (size_t i = 0; (ration = ration_at(&point->rations, i)); i++)
        idset_free(&ration->ids);
    buffer_free(&point->rations);
}
