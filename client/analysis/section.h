/* How a subject or a format joins `halter report`: by a row in a table of registry*.c. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "client/analysis/analysis.h"
#include "client/analysis/findings.h"
#include "client/analysis/page.h"
#include "client/cli/listing_json.h"

/* Any function may be NULL. Each is called for every run, and does nothing if its part is absent.
 */
struct section {
    enum analysis_part part;

    /* Fills in its part from a job that has one. It fails only if the farm does: what is damaged
     * gets an analysis_note. */
    bool (*load)(struct analysis *analysis, halter_job *job, struct error *error);
    void (*free)(struct analysis *analysis);

    void (*find)(const struct analysis *analysis, struct findings *findings);
    void (*write)(const struct analysis *analysis, struct page *page);
    void (*json)(const struct analysis *analysis, json_t *report); /* adds its own members */

    /* --compare: how `analysis` differs from the earlier run, `other`. */
    void (*find_changes)(const struct analysis *analysis, const struct analysis *other,
                         struct findings *findings);
    void (*write_changes)(const struct analysis *analysis, const struct analysis *other,
                          struct page *page);
};

struct export_request {
    const struct analysis *analysis;
    const struct analysis *other; /* --compare, or NULL */
    bool is_full;                 /* --all */
    FILE *stream;                 /* the caller checks it for errors, and closes it */
    const char *path;             /* in its place, for a format that is a folder */
};

struct format {
    const char *name;
    unsigned parts; /* to load */
    bool is_folder;
    bool compares;
    /* Fails, having written nothing, if the run lacks what the format is for. */
    bool (*write)(const struct export_request *request, struct error *error);
};

/* A kind of file that analysis_of_path reads. */
struct importer {
    bool (*recognizes)(const uint8_t *bytes,
                       size_t size); /* is given the whole file, as is `read` */
    bool (*read)(struct analysis *analysis, const uint8_t *bytes, size_t size, struct error *error);
};

/* Each ends with NULL. Sections are in the order of the report. */
extern const struct section *const registry_sections[];
extern const struct format *const registry_formats[];
extern const struct importer *const registry_importers[];

/* What every section finds, the weightiest first: of one run, or of the changes from `other`. */
void report_find(const struct analysis *analysis, const struct analysis *other,
                 struct findings *findings);

/* What --format json prints. `other` may be NULL. */
json_t *report_json(const struct analysis *analysis, const struct analysis *other);

/* Its notes, as an array of strings. */
json_t *report_notes(const struct analysis *analysis);

json_t *report_seconds(int64_t nanoseconds);
