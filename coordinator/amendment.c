#include "coordinator/amendment.h"

#include "common/memory.h"
#include "coordinator/store/contents.h"
#include "proto/model/bytes.h"
#include "proto/model/cargo.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

static bool has_private_folders(struct store *store, uint64_t job, const Wire__Spec *spec) {
    return cargo_is_private(spec->cargo, NULL, false) || store_has_task_claims(store, job) ||
           (spec->hosting && store_has_calls(store, job));
}

static const char *find_fixed_field(struct store *store, uint64_t job, const Wire__Spec *spec,
                                    const Wire__Spec *changes) {
    const Wire__Hosting *hosting = changes->hosting;
    const struct {
        bool is_changed;
        const char *what;
    } fields[] = {
        {changes->name != NULL, "name"},
        {changes->has_arguments || changes->has_array || changes->has_records, "tasks"},
        {changes->has_stdin_size, "stdin"},
        {changes->n_limits > 0, "resource limits"},
        {changes->n_after > 0, "place after other jobs"},
        {changes->has_open, "being open"},
        {changes->cargo != NULL, "files"},
        {changes->directory && has_private_folders(store, job, spec),
         "directory, since it runs tasks in private folders"},
        {changes->has_ranks || changes->has_foreign, "ranks"},
        {hosting && !spec->hosting, "hosts, since it has no calls"},
        {hosting && (hosting->cargo || hosting->program || hosting->libraries || hosting->shared),
         "worker program"},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].is_changed)
            return fields[i].what;
    return NULL;
}

/* Of two packed messages end to end, the second's fields prevail. */
Wire__Spec *amendment_apply(struct store *store, uint64_t job, const Wire__Spec *spec,
                            const Wire__Spec *changes, struct error *error) {
    const char *fixed = find_fixed_field(store, job, spec, changes);
    if (fixed) {
        fail(error, ERROR_INVALID, "a retry cannot change a job's %s (submit a new job)", fixed);
        return NULL;
    }
    struct buffer overrides = {0};
    struct buffer packed = {0};
    MUST(buffer_append(&overrides, spec->overrides.data, spec->overrides.len) &&
         (!changes->directory || !spec->has_environment ||
          buffer_format(&overrides, "PWD=%s%c", changes->directory, '\0')) &&
         buffer_append(&overrides, changes->overrides.data, changes->overrides.len));
    Wire__Spec last = *changes;
    last.has_overrides = overrides.size > 0;
    last.overrides = bytes_in(&overrides);
    MUST(codec_pack(spec, &packed) && codec_pack(&last, &packed));
    Wire__Spec *changed = spec_unpack(bytes_in(&packed), error);
    buffer_free(&packed);
    buffer_free(&overrides);
    return changed;
}
