/* halter debug --listen: the tunnel behind a port on this machine, for IDEs.
 *
 * It keeps the rules of a task's own port: this user alone, one debugger at a time, and a
 * connection counts for nothing until it has sent a packet. One debugger may follow another for as
 * long as the task stays halted or held. A running task is left alone until a debugger comes. */
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "client/cli/debug/debug.h"
#include "client/cli/debug/jdb.h"
#include "client/cli/show/debugger.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/peer.h"
#include "proto/model/dialect.h"

enum {
    WATCH_LISTENER,
    WATCH_DEBUGGER,
    WATCH_VISITORS,
    VISITOR_LIMIT = 8,
};

struct visitor {
    char opening[1024];
    size_t size;
};

struct port {
    struct debuggee *debuggee;
    struct pollfd watched[WATCH_VISITORS + VISITOR_LIMIT];
    struct visitor visitors[VISITOR_LIMIT];
    size_t next_visitor; /* who gives way to the next to come */
    struct tunnel tunnel;
    pid_t jdb; /* if this command runs one */
    bool has_served;
    bool has_warned;
};

struct phrase debug_port_mirror(unsigned port) {
    struct phrase name;
    snprintf(name.text, sizeof name.text, "port-%u", port);
    return name;
}

static bool invite(struct port *port, uint16_t number) {
    const struct debuggee *debuggee = port->debuggee;
    halter_debugger debugger = halter_task_debugger(debuggee->task);
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%u", number);
    if (debugger == HALTER_DEBUGGER_JAVA && !debuggee->invocation->debug.listen.given)
        return (port->jdb = jdb_start(address)) > 0;
    char *advice = debugger_advice(debugger, address);
    console_say("task %s is waiting for: %s", debuggee->name, advice);
    free(advice);
    return console_print("%s\n", address) && console_flush();
}

static bool open_listener(struct port *port) {
    uint16_t number = (uint16_t)port->debuggee->invocation->debug.listen.value;
    port->watched[WATCH_LISTENER].fd = peer_listen_on_loopback(&number);
    if (port->watched[WATCH_LISTENER].fd < 0)
        return console_fail("cannot listen on 127.0.0.1:%u: %s", number, strerror(errno));
    debuggee_open_mirror(port->debuggee, debug_port_mirror(number).text);
    return invite(port, number);
}

static void receive(struct port *port) {
    int connection = accept4(port->watched[WATCH_LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
    if (connection < 0)
        return;
    struct error refusal = {.message = "it is not from this machine"};
    if (peer_identify(connection, &(union socket_address){0}, &refusal) != PEER_OWN_USER) {
        /* Strangers must not be able to fill the terminal. */
        if (!port->has_warned)
            console_say("refused a connection: %s", refusal.message);
        port->has_warned = true;
        file_close(&connection);
    } else if (port->tunnel.stream) {
        console_say("refused a connection: task %s already has a debugger", port->debuggee->name);
        file_close(&connection);
    } else {
        size_t place = port->next_visitor++ % VISITOR_LIMIT;
        struct pollfd *watched = &port->watched[WATCH_VISITORS + place];
        file_close(&watched->fd);
        *watched = (struct pollfd){.fd = connection, .events = POLLIN};
        port->visitors[place].size = 0;
    }
}

/* Takes the connection, unless the task has a debugger by now. */
static void admit(struct port *port, int *connection, const struct visitor *visitor) {
    halter_error error;
    if (port->tunnel.stream)
        return;
    if (!tunnel_open(&port->tunnel, port->debuggee, &error)) {
        command_report(&error);
        return;
    }
    setsockopt(*connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    port->tunnel.from = port->tunnel.to = port->watched[WATCH_DEBUGGER].fd = *connection;
    *connection = -1;
    port->has_served = true;
    tunnel_send(&port->tunnel, visitor->opening, visitor->size);
}

/* The agent checks the packet. It is enough here that one seems to have come. */
static void hear_visitor(struct port *port, int *connection, struct visitor *visitor) {
    ssize_t count = read(*connection, visitor->opening + visitor->size,
                         sizeof visitor->opening - 1 - visitor->size);
    visitor->size += (size_t)MAX(count, 0);
    visitor->opening[visitor->size] = '\0';
    const char *packet = visitor->opening + strspn(visitor->opening, "+");
    const char *trailer = *packet == '$' ? strchr(packet, '#') : NULL;
    enum dialect dialect = dialect_of(visitor->opening, visitor->size);
    if (dialect == DIALECT_JDWP || dialect == DIALECT_DAP ||
        (trailer && strlen(trailer) >= strlen("#00")))
        admit(port, connection, visitor);
    else if (count > 0 && (dialect == DIALECT_INCOMPLETE || *packet == '$' || *packet == '\0'))
        return;
    file_close(connection);
}

static void take_turn(struct port *port) {
    struct pollfd *debugger = &port->watched[WATCH_DEBUGGER];
    if (port->tunnel.stream)
        tunnel_pump(&port->tunnel, debugger->revents != 0);
    if (!port->tunnel.stream)
        file_close(&debugger->fd);
    for (size_t i = 0; i < VISITOR_LIMIT; i++)
        if (port->watched[WATCH_VISITORS + i].revents)
            hear_visitor(port, &port->watched[WATCH_VISITORS + i].fd, &port->visitors[i]);
    if (port->watched[WATCH_LISTENER].revents)
        receive(port);
}

/* True once there is nothing more to debug. */
static bool serve(struct port *port) {
    struct debuggee *debuggee = port->debuggee;
    while (debuggee_hear(debuggee)) {
        take_turn(port);
        if (!port->tunnel.stream && port->jdb && !port->has_served && jdb_has_exited(port->jdb))
            return false;
        if (!port->tunnel.stream && (debuggee->is_own || port->jdb) && port->has_served)
            return !port->tunnel.failed;
        if (!port->tunnel.stream && debuggee->changed) {
            if (!debuggee_ask(debuggee))
                return false;
            bool runs_on = !halter_task_debug_address(debuggee->task) && port->has_served;
            if (runs_on || debuggee_has_ended(debuggee))
                return true;
        }
        debuggee_await(debuggee, port->watched, COUNT_OF(port->watched));
    }
    return false;
}

int debug_on_port(struct debuggee *debuggee) {
    struct port port = {.debuggee = debuggee};
    for (size_t i = 0; i < COUNT_OF(port.watched); i++)
        port.watched[i] = (struct pollfd){.fd = -1, .events = POLLIN};
    bool finished = open_listener(&port) && serve(&port);
    tunnel_close(&port.tunnel);
    for (size_t i = 0; i < COUNT_OF(port.watched); i++)
        file_close(&port.watched[i].fd);
    if (port.jdb > 0)
        jdb_finish(port.jdb, !finished || !port.has_served);
    return finished ? 0 : STATUS_ERROR;
}
