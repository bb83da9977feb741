#include "proto/model/stacktree.h"

#include <stdlib.h>

#include "common/macros.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/outline.h"

static size_t size_of(const struct stacktree *tree) {
    return BUFFER_COUNT(&tree->branches, void *);
}

static struct branch *branch_at(const struct stacktree *tree, size_t position) {
    return BUFFER_ITEMS(&tree->branches, struct branch *)[position];
}

static struct list *children_of(struct stacktree *tree, struct branch *parent) {
    return parent ? &parent->children : &tree->roots;
}

/* Folders are left out, since each task may have had the program in one of its own. */
static uint64_t key_of(const struct branch *parent, const Wire__Branch *label) {
    uint64_t key = bytes_hash_number(BYTES_FIRST_HASH, parent ? parent->key : 0);
    key = bytes_hash(bytes_hash_number(key, label->kind), label->function);
    key = bytes_hash_number(bytes_hash(key, bytes_base_name(label->file)), label->line);
    return bytes_hash_number(bytes_hash(key, bytes_base_name(label->module)), label->address);
}

static ProtobufCBinaryData keep(uint8_t **room, ProtobufCBinaryData bytes) {
    ProtobufCBinaryData kept = {bytes.len, *room};
    if (bytes.len > 0)
        *room = mempcpy(*room, bytes.data, bytes.len);
    return kept;
}

/* The child of `parent` that has the label's kind, names and address, made if need be. */
static struct branch *grow(struct stacktree *tree, struct branch *parent,
                           const Wire__Branch *label) {
    uint64_t key = key_of(parent, label);
    struct branch *branch = INDEX_FIND(&tree->by_key, key, struct branch, key);
    if (branch)
        return branch;
    if (!buffer_reserve(&tree->branches, sizeof(void *)) ||
        !(branch =
              malloc(sizeof *branch + label->function.len + label->file.len + label->module.len)))
        return NULL;
    *branch = (struct branch){.key = key,
                              .parent = parent,
                              .number = (uint32_t)size_of(tree) + 1,
                              .depth = parent ? parent->depth + 1 : 0,
                              .wire = WIRE__BRANCH__INIT};
    if (!index_add(&tree->by_key, &branch->key)) {
        free(branch);
        return NULL;
    }
    uint8_t *room = branch->text;
    branch->wire.kind = label->kind;
    branch->wire.parent = parent ? parent->number : 0;
    branch->wire.function = keep(&room, label->function);
    branch->wire.file = keep(&room, label->file);
    branch->wire.module = keep(&room, label->module);
    branch->wire.line = label->line;
    branch->wire.address = label->address;
    branch->wire.inlined = label->inlined;
    buffer_append(&tree->branches, (void *)&branch, sizeof(void *));
    list_append(children_of(tree, parent), &branch->in_parent);
    return branch;
}

/* Where a task is within a runtime's function says nothing to its author. */
static Wire__Branch label_of(const Wire__Module *module, const Wire__Frame *frame,
                             bool is_runtime) {
    Wire__Branch label = WIRE__BRANCH__INIT;
    label.kind = is_runtime ? WIRE__BRANCH__KIND__RUNTIME : WIRE__BRANCH__KIND__PROGRAM;
    label.function = frame->function;
    label.inlined = frame->inlined;
    if (module)
        label.module = module->path;
    if (!is_runtime) {
        label.file = frame->file;
        label.line = frame->line;
        label.address = module && frame->function.len == 0 ? frame->address : 0;
    }
    return label;
}

static struct branch *pass(struct stacktree *tree, struct branch *parent, Wire__Branch label,
                           uint32_t id) {
    struct branch *branch = grow(tree, parent, &label);
    if (!branch || !idset_add(&branch->ids, id, id))
        return NULL;
    branch->wire.weight++;
    return branch;
}

struct branch *stacktree_add(struct stacktree *tree, const Wire__Diagnosis *diagnosis,
                             const Wire__Stack *stack, uint32_t id) {
    Wire__Branch root = WIRE__BRANCH__INIT;
    root.kind = WIRE__BRANCH__KIND__PROCESS;
    root.function = stack->program;
    struct branch *tip = pass(tree, NULL, root, id);

    struct outline outline;
    outline_draw(&outline, diagnosis, stack, OUTLINE_INWARDS);
    if (tip)
        tip->wire.folded |= stack->truncated;
    bool is_in_mpi = false;
    for (size_t i = outline.count; tip && i-- > 0;) {
        const Wire__Frame *frame = stack->frames[i];
        const Wire__Module *module = cause_module(diagnosis, frame);
        bool is_runtime = outline.kinds[i] == OUTLINE_RUNTIME || cause_is_mpi(module);
        /* A rank waits by going round MPI's libraries and the network's. A callback has lines. */
        if (is_in_mpi && (is_runtime || frame->line == 0))
            continue;
        is_in_mpi = cause_is_mpi(module);
        Wire__Branch label = label_of(module, frame, is_runtime);
        bool is_within =
            tip->wire.kind == WIRE__BRANCH__KIND__RUNTIME &&
            bytes_equal(bytes_base_name(tip->wire.module), bytes_base_name(label.module));
        if (outline.kinds[i] == OUTLINE_PROGRAM || (is_runtime && !is_within))
            tip = pass(tree, tip, label, id);
        if (tip)
            tip->wire.folded |= outline.kinds[i] == OUTLINE_RECURSION || frame->skipped > 0;
    }
    return tip;
}

