#include "agent/connection.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/brief.h"
#include "agent/caller.h"
#include "agent/machine/curfew.h"
#include "agent/mpi/mpi.h"
#include "agent/shim/seat.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

#define FIRST_BACKOFF (10 * MILLISECOND)
#define LAST_BACKOFF (500 * MILLISECOND)
#define LONGEST_PULSE (5 * SECOND)

/* The coordinator takes a moment to notice that an agent of the same name has gone. */
#define NAME_PATIENCE SECOND

/* How long a farm's own agent, with nothing to lose, waits for a coordinator that died. */
#define ORPHAN_PATIENCE MINUTE

enum {
    PULSES_PER_LEASE = 6,
    REPORT_UPDATES = 128, /* with all their inline output, still well within a message */
};

/* ---- Dialling */

/* Without --name it is the host's, and then the host's with -2, -3 and so on. */
static bool claim_name(struct agent *agent, struct error *error) {
    struct connection *connection = &agent->connection;
    const char *host = agent->machine.nodename;
    const char *base = spec_check_agent_name(host, NULL) ? host : "agent";
    do {
        if (agent->options->name || ++connection->name_suffix == 1)
            snprintf(agent->name, sizeof agent->name, "%s",
                     agent->options->name ? agent->options->name : base);
        else
            snprintf(agent->name, sizeof agent->name, "%s-%u", base, connection->name_suffix);
        if (scratch_claim(&agent->scratch, connection->access.farm, base, agent->name,
                          agent->incarnation, error))
            return true;
    } while (error->code == ERROR_BUSY && !agent->options->name);
    return false;
}

static void retry(struct agent *agent, const struct error *cause) {
    struct connection *connection = &agent->connection;
    if (connection->complaint != cause->code)
        log_write(connection->ever_welcomed ? LOG_LEVEL_WARNING : LOG_LEVEL_INFO,
                  "waiting for the coordinator: %s", cause->message);
    connection->complaint = cause->code;
    connection->failing_since = MIN(connection->failing_since, agent->now);
    connection->backoff = MIN(MAX(2 * connection->backoff, FIRST_BACKOFF), LAST_BACKOFF);
    int64_t jitter = (int64_t)(random_number() % (uint64_t)connection->backoff);
    link_set_alarm(connection->link, agent->now + connection->backoff / 2 + jitter);
}

/* The file is read afresh each time, since keys and ports change. If it has gone, the copy in
 * memory serves: it may have been a temporary one. */
static bool read_access(struct agent *agent, struct error *error) {
    const struct options *options = agent->options;
    struct access *known = &agent->connection.access;
    struct access fresh;
    if (!access_read(&fresh, ROLE_AGENT, options->access, error))
        return known->farm[0] && !(options->local && error->code == ERROR_NOT_FOUND);
    if (known->farm[0] && strcmp(known->farm, fresh.farm) != 0) {
        if (agent->connection.ever_welcomed)
            return fail(error, ERROR_DENIED, "%s is now another farm's", options->access);
        scratch_release(&agent->scratch, true);
        agent->connection.name_suffix = 0;
    }
    *known = fresh;
    return !options->connect || access_redirect(known, options->connect, error);
}

static void dial(struct agent *agent) {
    const struct options *options = agent->options;
    struct error error;
    if (read_access(agent, &error) && (agent->scratch.folder[0] || claim_name(agent, &error)))
        link_dial(agent->connection.link, &agent->connection.access);
    else if (error.code == ERROR_NOT_FOUND && options->folder[0] && !options->local)
        retry(agent, &error);
    else
        agent_leave(agent, &error);
}

/* An agent that holds work outlasts a refusal by its lease, so that someone can put it right. */
static bool is_hopeless(const struct agent *agent, const struct error *cause) {
    const struct connection *connection = &agent->connection;
    int64_t failing = agent->now - MIN(connection->failing_since, agent->now);
    bool holds_work = agent->ledger.entries.first != NULL;
    if (cause->code == ERROR_DENIED || cause->code == ERROR_VERSION)
        return !holds_work || agent->now >= agent->ledger.lease_end;
    if (cause->code == ERROR_BUSY)
        return failing >= NAME_PATIENCE && connection->complaint == ERROR_BUSY;
    return agent->options->local && !holds_work && cause->code == ERROR_UNREACHABLE &&
           failing >= ORPHAN_PATIENCE;
}

