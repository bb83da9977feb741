/* Both directions here follow the order of the table's columns. */
#include "coordinator/store/run.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "proto/model/codec.h"

enum {
    FIGURES = 7,
    TASK_COLUMN = 1,
    SPAN_COLUMN = 37,
    MOST_FIGURED = 256, /* since to find one of them is to unpack them all */
};

struct figures {
    uint64_t numbers[FIGURES];
};

static struct figures figures_of(const struct attempt_row *row) {
    const Wire__Status *status = &row->status;
    return (struct figures){{row->revision, status->pid, (uint64_t)status->started,
                             (uint64_t)status->ended, (uint64_t)status->user_time,
                             (uint64_t)status->system_time, status->peak_memory}};
}

static void apply_figures(struct attempt_row *row, const struct figures *figures) {
    const uint64_t *next = figures->numbers;
    row->revision = *next++;
    row->status.pid = (uint32_t)*next++;
    row->status.started = (int64_t)*next++;
    row->status.ended = (int64_t)*next++;
    row->status.user_time = (int64_t)*next++;
    row->status.system_time = (int64_t)*next++;
    row->status.peak_memory = *next;
}

/* ---- Which attempts share a row */

/* The index of troubled attempts, and what reads it, take each row for one. */
static bool is_plain_end(const struct attempt_row *row) {
    Wire__State state = row->status.state;
    return row->final && row->status.cause == 0 &&
           (state == WIRE__STATE__SUCCEEDED ||
            (state == WIRE__STATE__CANCELLED && row->assignment == 0));
}

static bool is_unstarted(const struct attempt_row *row) {
    return row->status.state == WIRE__STATE__WAITING && row->stage == STAGE_ASSIGNED &&
           memcmp(figures_of(row).numbers, (struct figures){0}.numbers, sizeof(struct figures)) ==
               0;
}

/* All but the span and the figures. */
#define COLUMNS(row, status)                                                                       \
    INTEGER((row)->job), INTEGER((row)->task), INTEGER((row)->number), INTEGER((row)->stage),      \
        INTEGER((row)->final), INTEGER((row)->revision), INTEGER((row)->assignment),               \
        INTEGER((row)->incarnation), TEXT((row)->agent), INTEGER((row)->starts_halted),            \
        INTEGER((row)->cancelling), INTEGER((row)->releasing), INTEGER((row)->no_requeue),         \
        INTEGER((row)->losses), INTEGER((row)->failures), INTEGER((status)->state),                \
        INTEGER((status)->reason), INTEGER((status)->exit_code), INTEGER((status)->signal),        \
        INTEGER((status)->pid), INTEGER((status)->started), INTEGER((status)->ended),              \
        INTEGER((status)->user_time), INTEGER((status)->system_time),                              \
        INTEGER((status)->peak_memory), INTEGER((status)->leftovers), INTEGER((status)->attached), \
        TEXT((status)->debug_address), TEXT((status)->message), INTEGER((status)->progress),       \
        TEXT((status)->activity), INTEGER((status)->cause), INTEGER((status)->program),            \
        INTEGER((status)->debugger), INTEGER((row)->slots), INTEGER((row)->skew),                  \
        INTEGER((row)->vacated)

static bool are_equal(const struct value *a, const struct value *b) {
    if (a->bytes && b->bytes)
        return strcmp(a->bytes, b->bytes) == 0;
    return a->bytes == b->bytes && a->integer == b->integer;
}

/* Whether `row` is just what run_row would make of `last` for the task after it. */
static bool follows(const struct attempt_row *last, const struct attempt_row *row) {
    struct attempt_row expected = *last;
    struct figures figures = figures_of(row);
    apply_figures(&expected, &figures);
    expected.task++;
    expected.assignment += expected.assignment != 0;
    const struct value wanted[] = {COLUMNS(&expected, &expected.status)};
    const struct value found[] = {COLUMNS(row, &row->status)};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        if (!are_equal(&wanted[i], &found[i]))
            return false;
    }
    return true;
}

bool run_add(struct run *run, const struct attempt_row *row) {
    const struct attempt_row *last = &run->last;
    bool has_figures = is_plain_end(row) && run->span < MOST_FIGURED;
    if (run->span == 0)
        run->figures.size = 0;
    else if (row->number != 1 || row->task <= last->task ||
             !(has_figures || (is_unstarted(row) && is_unstarted(last))) || !follows(last, row))
        return false;
    struct figures figures = figures_of(row);
    MUST(!has_figures || buffer_append(&run->figures, &figures, sizeof figures));
    run->last = *row;
    run->span++;
    return true;
}

struct attempt_row run_row(const struct run *run, uint32_t task) {
    struct attempt_row row = run->last;
    row.assignment -= row.assignment ? row.task - task : 0;
    row.task = task;
    if (run->figures.size > 0)
        apply_figures(&row, &BUFFER_ITEMS(&run->figures, struct figures)[task - run_first(run)]);
    return row;
}

void run_free(struct run *run) {
    buffer_free(&run->figures);
}

/* ---- Writing */

