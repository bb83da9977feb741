/* An agent, from when it joins until it leaves or its lease runs out.
 *
 * An agent is one incarnation: one process, however often it reconnects. Its keepers freeze their
 * tasks one lease after it sent the last ping that was answered. The core counts the same lease
 * from when that ping arrived, and adds a margin, so the tasks are still before they move. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "coordinator/core/internal.h"
#include "proto/model/bytes.h"
#include "proto/model/spec.h"

/* An agent pings every few seconds. One that has been silent this long gives up its name, though
 * not its tasks, to a newcomer: most likely its machine has restarted. */
#define NAME_TENURE (15 * SECOND)

static int compare_names(const void *left, const void *right) {
    return strcmp(((const struct agent *)left)->row.name, ((const struct agent *)right)->row.name);
}

struct agent *agent_named(const struct core *core, const char *name) {
    struct agent wanted = {.row.name = (char *)name};
    struct agent **entry = tfind(&wanted, &core->agents_by_name, compare_names);
    return entry ? *entry : NULL;
}

struct agent *agent_of_session(const struct core *core, uint64_t session) {
    return INDEX_FIND(&core->agents_by_session, session, struct agent, session);
}

struct agent *agent_of_incarnation(const struct core *core, uint64_t incarnation) {
    return INDEX_FIND(&core->agents_by_incarnation, incarnation, struct agent, row.incarnation);
}

bool core_has_session(const struct core *core, uint64_t session) {
    return agent_of_session(core, session) != NULL;
}

static void change_roster(struct core *core) {
    core->effects.agents_changed = true;
    core->has_offers = true;
    core->roster++;
}

void agent_refresh(struct core *core, struct agent *agent) {
    bool debug = agent->row.debug;
    bool usable = agent->session && !agent->row.draining && !agent->leaving && !agent->trouble &&
                  !agent->row.seat;
    struct list *presence = NULL;
    if (usable)
        presence = &core->usable[debug];
    else if (!agent->session && !agent->row.seat)
        presence = &core->absent;
    else if (agent->trouble && !agent->row.seat)
        presence = &core->paused;
    bool has_moved = presence != agent->in_presence.list;
    bool idle = usable && agent->load.cpus < agent->row.slots;
    bool queueing = usable && agent->load.cpus > agent->row.slots;

    list_join(presence, &agent->in_presence);
    list_join(usable && !agent->cannot_debug ? &core->debuggers : NULL, &agent->in_debuggers);
    list_join(idle ? &core->idle[debug] : NULL, &agent->in_idle);
    list_join(idle ? &core->opened[debug] : NULL, &agent->in_opened);
    list_join(queueing ? &core->queueing : NULL, &agent->in_queueing);
    list_join(queueing && !agent->recalls ? &core->backlogged : NULL, &agent->in_backlogged);
    list_join(agent->session ? &core->stirred : NULL, &agent->in_stirred);
    if (has_moved) {
        change_roster(core);
        room_release(core, agent);
    }
}

static bool is_ordinary(const struct agent *agent) {
    return !agent->row.debug && !agent->row.seat;
}

bool agent_has_ordinary(const struct core *core) {
    return core->ordinary.first || core->prospect;
}

void agent_expect_ordinary(struct core *core) {
    if (agent_has_ordinary(core))
        return;
    LIST_EACH (job, &core->jobs, struct job, in_jobs) {
        job->row.met_ordinary_agent = true;
        job_touch(core, job);
    }
}

void agent_touch(struct core *core, struct agent *agent) {
    list_join(&core->changed_agents, &agent->in_changed);
    if (is_ordinary(agent))
        agent_expect_ordinary(core);
    list_join(is_ordinary(agent) ? &core->ordinary : NULL, &agent->in_ordinary);
    agent_refresh(core, agent);
}

static void renew_lease(struct core *core, struct agent *agent) {
    int64_t margin = agent->row.lease / 10 + SECOND;
    agent->heard = core->now;
    agent->expiry = core->now + agent->row.lease + margin;
    list_leave(&agent->in_agents);
    struct list_node *earlier = core->agents.last;
    while (earlier && LIST_OWNER(earlier, struct agent, in_agents)->expiry > agent->expiry)
        earlier = earlier->previous;
    list_insert(&core->agents, earlier, &agent->in_agents);
}

void core_ping(struct core *core, uint64_t session) {
    struct agent *agent = agent_of_session(core, session);
    if (!agent)
        return;
    agent->spoke = core->date;
    renew_lease(core, agent);
}

void core_restart_leases(struct core *core) {
    tether_restart_graces(core);
    struct list before = {0};
    LIST_EACH (agent, &core->agents, struct agent, in_agents)
        list_append(&before, &agent->in_agents);
    LIST_EACH (agent, &before, struct agent, in_agents)
        renew_lease(core, agent);
}

