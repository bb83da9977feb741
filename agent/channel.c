#include "agent/channel.h"

#include <stdlib.h>

#include "agent/keeper/frame.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

static void on_event(uv_poll_t *poll, int status, int events) {
    struct channel *channel = CONTAINER_OF(poll, struct channel, poll);
    if (events & UV_WRITABLE)
        channel_flush(channel);
    if (events & UV_READABLE || status < 0)
        channel->readable(channel);
}

struct channel *channel_open(uv_loop_t *loop, int socket, void (*readable)(struct channel *),
                             void *owner) {
    struct channel *channel = NEW(struct channel);
    *channel = (struct channel){.socket = socket, .owner = owner, .readable = readable};
    uv_poll_init(loop, &channel->poll, socket);
    uv_poll_start(&channel->poll, UV_READABLE, on_event);
    return channel;
}

static void on_closed(uv_handle_t *poll) {
    struct channel *channel = CONTAINER_OF(poll, struct channel, poll);
    buffer_free(&channel->incoming);
    buffer_free(&channel->outgoing);
    free(channel);
}

void channel_close(struct channel **channel) {
    if (!*channel)
        return;
    uv_close((uv_handle_t *)&(*channel)->poll, on_closed);
    file_close(&(*channel)->socket);
    *channel = NULL;
}

void channel_flush(struct channel *channel) {
    bool is_behind = frame_send(channel->socket, &channel->outgoing) && channel->outgoing.size > 0;
    if (is_behind != channel->is_behind)
        uv_poll_start(&channel->poll, is_behind ? UV_READABLE | UV_WRITABLE : UV_READABLE,
                      on_event);
    channel->is_behind = is_behind;
}
