#include "agent/tracing/tap.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/diagnosis/lexicon.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

#define DRAUGHT MIB               /* of history, in one turn */
#define LARGEST_PART (64 * MIB)   /* a table or a record */
#define TABLE_ALLOWANCE (2 * MIB) /* after each, tables go half as often */
#define RESPITE SECOND            /* between the syncs that a busy process costs the coordinator */
#define SAME_CLOCK (20 * MILLISECOND * SKEW_UNIT)

enum {
    MOST_BLOCKS = 16,
    STILLNESS = 32, /* tables may go this much more often if the process has stopped moving */
};

struct module {
    char *path;
    uint8_t build_id[64];
    size_t build_id_size;
};

/* One look at the file. */
struct look {
    struct tap *tap;
    struct task *task;
    struct reel *reel;
    int file;
};

struct tap *tap_new(const char *folder, const char *name, uint32_t process) {
    struct tap *tap = NEW(struct tap);
    tap->path = must_format("%s/%s", folder, name);
    tap->process = process;
    tap->born = tap->passed = clock_now();
    return tap;
}

void tap_remove(struct tap *tap) {
    unlink(tap->path);
    for (size_t i = 0; i < BUFFER_COUNT(&tap->modules, struct module); i++)
        free(BUFFER_ITEMS(&tap->modules, struct module)[i].path);
    buffer_free(&tap->modules);
    for (size_t i = 0; i < TAP_TABLES; i++)
        buffer_free(&tap->tables[i].sent);
    list_leave(&tap->in_tracing);
    free(tap->path);
    free(tap);
}

static bool read_at(const struct look *look, uint64_t position, void *bytes, size_t size) {
    return pread(look->file, bytes, size, (off_t)position) == (ssize_t)size;
}

/* In place of what the buffer held. */
static bool load(const struct look *look, uint64_t position, size_t size, struct buffer *buffer) {
    buffer->size = 0;
    MUST(buffer_reserve(buffer, size + 1));
    buffer->size = read_at(look, position, buffer->data, size) ? size : 0;
    return buffer->size == size;
}

static struct trace_block block_of(const struct look *look, uint16_t kind, size_t row_size,
                                   size_t size) {
    return (struct trace_block){kind, (uint16_t)row_size, look->tap->process, size};
}

/* ---- The start of the file */

/* A task may have made a time namespace of its own. */
static void compare_clocks(struct tap *tap, const struct buffer *rows) {
    struct trace_clock own;
    int64_t shift;
    if (rows->size < sizeof own)
        return;
    memcpy(&own, rows->data, sizeof own);
    if (!__builtin_sub_overflow((clock_wall() - clock_now()) * SKEW_UNIT, own.offset, &shift) &&
        (shift > SAME_CLOCK || shift < -SAME_CLOCK) && shift / (INT64_MAX / 4) == 0)
        tap->shift = shift;
}

static bool read_front(const struct look *look, struct buffer *content) {
    struct tap *tap = look->tap;
    struct trace_head head;
    if (!read_at(look, 0, &head, sizeof head) || memcmp(&head, &TRACE_HEAD, sizeof head) != 0)
        return false;
    struct trace_block block;
    uint64_t position = sizeof head;
    for (int i = 0; i < MOST_BLOCKS && read_at(look, position, &block, sizeof block); i++) {
        if ((i == 0) != (block.kind == TRACE_BLOCK_PROCESS))
            return false;
        if (block.kind == TRACE_BLOCK_HISTORY)
            return (tap->history = position);
        position += sizeof block;
        if (block.size > LARGEST_PART)
            return false;
        if (block.kind >= TRACE_BLOCK_TOTALS && block.kind <= TRACE_BLOCK_PENDING) {
            tap->tables[block.kind - TRACE_BLOCK_TOTALS] =
                (struct tap_table){.block = block, .position = position};
        } else if (load(look, position, block.size, content)) {
            reel_add(look->reel, block_of(look, block.kind, block.row_size, block.size),
                     content->data);
            if (block.kind == TRACE_BLOCK_CLOCKS)
                compare_clocks(tap, content);
        }
        position += block.size;
    }
    return false;
}

static void pass_reading(const struct look *look) {
    struct tap *tap = look->tap;
    struct trace_clock reading = look->task->agent->tracings.skew.best;
    int64_t gap = (clock_now() - tap->born) * SKEW_UNIT / 16;
    if (!reading.error || (tap->reading_sent && reading.time <= tap->reading_sent + gap))
        return;
    tap->reading_sent = reading.time;
    reading.time = MAX(reading.time + tap->shift, 0);
    reading.offset -= tap->shift;
    reel_add(look->reel, block_of(look, TRACE_BLOCK_CLOCKS, sizeof reading, sizeof reading),
             &reading);
}

/* ---- History */

static bool have_named(void *context, const struct trace_event *event, UNUSED struct error *error) {
    const struct look *look = context;
    struct buffer *modules = &look->tap->modules;
    if (event->kind == TRACE_MODULE) {
        struct trace_text path = event->module.path;
        struct module module = {.path = must_format("%.*s", (int)path.size, path.at)};
        module.build_id_size = MIN(event->module.build_id.size, sizeof module.build_id);
        memcpy(module.build_id, event->module.build_id.at, module.build_id_size);
        MUST(buffer_append(modules, &module, sizeof module));
    } else if (event->site.offset && event->site.module < BUFFER_COUNT(modules, struct module)) {
        const struct module *module = &BUFFER_ITEMS(modules, struct module)[event->site.module];
        lexicon_add(look->task, module->path, module->build_id, module->build_id_size,
                    event->site.offset);
    }
    return true;
}

