#include "coordinator/session.h"

#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/model/codec.h"

struct session *session_find(const struct server *server, uint64_t id) {
    struct peer *peer = router_find(server->router, id);
    return peer ? peer->owner : NULL;
}

struct session *session_find_agent(const struct server *server, const char *name) {
    LIST_EACH (session, &server->agents, struct session, in_server) {
        if (strcmp(session->name, name) == 0)
            return session;
    }
    return NULL;
}

void session_send(struct session *session, const Wire__Envelope *message) {
    router_send(session->server->router, session->peer, message);
}

static void send_for_streams(struct multiplexer *streams, const Wire__Envelope *message) {
    session_send(CONTAINER_OF(streams, struct session, streams), message);
}

void session_wake(struct session *session) {
    list_join(&session->server->awake, &session->in_awake);
}

static void welcome(struct session *session) {
    Wire__Welcome welcome = WIRE__WELCOME__INIT;
    welcome.lease = session->server->settings->lease;
    welcome.pong = session->hello_sent;
    welcome.has_on_demand = welcome.on_demand = session->server->settings->on_demand;
    session->welcome_due = false;
    session_send(session, &ENVELOPE(WELCOME, welcome, &welcome));
}

void session_pump_awake(struct server *server) {
    for (struct session *session;
         (session = LIST_FRONT(&server->awake, struct session, in_awake));) {
        list_leave(&session->in_awake);
        if (session->welcome_due)
            welcome(session);
        multiplexer_pump(&session->streams);
    }
}

static uint64_t *find_draft(const struct session *session, uint64_t job) {
    BUFFER_EACH (draft, &session->drafts, uint64_t) {
        if (*draft == job)
            return draft;
    }
    return NULL;
}

void session_claim_draft(struct session *session, uint64_t job) {
    MUST(find_draft(session, job) || buffer_append(&session->drafts, &job, sizeof job));
}

void session_drop_draft(struct session *session, uint64_t job) {
    uint64_t *claim = find_draft(session, job);
    if (!claim)
        return;
    *claim = *BUFFER_ITEMS(&session->drafts, uint64_t);
    buffer_consume(&session->drafts, sizeof job);
}

bool session_any_claims_draft(void *server, uint64_t job) {
    LIST_EACH (session, &((struct server *)server)->clients, struct session, in_server) {
        if (find_draft(session, job))
            return true;
    }
    return false;
}

void session_defer(struct session *session, uint64_t id, struct deferred *deferred,
                   struct list *list) {
    deferred->session = session;
    deferred->id = id;
    list_append(&session->deferred, &deferred->in_session);
    list_append(list, &deferred->in_server);
}

void session_drop_deferred(struct deferred *deferred) {
    list_leave(&deferred->in_session);
    list_leave(&deferred->in_server);
    free(deferred);
}

void session_send_deferred(struct list *list) {
    LIST_EACH (deferred, list, struct deferred, in_server) {
        Wire__Reply reply = WIRE__REPLY__INIT;
        reply.id = deferred->id;
        reply.has_count = true;
        reply.count = deferred->count;
        session_send(deferred->session, &ENVELOPE(REPLY, reply, &reply));
        session_drop_deferred(deferred);
    }
}

/* ZeroMQ cannot hang up on one peer. It is ignored until it does so itself. */
static void refuse(struct server *server, struct peer *peer, const struct error *reason) {
    peer->ignored = true;
    peer->owner = NULL;
    if (!reason)
        return;
    Wire__Failure failure = codec_failure(reason);
    router_send(server->router, peer, &ENVELOPE(REFUSAL, refusal, &failure));
}

void session_end(struct session *session, const struct error *reason) {
    struct server *server = session->server;
    struct error broken;
    fail(&broken, ERROR_UNREACHABLE, "the connection to the %s broke",
         access_role_name(session->role));
    multiplexer_reset(&session->streams, &broken);
    LIST_EACH (deferred, &session->deferred, struct deferred, in_session)
        session_drop_deferred(deferred);
    if (session->role == ROLE_CLIENT)
        core_client_leaves(server->core, session->client, session->said_goodbye);
    core_disconnect(server->core, session->peer->id);
    refuse(server, session->peer, reason);
    if (server->local_session == session)
        server->local_session = NULL;
    list_leave(&session->in_server);
    list_leave(&session->in_awake);
    if (session->drafts.size > 0)
        sweeper_look_for_drafts_soon(server);
    buffer_free(&session->drafts);
    free(session->name);
    free(session);
}

