#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/web/internal.h"
#include "common/memory.h"
#include "common/quantity.h"

enum {
    TIME_DIGITS = 16, /* a date to the microsecond */
};

struct server *exchange_server(const struct exchange *exchange) {
    return exchange->server;
}

const char *exchange_parameter(const struct exchange *exchange, const char *name) {
    for (size_t at = 0; at < exchange->parameters.size;) {
        const char *key = (const char *)exchange->parameters.data + at;
        const char *value = key + strlen(key) + 1;
        if (strcmp(key, name) == 0)
            return value;
        at += strlen(key) + strlen(value) + 2;
    }
    return NULL;
}

bool exchange_count(struct exchange *exchange, const char *name, uint64_t most, uint64_t *value) {
    const char *text = exchange_parameter(exchange, name);
    struct error error;
    return !text || quantity_parse_count(text, most, value, &error) ||
           exchange_fail(exchange, ERROR_INVALID, "%s: %s", name, error.message);
}

json_t *exchange_body(const struct exchange *exchange) {
    return exchange->body;
}

halter_client *exchange_client(struct exchange *exchange) {
    halter_error error;
    if (!exchange->client && !(exchange->client = clients_take(&exchange->server->clients, &error)))
        exchange_report(exchange, &error);
    return exchange->client;
}

halter_job *exchange_job(struct exchange *exchange) {
    const char *text = exchange_parameter(exchange, "job");
    uint64_t id = HALTER_LAST_JOB;
    if (exchange->job)
        return exchange->job;
    if (strcmp(text, "last") != 0 && (!quantity_parse_count(text, INT64_MAX, &id, NULL) || !id)) {
        exchange_fail(exchange, ERROR_NOT_FOUND, "there is no job '%s': jobs count from 1", text);
        return NULL;
    }
    halter_error error;
    if (exchange_client(exchange) &&
        !(exchange->job = halter_job_open(exchange->client, id, &error)))
        exchange_report(exchange, &error);
    return exchange->job;
}

halter_task *exchange_task(struct exchange *exchange) {
    uint64_t id = 0;
    if (!exchange_count(exchange, "task", UINT32_MAX, &id) || !exchange_job(exchange))
        return NULL;
    halter_error error;
    halter_task *task = halter_job_task(exchange->job, (uint32_t)id, &error);
    if (!task)
        exchange_report(exchange, &error);
    return task;
}

void exchange_resume(struct exchange *exchange) {
    list_leave(&exchange->node);
    if (!exchange->is_suspended)
        return;
    exchange->is_suspended = false;
    MHD_resume_connection(exchange->connection);
    server_wake(exchange->server);
}

void exchange_respond(struct exchange *exchange, unsigned status, const char *type,
                      struct MHD_Response *response) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Content-Security-Policy", exchange->server->policy},
        {"Cache-Control", "no-store"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
    };
    MUST(response);
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        MUST(MHD_add_response_header(response, headers[i][0], headers[i][1]));
    exchange->status = status;
    exchange->response = response;
    if (exchange->endpoint && exchange->endpoint->on_loop)
        exchange_resume(exchange);
}

static void respond_with_json(struct exchange *exchange, unsigned status, json_t *value) {
    char *text =
        json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(TIME_DIGITS));
    MUST(text);
    json_decref(value);
    exchange_respond(exchange, status, "application/json",
                     MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE));
}

void exchange_reply(struct exchange *exchange, json_t *value) {
    respond_with_json(exchange, MHD_HTTP_OK, value);
}

static void free_bytes(void *bytes) {
    buffer_free(bytes);
    free(bytes);
}

void exchange_reply_bytes(struct exchange *exchange, const char *type, struct buffer *bytes) {
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        bytes->size, bytes->data, free_bytes, memcpy(NEW(struct buffer), bytes, sizeof *bytes));
    *bytes = (struct buffer){0};
    exchange_respond(exchange, MHD_HTTP_OK, type, response);
}

void exchange_refuse(struct exchange *exchange, unsigned status, const char *message) {
    respond_with_json(exchange, status, json_pack("{s:o}", "error", listing_json_text(message)));
}

static unsigned status_for(enum error_code code) {
    switch (code) {
    case ERROR_INVALID:
    case ERROR_LIMIT:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_BUSY:
        return MHD_HTTP_CONFLICT;
    case ERROR_TIMEOUT:
    case ERROR_UNREACHABLE:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

bool exchange_fail(struct exchange *exchange, enum error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message;
    MUST(vasprintf(&message, format, arguments) >= 0);
    va_end(arguments);
    exchange_refuse(exchange, status_for(code), message);
    free(message);
    return false;
}

bool exchange_report(struct exchange *exchange, const halter_error *error) {
    return exchange_fail(exchange, (enum error_code)error->code, "%s", error->message);
}
