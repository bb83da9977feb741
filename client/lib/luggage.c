#include "client/lib/luggage.h"

#include <argz.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/job.h"
#include "client/lib/record.h"
#include "client/lib/task.h"
#include "common/file.h"
#include "common/macros.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

struct wish {
    size_t record; /* its index in the roster */
    size_t path;   /* where that starts in task_paths */
};

/* ---- Setters */

static bool check_text(const char *text, const char *noun, struct error *error) {
    if (!text || !text[0])
        return fail(error, ERROR_INVALID, "a %s is empty", noun);
    return strlen(text) < PATH_MAX ||
           fail(error, ERROR_LIMIT, "the %s '%.100s...' is too long", noun, text);
}

static bool check_pattern(const char *pattern, struct error *error) {
    return check_text(pattern, "pattern to fetch", error) &&
           (pattern[0] != '/' ||
            fail(error, ERROR_INVALID,
                 "cannot fetch %.200s: a pattern is relative to the task's directory", pattern));
}

static bool note_path(struct buffer *paths, const char *path, struct error *error) {
    return check_text(path, "path to send", error) &&
           (buffer_append_string(paths, path) || fail_memory(error));
}

int halter_job_add_send(halter_job *job, const char *path) {
    struct draft *draft = draft_edit(job);
    if (draft)
        job->luggage.is_used |= note_path(&job->luggage.paths, path, &draft->mistake);
    return draft_outcome(job);
}

int halter_job_add_fetch(halter_job *job, const char *pattern) {
    struct draft *draft = draft_edit(job);
    if (draft && check_pattern(pattern, &draft->mistake))
        job->luggage.is_used |=
            manifest_add_pattern(&job->luggage.shared.manifest, pattern, &draft->mistake);
    return draft_outcome(job);
}

static struct draft *draft_of(const halter_task *task) {
    return record_outcome(task) == HALTER_OK ? task->job->draft ?: task->job->sequel : NULL;
}

int halter_task_add_send(halter_task *task, const char *path) {
    struct draft *draft = draft_of(task);
    if (draft) {
        struct luggage *luggage = &task->job->luggage;
        struct wish wish = {task->id - draft->first_id, luggage->task_paths.size};
        luggage->is_used |=
            note_path(&luggage->task_paths, path, &draft->mistake) &&
            (buffer_append(&luggage->wishes, &wish, sizeof wish) || fail_memory(&draft->mistake));
    }
    return record_outcome(task);
}

int halter_task_add_fetch(halter_task *task, const char *pattern) {
    struct draft *draft = draft_of(task);
    if (!draft || !check_pattern(pattern, &draft->mistake))
        return record_outcome(task);
    ProtobufCBinaryData fetch = bytes_of_text(pattern);
    Wire__Cargo cargo = WIRE__CARGO__INIT;
    cargo.fetch = &fetch;
    cargo.n_fetch = 1;
    Wire__Record more = WIRE__RECORD__INIT;
    more.cargo = &cargo;
    task->job->luggage.is_used = true;
    return record_amend(task, &more);
}

/* ---- What all the tasks share */

static const char *next_path(const struct luggage *luggage, const char *path) {
    return argz_next((const char *)luggage->paths.data, luggage->paths.size, path);
}

static bool varies(const char *path) {
    return path && strstr(path, "{}");
}

static Wire__Cargo *shared_cargo(struct luggage *luggage) {
    if (luggage->adopted)
        return luggage->adopted->cargo;
    Wire__Cargo *cargo = &luggage->shared.manifest.cargo;
    bool is_empty = !manifest_cargo(&luggage->shared.manifest);
    cargo->has_in_place = cargo->in_place = luggage->in_place;
    cargo->varying = BUFFER_ITEMS(&luggage->varying, char *);
    cargo->n_varying = BUFFER_COUNT(&luggage->varying, char *);
    return is_empty && !luggage->in_place && cargo->n_varying == 0 ? NULL : cargo;
}

static bool is_private_for_all(struct luggage *luggage) {
    return luggage->paths.size > 0 || cargo_is_private(shared_cargo(luggage), NULL, false);
}

