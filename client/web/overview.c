/* The farm, its agents and its jobs. A folder with no farm in it yet has none of either. */
#include <stdlib.h>

#include "client/cli/listing.h"
#include "client/cli/show/json.h"
#include "client/lib/listing.h"
#include "client/lib/remote.h"
#include "client/web/dashboard.h"
#include "client/web/server.h"
#include "common/clock.h"
#include "common/memory.h"

enum {
    JOBS_IN_A_PAGE = 50,
};

/* NULL for a failure. */
static json_t *list_agents(halter_client *client, halter_error *error) {
    halter_listing *listing = halter_list_agents(client, error);
    if (!listing)
        return error->code == HALTER_NOT_FOUND ? json_array() : NULL;
    json_t *agents = json_array();
    const halter_agent_info *agent;
    int code;
    while ((code = halter_listing_next_agent(listing, &agent, error)) == HALTER_OK)
        MUST(json_array_append_new(agents, json_of_agent(agent)) == 0);
    halter_listing_free(listing);
    if (code == HALTER_END)
        return agents;
    json_decref(agents);
    return NULL;
}

void overview_get_agents(struct exchange *exchange) {
    halter_client *client = exchange_client(exchange);
    if (!client)
        return;
    halter_error error;
    json_t *agents = list_agents(client, &error);
    if (agents)
        exchange_reply(exchange, agents);
    else
        exchange_report(exchange, &error);
}

void overview_get_farm(struct exchange *exchange) {
    halter_client *client = exchange_client(exchange);
    if (!client)
        return;
    halter_error error;
    const halter_farm_info *farm = halter_farm_describe(client, &error);
    if (!farm && error.code != HALTER_NOT_FOUND) {
        exchange_report(exchange, &error);
        return;
    }
    const char *state = !farm ? "absent" : farm->stopped ? "stopped" : "running";
    halter_farm_info known = farm ? *farm : (halter_farm_info){0};
    const struct invocation *invocation = server_invocation(exchange_server(exchange));
    char *pattern = command_suggest(invocation, "{}");
    bool is_remote = remote_host(&(halter_connect_options){.ssh = invocation->ssh});
    char *cwd = is_remote ? NULL : get_current_dir_name();
    const struct field fields[] = {
        {"state", json_string(state)},
        {"dir", listing_json_text(known.dir)},
        {"host", listing_json_text(known.host)},
        {"unfinished_jobs", json_integer((json_int_t)known.unfinished_jobs)},
        {"trouble", listing_json_text(known.trouble)},
        {"command", listing_json_text(pattern)},
        {"cwd", listing_json_text(cwd)},
        {"time", json_real((double)clock_wall() / SECOND)},
        {0},
    };
    free(pattern);
    free(cwd);
    exchange_reply(exchange, listing_json_object(fields));
}

/* Adds those from `first` to `last` to a page that is newest first, and keeps it to its size. */
static bool add_jobs(halter_client *client, uint64_t first, uint64_t last, json_t *page,
                     halter_error *error) {
    halter_listing *listing = listing_of_jobs_after(client, first - 1, error);
    if (!listing)
        return false;
    size_t newer = json_array_size(page);
    halter_job *job;
    int code;
    while ((code = halter_listing_next_job(listing, &job, error)) == HALTER_OK &&
           halter_job_id(job) <= last) {
        MUST(json_array_insert_new(page, newer, json_of_job(job)) == 0);
        json_array_remove(page, JOBS_IN_A_PAGE + 1);
    }
    halter_listing_free(listing);
    return code >= 0;
}

/* The farm lists jobs oldest first, and forgotten ones leave gaps. So this looks back ever further,
 * until it has a page and one more. */
static bool list_jobs(halter_client *client, uint64_t last, json_t *page, halter_error *error) {
    halter_job *newest = halter_job_open(client, HALTER_LAST_JOB, error);
    if (!newest)
        return error->code == HALTER_NOT_FOUND;
    last = MIN(last, halter_job_id(newest));
    halter_job_free(newest);
    for (uint64_t span = JOBS_IN_A_PAGE + 1; last > 0 && json_array_size(page) <= JOBS_IN_A_PAGE;
         span *= 4) {
        uint64_t first = last - MIN(span, last) + 1;
        if (!add_jobs(client, first, last, page, error))
            return false;
        last = first - 1;
    }
    return true;
}

void overview_get_jobs(struct exchange *exchange) {
    uint64_t last = INT64_MAX;
    halter_client *client;
    if (!exchange_count(exchange, "from", INT64_MAX, &last) ||
        !(client = exchange_client(exchange)))
        return;
    halter_error error;
    json_t *page = json_array();
    if (list_jobs(client, last, page, &error)) {
        json_t *next = json_incref(json_object_get(json_array_get(page, JOBS_IN_A_PAGE), "id"));
        json_array_remove(page, JOBS_IN_A_PAGE);
        exchange_reply(exchange, json_pack("{s:O, s:o?}", "jobs", page, "next", next));
    } else {
        exchange_report(exchange, &error);
    }
    json_decref(page);
}

void overview_get_job(struct exchange *exchange) {
    halter_job *job = exchange_job(exchange);
    if (job)
        exchange_reply(exchange, json_of_job(job));
}
