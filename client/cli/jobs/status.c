/* halter status */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/farm/farm.h"
#include "client/cli/listing.h"
#include "client/cli/show/json.h"
#include "client/cli/show/outcome.h"
#include "client/cli/text.h"
#include "common/memory.h"

static const struct column columns[] = {
    {.title = "JOB", .numeric = true},  {.title = "STATE"},
    {.title = "DONE", .numeric = true}, {.title = "FAILED", .numeric = true},
    {.title = "TIME", .numeric = true}, {.title = "NAME", .widest = 30},
    {.title = "COMMAND", .widest = 60}, {0},
};

static struct phrase elapsed(const halter_job *job) {
    return text_elapsed(halter_job_submit_time(job), halter_job_end_time(job));
}

static void add_row(struct listing *listing, const halter_job *job) {
    halter_state state = halter_job_state(job);
    uint64_t failed = halter_job_count(job, HALTER_FAILED);
    listing_cell(listing, COLOUR_NONE, "%" PRIu64, halter_job_id(job));
    listing_cell(listing, outcome_colour(state), "%s", halter_state_name(state));
    listing_cell(listing, COLOUR_NONE, "%" PRIu64 "/%" PRIu64,
                 halter_job_count(job, HALTER_SUCCEEDED) + failed, halter_job_size(job));
    listing_cell(listing, failed ? COLOUR_RED : COLOUR_NONE, "%" PRIu64, failed);
    listing_cell(listing, COLOUR_NONE, "%s", elapsed(job).text);
    listing_cell(listing, COLOUR_NONE, "%s", halter_job_name(job) ?: "-");
    listing_cell(listing, COLOUR_NONE, "%s", halter_job_command(job));
}

enum {
    NOTES_SHOWN = 10, /* when the farm has no agent, every job has one */
};

struct notes {
    char *texts[NOTES_SHOWN];
    size_t count;
};

static void collect_notes(struct notes *notes, const halter_job *job) {
    for (size_t i = 0; notes->count < NOTES_SHOWN && halter_job_note(job, i); i++)
        notes->texts[notes->count++] =
            must_format("job %" PRIu64 ": %s", halter_job_id(job), halter_job_note(job, i));
}

static bool list_jobs(const struct invocation *invocation, halter_client *client) {
    halter_error error;
    halter_listing *jobs = halter_list_jobs(client, &error);
    if (!jobs)
        return command_report(&error);
    struct listing listing = {.json = invocation->json, .columns = columns};
    struct notes notes = {0};
    halter_job *job;
    int code;
    while ((code = halter_listing_next_job(jobs, &job, &error)) == HALTER_OK &&
           !console_has_failed()) {
        if (listing.json) {
            listing_object(&listing, json_of_job(job));
        } else {
            add_row(&listing, job);
            collect_notes(&notes, job);
        }
    }
    listing_end(&listing, code == HALTER_END);
    halter_listing_free(jobs);
    for (size_t i = 0; i < notes.count; i++) {
        console_say("%s", notes.texts[i]);
        free(notes.texts[i]);
    }
    if (code < 0)
        return command_report(&error);
    if (!listing.json && listing.rows == 0)
        console_say("the farm has no jobs");
    if (!listing.json)
        farm_mention_condition(invocation, client);
    return true;
}

static void print_field(const char *name, enum colour colour, const char *value) {
    struct buffer text = {0};
    text_append_harmless(&text, value, strlen(value), SIZE_MAX);
    console_print("%-11s%s%s%s\n", name, colour ? console_colour(STDOUT_FILENO, colour) : "",
                  (const char *)text.data,
                  colour ? console_colour(STDOUT_FILENO, COLOUR_NONE) : "");
    buffer_free(&text);
}

/* Takes the value's memory. */
static void print_made_field(const char *name, char *value) {
    print_field(name, COLOUR_NONE, value);
    free(value);
}

static void describe_job(const struct invocation *invocation, halter_job *job) {
    uint64_t id = halter_job_id(job);
    halter_state state = halter_job_state(job);
    print_made_field("job", must_format("%" PRIu64, id));
    if (halter_job_name(job))
        print_field("name", COLOUR_NONE, halter_job_name(job));
    print_field("command", COLOUR_NONE, halter_job_command(job));
    print_field("state", outcome_colour(state), halter_state_name(state));
    print_made_field("tasks", halter_job_size(job) > 0 ? outcome_count(job) : must_copy("none"));
    print_field("submitted", COLOUR_NONE, text_date(halter_job_submit_time(job)).text);
    print_field("time", COLOUR_NONE, elapsed(job).text);

    const halter_task *failure = halter_job_first_failure(job);
    if (failure) {
        char *outcome = outcome_describe(failure);
        char *name = outcome_name(id, failure);
        print_made_field("failure", must_format("%s %s", name, outcome));
        free(name);
        free(outcome);
    }
    if (halter_job_count(job, HALTER_HALTED) > 0) {
        char *command = command_suggest(invocation, "tasks %" PRIu64 " --state halted", id);
        print_made_field("note", must_format("halted tasks wait for a debugger (%s)", command));
        free(command);
    }
    if (halter_job_leftovers(job) > 0)
        print_made_field("note", must_format("%s left processes behind",
                                             text_count(halter_job_leftovers(job), "task").text));
    for (size_t i = 0; halter_job_note(job, i); i++)
        print_field("note", COLOUR_YELLOW, halter_job_note(job, i));
    for (size_t i = 0; halter_job_waits_for(job, i); i++)
        print_field("note", COLOUR_NONE, halter_job_waits_for(job, i));
}

int command_status(const struct invocation *invocation) {
    if (!invocation->operands[0])
        return command_with_client(invocation, list_jobs);
    struct target target;
    if (!command_open_job(invocation, &target))
        return STATUS_ERROR;
    if (invocation->json) {
        listing_print_json(json_of_job(target.job));
    } else {
        describe_job(invocation, target.job);
        if (halter_job_end_time(target.job) == 0)
            farm_mention_condition(invocation, target.client);
    }
    command_close(&target);
    return 0;
}
