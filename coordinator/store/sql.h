/* How the store's files talk to SQLite. Values reach a statement only as bound parameters. */
#pragma once

#include <sqlite3.h>

#include "common/index.h"
#include "common/list.h"
#include "coordinator/store/store.h"

/* See records.c. */
struct sheaf {
    uint64_t job;
    uint64_t first;
    uint64_t count;
    char *function;
    struct buffer bytes;
};

struct store {
    sqlite3 *database;
    char *folder;
    struct index statements_by_text; /* by the address of their SQL, which is a literal */
    struct list statements;
    struct error failure;
    struct sheaf filling;
    struct sheaf last_read;
};

struct value {
    int type;
    int64_t integer;
    const void *bytes;
    size_t size;
};

#define INTEGER(number)                                                                            \
    { SQLITE_INTEGER, .integer = (int64_t)(number) }
#define TEXT(string)                                                                               \
    { SQLITE_TEXT, .bytes = (string) }
#define BLOB(data, length)                                                                         \
    { SQLITE_BLOB, .bytes = (data), .size = (length) }
#define VALUES(...) ((const struct value[]){__VA_ARGS__{0}})

/* Starts a query, with a value for each of its parameters. The values must outlive it. */
#define QUERY(store, text, ...) sql_query(store, "" text, VALUES(__VA_ARGS__ __VA_OPT__(, )))

/* Runs a statement that writes, and returns how many rows it changed. */
#define EXECUTE(store, text, ...) sql_execute(store, "" text, VALUES(__VA_ARGS__ __VA_OPT__(, )))

/* The first column of a query's first row, or 0. */
#define NUMBER(store, text, ...) sql_number(store, "" text, VALUES(__VA_ARGS__ __VA_OPT__(, )))

/* Reads one row's columns from left to right. */
struct cursor {
    struct store *store;
    sqlite3_stmt *statement; /* NULL after a failure */
    int column;
};

struct cursor sql_query(struct store *store, const char *text, const struct value *values);
int64_t sql_execute(struct store *store, const char *text, const struct value *values);
uint64_t sql_number(struct store *store, const char *text, const struct value *values);

/* Runs statements that have no parameters and are not worth keeping. It begins no transaction. */
void sql_script(struct store *store, const char *text);

void sql_begin(struct store *store);

/* A cursor that is left before sql_next has returned false needs sql_done. */
bool sql_next(struct cursor *cursor);
void sql_done(struct cursor *cursor);

int64_t sql_integer(struct cursor *cursor);
char *sql_text(struct cursor *cursor);
ProtobufCBinaryData sql_blob(struct cursor *cursor);

/* Appends the first column of a query's first row. False if it has none. */
bool sql_append_blob(struct cursor row, struct buffer *bytes);

void sql_free_statements(struct store *store);

/* Fails the store for a row that cannot be right. */
void sql_damaged(struct store *store, const char *what);

/* records.c */
void records_flush(struct store *store);
void records_forget(struct store *store);
uint64_t records_end(struct store *store, uint64_t job); /* the id after the last that has one */

/* schema.c */
bool schema_is_current(struct store *store);
bool schema_is_readable(struct store *store); /* as it is: no later format has changed a table */
void schema_migrate(struct store *store);

/* What the store's files call in each other. */
void attempts_write_all(struct store *store, const struct buffer *rows); /* of pointers to them */
void attempts_delete_first(struct store *store, uint64_t job, struct idrange tasks);
void attempts_each_open(struct store *store, attempt_visitor *visit, void *context);
Wire__State attempts_outcome(struct store *store, uint64_t job, uint32_t task); /* or WAITING */
void rowless_apply(struct store *store, const struct drop *drop);
void rowless_read_fresh(struct store *store, const struct job_row *job, struct idset *fresh);
struct buffer jobs_pack_ids(const struct idset *ids);
bool jobs_read_ids(struct cursor row, struct idset *ids);
void jobs_each_unfinished(struct store *store,
                          bool (*visit)(void *context, const struct job_entry *entry),
                          void *context);
