#include "agent/keeper/output/logfile.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

#define MODE 0600

static struct logfile_tail tail_open(const char *path, int flags) {
    /* Without O_NONBLOCK, a FIFO put in its place would hang the keeper. */
    flags |= O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC;
    struct logfile_tail tail = {.descriptor = open(path, flags, MODE)};
    struct stat status;
    if (tail.descriptor >= 0 && fstat(tail.descriptor, &status) == 0)
        tail.inode = status.st_ino;
    return tail;
}

static bool tail_read(struct logfile_tail *tail, struct buffer *bytes, size_t size) {
    if (tail->descriptor < 0)
        return false;
    size_t known = MIN((size_t)tail->offset, sizeof tail->last);
    uint8_t *room = buffer_reserve(bytes, known + size);
    MUST(room);
    ssize_t count = pread(tail->descriptor, room, known + size, tail->offset - (off_t)known);
    if (count < 0)
        return false;
    if ((size_t)count < known || memcmp(room, tail->last, known) != 0) {
        tail->offset = 0;
        return tail_read(tail, bytes, size);
    }
    size_t fresh = (size_t)count - known;
    size_t remembered = MIN((size_t)count, sizeof tail->last);
    memcpy(tail->last, room + count - remembered, remembered);
    memmove(room, room + known, fresh);
    bytes->size += fresh;
    tail->offset += (off_t)fresh;
    return fresh > 0;
}

static void make_file(struct logfile *logfile) {
    logfile->current = tail_open(logfile->path, O_CREAT | O_EXCL);
    logfile->replaced = (struct logfile_tail){.descriptor = -1};
    logfile->touched = false;
}

void logfile_create(struct logfile *logfile, const char *folder) {
    snprintf(logfile->path, sizeof logfile->path, "%s/log-%d", folder, getpid());
    file_remove_tree(logfile->path); /* a killed keeper with this pid may have left one */
    make_file(logfile);
}

void logfile_remove(struct logfile *logfile) {
    file_close(&logfile->current.descriptor);
    file_close(&logfile->replaced.descriptor);
    file_remove_tree(logfile->path);
}

bool logfile_read(struct logfile *logfile, struct buffer *bytes, size_t size) {
    struct stat status;
    bool present = lstat(logfile->path, &status) == 0 && S_ISREG(status.st_mode);
    bool same = present && status.st_ino == logfile->current.inode;
    if (!same || status.st_size > 0 || status.st_nlink != 1 || status.st_mode != (S_IFREG | MODE))
        logfile->touched = true;
    if (!logfile->touched)
        return false;

    if (tail_read(&logfile->replaced, bytes, size) || tail_read(&logfile->current, bytes, size))
        return true;
    if (same || !present)
        return false;
    struct logfile_tail replacement = tail_open(logfile->path, 0);
    if (replacement.descriptor < 0)
        return false;
    file_close(&logfile->replaced.descriptor);
    logfile->replaced = logfile->current;
    logfile->current = replacement;
    return tail_read(&logfile->current, bytes, size);
}

void logfile_renew(struct logfile *logfile) {
    if (!logfile->touched)
        return;
    logfile_remove(logfile);
    make_file(logfile);
}
