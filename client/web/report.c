/* What the report's views ask for. */
#include "client/picture/legend.h"
#include "client/picture/quotation.h"
#include "client/web/endpoints.h"
#include "client/web/runs.h"

enum {
    USUAL_SIZE = 1536,
    MOST_SIZE = 8192, /* columns or records */
};

static struct run *find_run(struct exchange *exchange, const char *parameter) {
    uint64_t edition = 0;
    if (!exchange_count(exchange, parameter, UINT64_MAX, &edition))
        return NULL;
    struct run *run = runs_find(edition);
    if (!run)
        exchange_fail(exchange, ERROR_NOT_FOUND,
                      "this report has made way for newer ones: reload the page");
    return run;
}

static void get_legend(struct exchange *exchange) {
    halter_job *job = exchange_job(exchange);
    if (!job)
        return;
    struct error error;
    struct run *run = runs_load(job, &error);
    if (!run) {
        exchange_fail(exchange, error.code, "%s", error.message);
        return;
    }
    exchange_reply(exchange, json_pack("{sI so}", "edition", (json_int_t)run->edition, "legend",
                                       legend_new(run->picture)));
    runs_release(run);
}

static void reply_sheet(struct exchange *exchange, struct picture *picture) {
    const char *name = exchange_parameter(exchange, "layer");
    const struct layer *layer = picture_find(picture, name);
    uint64_t from = 0;
    uint64_t to = INT64_MAX;
    uint64_t size = USUAL_SIZE;
    if (!layer) {
        exchange_fail(exchange, ERROR_NOT_FOUND, "this run has no layer '%s'", name);
        return;
    }
    if (!exchange_count(exchange, "from", INT64_MAX, &from) ||
        !exchange_count(exchange, "to", INT64_MAX, &to) ||
        !exchange_count(exchange, "size", MOST_SIZE, &size))
        return;
    struct sheet sheet = {0};
    struct buffer bytes = {0};
    picture_reduce(picture, layer, (struct window){(int64_t)from, (int64_t)to}, size, &sheet);
    sheet_pack(&sheet, &bytes);
    sheet_free(&sheet);
    exchange_reply_bytes(exchange, "application/octet-stream", &bytes);
}

static void get_sheet(struct exchange *exchange) {
    struct run *run = find_run(exchange, "edition");
    if (run)
        reply_sheet(exchange, run->picture);
    runs_release(run);
}

static void get_changes(struct exchange *exchange) {
    struct run *run = find_run(exchange, "edition");
    struct run *other = run ? find_run(exchange, "other") : NULL;
    if (other)
        exchange_reply(exchange, legend_findings(run->analysis, other->analysis));
    runs_release(other);
    runs_release(run);
}

static void get_source(struct exchange *exchange) {
    halter_job *job = exchange_job(exchange);
    struct run *run = job ? find_run(exchange, "edition") : NULL;
    if (!run)
        return;
    struct error error;
    json_t *file = quotation_of_file(picture_scene(run->picture), job,
                                     exchange_parameter(exchange, "path") ?: "", &error);
    if (file)
        exchange_reply(exchange, file);
    else
        exchange_fail(exchange, error.code, "%s", error.message);
    runs_release(run);
}

const struct endpoint report_endpoints[] = {
    {"GET", "/api/jobs/:job/report", get_legend, .on_loop = false},
    {"GET", "/api/jobs/:job/report/:edition/layers/:layer", get_sheet, .on_loop = false},
    {"GET", "/api/jobs/:job/report/:edition/changes/:other", get_changes, .on_loop = false},
    {"GET", "/api/jobs/:job/report/:edition/source", get_source, .on_loop = false},
    {0},
};
