/* Many stacks merged from the outermost frame inwards, with the set of tasks on each branch.
 *
 * Frames merge by name and line, so it does not matter where a task's code was loaded or on which
 * machine. Trees merge too, in any order, to the same result. A zeroed tree is empty, and must not
 * be moved once it has grown. Functions without an error argument fail only for lack of memory. */
#pragma once

#include "common/index.h"
#include "common/list.h"
#include "diagnosis.pb-c.h"
#include "proto/model/idset.h"
#include "stacks.pb-c.h"

struct branch {
    uint64_t key;
    struct branch *parent; /* NULL for a root */
    struct list children;
    struct list_node in_parent;
    uint32_t number; /* in the order of growing, from 1 */
    uint32_t depth;  /* 0 for a root */
    struct idset ids;
    Wire__IdSet wire_ids;
    Wire__Branch wire;
    uint8_t text[]; /* what `wire` points to */
};

struct stacktree {
    struct list roots;
    struct buffer branches; /* struct branch *, by number */
    struct index by_key;
    struct buffer wire_branches;
};

/* Adds the outline of one of a task's stacks, under its program's name, and returns its tip. */
struct branch *stacktree_add(struct stacktree *tree, const Wire__Diagnosis *diagnosis,
                             const Wire__Stack *stack, uint32_t id);

bool stacktree_merge(struct stacktree *tree, const Wire__StackTree *other, struct error *error);

/* A view, valid until the tree changes. */
bool stacktree_to_wire(struct stacktree *tree, Wire__StackTree *wire);

/* Puts first, among siblings, the branch with the most tasks. */
bool stacktree_sort(struct stacktree *tree);

/* Depth first: the branch after this one, or the first for NULL. NULL follows the last. */
const struct branch *stacktree_next(const struct stacktree *tree, const struct branch *branch);

/* In a sorted tree: whether a few tasks turn off here from the way that most of them take. */
bool stacktree_is_odd(const struct branch *branch);

void stacktree_free(struct stacktree *tree);
