#include "coordinator/server.h"

#include <signal.h>

#include "common/clock.h"
#include "common/log.h"
#include "coordinator/curfew.h"
#include "coordinator/dispatch.h"
#include "coordinator/download.h"
#include "coordinator/upload.h"
#include "coordinator/watch.h"
#include "proto/net/folder.h"

#define RETRY_INTERVAL SECOND
#define STOP_TIMEOUT (10 * SECOND)
#define READER_INTERVAL (25 * MILLISECOND)
#define MAKE_WAY_INTERVAL (200 * MILLISECOND)
#define PARTING_INTERVAL (20 * MILLISECOND)

/* A turn that comes this late means that the coordinator was the silent one. */
#define OVERSLEPT SECOND

bool server_accepts_changes(const struct server *server, struct error *error) {
    if (server->settings->reader)
        return fail(error, ERROR_UNREACHABLE, "the farm in %s is stopped (`%s` starts it)",
                    server->settings->folder, folder_start_command(server->settings->folder).text);
    return server->trouble.code == ERROR_NONE || fail_as(error, &server->trouble);
}

static bool restore_core(struct server *server, uint64_t first_assignment, struct error *error) {
    core_free(server->core);
    server->core = core_new(server->settings->lease, first_assignment, server->now);
    if (server->settings->on_demand && !server->settings->listen)
        core_set_on_demand(server->core);
    if (!server->settings->reader)
        store_restore(server->store, server->core);
    core_begin(server->core, server->now, clock_wall());
    LIST_EACH (session, &server->clients, struct session, in_server)
        core_client_arrives(server->core, session->client);
    allocator_restore(server);
    return store_commit(server->store, error);
}

static void pause_work(struct server *server, const struct error *cause) {
    bool was_working = server->trouble.code == ERROR_NONE;
    fail(&server->trouble, ERROR_STORAGE,
         "work is paused until the coordinator can write again: %s (on a full disk, `halter "
         "cancel` and `halter forget` still work)",
         cause->message);
    if (was_working)
        log_error("%s", server->trouble.message);
    server->next_retry = server->now + RETRY_INTERVAL;
    server->keys_changed = false;
    if (!server->settings->reader)
        tenancy_yield_space(server->tenancy);
    router_discard(server->router);
    session_end_all(server, &server->trouble);
    restore_core(server, 0, NULL);
}

static bool begin_work(struct server *server, struct error *error) {
    if (!tenancy_reserve_space(server->tenancy, error) ||
        !doorway_publish(&server->doorway, &server->identity, server->settings->folder, error))
        return false;
    sweeper_wake(&server->sweeper); /* a crash may have left it work */
    return restore_core(server, store_claim_assignments(server->store), error);
}

static void try_to_resume(struct server *server) {
    server->next_retry = server->now + RETRY_INTERVAL;
    store_commit(server->store, NULL);
    if (!begin_work(server, NULL)) {
        tenancy_yield_space(server->tenancy);
        return;
    }
    log_info("the store can be written again, and work resumes");
    server->trouble.code = ERROR_NONE;
    watch_wake_all(server);
}

static void take_effect(struct server *server) {
    const struct effects *effects = core_decide(server->core);
    store_apply(server->store, effects);
    dispatch_effects(server, effects);
    BUFFER_EACH (row, &effects->jobs, const struct job_row *)
        watch_wake_job(server, (*row)->id);
    BUFFER_EACH (row, &effects->attempts, const struct attempt_row *)
        download_wake_task(server, (*row)->job, (*row)->task);
    if (effects->drops.size > 0)
        download_wake_all(server);
    if (effects->agents_changed)
        watch_wake_all(server);
    server_wake_by(server, effects->wake);
}

void server_catch_up(struct server *server) {
    take_effect(server);
    core_begin(server->core, server->now, clock_wall());
}

/* A peer whose key was replaced is sent away, to come back with the new one if it has it. */
static bool adopt_keys(struct server *server, struct error *error) {
    server->keys_changed = false;
    store_read_identity(server->store, &server->identity);
    session_end_revoked(server);
    return doorway_publish(&server->doorway, &server->identity, server->settings->folder, error);
}

static void stop_if_unwanted(struct server *server) {
    const struct settings *settings = server->settings;
    if (settings->reader) {
        if (tenancy_is_over(server->tenancy))
            server_stop(server);
        server_wake_by(server, server->now + READER_INTERVAL);
    } else if (settings->on_demand && !allocator_needs_farm(server)) {
        bool working = core_job_count(server->core) > 0 && !server->local_agent.dormant;
        int64_t idle = server->local_agent.dormant && server->had_client ? 0 : settings->idle;
        server->had_client |= server->clients.count > 0;
        if (server->clients.first || working)
            server->idle_until = NEVER;
        else
            server->idle_until = MIN(server->idle_until, server->now + idle);
        if (server->now >= server->idle_until || (!working && tenancy_is_wanted(server->tenancy)))
            server_stop(server);
        else if (!working)
            server_wake_by(server, MIN(server->idle_until, server->now + MAKE_WAY_INTERVAL));
    }
}

