#include "client/debugger/ids.h"

#include "common/memory.h"

void ids_add(struct idset *set, const struct idset *others) {
    MUST(idset_unite(set, others));
}

void ids_remove(struct idset *set, const struct idset *others) {
    MUST(idset_remove(set, others));
}

struct idset ids_among(const struct idset *set, const struct idset *filter) {
    struct idset common = {0};
    IDS_EACH (id, set)
        MUST(!idset_contains(filter, id) || idset_add(&common, id, id));
    return common;
}

struct idset ids_without(const struct idset *set, const struct idset *unwanted) {
    struct idset rest = {0};
    ids_add(&rest, set);
    ids_remove(&rest, unwanted);
    return rest;
}

uint32_t ids_first(const struct idset *set) {
    uint32_t first = 0;
    idset_next(set, 0, &first);
    return first;
}

char *ids_text(const struct idset *set) {
    struct buffer text = {0};
    MUST(idset_format(set, &text) && buffer_format(&text, "%s", ""));
    return (char *)text.data;
}
