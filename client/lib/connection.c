#include "client/lib/connection.h"

#include <string.h>

#include "client/lib/client.h"
#include "client/lib/launch.h"
#include "client/lib/remote.h"
#include "common/file.h"
#include "proto/model/codec.h"
#include "proto/net/folder.h"

#define FIRST_REST (5 * MILLISECOND)
#define LONGEST_REST (400 * MILLISECOND)

/* A script's `halter coordinator &` needs a moment to reach its folder. One that is empty is looked
 * at again until the rests have grown to this, before a farm is started in it or said to be
 * missing.
 */
#define REST_BEFORE_STARTING (40 * MILLISECOND)
#define REST_BEFORE_DENYING (160 * MILLISECOND)
#define RESTART_GRACE (3 * SECOND)

void connection_init(struct connection *connection) {
    *connection = (struct connection){.daemon = -1, .rest = FIRST_REST};
}

static bool is_open(const struct connection *connection) {
    return connection->phase == PHASE_GREETING || connection->phase == PHASE_READY;
}

static bool may_pass(const struct error *error) {
    return error->code == ERROR_UNREACHABLE || error->code == ERROR_BUSY ||
           error->code == ERROR_STORAGE;
}

/* Drops the launch, the dial or the connection. Errands stay, to be begun again. */
static void hang_up(halter_client *client, const struct error *reason) {
    struct connection *connection = &client->connection;
    if (connection->phase == PHASE_LAUNCHING)
        beacon_remove(&client->beacon, connection->daemon);
    if (client->remote)
        remote_hang_up(client->remote);
    link_hang_up(client->link);
    link_set_alarm(client->link, NEVER);
    file_close(&connection->daemon);
    connection->phase = PHASE_IDLE;
    connection->to_reader = false;
    connection->step = ROUTE_USUAL;
    connection->takes_work = false;
    connection->grace_begun = false;
    LIST_EACH (errand, &client->errands, struct errand, in_client)
        errand->begun = false;
    multiplexer_reset(&client->multiplexer, reason);
}

static void warn_once(halter_client *client) {
    struct connection *connection = &client->connection;
    if (connection->has_met && !connection->has_warned &&
        !(client->remote && remote_is_reached(client->remote))) {
        client_notice(client, "waiting for the coordinator: %s", connection->trouble.message);
        connection->has_warned = true;
    }
}

/* A try has failed. Rests before another, unless none could do better. */
static void fall_back(halter_client *client, const struct error *reason) {
    struct connection *connection = &client->connection;
    connection->trouble = *reason;
    hang_up(client, reason);
    if (!may_pass(reason)) {
        LIST_EACH (errand, &client->errands, struct errand, in_client)
            errand_fail(errand, reason);
    }
    if (client->errands.count == 0)
        return;
    if (connection->rest == LONGEST_REST)
        warn_once(client);
    connection->phase = PHASE_RESTING;
    link_set_alarm(client->link, clock_now() + connection->rest);
    connection->rest = MIN(2 * connection->rest, LONGEST_REST);
}

static bool dial(halter_client *client, const char *reader_address, struct error *error) {
    struct connection *connection = &client->connection;
    if (!place_refresh(&client->place, error)) {
        /* A farm that is starting for the first time has yet to write the file. */
        if (error->code == ERROR_NOT_FOUND && !reader_address)
            error->code = ERROR_UNREACHABLE;
        return false;
    }
    struct access access = client->place.access;
    if (connection->farm[0] && strcmp(connection->farm, access.farm) != 0)
        return fail(error, ERROR_NOT_FOUND, "%s now belongs to another farm: connect again",
                    client->place.access_path);
    if (reader_address && !access_redirect(&access, reader_address, error))
        return false;
    if (connection->rest == FIRST_REST)
        fail(&connection->trouble, ERROR_UNREACHABLE, "the coordinator at %s does not answer",
             address_format(&access.addresses[0]).text);
    connection->phase = PHASE_DIALING;
    link_dial(client->link, &access);
    return true;
}

static bool is_needed(const halter_client *client, enum need need) {
    LIST_EACH (errand, &client->errands, struct errand, in_client) {
        if (errand->need == need)
            return true;
    }
    return false;
}

static bool launch(halter_client *client, bool reader, struct error *error) {
    static const char *const to_read[] = {"--read", NULL};
    static const char *const to_serve[] = {"--background", "--on-demand", NULL};
    static const char *const to_write[] = {"--background", "--on-demand", "--no-agent", NULL};
    struct connection *connection = &client->connection;
    connection->dormant = is_needed(client, NEED_WRITABLE) && !is_needed(client, NEED_STARTED);
    const char *const *options = connection->dormant ? to_write : to_serve;
    connection->daemon =
        launch_coordinator(client->place.folder, reader ? to_read : options, error);
    if (connection->daemon < 0 || !beacon_add(&client->beacon, connection->daemon, error))
        return false;
    connection->phase = PHASE_LAUNCHING;
    connection->to_reader = reader;
    link_set_alarm(client->link, clock_now() + LAUNCH_TIME_LIMIT);
    return true;
}

