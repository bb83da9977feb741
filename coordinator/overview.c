/* Requests that describe the farm, its jobs and its agents. Lists come a page at a time. */
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "coordinator/request.h"

enum {
    PAGE_JOBS = 500,
    PAGE_AGENTS = 1000,
};

static bool add_job(void *context, const struct job_entry *entry) {
    struct reply *reply = context;
    reply->wire.jobs[reply->wire.n_jobs++] = reply_job(reply, entry);
    return reply->wire.n_jobs < PAGE_JOBS && !reply_is_full(reply);
}

bool request_list_jobs(struct reply *reply, const Wire__Request *request,
                       UNUSED struct error *error) {
    reply->wire.jobs = arena_allocate(&reply->arena, PAGE_JOBS * sizeof(void *));
    store_each_job(reply->server->store, MIN(request->list_jobs->after, INT64_MAX) + 1, INT64_MAX,
                   add_job, reply);
    return true;
}

bool request_describe_job(struct reply *reply, const Wire__Request *request, struct error *error) {
    uint64_t id = request->describe_job;
    if (id == 0 && (id = store_newest_job(reply->server->store)) == 0)
        return fail(error, ERROR_NOT_FOUND, "the farm has no jobs yet");
    reply->wire.job = reply_find_job(reply, id, NULL, error);
    return reply->wire.job != NULL;
}

bool request_describe_spec(struct reply *reply, const Wire__Request *request, struct error *error) {
    struct store *store = reply->server->store;
    struct buffer packed = {0};
    if (!store_has_job(store, request->describe_spec))
        return reply_fail_no_job(request->describe_spec, error);
    store_read_spec(store, request->describe_spec, &packed);
    reply->wire.has_spec = true;
    reply->wire.spec = arena_adopt(&reply->arena, &packed);
    return true;
}

static int compare_agents(const void *left, const void *right) {
    const Wire__Agent *a = left;
    const Wire__Agent *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : b->connected - a->connected;
}

/* One that has been replaced by another of its name, and is not yet lost, is left out. */
bool request_list_agents(struct reply *reply, const Wire__Request *request,
                         UNUSED struct error *error) {
    struct buffer all = {0};
    core_list_agents(reply->server->core, &all);
    Wire__Agent *agents = BUFFER_ITEMS(&all, Wire__Agent);
    size_t count = BUFFER_COUNT(&all, Wire__Agent);
    arena_adopt(&reply->arena, &all);
    SORT(agents, count, compare_agents);

    reply->wire.agents = arena_allocate(&reply->arena, PAGE_AGENTS * sizeof(void *));
    const char *after = request->list_agents;
    for (size_t i = 0; i < count && reply->wire.n_agents < PAGE_AGENTS; i++) {
        if (strcmp(agents[i].name, after) > 0) {
            reply->wire.agents[reply->wire.n_agents++] = &agents[i];
            after = agents[i].name;
        }
    }
    return true;
}

bool request_describe_farm(struct reply *reply, UNUSED const Wire__Request *request,
                           UNUSED struct error *error) {
    struct server *server = reply->server;
    struct utsname machine;
    uname(&machine);
    char *addresses[ACCESS_MAX_ADDRESSES] = {0};
    for (size_t i = 0; i < server->doorway.address_count; i++)
        addresses[i] =
            arena_text(&reply->arena, address_format(&server->doorway.addresses[i]).text);

    Wire__Farm farm = WIRE__FARM__INIT;
    farm.id = server->identity.farm;
    farm.host = arena_text(&reply->arena, machine.nodename);
    farm.pid = (uint32_t)getpid();
    farm.addresses = REPLY_KEEP(reply, addresses);
    farm.n_addresses = server->doorway.address_count;
    farm.on_demand = server->settings->on_demand;
    farm.stopped = server->settings->reader;
    farm.unfinished_jobs = store_count_unfinished_jobs(server->store);
    farm.trouble = server->trouble.code ? server->trouble.message : NULL;
    reply->wire.farm = REPLY_KEEP(reply, farm);
    return true;
}
