/* The calls that act on the farm as a whole, or on its agents. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "client/lib/launch.h"
#include "client/lib/request.h"
#include "client/lib/route.h"
#include "common/file.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"
#include "proto/model/needs.h"
#include "proto/model/spec.h"
#include "proto/net/folder.h"

#define STOP_TIME_LIMIT MINUTE

static int change(halter_client *client, const Wire__Request *body, halter_error *error) {
    struct error failure;
    if (request_change(client, body, NEED_HISTORY, &failure) < 0)
        return boundary_code(error, &failure);
    return HALTER_OK;
}

int halter_agent_set_debug(halter_client *client, const char *name, bool debug,
                           halter_error *error) {
    struct error failure;
    if (!spec_check_agent_name(name ? name : "", &failure))
        return boundary_code(error, &failure);
    Wire__MarkAgent mark = WIRE__MARK_AGENT__INIT;
    mark.name = (char *)name;
    mark.debug = debug;
    return change(client, &REQUEST(MARK_AGENT, mark_agent, &mark), error);
}

int halter_agent_drain(halter_client *client, const char *name, halter_error *error) {
    struct error failure;
    if (!spec_check_agent_name(name ? name : "", &failure))
        return boundary_code(error, &failure);
    return change(client, &REQUEST(DRAIN_AGENT, drain_agent, (char *)name), error);
}

int halter_farm_rotate_keys(halter_client *client, bool clients, bool agents, halter_error *error) {
    Wire__RotateKeys keys = WIRE__ROTATE_KEYS__INIT;
    keys.client = clients;
    keys.agent = agents;
    return change(client, &REQUEST(ROTATE_KEYS, rotate_keys, &keys), error);
}

const halter_farm_info *halter_farm_describe(halter_client *client, halter_error *error) {
    struct error failure;
    Wire__Envelope *answer = request_describe_farm(client, NEED_HISTORY, &failure);
    if (!answer)
        return boundary_null(error, &failure);
    codec_free(client->described.answer);
    client->described.answer = answer;

    const Wire__Farm *farm = answer->reply->farm;
    for (size_t i = 0; i < ACCESS_MAX_ADDRESSES; i++)
        client->described.addresses[i] = i < farm->n_addresses ? farm->addresses[i] : NULL;
    client->described.info = (halter_farm_info){
        .dir = client->place.folder[0] ? client->place.folder : NULL,
        .host = farm->host,
        .pid = (int)farm->pid,
        .addresses = client->described.addresses,
        .on_demand = farm->on_demand,
        .stopped = farm->stopped,
        .unfinished_jobs = farm->unfinished_jobs,
        .trouble = farm->trouble,
    };
    return &client->described.info;
}

static int launch_farm(const char *folder, const halter_farm_options *options,
                       struct error *error) {
    char slots[32];
    char lease[32];
    char memory[32];
    char gpus[32];
    char cache[32];
    snprintf(cache, sizeof cache, "%" PRIu64, options->cache);
    snprintf(memory, sizeof memory, "%" PRIu64, options->memory);
    snprintf(gpus, sizeof gpus, "%u", options->no_gpus ? 0 : options->gpus);
    snprintf(slots, sizeof slots, "%u", options->slots);
    snprintf(lease, sizeof lease, "%" PRId64 "ms", options->lease);
    const struct {
        bool wanted;
        const char *name;
        const char *value;
    } choices[] = {
        {true, "--background", NULL},
        {options->no_agent, "--no-agent", NULL},
        {options->listen != NULL, "--listen", options->listen},
        {options->advertise != NULL, "--advertise", options->advertise},
        {options->lease != 0, "--lease", lease},
        {true, "--", NULL}, /* the rest are its agent's */
        {options->slots && !options->no_agent, "--slots", slots},
        {options->memory != 0, "--memory", memory},
        {options->gpus || options->no_gpus, "--gpus", gpus},
        {options->cache != 0, "--cache", cache},
        {options->debug, "--debug", NULL},
    };
    const char *words[2 * (COUNT_OF(choices) + LIMIT_TAGS) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (choices[i].wanted)
            words[count++] = choices[i].name;
        if (choices[i].wanted && choices[i].value)
            words[count++] = choices[i].value;
    }
    for (const char *const *tag = options->tags; tag && *tag; tag++) {
        words[count++] = "--tag";
        words[count++] = *tag;
    }
    return launch_coordinator(folder, words, error);
}

