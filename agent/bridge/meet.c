#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/bridge/bridge.h"
#include "common/buffer.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/peer.h"

enum {
    CLIENT = STDIN_FILENO,
    DIALLING_MILLISECONDS = 30000, /* from taking the ticket */
    PARTING_MILLISECONDS = 2000,
};

/* One direction. Nothing more is read until what was read last has been written. */
struct flow {
    int from;
    int to;
    struct buffer bytes;
};

static int listen_for_runtime(const char *ticket) {
    uint16_t number = 0;
    int listener = peer_listen_on_loopback(&number);
    char port[8];
    snprintf(port, sizeof port, "%u", number);
    if (listener >= 0 && symlink(port, ticket) != 0)
        file_close(&listener);
    return listener;
}

/* A runtime that has taken the ticket would fail if nobody answered it. So it is waited for even if
 * the client has gone. */
static int await_runtime(int listener, const char *ticket) {
    struct pollfd waits[] = {{listener, POLLIN, 0}, {CLIENT, POLLRDHUP, 0}};
    while (poll(waits, COUNT_OF(waits), waits[1].fd < 0 ? DIALLING_MILLISECONDS : -1) != 0) {
        if (waits[1].revents && unlink(ticket) == 0)
            break;
        if (waits[1].revents)
            waits[1].fd = -1;
        int runtime = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        char port[8];
        bool is_taken = runtime >= 0 && readlink(ticket, port, sizeof port) < 0;
        if (is_taken && peer_identify(runtime, &(union socket_address){0}, NULL) == PEER_OWN_USER)
            return runtime;
        file_close(&runtime);
    }
    return -1;
}

static struct pollfd next_wait(const struct flow *flow) {
    return flow->bytes.size ? (struct pollfd){flow->to, POLLOUT, 0}
                            : (struct pollfd){flow->from, POLLIN, 0};
}

/* False once either end has closed. */
static bool move(struct flow *flow) {
    ssize_t size;
    if (flow->bytes.size > 0) {
        size = send(flow->to, flow->bytes.data, flow->bytes.size, MSG_DONTWAIT | MSG_NOSIGNAL);
        buffer_consume(&flow->bytes, (size_t)MAX(size, 0));
    } else {
        uint8_t *room = buffer_reserve(&flow->bytes, 64 * KIB);
        MUST(room);
        size = recv(flow->from, room, 64 * KIB, MSG_DONTWAIT);
        flow->bytes.size = (size_t)MAX(size, 0);
    }
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static void join(int runtime) {
    struct flow flows[] = {{.from = CLIENT, .to = runtime}, {.from = runtime, .to = CLIENT}};
    setsockopt(runtime, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (bool open = true; open;) {
        struct pollfd waits[] = {next_wait(&flows[0]), next_wait(&flows[1])};
        poll(waits, COUNT_OF(waits), -1);
        for (size_t i = 0; i < COUNT_OF(flows) && open; i++)
            open = !waits[i].revents || move(&flows[i]);
    }
    for (size_t i = 0; i < COUNT_OF(flows); i++)
        buffer_free(&flows[i].bytes);
}

/* A JVM takes a connection that is reset, rather than closed, for an error. */
static void see_off(int runtime) {
    char unwanted[4096];
    struct pollfd wait = {runtime, POLLIN, 0};
    shutdown(runtime, SHUT_WR);
    while (poll(&wait, 1, PARTING_MILLISECONDS) > 0 && read(runtime, unwanted, sizeof unwanted) > 0)
        continue;
}

bool bridge_meet(pid_t task) {
    const char *ticket = getenv(TICKET_VARIABLE);
    int listener = ticket ? listen_for_runtime(ticket) : -1;
    if (listener < 0)
        return false;
    kill(task, SIGCONT);
    int runtime = await_runtime(listener, ticket);
    file_close(&listener);
    if (runtime >= 0) {
        join(runtime);
        see_off(runtime);
    }
    return true;
}