static void pack_figures(const struct figures *figures, size_t count, struct buffer *packed) {
    Wire__Figures wire = WIRE__FIGURES__INIT;
    wire.steps = must_allocate(count * FIGURES, sizeof *wire.steps);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < FIGURES; j++)
            wire.steps[wire.n_steps++] =
                (int64_t)(figures[i].numbers[j] - (i > 0 ? figures[i - 1].numbers[j] : 0));
    }
    MUST(codec_pack(&wire, packed));
    free(wire.steps);
}

void run_write(struct store *store, const struct run *run, uint32_t first, uint32_t last) {
    struct attempt_row row = run_row(run, last);
    size_t span = (size_t)last - first + 1;
    struct buffer packed = {0};
    if (span > 1 && run->figures.size > 0)
        pack_figures(&BUFFER_ITEMS(&run->figures, struct figures)[first - run_first(run)], span,
                     &packed);
    EXECUTE(store,
            "REPLACE INTO attempt VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?,"
            " ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            COLUMNS(&row, &row.status), INTEGER(span), BLOB(packed.data, packed.size));
    buffer_free(&packed);
}

/* ---- Reading */

static void read_status(struct cursor *cursor, Wire__Status *status) {
    wire__status__init(status);
    status->state = (Wire__State)sql_integer(cursor);
    status->reason = (Wire__Reason)sql_integer(cursor);
    status->exit_code = (int32_t)sql_integer(cursor);
    status->signal = (uint32_t)sql_integer(cursor);
    status->pid = (uint32_t)sql_integer(cursor);
    status->started = sql_integer(cursor);
    status->ended = sql_integer(cursor);
    status->user_time = sql_integer(cursor);
    status->system_time = sql_integer(cursor);
    status->peak_memory = (uint64_t)sql_integer(cursor);
    status->leftovers = (uint32_t)sql_integer(cursor);
    status->attached = sql_integer(cursor) != 0;
    status->debug_address = sql_text(cursor);
    status->message = sql_text(cursor);
    status->progress = (int32_t)sql_integer(cursor);
    status->has_progress = status->progress >= 0;
    status->activity = sql_text(cursor);
    status->cause = (uint64_t)sql_integer(cursor);
    status->has_cause = status->cause != 0;
    status->program = (uint64_t)sql_integer(cursor);
    status->has_program = status->program != 0;
    status->debugger = (Wire__Debugger)sql_integer(cursor);
    status->has_debugger = status->debugger != WIRE__DEBUGGER__BY_COMMAND;
}

static bool unpack_figures(ProtobufCBinaryData packed, struct run *run) {
    Wire__Figures *wire = codec_unpack(&wire__figures__descriptor, packed.data, packed.len);
    bool sound = wire && wire->n_steps == (size_t)run->span * FIGURES;
    struct figures figures = {0};
    for (size_t i = 0; sound && i < wire->n_steps; i += FIGURES) {
        for (size_t j = 0; j < FIGURES; j++)
            figures.numbers[j] += (uint64_t)wire->steps[i + j];
        MUST(buffer_append(&run->figures, &figures, sizeof figures));
    }
    codec_free(wire);
    return sound;
}

struct idrange run_peek(struct cursor cursor) {
    cursor.column = TASK_COLUMN;
    uint32_t last = (uint32_t)sql_integer(&cursor);
    cursor.column = SPAN_COLUMN;
    return (struct idrange){last + 1 - (uint32_t)sql_integer(&cursor), last};
}

bool run_read(struct cursor *cursor, struct run *run) {
    struct attempt_row *row = &run->last;
    row->job = (uint64_t)sql_integer(cursor);
    row->task = (uint32_t)sql_integer(cursor);
    row->number = (uint32_t)sql_integer(cursor);
    row->stage = (enum stage)sql_integer(cursor);
    row->final = sql_integer(cursor);
    row->revision = (uint64_t)sql_integer(cursor);
    row->assignment = (uint64_t)sql_integer(cursor);
    row->incarnation = (uint64_t)sql_integer(cursor);
    row->agent = sql_text(cursor);
    row->starts_halted = sql_integer(cursor);
    row->cancelling = sql_integer(cursor);
    row->releasing = sql_integer(cursor);
    row->no_requeue = sql_integer(cursor);
    row->losses = (uint32_t)sql_integer(cursor);
    row->failures = (uint32_t)sql_integer(cursor);
    read_status(cursor, &row->status);
    row->slots = (uint32_t)sql_integer(cursor);
    row->skew = sql_integer(cursor);
    row->vacated = sql_integer(cursor);
    return run_read_span(cursor, run);
}

bool run_read_span(struct cursor *cursor, struct run *run) {
    const struct attempt_row *row = &run->last;
    run->span = (uint32_t)sql_integer(cursor);
    ProtobufCBinaryData packed = sql_blob(cursor);
    run->figures.size = 0;
    if (!state_name(row->status.state) || (unsigned)row->status.reason >= REASON_COUNT)
        sql_damaged(cursor->store, "an attempt has an unknown state");
    else if (run->span == 0 || run->span - 1 > row->task ||
             (packed.len > 0 && !unpack_figures(packed, run)))
        sql_damaged(cursor->store, "a run of attempts cannot be read");
    else
        return true;
    sql_done(cursor);
    return false;
}
