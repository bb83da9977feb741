/* The launch form. What it sends is a command line of `halter submit`, and goes through that
 * command's own code, messages and all. */
#include <stdlib.h>
#include <string.h>

#include "client/cli/grammar/invocation.h"
#include "client/cli/listing.h"
#include "client/cli/submit/placement.h"
#include "client/cli/submit/submit.h"
#include "client/cli/submit/workload.h"
#include "client/web/dashboard.h"
#include "client/web/once.h"
#include "client/web/server.h"
#include "common/memory.h"

struct submission {
    const struct invocation *server;
    const char **words;
    size_t count;
    const char *const *program; /* among the words */
};

static bool add_words(struct submission *submission, const json_t *array) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!(submission->words[submission->count++] = json_string_value(json_array_get(array, i))))
            return false;
    return json_is_array(array);
}

/* The words are the caller's to free, even after a failure. */
static bool gather(struct submission *submission, json_t *body) {
    const char *key;
    json_t *options;
    json_t *command;
    if (json_unpack(body, "{s?s, s:o, s:o !}", "key", &key, "options", &options, "command",
                    &command) != 0)
        return false;
    submission->words =
        must_allocate(json_array_size(options) + json_array_size(command) + 3, sizeof(char *));
    submission->words[submission->count++] = "submit";
    if (!add_words(submission, options))
        return false;
    submission->words[submission->count++] = "--";
    submission->program = submission->words + submission->count;
    return add_words(submission, command);
}

static bool is_stdin(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static bool check(const struct invocation *invocation, const char *const *program) {
    if (invocation->program && invocation->program != program)
        return console_fail("'%s' is not an option", invocation->program[0]);
    if (invocation->dir || invocation->access || invocation->farm_name || invocation->address ||
        invocation->ssh || invocation->help || invocation->version)
        return console_fail("only job options can be given here: the farm is that of halter web");
    if (is_stdin(invocation->job.input) || is_stdin(workload_list(&invocation->job)))
        return console_fail("a page has no stdin: name a file in place of -");
    return true;
}

static uint64_t submit(void *context) {
    const struct submission *submission = context;
    struct invocation given = {0};
    uint64_t id = 0;
    if (invocation_parse(&given, submission->words) && check(&given, submission->program)) {
        struct invocation whole = *submission->server;
        whole.command = given.command;
        whole.program = given.program;
        whole.job = given.job;
        struct target target;
        if (submit_job(&whole, false, &target)) {
            placement_warn(target.job, &whole.job);
            id = halter_job_id(target.job);
            command_close(&target);
        }
    }
    invocation_free(&given);
    return id;
}

void submission_post(struct exchange *exchange) {
    struct submission submission = {.server = server_invocation(exchange_server(exchange))};
    struct buffer messages = {0};
    uint64_t id = 0;
    console_divert(&messages);
    if (gather(&submission, exchange_body(exchange)))
        id = once_make_job(exchange, submit, &submission);
    else
        console_fail("a job is `options` and `command`, both lists of words, and may have a `key`");
    console_divert(NULL);
    if (id)
        exchange_reply(exchange, json_pack("{s:I, s:o}", "id", (json_int_t)id, "messages",
                                           listing_json_text((const char *)messages.data)));
    else
        exchange_fail(exchange, ERROR_INVALID, "%s", (const char *)messages.data);
    buffer_free(&messages);
    free(submission.words);
}
