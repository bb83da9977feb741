/* What people know a task by. It is read from the task's record, unless that is large: then it has
 * a row of its own, so that a page of tasks costs the same whatever they run. A call that has a
 * name has such a row too, so that a job with none need not have its calls read at all. */
#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/quote.h"
#include "proto/model/spec.h"

#define LARGE_RECORD (4 * KIB)

/* It points into the record, and into `command`. */
static Wire__Label label_of(const Wire__Record *record, struct buffer *command) {
    MUST(!record->has_arguments || quote_command(record->arguments, command));
    Wire__Label label = WIRE__LABEL__INIT;
    label.input = record->input;
    label.name = record->name;
    label.command = (char *)command->data;
    return label;
}

void store_add_label(struct store *store, uint64_t job, uint32_t task, const Wire__Record *record,
                     size_t packed_size) {
    if (packed_size < LARGE_RECORD && !(record->call && record->name))
        return;
    struct buffer command = {0};
    Wire__Label label = label_of(record, &command);
    EXECUTE(store, "INSERT INTO label VALUES (?, ?, ?, ?, ?)", INTEGER(job), INTEGER(task),
            TEXT(label.input), TEXT(label.name), TEXT(label.command));
    buffer_free(&command);
}

bool store_has_label_rows(struct store *store, uint64_t job) {
    return NUMBER(store, "SELECT 1 FROM label WHERE job = ? LIMIT 1", INTEGER(job));
}

static void visit_record(struct store *store, uint64_t job, uint32_t task, label_visitor *visit,
                         void *context) {
    struct buffer packed = {0};
    struct buffer command = {0};
    Wire__Record *record = store_read_record(store, job, task, &packed)
                               ? spec_unpack_record(bytes_in(&packed), NULL)
                               : NULL;
    if (record) {
        Wire__Label label = label_of(record, &command);
        visit(context, &label);
    }
    codec_free(record);
    buffer_free(&packed);
    buffer_free(&command);
}

void store_visit_label(struct store *store, uint64_t job, uint32_t task, label_visitor *visit,
                       void *context) {
    struct cursor row =
        QUERY(store, "SELECT input, name, command FROM label WHERE job = ? AND task = ?",
              INTEGER(job), INTEGER(task));
    if (!sql_next(&row)) {
        visit_record(store, job, task, visit, context);
        return;
    }
    Wire__Label label = WIRE__LABEL__INIT;
    label.input = sql_text(&row);
    label.name = sql_text(&row);
    label.command = sql_text(&row);
    visit(context, &label);
    sql_done(&row);
}
