/* The store's format, as the steps that build it. Step N takes a store from format N-1 to N, so a
 * new store and an old one reach the current format by the same code.
 *
 * A step that has been released never changes. To change the format, add one, and add a farm folder
 * written by the new format to tests/system/stores. */
#include <stdlib.h>

#include "common/memory.h"
#include "coordinator/store/sql.h"

static const char *const steps[] = {
    /* 1 */
    "CREATE TABLE farm ("
    "  id TEXT NOT NULL, port INTEGER NOT NULL,"
    "  coordinator_public TEXT NOT NULL, coordinator_secret TEXT NOT NULL,"
    "  client_public TEXT NOT NULL, client_secret TEXT NOT NULL,"
    "  agent_public TEXT NOT NULL, agent_secret TEXT NOT NULL,"
    "  first_assignment INTEGER NOT NULL DEFAULT 0);"

    "CREATE TABLE receipt (token BLOB PRIMARY KEY, count INTEGER NOT NULL, date INTEGER NOT NULL);"
    "CREATE INDEX receipt_by_date ON receipt (date);"

    "CREATE TABLE agent ("
    "  incarnation INTEGER PRIMARY KEY, name TEXT NOT NULL, host TEXT NOT NULL,"
    "  pid INTEGER NOT NULL, slots INTEGER NOT NULL, lease INTEGER NOT NULL,"
    "  debug INTEGER NOT NULL, draining INTEGER NOT NULL,"
    "  gpus INTEGER NOT NULL, memory INTEGER NOT NULL, tags BLOB NOT NULL,"
    "  deadline INTEGER NOT NULL, seat INTEGER NOT NULL);"

    /* What was submitted. A job that has no progress, and is not forgotten, is a draft. */
    "CREATE TABLE job ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, token BLOB NOT NULL UNIQUE, created INTEGER NOT NULL,"
    "  name TEXT, command TEXT NOT NULL, is_array INTEGER NOT NULL,"
    "  ids BLOB NOT NULL, spec BLOB NOT NULL);"
    /* A row stands for `span` tasks with consecutive ids, up to `task`. */
    "CREATE TABLE record ("
    "  job INTEGER NOT NULL, task INTEGER NOT NULL, span INTEGER NOT NULL, function TEXT,"
    "  packed BLOB NOT NULL, UNIQUE (job, task));"
    "CREATE TABLE terms ("
    "  job INTEGER, task INTEGER, packed BLOB NOT NULL, PRIMARY KEY (job, task)) WITHOUT ROWID;"
    "CREATE TABLE label ("
    "  job INTEGER, task INTEGER, input TEXT, name TEXT, command TEXT,"
    "  PRIMARY KEY (job, task)) WITHOUT ROWID;"

    /* What has become of it: kept apart, because this changes with every result. */
    "CREATE TABLE progress ("
    "  job INTEGER PRIMARY KEY, revision INTEGER NOT NULL,"
    "  submitted INTEGER NOT NULL, ended INTEGER NOT NULL,"
    "  waiting INTEGER NOT NULL, running INTEGER NOT NULL, halted INTEGER NOT NULL,"
    "  held INTEGER NOT NULL, succeeded INTEGER NOT NULL, failed INTEGER NOT NULL,"
    "  cancelled INTEGER NOT NULL, first_failure INTEGER NOT NULL, leftovers INTEGER NOT NULL,"
    "  met_ordinary_agent INTEGER NOT NULL, note TEXT,"
    "  edition INTEGER NOT NULL, open INTEGER NOT NULL, truncated INTEGER NOT NULL,"
    "  scattered INTEGER NOT NULL, submitter INTEGER NOT NULL, failures INTEGER NOT NULL,"
    "  cutoff INTEGER NOT NULL, blocker INTEGER NOT NULL, culprit INTEGER NOT NULL);"
    "CREATE INDEX progress_unfinished ON progress (job) WHERE ended = 0;"
    "CREATE TABLE forgotten (job INTEGER PRIMARY KEY);"
    "CREATE TABLE dropped ("
    "  job INTEGER, state INTEGER, ids BLOB NOT NULL, PRIMARY KEY (job, state));"

    "CREATE TABLE attempt ("
    "  job INTEGER, task INTEGER, number INTEGER,"
    "  stage INTEGER NOT NULL, final INTEGER NOT NULL, revision INTEGER NOT NULL,"
    "  assignment INTEGER NOT NULL, incarnation INTEGER NOT NULL, agent TEXT,"
    "  starts_halted INTEGER NOT NULL, cancelling INTEGER NOT NULL, releasing INTEGER NOT NULL,"
    "  no_requeue INTEGER NOT NULL, losses INTEGER NOT NULL, failures INTEGER NOT NULL,"
    "  state INTEGER NOT NULL, reason INTEGER NOT NULL,"
    "  exit_code INTEGER NOT NULL, signal INTEGER NOT NULL, pid INTEGER NOT NULL,"
    "  started INTEGER NOT NULL, ended INTEGER NOT NULL,"
    "  user_time INTEGER NOT NULL, system_time INTEGER NOT NULL, peak_memory INTEGER NOT NULL,"
    "  leftovers INTEGER NOT NULL, attached INTEGER NOT NULL, debug_address TEXT, message TEXT,"
    "  progress INTEGER NOT NULL, activity TEXT, cause INTEGER NOT NULL, program INTEGER NOT NULL,"
    "  debugger INTEGER NOT NULL,"
    "  slots INTEGER NOT NULL, skew INTEGER NOT NULL, vacated INTEGER NOT NULL,"
    "  span INTEGER NOT NULL, figures BLOB NOT NULL," /* see run.h */
    "  PRIMARY KEY (job, task, number DESC)) WITHOUT ROWID;"
    "CREATE INDEX attempt_by_revision ON attempt (job, revision) WHERE revision > 0;"
    "CREATE INDEX attempt_open ON attempt (job, revision) WHERE stage > 0;"
    "CREATE INDEX attempt_troubled ON attempt (job, task)"
    "  WHERE state = 3 OR state = 5 OR cause != 0;"

    "CREATE TABLE admission (" /* see history.h */
    "  job INTEGER, id INTEGER, first INTEGER NOT NULL, last INTEGER NOT NULL,"
    "  date INTEGER NOT NULL, PRIMARY KEY (job, id)) WITHOUT ROWID;"

    "CREATE TABLE inbox ("
    "  job INTEGER NOT NULL, task INTEGER NOT NULL, reach INTEGER NOT NULL, bytes BLOB NOT NULL,"
    "  UNIQUE (job, task, reach));"

    /* Sent files: see contents.h. */
    "CREATE TABLE content ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL, size INTEGER NOT NULL,"
    "  stored INTEGER NOT NULL, bytes BLOB);"
    "CREATE INDEX content_by_digest ON content (digest);"
    "CREATE INDEX content_awaited ON content (id) WHERE NOT stored;"
    "CREATE TABLE claim ("
    "  job INTEGER, content INTEGER, task INTEGER,"
    "  PRIMARY KEY (job, content, task)) WITHOUT ROWID;"
    "CREATE INDEX claim_by_content ON claim (content);"

    /* The last four of an alloc are what its agents have had: see alloc/plan.h. */
    "CREATE TABLE alloc ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, spec BLOB NOT NULL, state INTEGER NOT NULL,"
    "  failures INTEGER NOT NULL, message TEXT, nodes INTEGER NOT NULL, slots INTEGER NOT NULL,"
    "  gpus INTEGER NOT NULL, memory INTEGER NOT NULL);"
    "CREATE TABLE batch_job ("
    "  alloc INTEGER NOT NULL, key INTEGER NOT NULL, id TEXT NOT NULL,"
    "  has_connected INTEGER NOT NULL, has_worked INTEGER NOT NULL, is_ending INTEGER NOT NULL,"
    "  UNIQUE (alloc, key));"

    "CREATE TABLE crash_claim ("
    "  job INTEGER, cause INTEGER, task INTEGER, number INTEGER NOT NULL,"
    "  assignment INTEGER NOT NULL, PRIMARY KEY (job, cause, task)) WITHOUT ROWID;"

    /* Jobs that shims made: see seats.h. */
    "CREATE TABLE launch (job INTEGER PRIMARY KEY, name BLOB NOT NULL);"
    "CREATE INDEX launch_by_name ON launch (name);"
    "CREATE TABLE seat ("
    "  job INTEGER, rank INTEGER, token BLOB NOT NULL UNIQUE, PRIMARY KEY (job, rank)) WITHOUT "
    "ROWID;"

    "CREATE TABLE stream ("
    "  job INTEGER NOT NULL, assignment INTEGER NOT NULL, channel INTEGER NOT NULL,"
    "  size INTEGER NOT NULL, head BLOB NOT NULL, UNIQUE (job, assignment, channel));",

    /* 2: no table changes, but a run of attempts may have no assignments. See run.h. */
    "",
};

bool schema_is_current(struct store *store) {
    uint64_t format = NUMBER(store, "PRAGMA user_version");
    if (format > COUNT_OF(steps)) {
        struct error cause;
        fail(&cause, ERROR_VERSION,
             "a newer release of Halter wrote the farm in %s: its format is %u, and this release "
             "reads up to %zu (upgrade Halter)",
             store->folder, (unsigned)format, COUNT_OF(steps));
        store_fail(store, &cause);
    }
    return format == COUNT_OF(steps);
}

bool schema_is_readable(struct store *store) {
    size_t oldest = COUNT_OF(steps);
    while (!*steps[oldest - 1])
        oldest--;
    return schema_is_current(store) ||
           (!store->failure.code && NUMBER(store, "PRAGMA user_version") >= oldest);
}

/* In one transaction, so that a store is never left between two formats. */
void schema_migrate(struct store *store) {
    uint64_t format = NUMBER(store, "PRAGMA user_version");
    sql_begin(store);
    for (; format < COUNT_OF(steps); format++)
        sql_script(store, steps[format]);
    char *stamp = must_format("PRAGMA user_version = %zu", COUNT_OF(steps));
    sql_script(store, stamp);
    free(stamp);
}
