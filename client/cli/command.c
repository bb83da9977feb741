/* Reaching a farm, and the job or tasks that the command line names. */
#include "client/cli/command.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/farm/farms.h"
#include "client/cli/grammar/grammar.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "proto/model/idset.h"
#include "proto/model/quote.h"

bool command_report(const halter_error *error) {
    return console_fail("%s", error->message);
}

int command_refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message;
    MUST(vasprintf(&message, format, arguments) >= 0);
    va_end(arguments);
    console_fail("%s", message);
    free(message);
    return STATUS_ERROR;
}

void command_notice(UNUSED void *unused, const char *message) {
    console_say("%s", message);
}

halter_client *command_connect(const struct invocation *invocation) {
    halter_connect_options options = {
        .dir = invocation->dir,
        .access = invocation->access,
        .address = invocation->address,
        .ssh = invocation->is_delegated ? "" : invocation->ssh,
        .ssh_farm = invocation->farm_name,
        .notice = command_notice,
    };
    halter_error error;
    halter_client *client = halter_connect_with(&options, &error);
    if (!client)
        command_report(&error);
    return client;
}

int command_with_client(const struct invocation *invocation,
                        bool (*step)(const struct invocation *invocation, halter_client *client)) {
    halter_client *client = command_connect(invocation);
    bool done = client && step(invocation, client);
    halter_disconnect(client);
    return done ? 0 : STATUS_ERROR;
}

static void append_option(struct buffer *text, const char *name, const char *value) {
    if (value)
        MUST(buffer_format(text, " %s ", name) && quote_word(value, text));
}

char *command_suggest(const struct invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *words;
    MUST(vasprintf(&words, format, arguments) >= 0);
    va_end(arguments);

    struct buffer text = {0};
    MUST(buffer_format(&text, "halter %s", words));
    append_option(&text, "--ssh", invocation->ssh);
    const char *name = farms_name(invocation);
    append_option(&text, name ? "--farm" : "--dir", name ?: invocation->dir);
    append_option(&text, "--access", invocation->access);
    append_option(&text, "--connect", invocation->address);
    char *suggestion = must_format("%.*s", (int)text.size, (const char *)text.data);
    buffer_free(&text);
    free(words);
    return suggestion;
}

/* Reads JOB or JOB.IDS. *ids points into `text`, or is NULL. */
static bool parse_set(const char *text, uint64_t *job, const char **ids) {
    const char *dot = strchrnul(text, '.');
    const char *name = strndupa(text, (size_t)(dot - text));
    *job = HALTER_LAST_JOB;
    *ids = *dot ? dot + 1 : NULL;
    if (strcmp(name, "last") != 0 && !quantity_parse_count(name, INT64_MAX, job, NULL))
        return console_fail("'%s' names no job or tasks: write 3, 3.7, 3.0-15,20 or last", text);
    if (*job == 0 && strcmp(name, "last") != 0)
        return console_fail("there is no job 0: jobs count from 1, and 'last' is the newest");

    struct idset set = {0};
    struct error error;
    if (*ids && !idset_parse(&set, *ids, &error))
        return console_fail("%s: %s", text, error.message);
    idset_free(&set);
    return true;
}

static bool refuse_tasks(const struct invocation *invocation, int job_length) {
    const char *set = invocation->operands[0];
    char *command = command_suggest(invocation, "tasks %s", set);
    console_fail("`halter %s` takes a whole job: write %.*s, not %s (for those tasks: %s)",
                 invocation->command->name, job_length, set, set, command);
    free(command);
    return false;
}

static bool open_target(const struct invocation *invocation, bool whole, struct target *target) {
    *target = (struct target){0};
    const char *text = invocation->operands[0];
    uint64_t job;
    const char *ids;
    if (!parse_set(text, &job, &ids))
        return false;
    if (ids && whole)
        return refuse_tasks(invocation, (int)(ids - text - 1));

    target->client = command_connect(invocation);
    if (!target->client)
        return false;
    halter_error error;
    target->job = halter_job_open(target->client, job, &error);
    if (!target->job) {
        command_close(target);
        return command_report(&error);
    }
    target->selection = (halter_selection){.ids = ids, .states = invocation->states};
    return true;
}

bool command_open_set(const struct invocation *invocation, struct target *target) {
    return open_target(invocation, false, target);
}

bool command_open_job(const struct invocation *invocation, struct target *target) {
    return open_target(invocation, true, target);
}

void command_close(struct target *target) {
    halter_job_free(target->job);
    halter_disconnect(target->client);
    *target = (struct target){0};
}

struct phrase command_name_target(const struct target *target) {
    uint64_t job = halter_job_id(target->job);
    struct phrase name;
    if (target->selection.ids) {
        char *ids = text_ids(target->selection.ids, sizeof name.text / 2);
        snprintf(name.text, sizeof name.text, "%" PRIu64 ".%s", job, ids);
        free(ids);
    } else {
        snprintf(name.text, sizeof name.text, "job %" PRIu64, job);
    }
    return name;
}

bool command_say_empty(const struct target *target) {
    console_say(target->selection.states ? "no task of %s is in that state" : "%s has no tasks",
                command_name_target(target).text);
    return false;
}

bool command_cancel_own(const struct invocation *invocation, halter_job *job) {
    halter_error error;
    if (halter_job_cancel(job, &error) == HALTER_OK)
        return true;
    char *command = command_suggest(invocation, "cancel %" PRIu64, halter_job_id(job));
    console_fail("job %" PRIu64 " could not be cancelled: %s", halter_job_id(job), error.message);
    console_detail("try again with: %s", command);
    free(command);
    return false;
}
