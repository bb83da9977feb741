/* What the server's own modules share. Handlers need only exchange.h, server.h and sse.h. */
#pragma once

#include <microhttpd.h>

#include "client/web/clients.h"
#include "client/web/guard.h"
#include "client/web/server.h"
#include "common/list.h"

struct server {
    uv_loop_t loop;
    const struct invocation *invocation;
    const struct endpoint *const *tables;
    struct guard guard;
    struct clients clients;
    char *policy; /* the Content-Security-Policy of every reply */

    int socket;
    uint16_t port;
    struct MHD_Daemon *daemon;
    uv_poll_t arrivals;
    uv_poll_t traffic;
    uv_idle_t turn;
    uv_timer_t alarm;
    uv_timer_t pulse;
    uv_signal_t signals[3];

    struct list waiting; /* exchanges that a handler on the loop has yet to reply to */
    struct list streams;
    void (*stop)(void);
    bool is_stopping;
};

struct exchange {
    struct server *server;
    struct MHD_Connection *connection;
    const struct endpoint *endpoint;
    struct list_node node;
    struct buffer parameters; /* names and values in turn, each with its NUL */
    struct buffer upload;
    json_t *body;

    halter_client *client;
    halter_job *job;

    bool is_suspended;
    unsigned status;
    struct MHD_Response *response;
};

/* Has libmicrohttpd take a turn soon, as it must after a connection is resumed. */
void server_wake(struct server *server);

/* libmicrohttpd's callbacks. */
enum MHD_Result dispatch_request(void *server, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_size, void **state);
void dispatch_completed(void *server, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode why);

/* Takes the response. */
void exchange_respond(struct exchange *exchange, unsigned status, const char *type,
                      struct MHD_Response *response);
void exchange_refuse(struct exchange *exchange, unsigned status, const char *message);
void exchange_resume(struct exchange *exchange);

/* A suspended connection is not watched, so only writing to it shows that its page has gone. */
void sse_pulse_all(struct server *server);
void sse_close_all(struct server *server);

/* The application's document, and the files that it loads. */
extern const struct endpoint application_endpoints[];
