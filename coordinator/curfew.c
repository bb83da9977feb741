#include "coordinator/curfew.h"

#include "common/clock.h"
#include "common/log.h"

#include "proto/model/codec.h"
#include "proto/net/folder.h"

bool request_curfew(struct reply *reply, const Wire__Request *request, UNUSED struct error *error) {
    struct server *server = reply->server;
    log_info("ending every task: %s", request->curfew);
    LIST_EACH (session, &server->agents, struct session, in_server) {
        session_send(session, &ENVELOPE(CURFEW, curfew, request->curfew));
        core_drain_agent(server->core, session->name, NULL);
    }
    return true;
}

void curfew_wind_up(struct server *server) {
    struct buffer jobs = {0};
    store_list_unfinished(server->store, &jobs);
    core_begin(server->core, server->now, clock_wall());
    BUFFER_EACH (job, &jobs, uint64_t) {
        core_cancel(server->core, *job, NULL, 0);
        core_abandon_cancelled(server->core, *job);
    }
    buffer_free(&jobs);
    server_catch_up(server);
    folder_remove(server->settings->folder, FOLDER_STAFFED);
    server_stop(server);
}
