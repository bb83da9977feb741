/* The loop that joins the core to the store and the network.
 *
 * A turn takes what has arrived, lets the core decide, writes everything in one transaction, and
 * only then sends. If the commit fails, the server does what a crash would do, short of exiting:
 * it drops what it was going to send, ends every session, and restores the core from the store. It
 * then only answers questions, until the disk takes writes again. */
#pragma once

#include <uv.h>

#include "coordinator/alloc/allocator.h"
#include "coordinator/doorway.h"
#include "coordinator/local_agent.h"
#include "coordinator/sweeper.h"
#include "coordinator/tenancy.h"

/* Those who wait for news of a job or a task are found by a hash of its number. */
enum {
    SERVER_BUCKETS = 1024
};

struct server {
    const struct settings *settings;
    struct tenancy *tenancy;
    uv_loop_t *loop;
    struct store *store;
    struct core *core;
    struct router *router;
    struct doorway doorway;
    struct identity identity;
    struct local_agent local_agent;
    struct sweeper sweeper;
    struct allocator allocator;

    struct list clients; /* sessions */
    struct list agents;
    struct session *local_session; /* the local agent's, or NULL */
    struct list awake;             /* sessions that may have something to send in this turn */
    struct list watches[SERVER_BUCKETS];
    struct list due_watches;
    struct list downloads[SERVER_BUCKETS];
    struct list inboxes[SERVER_BUCKETS]; /* their readers */
    struct list stop_requests;           /* deferred replies */
    size_t open_uploads;
    struct list gathering;  /* uploads that put off their next sync */
    struct list receptions; /* of sent files */
    struct list supplies;   /* of those, to agents */

    int64_t now;
    int64_t wake;
    int64_t idle_until; /* when an on-demand farm stops */
    bool had_client;
    bool keys_changed;    /* in this turn's transaction */
    struct error trouble; /* why nothing can be stored; ERROR_NONE if it can */
    int64_t next_retry;
    int64_t stop_by; /* NEVER until it is stopping */
    struct error failure;

    uv_prepare_t before_sleep;
    uv_timer_t timer;
    uv_signal_t signals[3];
};

/* Whether it fails or not, run the loop to its end and then call server_free. */
bool server_start(struct server *server, uv_loop_t *loop, struct tenancy *tenancy,
                  struct error *error);
void server_free(struct server *server);

/* Within a turn: has the core decide and write its rows now, for a request that must read them. */
void server_catch_up(struct server *server);

/* Lets the local agent hand its work back, then ends the loop. */
void server_stop(struct server *server);

/* Whether the farm can be changed just now; if not, why. */
bool server_accepts_changes(const struct server *server, struct error *error);

static inline void server_wake_by(struct server *server, int64_t time) {
    server->wake = MIN(server->wake, time);
}
