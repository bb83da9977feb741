/* The marshal is an agent's half of one group debugger. It runs a gdb for every few tasks, carries
 * out the client's orders on them, and merges what they answer.
 *
 * main.c hears the agent's memos, and the client's orders within them. Each order is an errand.
 * Each task is a member, and each gdb with its members a shard. What members do unasked is news. */
#pragma once

#include "agent/marshal/memo.h"
#include "common/list.h"
#include "proto/group/answers.h"

struct marshal {
    const char *agent;
    struct buffer from_agent, to_agent;
    struct buffer from_client;
    struct list shards;
    struct index members; /* by task, until they have gone */
    struct index surveys; /* stride.c's */
    uint32_t next_position;
    struct answers news;
    int64_t news_due;
    bool is_closing;
};

void marshal_tell_agent(struct marshal *marshal, const Marshal__Memo *memo);
void marshal_tell_client(struct marshal *marshal, const struct answers *answers,
                         Group__Bulletin bulletin);

/* News goes out in batches, so that it can be merged. */
void marshal_announce(struct marshal *marshal, const Group__Saying *saying, uint32_t position);
void marshal_send_news(struct marshal *marshal);
