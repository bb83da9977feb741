#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "client/web/document.h"
#include "client/web/internal.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/peer.h"

enum {
    MOST_CONNECTIONS = 128,
    IDLE_SECONDS = 120,
    PULSE_MILLISECONDS = 1000,
};

static void on_alarm(uv_timer_t *alarm) {
    server_wake(CONTAINER_OF(alarm, struct server, alarm));
}

static void take_turn(uv_idle_t *turn) {
    struct server *server = CONTAINER_OF(turn, struct server, turn);
    uv_idle_stop(turn);
    MHD_run(server->daemon);
    MHD_UNSIGNED_LONG_LONG timeout;
    if (MHD_get_timeout(server->daemon, &timeout))
        uv_timer_start(&server->alarm, on_alarm, timeout, 0);
}

void server_wake(struct server *server) {
    if (!server->is_stopping)
        uv_idle_start(&server->turn, take_turn);
}

static void on_traffic(uv_poll_t *traffic, UNUSED int status, UNUSED int events) {
    server_wake(CONTAINER_OF(traffic, struct server, traffic));
}

/* A token can slip out, into a browser's arguments for one. So another user is turned away with or
 * without it. Root is not, since some port forwarders run as root, and nothing keeps it out anyway.
 * Where the kernel cannot tell who it is, the token stands alone. */
static bool is_stranger(int connection) {
    uid_t owner;
    struct error error;
    if (!peer_find_owner(connection, &owner, &error))
        return error.code == ERROR_DENIED;
    return owner != geteuid() && owner != 0;
}

static void on_arrival(uv_poll_t *arrivals, UNUSED int status, UNUSED int events) {
    static const char refusal[] = "HTTP/1.0 403 Forbidden\r\nContent-Type: text/plain\r\n\r\n"
                                  "This halter web belongs to another user.\n";
    struct server *server = CONTAINER_OF(arrivals, struct server, arrivals);
    union socket_address peer;
    int connection =
        accept4(server->socket, &peer.any, &(socklen_t){sizeof peer}, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection < 0)
        return;
    if (is_stranger(connection)) {
        send(connection, refusal, strlen(refusal), MSG_NOSIGNAL);
        shutdown(connection, SHUT_WR);
        file_close(&connection);
        return;
    }
    MHD_add_connection(server->daemon, connection, &peer.any, sizeof peer.v4);
    server_wake(server);
}

static void on_pulse(uv_timer_t *pulse) {
    sse_pulse_all(CONTAINER_OF(pulse, struct server, pulse));
}

/* The loop then ends with the last piece of work. A second signal does not wait for that. */
static void on_signal(uv_signal_t *signal, UNUSED int number) {
    struct server *server = signal->data;
    server->is_stopping = true;
    void *handles[] = {&server->arrivals, &server->traffic, &server->turn, &server->alarm,
                       &server->pulse};
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        uv_close(handles[i], NULL);
    for (size_t i = 0; i < COUNT_OF(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
    file_close(&server->socket);
    server->stop();
}

static bool open_port(struct server *server, struct error *error) {
    server->port = (uint16_t)server->invocation->port.value;
    server->socket = peer_listen_on_loopback(&server->port);
    if (server->socket < 0 && errno == EADDRINUSE)
        return fail(error, ERROR_BUSY, "port %u is in use: choose another, or leave out --port",
                    server->port);
    return server->socket >= 0 || fail_errno(error, "cannot listen on port %u", server->port);
}

static bool start_daemon(struct server *server, struct error *error) {
    server->daemon =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0,
                         NULL, NULL, dispatch_request, server, MHD_OPTION_NOTIFY_COMPLETED,
                         dispatch_completed, server, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    return server->daemon || fail_errno(error, "cannot start libmicrohttpd");
}

static void watch(struct server *server) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    uv_loop_t *loop = &server->loop;
    int epoll = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    MUST(uv_loop_init(loop) == 0 && uv_poll_init(loop, &server->arrivals, server->socket) == 0 &&
         uv_poll_init(loop, &server->traffic, epoll) == 0);
    uv_poll_start(&server->arrivals, UV_READABLE, on_arrival);
    uv_poll_start(&server->traffic, UV_READABLE, on_traffic);
    uv_idle_init(loop, &server->turn);
    uv_timer_init(loop, &server->alarm);
    uv_timer_init(loop, &server->pulse);
    uv_timer_start(&server->pulse, on_pulse, PULSE_MILLISECONDS, PULSE_MILLISECONDS);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        uv_signal_init(loop, &server->signals[i]);
        server->signals[i].data = server;
        /* As under nohup. */
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            uv_signal_start(&server->signals[i], on_signal, signals[i]);
    }
}

struct server *server_new(const struct invocation *invocation, const struct endpoint *const *tables,
                          struct error *error) {
    struct server *server = NEW(struct server);
    server->invocation = invocation;
    server->tables = tables;
    clients_init(&server->clients, invocation);
    /* A farm that cannot be reached is best explained now, on the terminal. */
    halter_error mistake;
    halter_client *client = clients_connect(&server->clients, &mistake);
    server->socket = -1;
    if (!client)
        fail(error, (enum error_code)mistake.code, "%s", mistake.message);
    if (!client || !open_port(server, error) || !start_daemon(server, error)) {
        halter_disconnect(client);
        file_close(&server->socket);
        free(server);
        return NULL;
    }
    clients_return(&server->clients, client);
    guard_init(&server->guard);
    server->policy = document_policy();
    watch(server);
    return server;
}

char *server_address(const struct server *server) {
    return must_format("http://127.0.0.1:%u/?token=%s", server->port, server->guard.token);
}

void server_run(struct server *server, void (*stop)(void)) {
    server->stop = stop;
    uv_run(&server->loop, UV_RUN_DEFAULT);
    /* libmicrohttpd will not stop while a connection is suspended. */
    LIST_EACH (exchange, &server->waiting, struct exchange, node)
        exchange_fail(exchange, ERROR_UNREACHABLE, "halter web has stopped");
    sse_close_all(server);
    MHD_stop_daemon(server->daemon);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    clients_free(&server->clients);
    free(server->policy);
    free(server);
}

uv_loop_t *server_loop(struct server *server) {
    return &server->loop;
}

const struct invocation *server_invocation(const struct server *server) {
    return server->invocation;
}

halter_client *server_connect(struct server *server, halter_error *error) {
    return clients_connect(&server->clients, error);
}
