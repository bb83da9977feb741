#include "agent/keeper/calls/liaison.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/keeper/frame.h"
#include "common/file.h"
#include "common/memory.h"

enum {
    PROGRESS_TRIES = 100
};

static bool make_desk(struct liaison *liaison) {
    int memory = memfd_create("halter-desk", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    bool made = memory >= 0 && ftruncate(memory, sizeof *liaison->desk) == 0 &&
                fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK) == 0 && dup2(memory, DESK_MEMORY) >= 0;
    void *desk =
        made ? mmap(NULL, sizeof *liaison->desk, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0)
             : MAP_FAILED;
    file_close(&memory);
    liaison->desk = desk == MAP_FAILED ? NULL : desk;
    return liaison->desk != NULL;
}

bool liaison_open(struct liaison *liaison, struct error *error) {
    int ends[2] = {-1, -1};
    bool opened = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 &&
                  dup2(ends[1], DESK_SOCKET) >= 0 && make_desk(liaison);
    file_close(&ends[1]);
    liaison->socket = ends[0];
    liaison->has_spares = true;
    if (opened)
        return true;
    fail_errno(error, "cannot prepare for a host");
    file_close(&liaison->socket);
    liaison_drop_spares(liaison);
    return false;
}

void liaison_drop_spares(struct liaison *liaison) {
    if (!liaison->has_spares)
        return;
    liaison->has_spares = false;
    close(DESK_SOCKET);
    close(DESK_MEMORY);
}

void liaison_close(struct liaison *liaison) {
    if (!liaison->desk)
        return;
    liaison_drop_spares(liaison);
    munmap(liaison->desk, sizeof *liaison->desk);
    file_close(&liaison->socket);
    buffer_free(&liaison->incoming);
    buffer_free(&liaison->outgoing);
    *liaison = (struct liaison){0};
}

void liaison_hand(struct liaison *liaison, struct span batch) {
    atomic_store(&liaison->desk->cancelled, false);
    atomic_store(&liaison->desk->progress.edition, 0);
    atomic_store(&liaison->desk->claimed, 1);
    MUST(letter_append(&liaison->outgoing, LETTER_BATCH, batch.bytes, batch.size));
}

/* Each is copied before it is checked, since the host may still be writing. */
size_t liaison_close_desk(struct liaison *liaison, size_t batch_size, struct buffer *slips,
                          bool *is_sound) {
    struct desk *desk = liaison->desk;
    uint32_t claimed = atomic_fetch_or(&desk->claimed, DESK_CLOSED);
    struct span rest = {desk->slips, sizeof desk->slips};
    struct slip slip;
    struct span result;
    size_t count = 0;
    for (; claimed <= batch_size && count + 1 < claimed && slip_next(&rest, &slip, &result);
         count++) {
        size_t size = sizeof slip + result.size;
        uint8_t *room = buffer_reserve(slips, size);
        MUST(room);
        slips->size += slip_write(room, size, slip, result);
    }
    *is_sound = count + 1 == claimed;
    return count;
}

void liaison_read_progress(const struct liaison *liaison, struct gauge *gauge) {
    struct desk_progress *progress = &liaison->desk->progress;
    for (int tries = 0; tries < PROGRESS_TRIES; tries++) {
        char activity[sizeof progress->activity];
        uint32_t edition = atomic_load(&progress->edition);
        if (edition == 0)
            return;
        int32_t hundredths = progress->hundredths;
        memcpy(activity, progress->activity, sizeof activity);
        atomic_thread_fence(memory_order_acquire);
        if (edition % 2 == 0 && edition == atomic_load(&progress->edition)) {
            gauge_set(gauge, hundredths, activity, strnlen(activity, sizeof activity));
            return;
        }
    }
}

struct pollfd liaison_prepare(const struct liaison *liaison, bool has_room) {
    short events = (short)((has_room ? POLLIN : 0) | (liaison->outgoing.size ? POLLOUT : 0));
    return (struct pollfd){.fd = liaison->desk && events ? liaison->socket : -1, .events = events};
}

bool liaison_receive(struct liaison *liaison) {
    size_t before = liaison->incoming.size;
    if (liaison->socket >= 0 && !frame_receive(liaison->socket, &liaison->incoming))
        file_close(&liaison->socket);
    return liaison->incoming.size > before;
}

void liaison_send(struct liaison *liaison) {
    if (liaison->outgoing.size > 0 &&
        (liaison->socket < 0 || !frame_send(liaison->socket, &liaison->outgoing)))
        buffer_free(&liaison->outgoing);
    if (liaison->outgoing.size == 0 && liaison->outgoing.consumed > MIB)
        buffer_free(&liaison->outgoing);
}

void liaison_dismiss(struct liaison *liaison) {
    buffer_free(&liaison->outgoing);
    shutdown(liaison->socket, SHUT_WR);
}