static void close_handles(struct server *server) {
    session_end_all(server, NULL);
    allocator_free(server);
    router_close(server->router);
    uv_close((uv_handle_t *)&server->before_sleep, NULL);
    uv_close((uv_handle_t *)&server->timer, NULL);
    for (size_t i = 0; i < COUNT_OF(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
}

static void finish_stopping(struct server *server) {
    uint64_t batch_jobs = allocator_count_lingering(server);
    if ((batch_jobs || local_agent_is_present(server)) && server->now < server->stop_by) {
        server_wake_by(server, server->now + PARTING_INTERVAL);
        return;
    }
    LIST_EACH (request, &server->stop_requests, struct deferred, in_server)
        request->count = batch_jobs;
    session_send_deferred(&server->stop_requests);
    router_flush(server->router);
    close_handles(server);
}

static void take_turn(struct server *server) {
    server->now = clock_now();
    core_begin(server->core, server->now, clock_wall());
    if (server->wake != NEVER && server->now - server->wake > OVERSLEPT)
        core_restart_leases(server->core);
    server->wake = NEVER;
    if (server->trouble.code && !server->settings->reader && server->now >= server->next_retry)
        try_to_resume(server);

    router_receive(server->router);
    upload_tend(server);
    allocator_tend(server);
    local_agent_tend(server);
    if (server->trouble.code)
        core_restart_leases(server->core); /* no agent is admitted, so none is to blame */
    if (!server->settings->reader)
        take_effect(server);
    sweeper_step(server);
    watch_answer_due(server);
    session_pump_awake(server);

    struct error cause;
    bool committed = store_commit(server->store, &cause);
    if (!committed || (server->keys_changed && !adopt_keys(server, &cause)))
        pause_work(server, &cause);
    sweeper_follow_commit(server, committed);
    allocator_follow_commit(server, committed);
    router_flush(server->router);

    if (server->trouble.code && !server->settings->reader)
        server_wake_by(server, server->next_retry);
    if (server->stop_by == NEVER)
        stop_if_unwanted(server);
    server_wake_by(server, MAX(router_wake(server->router), server->now));
    if (server->stop_by != NEVER)
        finish_stopping(server);
}

/* Whatever wakes the loop has done its part: a turn follows before the loop sleeps again. */
static void on_timer(UNUSED uv_timer_t *timer) {
}

static void before_sleep(uv_prepare_t *handle) {
    struct server *server = CONTAINER_OF(handle, struct server, before_sleep);
    take_turn(server);
    if (uv_is_closing((uv_handle_t *)&server->timer))
        return;
    uv_update_time(server->loop);
    uv_timer_start(&server->timer, on_timer, (uint64_t)clock_timeout(server->wake), 0);
}

static void on_signal(uv_signal_t *handle, int signal) {
    if (signal != SIGCHLD)
        server_stop(handle->data);
}

void server_stop(struct server *server) {
    if (server->stop_by != NEVER)
        return;
    log_info("stopping");
    server->stop_by = clock_now() + STOP_TIMEOUT;
    server->wake = MIN(server->wake, clock_now());
}

static bool open_store(struct server *server, struct error *error) {
    const char *folder = server->settings->folder;
    server->store = store_open(folder, server->settings->reader ? STORE_READ : STORE_WRITE, error);
    if (server->store || error->code != ERROR_BUSY ||
        !tenancy_hold_store(server->tenancy, true, error))
        return server->store != NULL;
    struct store *migrated = store_open(folder, STORE_WRITE, error);
    store_close(migrated);
    return migrated && tenancy_hold_store(server->tenancy, false, error) &&
           (server->store = store_open(folder, STORE_READ, error));
}

/* A farm's keys are made once and never lost, so they go beyond the journal at once. */
static bool open_doorway(struct server *server, struct error *error) {
    const struct settings *settings = server->settings;
    struct identity *identity = &server->identity;
    bool known = store_read_identity(server->store, identity);
    if (!store_commit(server->store, error))
        return false;
    if (!known && settings->reader)
        return fail(error, ERROR_NOT_FOUND, "there is no farm in %s", settings->folder);
    if (!known)
        doorway_make_identity(identity);

    uint16_t port = settings->reader ? 0 : identity->port;
    server->router =
        router_new(server->loop, &identity->coordinator, &session_handlers, server, error);
    if (!server->router || !doorway_open(&server->doorway, server->router, settings, &port, error))
        return false;
    if (settings->reader || port == identity->port)
        return true;
    identity->port = port;
    store_write_identity(server->store, identity);
    if (!store_commit(server->store, error))
        return false;
    store_checkpoint(server->store);
    return true;
}

static bool open_for_work(struct server *server, struct error *error) {
    if (!open_store(server, error) || !open_doorway(server, error) ||
        !restore_core(server, 0, error))
        return false;
    if (server->settings->reader)
        return true;
    if (!tenancy_mark(server->tenancy, error))
        return false;
    sweeper_look_for_drafts_soon(server);
    struct error cause;
    if (!begin_work(server, &cause))
        pause_work(server, &cause);
    for (size_t i = 0; i < server->doorway.address_count; i++)
        log_info("serving the farm in %s at %s", server->settings->folder,
                 address_format(&server->doorway.addresses[i]).text);
    return true;
}

bool server_start(struct server *server, uv_loop_t *loop, struct tenancy *tenancy,
                  struct error *error) {
    *server = (struct server){.settings = tenancy->settings,
                              .tenancy = tenancy,
                              .loop = loop,
                              .now = clock_now(),
                              .wake = NEVER,
                              .idle_until = NEVER,
                              .stop_by = NEVER};
    static const int signals[COUNT_OF(server->signals)] = {SIGTERM, SIGINT, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        uv_signal_init(loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, signals[i]);
    }
    uv_timer_init(loop, &server->timer);
    uv_prepare_init(loop, &server->before_sleep);
    if (!open_for_work(server, error)) {
        close_handles(server);
        return false;
    }
    local_agent_init(server);
    if (server->settings->wind_up)
        curfew_wind_up(server);
    uv_prepare_start(&server->before_sleep, before_sleep);
    return true;
}

void server_free(struct server *server) {
    if (server->store)
        store_commit(server->store, NULL); /* what the last syncs made safe */
    store_close(server->store);
    core_free(server->core);
}
