/* A text report is a transcript. One in JSON is written an event at a time, so that a long trace
 * costs no memory. One in HTML is written at the end, from a journal. */
#include <inttypes.h>
#include <string.h>

#include "client/cli/group/entry.h"
#include "client/cli/group/group.h"
#include "client/cli/group/journal.h"
#include "client/cli/listing.h"
#include "client/cli/show/diagnosis.h"
#include "client/cli/show/tree.h"
#include "common/clock.h"
#include "common/memory.h"

static void put(struct report *report, json_t *value) {
    json_dumpf(value, report->file, JSON_ENCODE_ANY);
    json_decref(value);
}

static bool ends_in(const char *path, const char *suffix) {
    return strcasecmp(strrchr(path, '.') ?: "", suffix) == 0;
}

static double seconds_so_far(const struct report *report) {
    return (double)(clock_now() - report->began) / SECOND;
}

bool report_open(struct report *report, const char *path, const halter_job *job) {
    if (!path)
        return true;
    *report = (struct report){
        .file = fopen(path, "we"), .is_json = ends_in(path, ".json"), .began = clock_now()};
    if (!report->file)
        return console_fail("--report: cannot write %s: %m", path);
    if (ends_in(path, ".html") || ends_in(path, ".htm")) {
        struct error error;
        report->journal = journal_new(&error);
        return report->journal || console_fail("--report: %s", error.message);
    }
    if (report->is_json) {
        fprintf(report->file, "{\"job\": %" PRIu64 ", \"command\": ", halter_job_id(job));
        put(report, listing_json_text(halter_job_command(job)));
        fputs(", \"events\": [", report->file);
    } else {
        fprintf(report->file, "Job %" PRIu64 ": %s\n", halter_job_id(job), halter_job_command(job));
        console_transcribe(report->file);
    }
    return true;
}

/* Takes the object, and adds to it. */
static void add_event(struct report *report, const char *kind, json_t *details) {
    json_t *event = json_pack("{s:s,s:f}", "kind", kind, "time", seconds_so_far(report));
    MUST(json_object_update_new(event, details) == 0);
    fputs(report->has_events ? ",\n" : "\n", report->file);
    json_dumpf(event, report->file, JSON_REAL_PRECISION(9));
    json_decref(event);
    report->has_events = true;
}

static json_t *one_field(const char *name, json_t *value) {
    return listing_json_object((const struct field[]){{name, value}, {0}});
}

void report_command(struct report *report, const char *line) {
    if (report->journal)
        journal_command(report->journal, seconds_so_far(report), line);
    else if (report->is_json)
        add_event(report, "command", one_field("text", listing_json_text(line)));
    else if (report->file)
        fprintf(report->file, "\n(halter) %s\n", line);
}

void report_event(struct report *report, const struct event *event) {
    if (report->journal)
        journal_event(report->journal, seconds_so_far(report), event);
    for (size_t i = 0; report->is_json && event->answers && i < event->count; i++)
        add_event(report, entry_kind(event->answers[i]), entry_answer(event->answers[i]));
    if (report->is_json && event->kind == EVENT_STACKS)
        add_event(report, "stacks", tree_json(event->stacks));
    else if (report->is_json && event->kind == EVENT_MESSAGES)
        add_event(report, "messages", json_incref(event->messages));
    else if (report->is_json && event->kind == EVENT_RUNNING)
        add_event(report, "running", one_field("tasks", entry_ids(event->ids)));
    else if (report->is_json && (event->kind == EVENT_NOTE || event->kind == EVENT_ERROR))
        add_event(report, event->kind == EVENT_NOTE ? "note" : "error",
                  one_field("text", listing_json_text(event->text)));
    if (report->file)
        fflush(report->file);
}

static json_t *findings_json(const halter_groups *groups) {
    json_t *findings = json_array();
    const halter_group *group;
    for (size_t i = 0; groups && (group = halter_groups_get(groups, i)); i++) {
        const struct field fields[] = {
            {"tasks", json_string(group->tasks)},
            {"state", json_string(halter_state_name(group->state))},
            {"reason", listing_json_text(halter_reason_name(group->reason))},
            {"diagnosis", diagnosis_json(group->diagnosis)},
            {0},
        };
        MUST(json_array_append_new(findings, listing_json_object(fields)) == 0);
    }
    return findings;
}

static bool close_journal(struct report *report, const halter_groups *groups, int status) {
    halter_job *job = CONTAINER_OF(report, struct session, report)->debuggee->target.job;
    const struct field fields[] = {
        {"job", json_integer((json_int_t)halter_job_id(job))},
        {"command", listing_json_text(halter_job_command(job))},
        {"submitted", json_real(halter_job_submit_time(job))},
        {"size", json_integer((json_int_t)halter_job_size(job))},
        {"state", json_string(halter_state_name(halter_job_state(job)))},
        {"status", json_integer(status)},
        {"findings", findings_json(groups)},
        {0},
    };
    struct error error;
    return journal_close(report->journal, job, listing_json_object(fields), fileno(report->file),
                         &error) ||
           console_fail("--report: %s", error.message);
}

bool report_close(struct report *report, const char *path, const halter_job *job,
                  const halter_groups *groups, int status) {
    if (!report->file)
        return true;
    const char *state = halter_state_name(halter_job_state(job));
    bool is_whole = true;
    if (report->journal) {
        is_whole = close_journal(report, groups, status);
    } else if (report->is_json) {
        fputs("\n], \"findings\": ", report->file);
        put(report, findings_json(groups));
        fprintf(report->file, ", \"state\": \"%s\", \"status\": %d}\n", state, status);
    } else {
        console_transcribe(NULL);
        fprintf(report->file, "\nThe job's state: %s. Exit status: %d.\n", state, status);
    }
    is_whole &= !ferror(report->file);
    return (fclose(report->file) == 0 && is_whole) ||
           console_fail("--report: could not write all of %s", path);
}
