/* halter report --format html */
#include <stdlib.h>
#include <string.h>

#include "client/analysis/section.h"
#include "client/picture/album.h"
#include "client/picture/legend.h"
#include "client/picture/quotation.h"
#include "client/web/document.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    LARGEST_FILE = 20000000,
    MARGIN = 500000,
    SOURCE_ROOM = 1500000,
};

static bool compose(struct buffer *html, const char *title, const json_t *data,
                    struct error *error) {
    char *json = json_dumps(data, JSON_COMPACT);
    MUST(json);
    html->size = 0;
    bool composed = document_write_saved(html, title, "report/saved.js", json, strlen(json), error);
    free(json);
    return composed &&
           (html->size < LARGEST_FILE ||
            fail(error, ERROR_LIMIT,
                 "%s has too many rows and names for a file of %d MB (`halter web` can show it)",
                 title, LARGEST_FILE / 1000000));
}

static bool write_html(const struct export_request *request, struct error *error) {
    const struct analysis *analyses[] = {request->analysis, request->other};
    struct picture *pictures[COUNT_OF(analyses)];
    size_t count = request->other ? 2 : 1;
    json_t *runs = json_array();
    for (size_t i = 0; i < count; i++) {
        pictures[i] = picture_new(analyses[i]);
        json_array_append_new(
            runs, json_pack("{so so}", "legend", legend_new(pictures[i]), "sources",
                            quotation_of_run(picture_scene(pictures[i]), SOURCE_ROOM / count)));
    }
    json_t *data = json_pack("{so so}", "runs", runs, "changes",
                             request->other ? legend_findings(request->analysis, request->other)
                                            : json_array());

    /* The sheets get whatever the rest of the file leaves. */
    struct buffer html = {0};
    bool written = compose(&html, request->analysis->title, data, error);
    size_t room = LARGEST_FILE - MIN(LARGEST_FILE, html.size + MARGIN);
    for (size_t i = 0; i < count; i++) {
        if (written)
            json_object_set_new(json_array_get(runs, i), "album",
                                album_new(pictures[i], room / count));
        picture_free(pictures[i]);
    }
    written = written && compose(&html, request->analysis->title, data, error);
    if (written)
        fwrite(html.data, 1, html.size, request->stream);
    buffer_free(&html);
    json_decref(data);
    return written;
}

const struct format format_html = {
    .name = "html", .parts = ANALYSIS_ALL, .compares = true, .write = write_html};
