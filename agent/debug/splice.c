#include "agent/debug/splice.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "agent/bridge/bridge.h"
#include "agent/keeper/procfs.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/dialect.h"

enum {
    LAST_WORDS_MILLISECONDS = 2000,
    STOPPING_MILLISECONDS = 5, /* between looks at a task that has been told to stop */
    STOPPING_LOOKS = 1000,
};

struct splice {
    Wire__Debugger debugger;
    const struct splice_handlers *handlers; /* NULL once abandoned */
    void *owner;
    struct children *children;
    struct line *client; /* NULL once it has gone */
    struct line *server;
    struct child bridge;
    pid_t task; /* 0 until the bridge has been started */
    struct parting parting;
    bool is_primed; /* valgrind has given up acknowledgements */
    bool is_quiet;  /* and so has its client */
    unsigned looks;
    uv_timer_t timer;
};

static void advance(void *owner);

static void say(struct line *line, const char *text) {
    struct buffer bytes = {0};
    MUST(buffer_format(&bytes, "%s", text));
    line_write(line, &bytes);
    buffer_free(&bytes);
}

static void timer_closed(uv_handle_t *timer) {
    free(CONTAINER_OF(timer, struct splice, timer));
}

static void end(struct splice *splice, const struct error *failure) {
    line_hang_up(splice->client, failure);
    uv_close((uv_handle_t *)&splice->timer, timer_closed);
    if (splice->handlers)
        splice->handlers->session->ended(splice->owner, splice->task != 0, splice->parting);
}

static void advance_now(uv_timer_t *timer) {
    advance(CONTAINER_OF(timer, struct splice, timer));
}

/* A runtime lets its program run on when its debugger goes. valgrind would too, but is stopped
 * before it knows. */
static bool runs_on(const struct splice *splice) {
    return splice->parting.release && splice->debugger != WIRE__DEBUGGER__VGDB;
}

static void drop_client(struct splice *splice) {
    if (splice->task && splice->handlers && !runs_on(splice))
        kill(splice->task, SIGSTOP);
    line_hang_up(splice->client, NULL);
    splice->client = NULL;
}

static bool has_stopped(pid_t task) {
    struct buffer threads = {0};
    bool stopped = true;
    procfs_threads(task, &threads);
    for (size_t i = 0; i < BUFFER_COUNT(&threads, pid_t); i++) {
        struct procfs_status status;
        if (procfs_status(BUFFER_ITEMS(&threads, pid_t)[i], &status))
            stopped &= strchr("TtZX", status.state) != NULL;
    }
    buffer_free(&threads);
    return stopped;
}

static void drop_server(struct splice *splice) {
    if (splice->handlers && !runs_on(splice) && splice->bridge.pid &&
        splice->looks++ < STOPPING_LOOKS && !has_stopped(splice->task)) {
        uv_timer_start(&splice->timer, advance_now, STOPPING_MILLISECONDS, 0);
        return;
    }
    if (splice->bridge.pid && !runs_on(splice))
        kill((pid_t)splice->bridge.pid, SIGKILL);
    line_hang_up(splice->server, NULL);
    splice->server = NULL;
}

/* ---- Beginning */

static void bridge_exited(struct child *child, UNUSED int wait_status) {
    advance(CONTAINER_OF(child, struct splice, bridge));
}

static bool start_bridge(struct splice *splice, pid_t task, struct error *error) {
    char path[PATH_MAX];
    char pid[16];
    snprintf(pid, sizeof pid, "%d", task);
    bool is_vgdb = splice->debugger == WIRE__DEBUGGER__VGDB;
    int ends[2] = {-1, -1};
    bool started = process_sibling(path, BRIDGE_PROGRAM, error) &&
                   (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
                    fail_errno(error, "cannot start " BRIDGE_PROGRAM)) &&
                   children_spawn(splice->children, &splice->bridge,
                                  (const char *[]){path, is_vgdb ? "vgdb" : "meet", pid, NULL},
                                  (int[]){ends[1], ends[1], -1}, 3, error);
    file_close(&ends[1]);
    if (!started) {
        file_close(&ends[0]);
        return false;
    }
    splice->task = task;
    splice->parting.release = !is_vgdb;
    splice->server = line_adopt(splice->client->lines, ends[0]);
    splice->server->changed = advance;
    splice->server->owner = splice;
    if (is_vgdb)
        say(splice->server, "$QStartNoAckMode#b0");
    return true;
}

static enum dialect expected_dialect(const struct splice *splice) {
    if (splice->debugger == WIRE__DEBUGGER__VGDB)
        return DIALECT_OTHER;
    return splice->debugger == WIRE__DEBUGGER__JAVA ? DIALECT_JDWP : DIALECT_DAP;
}

