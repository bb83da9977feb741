/* halter gateway: what --ssh runs at the far end. See client/lib/remote.h.
 *
 * It has an ordinary client of its own, which finds, starts or reads the farm. Once that has been
 * answered, a second link to the same place carries the visitor's envelopes. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/cli/farm/delegate.h"
#include "client/cli/farm/farms.h"
#include "client/lib/boundary.h"
#include "client/lib/client.h"
#include "client/lib/origin.h"
#include "client/lib/request.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/passage.h"

#define CHUNK (64 * KIB)

/* For how long one dial goes on trying. Whether to make another is the visitor's decision. */
#define DIAL_PATIENCE SECOND

struct gateway {
    struct buffer incoming;
    struct buffer outgoing;
    halter_client *client;
    struct link *link;
    uint64_t dial;
};

static bool flush(struct gateway *gateway) {
    bool written = file_write(STDOUT_FILENO, gateway->outgoing.data, gateway->outgoing.size);
    gateway->outgoing.size = 0;
    return written;
}

static void say(struct gateway *gateway, Wire__Passage *passage) {
    MUST(passage_append(&gateway->outgoing, gateway->dial, passage));
}

static bool say_down(struct gateway *gateway, const struct error *cause) {
    Wire__Failure failure = codec_failure(cause);
    say(gateway, &PASSAGE(DOWN, down, &failure));
    return false;
}

static void pass_notice(void *gateway, const char *message) {
    say(gateway, &PASSAGE(NOTICE, notice, (char *)message));
    flush(gateway);
}

static bool take_in(struct gateway *gateway) {
    uint8_t *room = buffer_reserve(&gateway->incoming, CHUNK);
    MUST(room);
    ssize_t count = TEMP_FAILURE_RETRY(read(STDIN_FILENO, room, CHUNK));
    gateway->incoming.size += (size_t)MAX(count, 0);
    return count > 0;
}

/* ---- The visit */

static bool introduce(struct gateway *gateway, const char *directory, struct error *error) {
    /* The visitor's directory if there is such a one here, and otherwise the home. */
    struct origin origin = {0};
    char *twin = NULL;
    bool known =
        origin_capture(&origin, error) && (twin = origin_resolve(&origin, directory, error));
    if (known) {
        Wire__Arrival arrival = WIRE__ARRIVAL__INIT;
        arrival.folder = gateway->client->place.folder[0] ? gateway->client->place.folder : NULL;
        arrival.directory = access(twin, X_OK) == 0 || !origin.directory ? twin : origin.directory;
        arrival.environment = bytes_in(&origin.environment);
        arrival.umask = origin.umask;
        arrival.limits = origin.limit_list;
        arrival.n_limits = ORIGIN_LIMITS;
        say(gateway, &PASSAGE(ARRIVAL, arrival, &arrival));
    }
    free(twin);
    origin_free(&origin);
    return known;
}

static bool connect_for(struct gateway *gateway, const Wire__Visit *visit, struct error *error) {
    struct invocation named = {
        .dir = visit->dir, .access = visit->access, .farm_name = visit->farm};
    if (farms_choose(&named)) {
        halter_connect_options options = {
            .dir = named.dir, .access = visit->access, .address = visit->address};
        halter_error refusal;
        if (!(gateway->client = halter_connect_with(&options, &refusal)))
            boundary_relay(error, &refusal);
    } else {
        fail(error, ERROR_NOT_FOUND, "cannot use the farm '%s'", visit->farm);
    }
    free(named.farm_folder);
    return gateway->client != NULL;
}

/* False if there is no more to do. */
static bool host(struct gateway *gateway, const Wire__Visit *visit) {
    struct error error;
    if (visit->version != WIRE_VERSION) {
        fail(&error, ERROR_VERSION, "Halter there is release %s: use the same on both machines",
             halter_version());
        return say_down(gateway, &error);
    }
    if (visit->has_command)
        return !delegate_perform(visit->command, &gateway->outgoing, &error) &&
               say_down(gateway, &error);

    if (!connect_for(gateway, visit, &error))
        return say_down(gateway, &error);
    gateway->client->notice = pass_notice;
    gateway->client->notice_data = gateway;
    return ((gateway->link = link_new(&error)) && introduce(gateway, visit->directory, &error)) ||
           say_down(gateway, &error);
}

