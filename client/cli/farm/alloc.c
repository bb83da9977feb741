/* halter alloc: agents from a batch system. */
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/farm/farm.h"
#include "client/cli/listing.h"
#include "client/cli/text.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "proto/model/quote.h"

#define REMOVAL_PATIENCE (30 * SECOND)

enum {
    REMOVAL_INTERVAL = 100 /* milliseconds */
};

static const char *const system_names[] = {[HALTER_SLURM] = "slurm", [HALTER_SGE] = "sge"};
static const char *const state_names[] = {"active", "stopped", "removing"};
static const char *const job_state_names[] = {"queued", "starting", "running", "ending"};

static const struct column columns[] = {
    {.title = "ID", .numeric = true},
    {.title = "SYSTEM"},
    {.title = "STATE"},
    {.title = "QUEUED", .numeric = true},
    {.title = "RUNNING", .numeric = true},
    {.title = "MAX", .numeric = true},
    {.title = "AGENTS", .numeric = true},
    {.title = "TIME"},
    {.title = "ARGUMENTS", .widest = 40},
    {.title = "NOTE"},
    {0},
};

static const halter_alloc_info *find(const halter_alloc_list *list, uint64_t id) {
    const halter_alloc_info *alloc = NULL;
    for (size_t i = 0; list && (alloc = halter_alloc_list_at(list, i)) && alloc->id != id; i++)
        continue;
    return alloc;
}

/* ---- Listing */

static json_t *alloc_json(const halter_alloc_info *alloc) {
    json_t *jobs = json_array();
    for (const halter_batch_job *job = alloc->jobs; job < alloc->jobs + alloc->job_count; job++) {
        const struct field fields[] = {
            {"id", listing_json_text(job->id)},
            {"state", json_string(job_state_names[job->state])},
            {"agents", json_integer(job->agents)},
            {"reason", listing_json_text(job->reason)},
            {0},
        };
        MUST(json_array_append_new(jobs, listing_json_object(fields)) == 0);
    }
    const halter_alloc_options *options = &alloc->options;
    const struct field fields[] = {
        {"id", json_integer((json_int_t)alloc->id)},
        {"system", json_string(system_names[options->system])},
        {"state", json_string(state_names[alloc->state])},
        {"message", listing_json_text(alloc->message)},
        {"time", json_real((double)options->time * MILLISECOND / SECOND)},
        {"max", json_integer(options->max)},
        {"idle", json_real((double)options->idle * MILLISECOND / SECOND)},
        {"setup", listing_json_text(options->setup)},
        {"arguments", listing_json_texts(options->arguments)},
        {"tags", listing_json_texts(options->tags)},
        {"jobs", jobs},
        {0},
    };
    return listing_json_object(fields);
}

static void add_row(struct listing *listing, const halter_alloc_info *alloc) {
    static const enum colour colours[] = {COLOUR_GREEN, COLOUR_RED, COLOUR_YELLOW};
    unsigned queued = 0;
    unsigned agents = 0;
    const char *reason = NULL;
    for (const halter_batch_job *job = alloc->jobs; job < alloc->jobs + alloc->job_count; job++) {
        queued += job->state == HALTER_BATCH_QUEUED;
        agents += job->agents;
        reason = reason ? reason : job->reason;
    }
    struct buffer words = {0};
    for (const char *const *word = alloc->options.arguments; *word; word++)
        MUST((words.size == 0 || buffer_format(&words, " ")) && quote_word(*word, &words));

    listing_cell(listing, COLOUR_NONE, "%" PRIu64, alloc->id);
    listing_cell(listing, COLOUR_NONE, "%s", system_names[alloc->options.system]);
    listing_cell(listing, colours[alloc->state], "%s", state_names[alloc->state]);
    listing_cell(listing, COLOUR_NONE, "%u", queued);
    listing_cell(listing, COLOUR_NONE, "%zu", alloc->job_count - queued);
    listing_cell(listing, COLOUR_NONE, "%u", alloc->options.max);
    listing_cell(listing, COLOUR_NONE, "%u", agents);
    listing_cell(listing, COLOUR_NONE, "%s",
                 quantity_duration(alloc->options.time * MILLISECOND).text);
    listing_cell(listing, COLOUR_NONE, "%s", words.data ? (char *)words.data : "");
    if (alloc->message)
        listing_cell(listing, COLOUR_RED, "%s", alloc->message);
    else
        listing_cell(listing, COLOUR_NONE, "%s%s", reason ? "queued: " : "", reason ? reason : "");
    buffer_free(&words);
}