static bool absorb(struct branch *branch, const Wire__Branch *other, struct error *error) {
    struct idset ids = {0};
    branch->wire.weight += other->weight;
    branch->wire.folded |= other->folded;
    bool absorbed = idset_from_wire(&ids, other->ids, error) &&
                    (idset_unite(&branch->ids, &ids) || fail_memory(error));
    idset_free(&ids);
    return absorbed;
}

bool stacktree_merge(struct stacktree *tree, const Wire__StackTree *other, struct error *error) {
    for (size_t i = 0; i < other->n_branches; i++) {
        const Wire__Branch *branch = other->branches[i];
        if (branch->parent > i || branch->ids->step != 1 || branch->ids->n_bounds == 0)
            return fail(error, ERROR_PROTOCOL, "a tree of stacks is malformed");
    }
    struct branch **own = (struct branch **)calloc(other->n_branches + 1, sizeof(void *));
    if (!own)
        return fail_memory(error);
    bool merged = true;
    for (size_t i = 0; merged && i < other->n_branches; i++) {
        const Wire__Branch *branch = other->branches[i];
        own[i + 1] = grow(tree, own[branch->parent], branch);
        merged = own[i + 1] ? absorb(own[i + 1], branch, error) : fail_memory(error);
    }
    free((void *)own);
    return merged;
}

bool stacktree_to_wire(struct stacktree *tree, Wire__StackTree *wire) {
    tree->wire_branches.size = 0;
    for (size_t i = 0; i < size_of(tree); i++) {
        struct branch *branch = branch_at(tree, i);
        void *view = &branch->wire;
        branch->wire_ids = idset_to_wire(&branch->ids);
        branch->wire.ids = &branch->wire_ids;
        if (!buffer_append(&tree->wire_branches, (void *)&view, sizeof view))
            return false;
    }
    wire__stack_tree__init(wire);
    wire->branches = BUFFER_ITEMS(&tree->wire_branches, Wire__Branch *);
    wire->n_branches = size_of(tree);
    return true;
}

struct rank {
    uint64_t tasks;
    uint32_t first;
    struct branch *branch;
};

static int compare_ranks(const void *left, const void *right) {
    const struct rank *a = left;
    const struct rank *b = right;
    if (a->tasks != b->tasks)
        return a->tasks > b->tasks ? -1 : 1;
    if (a->first != b->first)
        return a->first < b->first ? -1 : 1;
    return ASCENDING(a->branch->number, b->branch->number);
}

bool stacktree_sort(struct stacktree *tree) {
    struct rank *ranks = calloc(size_of(tree) + 1, sizeof *ranks);
    if (!ranks)
        return false;
    for (size_t i = 0; i < size_of(tree); i++) {
        struct branch *branch = branch_at(tree, i);
        ranks[i] = (struct rank){.tasks = idset_count(&branch->ids), .branch = branch};
        idset_next(&branch->ids, 0, &ranks[i].first);
    }
    qsort(ranks, size_of(tree), sizeof *ranks, compare_ranks);
    for (size_t i = 0; i < size_of(tree); i++)
        list_append(children_of(tree, ranks[i].branch->parent), &ranks[i].branch->in_parent);
    free(ranks);
    return true;
}

const struct branch *stacktree_next(const struct stacktree *tree, const struct branch *branch) {
    const struct list *children = branch ? &branch->children : &tree->roots;
    if (children->first)
        return LIST_FRONT(children, struct branch, in_parent);
    while (branch && !branch->in_parent.next)
        branch = branch->parent;
    return branch ? LIST_OWNER(branch->in_parent.next, struct branch, in_parent) : NULL;
}

/* A way that these tasks take as well is only another of their threads or processes. */
bool stacktree_is_odd(const struct branch *branch) {
    uint64_t few = idset_count(&branch->ids);
    uint64_t all = branch->parent ? idset_count(&branch->parent->ids) : 0;
    uint32_t first = 0;
    idset_next(&branch->ids, 0, &first);
    LIST_EACH (other, branch->in_parent.list, struct branch, in_parent) {
        uint64_t many = idset_count(&other->ids);
        if (many < 2 * few || 3 * many < 2 * all)
            break;
        if (!idset_contains(&other->ids, first))
            return true;
    }
    return false;
}

void stacktree_free(struct stacktree *tree) {
    index_clear(&tree->by_key);
    for (size_t i = 0; i < size_of(tree); i++) {
        idset_free(&branch_at(tree, i)->ids);
        free(branch_at(tree, i));
    }
    buffer_free(&tree->branches);
    buffer_free(&tree->wire_branches);
    tree->roots = (struct list){0};
}
