/* The rows of stored streams, and the names of their files. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "coordinator/store/sql.h"
#include "proto/model/limits.h"

#define WHERE_KEY " WHERE job = ?1 AND assignment = ?2 AND channel = ?3"
#define KEY(key) INTEGER((key).job), INTEGER((key).assignment), INTEGER((key).channel)

uint64_t store_read_stream(struct store *store, struct stream_key key, struct buffer *head) {
    if (!head)
        return NUMBER(store, "SELECT size FROM stream" WHERE_KEY, KEY(key));
    struct cursor row = QUERY(store, "SELECT size, head FROM stream" WHERE_KEY, KEY(key));
    if (!sql_next(&row))
        return 0;
    uint64_t size = (uint64_t)sql_integer(&row);
    ProtobufCBinaryData bytes = sql_blob(&row);
    MUST(buffer_append(head, bytes.data, bytes.len));
    sql_done(&row);
    return size;
}

void store_each_output(struct store *store, uint64_t job, uint64_t assignment, bool with_bytes,
                       void (*visit)(void *, const Wire__Output *), void *context) {
    struct cursor row = QUERY(store,
                              "SELECT channel, size, iif(size <= ?, head, NULL) FROM stream"
                              " WHERE job = ? AND assignment = ? AND channel < ?",
                              INTEGER(with_bytes ? LIMIT_INLINE_OUTPUT : 0), INTEGER(job),
                              INTEGER(assignment), INTEGER(OUTPUT_CHANNELS));
    while (sql_next(&row)) {
        Wire__Output output = WIRE__OUTPUT__INIT;
        output.channel = (Wire__Channel)sql_integer(&row);
        output.size = (uint64_t)sql_integer(&row);
        output.bytes = sql_blob(&row);
        output.has_bytes = output.bytes.len > 0;
        visit(context, &output);
    }
}

void store_write_head(struct store *store, struct stream_key key, ProtobufCBinaryData head) {
    EXECUTE(store,
            "INSERT INTO stream VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (job, assignment, channel)"
            " DO UPDATE SET size = ?4, head = ?5 WHERE size < ?4",
            KEY(key), INTEGER(head.len), BLOB(head.data, head.len));
}

void store_extend_stream(struct store *store, struct stream_key key, uint64_t size) {
    EXECUTE(store, "UPDATE stream SET size = ?4" WHERE_KEY " AND size < ?4 AND length(head) = ?5",
            KEY(key), INTEGER(size), INTEGER(LIMIT_INLINE_OUTPUT));
}

bool store_job_folder(const struct store *store, uint64_t job, char path[PATH_MAX],
                      struct error *error) {
    char name[32];
    snprintf(name, sizeof name, "farm.job%" PRIu64, job);
    return file_join(path, store->folder, name, error);
}

bool store_stream_path(const struct store *store, struct stream_key key, char path[PATH_MAX],
                       struct error *error) {
    char folder[PATH_MAX];
    char name[32];
    snprintf(name, sizeof name, "%" PRIu64 ".%s", key.assignment, state_channel_name(key.channel));
    return store_job_folder(store, key.job, folder, error) && file_join(path, folder, name, error);
}

ssize_t store_read_file(const char *path, uint64_t offset, uint8_t *bytes, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = file < 0 ? -1 : pread(file, bytes, size, (off_t)offset);
    file_close(&file);
    return count;
}
