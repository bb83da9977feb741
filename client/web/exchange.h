/* One HTTP request and its reply, and the tables that lead to a handler.
 *
 * A handler sees only requests that have passed the guards. It replies exactly once, and must not
 * touch the exchange after that. A function here that returns false or NULL has already replied
 * with the reason. */
#pragma once

#include <jansson.h>

#include "common/buffer.h"
#include "common/error.h"
#include "halter.h"

struct exchange;
struct server;

struct endpoint {
    const char *method; /* "GET", which changes nothing, or "POST", with a JSON object */
    const char *path;   /* such as "/api/jobs/:job/tasks", where :job is a parameter */

    /* It has a thread of its own, may block, and replies before it returns. */
    void (*handle)(struct exchange *exchange);

    /* Or else it runs on the server's loop, never blocks, and may reply later, from that loop. */
    bool on_loop;
};

/* ---- The request. What these return belongs to the exchange. */

struct server *exchange_server(const struct exchange *exchange);

/* From the path, or else the query; or NULL, which is no failure. */
const char *exchange_parameter(const struct exchange *exchange, const char *name);

/* It leaves *value alone if there is no such parameter. */
bool exchange_count(struct exchange *exchange, const char *name, uint64_t most, uint64_t *value);

/* The object that a POST carries. */
json_t *exchange_body(const struct exchange *exchange);

/* These block, so they are not for the loop. The last two are what :job and :task name. */
halter_client *exchange_client(struct exchange *exchange);
halter_job *exchange_job(struct exchange *exchange);
halter_task *exchange_task(struct exchange *exchange);

/* ---- The reply */

/* Takes the reference. */
void exchange_reply(struct exchange *exchange, json_t *value);

/* Takes the buffer's memory. `type` is a media type, and a constant. */
void exchange_reply_bytes(struct exchange *exchange, const char *type, struct buffer *bytes);

/* {"error": message}, under the HTTP status that suits the code. Both return false. */
bool exchange_fail(struct exchange *exchange, enum error_code code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool exchange_report(struct exchange *exchange, const halter_error *error);
