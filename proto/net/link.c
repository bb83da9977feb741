#include "proto/net/link.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <zmq.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/quantity.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"
#include "proto/net/socket.h"

#define DIAL_TIMEOUT (3 * SECOND)
#define DEFAULT_PULSE (5 * SECOND)
#define AT_ONCE 1 /* a time long past; 0 would disarm the timer */

enum {
    PULSES_OF_PATIENCE = 3,
    PARTING_MILLISECONDS = 200,
    FIRST_BYTE_OF_ZMTP = 0xff,
};

/* A coordinator with another key just hangs up. So does one that is dying, and so does the near end
 * of a tunnel that leads nowhere. Only the first speaks ZeroMQ, and then hangs up yet again. */
enum inquiry {
    INQUIRY_NONE,
    INQUIRY_PROTOCOL, /* a bare connection, on which a listener speaks first */
    INQUIRY_AGAIN,
    INQUIRY_LAST,
};

enum phase {
    PHASE_IDLE,
    PHASE_DIALING,
    PHASE_UP,
    PHASE_BROKEN, /* LINK_DOWN is due */
};

struct link {
    void *context;
    void *socket;
    void *monitor;
    uint64_t sockets_made;
    int poller; /* the socket, the monitor and the timer, as one descriptor */
    int timer;
    int64_t armed;

    enum phase phase;
    bool closing; /* the connection has broken, but what arrived before is still to be read */
    struct access access;
    size_t address;
    enum inquiry inquiry;
    struct error failure;

    int64_t pulse;
    int64_t next_ping;
    int64_t deadline; /* for the dial, or for any answer to a ping */
    int64_t alarm;
};

static void arm(struct link *link, int64_t time) {
    if (time == link->armed)
        return;
    struct itimerspec setting = {0};
    if (time != NEVER)
        setting.it_value = (struct timespec){time / SECOND, time % SECOND * 1000};
    timerfd_settime(link->timer, TFD_TIMER_ABSTIME, &setting, NULL);
    link->armed = time;
}

static void wake_by(struct link *link, int64_t time) {
    arm(link, MAX(MIN(time, link->armed), AT_ONCE));
}

static bool watch(struct link *link, int operation, int descriptor) {
    struct epoll_event event = {.events = EPOLLIN};
    return epoll_ctl(link->poller, operation, descriptor, &event) == 0;
}

static void discard(struct link *link, void **socket) {
    if (*socket)
        watch(link, EPOLL_CTL_DEL, socket_descriptor(*socket));
    socket_close(socket);
}

void link_hang_up(struct link *link) {
    if (link->socket)
        zmq_socket_monitor(link->socket, NULL, 0);
    discard(link, &link->socket);
    discard(link, &link->monitor);
    link->phase = PHASE_IDLE;
    link->closing = false;
    link->next_ping = NEVER;
    link->deadline = NEVER;
}

/* link->failure says why. */
static void give_up(struct link *link) {
    link_hang_up(link);
    link->phase = PHASE_BROKEN;
    wake_by(link, AT_ONCE);
}

static struct address_text peer(const struct link *link) {
    return address_format(&link->access.addresses[link->address]);
}

struct link *link_new(struct error *error) {
    struct link *link = malloc(sizeof *link);
    if (!link) {
        fail_memory(error);
        return NULL;
    }
    *link = (struct link){
        .context = zmq_ctx_new(),
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK),
        .armed = NEVER,
        .pulse = DEFAULT_PULSE,
        .next_ping = NEVER,
        .deadline = NEVER,
        .alarm = NEVER,
    };
    if (link->context && link->poller >= 0 && link->timer >= 0 &&
        watch(link, EPOLL_CTL_ADD, link->timer))
        return link;
    fail_errno(error, "cannot set up a connection");
    link_free(link);
    return NULL;
}

void link_free(struct link *link) {
    if (!link)
        return;
    if (link->phase == PHASE_UP)
        socket_set(link->socket, ZMQ_LINGER, PARTING_MILLISECONDS);
    link_hang_up(link);
    if (link->context)
        TEMP_FAILURE_RETRY(zmq_ctx_term(link->context));
    file_close(&link->poller);
    file_close(&link->timer);
    free(link);
}

int link_descriptor(const struct link *link) {
    return link->poller;
}

static bool set_keys(void *socket, const struct access *access) {
    return socket_set_key(socket, ZMQ_CURVE_SERVERKEY, access->coordinator_key) &&
           socket_set_key(socket, ZMQ_CURVE_PUBLICKEY, access->keys.public) &&
           socket_set_key(socket, ZMQ_CURVE_SECRETKEY, access->keys.secret);
}

