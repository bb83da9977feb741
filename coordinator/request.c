#include "coordinator/request.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/curfew.h"
#include "coordinator/receiving.h"
#include "proto/net/charter.h"

enum {
    TOKEN_SIZE = 64, /* at most */
};

enum {
    NEEDS_TOKEN = 1 << 0,
    GETS_RECEIPT = 1 << 1 | NEEDS_TOKEN,
    NEEDS_RUNNING_FARM = 1 << 2,
    NEEDS_DISK = 1 << 3 | NEEDS_RUNNING_FARM,
};

static const struct kind {
    Wire__Request__BodyCase body;
    unsigned needs;
    request_handler *handle;
} kinds[] = {
    {WIRE__REQUEST__BODY_WATCH, 0, request_watch},
    {WIRE__REQUEST__BODY_SUBMIT, NEEDS_DISK | NEEDS_TOKEN, request_submit},
    {WIRE__REQUEST__BODY_RERUN, NEEDS_DISK | NEEDS_TOKEN, request_rerun},
    {WIRE__REQUEST__BODY_OFFER, NEEDS_DISK, request_offer},
    {WIRE__REQUEST__BODY_EXTEND, NEEDS_DISK | GETS_RECEIPT, request_extend},
    {WIRE__REQUEST__BODY_RETRY, NEEDS_DISK | GETS_RECEIPT, request_retry},
    {WIRE__REQUEST__BODY_CANCEL, NEEDS_RUNNING_FARM | GETS_RECEIPT, request_cancel},
    {WIRE__REQUEST__BODY_RELEASE, NEEDS_DISK | GETS_RECEIPT, request_release},
    {WIRE__REQUEST__BODY_FORBID_REQUEUE, NEEDS_DISK | GETS_RECEIPT, request_forbid_requeue},
    {WIRE__REQUEST__BODY_POST, NEEDS_DISK | GETS_RECEIPT, request_send_message},
    {WIRE__REQUEST__BODY_MARK_AGENT, NEEDS_DISK | GETS_RECEIPT, request_mark_agent},
    {WIRE__REQUEST__BODY_DRAIN_AGENT, NEEDS_DISK | GETS_RECEIPT, request_drain_agent},
    {WIRE__REQUEST__BODY_ROTATE_KEYS, NEEDS_DISK | GETS_RECEIPT, request_rotate_keys},
    {WIRE__REQUEST__BODY_ADD_ALLOC, NEEDS_DISK | GETS_RECEIPT, request_add_alloc},
    {WIRE__REQUEST__BODY_REMOVE_ALLOC, NEEDS_RUNNING_FARM | GETS_RECEIPT, request_remove_alloc},
    {WIRE__REQUEST__BODY_FORGET, NEEDS_RUNNING_FARM | GETS_RECEIPT, request_forget},
    {WIRE__REQUEST__BODY_CURFEW, NEEDS_RUNNING_FARM, request_curfew},
    {WIRE__REQUEST__BODY_STOP_FARM, NEEDS_RUNNING_FARM, request_stop_farm},
    {WIRE__REQUEST__BODY_LIST_TASKS, 0, request_list_tasks},
    {WIRE__REQUEST__BODY_LIST_OUTCOMES, 0, request_list_outcomes},
    {WIRE__REQUEST__BODY_LIST_HISTORY, 0, request_list_history},
    {WIRE__REQUEST__BODY_LIST_JOBS, 0, request_list_jobs},
    {WIRE__REQUEST__BODY_DESCRIBE_JOB, 0, request_describe_job},
    {WIRE__REQUEST__BODY_DESCRIBE_SPEC, 0, request_describe_spec},
    {WIRE__REQUEST__BODY_LIST_AGENTS, 0, request_list_agents},
    {WIRE__REQUEST__BODY_LIST_ALLOCS, 0, request_list_allocs},
    {WIRE__REQUEST__BODY_DESCRIBE_FARM, 0, request_describe_farm},
};

static bool needs(const struct kind *kind, unsigned need) {
    return (kind->needs & need) == need;
}

/* In a batch job, work is submitted only once an agent has joined from every node. */
static void count_crew(struct server *server) {
    const struct settings *settings = server->settings;
    if (settings->batch && !core_has_complement(server->core) &&
        charter_is_staffed(settings->folder))
        core_fix_complement(server->core);
}

static bool answer(const struct kind *kind, struct reply *reply, const Wire__Request *request,
                   struct error *error) {
    struct server *server = reply->server;
    if (needs(kind, NEEDS_TOKEN) && (request->token.len == 0 || request->token.len > TOKEN_SIZE))
        return fail(error, ERROR_PROTOCOL, "a request that changes the farm needs a token");
    bool receipted = needs(kind, GETS_RECEIPT);
    reply->wire.has_count = receipted;
    if (receipted && store_read_receipt(server->store, request->token, &reply->wire.count))
        return true;
    if (needs(kind, server->settings->reader ? NEEDS_RUNNING_FARM : NEEDS_DISK) &&
        !server_accepts_changes(server, error))
        return false;
    if (needs(kind, NEEDS_DISK))
        count_crew(server);
    if (!kind->handle(reply, request, error))
        return false;
    if (receipted)
        store_write_receipt(server->store, request->token, reply->wire.count, clock_wall());
    return true;
}

void request_handle(struct session *session, const Wire__Request *request) {
    struct reply reply;
    reply_init(&reply, session, request->id);
    struct error error = {ERROR_PROTOCOL, "the coordinator does not know this request"};
    bool answered = false;
    for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->body == request->body_case)
            answered = answer(kind, &reply, request, &error);
    reply_send(&reply, answered ? NULL : &error);
}

static bool fail_no_task(uint64_t job, const struct idset *wanted, const struct idset *all,
                         struct error *error) {
    struct buffer asked = {0};
    struct buffer held = {0};
    MUST(idset_format(wanted, &asked) && idset_format(all, &held));
    fail(error, ERROR_NOT_FOUND, "job %" PRIu64 " has no task %.100s (its ids are %.100s%s)", job,
         (char *)asked.data, (char *)held.data, held.size > 100 ? "..." : "");
    buffer_free(&asked);
    buffer_free(&held);
    return false;
}

static bool narrow(struct store *store, uint64_t job, const struct idset *wanted, struct idset *ids,
                   struct error *error) {
    struct idset all = {0};
    store_read_ids(store, job, &all);
    bool found = idset_cuts(&all, wanted) <= LIMIT_RANGES || idset_fail_ranges(error);
    if (found) {
        MUST(idset_move(&all, wanted, ids));
        found = !idset_is_empty(ids) || fail_no_task(job, wanted, &all, error);
    }
    idset_free(&all);
    return found;
}

bool request_select(struct store *store, const Wire__Selection *selection, struct idset *ids,
                    struct error *error) {
    if (!store_has_job(store, selection->job))
        return reply_fail_no_job(selection->job, error);
    if (!selection->ids)
        return store_read_ids(store, selection->job, ids) ||
               reply_fail_no_job(selection->job, error);

    struct idset wanted = {0};
    bool found = idset_from_wire(&wanted, selection->ids, error) &&
                 narrow(store, selection->job, &wanted, ids, error);
    idset_free(&wanted);
    return found;
}

bool request_check_task(struct store *store, uint64_t job, uint32_t task, struct error *error) {
    if (!store_has_job(store, job))
        return reply_fail_no_job(job, error);
    struct idset wanted = {0};
    struct idset ids = {0};
    MUST(idset_add(&wanted, task, task));
    bool found = narrow(store, job, &wanted, &ids, error);
    idset_free(&wanted);
    idset_free(&ids);
    return found;
}
