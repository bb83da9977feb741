/* halter agents, and what can be done to one. */
#include <stdlib.h>
#include <string.h>

#include "client/cli/farm/farm.h"
#include "client/cli/listing.h"
#include "client/cli/show/json.h"
#include "common/memory.h"
#include "common/quantity.h"

static const struct column columns[] = {
    {.title = "NAME"},
    {.title = "STATE"},
    {.title = "BUSY", .numeric = true},
    {.title = "SLOTS", .numeric = true},
    {.title = "MEMORY", .numeric = true},
    {.title = "GPUS", .numeric = true},
    {.title = "DEBUG"},
    {.title = "HOST"},
    {.title = "PID", .numeric = true},
    {.title = "TAGS"},
    {0},
};

static void add_row(struct listing *listing, const halter_agent_info *agent) {
    listing_cell(listing, COLOUR_NONE, "%s", agent->name);
    if (!agent->connected)
        listing_cell(listing, COLOUR_RED, "disconnected");
    else if (agent->trouble)
        listing_cell(listing, COLOUR_RED, "paused: %s", agent->trouble);
    else if (agent->draining)
        listing_cell(listing, COLOUR_YELLOW, "draining");
    else
        listing_cell(listing, COLOUR_GREEN, "connected");
    listing_cell(listing, COLOUR_NONE, "%u", agent->busy);
    listing_cell(listing, COLOUR_NONE, "%u", agent->slots);
    listing_cell(listing, COLOUR_NONE, "%s%s%s",
                 agent->busy_memory ? quantity_size(agent->busy_memory).text : "",
                 agent->busy_memory ? " of " : "", quantity_size(agent->memory).text);
    if (agent->busy_gpus)
        listing_cell(listing, COLOUR_NONE, "%u of %u", agent->busy_gpus, agent->gpus);
    else
        listing_cell(listing, COLOUR_NONE, "%u", agent->gpus);
    listing_cell(listing, agent->debug ? COLOUR_YELLOW : COLOUR_NONE, agent->debug ? "on" : "off");
    listing_cell(listing, COLOUR_NONE, "%s", agent->host);
    listing_cell(listing, COLOUR_NONE, "%d", agent->pid);
    struct buffer tags = {0};
    for (const char *const *tag = agent->tags; *tag; tag++)
        MUST(buffer_format(&tags, "%s%s", tags.size > 0 ? " " : "", *tag));
    listing_cell(listing, COLOUR_NONE, "%s", tags.data ? (const char *)tags.data : "");
    buffer_free(&tags);
}

static bool list_agents(const struct invocation *invocation, halter_client *client) {
    halter_error error;
    halter_listing *agents = halter_list_agents(client, &error);
    if (!agents)
        return command_report(&error);
    struct listing listing = {.json = invocation->json, .columns = columns};
    const halter_agent_info *agent;
    int code;
    while ((code = halter_listing_next_agent(agents, &agent, &error)) == HALTER_OK) {
        if (listing.json)
            listing_object(&listing, json_of_agent(agent));
        else
            add_row(&listing, agent);
    }
    listing_end(&listing, code == HALTER_END);
    halter_listing_free(agents);
    if (code < 0)
        return command_report(&error);
    if (!listing.json && !farm_mention_condition(invocation, client) && listing.rows == 0) {
        char *command = command_suggest(invocation, "agent");
        console_say("the farm has no agents; start one with: %s",
                    invocation->access ? "halter agent --access agent.access" : command);
        free(command);
    }
    return true;
}

static bool has_ordinary_agent(halter_client *client) {
    halter_listing *agents = halter_list_agents(client, NULL);
    const halter_agent_info *agent;
    bool found = false;
    while (agents && !found && halter_listing_next_agent(agents, &agent, NULL) == HALTER_OK)
        found = !agent->debug && !agent->draining;
    halter_listing_free(agents);
    return found;
}

static bool mark_agent(const struct invocation *invocation, halter_client *client) {
    const char *name = invocation->operands[0];
    bool debug = strcmp(invocation->operands[1], "on") == 0;
    halter_error error;
    if (halter_agent_set_debug(client, name, debug, &error) != HALTER_OK)
        return command_report(&error);
    if (!debug) {
        console_say("agent %s now takes any task, and halts only those submitted with --debug",
                    name);
        return true;
    }
    console_say("agent %s now starts every task halted", name);
    if (has_ordinary_agent(client))
        console_detail("it gets jobs submitted with --debug or --agent %s, and no others", name);
    else
        console_detail(
            "the farm has no ordinary agent, so it gets every job submitted from now on");
    return true;
}

static bool drain_agent(const struct invocation *invocation, halter_client *client) {
    halter_error error;
    if (halter_agent_drain(client, invocation->operands[0], &error) != HALTER_OK)
        return command_report(&error);
    console_say("agent %s will finish its tasks and leave", invocation->operands[0]);
    return true;
}

int command_agents(const struct invocation *invocation) {
    return command_with_client(invocation, list_agents);
}

int command_agents_debug(const struct invocation *invocation) {
    return command_with_client(invocation, mark_agent);
}

int command_agents_drain(const struct invocation *invocation) {
    return command_with_client(invocation, drain_agent);
}