static bool connect_socket(struct link *link) {
    const struct access *access = &link->access;
    bool bare = link->inquiry == INQUIRY_PROTOCOL;
    void *socket = link->socket = socket_new(link->context, bare ? ZMQ_STREAM : ZMQ_DEALER);
    if (!socket)
        return false;
    link->monitor = socket_monitor(link->context, socket, ZMQ_EVENT_ALL, link->sockets_made++);
    /* With reconnection turned off, ZeroMQ would not report a refused connection. So it is only
     * put off for longer than the socket is kept. */
    return link->monitor && socket_set(socket, ZMQ_RECONNECT_IVL, 7 * DAY / MILLISECOND) &&
           (bare ? socket_set(socket, ZMQ_STREAM_NOTIFY, 0) : set_keys(socket, access)) &&
           watch(link, EPOLL_CTL_ADD, socket_descriptor(socket)) &&
           watch(link, EPOLL_CTL_ADD, socket_descriptor(link->monitor)) &&
           TEMP_FAILURE_RETRY(zmq_connect(
               socket, socket_endpoint(socket, &access->addresses[link->address]).text)) == 0;
}

static void try_address(struct link *link) {
    link_hang_up(link);
    if (!connect_socket(link)) {
        fail(&link->failure, ERROR_UNREACHABLE, "cannot connect to %s: %s", peer(link).text,
             zmq_strerror(errno));
        give_up(link);
        return;
    }
    link->phase = PHASE_DIALING;
    link->deadline = clock_now() + DIAL_TIMEOUT;
    wake_by(link, AT_ONCE); /* ZeroMQ signals a descriptor only after a read has come up empty */
}

static void try_next_address(struct link *link) {
    link->inquiry = INQUIRY_NONE;
    if (++link->address < link->access.address_count) {
        try_address(link);
        return;
    }
    if (link->failure.code == ERROR_NONE) {
        fail(&link->failure, ERROR_UNREACHABLE, "no coordinator answers at");
        for (link->address = 0; link->address < link->access.address_count; link->address++)
            fail(&link->failure, ERROR_UNREACHABLE, "%s%s %s", link->failure.message,
                 link->address ? " or" : "", peer(link).text);
    }
    give_up(link);
}

void link_dial(struct link *link, const struct access *access) {
    link->access = *access;
    link->address = 0;
    link->inquiry = INQUIRY_NONE;
    link->failure.code = ERROR_NONE;
    try_address(link);
}

const struct access *link_access(const struct link *link) {
    return &link->access;
}

static void follow_inquiry(struct link *link, int event) {
    if (event == ZMQ_EVENT_DISCONNECTED || event == ZMQ_EVENT_CONNECT_RETRIED)
        try_next_address(link);
}

static void hear_listener(struct link *link) {
    uint8_t first = 0;
    zmq_recv(link->socket, NULL, 0, ZMQ_DONTWAIT); /* the connection's id */
    zmq_recv(link->socket, &first, sizeof first, ZMQ_DONTWAIT);
    if (first == FIRST_BYTE_OF_ZMTP) {
        link->inquiry = INQUIRY_AGAIN;
        try_address(link);
    } else {
        try_next_address(link);
    }
}

static void follow_dial(struct link *link, int event) {
    switch (event) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        link->phase = PHASE_UP;
        link->deadline = NEVER;
        link->next_ping = clock_now() + link->pulse;
        break;
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
        fail(&link->failure, ERROR_DENIED,
             "the coordinator at %s refused this key: it is wrong, or has been revoked (copy the "
             "farm's %s.access again)",
             peer(link).text, access_role_name(link->access.role));
        give_up(link);
        break;
    case ZMQ_EVENT_DISCONNECTED:
        if (link->inquiry < INQUIRY_LAST) {
            link->inquiry++;
            try_address(link);
            break;
        }
        fail(&link->failure, ERROR_DENIED,
             "what listens at %s does not accept the keys in this access file: they are wrong, or "
             "another farm's (copy the farm's %s.access again)",
             peer(link).text, access_role_name(link->access.role));
        try_next_address(link);
        break;
    case ZMQ_EVENT_CONNECT_RETRIED:
        try_next_address(link);
        break;
    default:
        break;
    }
}

static void lose(struct link *link, enum error_code code, const char *what) {
    fail(&link->failure, code, "the coordinator at %s %s", peer(link).text, what);
    give_up(link);
}