static void on_down(struct agent *agent, const struct error *cause) {
    struct connection *connection = &agent->connection;
    connection->awaits_welcome = false;
    ledger_disconnect(&agent->ledger);
    multiplexer_reset(&connection->streams, cause);
    brief_retire_all(agent);
    if (agent->leave_by != NEVER)
        return;
    if (cause->code == ERROR_BUSY && !agent->options->name && !connection->ever_welcomed)
        scratch_release(&agent->scratch, true); /* the next dial claims the next name */
    else if (is_hopeless(agent, cause))
        agent_leave(agent, cause);
    if (agent->leave_by == NEVER)
        retry(agent, cause);
}

static void say_hello(struct agent *agent) {
    struct connection *connection = &agent->connection;
    struct buffer holdings = {0};
    ledger_list_holdings(&agent->ledger, &holdings);
    struct error lack;
    Wire__AgentHello self = WIRE__AGENT_HELLO__INIT;
    self.name = agent->name;
    self.host = agent->machine.nodename;
    self.pid = (uint32_t)getpid();
    self.slots = agent->ledger.slots;
    self.has_memory = self.has_gpus = self.has_tags = true;
    self.memory = agent->ledger.memory;
    self.gpus = agent->ledger.gpus;
    self.tags = bytes_in(&agent->options->tags);
    self.debug = connection->debug;
    self.has_draining = self.draining = connection->draining;
    self.seat = agent->seat ? (Wire__Seat *)&agent->options->seat : NULL;
    self.local = agent->options->local;
    self.incarnation = agent->incarnation;
    self.predecessor = agent->scratch.predecessor;
    self.connection = ++connection->count;
    self.cannot_debug = debug_service_check(agent->debug_service, &lack) ? NULL : lack.message;
    self.holdings = BUFFER_ITEMS(&holdings, uint64_t);
    self.n_holdings = BUFFER_COUNT(&holdings, uint64_t);
    Wire__Berth berth;
    tenure_describe(agent, &self, &berth);

    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.version = WIRE_VERSION;
    hello.farm = connection->access.farm;
    hello.agent = &self;
    hello.has_sent = true;
    hello.sent = clock_now();
    link_send(connection->link, &ENVELOPE(HELLO, hello, &hello));
    connection->said_hello = connection->awaits_welcome = true;
    buffer_free(&holdings);
}

/* ---- Hearing */

static void on_welcome(struct agent *agent, const Wire__Welcome *welcome) {
    struct connection *connection = &agent->connection;
    log_info("connected as %s, with %u slots", agent->name, agent->ledger.slots);
    connection->awaits_welcome = false;
    connection->ever_welcomed = true;
    connection->has_news = true;
    connection->backoff = 0;
    connection->failing_since = NEVER;
    connection->complaint = ERROR_NONE;
    link_set_pulse(connection->link, MIN(welcome->lease / PULSES_PER_LEASE, LONGEST_PULSE));
    ledger_welcome(&agent->ledger, welcome);
    mpi_resume(agent);
    LIST_EACH (task, &agent->ledger.entries, struct task, entry.in_ledger) {
        hold_renew_claim(task);
        task_advance(task);
    }
}

static void obey(struct agent *agent, const Wire__Order *order) {
    if (seat_ignores(agent, order))
        return;
    if (order->kind == WIRE__ORDER__KIND__DISMISS)
        agent_leave(agent, NULL);
    if (order->kind == WIRE__ORDER__KIND__RETIRE)
        brief_retire(agent, order->job);
    if (order->kind == WIRE__ORDER__KIND__MARK) {
        agent->connection.debug = order->halted;
        agent->connection.draining = order->draining;
    }
    if (order->n_records == 0)
        ledger_obey(&agent->ledger, order, agent->now);
    /* Each task is admitted by an order of its own, which has its record first. */
    Wire__Order single = *order;
    for (single.count = 1; single.n_records > 0; single.n_records--, single.records++) {
        ledger_obey(&agent->ledger, &single, agent->now);
        single.assignment++;
        single.task += single.step;
    }
}