static void report_absence(halter_client *client) {
    struct error absence;
    fail(&absence, ERROR_NOT_FOUND, "no farm is running in %s", client->place.folder);
    LIST_EACH (errand, &client->errands, struct errand, in_client) {
        if (errand->need == NEED_RUNNING)
            errand_fail(errand, &absence);
    }
}

static bool approach_empty_folder(halter_client *client, struct error *error) {
    const struct connection *connection = &client->connection;
    const char *folder = client->place.folder;
    if (connection->farm[0])
        return fail(error, ERROR_NOT_FOUND, "the farm in %s has been deleted: connect again",
                    folder);
    bool starts = is_needed(client, NEED_STARTED);
    bool sure = connection->rest >= (starts ? REST_BEFORE_STARTING : REST_BEFORE_DENYING);
    if (starts && sure)
        return launch(client, false, error);
    return fail(error, sure ? ERROR_NOT_FOUND : ERROR_UNREACHABLE,
                "there is no farm in %s: `halter farms` lists yours, and `halter up` starts one",
                folder);
}

/* Takes the first step that suits the folder as it is now. */
static bool approach_folder(halter_client *client, struct error *error) {
    const struct connection *connection = &client->connection;
    const char *folder = client->place.folder;
    enum folder_state state = folder_inspect(folder);
    if (state == FOLDER_SERVED)
        return dial(client, NULL, error);

    bool managed = folder_has(folder, FOLDER_MANAGED);
    bool writes = is_needed(client, NEED_STARTED) || is_needed(client, NEED_WRITABLE);
    if (managed && (state == FOLDER_CRASHED || writes))
        return fail(error, ERROR_UNREACHABLE,
                    "the coordinator of %s is not running, and %s: start it with `%s`", folder,
                    state == FOLDER_CRASHED ? "did not stop cleanly"
                                            : "that farm is not one to start on demand",
                    folder_start_command(folder).text);
    report_absence(client);
    if (client->errands.count == 0)
        return true;
    if (state == FOLDER_EMPTY)
        return approach_empty_folder(client, error);
    if (writes || (state == FOLDER_CRASHED && connection->revives))
        return launch(client, false, error);
    if (state == FOLDER_STOPPED)
        return launch(client, true, error);
    return fail(error, ERROR_UNREACHABLE,
                "the farm in %s is not running, and did not stop cleanly: `halter up` recovers it",
                folder);
}

static enum route choose_route(const halter_client *client, struct error *error) {
    enum route_aim aim = !is_needed(client, NEED_STARTED) ? AIM_ASK
                         : client->connection.no_agents   ? AIM_SUBMIT
                                                          : AIM_RUN;
    return route_choose(client->place.folder, aim, error);
}

/* The programs that serve a batch job keep their own time limits. */
static bool follow_route(halter_client *client, struct error *error) {
    struct connection *connection = &client->connection;
    enum route route = choose_route(client, error);
    if (route == ROUTE_USUAL)
        return approach_folder(client, error);
    if (route == ROUTE_DIAL)
        return dial(client, NULL, error);
    if (route == ROUTE_NONE)
        return false;
    connection->daemon = route_launch(route, client->place.folder, error);
    if (connection->daemon < 0 || !beacon_add(&client->beacon, connection->daemon, error))
        return false;
    connection->phase = PHASE_LAUNCHING;
    connection->step = route;
    link_set_alarm(client->link, NEVER);
    return true;
}

/* A batch job's farm may have been reached before it had agents, or after its job ended. */
static bool takes_work(halter_client *client) {
    struct connection *connection = &client->connection;
    if (!connection->takes_work) {
        enum route route = place_is_local(&client->place) ? choose_route(client, NULL) : ROUTE_DIAL;
        connection->takes_work = route == ROUTE_USUAL || route == ROUTE_DIAL;
    }
    return connection->takes_work;
}

static bool approach(halter_client *client, struct error *error) {
    if (!client->remote)
        return place_is_local(&client->place) ? follow_route(client, error)
                                              : dial(client, NULL, error);
    if (client->connection.rest == FIRST_REST)
        fail(&client->connection.trouble, ERROR_UNREACHABLE, "no answer has come through ssh");
    client->connection.phase = PHASE_DIALING;
    return remote_dial(client->remote, error);
}

static void try_to_connect(halter_client *client) {
    struct error error;
    client->connection.phase = PHASE_IDLE;
    if (!approach(client, &error))
        fall_back(client, &error);
}

