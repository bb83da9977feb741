/* The call that is a keeper's attempt: what its host says of it, and the outcome that follows. */
#pragma once

#include "agent/keeper/attempt.h"
#include "proto/model/desk.h"

/* Zeroed, it is ready. */
struct call_state {
    bool has_reported; /* in a letter of this kind, with this slip */
    enum letter_kind report;
    struct slip slip;
    char failure[sizeof((struct error){0}).message];

    bool is_listening;
    uint64_t mail_passed; /* bytes of its inbox that have gone on to the host */
    uint64_t mail_wanted;
    int64_t patience_ends; /* once it is cancelled; otherwise 0 */
};

/* Takes the whole letters. False if they make no sense. */
bool call_read(struct call_state *call, struct buffer *letters, struct capture *capture);

/* The outcome of a call that has reported, from a host that lives on. */
void call_conclude(const struct call_state *call, struct outcome *outcome);

/* Amends the outcome of a host that has gone, to be that of its call. */
void call_conclude_with_host(const struct call_state *call, bool was_serving,
                             struct attempt *attempt);
