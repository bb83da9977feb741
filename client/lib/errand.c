#include "client/lib/errand.h"

#include "client/lib/client.h"
#include "common/clock.h"

/* Long enough for a restart, and short enough for a person at a prompt. */
#define BRIEF_RETRYING (3 * SECOND)

/* A dial is not cut short as soon, since it may have several addresses to try. */
#define BRIEF_DIALING (10 * SECOND)

void errand_post(struct errand *errand) {
    errand->begun = false;
    list_append(&errand->client->errands, &errand->in_client);
    connection_serve(errand->client, errand);
    client_flush(errand->client);
}

void errand_withdraw(struct errand *errand) {
    list_leave(&errand->in_client);
}

void errand_fail(struct errand *errand, const struct error *reason) {
    errand_withdraw(errand);
    errand->failed(errand, reason);
}

void errand_refused(struct errand *errand, const struct error *reason) {
    if (connection_awaits_restart(errand->client, reason))
        errand->begun = false;
    else
        errand_fail(errand, reason);
}

struct patience patience_for(int64_t milliseconds) {
    return (struct patience){
        .deadline = milliseconds < 0 ? NEVER : clock_now() + boundary_duration(milliseconds),
    };
}

struct patience patience_brief(void) {
    return (struct patience){.brief = true, .deadline = NEVER};
}

static bool wait_briefly(struct errand *errand, struct patience *patience, struct error *error) {
    const struct connection *connection = &errand->client->connection;
    enum phase phase = connection->phase;
    /* A coordinator that is there, or is starting, has its own limits: its pulse, and the launch's.
     */
    if (phase == PHASE_LAUNCHING || (phase == PHASE_READY && errand->begun)) {
        client_turn(errand->client, NEVER, -1);
        return true;
    }
    bool dialing = phase == PHASE_DIALING || phase == PHASE_GREETING;
    int64_t left = (dialing ? BRIEF_DIALING : BRIEF_RETRYING) - patience->unserved;
    if (left <= 0)
        return fail_as(error, &connection->trouble);
    int64_t before = clock_now();
    client_turn(errand->client, before + left, -1);
    patience->unserved += clock_now() - before;
    return true;
}

bool errand_wait(struct errand *errand, struct patience *patience, struct error *error) {
    if (patience->brief)
        return wait_briefly(errand, patience, error);
    if (patience->has_turned && clock_now() >= patience->deadline)
        return fail(error, ERROR_TIMEOUT, "the timeout passed");
    client_turn(errand->client, patience->deadline, -1);
    patience->has_turned = true;
    return true;
}
