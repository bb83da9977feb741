/* Acting on tasks and agents. */
#include "client/cli/grammar/invocation.h"
#include "client/web/dashboard.h"
#include "client/web/once.h"

/* A misspelt member must not widen an order to the whole job, so the formats are strict. */
static bool unpack(struct exchange *exchange, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    json_error_t error;
    int status = json_vunpack_ex(exchange_body(exchange), &error, JSON_STRICT, format, arguments);
    va_end(arguments);
    return status == 0 ||
           exchange_fail(exchange, ERROR_INVALID, "the request cannot be read: %s", error.text);
}

static void conclude(struct exchange *exchange, int64_t count, const halter_error *error) {
    if (count < 0)
        exchange_report(exchange, error);
    else
        exchange_reply(exchange, json_pack("{s:I}", "count", (json_int_t)count));
}

static void act(struct exchange *exchange,
                int64_t (*apply)(halter_job *, const halter_selection *, halter_error *)) {
    halter_selection selection = {0};
    const char *states = NULL;
    struct error mistake;
    if (!unpack(exchange, "{s?s, s?s}", "tasks", &selection.ids, "state", &states))
        return;
    if (states && !invocation_parse_states(states, &selection.states, &mistake)) {
        exchange_fail(exchange, mistake.code, "state: %s", mistake.message);
        return;
    }
    halter_job *job = exchange_job(exchange);
    halter_error error;
    if (job)
        conclude(exchange, apply(job, &selection, &error), &error);
}

static int64_t retry(halter_job *job, const halter_selection *selection, halter_error *error) {
    return halter_job_retry(job, selection, NULL, error);
}

void orders_cancel(struct exchange *exchange) {
    act(exchange, halter_job_cancel_tasks);
}

void orders_retry(struct exchange *exchange) {
    act(exchange, retry);
}

void orders_release(struct exchange *exchange) {
    act(exchange, halter_job_release_tasks);
}

struct rerun {
    halter_task *task;
    halter_error error;
};

static uint64_t make_rerun(void *context) {
    struct rerun *rerun = context;
    halter_job *copy = halter_task_rerun(rerun->task, false, &rerun->error);
    uint64_t id = copy ? halter_job_id(copy) : 0;
    halter_job_free(copy);
    return id;
}

void orders_rerun(struct exchange *exchange) {
    struct rerun rerun = {.task = exchange_task(exchange)};
    if (!rerun.task)
        return;
    uint64_t id = once_make_job(exchange, make_rerun, &rerun);
    if (id)
        exchange_reply(exchange, json_pack("{s:I}", "id", (json_int_t)id));
    else
        exchange_report(exchange, &rerun.error);
}

void orders_mark_agent(struct exchange *exchange) {
    const char *name;
    int debug;
    halter_client *client;
    halter_error error;
    if (unpack(exchange, "{s:s, s:b}", "name", &name, "debug", &debug) &&
        (client = exchange_client(exchange)))
        conclude(exchange, halter_agent_set_debug(client, name, debug, &error) ?: 1, &error);
}

void orders_drain_agent(struct exchange *exchange) {
    const char *name;
    halter_client *client;
    halter_error error;
    if (unpack(exchange, "{s:s}", "name", &name) && (client = exchange_client(exchange)))
        conclude(exchange, halter_agent_drain(client, name, &error) ?: 1, &error);
}