/* ---- Dials */

static bool reach(halter_client *client, const Wire__Dial *dial, struct error *error) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    struct request request = {0};
    client->connection.revives = dial->revives;
    request_post(&request, client, &REQUEST(DESCRIBE_FARM, describe_farm, &empty),
                 (enum need)dial->need);
    for (int64_t deadline = clock_now() + DIAL_PATIENCE; errand_is_pending(&request.errand);) {
        if (client->connection.phase == PHASE_RESTING && clock_now() >= deadline) {
            *error = client->connection.trouble;
            request_abandon(&request);
            return false;
        }
        client_turn(client, NEVER, -1);
    }
    Wire__Envelope *answer = request_take(&request, error);
    bool reached = answer != NULL;
    codec_free(answer);
    return reached;
}

static void obey(struct gateway *gateway, const Wire__Passage *passage) {
    struct error error;
    if (passage->body_case == WIRE__PASSAGE__BODY_ENVELOPE) {
        Wire__Envelope *message = codec_unpack(&wire__envelope__descriptor, passage->envelope.data,
                                               passage->envelope.len);
        if (message) {
            link_send(gateway->link, message);
            codec_free(message);
            return;
        }
        fail(&error, ERROR_LIMIT, "a message is too large to be read");
        say_down(gateway, &error);
    }
    link_hang_up(gateway->link);
    if (passage->body_case != WIRE__PASSAGE__BODY_CALL)
        return;
    gateway->dial = passage->dial;
    if (reach(gateway->client, passage->call, &error))
        link_dial(gateway->link, link_access(gateway->client->link));
    else
        say_down(gateway, &error);
}

static void hear_coordinator(struct gateway *gateway) {
    Wire__Envelope *message;
    struct error cause;
    for (enum link_event event; (event = link_next(gateway->link, &message, &cause));) {
        if (event == LINK_UP) {
            Wire__Reached reached = WIRE__REACHED__INIT;
            reached.farm = gateway->client->place.access.farm;
            reached.reader = gateway->client->connection.to_reader;
            say(gateway, &PASSAGE(UP, up, &reached));
        } else if (event == LINK_MESSAGE) {
            MUST(passage_append_envelope(&gateway->outgoing, gateway->dial, message));
            codec_free(message);
        } else if (event == LINK_DOWN) {
            say_down(gateway, &cause);
        }
    }
}

static bool hear_visitor(struct gateway *gateway) {
    bool going = take_in(gateway);
    Wire__Passage *passage;
    while (going && (going = passage_take(&gateway->incoming, &passage, NULL)) && passage) {
        if (gateway->link)
            obey(gateway, passage);
        else
            going =
                passage->body_case == WIRE__PASSAGE__BODY_VISIT && host(gateway, passage->visit);
        codec_free(passage);
    }
    return going;
}

int command_gateway(UNUSED const struct invocation *invocation) {
    if (isatty(STDIN_FILENO))
        return command_refuse("this is for --ssh to run: try `halter --ssh HOST status`");
    unsetenv("HALTER_SSH"); /* the two machines may have the same login scripts */
    struct gateway gateway = {0};
    MUST(buffer_format(&gateway.outgoing, PASSAGE_MARK));
    for (bool going = true; flush(&gateway) && going;) {
        struct pollfd waits[] = {
            {.fd = STDIN_FILENO, .events = POLLIN},
            {.fd = gateway.link ? link_descriptor(gateway.link) : -1, .events = POLLIN},
        };
        poll(waits, COUNT_OF(waits), -1);
        going = !waits[0].revents || hear_visitor(&gateway);
        if (gateway.link)
            hear_coordinator(&gateway);
    }
    link_free(gateway.link);
    halter_disconnect(gateway.client);
    buffer_free(&gateway.incoming);
    buffer_free(&gateway.outgoing);
    return 0;
}
