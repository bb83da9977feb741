#include "client/cli/farm/farm.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/net/folder.h"

enum {
    START_TRIES = 3, /* a submission may start another farm in between */
    TRY_AGAIN = -1,
};

bool farm_mention_condition(const struct invocation *invocation, halter_client *client) {
    const halter_farm_info *farm = halter_farm_describe(client, NULL);
    if (farm && farm->trouble)
        console_say("%s", farm->trouble);
    if (farm && farm->stopped && farm->dir && folder_has(farm->dir, FOLDER_CHARTER)) {
        console_say("the farm of this batch job has ended");
    } else if (farm && farm->stopped) {
        char *command = command_suggest(invocation, "up");
        console_say("the farm is stopped; to %s: %s",
                    farm->unfinished_jobs ? "resume its unfinished jobs" : "start it", command);
        free(command);
    }
    return farm && (farm->trouble || farm->stopped);
}

bool farm_check_local(const struct invocation *invocation) {
    if (!invocation->access && !invocation->address)
        return true;
    return console_fail("%s is for reaching a farm that runs elsewhere; this starts one here, in "
                        "the folder that --dir names",
                        invocation->access ? "--access" : "--connect");
}

static int start(const struct invocation *invocation, halter_error *error) {
    const struct farm_options *given = &invocation->farm;
    halter_farm_options options = {
        .dir = invocation->dir,
        .slots = given->slots.value,
        .no_agent = given->slots.given && given->slots.value == 0,
        .memory = given->memory,
        .gpus = given->gpus.value,
        .no_gpus = given->gpus.given && given->gpus.value == 0,
        .tags = words_of(&invocation->farm.tags),
        .cache = given->cache,
        .debug = given->debug,
        .listen = given->listen,
        .advertise = given->advertise,
        .lease = howmany(given->lease, MILLISECOND),
    };
    return halter_farm_start(&options, error);
}

static bool announce(const struct invocation *invocation, halter_client *client) {
    halter_error error;
    const halter_farm_info *farm = halter_farm_describe(client, &error);
    if (!farm) {
        /* What it advertises may be a name that only other machines can use. */
        console_say("the farm is up, but commands here need --connect: %s", error.message);
        return true;
    }
    console_say("the farm in %s is up", farm->dir);
    if (invocation->farm.listen) {
        for (const char *const *address = farm->addresses; *address; address++)
            console_detail("it listens at %s", *address);
        console_detail("to add a machine, copy agent.access there from that folder, and run:");
        console_detail("halter agent --access agent.access");
    }
    return true;
}

/* Returns an exit status, or TRY_AGAIN if the folder is free now. A farm that was started on demand
 * was nobody's choice, so while it is idle it makes way. */
static int meet_running_farm(const struct invocation *invocation, halter_client *client) {
    halter_error error;
    const halter_farm_info *farm = halter_farm_describe(client, &error);
    if (farm ? farm->stopped : error.code == HALTER_NOT_FOUND)
        return TRY_AGAIN;
    if (farm && farm->on_demand && farm->unfinished_jobs == 0) {
        int code = halter_farm_stop(client, &error);
        if (code == HALTER_OK || code == HALTER_NOT_FOUND)
            return TRY_AGAIN;
        farm = NULL;
    }
    if (!farm) {
        command_report(&error);
        return STATUS_ERROR;
    }
    if (!invocation->farm.first) {
        console_say("the farm in %s is already up%s", farm->dir,
                    farm->on_demand ? "; it was started on demand, and will exit once idle" : "");
        return 0;
    }
    char *command = command_suggest(invocation, "down");
    console_fail("a farm is already running in %s, so %s cannot take effect; first run: %s",
                 farm->dir, invocation->farm.first, command);
    free(command);
    return STATUS_ERROR;
}

static const char *find_agent_option(const struct farm_options *given) {
    if (given->debug || given->memory)
        return given->debug ? "--debug" : "--memory";
    if (given->gpus.given || given->cache)
        return given->cache ? "--cache" : "--gpus";
    return given->tags.size > 0 ? "--tag" : NULL;
}

int command_up(const struct invocation *invocation) {
    if (!farm_check_local(invocation))
        return STATUS_ERROR;
    const struct farm_options *given = &invocation->farm;
    if (given->slots.given && !given->slots.value && find_agent_option(given))
        return command_refuse("%s is for the farm's agent, and --slots 0 starts none",
                              find_agent_option(given));
    /* It would lead the connections below to some other farm. */
    unsetenv("HALTER_ACCESS");

    halter_error error;
    for (int i = 0; i < START_TRIES; i++) {
        int code = start(invocation, &error);
        if (code == HALTER_OK)
            return command_with_client(invocation, announce);
        if (code != HALTER_BUSY)
            break;
        halter_client *client = command_connect(invocation);
        int status = client ? meet_running_farm(invocation, client) : STATUS_ERROR;
        halter_disconnect(client);
        if (status != TRY_AGAIN)
            return status;
    }
    command_report(&error);
    return STATUS_ERROR;
}

static bool stop(UNUSED const struct invocation *invocation, halter_client *client) {
    halter_error error;
    int code = halter_farm_stop(client, &error);
    if (code != HALTER_OK && code != HALTER_NOT_FOUND)
        return command_report(&error);
    if (code == HALTER_OK)
        console_say("the farm has stopped; any unfinished jobs resume when it next runs");
    else
        console_say("%s", error.message);
    return true;
}

int command_down(const struct invocation *invocation) {
    return command_with_client(invocation, stop);
}

static bool rotate(const struct invocation *invocation, halter_client *client) {
    const char *role = invocation->operands[0];
    bool clients = !role || strcmp(role, "client") == 0;
    bool agents = !role || strcmp(role, "agent") == 0;
    halter_error error;
    if (halter_farm_rotate_keys(client, clients, agents, &error) != HALTER_OK)
        return command_report(&error);
    if (role)
        console_say("the farm's folder has a new %s.access; old copies no longer work", role);
    else
        console_say("the farm's folder has a new client.access and agent.access; old copies no "
                    "longer work");
    return true;
}

int command_keys_rotate(const struct invocation *invocation) {
    return command_with_client(invocation, rotate);
}
