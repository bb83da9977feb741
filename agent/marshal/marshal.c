#include "agent/marshal/marshal.h"

#include "common/clock.h"

/* How long news waits for more of the same. */
#define GATHERING (100 * MILLISECOND)

void marshal_tell_agent(struct marshal *marshal, const Marshal__Memo *memo) {
    frame_append(&marshal->to_agent, memo);
}

void marshal_tell_client(struct marshal *marshal, const struct answers *answers,
                         Group__Bulletin bulletin) {
    struct buffer bytes = {0};
    if (!marshal->is_closing)
        answers_send(answers, bulletin, &bytes);
    while (bytes.size > 0) {
        size_t size = MIN(bytes.size, MEMO_TALK_LIMIT);
        marshal_tell_agent(marshal, &MEMO(TALK, .talk = {size, bytes.data}));
        buffer_consume(&bytes, size);
    }
    buffer_free(&bytes);
}

void marshal_announce(struct marshal *marshal, const Group__Saying *saying, uint32_t position) {
    answers_add_one(&marshal->news, saying, position);
    marshal->news_due = MIN(marshal->news_due, clock_now() + GATHERING);
}

void marshal_send_news(struct marshal *marshal) {
    if (marshal->news_due == NEVER)
        return;
    marshal_tell_client(marshal, &marshal->news, (Group__Bulletin)GROUP__BULLETIN__INIT);
    answers_free(&marshal->news);
    marshal->news_due = NEVER;
}
