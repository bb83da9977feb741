/* The contents of sent files, each kept once however many jobs use it: a small one in its row, and
 * a large one in a file that is named for its row.
 *
 * A row is made when a job first claims the content, before there is any file, so no crash can
 * leave a file that nothing knows of. Once only forgotten jobs claim a row, it is never found
 * again. Its file can thus be removed at leisure, even while the same content is sent anew. */
#pragma once

#include "coordinator/store/store.h"
#include "proto/files/content.h"

/* In place of a task, for whom a job claims a content. */
enum {
    CLAIM_FOR_ALL = -1,
    CLAIM_FOR_NONE = -2, /* so far: it has been offered ahead of the record that will name it */
};

struct content_row {
    uint64_t id;
    struct content content;
    bool stored;
};

/* Finds its row, or makes one. */
struct content_row store_claim_content(struct store *store, uint64_t job, int64_t task,
                                       const struct content *content);

/* These claim all that a job, or one of its tasks, is sent. */
void store_claim_spec(struct store *store, uint64_t job, const Wire__Spec *spec);
void store_claim_record(struct store *store, uint64_t job, uint32_t task,
                        const Wire__Record *record);

/* Whether any of the job's tasks is sent files of its own. */
bool store_has_task_claims(struct store *store, uint64_t job);

/* The row of a content that the job claims for this task or for all; with CLAIM_FOR_NONE, at all.
 */
bool store_find_content(struct store *store, uint64_t job, int64_t task, ProtobufCBinaryData digest,
                        struct content_row *row);

/* The first job after this one that claims the content, or 0. */
uint64_t store_next_claimant(struct store *store, uint64_t id, uint64_t after);

/* Whether all that the job's tasks are sent is stored. */
bool store_has_contents(struct store *store, uint64_t job);

/* For a large content, `bytes` is empty and its file is already safe. */
void store_write_content(struct store *store, uint64_t id, ProtobufCBinaryData bytes);

/* Appends a small one. */
void store_read_content(struct store *store, uint64_t id, struct buffer *bytes);

bool store_content_path(const struct store *store, uint64_t id, char path[PATH_MAX],
                        struct error *error);

/* Appends the paths, as an argz, of the files that no job but this forgotten one claims. */
void store_list_unshared_contents(struct store *store, uint64_t job, struct buffer *paths);

/* Once those are gone: deletes up to `rows` of its claims, with the contents that are left
 * unclaimed. False if there were none. */
bool store_delete_claims(struct store *store, uint64_t job, int64_t rows);
