#include "agent/files/workspace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "agent/files/filling.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

enum {
    MOST_MISHAPS = 5 /* files that vanish, beyond one for each parcel */
};

struct need {
    const Wire__Parcel *parcel;
    struct cache_item *item;
};

struct workspace {
    struct agent *agent;
    char *origin; /* the submitter's directory */
    size_t depth;
    struct buffer needs;   /* struct need, in order */
    struct buffer missing; /* size_t: indices of those that may not have arrived */

    enum {
        STAGE_QUEUED, /* behind as many others as there are slots */
        STAGE_GATHERING,
        STAGE_FILLING,
        STAGE_CROWDED, /* there was no room */
        STAGE_READY,
        STAGE_FAILED,
    } stage;
    int64_t turn; /* on which it was last advanced */
    size_t mishaps;
    size_t crowd;     /* how many folders were occupied when it last found no room */
    bool last_resort; /* it is trying with the disk to itself */
    struct error failure;

    uv_work_t work;
    struct filling filling;
    char *directory;
};

static size_t need_count(const struct workspace *workspace) {
    return BUFFER_COUNT(&workspace->needs, struct need);
}

static struct need *need_at(const struct workspace *workspace, size_t index) {
    return &BUFFER_ITEMS(&workspace->needs, struct need)[index];
}

static void count(const struct workspace *workspace, int change) {
    struct yard *yard = &workspace->agent->yard;
    if (workspace->stage == STAGE_FILLING)
        yard->filling += (size_t)change;
    if (workspace->stage == STAGE_READY)
        yard->occupied += (size_t)change;
}

static void let_go(struct workspace *workspace) {
    for (size_t i = 0; i < need_count(workspace); i++)
        cache_let_go(need_at(workspace, i)->item);
    buffer_free(&workspace->needs);
    buffer_free(&workspace->missing);
}

static void enter(struct workspace *workspace, int stage) {
    count(workspace, -1);
    workspace->stage = stage;
    count(workspace, 1);
    if (stage >= STAGE_READY)
        let_go(workspace);
}

struct workspace *workspace_new(struct agent *agent, const char *directory, size_t depth) {
    struct workspace *workspace = NEW(struct workspace);
    *workspace = (struct workspace){.agent = agent, .origin = must_copy(directory), .depth = depth};
    return workspace;
}

void workspace_add(struct workspace *workspace, const Wire__Cargo *cargo, uint64_t job) {
    for (size_t i = 0; cargo && i < cargo->n_parcels; i++) {
        const Wire__Parcel *parcel = cargo->parcels[i];
        struct content content = {0};
        content_from_wire(&content, parcel->digest, parcel->size);
        struct need need = {parcel, cache_hold(workspace->agent, &content)};
        need.item->shared_by = job ?: need.item->shared_by;
        ProtobufCBinaryData path = parcel->path;
        size_t climb = cargo_path_climb(&path);
        workspace->depth = MAX(workspace->depth, climb);
        MUST(buffer_append(&workspace->missing, &(size_t){need_count(workspace)}, sizeof(size_t)) &&
             buffer_append(&workspace->needs, &need, sizeof need));
    }
}

static void clear_away(struct workspace *workspace) {
    yard_remove(workspace->agent, workspace->filling.root);
    filling_free(&workspace->filling);
}

void workspace_free(struct workspace *workspace) {
    if (!workspace)
        return;
    if (workspace->stage == STAGE_FILLING) {
        workspace->filling.stop = true;
        return;
    }
    enter(workspace, STAGE_FAILED);
    clear_away(workspace);
    free(workspace->origin);
    free(workspace->directory);
    free(workspace);
}

/* ---- Setbacks */

static void gather_again(struct workspace *workspace) {
    workspace->missing.size = 0;
    for (size_t i = 0; i < need_count(workspace); i++)
        MUST(buffer_append(&workspace->missing, &i, sizeof i));
    enter(workspace, STAGE_GATHERING);
}

/* `cause` is the errno behind workspace->failure. */
static void suffer(struct workspace *workspace, int cause) {
    struct agent *agent = workspace->agent;
    bool is_full = cause == ENOSPC || cause == EDQUOT;
    bool was_alone = workspace->last_resort && agent->yard.occupied + agent->yard.filling == 0;
    if (is_full && !was_alone) {
        workspace->crowd = agent->yard.occupied;
        cache_empty(agent);
        enter(workspace, STAGE_CROWDED);
    } else if (cause == ENOENT && workspace->mishaps++ < need_count(workspace) + MOST_MISHAPS) {
        gather_again(workspace);
    } else {
        if (is_full)
            fail(&workspace->failure, ERROR_STORAGE,
                 "%s (start the agent with TMPDIR set to somewhere with more room)",
                 workspace->failure.message);
        enter(workspace, STAGE_FAILED);
    }
}

/* A disk that is full even so is no fault of this task's. */
static void await_room(struct workspace *workspace) {
    struct agent *agent = workspace->agent;
    const struct yard *yard = &agent->yard;
    if (yard->filling + yard->removals > 0 || yard->occupied >= MAX(workspace->crowd, 1))
        return;
    workspace->last_resort = yard->occupied == 0;
    if (workspace->last_resort && !scratch_is_writable(&agent->scratch))
        agent_pause(agent, workspace->failure.message);
    else
        gather_again(workspace);
}

/* ---- Filling */

static void fill(uv_work_t *work) {
    filling_run(&CONTAINER_OF(work, struct workspace, work)->filling);
}

