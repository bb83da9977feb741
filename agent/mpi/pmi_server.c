#include "agent/mpi/pmi_server.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

#include "agent/agent.h"
#include "agent/keeper/frame.h"
#include "agent/keeper/rank.h"
#include "agent/mpi/pmi.h"
#include "agent/mpi/world.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

/* A rank waits for each answer, so one that leaves this much unread is speaking something else. */
#define UNREAD_LIMIT (64 * KIB)

struct line {
    struct world *world;
    struct member *member; /* NULL until it has said */
    struct channel *channel;
    struct list_node in_server;
    struct list_node in_waiting;
};

#define ANSWER(line, ...) MUST(buffer_format(&(line)->channel->outgoing, __VA_ARGS__))

/* ---- Requests. One that fails ends its rank. */

static bool on_init(struct line *line, const struct pmi_request *request, struct error *error) {
    if (request->version != 1)
        return fail(error, ERROR_VERSION,
                    "its MPI speaks PMI-%d, and neither PMI-1 nor PMIx (use its own launcher: "
                    "mpiexec -n %u halter shim -- %s)",
                    request->version, line->world->settings.size, line->member->program);
    member_join(line->member, WIRE__SHARE__DIALECT__PMI1);
    ANSWER(line, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n");
    return true;
}

static void on_get(struct line *line, const char *key) {
    const char *value = board_get(&line->world->pmi.board, key);
    char mapping[PMI_VALUE_MAX];
    if (strcmp(key, "PMI_process_mapping") == 0 &&
        pmi_map_ranks(line->world->counts, line->world->nodes, mapping))
        value = mapping;
    if (value)
        ANSWER(line, "cmd=get_result rc=0 msg=success value=%s\n", value);
    else
        ANSWER(line, "cmd=get_result rc=-1 msg=key_not_found value=unknown\n");
}

static void on_barrier(struct line *line) {
    struct pmi_server *server = &line->world->pmi;
    list_append(&server->waiting, &line->in_waiting);
    if (server->waiting.count < line->world->settings.count)
        return;
    struct buffer fresh = server->board.fresh;
    server->board.fresh = (struct buffer){0};
    world_gather(line->world, bytes_in(&fresh));
    buffer_free(&fresh);
}

static pid_t find_caller(const struct line *line) {
    struct ucred caller = {0};
    getsockopt(line->channel->socket, SOL_SOCKET, SO_PEERCRED, &caller,
               &(socklen_t){sizeof caller});
    return caller.pid;
}

static bool serve(struct line *line, const struct pmi_request *request, struct error *error) {
    struct world *world = line->world;
    struct member *member = line->member;
    switch (request->command) {
    case PMI_INIT:
        return on_init(line, request, error);
    case PMI_GET_MAXES:
        ANSWER(line, "cmd=maxes kvsname_max=%d keylen_max=%d vallen_max=%d\n", PMI_NAME_MAX,
               PMI_KEY_MAX, PMI_VALUE_MAX);
        break;
    case PMI_GET_APPNUM:
        ANSWER(line, "cmd=appnum appnum=0\n");
        break;
    case PMI_GET_UNIVERSE_SIZE:
        ANSWER(line, "cmd=universe_size size=%u\n", world->settings.size);
        break;
    case PMI_GET_MY_KVSNAME:
        ANSWER(line, "cmd=my_kvsname kvsname=%s\n", world->name);
        break;
    case PMI_PUT:
        if (!board_put(&world->pmi.board, request->key, request->value, error))
            return false;
        ANSWER(line, "cmd=put_result rc=0 msg=success\n");
        break;
    case PMI_GET:
        on_get(line, request->key);
        break;
    case PMI_BARRIER_IN:
        on_barrier(line);
        break;
    case PMI_FINALIZE:
        member->is_joined = false;
        ANSWER(line, "cmd=finalize_ack\n");
        break;
    case PMI_ABORT:
        member_abort(member, request->exit_code, 0);
        break;
    case PMI_PUBLISH_NAME:
    case PMI_UNPUBLISH_NAME:
    case PMI_LOOKUP_NAME:
    case PMI_SPAWN:
        return fail(error, ERROR_INVALID,
                    "it spawns processes or publishes names, which takes its MPI's own launcher "
                    "(mpiexec -n %u halter shim -- %s)",
                    world->settings.size, member->program);
    case PMI_HALTER_LINE:
        member->has_entered |= request->built_in != 0;
        break;
    case PMI_HALTER_ENTER:
        member->has_entered = true;
        member->pid = find_caller(line);
        ANSWER(line, "\n");
        break;
    case PMI_HALTER_RETURN:
        if (member_check_in(member))
            ANSWER(line, "\n");
        break;
    case PMI_HALTER_ABORT:
        member->pid = find_caller(line);
        member_abort(member, request->exit_code, request->thread);
        break;
    case PMI_COMMANDS:
        break;
    }
    return true;
}

/* ---- Lines */

static void hang_up(struct line *line) {
    channel_close(&line->channel);
    list_leave(&line->in_server);
    list_leave(&line->in_waiting);
    free(line);
}

static bool fail_to_understand(struct error *error, const char *why) {
    return fail(error, ERROR_PROTOCOL, "what it wrote to PMI_FD is not PMI-1: %s", why);
}

static bool hear(struct line *line, size_t size, struct error *error) {
    struct pmi_request request;
    if (!pmi_parse((const char *)line->channel->incoming.data, size, &request, error))
        return fail_to_understand(error, error->message);
    if (!line->member && request.command >= PMI_HALTER_LINE)
        line->member = world_find_member(line->world, request.rank);
    return line->member && serve(line, &request, error);
}

static bool hear_all(struct line *line, struct error *error) {
    struct buffer *incoming = &line->channel->incoming;
    for (uint8_t *end; incoming->size && (end = memchr(incoming->data, '\n', incoming->size));) {
        size_t size = (size_t)(end - incoming->data);
        if (!hear(line, size, error))
            return false;
        buffer_consume(incoming, size + 1);
    }
    channel_flush(line->channel);
    if (incoming->size >= PMI_LINE_MAX)
        return fail_to_understand(error, "a line has no end");
    return line->channel->outgoing.size < UNREAD_LIMIT ||
           fail_to_understand(error, "it reads no answers");
}

/* A rank that is being ended keeps its line, so that its MPI sees no error to add to the true one.
 */
static void on_readable(struct channel *channel) {
    struct line *line = channel->owner;
    bool is_open = frame_receive(channel->socket, &channel->incoming);
    bool is_ignored = line->member && line->member->failure;
    struct error error;
    if (is_ignored) {
        buffer_free(&channel->incoming);
    } else if (!hear_all(line, &error)) {
        if (line->member)
            member_fail(line->member, &error);
        else
            is_open = false;
    }
    if (!is_open)
        hang_up(line);
}

static void on_callers(struct channel *listener) {
    struct world *world = listener->owner;
    for (int caller;
         (caller = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0;) {
        struct line *line = NEW(struct line);
        line->world = world;
        line->channel = channel_open(world->agent->loop, caller, on_readable, line);
        list_append(&world->pmi.lines, &line->in_server);
    }
    if (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR)
        return;
    struct error error;
    fail_errno(&error, "its agent cannot take its MPI's connection (see `ulimit -Hn`)");
    world_fail(world, &error);
    channel_close(&world->pmi.listener);
}

/* ---- The server */

bool pmi_server_open(struct world *world, struct error *error) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" RANK_SOCKET, world->folder);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, &address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0) {
        file_close(&listener);
        return fail_errno(error, "cannot listen for ranks on %s", address.sun_path);
    }
    world->pmi.listener = channel_open(world->agent->loop, listener, on_callers, world);
    return true;
}

void pmi_server_close(struct pmi_server *server) {
    channel_close(&server->listener);
    LIST_EACH (line, &server->lines, struct line, in_server)
        hang_up(line);
    board_free(&server->board);
}

void pmi_server_catch_up(struct world *world, const struct member *member) {
    if (world->pmi.listener)
        on_callers(world->pmi.listener);
    LIST_EACH (line, &world->pmi.lines, struct line, in_server) {
        if (!line->member || line->member == member)
            on_readable(line->channel);
    }
}

void pmi_server_release(struct world *world, ProtobufCBinaryData whole) {
    struct error error;
    if (!board_merge(&world->pmi.board, whole.data, whole.len, &error)) {
        world_fail(world, &error);
        return;
    }
    LIST_EACH (line, &world->pmi.waiting, struct line, in_waiting) {
        list_leave(&line->in_waiting);
        ANSWER(line, "cmd=barrier_out\n");
        channel_flush(line->channel);
    }
}
