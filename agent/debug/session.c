#include "agent/debug/session.h"

#include <assert.h>
#include <signal.h>
#include <stdlib.h>

#include "agent/debug/gdbserver.h"
#include "agent/debug/relay.h"
#include "agent/keeper/procfs.h"
#include "common/hindrance.h"
#include "common/log.h"
#include "common/memory.h"

/* In milliseconds. While a client is served there is no limit: the task may run for days. */
enum {
    PATIENCE_GREETING = 20000, /* for gdbserver to load, and stop every thread */
    PATIENCE_LEAVING = 5000,   /* for each reply once the client has gone, and for its exit */
    PATIENCE_LAST_WORDS = 2000,
};

struct session {
    char *name;
    const struct session_handlers *handlers; /* NULL once abandoned */
    void *owner;
    struct children *children;
    struct lines *lines;
    struct line *client; /* NULL once it has gone */
    struct gdbserver server;
    struct relay relay;
    struct fault fault;
    uv_timer_t timer;
    uint64_t patience; /* what the timer was set to; 0 if it is not running */
    bool started;
    int exit_status; /* of a gdbserver whose last bytes are still to be read */
    struct error failure;
};

static void advance(void *owner);

static void send_signal(UNUSED struct relay *relay, struct thread_id id, int signal) {
    assert(id.process > 0);
    if (id.thread != 0)
        tgkill(id.process, id.thread, signal);
    else
        kill(id.process, signal);
}

static bool examine(pid_t task, struct constitution *constitution) {
    struct procfs_status status;
    if (!procfs_status(task, &status))
        return false;
    *constitution = (struct constitution){status.caught | status.ignored, status.threads};
    return true;
}

static bool read_maps(pid_t process, struct buffer *maps) {
    return procfs_read(process, "maps", maps);
}

/* gdbserver's detaching can cancel the SIGSTOP that the relay sent, and its death sends none. */
static void halt_task(struct session *session) {
    if (session->handlers && session->started)
        kill(session->relay.task, SIGSTOP);
}

static void drop_client(struct session *session, const struct error *reason) {
    line_hang_up(session->client, reason);
    session->client = NULL;
    if (session->started)
        relay_client_gone(&session->relay);
}

static void timer_closed(uv_handle_t *timer) {
    struct session *session = CONTAINER_OF(timer, struct session, timer);
    relay_free(&session->relay);
    free(session->name);
    free(session);
}

static void end(struct session *session) {
    bool failed = session->failure.code != ERROR_NONE;
    if (failed)
        log_warning("%s", session->failure.message);
    line_hang_up(session->client, failed ? &session->failure : NULL);
    uv_close((uv_handle_t *)&session->timer, timer_closed);
    struct parting parting = session->relay.fate;
    parting.release = session->relay.release && !failed;
    if (session->handlers)
        session->handlers->ended(session->owner, session->started, parting);
}

static void note_failure(struct session *session, const char *cause) {
    if (session->failure.code == ERROR_NONE)
        fail(&session->failure, ERROR_SYSTEM, "cannot debug task %s: %s", session->name, cause);
}

/* ---- gdbserver's start and end */

static bool start_server(struct session *session, pid_t process) {
    struct error error;
    if (!gdbserver_start(&session->server, session->children, session->lines, process, &error)) {
        note_failure(session, error.message);
        return false;
    }
    session->server.line->changed = advance;
    session->server.line->owner = session;
    return true;
}

/* The kernel lets a process run when its tracer dies, so it is stopped first. */
static void kill_server(struct session *session, const char *cause) {
    if (session->relay.phase != RELAY_DONE)
        note_failure(session, cause);
    halt_task(session);
    gdbserver_kill(&session->server);
    line_close(session->server.line);
    session->server.line = NULL;
}

/* A gdbserver that never spoke could not attach, and says no more of why than the kernel does. */
static const char *explain(const struct session *session, struct error *how) {
    struct error why;
    if (session->relay.phase == RELAY_GREETING && hindrance_find(session->relay.task, &why))
        fail(how, how->code, "gdbserver could not attach, because %s", why.message);
    return how->message;
}

/* False if the session is over. */
static bool bury_server(struct session *session) {
    struct error how;
    gdbserver_finish(&session->server, session->exit_status, &how);
    if (session->relay.phase != RELAY_DONE)
        note_failure(session, explain(session, &how));
    halt_task(session);
    pid_t damaged = session->handlers ? relay_repair(&session->relay) : 0;
    if (damaged != 0 && start_server(session, damaged)) {
        drop_client(session, &session->failure);
        session->patience = 0;
        return true;
    }
    end(session);
    return false;
}

static void server_exited(struct child *child, int wait_status) {
    struct session *session = CONTAINER_OF(child, struct session, server.child);
    session->exit_status = wait_status;
    advance(session);
}

