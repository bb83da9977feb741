#include "agent/keeper/output/echo.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/macros.h"

#define STORAGE_PATIENCE (5 * SECOND)

void echo_pass(struct echo *echo, const struct buffer *backlog) {
    struct pollfd room = {.fd = echo->descriptor, .events = POLLOUT};
    while (echo->passed < backlog->size && poll(&room, 1, 0) > 0) {
        size_t size = MIN(backlog->size - echo->passed, PIPE_BUF); /* what there is sure room for */
        ssize_t count = write(echo->descriptor, backlog->data + echo->passed, size);
        if (count < 0 && errno == EAGAIN)
            return;
        echo->is_broken |= count < 0 && errno == EPIPE;
        echo->passed += count < 0 ? size : (size_t)count;
    }
}

void echo_settle(struct echo *echo, struct buffer *backlog, size_t stored, bool is_at_limit) {
    echo->passed -= stored;
    if (echo->passed == 0 || stored > 0)
        echo->stuck_since = 0;
    if (echo->passed == 0)
        return;
    echo->stuck_since = echo->stuck_since ?: clock_now();
    echo->is_cut |= is_at_limit || clock_now() - echo->stuck_since >= STORAGE_PATIENCE;
    if (echo->is_cut) {
        buffer_consume(backlog, echo->passed);
        echo->passed = 0;
    }
}
