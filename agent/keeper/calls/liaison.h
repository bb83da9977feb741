/* The keeper's end of a host's socket and desk: see proto/model/desk.h. A host runs the user's
 * code, which may write anything anywhere, so nothing that it says is taken on trust. */
#pragma once

#include <poll.h>

#include "agent/keeper/output/gauge.h"
#include "common/error.h"
#include "proto/model/desk.h"

/* Zeroed, it has no host. */
struct liaison {
    struct desk *desk;
    int socket; /* -1 once the host has closed its end */
    bool has_spares;
    struct buffer incoming;
    struct buffer outgoing;
};

/* The next process to be launched inherits the other ends. Then drop the keeper's own copies. */
bool liaison_open(struct liaison *liaison, struct error *error);
void liaison_drop_spares(struct liaison *liaison);

void liaison_close(struct liaison *liaison);

/* Opens the desk for a batch, and queues that. */
void liaison_hand(struct liaison *liaison, struct span batch);

/* Closes the desk, appends a copy of the slips on it, and returns how many there are. The call
 * after those is the batch's last. If the host has spoilt the desk, that may not be the one that it
 * runs, and *is_sound is false. */
size_t liaison_close_desk(struct liaison *liaison, size_t batch_size, struct buffer *slips,
                          bool *is_sound);

/* Sets the gauge to what the call has last said, unless it is saying something just now. */
void liaison_read_progress(const struct liaison *liaison, struct gauge *gauge);

/* What to wait for. */
struct pollfd liaison_prepare(const struct liaison *liaison, bool has_room);

/* These move what the socket allows. Receiving returns whether anything came. */
bool liaison_receive(struct liaison *liaison);
void liaison_send(struct liaison *liaison);

/* Tells the host that no more calls will come, at which it tears down and exits. */
void liaison_dismiss(struct liaison *liaison);
