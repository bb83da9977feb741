#include "agent/mpi/pmix_server.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/keeper/frame.h"
#include "agent/mpi/pmix/door.h"
#include "agent/mpi/world.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/peer.h"
#include "common/process.h"
#include "pmix.pb-c.h"
#include "proto/model/codec.h"

/* ---- The helper */

static void hear(struct world *world, const Helper__Note *note) {
    struct member *member = world_find_member(world, note->rank);
    if (note->kind == HELPER__NOTE__KIND__FENCE)
        world_gather(world, note->data);
    else if (member && note->kind == HELPER__NOTE__KIND__JOINED)
        member_join(member, WIRE__SHARE__DIALECT__PMIX);
    else if (member && note->kind == HELPER__NOTE__KIND__FINALIZED)
        member->is_joined = false;
    else if (member)
        member_abort(member, note->exit_code, 0);
}

void pmix_server_catch_up(struct world *world) {
    for (struct channel *helper; (helper = world->pmix.helper);) {
        size_t before = helper->incoming.size;
        if (!frame_receive(helper->socket, &helper->incoming)) {
            channel_close(&world->pmix.helper);
            world_fail(world,
                       &(struct error){ERROR_SYSTEM, "its PMIx server died (see its agent's log)"});
        }
        if (helper->incoming.size == before)
            return;
        for (Helper__Note *note;
             (note = frame_take(&helper->incoming, &helper__note__descriptor));) {
            hear(world, note);
            codec_free(note);
        }
    }
}

static void on_notes(struct channel *helper) {
    pmix_server_catch_up(helper->owner);
}

static void tell(struct world *world, const void *message) {
    if (!world->pmix.helper)
        return;
    frame_append(&world->pmix.helper->outgoing, message);
    channel_flush(world->pmix.helper);
}

void pmix_server_release(struct world *world, ProtobufCBinaryData whole) {
    Helper__Note note = HELPER__NOTE__INIT;
    note.kind = HELPER__NOTE__KIND__FENCE;
    note.data = whole;
    tell(world, &note);
}

static void describe_gang(struct world *world) {
    Helper__Setup setup = HELPER__SETUP__INIT;
    setup.name = world->name;
    setup.folder = world->folder;
    setup.nodes = world->names;
    setup.counts = world->counts;
    setup.n_nodes = setup.n_counts = world->nodes;
    setup.self = world->self;
    tell(world, &setup);
}

/* Its socket has already said all that there is to know. */
static void on_helper_exit(struct child *child, UNUSED int wait_status) {
    free(child);
}

static bool start_helper(struct world *world, struct error *error) {
    char path[PATH_MAX];
    if (!process_sibling(path, "halter-pmix", error))
        return false;
    if (access(path, F_OK) < 0)
        return fail(error, ERROR_NOT_FOUND,
                    "its MPI needs PMIx, which this Halter was built without (install "
                    "libpmix-dev, and build it again)");
    struct child *child = NEW(struct child);
    child->exited = on_helper_exit;
    int descriptors[] = {-1, -1, STDERR_FILENO, [DOOR_LISTENER] = world->pmix.listener->socket};
    int socket = children_spawn_joined(&world->agent->children, child, (const char *[]){path, NULL},
                                       descriptors, COUNT_OF(descriptors), DOOR_AGENT, error);
    if (socket < 0) {
        free(child);
        return false;
    }
    world->pmix.helper = channel_open(world->agent->loop, socket, on_notes, world);
    describe_gang(world);
    return true;
}

/* ---- The port */

/* Another user's knock must not fail a gang that has no use for PMIx. */
static void on_caller(struct channel *listener) {
    struct world *world = listener->owner;
    struct error error;
    if (!start_helper(world, &error)) {
        int caller = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
        bool is_stranger =
            caller >= 0 && peer_identify(caller, &(union socket_address){0}, NULL) != PEER_OWN_USER;
        if (!is_stranger)
            world_fail(world, &error);
        file_close(&caller);
        if (is_stranger)
            return;
    }
    channel_close(&world->pmix.listener);
}

bool pmix_server_open(struct world *world, struct error *error) {
    world->settings.port = 0;
    int listener = peer_listen_on_loopback(&world->settings.port);
    if (listener < 0)
        return fail_errno(error, "cannot listen for ranks on loopback");
    world->pmix.listener = channel_open(world->agent->loop, listener, on_caller, world);
    return true;
}

void pmix_server_close(struct pmix_server *server) {
    channel_close(&server->listener);
    channel_close(&server->helper);
}
