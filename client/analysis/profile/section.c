#include "client/analysis/profile/section.h"

#include <stdlib.h>
#include <string.h>

#include "client/analysis/profile/flame.h"
#include "client/analysis/recording.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"

enum {
    DAMAGE_NOTES = 8
};

const char *const profile_kind_titles[PROFILE_KINDS] = {"Compute", "MPI", "I/O", "Waiting", "Idle"};

struct figure profile_seconds(double seconds) {
    return figure_time((int64_t)MIN(seconds * 1e9, 9e18));
}

/* Where the parameters begin, or else the end. */
static size_t find_parameters(const char *name) {
    const char *last = strrchr(name, ')');
    int depth = 0;
    for (size_t i = last ? (size_t)(last - name) + 1 : 0; i-- > 1;) {
        depth += (name[i] == ')') - (name[i] == '(');
        if (depth == 0)
            return strstr(last, "::") ? strlen(name) : i;
    }
    return strlen(name);
}

struct profile_label profile_function_label(const struct profile_function *function) {
    const char *name = function->name;
    size_t end = *name == '[' ? strlen(name) : find_parameters(name);
    struct profile_label label = {""};
    char *out = label.text;
    int depth = 0;
    bool is_operator = false;
    for (size_t i = 0; i < end && out + sizeof "<...>" < label.text + sizeof label.text; i++) {
        is_operator |= depth == 0 && starts_with(name + i, "operator");
        if (!is_operator && name[i] == '<' && depth++ == 0)
            out = stpcpy(out, "<...>");
        else if (depth == 0)
            *out++ = name[i];
        else
            depth -= name[i] == '>';
    }
    return label;
}

struct profile_label profile_line_label(const struct profile_line *line) {
    struct profile_label label;
    snprintf(label.text, sizeof label.text, "%.140s:%u", basename(line->file), line->line);
    return label;
}

/* ---- Loading */

struct loading {
    struct analysis *analysis;
    size_t damaged;
};

static bool take_task(void *context, const struct recording_source *source, struct error *error) {
    struct loading *loading = context;
    struct profile *profile = loading->analysis->profile;
    struct error trouble = {0};
    names_read(profile->names, source->names, source->names_size, &trouble);
    profile_read(profile, source->task, source->trace, source->trace_size, &trouble);
    if (trouble.code == ERROR_VERSION)
        return fail_as(error, &trouble);
    if (trouble.code && loading->damaged++ < DAMAGE_NOTES)
        analysis_note(loading->analysis, "Part of task %u's profile is left out: %s.", source->task,
                      trouble.message);
    return true;
}

static void release(struct analysis *analysis) {
    if (!analysis->profile)
        return;
    profile_free(analysis->profile);
    names_free(analysis->profile->names);
    free(analysis->profile);
    analysis->profile = NULL;
}

static void pass_on_notes(struct analysis *analysis) {
    const struct profile *profile = analysis->profile;
    for (size_t i = 0; i < BUFFER_COUNT(&profile->notes, const char *); i++)
        analysis_note(analysis, "%s", BUFFER_ITEMS(&profile->notes, const char *)[i]);
    /* A trace has the same ones. */
    const char *const *notes;
    size_t count = names_notes(profile->names, &notes);
    for (size_t i = 0; !analysis->timeline && i < MIN(count, DAMAGE_NOTES); i++)
        analysis_note(analysis, "Some names are missing (%s).", notes[i]);
}

static bool load(struct analysis *analysis, halter_job *job, struct error *error) {
    if (!analysis->is_profiled)
        return true;
    analysis->profile = NEW(struct profile);
    analysis->profile->names = names_new();
    if (!recording_each_task(job, WIRE__CHANNEL__PROFILE, take_task,
                             &(struct loading){.analysis = analysis}, error))
        return false;
    pass_on_notes(analysis);
    if (profile_is_empty(analysis->profile)) {
        analysis_note(analysis, "There is no profile: no task has run for long enough.");
        release(analysis);
    }
    return true;
}

const struct section section_profile = {
    .part = ANALYSIS_PROFILE,
    .load = load,
    .free = release,
    .find = profile_tell,
    .write = profile_write,
    .json = profile_json,
    .find_changes = profile_tell_changes,
    .write_changes = profile_write_changes,
};

static bool write_folded(const struct export_request *request, struct error *error) {
    if (!request->analysis->profile)
        return fail(error, ERROR_NOT_FOUND, "%s has no profile (%s)", request->analysis->title,
                    request->analysis->is_profiled ? "no task has run for long enough"
                                                   : "run it with --profile");
    flame_write_folded(request->analysis->profile, request->stream);
    return true;
}

const struct format format_folded = {
    .name = "folded", .parts = ANALYSIS_PROFILE, .write = write_folded};
