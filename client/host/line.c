#include "client/host/line.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/exit_status.h"
#include "common/file.h"

void line_give_up(const char *format, ...) {
    char text[512] = "libhalter: ";
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof text - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(text);
    text[length++] = '\n';
    fflush(stdout);
    file_write(STDERR_FILENO, text, length);
    _Exit(STATUS_CANNOT_RUN);
}

bool line_open(struct line *line) {
    const char *version = getenv(DESK_VARIABLE);
    if (!version)
        return false;
    if (strcmp(version, DESK_VERSION) != 0)
        line_give_up("this program has Halter " HALTER_RELEASE
                     " built in, and its agent is of another release (link it again)");
    unsetenv(DESK_VARIABLE);
    line->desk = mmap(NULL, sizeof *line->desk, PROT_READ | PROT_WRITE, MAP_SHARED, DESK_MEMORY, 0);
    if (line->desk == MAP_FAILED || fcntl(DESK_SOCKET, F_SETFD, FD_CLOEXEC) < 0)
        line_give_up("cannot reach the keeper: %s (close no descriptors before halter_serve)",
                     strerror(errno));
    close(DESK_MEMORY);
    atomic_store(&line->desk->serving, true);
    return true;
}

void line_flush(struct line *line) {
    if (!file_write(DESK_SOCKET, line->outgoing.data, line->outgoing.size))
        line_give_up("cannot write to the keeper on descriptor %d: %s", DESK_SOCKET,
                     strerror(errno));
    line->outgoing.size = 0;
}

void line_post(struct line *line, enum letter_kind kind, const void *bytes, size_t size) {
    for (size_t done = 0, count; done < size; done += count) {
        count = MIN(size - done, LETTER_SIZE);
        if (!letter_append(&line->outgoing, kind, (const uint8_t *)bytes + done, count))
            line_give_up("out of memory");
        if (line->outgoing.size >= LETTER_SIZE)
            line_flush(line);
    }
}

bool line_await(int64_t deadline) {
    struct pollfd wait = {.fd = DESK_SOCKET, .events = POLLIN};
    int count;
    do
        count = poll(&wait, 1, clock_timeout(deadline));
    while (count < 0 && errno == EINTR);
    return count != 0;
}

static bool read_all(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = read(DESK_SOCKET, (uint8_t *)bytes + done, size - done);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

/* Mail that an earlier call left unread is passed over. */
bool line_receive(enum letter_kind kind, struct buffer *content) {
    struct letter_head head;
    do {
        if (!read_all(&head, sizeof head))
            return false;
        uint8_t *room = buffer_reserve(content, (size_t)head.size + 1);
        if (!room)
            line_give_up("out of memory");
        if (!read_all(room, head.size))
            return false;
    } while (head.kind != kind);
    content->size += head.size;
    return true;
}
