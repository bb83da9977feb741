/* halter-marshal AGENT-NAME: see marshal.h. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/marshal/errand.h"
#include "agent/marshal/mend.h"
#include "agent/marshal/muzzle.h"
#include "agent/marshal/shard.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/group/parley.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

/* With this much unsent, gdb is left unread, and so tasks wait at their tracepoints. */
#define BACKLOG MIB

static bool expects_news(const struct marshal *marshal) {
    LIST_EACH (shard, &marshal->shards, struct shard, in_marshal)
        SHARD_EACH (member, shard)
            if (member->phase != PHASE_STOPPED && member->phase != PHASE_GONE)
                return true;
    return false;
}

static void hang_up(struct marshal *marshal) {
    marshal->is_closing = true;
    LIST_EACH (shard, &marshal->shards, struct shard, in_marshal)
        SHARD_EACH (member, shard)
            member_leave(member, GROUP__FATE__STAY, NULL);
}

static void hear_client(struct marshal *marshal, ProtobufCBinaryData talk) {
    MUST(buffer_append(&marshal->from_client, talk.data, talk.len));
    while (!marshal->is_closing) {
        void *order;
        if (!parley_take(&marshal->from_client, &group__order__descriptor, &order, NULL))
            hang_up(marshal);
        if (!order)
            return;
        errand_begin(marshal, order);
    }
}

static void hear_memo(struct marshal *marshal, const Marshal__Memo *memo) {
    struct member *member = INDEX_FIND(&marshal->members, memo->task, struct member, task);
    if (memo->kind == MARSHAL__MEMO__KIND__TALK) {
        hear_client(marshal, memo->talk);
    } else if (memo->kind == MARSHAL__MEMO__KIND__HANG_UP) {
        hang_up(marshal);
    } else if (memo->kind == MARSHAL__MEMO__KIND__MEND) {
        mend((pid_t)memo->pid);
        marshal_tell_agent(marshal, &MEMO(RETURN, .task = memo->task));
    } else if (member && memo->kind == MARSHAL__MEMO__KIND__ADMIT) {
        member_admit(member, memo);
    } else if (member && memo->kind == MARSHAL__MEMO__KIND__EVICT) {
        member_leave(member, GROUP__FATE__STAY, "is being ended by the farm");
    } else if (member && memo->kind == MARSHAL__MEMO__KIND__REFUSE) {
        char *why = must_format("%.*s", BYTES_TEXT(memo->talk));
        member_lose(member, &SAYING(DROPPED, why));
        free(why);
    }
}

static bool hear_agent(struct marshal *marshal) {
    bool is_open = frame_receive(STDIN_FILENO, &marshal->from_agent);
    for (Marshal__Memo *memo; (memo = frame_take(&marshal->from_agent, &marshal__memo__descriptor));
         codec_free(memo))
        hear_memo(marshal, memo);
    return is_open;
}

static short events_for(bool reads, const struct buffer *outgoing) {
    return (short)((reads ? POLLIN : 0) | (outgoing->size > 0 ? POLLOUT : 0));
}

/* False once the agent has gone. */
static bool turn(struct marshal *marshal) {
    struct pollfd *watched = must_allocate(marshal->shards.count + 1, sizeof *watched);
    size_t count = 0;
    int64_t deadline = marshal->news_due;
    watched[count++] = (struct pollfd){STDIN_FILENO, events_for(true, &marshal->to_agent), 0};
    LIST_EACH (shard, &marshal->shards, struct shard, in_marshal) {
        short events = events_for(marshal->to_agent.size < BACKLOG, &shard->gdb.outgoing);
        watched[count++] = (struct pollfd){shard->gdb.socket, events, 0};
        deadline = MIN(deadline, shard_deadline(shard));
    }
    poll(watched, count, clock_timeout(deadline));

    bool has_agent = !(watched[0].revents & ~POLLOUT) || hear_agent(marshal);
    int64_t now = clock_now();
    size_t position = 1;
    LIST_EACH (shard, &marshal->shards, struct shard, in_marshal)
        shard_tend(shard, position < count && watched[position++].revents & ~POLLOUT, now);
    free(watched);
    if (now >= marshal->news_due || !expects_news(marshal))
        marshal_send_news(marshal);
    return has_agent && frame_send(STDIN_FILENO, &marshal->to_agent);
}

int main(int count, char **arguments) {
    static struct marshal marshal = {.news_due = NEVER};
    marshal.agent = count > 1 ? arguments[1] : "";
    muzzle_apply();
    while (!marshal.is_closing || marshal.shards.count > 0 || marshal.to_agent.size > 0)
        if (!turn(&marshal))
            break;
    /* Without an agent the tasks are being killed, and only their tracers can keep them. */
    LIST_EACH (shard, &marshal.shards, struct shard, in_marshal)
        gdb_stop(&shard->gdb, "gdb", NULL);
    return EXIT_SUCCESS;
}
