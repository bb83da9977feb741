/* The streams to the agents' marshals. Orders go out on them; replies come back into the course,
 * and anything else as news. */
#pragma once

#include "client/debugger/engine.h"
#include "common/list.h"

/* The tasks on one agent, and the stream to their marshal. */
struct leg {
    char *agent;
    halter_stream *stream;
    struct idset ids;
    struct idset offered; /* and not yet sent */
    struct buffer roll;   /* uint32_t: the task at each position that a Bulletin can name */
    struct buffer incoming;
    size_t owed; /* replies */
    struct error failure;
    struct list_node in_engine;
};

#define ORDER(KIND, ...)                                                                           \
    ((Group__Order){.base = PROTOBUF_C_MESSAGE_INIT(&group__order__descriptor),                    \
                    .kind = GROUP__ORDER__KIND__##KIND,                                            \
                    __VA_ARGS__})

/* Among ORDER's fields. */
#define COMMAND(text) .n_commands = 1, .commands = ((char *[]){(char *)(text)})

void legs_offer(struct engine *engine, uint32_t task, const char *agent);

/* To each agent that has some of these tasks. */
void legs_send(struct engine *engine, Group__Order order, const struct idset *ids);
void legs_pump(struct engine *engine);

/* An agent that has yet to reply, or NULL. */
const char *legs_awaited(const struct engine *engine);

/* Replies to the orders so far are no longer awaited, and will be dropped. */
void legs_forgive(struct engine *engine);
void legs_free(struct engine *engine);
