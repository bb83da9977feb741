#include "client/analysis/picl/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/analysis/builder.h"
#include "client/analysis/section.h"
#include "client/cli/submit/lines.h"
#include "common/memory.h"
#include "proto/model/limits.h"

#define LONGEST_LINE MIB
#define PIECE (64 * KIB)

/* Nanoseconds, of all threads together, so that any sum of them fits. */
#define MOST_TIME (5 * 365 * 86400e9)

static struct buffer *obtain_definition(struct picl_file *file, uint32_t *place) {
    return lookup_item(place, &file->definitions, &(struct buffer){0}, sizeof(struct buffer));
}

struct buffer *picl_definition(struct picl_file *file, enum picl_definition kind, int64_t number) {
    return obtain_definition(file,
                             lookup_place(&file->definitions_by_number, kind, (uint64_t)number));
}

/* ---- Records */

static void define_text(struct buffer *definition, const char *text, size_t length) {
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    MUST(definition->data || buffer_format(definition, "%.*s", (int)length, text));
}

static bool take_subset(struct picl_file *file, struct picl_record *record, struct error *error) {
    int64_t value;
    if (!picl_take_integer(&record->values, "subset", INT32_MIN, INT32_MAX, &value, error))
        return false;
    struct buffer *members = picl_definition(file, PICL_DEFINES_SUBSET, value);
    members->size = 0;
    for (int32_t i = 1; i < record->count; i++) {
        if (!picl_take_integer(&record->values, "next member", 0, LIMIT_RANKS - 1, &value, error))
            return false;
        MUST(buffer_append(members, &(uint32_t){(uint32_t)value}, sizeof(uint32_t)));
    }
    return true;
}

/* Only those that mean something here have to be whole numbers. */
static bool take_values(struct picl_file *file, struct picl_record *record, struct picl_step *step,
                        struct error *error) {
    if (record->event == PICL_OVERHEAD && record->descriptor == PICL_WORDS) {
        size_t length = strcspn(record->values, " \t");
        uint32_t *place = lookup_place_text(&file->definitions_by_name, record->values, length);
        define_text(obtain_definition(file, place), record->values, length);
        step->values[0] = *place;
        step->count = 1;
        return true;
    }
    enum picl_role role = record->event < 0 ? picl_find_event(record->event)->role : PICL_OTHER;
    if (role == PICL_OTHER)
        return true;
    bool is_message =
        step->is_exit ? role == PICL_RECEIVE : role == PICL_SEND || role == PICL_START_SEND;
    if (*record->values == '"')
        record->values += strcspn(record->values + 1, "\"") + 1;
    bool has_format = *record->values == '"'; /* its fields are then in one group, or in several */
    record->values += has_format;
    int32_t count = has_format && record->count == 1 ? PICL_VALUES : record->count;
    for (int32_t i = 0; i < count; i++) {
        int64_t value;
        if (has_format && !record->values[strspn(record->values, " \t")])
            break;
        if (!picl_take_integer(&record->values, "next value", INT64_MIN, INT64_MAX, &value, error))
            return false;
        if (i < PICL_VALUES)
            step->values[step->count++] = value;
    }
    return !is_message || step->count == PICL_VALUES ||
           fail(error, ERROR_INVALID, "event %" PRId32 " needs a message's bytes, tag and peer",
                record->event);
}

static struct picl_processor *obtain_processor(struct picl_file *file, uint32_t number) {
    while (BUFFER_COUNT(&file->processors, struct picl_processor) <= number)
        MUST(buffer_append(&file->processors, &(struct picl_processor){.last_time = INT64_MIN},
                           sizeof(struct picl_processor)));
    return &BUFFER_ITEMS(&file->processors, struct picl_processor)[number];
}

static bool take_event(struct picl_file *file, struct picl_record *record, struct error *error) {
    if (record->processor < 0) {
        file->outsiders++;
        return true;
    }
    if (record->processor >= LIMIT_RANKS)
        return fail(error, ERROR_LIMIT, "processor %" PRId32 " is past the limit of %d ranks",
                    record->processor, LIMIT_RANKS);
    struct picl_step step = {record->time, .event = record->event,
                             .is_exit = record->type == PICL_EXIT};
    bool is_step = record->type != PICL_MARK;
    if (is_step && !take_values(file, record, &step, error))
        return false;
    struct picl_processor *processor = obtain_processor(file, (uint32_t)record->processor);
    processor->last_time = MAX(processor->last_time, record->time);
    file->earliest = MIN(file->earliest, record->time);
    file->latest = MAX(file->latest, record->time);
    if (!is_step)
        return true;
    uint32_t *thread =
        lookup_place(&file->threads, (uint32_t)record->processor, (uint32_t)record->process);
    if (*thread == TIMELINE_NONE) {
        processor->thread_count += processor->thread_count < BUILDER_MOST_THREADS;
        *thread = processor->thread_count - 1;
    }
    step.thread = (uint16_t)*thread;
    *PUSH(&processor->steps, struct picl_step) = step;
    return true;
}

