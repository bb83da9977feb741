/* The form in which several files travel and are stored: a sent folder, a task's fetched files, a
 * core dump. This makes one, and unpacker.h takes one apart.
 *
 * An archive is ARCHIVE_SIGNATURE and then members, of which the last is an END. Each is a 32-bit
 * little-endian length, a packed Member of that length, and for a file its bytes. Unlike tar it can
 * say what is missing from it, and needs no library that `halter` would have to load. A folder's
 * members are in order of name, so that the same folder always gives the same bytes. */
#pragma once

#include "common/macros.h"
#include "files.pb-c.h"
#include "proto/files/bundle.h"

#define ARCHIVE_SIGNATURE "halter archive 1\n"

/* A packed Member, at most. */
#define ARCHIVE_MEMBER_SIZE (16 * KIB)

/* Zero it, add to it and finish it. Then `bundle` is the archive, and is all that there is to free.
 * No file is read until the bundle is. Too many members or bytes are ERROR_LIMIT. */
struct archive {
    struct bundle bundle;
    size_t members;
    bool forgiving; /* what cannot be read is noted as OMITTED, and is no failure */

    /* If it is set, it sees each file in a folder, and sets *taken for those that are to stay out.
     */
    bool (*divert)(struct archive *archive, const char *name, const char *path,
                   const struct stat *status, bool *taken, struct error *error);
};

/* Adds a file, a link or a whole folder, under a relative `name` that only for a folder may be
 * empty. Links are kept as links, but for `path` itself if `follow`. Sockets, pipes and devices
 * within a folder are left out. */
bool archive_add(struct archive *archive, const char *name, const char *path, bool follow,
                 struct error *error);

/* `kind` is UNMATCHED or OMITTED. */
bool archive_add_note(struct archive *archive, Wire__Member__Kind kind, const char *text,
                      struct error *error);

bool archive_finish(struct archive *archive, struct error *error);

/* A file's date, as Member.modified has it. */
int64_t archive_date(const struct stat *status);