static struct agent *agent_new(struct core *core, const struct agent_row *row) {
    struct agent *agent = NEW(struct agent);
    agent->row = *row;
    agent->row.name = must_copy(row->name);
    agent->row.host = must_copy(row->host);
    struct buffer tags = {0};
    MUST(buffer_append(&tags, row->tags.data, row->tags.len));
    agent->row.tags = bytes_in(&tags);
    agent->serial = ++core->next_serial;
    agent->skew = NEVER;
    list_join(row->deadline ? &core->mortals : NULL, &agent->in_mortals);
    MUST(index_add(&core->agents_by_incarnation, &agent->row.incarnation));
    renew_lease(core, agent);
    return agent;
}

void core_restore_agent(struct core *core, const struct agent_row *row) {
    struct agent *agent = agent_new(core, row);
    list_join(is_ordinary(agent) ? &core->ordinary : NULL, &agent->in_ordinary);
    agent_refresh(core, agent);
}

static void end_session(struct core *core, struct agent *agent) {
    if (!agent->session)
        return;
    MUST(buffer_append(&core->effects.hang_ups, &agent->session, sizeof agent->session));
    index_remove(&core->agents_by_session, &agent->session);
    tdelete(agent, &core->agents_by_name, compare_names);
    list_leave(&agent->in_ordered);
    agent->orders.size = 0;
    agent->session = 0;
    agent_refresh(core, agent);
}

void core_disconnect(struct core *core, uint64_t session) {
    struct agent *agent = agent_of_session(core, session);
    if (agent)
        end_session(core, agent);
}

void agent_free(struct core *core, struct agent *agent) {
    end_session(core, agent);
    index_remove(&core->agents_by_incarnation, &agent->row.incarnation);
    list_leave(&agent->in_agents);
    list_leave(&agent->in_presence);
    list_leave(&agent->in_ordinary);
    list_leave(&agent->in_mortals);
    list_leave(&agent->in_changed);
    buffer_free(&agent->orders);
    free(agent->row.name);
    free(agent->row.host);
    free(agent->row.tags.data);
    free(agent->cannot_debug);
    free(agent->trouble);
    free(agent);
}

/* Nothing of its runs any more. */
static void depart(struct core *core, struct agent *agent, const char *why, bool handed_back) {
    end_session(core, agent);
    LIST_EACH (attempt, &agent->attempts, struct attempt, in_agent)
        attempt_lose(core, attempt, why, handed_back);
    LIST_EACH (posting, &agent->postings, struct posting, in_agent) {
        LIST_EACH (attempt, &posting->doubts, struct attempt, in_job)
            attempt_requeue(core, attempt);
        posting_free(core, posting);
    }
    struct departure departure = {.incarnation = agent->row.incarnation, .orderly = handed_back};
    memcpy(departure.name, agent->row.name, strnlen(agent->row.name, LIMIT_NAME));
    MUST(buffer_append(&core->effects.departures, &departure, sizeof departure));
    change_roster(core);
    agent_free(core, agent);
}

void agent_expire_leases(struct core *core) {
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        if (agent->expiry > core->now) {
            core->effects.wake = MIN(core->effects.wake, agent->expiry);
            return;
        }
        depart(core, agent, "its agent stopped answering", false);
    }
}

/* An agent forgets an assignment only when told to settle it, and that follows the commit of its
 * end. So one that is assigned here and not held there never arrived, and is safe to send again. */
static void reconcile(struct core *core, struct agent *agent, const Wire__AgentHello *hello) {
    struct list missing = {0};
    LIST_EACH (attempt, &agent->attempts, struct attempt, in_agent) {
        attempt->recalled = false;
        attempt->is_folding = false;
        attempt->clock = CLOCK_UNKNOWN;
        if (attempt->job->gang)
            gang_stir(core, attempt->job->gang);
        list_append(&missing, &attempt->in_agent);
    }
    agent->recalls = 0;
    LIST_EACH (posting, &agent->postings, struct posting, in_agent)
        posting->briefed = false;

    for (size_t i = 0; i < hello->n_holdings; i++) {
        struct attempt *attempt = attempt_find(core, hello->holdings[i]);
        if (attempt && attempt->posting && attempt->posting->agent == agent)
            list_append(&agent->attempts, &attempt->in_agent);
        else if (!attempt || !attempt_revive(core, attempt, agent))
            order_about(core, agent, WIRE__ORDER__KIND__SETTLE, hello->holdings[i]);
    }
    LIST_EACH (attempt, &missing, struct attempt, in_agent) {
        list_append(&agent->attempts, &attempt->in_agent);
        assignment_resend(core, attempt);
    }
    LIST_EACH (attempt, &agent->attempts, struct attempt, in_agent) {
        if (attempt->row.cancelling)
            order_about(core, agent, WIRE__ORDER__KIND__CANCEL, attempt->row.assignment);
        else if (attempt->row.releasing)
            order_about(core, agent, WIRE__ORDER__KIND__RELEASE, attempt->row.assignment);
    }
}