/* False if the session is over, or has yet to begin. */
static bool begin(struct session *session) {
    enum packet_kind first = session->client ? line_opening(session->client) : PACKET_GARBAGE;
    if (first == PACKET_INCOMPLETE && !session->client->ended)
        return false;
    pid_t task = 0;
    if (first == PACKET_MESSAGE && !session->client->ended && session->handlers)
        task = session->handlers->claim(session->owner, &session->failure);
    if (task == 0 || !start_server(session, task)) {
        end(session);
        return false;
    }
    log_info("a debugger is attaching to task %s", session->name);
    session->started = true;
    relay_start(&session->relay, task, send_signal);
    session->relay.examine = examine;
    session->relay.read_maps = read_maps;
    session->relay.fault = session->fault;
    session->handlers->attached(session->owner, (pid_t)session->server.child.pid);
    return true;
}

/* ---- Moving bytes */

/* The relay takes one request at a time, and none while the client leaves its replies unread. That
 * bounds every buffer. Returns whether gdbserver said anything. */
static bool exchange(struct session *session) {
    struct relay *relay = &session->relay;
    struct line *server = session->server.line;
    struct line *client = session->client;
    size_t heard = 0;
    if (!client || line_has_room(client) || server->ended)
        heard = relay_from_server(relay, server->incoming->data, server->incoming->size);
    line_take(server, heard);

    if (client) {
        if (line_has_room(client))
            line_take(client,
                      relay_from_client(relay, client->incoming->data, client->incoming->size));
        line_write(client, &relay->to_client);
        /* No debugger talks so far ahead, and its leaving could not be seen behind all that. */
        if (client->ended || relay->client_gone || client->incoming->size >= LINE_CAPACITY) {
            drop_client(session, NULL);
            return exchange(session) || heard > 0;
        }
    }
    line_write(server, &relay->to_server);
    return heard > 0;
}

static uint64_t patience(const struct session *session) {
    if (session->server.line && session->relay.phase == RELAY_GREETING)
        return PATIENCE_GREETING;
    if (!session->server.line || !session->client)
        return PATIENCE_LEAVING;
    return session->relay.phase == RELAY_DONE || !session->handlers ? PATIENCE_LAST_WORDS : 0;
}

static void patience_ended(uv_timer_t *timer) {
    struct session *session = CONTAINER_OF(timer, struct session, timer);
    if (session->patience == PATIENCE_LAST_WORDS)
        drop_client(session, NULL);
    else if (session->patience != 0)
        kill_server(session, "gdbserver stopped answering");
    session->patience = 0;
    advance(session);
}

static bool tend_server(struct session *session) {
    bool heard = exchange(session);
    enum relay_phase phase = session->relay.phase;
    if (phase == RELAY_BROKEN) {
        kill_server(session, "gdbserver does not speak the remote protocol");
    } else if (session->server.line->ended || (phase == RELAY_DONE && !session->client)) {
        halt_task(session);
        gdbserver_hang_up(&session->server);
    }
    return heard;
}

static void advance(void *owner) {
    struct session *session = owner;
    if (!session->started && !begin(session))
        return;
    bool heard = session->server.line && tend_server(session);
    if (!session->server.line && session->server.child.pid == 0) {
        if (!bury_server(session))
            return;
        tend_server(session);
    }

    uint64_t limit = patience(session);
    if (limit == 0)
        uv_timer_stop(&session->timer);
    else if (limit != session->patience || (heard && limit == PATIENCE_LEAVING))
        uv_timer_start(&session->timer, patience_ended, limit, 0);
    session->patience = limit;
}

/* ---- The owner's side */

static void advance_soon(struct session *session) {
    session->patience = 0;
    uv_timer_start(&session->timer, patience_ended, 0, 0);
}

struct session *session_new(struct line *client, struct children *children, const char *name,
                            const struct fault *fault, const struct session_handlers *handlers,
                            void *owner) {
    struct session *session = NEW(struct session);
    *session = (struct session){.name = must_format("%s", name),
                                .handlers = handlers,
                                .owner = owner,
                                .children = children,
                                .lines = client->lines,
                                .client = client,
                                .fault = *fault,
                                .server.child.exited = server_exited};
    client->changed = advance;
    client->owner = session;
    uv_timer_init(client->lines->loop, &session->timer);
    advance_soon(session);
    return session;
}

void session_evict(struct session *session) {
    if (!session->client)
        return;
    struct error reason;
    fail(&reason, ERROR_BUSY, "task %s was taken from its debugger, to be cancelled or released",
         session->name);
    drop_client(session, session->relay.phase == RELAY_DONE ? NULL : &reason);
    advance_soon(session);
}

void session_abandon(struct session *session) {
    session->handlers = NULL;
    if (!session->started)
        drop_client(session, NULL);
    advance_soon(session);
}