static void on_filled(uv_work_t *work, UNUSED int status) {
    struct workspace *workspace = CONTAINER_OF(work, struct workspace, work);
    struct filling *filling = &workspace->filling;
    enter(workspace, STAGE_GATHERING);
    if (filling->stop) { /* it was freed meanwhile */
        workspace_free(workspace);
    } else if (!filling->failure.code) {
        workspace->directory =
            must_format("%s%s%s", filling->root, filling->inner[0] ? "/" : "", filling->inner);
        enter(workspace, STAGE_READY);
    } else {
        for (size_t i = 0; filling->spoilt && i < need_count(workspace); i++)
            cache_spoil(need_at(workspace, i)->item, filling->spoilt);
        int cause = filling->spoilt ? ENOENT : filling->cause;
        fail(&workspace->failure, filling->failure.code, "its files cannot be put in %s: %s",
             workspace->agent->yard.folder, filling->failure.message);
        clear_away(workspace);
        suffer(workspace, cause);
    }
}

/* The last `depth` names of a path, with "_" for each that it lacks. */
static char *last_names(const char *path, size_t depth) {
    struct buffer names = {0};
    for (size_t i = 0; i < depth; i++)
        MUST(buffer_format(&names, "_/"));
    char *tidy = must_copy(path);
    cargo_path_tidy(tidy);
    ProtobufCBinaryData descent = bytes_of_text(tidy);
    cargo_path_climb(&descent);
    MUST(buffer_format(&names, "%.*s%s", BYTES_TEXT(descent), descent.len ? "/" : ""));
    size_t start = names.size;
    for (size_t i = 0; i < depth; i++)
        for (start--; start > 0 && names.data[start - 1] != '/';)
            start--;
    char *inner = must_copy((char *)names.data + start);
    cargo_path_tidy(inner);
    buffer_free(&names);
    free(tidy);
    return inner;
}

static void begin_filling(struct workspace *workspace) {
    struct filling *filling = &workspace->filling;
    for (size_t i = 0; i < need_count(workspace); i++) {
        const struct cache_item *item = need_at(workspace, i)->item;
        if (!item->path || item->arrival) { /* another workspace has found it spoilt */
            gather_again(workspace);
            agent_wake_by(workspace->agent, workspace->agent->now);
            return;
        }
    }
    filling->root = yard_new_path(workspace->agent);
    filling->inner = last_names(workspace->origin, workspace->depth);
    for (size_t i = 0; i < need_count(workspace); i++) {
        const struct need *need = need_at(workspace, i);
        filling_add(filling, need->parcel, need->item->path, need->item->modified);
    }
    enter(workspace, STAGE_FILLING);
    uv_queue_work(workspace->agent->loop, &workspace->work, fill, on_filled);
}

/* ---- Gathering */

static void gather(struct workspace *workspace, uint64_t assignment) {
    size_t *missing = BUFFER_ITEMS(&workspace->missing, size_t);
    for (size_t i = 0; i < BUFFER_COUNT(&workspace->missing, size_t);) {
        const struct need *need = need_at(workspace, missing[i]);
        switch (cache_want(need->item, assignment, workspace->stage == STAGE_GATHERING)) {
        case CACHE_PRESENT:
            workspace->missing.size -= sizeof(size_t);
            missing[i] = missing[BUFFER_COUNT(&workspace->missing, size_t)];
            break;
        case CACHE_COMING:
            i++;
            break;
        case CACHE_LATER:
            return;
        case CACHE_FAILED:
            fail(&workspace->failure, need->item->failure.code, "cannot receive %.*s: %s",
                 BYTES_TEXT(need->parcel->path.len ? need->parcel->path : bytes_of_text(".")),
                 need->item->failure.message);
            suffer(workspace, need->item->cause);
            agent_wake_by(workspace->agent, workspace->agent->now);
            return;
        }
    }
}

/* Counting afresh on each turn keeps one that nobody is waiting for from holding up the rest. */
static void admit(struct workspace *workspace) {
    struct agent *agent = workspace->agent;
    struct yard *yard = &agent->yard;
    if (yard->turn != agent->now)
        yard->admitted = 0;
    if (workspace->stage == STAGE_QUEUED && yard->admitted < agent->ledger.slots)
        enter(workspace, STAGE_GATHERING);
    yard->admitted += workspace->turn != agent->now && workspace->stage > STAGE_QUEUED &&
                      workspace->stage < STAGE_READY;
    yard->turn = workspace->turn = agent->now;
}

enum workspace_state workspace_advance(struct workspace *workspace, uint64_t assignment,
                                       struct error *error) {
    admit(workspace);
    if (workspace->stage == STAGE_CROWDED)
        await_room(workspace);
    if (workspace->stage <= STAGE_GATHERING)
        gather(workspace, assignment);
    if (workspace->stage == STAGE_GATHERING && workspace->missing.size == 0)
        begin_filling(workspace);
    if (workspace->stage == STAGE_FAILED)
        fail_as(error, &workspace->failure);
    return workspace->stage == STAGE_READY    ? WORKSPACE_READY
           : workspace->stage == STAGE_FAILED ? WORKSPACE_FAILED
                                              : WORKSPACE_PENDING;
}

char *workspace_directory(const struct workspace *workspace) {
    return workspace->directory;
}

const char *workspace_root(const struct workspace *workspace) {
    return workspace->directory ? workspace->filling.root : NULL;
}