static bool pack_shared(struct luggage *luggage, struct draft *draft, const char *directory) {
    struct error *error = &draft->mistake;
    const char *program = draft->arguments.size > 0 ? (const char *)draft->arguments.data : NULL;
    if (!(luggage->directory = strdup(directory)))
        return fail_memory(error);
    luggage->in_place = draft->directory != NULL;
    for (const char *path = NULL; (path = next_path(luggage, path));) {
        if (!varies(path) && !layout_add(&luggage->shared, &luggage->stock, directory, path, error))
            return false;
        if (varies(path) && draft->spec.open &&
            !buffer_append(&luggage->varying, (const void *)&path, sizeof path))
            return fail_memory(error);
    }
    if (program && !varies(program) && is_private_for_all(luggage))
        layout_add_program(&luggage->shared, &luggage->stock, directory, program, error);
    else if (program && !(luggage->program = strdup(program)))
        fail_memory(error);
    draft->spec.cargo = shared_cargo(luggage);
    return !error->code;
}

/* Gives a handle that did not submit its job what pack_shared left in the one that did. */
static bool adopt(struct luggage *luggage, Wire__Spec *spec, const struct draft *sequel) {
    luggage->adopted = spec;
    luggage->is_used |= spec->cargo != NULL;
    bool done = true;
    for (size_t i = 0; done && spec->cargo && i < spec->cargo->n_varying; i++)
        done = note_path(&luggage->paths, spec->cargo->varying[i], NULL);
    const char *program = spec->has_arguments ? (const char *)spec->arguments.data : NULL;
    if (done && program && (varies(program) || !is_private_for_all(luggage)))
        done = (luggage->program = strdup(program));
    bool is_here = !sequel->origin.own_directory && access(spec->directory, X_OK) == 0;
    const char *own = sequel->origin.own_directory ?: sequel->origin.directory ?: ".";
    return done && (luggage->directory = strdup(is_here ? spec->directory : own));
}

bool luggage_recall(halter_job *job, struct error *error) {
    if (job->luggage.directory || job->luggage.adopted)
        return true;
    Wire__Spec *spec = request_spec(job->client, job->id, NEED_STARTED, error);
    if (spec && !adopt(&job->luggage, spec, job->sequel))
        fail_memory(&job->sequel->mistake);
    return spec != NULL;
}

/* ---- What is particular to one */

struct packing {
    struct luggage *luggage;
    struct draft *draft;
    const struct wish *wish; /* the next, up to `last_wish` */
    const struct wish *last_wish;

    const char *directory; /* of the task in hand */
    const char *input;
    struct layout layout;
};

typedef bool layout_adder(struct layout *, struct stock *, const char *, const char *,
                          struct error *);

static bool add_expanded(struct packing *packing, layout_adder *add, const char *directory,
                         const char *path) {
    struct error *error = &packing->draft->mistake;
    struct buffer expanded = {0};
    bool added =
        spec_expand((ProtobufCBinaryData){strlen(path) + 1, (uint8_t *)path}, packing->input,
                    &expanded, error) &&
        add(&packing->layout, &packing->luggage->stock, directory, (char *)expanded.data, error);
    buffer_free(&expanded);
    return added;
}

/* An adopted job's files cannot be looked at, and a program that is not here may be among them. */
static bool add_program_if_here(struct layout *layout, struct stock *stock, const char *directory,
                                const char *program, struct error *error) {
    char path[PATH_MAX];
    return (file_join(path, directory, program, NULL) && access(path, F_OK) != 0) ||
           layout_add_program(layout, stock, directory, program, error);
}

