/* halter-report, which `halter report` becomes. It is given the same command line. */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/export/destination.h"
#include "client/cli/farm/delegate.h"
#include "client/cli/grammar/grammar.h"
#include "client/cli/grammar/invocation.h"
#include "common/macros.h"
#include "common/memory.h"

/* As for `halter debug --report`, a file's ending may say what it is to hold. */
static const char *implied_format(const struct invocation *invocation) {
    const char *ending = strrchr(invocation->report.path ?: "", '.') ?: "";
    if (invocation->json || strcasecmp(ending, ".json") == 0)
        return "json";
    return strcasecmp(ending, ".html") == 0 ? "html" : "text";
}

static const struct format *find_format(const struct invocation *invocation) {
    const char *name = invocation->report.format ?: implied_format(invocation);
    if (invocation->json && strcmp(name, "json") != 0) {
        console_fail("--json and --format %s ask for different things", name);
        return NULL;
    }
    const struct format *const *format = registry_formats;
    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    if (!*format)
        console_fail("there is no format '%s'", name);
    return *format;
}

static bool check_options(const struct report_options *options, const struct format *format) {
    if (options->other && !format->compares)
        return console_fail("--format %s holds one run, and so takes no --compare", format->name);
    if (format->is_folder && (!options->path || strcmp(options->path, "-") == 0))
        return console_fail("--format %s writes a folder: name it with -o", format->name);
    return true;
}

/* A job's number is taken as that even if a file has it for a name: ./3 is the file. */
static bool names_job(const char *text) {
    size_t length = strncmp(text, "last", 4) == 0 ? 4 : strspn(text, "0123456789");
    bool is_set = text[length] == '.' &&
                  text[length + 1 + strspn(text + length + 1, "0123456789,-:")] == '\0';
    return length > 0 && (text[length] == '\0' || (is_set && access(text, F_OK) != 0));
}

static struct analysis *load(const struct invocation *invocation, const char *subject,
                             unsigned parts) {
    struct error error;
    struct analysis *analysis;
    if (names_job(subject)) {
        struct invocation named = *invocation;
        named.operands[0] = subject;
        struct target target;
        if (!command_open_job(&named, &target))
            return NULL;
        analysis = analysis_of_job(target.job, parts, &error);
        command_close(&target);
    } else if (access(subject, F_OK) != 0 && !strchr(subject, '/')) {
        console_fail("'%s' is neither a job nor a file: write 3, last, or the path of a trace",
                     subject);
        return NULL;
    } else {
        analysis = analysis_of_path(subject, &error);
    }
    if (!analysis)
        console_fail("%s", error.message);
    return analysis;
}

static ssize_t pass_to_console(UNUSED void *cookie, const char *bytes, size_t size) {
    return console_write(STDOUT_FILENO, bytes, size) ? (ssize_t)size : 0;
}

static bool print(const struct format *format, struct export_request request, struct error *error) {
    request.stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = pass_to_console});
    MUST(request.stream);
    bool done = format->write(&request, error);
    fclose(request.stream);
    return done;
}

static bool deliver(const char *path, const struct format *format, struct export_request request) {
    /* Formats that can compare are reports, and carry the notes themselves. */
    const struct buffer *notes = &request.analysis->notes;
    for (size_t i = 0; !format->compares && i < BUFFER_COUNT(notes, char *); i++)
        console_say("%s", BUFFER_ITEMS(notes, char *)[i]);
    struct error error;
    bool done = path && strcmp(path, "-") != 0 ? destination_write(path, format, request, &error)
                                               : print(format, request, &error);
    return done || console_has_failed() || console_fail("%s", error.message);
}

static int report(const struct invocation *invocation) {
    const struct report_options *options = &invocation->report;
    const struct format *format = find_format(invocation);
    if (!format || !check_options(options, format))
        return STATUS_ERROR;
    struct analysis *analysis = load(invocation, invocation->operands[0], format->parts);
    struct analysis *other =
        analysis && options->other ? load(invocation, options->other, format->parts) : NULL;
    struct export_request request = {
        .analysis = analysis, .other = other, .is_full = options->is_full};
    bool done = analysis && (other || !options->other) && deliver(options->path, format, request);
    analysis_free(analysis);
    analysis_free(other);
    return done ? 0 : STATUS_ERROR;
}

static int dispatch(struct invocation *invocation) {
    if (!invocation->command || invocation->command->run != command_analyze || invocation->help ||
        invocation->version) {
        console_fail("this program is only for `halter report` to run");
        return STATUS_ERROR;
    }
    struct command command = *invocation->command;
    command.run = report;
    invocation->command = &command;
    int status = delegate_dispatch(invocation, invocation->words);
    invocation->command = grammar_find_command(command.name, NULL);
    return status;
}

int main(int count, char **arguments) {
    console_open();
    struct invocation invocation = {.words = (const char *const *)arguments + (count > 0)};
    int status =
        invocation_parse(&invocation, invocation.words) ? dispatch(&invocation) : STATUS_ERROR;
    invocation_free(&invocation);
    return console_close(status);
}