/* Returns how much it took. */
static size_t pass_records(struct look *look, size_t size, struct buffer *records) {
    struct tap *tap = look->tap;
    uint64_t position = tap->history + sizeof(struct trace_block) + tap->drawn;
    if (!load(look, position, size, records))
        return 0;
    size = trace_skim(&tap->skim, records->data, size, have_named, look);
    if (size > 0)
        reel_add_from(look->reel, block_of(look, TRACE_BLOCK_HISTORY, 0, size), records->data,
                      tap->path, position);
    tap->drawn += size;
    return size;
}

/* True if there is no more to be had for now. */
static bool pass_history(struct look *look, struct buffer *records) {
    struct trace_block block;
    if (!read_at(look, look->tap->history, &block, sizeof block) || block.size <= look->tap->drawn)
        return true;
    uint64_t fresh = block.size - look->tap->drawn;
    size_t taken = pass_records(look, MIN(fresh, DRAUGHT), records)
                       ?: pass_records(look, MIN(fresh, LARGEST_PART), records);
    return taken == 0 || taken == fresh;
}

/* A process that has stopped may be hung, and somebody will want to know where. One that is moving
 * may be using the very cores that the farm would take to store its news. */
static bool can_wait(const struct look *look) {
    struct tap *tap = look->tap;
    struct trace_block block;
    if (!read_at(look, tap->history, &block, sizeof block))
        return false;
    bool is_moving = block.size != tap->seen;
    tap->seen = block.size;
    return is_moving && block.size - tap->drawn < DRAUGHT && clock_now() < tap->passed + RESPITE;
}

static bool is_finished(const struct look *look) {
    struct trace_block block;
    struct stat status;
    return read_at(look, look->tap->history, &block, sizeof block) &&
           fstat(look->file, &status) == 0 &&
           (uint64_t)status.st_size == look->tap->history + sizeof block + block.size;
}

/* ---- Tables */

static bool is_in_use(const uint8_t *row) {
    return memcmp(row, &(uint64_t){0}, sizeof(uint64_t)) != 0;
}

/* Of totals only the rows that have changed are needed. */
static void pass_table(const struct look *look, struct tap_table *table, struct buffer *rows) {
    struct buffer *sent = &table->sent;
    size_t width = table->block.row_size;
    if (width < sizeof(uint64_t) ||
        (rows->size == sent->size && (!rows->size || !memcmp(rows->data, sent->data, rows->size))))
        return;
    bool is_additive = table->block.kind == TRACE_BLOCK_TOTALS && rows->size == sent->size;
    struct buffer news = {0};
    for (size_t at = 0; at + width <= rows->size; at += width)
        if (is_in_use(rows->data + at) &&
            (!is_additive || memcmp(rows->data + at, sent->data + at, width) != 0))
            MUST(buffer_append(&news, rows->data + at, width));
    struct trace_block block = block_of(look, table->block.kind, width, news.size);
    reel_add(look->reel, block, news.data);
    look->tap->table_bytes += sizeof block + news.size;
    look->tap->tables_sent = clock_now();
    buffer_free(&news);
    sent->size = 0;
    MUST(buffer_append(sent, rows->data, rows->size));
}

static bool load_table(const struct look *look, const struct tap_table *table,
                       struct buffer *rows) {
    const struct trace_skim *skim = &look->tap->skim;
    size_t size = table->block.kind == TRACE_BLOCK_THREADS
                      ? MIN(table->block.size, (size_t)skim->threads * table->block.row_size)
                  : skim->is_full ? table->block.size
                                  : 0;
    return load(look, table->position, size, rows);
}

static bool is_still(const struct look *look, struct buffer *rows) {
    struct tap *tap = look->tap;
    load_table(look, &tap->tables[TRACE_BLOCK_THREADS - TRACE_BLOCK_TOTALS], rows);
    uint64_t before = tap->digest;
    tap->digest = bytes_hash(BYTES_FIRST_HASH, bytes_in(rows));
    return tap->digest == before;
}

static void pass_tables(const struct look *look, bool is_last, struct buffer *rows) {
    struct tap *tap = look->tap;
    int64_t period = RESPITE << MIN(tap->table_bytes / TABLE_ALLOWANCE, 32);
    if (is_still(look, rows))
        period /= STILLNESS;
    if (!is_last && clock_now() < tap->tables_sent + period)
        return;
    for (size_t i = 0; i < TAP_TABLES; i++)
        if (load_table(look, &tap->tables[i], rows))
            pass_table(look, &tap->tables[i], rows);
}

/* Returns as tap_draw does. */
static bool pass_news(struct look *look, bool is_last, struct buffer *scratch) {
    if (!is_last && can_wait(look))
        return true;
    look->tap->passed = clock_now();
    pass_reading(look);
    if (!pass_history(look, scratch))
        return false;
    pass_tables(look, is_last, scratch);
    look->tap->is_dry = is_last;
    return true;
}

bool tap_draw(struct tap *tap, struct task *task, struct reel *reel, bool has_ended) {
    struct look look = {tap, task, reel, open(tap->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
    struct buffer scratch = {0};
    bool is_level = true;
    if (look.file < 0) {
        tap->is_dry = has_ended;
    } else if (!tap->history && !read_front(&look, &scratch)) {
        tap->is_dry = true;
    } else {
        is_level = pass_news(&look, has_ended || is_finished(&look), &scratch);
    }
    tap->end = reel->outflow->size;
    buffer_free(&scratch);
    file_close(&look.file);
    return is_level;
}