static Wire__Envelope *receive(struct link *link) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    Wire__Envelope *message = NULL;
    int size;
    do
        size = (int)TEMP_FAILURE_RETRY(zmq_msg_recv(&frame, link->socket, ZMQ_DONTWAIT));
    while (size == 0); /* a probe, which needs no answer */
    if (size > 0) {
        link->deadline = NEVER;
        message =
            codec_unpack(&wire__envelope__descriptor, zmq_msg_data(&frame), zmq_msg_size(&frame));
        if (!message && errno == ENOMEM) {
            fail_memory(&link->failure);
            give_up(link);
        } else if (!message) {
            lose(link, ERROR_PROTOCOL, "sent a message that cannot be read");
        }
    }
    zmq_msg_close(&frame);
    if (message && message->body_case == WIRE__ENVELOPE__BODY_REFUSAL) {
        codec_fail(&link->failure, message->refusal);
        give_up(link);
        codec_free(message);
        return NULL;
    }
    return message;
}

static void ping(struct link *link, int64_t now) {
    link->next_ping = now + link->pulse;
    link->deadline = MIN(link->deadline, now + PULSES_OF_PATIENCE * link->pulse);
    link_send(link, &ENVELOPE(PING, ping, now));
}

static enum link_event next_while_up(struct link *link, int64_t now, Wire__Envelope **message) {
    if (now >= link->next_ping)
        ping(link, now);
    if (link->phase == PHASE_UP && (*message = receive(link)))
        return LINK_MESSAGE;

    struct socket_event event;
    while (link->phase == PHASE_UP && socket_next_event(link->monitor, &event)) {
        if (event.kind == ZMQ_EVENT_DISCONNECTED)
            link->closing = true;
    }
    /* The coordinator's last words may have arrived between the two looks above. */
    if (link->closing && link->phase == PHASE_UP && (*message = receive(link)))
        return LINK_MESSAGE;
    if (link->phase == PHASE_UP && (link->closing || now >= link->deadline))
        lose(link, ERROR_UNREACHABLE, link->closing ? "has gone" : "has stopped answering");
    return LINK_IDLE;
}

static enum link_event next_while_dialing(struct link *link, int64_t now) {
    while (link->phase == PHASE_DIALING) {
        struct socket_event event;
        /* Asking also quiets the descriptor of a socket that can have no input yet. */
        if (socket_has_input(link->socket) && link->inquiry == INQUIRY_PROTOCOL)
            hear_listener(link);
        else if (socket_next_event(link->monitor, &event))
            (link->inquiry == INQUIRY_PROTOCOL ? follow_inquiry : follow_dial)(link, event.kind);
        else if (now >= link->deadline)
            try_next_address(link);
        else
            break;
    }
    return link->phase == PHASE_UP ? LINK_UP : LINK_IDLE;
}

enum link_event link_next(struct link *link, Wire__Envelope **message, struct error *error) {
    int64_t now = clock_now();
    *message = NULL;
    if (now >= link->alarm) {
        link->alarm = NEVER;
        return LINK_ALARM;
    }
    enum link_event event = LINK_IDLE;
    if (link->phase == PHASE_DIALING)
        event = next_while_dialing(link, now);
    else if (link->phase == PHASE_UP)
        event = next_while_up(link, now, message);

    if (link->phase == PHASE_BROKEN) {
        link->phase = PHASE_IDLE;
        fail_as(error, &link->failure);
        return LINK_DOWN;
    }
    if (event == LINK_IDLE)
        arm(link, MIN(link->alarm, MIN(link->next_ping, link->deadline)));
    return event;
}

void link_send(struct link *link, const Wire__Envelope *message) {
    if (link->phase != PHASE_UP)
        return;
    size_t size = wire__envelope__get_packed_size(message);
    if (size > LIMIT_MESSAGE) {
        fail(&link->failure, ERROR_LIMIT, "a message of %s is over the limit of %s",
             quantity_size(size).text, quantity_size(LIMIT_MESSAGE).text);
        give_up(link);
        return;
    }
    zmq_msg_t frame;
    if (zmq_msg_init_size(&frame, size) != 0) {
        fail_memory(&link->failure);
        give_up(link);
        return;
    }
    wire__envelope__pack(message, zmq_msg_data(&frame));
    if (TEMP_FAILURE_RETRY(zmq_msg_send(&frame, link->socket, ZMQ_DONTWAIT)) < 0) {
        zmq_msg_close(&frame);
        link->closing = true;
    }
    if (link->closing || socket_has_input(link->socket))
        wake_by(link, AT_ONCE);
}

void link_set_pulse(struct link *link, int64_t interval) {
    link->pulse = interval;
    if (link->phase == PHASE_UP)
        link->next_ping = MIN(link->next_ping, clock_now() + interval);
    wake_by(link, link->next_ping);
}

void link_set_alarm(struct link *link, int64_t time) {
    link->alarm = time;
    wake_by(link, time);
}