/* False if the splice is over, or has yet to begin. */
static bool begin(struct splice *splice) {
    struct line *client = splice->client;
    if (!client || client->ended) {
        end(splice, NULL);
        return false;
    }
    enum dialect dialect = dialect_of(client->incoming->data, client->incoming->size);
    if (dialect == DIALECT_INCOMPLETE)
        return false;
    if (dialect != expected_dialect(splice)) {
        uv_close((uv_handle_t *)&splice->timer, timer_closed);
        splice->handlers->declined(splice->owner, client);
        return false;
    }
    struct error error;
    pid_t task = splice->handlers->session->claim(splice->owner, &error);
    if (task == 0 || !start_bridge(splice, task, &error)) {
        end(splice, &error);
        return false;
    }
    splice->handlers->session->attached(splice->owner, (pid_t)splice->bridge.pid);
    return true;
}

/* ---- Moving bytes */

static void pass(struct line *from, struct line *to, size_t size) {
    struct buffer bytes = {0};
    MUST(buffer_append(&bytes, from->incoming->data, size));
    line_take(from, size);
    line_write(to, &bytes);
    buffer_free(&bytes);
}

/* valgrind is to think that one gdb has been there all along. So it hears of no detaching, and is
 * told at once to do without acknowledgements, which each new gdb gets from here instead. */
static void prime_vgdb(struct splice *splice) {
    struct line *server = splice->server;
    struct packet reply = packet_parse(server->incoming->data, server->incoming->size);
    splice->is_primed = text_is(reply.payload, "OK");
    line_take(server, reply.size);
    say(server, "+");
}

/* False once the client has done. */
static bool pass_to_vgdb(struct splice *splice) {
    struct line *client = splice->client;
    while (line_has_room(splice->server) && line_has_room(client)) {
        enum packet_kind kind = line_opening(client);
        if (kind == PACKET_INCOMPLETE || kind == PACKET_GARBAGE)
            return kind == PACKET_INCOMPLETE;
        struct packet next = packet_parse(client->incoming->data, client->incoming->size);
        if (kind == PACKET_MESSAGE && !splice->is_quiet)
            say(client, "+");
        splice->is_quiet |= text_is(next.payload, "QStartNoAckMode");
        bool detaches = text_starts(next.payload, "D");
        if (detaches || text_is(next.payload, "k") || text_starts(next.payload, "vKill")) {
            say(client, "$OK#9a");
            splice->parting = (struct parting){
                .release = detaches, .signal = detaches ? 0 : SIGKILL, .thread = splice->task};
            return false;
        }
        pass(client, splice->server, next.size);
    }
    return true;
}

/* False once either end has gone. */
static bool exchange(struct splice *splice) {
    struct line *client = splice->client;
    struct line *server = splice->server;
    bool is_vgdb = splice->debugger == WIRE__DEBUGGER__VGDB;
    while (is_vgdb && !splice->is_primed && line_opening(server) == PACKET_MESSAGE)
        prime_vgdb(splice);
    if (is_vgdb && !splice->is_primed)
        return !client->ended && !server->ended;

    if (line_has_room(client) || server->ended)
        pass(server, client, server->incoming->size);
    if (is_vgdb && !pass_to_vgdb(splice))
        return false;
    if (!is_vgdb && (line_has_room(server) || client->ended))
        pass(client, server, client->incoming->size);
    return !client->ended && !server->ended;
}

static void advance(void *owner) {
    struct splice *splice = owner;
    if (!splice->task && !begin(splice))
        return;
    if (splice->client && !exchange(splice))
        drop_client(splice);
    if (!splice->client && splice->server)
        drop_server(splice);
    if (!splice->client && splice->bridge.pid == 0)
        end(splice, NULL);
}

/* ---- The owner's side */

static void give_up(uv_timer_t *timer) {
    struct splice *splice = CONTAINER_OF(timer, struct splice, timer);
    splice->parting.release = false;
    drop_client(splice);
    if (splice->bridge.pid)
        kill((pid_t)splice->bridge.pid, SIGKILL);
    advance(splice);
}

struct splice *splice_new(struct line *client, struct children *children, Wire__Debugger debugger,
                          const struct splice_handlers *handlers, void *owner) {
    struct splice *splice = NEW(struct splice);
    *splice = (struct splice){.debugger = debugger,
                              .handlers = handlers,
                              .owner = owner,
                              .children = children,
                              .client = client,
                              .bridge.exited = bridge_exited};
    client->changed = advance;
    client->owner = splice;
    uv_timer_init(client->lines->loop, &splice->timer);
    uv_timer_start(&splice->timer, advance_now, 0, 0);
    return splice;
}

void splice_evict(struct splice *splice) {
    splice->parting.release = false;
    drop_client(splice);
    uv_timer_start(&splice->timer, advance_now, 0, 0);
}

void splice_abandon(struct splice *splice) {
    splice->handlers = NULL;
    if (splice->task)
        uv_timer_start(&splice->timer, give_up, LAST_WORDS_MILLISECONDS, 0);
    else
        splice_evict(splice);
}
