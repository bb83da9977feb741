/* Opening and closing the store. */
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/net/folder.h"

static const char writer_settings[] = "PRAGMA journal_mode = WAL;"
                                      "PRAGMA journal_size_limit = 2097152;"
                                      "PRAGMA synchronous = FULL;"
                                      "PRAGMA secure_delete = FAST;"
                                      "PRAGMA temp_store = MEMORY;";

/* "Immutable" is true for as long as the reader holds the folder's lock. It keeps SQLite from
 * making a journal, which would look like a crash. */
static char *uri_of(const char *path, enum store_mode mode) {
    struct buffer uri = {0};
    MUST(buffer_format(&uri, "file://"));
    for (const char *c = path; *c; c++)
        MUST(buffer_format(&uri, strchr("%?#", *c) ? "%%%02X" : "%c", *c));
    MUST(buffer_format(&uri, "%s", mode == STORE_READ ? "?immutable=1" : ""));
    return (char *)uri.data;
}

static bool prepare(struct store *store, enum store_mode mode, struct error *error) {
    /* Otherwise a statement that uses a partial index is compiled again for each set of values. */
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_ENABLE_QPSG, 1, NULL);
    if (mode == STORE_READ) {
        bool is_readable = schema_is_readable(store);
        return store_commit(store, error) &&
               (is_readable ||
                fail(error, ERROR_BUSY, "the store in %s is in an earlier format", store->folder));
    }
    /* An exclusive lock, taken first, spares the journal its shared-memory file, which does not
     * work on NFS. */
    sql_script(store, "PRAGMA locking_mode = EXCLUSIVE");
    /* These can be chosen only while it is empty. A commit changes a little of several tables, so
     * small pages make it quicker. */
    if (NUMBER(store, "PRAGMA page_count") == 0)
        sql_script(store, "PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL");
    sql_script(store, writer_settings);
    if (!schema_is_current(store))
        schema_migrate(store);
    return store_commit(store, error);
}

struct store *store_open(const char *folder, enum store_mode mode, struct error *error) {
    char path[PATH_MAX];
    if (!file_join(path, folder, FOLDER_STORE, error))
        return NULL;
    struct store *store = NEW(struct store);
    store->folder = must_copy(folder);
    char *uri = uri_of(path, mode);
    int flags =
        mode == STORE_READ ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    int result =
        sqlite3_open_v2(uri, &store->database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL);
    free(uri);
    if (result == SQLITE_OK
            ? prepare(store, mode, error)
            : fail(error, ERROR_STORAGE, "cannot open %s: %s", path, sqlite3_errstr(result)))
        return store;
    store_close(store);
    return NULL;
}

void store_close(struct store *store) {
    if (!store)
        return;
    records_forget(store);
    sql_free_statements(store);
    sqlite3_close(store->database);
    free(store->folder);
    free(store);
}

/* If this fails, the journal simply stays as it is. */
void store_checkpoint(struct store *store) {
    sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}
