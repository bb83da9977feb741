/* The agent's state, and the loop that ties its parts together. Whatever wakes the loop, one turn
 * follows: hear the coordinator, start what can start, send what is due. */
#pragma once

#include <sys/utsname.h>

#include "agent/calls/host.h"
#include "agent/connection.h"
#include "agent/diagnosis/naming.h"
#include "agent/files/cache.h"
#include "agent/files/yard.h"
#include "agent/keepers.h"
#include "agent/ledger.h"
#include "agent/machine/cores.h"
#include "agent/machine/tenure.h"
#include "agent/options.h"
#include "agent/scratch.h"
#include "agent/tracing/tracing.h"
#include "proto/model/limits.h"

struct agent {
    const struct options *options;
    uv_loop_t *loop;
    uint64_t incarnation;
    struct utsname machine;
    char name[LIMIT_NAME + 1];
    struct scratch scratch;
    int farm_locks; /* a local agent's hold on the farm's folder */

    struct seat *seat; /* or NULL */
    struct ledger ledger;
    struct cores cores;
    struct connection connection;
    struct tenure tenure;
    struct children children;
    struct keepers keepers;
    struct hosts hosts;
    struct namer namer;
    struct list surveys;
    struct list groups;
    struct list worlds;
    struct tracings tracings;
    struct debug_service *debug_service;
    size_t debug_targets;
    struct list holds; /* tasks that count against --max-held */
    bool frozen;       /* its lease has run out */
    struct index briefs_by_job;
    struct list briefs;
    struct yard yard;
    struct cache cache;
    uint64_t unstored; /* bytes of output that the coordinator has yet to acknowledge */

    char *trouble; /* why it takes no work, or NULL */
    int64_t next_probe;

    int64_t now;
    int64_t wake;
    int64_t leave_by; /* NEVER until it is leaving */
    bool closing;     /* it has left, and waits only for its children */
    struct error failure;

    uv_prepare_t before_sleep;
    uv_timer_t timer;
    uv_signal_t signals[3];
};

/* Runs the agent until it leaves. */
bool agent_run(const struct options *options, struct error *error);

/* Hands the work back and exits: with `failure`, unless that is NULL. */
void agent_leave(struct agent *agent, const struct error *failure);

/* Takes no work until its folder has room and no keeper is stuck on it. */
void agent_pause(struct agent *agent, const char *trouble);

static inline void agent_wake_by(struct agent *agent, int64_t time) {
    agent->wake = MIN(agent->wake, time);
}