static void on_message(struct agent *agent, const Wire__Envelope *message) {
    switch (message->body_case) {
    case WIRE__ENVELOPE__BODY_ORDERS:
        for (size_t i = 0; i < message->orders->n_orders; i++)
            obey(agent, message->orders->orders[i]);
        break;
    case WIRE__ENVELOPE__BODY_WELCOME:
        on_welcome(agent, message->welcome);
        break;
    case WIRE__ENVELOPE__BODY_PONG:
        ledger_pong(&agent->ledger, message->pong);
        skew_hear(&agent->tracings.skew, message);
        break;
    case WIRE__ENVELOPE__BODY_CLAIM:
        hold_answer(agent, message->claim);
        break;
    case WIRE__ENVELOPE__BODY_SHARE:
        mpi_receive(agent, message->share);
        break;
    case WIRE__ENVELOPE__BODY_CURFEW:
        curfew_impose(agent, message->curfew);
        break;
    case WIRE__ENVELOPE__BODY_OPEN:
        caller_receive(agent, message->open);
        break;
    default:
        multiplexer_receive(&agent->connection.streams, message);
    }
}

void connection_receive(struct agent *agent) {
    struct connection *connection = &agent->connection;
    while (connection->signalled) {
        Wire__Envelope *message;
        struct error cause;
        switch (link_next(connection->link, &message, &cause)) {
        case LINK_IDLE:
            connection->signalled = false;
            break;
        case LINK_ALARM:
            dial(agent);
            break;
        case LINK_UP:
            say_hello(agent);
            break;
        case LINK_MESSAGE:
            on_message(agent, message);
            codec_free(message);
            break;
        case LINK_DOWN:
            on_down(agent, &cause);
            break;
        }
    }
}

/* ---- Reporting */

/* False if there is more to report. */
static bool report(struct agent *agent, bool gone) {
    struct {
        Wire__Update update;
        struct outputs outputs;
    } items[REPORT_UPDATES];
    Wire__Update *updates[REPORT_UPDATES];
    size_t count = 0;
    for (struct entry *entry;
         count < REPORT_UPDATES && (entry = ledger_take_news(&agent->ledger, &items[count].update));
         count++) {
        updates[count] = &items[count].update;
        task_add_outputs(CONTAINER_OF(entry, struct task, entry), &items[count].outputs,
                         updates[count]);
    }
    Wire__Report report = WIRE__REPORT__INIT;
    report.updates = updates;
    report.n_updates = count;
    report.leaving = agent->ledger.leaving;
    report.gone = gone && count < REPORT_UPDATES;
    report.trouble = agent->trouble;
    report.has_date = true;
    report.date = clock_wall();
    link_send(agent->connection.link, &ENVELOPE(REPORT, report, &report));
    agent->connection.has_news = false;
    return count < REPORT_UPDATES;
}

void connection_send(struct agent *agent) {
    struct connection *connection = &agent->connection;
    if (!agent->ledger.connected || connection->said_gone)
        return;
    multiplexer_pump(&connection->streams);
    if (connection->has_news || ledger_report_time(&agent->ledger) <= agent->now)
        while (!report(agent, false))
            continue;
    agent_wake_by(agent, ledger_report_time(&agent->ledger));
}

void connection_say_gone(struct agent *agent) {
    while (!report(agent, true))
        continue;
    agent->connection.said_gone = true;
}

static void send_for_streams(struct multiplexer *streams, const Wire__Envelope *message) {
    link_send(CONTAINER_OF(streams, struct connection, streams)->link, message);
}

static void on_signal(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
    CONTAINER_OF(poll, struct connection, poll)->signalled = true;
}

bool connection_open(struct agent *agent, struct error *error) {
    struct connection *connection = &agent->connection;
    if (!(connection->link = link_new(error)))
        return false;
    connection->failing_since = NEVER;
    connection->debug = agent->options->debug;
    multiplexer_init(&connection->streams, false, send_for_streams);
    uv_poll_init(agent->loop, &connection->poll, link_descriptor(connection->link));
    uv_poll_start(&connection->poll, UV_READABLE, on_signal);
    link_set_alarm(connection->link, clock_now());
    return true;
}

void connection_close(struct agent *agent) {
    struct connection *connection = &agent->connection;
    ledger_disconnect(&agent->ledger);
    multiplexer_reset(&connection->streams, &(struct error){ERROR_UNREACHABLE, "the agent left"});
    uv_close((uv_handle_t *)&connection->poll, NULL);
    link_free(connection->link);
    connection->link = NULL;
}
