#include "client/cli/group/journal.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "client/cli/group/entry.h"
#include "client/cli/listing.h"
#include "client/debugger/ids.h"
#include "client/lib/launch.h"
#include "client/source/sources.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/process.h"

enum {
    KEPT = 4000, /* entries at each end */
    CONTEXT = 4, /* lines on each side */
    WIDEST_LINE = 400,
};

struct journal {
    char writer[PATH_MAX];
    json_t *entries;
    size_t omitted; /* after the first KEPT */
    struct sources sources;
    json_t *lines; /* by path: an object whose keys are the numbers of the lines to be shown */
};

struct journal *journal_new(struct error *error) {
    struct journal *journal = NEW(struct journal);
    if (!launch_locate(journal->writer, "halter-page", error)) {
        free(journal);
        return NULL;
    }
    journal->entries = json_array();
    journal->lines = json_object();
    return journal;
}

static void add(struct journal *journal, double seconds, json_t *entry) {
    MUST(json_object_set_new(entry, "time", json_real(seconds)) == 0 &&
         json_array_append_new(journal->entries, entry) == 0);
    if (json_array_size(journal->entries) > (size_t)2 * KEPT) {
        json_array_remove(journal->entries, KEPT);
        journal->omitted++;
    }
}

void journal_command(struct journal *journal, double seconds, const char *line) {
    add(journal, seconds, entry_text("command", line));
}

/* ---- Source */

static void want_lines(struct journal *journal, const char *path, uint32_t line) {
    if (!json_object_get(journal->lines, path))
        json_object_set_new(journal->lines, path, json_object());
    for (uint64_t near = MAX(line, CONTEXT + 1) - CONTEXT; near <= (uint64_t)line + CONTEXT;
         near++) {
        char key[24];
        snprintf(key, sizeof key, "%" PRIu64, near);
        json_object_set_new(json_object_get(journal->lines, path), key, json_null());
    }
}

static void note_places(struct journal *journal, const struct event *event) {
    for (size_t i = 0; event->kind == EVENT_NEWS && i < event->count; i++) {
        const struct answer *answer = event->answers[i];
        const Group__Place *place = answer->saying->place;
        if (place && place->path && saying_is_stop(answer->saying->kind)) {
            sources_admit(&journal->sources, place->path, NULL, ids_first(&answer->ids));
            want_lines(journal, place->path, place->line);
        }
    }
    const halter_branch *branch;
    for (size_t i = 0; event->stacks && (branch = halter_stacks_branch(event->stacks, i)); i++)
        if (branch->frame)
            sources_admit(&journal->sources, branch->frame->file, branch->frame->module,
                          (uint32_t)strtoul(branch->tasks, NULL, 10));
}

void journal_event(struct journal *journal, double seconds, const struct event *event) {
    json_t *entry = entry_of(event);
    if (entry)
        add(journal, seconds, entry);
    note_places(journal, event);
}

/* The wrong lines would be worse than none. */
static void fill_lines(struct journal *journal, halter_job *job, const char *path, json_t *lines) {
    struct buffer text = {0};
    bool is_right = sources_read(&journal->sources, job, path, &text, NULL) &&
                    !sources_is_newer(&journal->sources, path);
    char *rest = is_right ? (char *)text.data : NULL;
    for (uint64_t number = 1; rest && *rest; number++) {
        char *line = strsep(&rest, "\n");
        char key[24];
        snprintf(key, sizeof key, "%" PRIu64, number);
        line[MIN(strcspn(line, "\r"), WIDEST_LINE)] = '\0';
        if (json_object_get(lines, key))
            MUST(json_object_set_new(lines, key, listing_json_text(line)) == 0);
    }
    buffer_free(&text);
}

/* ---- The page. Its scripts are too heavy for this program, so another writes it. */

static bool write_page(const struct journal *journal, const halter_job *job, const json_t *data,
                       int descriptor, struct error *error) {
    char *title = must_format("Debugging job %" PRIu64, halter_job_id(job));
    const char *const arguments[] = {journal->writer, title, "debugger/saved.js", NULL};
    int input = memfd_create("journal", MFD_CLOEXEC);
    char *text = json_dumps(data, JSON_COMPACT);
    MUST(text);
    pid_t writer = -1;
    if (input >= 0 && file_write(input, text, strlen(text)))
        writer = process_spawn(arguments, (int[]){input, descriptor, STDERR_FILENO}, 3, error);
    else
        fail_errno(error, "cannot make the page");
    file_close(&input);
    free(text);
    free(title);
    int status = -1;
    if (writer > 0)
        TEMP_FAILURE_RETRY(waitpid(writer, &status, 0));
    return writer > 0 && (status == 0 || fail(error, ERROR_SYSTEM, "the page is not whole"));
}

bool journal_close(struct journal *journal, halter_job *job, json_t *summary, int descriptor,
                   struct error *error) {
    const char *path;
    json_t *lines;
    json_object_foreach(journal->lines, path, lines) {
        fill_lines(journal, job, path, lines);
    }
    if (journal->omitted > 0)
        MUST(json_array_insert_new(journal->entries, KEPT,
                                   json_pack("{s:s,s:I}", "kind", "gap", "count",
                                             (json_int_t)journal->omitted)) == 0);
    MUST(json_object_set_new(summary, "entries", journal->entries) == 0 &&
         json_object_set_new(summary, "sources", journal->lines) == 0);
    bool written = write_page(journal, job, summary, descriptor, error);
    json_decref(summary);
    sources_free(&journal->sources);
    free(journal);
    return written;
}
