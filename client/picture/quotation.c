#include "client/picture/quotation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/analysis/section.h"
#include "client/source/sources.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"

#define NEARBY 8 /* lines */

struct mention {
    const char *file;
    const char *module;
    int64_t line;
    uint32_t task; /* whose agent may have the file */
};

static int by_place(const void *left, const void *right) {
    const struct mention *a = left;
    const struct mention *b = right;
    return strcmp(a->file, b->file) ?: ASCENDING(a->line, b->line);
}

static void mention(struct buffer *mentions, struct sources *sources, struct mention named) {
    if (!named.file)
        return;
    MUST(buffer_append(mentions, &named, sizeof named));
    sources_admit(sources, named.file, named.module, named.task);
}

static void find_mentions(const struct scene *scene, struct buffer *mentions,
                          struct sources *sources) {
    for (size_t i = 0; scene->profile && i < BUFFER_COUNT(&scene->profile->lines, void *); i++) {
        const struct profile_line *line =
            BUFFER_ITEMS(&scene->profile->lines, struct profile_line *)[i];
        uint32_t task = BUFFER_ITEMS(&scene->profile->tracks, struct profile_track)->task;
        mention(mentions, sources,
                (struct mention){line->file, line->function->module, line->line, task});
    }
    for (size_t i = 0; scene->timeline && i < scene->timeline->site_count; i++) {
        const struct timeline_site *site = &scene->timeline->sites[i];
        mention(
            mentions, sources,
            (struct mention){site->file, site->module, site->line, scene->timeline->ranks->task});
    }
}

static json_t *describe(const struct scene *scene, const struct sources *sources, const char *path,
                        const struct buffer *text, json_t *parts) {
    struct stat status;
    bool changed = sources_is_newer(sources, path) ||
                   (scene->epoch > 0 && stat(path, &status) == 0 &&
                    status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec / 1000 > scene->epoch);
    return json_pack("{so so sb}", "text", listing_json_text(text->size ? (char *)text->data : ""),
                     "parts", parts, "changed", changed);
}

json_t *quotation_of_file(const struct scene *scene, halter_job *job, const char *path,
                          struct error *error) {
    struct buffer mentions = {0};
    struct buffer text = {0};
    struct sources sources = {0};
    find_mentions(scene, &mentions, &sources);
    json_t *file = sources_read(&sources, job, path, &text, error)
                       ? describe(scene, &sources, path, &text, json_pack("[[ii]]", 1, INT32_MAX))
                       : NULL;
    sources_free(&sources);
    buffer_free(&text);
    buffer_free(&mentions);
    return file;
}

/* The mentions are of one file, in order. Returns the parts. */
static json_t *excerpt(char *whole, const struct mention *next, const struct mention *end,
                       struct buffer *text) {
    json_t *parts = json_array();
    json_t *last = NULL;
    for (int64_t number = 1; whole && *whole && next < end; number++) {
        const char *line = strsep(&whole, "\n");
        while (next < end && next->line + NEARBY < number)
            next++;
        bool is_near = next < end && next->line - NEARBY <= number;
        MUST(buffer_format(text, "%s\n", is_near ? line : ""));
        if (!is_near)
            last = NULL;
        else if (last)
            json_array_set_new(last, 1, json_integer(number));
        else
            MUST(json_array_append_new(
                     parts, last = json_pack("[II]", (json_int_t)number, (json_int_t)number)) == 0);
    }
    return parts;
}

json_t *quotation_of_run(const struct scene *scene, size_t room) {
    struct buffer mentions = {0};
    struct sources sources = {0};
    find_mentions(scene, &mentions, &sources);
    struct mention *all = BUFFER_ITEMS(&mentions, struct mention);
    size_t count = BUFFER_COUNT(&mentions, struct mention);
    if (count > 0)
        qsort(all, count, sizeof *all, by_place);

    json_t *files = json_object();
    for (size_t first = 0, end = 0; first < count; first = end) {
        const char *path = all[first].file;
        while (end < count && strcmp(all[end].file, path) == 0)
            end++;
        struct buffer whole = {0};
        struct buffer text = {0};
        if (sources_read(&sources, NULL, path, &whole, NULL)) {
            json_t *parts = excerpt((char *)whole.data, &all[first], &all[end], &text);
            json_t *file = describe(scene, &sources, path, &text, parts);
            if (text.size <= room && json_object_set(files, path, file) == 0)
                room -= text.size;
            json_decref(file);
        }
        buffer_free(&text);
        buffer_free(&whole);
    }
    sources_free(&sources);
    buffer_free(&mentions);
    return files;
}
