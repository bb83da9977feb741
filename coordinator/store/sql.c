#include "coordinator/store/sql.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

struct statement {
    uint64_t text;
    sqlite3_stmt *prepared;
    struct list_node in_store;
};

void store_fail(struct store *store, const struct error *cause) {
    if (store->failure.code == ERROR_NONE)
        fail(&store->failure, cause->code == ERROR_VERSION ? ERROR_VERSION : ERROR_STORAGE, "%s",
             cause->message);
}

void sql_damaged(struct store *store, const char *what) {
    struct error cause;
    fail(&cause, ERROR_STORAGE, "the store in %s is damaged: %s", store->folder, what);
    store_fail(store, &cause);
}

static bool check(struct store *store, int result) {
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    int system = sqlite3_system_errno(store->database);
    bool explains = system != 0 && (result == SQLITE_IOERR || result == SQLITE_CANTOPEN);
    struct error cause;
    fail(&cause, ERROR_STORAGE, "cannot use the store in %s: %s", store->folder,
         explains ? strerror(system) : sqlite3_errmsg(store->database));
    store_fail(store, &cause);
    return false;
}

static sqlite3_stmt *prepare(struct store *store, const char *text) {
    struct statement *statement =
        INDEX_FIND(&store->statements_by_text, (uintptr_t)text, struct statement, text);
    if (statement)
        return statement->prepared;
    sqlite3_stmt *prepared;
    if (!check(store, sqlite3_prepare_v3(store->database, text, -1, SQLITE_PREPARE_PERSISTENT,
                                         &prepared, NULL)))
        return NULL;
    statement = NEW(struct statement);
    *statement = (struct statement){.text = (uintptr_t)text, .prepared = prepared};
    MUST(index_add(&store->statements_by_text, &statement->text));
    list_append(&store->statements, &statement->in_store);
    return prepared;
}

void sql_free_statements(struct store *store) {
    index_clear(&store->statements_by_text);
    LIST_EACH (statement, &store->statements, struct statement, in_store) {
        sqlite3_finalize(statement->prepared);
        free(statement);
    }
    store->statements = (struct list){0};
}

static int bind(sqlite3_stmt *statement, int position, const struct value *value) {
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, position, value->integer);
    if (value->type == SQLITE_TEXT)
        return sqlite3_bind_text(statement, position, value->bytes, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, position, value->size ? value->bytes : "", value->size,
                               SQLITE_STATIC);
}

struct cursor sql_query(struct store *store, const char *text, const struct value *values) {
    sqlite3_stmt *statement = store->failure.code ? NULL : prepare(store, text);
    for (int i = 0; statement && values[i].type; i++)
        if (!check(store, bind(statement, i + 1, &values[i])))
            statement = NULL;
    return (struct cursor){.store = store, .statement = statement};
}

bool sql_next(struct cursor *cursor) {
    if (!cursor->statement)
        return false;
    int result = sqlite3_step(cursor->statement);
    cursor->column = 0;
    if (result == SQLITE_ROW)
        return true;
    check(cursor->store, result);
    sql_done(cursor);
    return false;
}

void sql_done(struct cursor *cursor) {
    sqlite3_reset(cursor->statement);
    cursor->statement = NULL;
}

int64_t sql_integer(struct cursor *cursor) {
    return sqlite3_column_int64(cursor->statement, cursor->column++);
}

char *sql_text(struct cursor *cursor) {
    return (char *)sqlite3_column_text(cursor->statement, cursor->column++);
}

ProtobufCBinaryData sql_blob(struct cursor *cursor) {
    ProtobufCBinaryData blob;
    blob.data = (uint8_t *)sqlite3_column_blob(cursor->statement, cursor->column);
    blob.len = (size_t)sqlite3_column_bytes(cursor->statement, cursor->column++);
    return blob;
}

bool sql_append_blob(struct cursor row, struct buffer *bytes) {
    bool found = sql_next(&row);
    if (found) {
        ProtobufCBinaryData blob = sql_blob(&row);
        MUST(buffer_append(bytes, blob.data, blob.len));
    }
    sql_done(&row);
    return found;
}

static void run(struct cursor cursor) {
    while (sql_next(&cursor))
        continue;
}

void sql_begin(struct store *store) {
    if (sqlite3_get_autocommit(store->database))
        run(QUERY(store, "BEGIN"));
}

int64_t sql_execute(struct store *store, const char *text, const struct value *values) {
    sql_begin(store);
    run(sql_query(store, text, values));
    return store->failure.code ? 0 : sqlite3_changes(store->database);
}

uint64_t sql_number(struct store *store, const char *text, const struct value *values) {
    struct cursor cursor = sql_query(store, text, values);
    int64_t number = sql_next(&cursor) ? sql_integer(&cursor) : 0;
    sql_done(&cursor);
    return (uint64_t)number;
}

void sql_script(struct store *store, const char *text) {
    if (!store->failure.code)
        check(store, sqlite3_exec(store->database, text, NULL, NULL, NULL));
}

bool store_commit(struct store *store, struct error *error) {
    records_flush(store);
    if (!sqlite3_get_autocommit(store->database))
        run(QUERY(store, "COMMIT"));
    if (!store->failure.code)
        return true;
    if (!sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    records_forget(store);
    fail_as(error, &store->failure);
    store->failure.code = ERROR_NONE;
    return false;
}
