#include "agent/keeper/watch/rescue.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/watch/tracee.h"
#include "common/macros.h"
#include "common/memory.h"

#define STDOUT_SYMBOL "_IO_2_1_stdout_"
#define STREAM_MAGIC 0xfbad /* the upper half of a FILE's flags */

/* Of a buffer that setvbuf made larger than this, only the start is saved. */
#define RESCUE_LIMIT (16 * MIB)

void rescue_clear(struct rescue *rescue) {
    buffer_free(&rescue->bytes);
    *rescue = (struct rescue){0};
}

static bool still_writes_to(pid_t thread, int pipe) {
    struct stat theirs;
    struct stat ours;
    return pipe >= 0 && fstat(pipe, &ours) == 0 &&
           stat(procfs_descriptor(thread, STDOUT_FILENO).text, &theirs) == 0 &&
           theirs.st_dev == ours.st_dev && theirs.st_ino == ours.st_ino;
}

/* One that has forked and not exec'd may hold bytes that are its parent's to write. */
static bool is_copy_of_parent(pid_t thread) {
    struct procfs_status status;
    return procfs_status(thread, &status) && procfs_has_yet_to_exec(status.process);
}

/* A process that crashed may have scribbled on anything. */
static bool is_sound(const FILE *stream) {
    return (unsigned)stream->_flags >> 16 == STREAM_MAGIC && stream->_fileno == STDOUT_FILENO &&
           stream->_IO_buf_base <= stream->_IO_write_base &&
           stream->_IO_write_base <= stream->_IO_write_ptr &&
           stream->_IO_write_ptr <= stream->_IO_buf_end;
}

static void copy_buffer(struct rescue *rescue, pid_t thread) {
    rescue->stream = libc_find(thread, STDOUT_SYMBOL);
    uint64_t address = rescue->stream.address;
    FILE stream; // NOLINT(cert-fio38-c,misc-non-copyable-objects): it is only looked at
    if (!address || !tracee_read(thread, address, &stream, sizeof stream) || !is_sound(&stream))
        return;
    rescue->address = (uintptr_t)stream._IO_write_base;
    size_t size = MIN((uintptr_t)stream._IO_write_ptr - rescue->address, RESCUE_LIMIT);
    uint8_t *room = buffer_reserve(&rescue->bytes, size);
    MUST(room);
    if (tracee_read(thread, rescue->address, room, size))
        rescue->bytes.size = size;
}

/* The address up to which the call wrote to stdout, or 0. */
static uint64_t end_of_write(const struct call *call) {
    if (call->number != SYS_write || call->arguments[0] != STDOUT_FILENO)
        return 0;
    return call->arguments[1] + (uint64_t)MAX(call->result, 0);
}

static bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL;
}

void rescue_at_stop(struct rescue *rescue, pid_t thread, const struct call *call, int signal) {
    if (end_of_write(call))
        rescue->perhaps_written_to = end_of_write(call);
    siginfo_t origin;
    if (is_fault(signal) && ptrace(PTRACE_GETSIGINFO, thread, NULL, &origin) == 0 &&
        origin.si_code > 0)
        rescue->faulted = thread;
}

void rescue_at_resending(struct rescue *rescue, pid_t thread, int signal) {
    if (is_fault(signal))
        rescue->faulted = thread;
}

/* How many of the saved bytes lie before `end`, if a write that ended there was of this buffer. */
static size_t count_before(const struct rescue *rescue, uint64_t end) {
    uint64_t count = end - rescue->address;
    if (count <= rescue->bytes.size)
        return count;
    return end > rescue->address && rescue->bytes.size == RESCUE_LIMIT ? RESCUE_LIMIT : 0;
}

void rescue_at_death(struct rescue *rescue, pid_t thread, int pipe) {
    if (!rescue->attempted && still_writes_to(thread, pipe) && !is_copy_of_parent(thread))
        copy_buffer(rescue, thread);
    rescue->attempted = true;

    struct call call;
    if (!registers_read(thread, &call)) {
        rescue->perhaps_all_written = true;
    } else if (count_before(rescue, end_of_write(&call)) > 0) {
        rescue->written_to = end_of_write(&call);
    } else if (call.number < 0 && thread != rescue->faulted) {
        rescue->perhaps_all_written |= call.next_instruction >= rescue->stream.start &&
                                       call.next_instruction < rescue->stream.end;
    }
}

/* While the output is blocked there is no telling, and to repeat bytes is the greater harm. */
static bool has_arrived(const struct output *output, const void *bytes, size_t size) {
    return output->backlog.size > 0 || output_ends_with(output, bytes, size);
}

/* Where the registers leave a doubt, what came through the pipe settles it. */
static size_t count_written(const struct rescue *rescue, const struct output *output) {
    if (rescue->written_to)
        return count_before(rescue, rescue->written_to);
    const struct buffer *bytes = &rescue->bytes;
    if (rescue->perhaps_all_written && has_arrived(output, bytes->data, bytes->size))
        return bytes->size;
    size_t count = count_before(rescue, rescue->perhaps_written_to);
    return has_arrived(output, bytes->data, count) ? count : 0;
}

void rescue_extract(const struct rescue *rescue, const struct output *output,
                    struct buffer *bytes) {
    if (rescue->bytes.size == 0)
        return;
    size_t written = count_written(rescue, output);
    MUST(buffer_append(bytes, rescue->bytes.data + written, rescue->bytes.size - written));
}

void rescue_acquit(struct rescue *rescue, pid_t thread) {
    if (rescue->bytes.size > 0)
        ptrace(PTRACE_POKEDATA, thread, rescue->stream.address + offsetof(FILE, _IO_write_ptr),
               rescue->address);
    rescue_clear(rescue);
}
