/* Everything that a farm keeps: a SQLite database, and a file for each large output.
 *
 * Writes gather in one transaction until store_commit. A failure is not reported where it happens.
 * It sticks: later calls do nothing and find nothing, and store_commit rolls back and says what
 * went wrong. The coordinator sends nothing until it has committed, so nobody acts on a wrong
 * answer.
 *
 * A row passed to a visitor, and whatever it points to, lasts only for that call. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "coordinator/core/core.h"
#include "proto/net/access.h"

struct store;

/* ---- database.c */

enum store_mode {
    STORE_WRITE, /* makes it, or brings it to the current format, if need be */
    STORE_READ,  /* beside other readers, and no writer; ERROR_BUSY if it needs migrating */
};

struct store *store_open(const char *folder, enum store_mode mode, struct error *error);

/* Takes NULL. */
void store_close(struct store *store);

bool store_commit(struct store *store, struct error *error);

/* Makes the next commit fail, for a fault in one of the store's files. */
void store_fail(struct store *store, const struct error *cause);

/* Between transactions: empties the journal into the database, and gives its space back. */
void store_checkpoint(struct store *store);

/* ---- farm.c */

struct identity {
    char farm[ACCESS_FARM_SIZE];
    struct keypair coordinator;
    struct keypair peers[ROLE_COUNT];
    uint16_t port;
};

bool store_read_identity(struct store *store, struct identity *identity);
void store_write_identity(struct store *store, const struct identity *identity);

/* A block of assignment numbers that no coordinator has had before: returns the first. */
uint64_t store_claim_assignments(struct store *store);

/* How a request with this token was answered. Receipts are kept for a month. */
bool store_read_receipt(struct store *store, ProtobufCBinaryData token, uint64_t *count);
void store_write_receipt(struct store *store, ProtobufCBinaryData token, uint64_t count,
                         int64_t date);

/* ---- effects.c */

void store_apply(struct store *store, const struct effects *effects);
void store_restore(struct store *store, struct core *core);

/* ---- jobs.c. A job is a draft, which only its submitter knows of, until its row is written. */

struct draft {
    uint64_t id;
    bool sealed;
    bool forgotten;
    uint64_t recorded; /* the tasks below this id have their records */
};

struct job_entry {
    struct job_row row;
    const char *name;
    const char *command;
    bool array;
};

bool store_find_draft(struct store *store, ProtobufCBinaryData token, struct draft *draft);
void store_list_unfinished(struct store *store, struct buffer *jobs); /* appends each uint64_t */
bool store_is_draft(struct store *store, uint64_t job);
uint64_t store_add_draft(struct store *store, ProtobufCBinaryData token, const Wire__Spec *spec,
                         const char *command, const struct idset *ids, int64_t date);
void store_write_spec(struct store *store, uint64_t job, const Wire__Spec *spec);
void store_write_job(struct store *store, const struct job_row *row);

/* Appends it, packed. */
bool store_read_spec(struct store *store, uint64_t job, struct buffer *spec);

/* The caller frees it with codec_free. */
Wire__Spec *store_unpack_spec(struct store *store, uint64_t job);

/* Fills an empty set. */
bool store_read_ids(struct store *store, uint64_t job, struct idset *ids);
void store_write_ids(struct store *store, uint64_t job, const struct idset *ids);

/* For a job that began with no command to show. */
void store_supply_command(struct store *store, uint64_t job, const char *command);

/* Without its note. */
bool store_read_job(struct store *store, uint64_t job, struct job_row *row);
bool store_has_job(struct store *store, uint64_t job);

/* 0 if there is none. */
uint64_t store_newest_job(struct store *store);
uint64_t store_count_unfinished_jobs(struct store *store);

/* Visits jobs from `first` to `last`, for as long as `visit` returns true. */
void store_each_job(struct store *store, uint64_t first, uint64_t last,
                    bool (*visit)(void *context, const struct job_entry *entry), void *context);

/* ---- rowless.c. These fill an empty set: with the tasks that were decided without a row, as
 * FAILED or CANCELLED or either; or with all the others. */

void store_read_dropped(struct store *store, uint64_t job, Wire__State state, struct idset *ids);
void store_read_all_dropped(struct store *store, uint64_t job, struct idset *ids);
void store_read_undropped(struct store *store, uint64_t job, struct idset *ids);

/* ---- terms.c. A task's terms are a Record that has only its `needs` and `after`. */

/* Does nothing for a record that has neither. */
void store_add_terms(struct store *store, uint64_t job, uint32_t task, const Wire__Record *record);

/* NULL if it has none. The caller frees it with codec_free. */
Wire__Record *store_unpack_terms(struct store *store, uint64_t job, uint32_t task);

/* Of those of `ids` that have any, in order, for as long as `visit` returns true. */
void store_each_terms(struct store *store, uint64_t job, const struct idset *ids,
                      bool (*visit)(void *context, uint32_t task, const Wire__Record *terms),
                      void *context);

/* Gives the core tasks that have no row, with their terms, and leaves `ids` empty. */
void store_admit_tasks(struct store *store, struct core *core, uint64_t job, struct idset *ids);

