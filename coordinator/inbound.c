/* Where each message from a peer goes, and whose key may send it. */
#include "common/clock.h"
#include "common/log.h"
#include "coordinator/claim.h"
#include "coordinator/dispatch.h"
#include "coordinator/download.h"
#include "coordinator/inbox.h"
#include "coordinator/receiving.h"
#include "coordinator/request.h"
#include "coordinator/share.h"
#include "coordinator/supply.h"
#include "coordinator/tunnel.h"
#include "coordinator/upload.h"
#include "proto/model/codec.h"

#define CLIENTS (1U << ROLE_CLIENT)
#define AGENTS (1U << ROLE_AGENT)

static void on_ping(struct session *session, Wire__Envelope *message) {
    struct core *core = session->server->core;
    core_ping(core, session->peer->id);
    Wire__Envelope pong = ENVELOPE(PONG, pong, message->ping);
    pong.has_date = true;
    pong.date = clock_wall();
    /* To an agent, a pong is a lease. */
    if (session->role == ROLE_CLIENT ||
        (!session->welcome_due && core_has_session(core, session->peer->id)))
        session_send(session, &pong);
}

static void on_goodbye(struct session *session, UNUSED Wire__Envelope *message) {
    session->said_goodbye = true;
    session_end(session, NULL);
}

static void on_request(struct session *session, Wire__Envelope *message) {
    request_handle(session, message->request);
}

static void on_report(struct session *session, Wire__Envelope *message) {
    allocator_hear(session, message->report);
    dispatch_report(session, message->report);
}

static void on_claim(struct session *session, Wire__Envelope *message) {
    claim_answer(session, message->claim);
}

static void on_share(struct session *session, Wire__Envelope *message) {
    share_pass_on(session, message->share);
}

static bool open_cargo(struct session *session, const Wire__Open *open, struct error *error) {
    return (session->role == ROLE_AGENT ? supply_open : receiving_open)(session, open, error);
}

static void on_open(struct session *session, Wire__Envelope *message) {
    static bool (*const openers[])(struct session *, const Wire__Open *, struct error *) = {
        [WIRE__SUBJECT__KIND__READ] = download_open, [WIRE__SUBJECT__KIND__FOLLOW] = download_open,
        [WIRE__SUBJECT__KIND__WRITE] = upload_open,  [WIRE__SUBJECT__KIND__CARGO] = open_cargo,
        [WIRE__SUBJECT__KIND__GROUP] = tunnel_open,  [WIRE__SUBJECT__KIND__DEBUG] = tunnel_open,
        [WIRE__SUBJECT__KIND__SAMPLE] = tunnel_open, [WIRE__SUBJECT__KIND__LEND] = tunnel_open,
        [WIRE__SUBJECT__KIND__USAGE] = tunnel_open,  [WIRE__SUBJECT__KIND__INBOX] = inbox_open,
    };
    struct error error = {ERROR_PROTOCOL, "that stream is already open"};
    if (!openers[message->open->subject->kind](session, message->open, &error))
        multiplexer_refuse(&session->streams, message->open, &error);
}

static const struct {
    Wire__Envelope__BodyCase kind;
    unsigned senders;
    void (*handle)(struct session *session, Wire__Envelope *message);
} handlers[] = {
    {WIRE__ENVELOPE__BODY_REPORT, AGENTS, on_report},
    {WIRE__ENVELOPE__BODY_CLAIM, AGENTS, on_claim},
    {WIRE__ENVELOPE__BODY_SHARE, AGENTS, on_share},
    {WIRE__ENVELOPE__BODY_REQUEST, CLIENTS, on_request},
    {WIRE__ENVELOPE__BODY_OPEN, CLIENTS | AGENTS, on_open},
    {WIRE__ENVELOPE__BODY_PING, CLIENTS | AGENTS, on_ping},
    {WIRE__ENVELOPE__BODY_GOODBYE, CLIENTS, on_goodbye},
};

static void on_message(void *server, struct peer *peer, Wire__Envelope *message) {
    struct session *session = peer->owner;
    if (!session) {
        session_greet(server, peer, message);
        return;
    }
    session_wake(session);
    if (message && multiplexer_receive(&session->streams, message))
        return;
    for (size_t i = 0; message && i < COUNT_OF(handlers); i++) {
        if (handlers[i].kind == message->body_case && (handlers[i].senders >> session->role & 1)) {
            handlers[i].handle(session, message);
            return;
        }
    }
    struct error error;
    fail(&error, message ? ERROR_DENIED : ERROR_PROTOCOL, "the %s sent a message that %s",
         access_role_name(session->role), message ? "its key does not allow" : "cannot be read");
    log_warning("%s", error.message);
    session_end(session, &error);
}

static void on_gone(UNUSED void *server, struct peer *peer) {
    struct session *session = peer->owner;
    if (!session)
        return;
    if (session->role == ROLE_AGENT)
        log_warning("agent %s is no longer connected", session->name);
    session_end(session, NULL);
}

const struct router_handlers session_handlers = {session_admits, on_message, on_gone};