static bool lay_out(struct packing *packing, size_t index, const Wire__Record *record) {
    struct luggage *luggage = packing->luggage;
    bool going = true;
    for (const char *path = NULL; going && (path = next_path(luggage, path));)
        going = !varies(path) || add_expanded(packing, layout_add, luggage->directory, path);
    for (; going && packing->wish < packing->last_wish && packing->wish->record == index;
         packing->wish++)
        going = add_expanded(packing, layout_add, packing->directory,
                             (char *)luggage->task_paths.data + packing->wish->path);

    const char *program = record->has_arguments ? (char *)record->arguments.data : luggage->program;
    bool is_private = packing->layout.placements.size > 0 ||
                      cargo_is_private(shared_cargo(luggage), record->cargo, record->directory);
    bool is_opaque =
        luggage->adopted && luggage->adopted->cargo && luggage->adopted->cargo->n_parcels > 0;
    return going &&
           (!program || record->call || !is_private ||
            add_expanded(packing, is_opaque ? add_program_if_here : layout_add_program,
                         record->has_arguments ? packing->directory : luggage->directory, program));
}

static bool pack_task(struct packing *packing, size_t index, uint32_t id) {
    struct draft *draft = packing->draft;
    bool is_new = index == roster_count(&draft->roster);
    Wire__Record more = WIRE__RECORD__INIT;
    Wire__Record *record = is_new ? NULL : roster_unpack(&draft->roster, index);
    if (!is_new && !record)
        return fail_memory(&draft->mistake);
    struct spec_id room;
    packing->input = spec_input(&draft->spec, record, id, &room);
    if (record && record->directory && !draft->origin.own_directory)
        packing->directory = record->directory;
    packing->layout = (struct layout){.base = &packing->luggage->shared};
    bool packed = lay_out(packing, index, record ?: &more);
    more.cargo = manifest_cargo(&packing->layout.manifest);
    packed = packed && cargo_check(more.cargo, &draft->mistake) &&
             (!(is_new || more.cargo) || roster_put(&draft->roster, index, &more) ||
              fail_memory(&draft->mistake));
    layout_free(&packing->layout);
    codec_free(record);
    return packed;
}

static int compare_wishes(const void *one, const void *other) {
    const struct wish *left = one;
    const struct wish *right = other;
    if (left->record != right->record)
        return left->record < right->record ? -1 : 1;
    return ASCENDING(left->path, right->path);
}

/* An array has no records, unless its tasks are sent different files. */
static size_t count_records(const struct luggage *luggage, const struct draft *draft) {
    bool differ = varies(luggage->program);
    for (const char *path = NULL; (path = next_path(luggage, path));)
        differ = differ || varies(path);
    return MAX(roster_count(&draft->roster), differ ? idset_count(&draft->ids) : 0);
}

static bool pack_tasks(struct luggage *luggage, struct draft *draft) {
    struct packing packing = {.luggage = luggage, .draft = draft};
    size_t wishes = BUFFER_COUNT(&luggage->wishes, struct wish);
    if (wishes > 0) {
        qsort(luggage->wishes.data, wishes, sizeof(struct wish), compare_wishes);
        packing.wish = BUFFER_ITEMS(&luggage->wishes, struct wish);
        packing.last_wish = packing.wish + wishes;
    }
    size_t count = count_records(luggage, draft);
    uint64_t from = 0;
    bool packed = true;
    for (size_t i = draft->records_sent + draft->records_in_doubt; packed && i < count; i++) {
        uint32_t id = 0; /* which only an array's tasks have any use for */
        idset_next(&draft->ids, from, &id);
        from = (uint64_t)id + 1;
        packing.directory = luggage->directory;
        packed = pack_task(&packing, i, id);
    }
    buffer_free(&luggage->wishes);
    buffer_free(&luggage->task_paths);
    return packed;
}

bool luggage_pack(halter_job *job, struct draft *draft, const char *directory,
                  struct error *error) {
    struct luggage *luggage = &job->luggage;
    if (directory && !luggage->directory && (luggage->is_used || draft->spec.open))
        pack_shared(luggage, draft, draft->origin.own_directory ?: directory);
    if (luggage->is_used && !draft->mistake.code)
        pack_tasks(luggage, draft);
    return draft_check(draft, error);
}

void luggage_free(struct luggage *luggage) {
    buffer_free(&luggage->paths);
    buffer_free(&luggage->task_paths);
    buffer_free(&luggage->wishes);
    stock_free(&luggage->stock);
    layout_free(&luggage->shared);
    buffer_free(&luggage->varying);
    codec_free(luggage->adopted);
    free(luggage->directory);
    free(luggage->program);
}