static bool take_line(void *context, const char *line, struct error *error) {
    struct picl_file *file = context;
    struct picl_record record;
    if (line[strspn(line, " \t")] == '#')
        return true;
    if (!picl_parse(line, &record, error))
        return false;
    if (record.type == PICL_LABEL && record.count > 0)
        define_text(picl_definition(file, PICL_DEFINES_LABEL, record.event), record.values,
                    strlen(record.values));
    if (record.type == PICL_SUBSET)
        return take_subset(file, &record, error);
    return record.type < PICL_EXIT || record.type > PICL_MARK || take_event(file, &record, error);
}

/* ---- Files */

static bool take_pieces(struct lines *lines, const uint8_t *bytes, size_t size,
                        struct error *error) {
    for (size_t done = 0; done < size; done += PIECE) {
        if (!lines_take(lines, bytes + done, MIN(size - done, PIECE), error))
            return false;
    }
    return true;
}

static bool look_for_record(void *found, const char *line, UNUSED struct error *error) {
    struct picl_record record;
    *(bool *)found = picl_parse(line, &record, NULL);
    return !*(bool *)found;
}

/* One record near its start will do, so that what is wrong with the rest can be told by line. */
static bool recognizes(const uint8_t *bytes, size_t size) {
    bool found = false;
    struct lines lines = {look_for_record, &found, .longest = LONGEST_LINE};
    if (take_pieces(&lines, bytes, MIN(size, 2 * LONGEST_LINE), NULL))
        lines_take(&lines, NULL, 0, NULL);
    lines_free(&lines);
    return found;
}

static bool check_extent(const struct picl_file *file, struct error *error) {
    size_t lanes = MAX(BUFFER_COUNT(&file->processors, struct picl_processor), file->threads.count);
    if (lanes == 0)
        return fail(error, ERROR_INVALID, "the PICL trace has no events");
    double span = (double)file->latest - (double)file->earliest;
    return span * (double)lanes <= MOST_TIME ||
           fail(error, ERROR_LIMIT,
                "its times are %.3g s apart, which over all its processors passes the limit of "
                "five years (are they seconds, from one origin?)",
                span / 1e9);
}

static void free_file(struct picl_file *file) {
    for (struct picl_processor one; buffer_take(&file->processors, &one, sizeof one);)
        buffer_free(&one.steps);
    buffer_free(&file->processors);
    for (struct buffer one; buffer_take(&file->definitions, &one, sizeof one);)
        buffer_free(&one);
    buffer_free(&file->definitions);
    lookup_free(&file->definitions_by_number);
    lookup_free(&file->definitions_by_name);
    lookup_free(&file->threads);
}

static bool read_picl(struct analysis *analysis, const uint8_t *bytes, size_t size,
                      struct error *error) {
    struct picl_file file = {.earliest = INT64_MAX, .latest = INT64_MIN};
    struct lines lines = {take_line, &file, .longest = LONGEST_LINE};
    struct error cause;
    bool read = take_pieces(&lines, bytes, size, &cause);
    if (!read)
        fail(error, cause.code, "line %" PRIu64 " is not a PICL record that can be read: %s",
             lines.ended + 1, cause.message);
    else if (!lines_take(&lines, NULL, 0, &cause))
        analysis_note(analysis, "The file is cut short in line %" PRIu64 ", which is left out.",
                      lines.ended + 1);
    if (file.outsiders > 0)
        analysis_note(analysis,
                      "Events of processors with negative numbers, %" PRIu64
                      " records, are left out.",
                      file.outsiders);
    read = read && check_extent(&file, error) && picl_replay(&file, analysis, error);
    lines_free(&lines);
    free_file(&file);
    return read;
}

const struct importer importer_picl = {recognizes, read_picl};
