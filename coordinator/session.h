/* A peer that has said Hello: a client or an agent, for the life of one connection. */
#pragma once

#include "coordinator/server.h"
#include "proto/net/stream.h"

struct session {
    struct server *server;
    struct peer *peer;
    enum role role;
    struct multiplexer streams;
    struct list deferred; /* a client's requests that have yet to be answered */
    struct buffer drafts; /* uint64_t: jobs that it has begun to submit */

    uint64_t client; /* a client's id */
    bool said_goodbye;

    char *name; /* an agent's */
    bool welcome_due;
    int64_t hello_sent;
    uint64_t berth; /* the key of the batch job that an alloc started it in, or 0 */

    struct list_node in_server;
    struct list_node in_awake;
};

/* A request that waits in one of the server's lists. It ends with its session, which frees it, so
 * a struct that extends it has it first. */
struct deferred {
    struct session *session;
    uint64_t id;
    uint64_t count; /* for session_send_deferred */
    struct list_node in_session;
    struct list_node in_server;
};

extern const struct router_handlers session_handlers; /* in inbound.c */

/* Whether it is one of the farm's keys. */
bool session_admits(void *server, const char *key);

/* Takes a peer's first message, which is NULL if it is garbage: begins a session, or refuses to. */
void session_greet(struct server *server, struct peer *peer, const Wire__Envelope *message);

struct session *session_find(const struct server *server, uint64_t id);
struct session *session_find_agent(const struct server *server, const char *name);

void session_send(struct session *session, const Wire__Envelope *message);

/* Has its streams pumped at the end of this turn. */
void session_wake(struct session *session);
void session_pump_awake(struct server *server);

/* Tells the peer why, unless `reason` is NULL, and frees the session. */
void session_end(struct session *session, const struct error *reason);
void session_end_all(struct server *server, const struct error *reason);
void session_end_revoked(struct server *server);

/* A draft is kept while a session claims it, and for a short while after. */
void session_claim_draft(struct session *session, uint64_t job);
void session_drop_draft(struct session *session, uint64_t job);
bool session_any_claims_draft(void *server, uint64_t job);

/* `deferred` is from the heap. */
void session_defer(struct session *session, uint64_t id, struct deferred *deferred,
                   struct list *list);
void session_drop_deferred(struct deferred *deferred);

/* Answers each request in the list with its count. */
void session_send_deferred(struct list *list);