static bool find_role(const struct server *server, const char *key, enum role *role) {
    for (*role = 0; *role < ROLE_COUNT; ++*role)
        if (strcmp(key, server->identity.peers[*role].public) == 0)
            return true;
    return false;
}

bool session_admits(void *server, const char *key) {
    enum role role;
    return find_role(server, key, &role);
}

static void end_each(struct server *server, bool only_revoked, const struct error *reason) {
    struct list *lists[] = {&server->clients, &server->agents};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (session, lists[i], struct session, in_server) {
            if (!only_revoked || !session_admits(server, session->peer->key))
                session_end(session, reason);
        }
    }
}

void session_end_all(struct server *server, const struct error *reason) {
    end_each(server, false, reason);
}

void session_end_revoked(struct server *server) {
    struct error reason;
    fail(&reason, ERROR_UNREACHABLE, "the farm's keys have been rotated");
    end_each(server, true, &reason);
}

static bool check_hello(const struct server *server, const struct peer *peer,
                        const Wire__Envelope *message, enum role *role, struct error *error) {
    if (!find_role(server, peer->key, role))
        return fail(error, ERROR_DENIED, "this key has been revoked (copy the access file again)");
    if (!message || message->body_case != WIRE__ENVELOPE__BODY_HELLO)
        return fail(error, ERROR_VERSION,
                    "the coordinator, which is Halter " HALTER_RELEASE
                    ", cannot read this greeting (use the same release everywhere)");
    const Wire__Hello *hello = message->hello;
    if (hello->version != WIRE_VERSION)
        return fail(error, ERROR_VERSION,
                    "the coordinator is Halter " HALTER_RELEASE
                    " and speaks protocol %d, not %u (use the same release everywhere)",
                    WIRE_VERSION, hello->version);
    if (!hello->farm || strcmp(hello->farm, server->identity.farm) != 0)
        return fail(error, ERROR_DENIED, "this access file is for another farm");
    if ((hello->agent != NULL) != (*role == ROLE_AGENT))
        return fail(error, ERROR_DENIED, "this is the %s's key (use the farm's %s.access)",
                    access_role_name(*role), access_role_name(!*role));
    if (*role == ROLE_AGENT)
        return server_accepts_changes(server, error);
    return server->stop_by == NEVER || fail(error, ERROR_UNREACHABLE, "the farm is stopping");
}

/* If its machine has restarted, a probe brings the reset that shows the connection to be dead. */
static void probe_namesake(struct server *server, const char *name) {
    LIST_EACH (session, &server->agents, struct session, in_server) {
        if (strcmp(session->name, name) == 0)
            router_probe(server->router, session->peer);
    }
}

void session_greet(struct server *server, struct peer *peer, const Wire__Envelope *message) {
    enum role role;
    struct error error;
    if (!check_hello(server, peer, message, &role, &error) ||
        (role == ROLE_AGENT && !core_join(server->core, peer->id, message->hello->agent, &error))) {
        log_debug("refused a connection: %s", error.message);
        if (error.code == ERROR_BUSY && message)
            probe_namesake(server, message->hello->agent->name);
        refuse(server, peer, &error);
        return;
    }
    struct session *session = peer->owner = NEW(struct session);
    *session = (struct session){
        .server = server, .peer = peer, .role = role, .hello_sent = message->hello->sent};
    multiplexer_init(&session->streams, true, send_for_streams);
    list_append(role == ROLE_AGENT ? &server->agents : &server->clients, &session->in_server);
    if (role == ROLE_CLIENT) {
        session->client = message->hello->client;
        core_client_arrives(server->core, session->client);
        welcome(session);
        return;
    }
    const Wire__AgentHello *agent = message->hello->agent;
    session->name = must_copy(agent->name);
    if (agent->local)
        local_agent_adopt(session, agent);
    allocator_greet(session, agent);
    session->welcome_due = true;
    session_wake(session);
    log_info("agent %s is connected, from %s with %u slots", agent->name, agent->host,
             agent->slots);
}
