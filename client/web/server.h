/* The HTTP server: libmicrohttpd, driven by one libuv loop. Everything here is for that loop's
 * thread, unless it says otherwise. */
#pragma once

#include <uv.h>

#include "client/cli/command.h"
#include "client/web/exchange.h"

/* Listens on loopback; on any free port for 0. Each table ends with a zeroed endpoint, and the list
 * of them with NULL. Both they and the invocation must outlive the server. */
struct server *server_new(const struct invocation *invocation, const struct endpoint *const *tables,
                          struct error *error);

/* With its token. For free(). */
char *server_address(const struct server *server);

/* Serves until SIGINT, SIGTERM or SIGHUP, and then frees the server. At the signal it calls `stop`,
 * to end the work that would not end by itself, and waits for all work. */
void server_run(struct server *server, void (*stop)(void));

uv_loop_t *server_loop(struct server *server);

/* The command line, which says where the farm is. For any thread. */
const struct invocation *server_invocation(const struct server *server);

/* A client of the caller's own, for halter_disconnect. It blocks, so it is for other threads. */
halter_client *server_connect(struct server *server, halter_error *error);

/* Runs `work` on a thread of its own, and then `done` on the loop. */
void server_work(struct server *server, void (*work)(void *data), void (*done)(void *data),
                 void *data);