static void begin(struct errand *errand) {
    errand->begun = true;
    errand->begin(errand);
}

void connection_serve(halter_client *client, struct errand *errand) {
    struct connection *connection = &client->connection;
    if ((connection->to_reader && errand->need != NEED_HISTORY) ||
        (is_open(connection) && errand->need == NEED_STARTED && !takes_work(client))) {
        struct error reason;
        fail(&reason, ERROR_UNREACHABLE, "the farm is stopped");
        hang_up(client, &reason);
    }
    if (is_open(connection)) {
        begin(errand);
    } else if (connection->phase == PHASE_IDLE) {
        connection->rest = FIRST_REST;
        try_to_connect(client);
    }
}

void connection_give_up(halter_client *client) {
    struct connection *connection = &client->connection;
    if (connection->phase != PHASE_IDLE && !is_open(connection))
        hang_up(client, &connection->trouble);
}

void connection_close(halter_client *client) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    if (is_open(&client->connection) && !client->connection.to_reader)
        client_send(client, &ENVELOPE(GOODBYE, goodbye, &empty));
    else
        hang_up(client, &client->connection.trouble);
}

bool connection_awaits_restart(halter_client *client, const struct error *refusal) {
    struct connection *connection = &client->connection;
    if (!connection->to_reader || refusal->code != ERROR_UNREACHABLE)
        return false;
    if (!connection->has_met) {
        if (connection->grace_spent || !folder_has(client->place.folder, FOLDER_MANAGED))
            return false;
        if (!connection->grace_begun)
            link_set_alarm(client->link, clock_now() + RESTART_GRACE);
        connection->grace_begun = true;
    }
    connection->trouble = *refusal;
    warn_once(client);
    return true;
}

int connection_launch_socket(const struct connection *connection) {
    return connection->phase == PHASE_LAUNCHING ? connection->daemon : -1;
}

void connection_launched(halter_client *client) {
    struct connection *connection = &client->connection;
    struct error report;
    if (!launch_read_report(connection->daemon, client->place.folder, &report)) {
        fall_back(client, &report);
        return;
    }
    if (connection->step != ROUTE_USUAL) {
        route_announce(connection->step, client->place.folder, report.message, client->notice,
                       client->notice_data);
        hang_up(client, &connection->trouble);
        try_to_connect(client);
        return;
    }
    beacon_remove(&client->beacon, connection->daemon);
    link_set_alarm(client->link, NEVER);
    if (!connection->to_reader) {
        file_close(&connection->daemon);
        if (!connection->dormant)
            client_notice(client, "started a local farm in %s", client->place.folder);
    }
    struct error error;
    if (!dial(client, connection->to_reader ? report.message : NULL, &error))
        fall_back(client, &error);
}

void connection_opened(halter_client *client) {
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.version = WIRE_VERSION;
    hello.farm = client->place.access.farm;
    hello.has_client =
        client->identity || getentropy(&client->identity, sizeof client->identity) == 0;
    hello.client = client->identity;
    client_send(client, &ENVELOPE(HELLO, hello, &hello));
    client->connection.phase = PHASE_GREETING;
    LIST_EACH (errand, &client->errands, struct errand, in_client)
        begin(errand);
}

void connection_welcomed(halter_client *client, const Wire__Welcome *welcome) {
    struct connection *connection = &client->connection;
    connection->on_demand = welcome->on_demand;
    connection->phase = PHASE_READY;
    connection->rest = FIRST_REST;
    memcpy(connection->farm, client->place.access.farm, sizeof connection->farm);
    if (connection->to_reader)
        return;
    if (connection->has_warned)
        client_notice(client, "the coordinator is back");
    connection->has_met = true;
    connection->has_warned = false;
}

static bool has_new_keys(struct place *place) {
    struct access used = place->access;
    return place_refresh(place, NULL) && strcmp(used.keys.public, place->access.keys.public) != 0;
}

void connection_lost(halter_client *client, const struct error *reason) {
    struct error verdict = *reason;
    if (reason->code == ERROR_DENIED && has_new_keys(&client->place))
        verdict.code = ERROR_UNREACHABLE;
    fall_back(client, &verdict);
}

void connection_alarm(halter_client *client) {
    if (client->connection.phase == PHASE_RESTING) {
        try_to_connect(client);
    } else if (client->connection.phase == PHASE_LAUNCHING) {
        struct error late;
        launch_fail_late(client->place.folder, &late);
        fall_back(client, &late);
    } else if (is_open(&client->connection)) {
        client->connection.grace_spent = true;
        LIST_EACH (errand, &client->errands, struct errand, in_client) {
            if (!errand->begun)
                begin(errand);
        }
    }
}
