/* The text and JSON reports: the findings, and then what each section has to say. */
#include <stdlib.h>

#include "client/analysis/section.h"
#include "common/macros.h"
#include "common/memory.h"

void report_find(const struct analysis *analysis, const struct analysis *other,
                 struct findings *findings) {
    for (const struct section *const *section = registry_sections; *section; section++) {
        if (other && (*section)->find_changes)
            (*section)->find_changes(analysis, other, findings);
        else if (!other && (*section)->find)
            (*section)->find(analysis, findings);
    }
    findings_choose(findings);
}

static void write_notes(const struct analysis *analysis, bool is_named, struct page *page) {
    const char *name = is_named ? analysis->title : "Note";
    if (analysis->is_running)
        page_paragraph(page, "%s: The job has not ended, so this is what has happened so far.",
                       name);
    for (size_t i = 0; i < BUFFER_COUNT(&analysis->notes, char *); i++)
        page_paragraph(page, "%s: %s", name, BUFFER_ITEMS(&analysis->notes, char *)[i]);
}

static void write_opening(const struct analysis *analysis, const struct analysis *other,
                          struct page *page) {
    if (other) {
        page_heading(page, "Changes from %s to %s", other->title, analysis->title);
        write_notes(other, true, page);
    } else {
        page_heading(page, "Report on %s", analysis->title);
    }
    write_notes(analysis, other != NULL, page);

    struct findings findings = {0};
    report_find(analysis, other, &findings);
    if (findings.items.size > 0)
        page_heading(page, "Findings");
    for (size_t i = 0; i < BUFFER_COUNT(&findings.items, struct finding); i++)
        page_item(page, "%s", BUFFER_ITEMS(&findings.items, struct finding)[i].text);
    findings_free(&findings);
}

static bool write_text(const struct export_request *request, UNUSED struct error *error) {
    struct page page = {.is_full = request->is_full};
    write_opening(request->analysis, request->other, &page);
    for (const struct section *const *section = registry_sections; *section; section++) {
        if (request->other && (*section)->write_changes)
            (*section)->write_changes(request->analysis, request->other, &page);
        else if (!request->other && (*section)->write)
            (*section)->write(request->analysis, &page);
    }
    fwrite(page.text.data, 1, page.text.size, request->stream);
    page_free(&page);
    return true;
}

json_t *report_seconds(int64_t nanoseconds) {
    return json_real((double)nanoseconds / 1e9);
}

static json_t *findings_json(const struct analysis *analysis, const struct analysis *other) {
    struct findings findings = {0};
    report_find(analysis, other, &findings);
    json_t *array = json_array();
    BUFFER_EACH (finding, &findings.items, const struct finding)
        json_array_append_new(array, json_pack("{ss so}", "kind", finding->kind, "text",
                                               listing_json_text(finding->text)));
    findings_free(&findings);
    return array;
}

json_t *report_notes(const struct analysis *analysis) {
    json_t *notes = json_array();
    for (size_t i = 0; i < BUFFER_COUNT(&analysis->notes, char *); i++)
        json_array_append_new(notes, listing_json_text(BUFFER_ITEMS(&analysis->notes, char *)[i]));
    return notes;
}

static json_t *run_json(const struct analysis *analysis) {
    json_t *report =
        json_pack("{so so sb so so}", "title", listing_json_text(analysis->title), "job",
                  listing_json_integer(analysis->job, (json_int_t)analysis->job), "running",
                  analysis->is_running, "notes", report_notes(analysis), "findings",
                  findings_json(analysis, NULL));
    MUST(report);
    for (const struct section *const *section = registry_sections; *section; section++) {
        if ((*section)->json)
            (*section)->json(analysis, report);
    }
    return report;
}

json_t *report_json(const struct analysis *analysis, const struct analysis *other) {
    json_t *report = run_json(analysis);
    if (other) {
        json_object_set_new(report, "changes", findings_json(analysis, other));
        json_object_set_new(report, "other", run_json(other));
    }
    return report;
}

static bool write_json(const struct export_request *request, UNUSED struct error *error) {
    json_t *report = report_json(request->analysis, request->other);
    json_dumpf(report, request->stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', request->stream);
    json_decref(report);
    return true;
}

const struct format format_text = {
    .name = "text", .parts = ANALYSIS_ALL, .compares = true, .write = write_text};
const struct format format_json = {
    .name = "json", .parts = ANALYSIS_ALL, .compares = true, .write = write_json};
