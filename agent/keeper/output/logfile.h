/* The file that a task knows as HALTER_LOG, and the tailing of it.
 *
 * It is a regular file, so that any language can append to it, which also lets a task truncate,
 * remove or replace it. Most tasks never touch it, and then the next task gets the same one. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "common/buffer.h"

struct logfile_tail {
    int descriptor;
    ino_t inode;
    off_t offset;
    uint8_t last[256]; /* what lay just before the offset, by which a rewrite is noticed */
};

struct logfile {
    char path[PATH_MAX];
    struct logfile_tail current;
    struct logfile_tail replaced; /* the task may still have it open */
    bool touched;
};

/* If the file cannot be made, tasks run without it, and may make it themselves. */
void logfile_create(struct logfile *logfile, const char *folder);
void logfile_remove(struct logfile *logfile);

/* Appends up to `size` new bytes, and returns whether there were any. */
bool logfile_read(struct logfile *logfile, struct buffer *bytes, size_t size);

/* Makes it empty for the next task. Call it after a logfile_read that nothing could write behind.
 */
void logfile_renew(struct logfile *logfile);