static bool check_options(const halter_farm_options *options, struct error *error) {
    struct address address;
    if (options->slots > LIMIT_SLOTS)
        return fail(error, ERROR_LIMIT, "an agent can have at most %d slots", LIMIT_SLOTS);
    for (size_t i = 0; options->tags && options->tags[i]; i++) {
        if (i == LIMIT_TAGS)
            return fail(error, ERROR_LIMIT, "an agent can have at most %d tags", LIMIT_TAGS);
        if (!needs_check_tag(options->tags[i], error))
            return false;
    }
    if (options->lease < 0)
        return fail(error, ERROR_INVALID, "a lease cannot be negative");
    return (!options->listen || address_parse(options->listen, &address, error)) &&
           (!options->advertise || address_parse(options->advertise, &address, error));
}

static bool take_step(enum route step, const char *folder, struct error *error) {
    int daemon = route_launch(step, folder, error);
    bool taken = daemon >= 0 && launch_read_report(daemon, folder, error);
    file_close(&daemon);
    return taken;
}

static bool is_plain(const halter_farm_options *options) {
    return !options->slots && !options->memory && !options->gpus && !options->no_gpus &&
           !options->debug && !options->listen && !options->advertise && !options->lease &&
           !options->cache && !(options->tags && options->tags[0]);
}

static bool start_farm(const halter_farm_options *options, struct error *error) {
    char folder[PATH_MAX];
    if (!check_options(options, error) || !folder_locate(folder, options->dir, error))
        return false;
    if (is_plain(options) && route_starts_steward(folder))
        return take_step(ROUTE_STEWARD, folder, error) &&
               (options->no_agent || take_step(ROUTE_CREW, folder, error));
    struct pollfd daemon = {.fd = launch_farm(folder, options, error), .events = POLLIN};
    if (daemon.fd < 0)
        return false;
    int64_t deadline = clock_now() + LAUNCH_TIME_LIMIT;
    bool started = TEMP_FAILURE_RETRY(poll(&daemon, 1, clock_timeout(deadline))) > 0
                       ? launch_read_report(daemon.fd, folder, error)
                       : launch_fail_late(folder, error);
    close(daemon.fd);
    return started;
}

int halter_farm_start(const halter_farm_options *options, halter_error *error) {
    struct error failure;
    if (!start_farm(options ? options : &(halter_farm_options){0}, &failure))
        return boundary_code(error, &failure);
    return HALTER_OK;
}

static bool identify(halter_client *client, enum need need, uint32_t *pid, struct error *error) {
    Wire__Envelope *answer = request_describe_farm(client, need, error);
    if (!answer)
        return false;
    *pid = answer->reply->farm->pid;
    codec_free(answer);
    return true;
}

/* The coordinator answers before it lets go of its folder, and what the caller does next may well
 * be to start another there, or to delete it. Someone else may have started another already. */
static bool await_exit(halter_client *client, uint32_t pid, struct error *error) {
    const char *folder = client->place.folder;
    int64_t deadline = clock_now() + STOP_TIME_LIMIT;
    for (uint32_t now = pid; now == pid && folder_inspect(folder) == FOLDER_SERVED;) {
        if (clock_now() >= deadline)
            return fail(error, ERROR_BUSY, "the farm in %s was told to stop, but still runs",
                        folder);
        poll(NULL, 0, 2);
        identify(client, NEED_RUNNING, &now, NULL);
    }
    return true;
}

static bool stop_farm(halter_client *client, struct error *error) {
    bool local = place_is_local(&client->place);
    uint32_t pid = 0;
    enum folder_state state = local ? folder_inspect(client->place.folder) : FOLDER_SERVED;
    /* A crashed farm's agent may still be running tasks, and only a coordinator can dismiss it. */
    bool crashed = state == FOLDER_CRASHED && !folder_has(client->place.folder, FOLDER_MANAGED);
    if (state != FOLDER_SERVED && !crashed)
        return fail(error, ERROR_NOT_FOUND, "no farm is running in %s", client->place.folder);
    if (local && !identify(client, crashed ? NEED_WRITABLE : NEED_RUNNING, &pid, error))
        return false;
    client->connection.revives = false;
    Wire__Empty empty = WIRE__EMPTY__INIT;
    /* Finding the farm gone on sending this again means that only the answer was lost. */
    int64_t left =
        request_change(client, &REQUEST(STOP_FARM, stop_farm, &empty), NEED_RUNNING, error);
    if (left < 0 && !(local && error->code == ERROR_NOT_FOUND))
        return false;
    client->connection.has_met = false;
    return (!local || await_exit(client, pid, error)) &&
           (left <= 0 || fail(error, ERROR_TIMEOUT,
                              "the farm has stopped, but the batch system did not cancel its batch "
                              "jobs in time (`halter alloc list` shows them, and the farm tries "
                              "again when it next runs)"));
}

int halter_farm_stop(halter_client *client, halter_error *error) {
    struct error failure;
    return stop_farm(client, &failure) ? HALTER_OK : boundary_code(error, &failure);
}