static bool list(const struct invocation *invocation, halter_client *client) {
    halter_error error;
    halter_alloc_list *allocs = halter_list_allocs(client, &error);
    if (!allocs)
        return command_report(&error);
    struct listing listing = {.json = invocation->json, .columns = columns};
    const halter_alloc_info *alloc;
    for (size_t i = 0; (alloc = halter_alloc_list_at(allocs, i)); i++) {
        if (listing.json)
            listing_object(&listing, alloc_json(alloc));
        else
            add_row(&listing, alloc);
    }
    listing_end(&listing, true);
    halter_alloc_list_free(allocs);
    if (!listing.json && !farm_mention_condition(invocation, client) && listing.rows == 0)
        console_say("the farm has no allocs (see `halter help alloc slurm`)");
    return true;
}

int command_alloc_list(const struct invocation *invocation) {
    return command_with_client(invocation, list);
}

/* ---- Adding */

static bool announce(const struct invocation *invocation, halter_client *client, uint64_t id) {
    halter_error error;
    halter_alloc_list *allocs = halter_list_allocs(client, &error);
    const halter_alloc_info *alloc = find(allocs, id);
    if (alloc && invocation->json)
        listing_print_json(alloc_json(alloc));
    else
        console_print("%" PRIu64 "\n", id);
    if (alloc && !invocation->json) {
        console_say("while tasks wait, alloc %" PRIu64 " keeps up to %s of %s in the queue", id,
                    text_count(alloc->options.max, "batch job").text,
                    quantity_duration(alloc->options.time * MILLISECOND).text);
        console_detail("the farm's own agent, if it has one, takes no more tasks on this machine");
    }
    halter_alloc_list_free(allocs);
    return true;
}

static bool add(const struct invocation *invocation, halter_client *client) {
    const struct alloc_options *given = &invocation->alloc;
    halter_alloc_options options = {
        .system = given->system,
        .time = howmany(given->time, MILLISECOND),
        .max = given->max.value,
        .idle = howmany(given->idle, MILLISECOND),
        .setup = given->setup,
        .arguments = invocation->program,
        .tags = words_of(&invocation->farm.tags),
    };
    halter_error error;
    int64_t id = halter_alloc_add(client, &options, &error);

    if (id >= 0)
        return announce(invocation, client, (uint64_t)id);
    command_report(&error);
    if (id == HALTER_NOT_FOUND) {
        char *command = command_suggest(invocation, "up --listen HOST");
        console_detail("start one where the cluster's nodes can reach it: %s", command);
        free(command);
    }
    return false;
}

static int add_for(const struct invocation *invocation, halter_batch_system system) {
    if (invocation->alloc.time == 0)
        return command_refuse("say how long each batch job is to last, such as --time 4h");
    struct invocation chosen = *invocation;
    chosen.alloc.system = system;
    return command_with_client(&chosen, add);
}

int command_alloc_slurm(const struct invocation *invocation) {
    return add_for(invocation, HALTER_SLURM);
}

int command_alloc_sge(const struct invocation *invocation) {
    return add_for(invocation, HALTER_SGE);
}

/* ---- Removing */

static bool await_removal(halter_client *client, uint64_t id) {
    for (int64_t deadline = clock_now() + REMOVAL_PATIENCE;; poll(NULL, 0, REMOVAL_INTERVAL)) {
        halter_error error;
        halter_alloc_list *allocs = halter_list_allocs(client, &error);
        if (!allocs)
            return command_report(&error);
        const halter_alloc_info *alloc = find(allocs, id);
        bool removed = !alloc;
        bool late = !removed && clock_now() >= deadline;
        if (late)
            console_fail("alloc %" PRIu64
                         " still has %s, which the farm keeps trying to cancel%s%s",
                         id, text_count(alloc->job_count, "batch job").text,
                         alloc->message ? ": " : "", alloc->message ? alloc->message : "");
        halter_alloc_list_free(allocs);
        if (removed || late)
            return removed;
    }
}

static bool remove_alloc(const struct invocation *invocation, halter_client *client) {
    uint64_t id;
    if (!quantity_parse_count(invocation->operands[0], INT64_MAX, &id, NULL))
        return console_fail("'%s' is not an alloc's id (`halter alloc list` shows them)",
                            invocation->operands[0]);
    halter_error error;
    if (halter_alloc_remove(client, id, &error) != HALTER_OK)
        return command_report(&error);
    if (!await_removal(client, id))
        return false;
    console_say("alloc %" PRIu64 " is removed, and has no batch job left", id);
    return true;
}

int command_alloc_remove(const struct invocation *invocation) {
    return command_with_client(invocation, remove_alloc);
}