/* Likewise for those that wait for nothing that has failed for good; and for one that has a row. */
void store_readmit_tasks(struct store *store, struct core *core, uint64_t job, struct idset *ids);
void store_admit_row(struct store *store, struct core *core, const struct attempt_row *row,
                     void (*admit)(struct core *, const struct attempt_row *,
                                   const struct terms *));

/* ---- records.c. A job's are added in order of id. */

void store_add_record(struct store *store, uint64_t job, uint32_t task, ProtobufCBinaryData packed,
                      const Wire__Record *record);

/* Appends it, packed. */
bool store_read_record(struct store *store, uint64_t job, uint32_t task, struct buffer *record);

bool store_has_calls(struct store *store, uint64_t job);

/* Of those from `task` on: its size, to within a few KiB. */
uint64_t store_largest_record(struct store *store, uint64_t job, uint32_t task);

/* The function that a range of a job's tasks call: empty for commands. */
struct callee {
    uint64_t job;
    uint32_t first;
    uint32_t last;
    char function[LIMIT_NAME + 1];
};

/* Makes `callee`, which starts zeroed, cover the task. */
void store_find_callee(struct store *store, uint64_t job, uint32_t task, struct callee *callee);

/* ---- labels.c */

typedef void label_visitor(void *context, const Wire__Label *label);

void store_add_label(struct store *store, uint64_t job, uint32_t task, const Wire__Record *record,
                     size_t packed_size);

/* If it has none, none of its calls has a name. */
bool store_has_label_rows(struct store *store, uint64_t job);

/* Does nothing for a task that has no record. */
void store_visit_label(struct store *store, uint64_t job, uint32_t task, label_visitor *visit,
                       void *context);

/* ---- attempts.c. These visit for as long as `visit` returns true. */

typedef bool attempt_visitor(void *context, const struct attempt_row *row);

/* From `task` on, in order of task and then newest first. */
void store_each_attempt(struct store *store, uint64_t job, uint32_t task, attempt_visitor *visit,
                        void *context);

/* The final ones that failed or were cancelled, from `task` on, in order. */
void store_each_unsuccessful(struct store *store, uint64_t job, uint32_t task,
                             attempt_visitor *visit, void *context);

uint64_t store_find_assignment(struct store *store, uint64_t job, uint32_t task, uint32_t number);

/* Those whose revision is after `after`, in that order. */
void store_each_change(struct store *store, uint64_t job, uint64_t after, bool only_assigned,
                       attempt_visitor *visit, void *context);

/* ---- streams.c. A stream's first LIMIT_INLINE_OUTPUT bytes, its head, are in its row. The rest is
 * in a file. The row's size says how much of that has been synced, and is all that counts. */

struct stream_key {
    uint64_t job;
    uint64_t assignment; /* 0 for the job's stdin */
    Wire__Channel channel;
};

/* Returns its size, and appends its head unless `head` is NULL. */
uint64_t store_read_stream(struct store *store, struct stream_key key, struct buffer *head);

/* Visits an attempt's streams that are not empty. */
void store_each_output(struct store *store, uint64_t job, uint64_t assignment, bool with_bytes,
                       void (*visit)(void *context, const Wire__Output *output), void *context);

/* Sets the head, and the size to match, unless the stream is already longer. */
void store_write_head(struct store *store, struct stream_key key, ProtobufCBinaryData head);

/* Does nothing unless the head is full: a failed commit may have taken some of that back. */
void store_extend_stream(struct store *store, struct stream_key key, uint64_t size);

bool store_stream_path(const struct store *store, struct stream_key key, char path[PATH_MAX],
                       struct error *error);

/* The folder that holds a job's files, if it has any. */
bool store_job_folder(const struct store *store, uint64_t job, char path[PATH_MAX],
                      struct error *error);

/* As pread, for a stream's file or a content's. It is opened each time, so that any number of
 * readers hold no descriptors. */
ssize_t store_read_file(const char *path, uint64_t offset, uint8_t *bytes, size_t size);

/* ---- inboxes.c. The messages for a call, as one run of bytes. */

uint64_t store_inbox_size(struct store *store, uint64_t job, uint32_t task);
void store_extend_inbox(struct store *store, uint64_t job, uint32_t task,
                        ProtobufCBinaryData bytes);

/* Copies up to `size` bytes, and returns how many. */
size_t store_read_inbox(struct store *store, uint64_t job, uint32_t task, uint64_t offset,
                        uint8_t *bytes, size_t size);

/* ---- forget.c. A forgotten job vanishes at once, and is then deleted a little at a time. */

/* Forgets the `most` first jobs from `first` to `last` that ended before `date`; returns how many.
 */
uint64_t store_forget_jobs(struct store *store, uint64_t first, uint64_t last, int64_t date,
                           int64_t most);

void store_forget_drafts(struct store *store, bool (*is_wanted)(void *context, uint64_t job),
                         void *context);

/* The first forgotten job that has yet to be deleted, or 0. */
uint64_t store_next_forgotten(struct store *store);

/* Deletes up to about `rows` of its rows; call it once its files are gone. */
void store_delete_some(struct store *store, uint64_t job, int64_t rows);

/* Gives some free pages back to the file system. False once there are none. */
bool store_shrink(struct store *store);