static bool check_hello(const struct core *core, const Wire__AgentHello *hello,
                        struct error *error) {
    if (!spec_check_agent_name(hello->name, error) || !needs_check_tags(hello->tags, error))
        return false;
    const struct agent *known = agent_of_incarnation(core, hello->incarnation);
    if (hello->slots == 0 || hello->slots > LIMIT_SLOTS || hello->gpus > LIMIT_GPUS ||
        hello->memory > INT64_MAX || hello->incarnation == 0 || hello->time_left > INT64_MAX / 2 ||
        (hello->seat && hello->seat->job == 0) || hello->predecessor == hello->incarnation ||
        strlen(hello->host) > LIMIT_NAME || (known && strcmp(known->row.name, hello->name) != 0))
        return fail(error, ERROR_PROTOCOL, "the agent's greeting is malformed");
    if (known && hello->connection <= known->connection)
        return fail(error, ERROR_UNREACHABLE, "a newer connection has replaced this one");
    const struct agent *namesake = agent_named(core, hello->name);
    if (namesake && namesake != known && namesake->row.incarnation != hello->predecessor &&
        core->now - namesake->heard < NAME_TENURE)
        return fail(error, ERROR_BUSY,
                    "an agent named %s is already connected, from %s with pid %u (choose another "
                    "name with --name)",
                    hello->name, namesake->row.host, namesake->row.pid);
    return true;
}

static struct agent *agent_of_hello(struct core *core, const Wire__AgentHello *hello) {
    struct agent_row row = {
        .incarnation = hello->incarnation,
        .name = hello->name,
        .host = hello->host,
        .pid = hello->pid,
        .slots = hello->slots,
        .gpus = hello->gpus,
        .memory = hello->memory,
        .tags = hello->tags,
        .debug = hello->debug,
        .draining = hello->draining,
        .deadline = hello->has_time_left ? core->date + MAX(hello->time_left, 1) : 0,
        .seat = hello->seat ? hello->seat->job : 0,
    };
    return agent_new(core, &row);
}

bool core_join(struct core *core, uint64_t session, const Wire__AgentHello *hello,
               struct error *error) {
    if (!check_hello(core, hello, error))
        return false;
    struct agent *predecessor = agent_of_incarnation(core, hello->predecessor);
    if (predecessor)
        depart(core, predecessor, "its agent died", false);
    struct agent *namesake = agent_named(core, hello->name);
    if (namesake)
        end_session(core, namesake);

    struct agent *agent = agent_of_incarnation(core, hello->incarnation);
    if (!agent)
        agent = agent_of_hello(core, hello);
    end_session(core, agent);
    agent->session = session;
    agent->connection = hello->connection;
    agent->leaving = false;
    agent->is_local = hello->local;
    agent->seat_rank = hello->seat ? hello->seat->rank : 0;
    agent->spoke = core->date;
    agent->skew = NEVER;
    agent->row.lease = MAX(agent->row.lease, core->lease);
    must_replace(&agent->cannot_debug, hello->cannot_debug);
    MUST(index_add(&core->agents_by_session, &agent->session));
    MUST(tsearch(agent, &core->agents_by_name, compare_names));
    renew_lease(core, agent);
    reconcile(core, agent, hello);
    if (hello->debug != agent->row.debug || hello->draining != agent->row.draining)
        role_send(core, agent);
    agent_touch(core, agent);
    return true;
}

void core_report(struct core *core, uint64_t session, const Wire__Report *report) {
    struct agent *agent = agent_of_session(core, session);
    if (!agent)
        return;
    agent->leaving |= report->leaving;
    agent->spoke = core->date;
    culprit_note_date(core, agent, report->date);
    must_replace(&agent->trouble, report->trouble);
    for (size_t i = 0; i < report->n_updates; i++) {
        const Wire__Update *update = report->updates[i];
        if (core_holder(core, update->assignment) == session)
            attempt_update(core, attempt_find(core, update->assignment), update);
        else
            order_about(core, agent, WIRE__ORDER__KIND__SETTLE, update->assignment);
    }
    if (report->gone)
        depart(core, agent, "its agent was stopped", true);
    else
        agent_refresh(core, agent);
}
