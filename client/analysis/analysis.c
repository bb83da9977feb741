#include "client/analysis/analysis.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/analysis/breakdown.h"
#include "client/analysis/critical.h"
#include "client/analysis/hang.h"
#include "client/analysis/mapping.h"
#include "client/analysis/recording.h"
#include "client/analysis/section.h"
#include "client/cli/text.h"
#include "client/lib/job.h"
#include "client/lib/request.h"
#include "common/memory.h"
#include "proto/model/codec.h"

enum {
    WIDEST_NAME = 63
};

struct analysis *analysis_new(const char *title) {
    struct analysis *analysis = NEW(struct analysis);
    analysis->title = must_copy(title);
    return analysis;
}

void analysis_free(struct analysis *analysis) {
    if (!analysis)
        return;
    for (const struct section *const *section = registry_sections; *section; section++) {
        if ((*section)->free)
            (*section)->free(analysis);
    }
    buffer_free_pointers(&analysis->notes);
    free(analysis->title);
    free(analysis);
}

void analysis_note(struct analysis *analysis, const char *format, ...) {
    char *note;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&note, format, arguments);
    va_end(arguments);
    MUST(length >= 0 && buffer_append(&analysis->notes, (const void *)&note, sizeof note));
}

void analysis_set_timeline(struct analysis *analysis, struct timeline *timeline) {
    analysis->timeline = timeline;
    analysis->breakdown = breakdown_new(timeline, WINDOW_WHOLE);
    analysis->critical = critical_new(timeline);
    analysis->hang = hang_new(timeline);
}

static bool read_spec(struct analysis *analysis, halter_job *job, struct error *error) {
    Wire__Spec *spec = request_spec(job->client, job->id, NEED_HISTORY, error);
    if (!spec)
        return false;
    analysis->is_gang = spec->ranks > 0;
    analysis->is_traced = spec->trace;
    analysis->is_profiled = spec->profile;
    codec_free(spec);
    return true;
}

struct analysis *analysis_of_job(halter_job *job, unsigned parts, struct error *error) {

    struct analysis *analysis = analysis_new(NULL);
    const char *name = halter_job_name(job) ?: halter_job_command(job);
    analysis->job = halter_job_id(job);
    struct buffer shown = {0};
    text_append_harmless(&shown, name, strlen(name), WIDEST_NAME);
    analysis->title = must_format("job %" PRIu64 " (%s)", analysis->job, (const char *)shown.data);
    buffer_free(&shown);
    analysis->is_running = halter_job_end_time(job) == 0;
    bool done = read_spec(analysis, job, error);
    for (const struct section *const *section = registry_sections; done && *section; section++) {
        if (((*section)->part & parts) && (*section)->load)
            done = (*section)->load(analysis, job, error);
    }
    if (!done)
        analysis_free(analysis);
    return done ? analysis : NULL;
}

static bool load_file(struct analysis *analysis, const char *path, struct error *error) {
    struct mapping mapping;
    if (!mapping_open(&mapping, path, error))
        return false;
    const struct importer *const *importer = registry_importers;
    while (*importer && !(*importer)->recognizes(mapping.bytes, mapping.size))
        importer++;
    bool done = *importer
                    ? (*importer)->read(analysis, mapping.bytes, mapping.size, error)
                    : fail(error, ERROR_INVALID, "%s",
                           mapping.size ? "it is neither one of Halter's traces nor a PICL trace"
                                        : "it is empty");
    mapping_close(&mapping);
    return done || (error && fail(error, error->code, "cannot read %s: %s", path, error->message));
}

struct analysis *analysis_of_path(const char *path, struct error *error) {
    struct analysis *analysis = analysis_new(path);
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    bool done = (is_folder ? recording_load_folder : load_file)(analysis, path, error);
    if (done && !analysis->timeline)
        done = fail(error, ERROR_INVALID, "%s has no MPI calls that can be read%s%s", path,
                    analysis->notes.size ? ". " : "",
                    analysis->notes.size ? *BUFFER_ITEMS(&analysis->notes, char *) : "");
    if (!done)
        analysis_free(analysis);
    return done ? analysis : NULL;
}
