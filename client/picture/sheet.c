#include "client/picture/sheet.h"

#include <endian.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"

static size_t width_of(const struct table *table) {
    size_t width = 1;
    while (table->fields[width])
        width++;
    return width;
}

void sheet_seal(struct sheet *sheet) {
    lookup_free(&sheet->places);
}

void sheet_free(struct sheet *sheet) {
    sheet_seal(sheet);
    for (size_t table = 0; table < SHEET_MOST_TABLES; table++)
        buffer_free(&sheet->records[table]);
    free(sheet->cells);
    *sheet = (struct sheet){0};
}

void sheet_shape(struct sheet *sheet, const char *const *planes, size_t plane_count,
                 size_t row_count) {
    sheet->planes = planes;
    sheet->plane_count = plane_count;
    sheet->row_count = row_count;
    sheet->column_count = (size_t)((sheet->window.end - sheet->window.start) / sheet->step);
    sheet->cells = must_allocate(plane_count * row_count * sheet->column_count, sizeof(float));
}

void sheet_spread(const struct sheet *sheet, float *row, struct window during, double height) {
    int64_t at = MAX(during.start, sheet->window.start) - sheet->window.start;
    int64_t end = MIN(during.end, sheet->window.end) - sheet->window.start;
    double rate = height / (double)sheet->step;
    for (int64_t column = at / sheet->step; at < end; column++) {
        int64_t edge = MIN(end, (column + 1) * sheet->step);
        row[column] += (float)((double)(edge - at) * rate);
        at = edge;
    }
}

size_t sheet_count(const struct sheet *sheet, size_t table) {
    return sheet->records[table].size / (width_of(&sheet->tables[table]) * sizeof(double));
}

/* The sum that has the record's keys. If there is none, the record is noted as about to be it. */
static double *find_sum(struct sheet *sheet, size_t table, const double *record) {
    uint64_t digest = 0;
    for (size_t key = 0; key < sheet->tables[table].key_count; key++)
        digest = sheet_mix(digest + (uint64_t)(int64_t)record[key]);
    uint32_t *place = lookup_place(&sheet->places, digest, table);
    if (*place != TIMELINE_NONE)
        return BUFFER_ITEMS(&sheet->records[table], double) + *place;
    *place = (uint32_t)BUFFER_COUNT(&sheet->records[table], double);
    return NULL;
}

static void add(struct sheet *sheet, size_t table, const double *record, size_t width) {
    size_t key_count = sheet->tables[table].key_count;
    double *sum = key_count > 0 ? find_sum(sheet, table, record) : NULL;
    if (!sum)
        MUST(buffer_append(&sheet->records[table], record, width * sizeof *record));
    for (size_t field = key_count; sum && field < width; field++)
        sum[field] += record[field];
}

void sheet_add(struct sheet *sheet, size_t table, const double record[SHEET_MOST_FIELDS]) {
    add(sheet, table, record, width_of(&sheet->tables[table]));
}

void sheet_add_all(struct sheet *sums, const struct sheet *other) {
    for (size_t table = 0; sums->tables[table].name; table++) {
        size_t width = width_of(&sums->tables[table]);
        const double *records = BUFFER_ITEMS(&other->records[table], double);
        for (size_t i = 0, count = sheet_count(other, table); i < count; i++)
            add(sums, table, records + i * width, width);
    }
}

static json_t *describe_names(const char *const *names, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, json_string(names[i]));
    return array;
}

static char *describe(const struct sheet *sheet) {
    json_t *tables = json_array();
    for (size_t i = 0; sheet->tables && sheet->tables[i].name; i++) {
        const struct table *table = &sheet->tables[i];
        json_array_append_new(tables, json_pack("{ss si sI so}", "name", table->name, "keys",
                                                table->key_count, "count",
                                                (json_int_t)sheet_count(sheet, i), "fields",
                                                describe_names(table->fields, width_of(table))));
    }
    json_t *head =
        json_pack("{sI sI sI sI sI sI so so}", "from", (json_int_t)sheet->window.start, "to",
                  (json_int_t)sheet->window.end, "step", (json_int_t)sheet->step, "rows",
                  (json_int_t)sheet->row_count, "columns", (json_int_t)sheet->column_count, "total",
                  (json_int_t)sheet->total, "planes",
                  describe_names(sheet->planes, sheet->plane_count), "tables", tables);
    char *text = json_dumps(head, JSON_COMPACT);
    MUST(text);
    json_decref(head);
    return text;
}

static uint8_t *extend(struct buffer *bytes, size_t size) {
    size_t padded = roundup(size, sizeof(double));
    uint8_t *room = buffer_reserve(bytes, padded + 1);
    MUST(room);
    memset(room + size, ' ', padded - size);
    bytes->size += padded;
    return room;
}

/* Field by field, since like values side by side compress better. */
static void pack_table(const struct sheet *sheet, size_t table, struct buffer *bytes) {
    size_t width = width_of(&sheet->tables[table]);
    size_t count = sheet_count(sheet, table);
    const double *records = BUFFER_ITEMS(&sheet->records[table], double);
    uint8_t *out = extend(bytes, width * count * sizeof(double));
    for (size_t field = 0; field < width; field++)
        for (size_t i = 0; i < count; i++, out += sizeof(double)) {
            uint64_t bits;
            memcpy(&bits, &records[i * width + field], sizeof bits);
            bits = htole64(bits);
            memcpy(out, &bits, sizeof bits);
        }
}

/* The upper half of a float is right to 1 part in 256, which is all that a pixel can show. */
static void pack_cells(const struct sheet *sheet, struct buffer *bytes) {
    size_t count = sheet->plane_count * sheet->row_count * sheet->column_count;
    uint8_t *out = extend(bytes, count * sizeof(uint16_t));
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, &sheet->cells[i], sizeof bits);
        uint16_t half = htole16((uint16_t)((bits + 0x8000) >> 16));
        memcpy(out + i * sizeof half, &half, sizeof half);
    }
}

void sheet_pack(const struct sheet *sheet, struct buffer *bytes) {
    char *head = describe(sheet);
    size_t length = strlen(head);
    uint64_t prefix = htole64(roundup(length, sizeof(double)));
    MUST(buffer_append(bytes, &prefix, sizeof prefix));
    memcpy(extend(bytes, length), head, length);
    free(head);
    for (size_t table = 0; sheet->tables && sheet->tables[table].name; table++)
        pack_table(sheet, table, bytes);
    pack_cells(sheet, bytes);
}
