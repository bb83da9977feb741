/* A whole farm in one process and in virtual time: the real coordinator core and the real agent
 * ledgers, with a made-up disk, network, keepers and client around them. A seed decides the jobs
 * and every fault, so a failure can be replayed. checks.c says what must hold. */
#pragma once

#include "agent/ledger.h"
#include "common/clock.h"
#include "coordinator/core/core.h"
#include "proto/model/needs.h"

enum {
    MAX_AGENTS = 4,
    MAX_JOBS = 5,
    MAX_TASKS = 48,
    MAX_AFTER = 3,
    MAX_RETRIES = 2, /* of one job, by its user */
    TOP_PRIORITY = 2,
    EXIT_OF_VICTIM = 9,   /* a rank that has lost a peer */
    FLOOD = MAX_JOBS + 1, /* the id of a job of endless small tasks, whose rows are not kept */
};

enum weather {
    WEATHER_CALM,     /* messages are delayed, and nothing else */
    WEATHER_RESTARTS, /* the coordinator crashes and connections break, but no agent is lost */
    WEATHER_STORM,    /* everything */
};

/* A rule to break on purpose, to show that the checks can fail. */
enum sabotage {
    SABOTAGE_NONE,
    SABOTAGE_NEVER_FREEZE,
    SABOTAGE_SEND_BEFORE_COMMIT,
    SABOTAGE_FORGET_RESULTS,
    SABOTAGE_LEASE_FROM_PONG,
    SABOTAGE_FORGET_EDGES,
    SABOTAGE_OVERSTATE_MEMORY,
    SABOTAGE_FAVOUR_FLOOD,
    SABOTAGE_IGNORE_PRIORITY,
    SABOTAGE_FORGET_SUBMITTERS,
    SABOTAGE_FORGET_GANGS,
    SABOTAGE_BACKDATE_VICTIMS,
};

/* ---- What the coordinator has committed, beside what really happened */

struct task {
    struct buffer rows; /* struct attempt_row, by number */
    int64_t duration;
    uint32_t fails; /* how many of its runs fail before one succeeds */
    bool holds;     /* when it fails, until it is released */
    bool has_needs;
    Wire__Needs needs;
    uint32_t after[MAX_AFTER];
    size_t after_count;

    uint32_t starts;
    uint32_t last_attempt_started;
    uint32_t failures;
    uint32_t successes;
    uint32_t retries;      /* by the user */
    uint32_t reruns;       /* those of them that followed a failure of its own */
    uint32_t results_seen; /* by the client */
    uint64_t revision_seen;
};

struct job {
    bool stored;
    bool cancelled;  /* in part, at least */
    bool has_failed; /* at one time */
    bool retrying;   /* in this turn */
    bool has_misfit; /* its last task, which no agent fits */
    uint32_t retries_left;
    uint32_t fallen_attempt; /* the latest in which one of its ranks has failed by itself */
    int64_t fell_at;
    bool submitter_connected;
    bool submitter_gone;
    Wire__Spec spec;
    uint64_t after;
    Wire__Needs needs[1 + MAX_RETRIES]; /* by edition */
    uint32_t size;
    uint32_t step;
    struct job_row row;
    struct idset dropped[STATE_COUNT];
    uint64_t cursor; /* the client's */
    struct task tasks[MAX_TASKS];
};

/* ---- The network */

enum direction {
    UP, /* towards the coordinator */
    DOWN,
};

/* One TCP connection. Each end learns of a break in its own time. */
struct connection {
    uint64_t id;
    struct machine *machine;
    struct buffer lanes[2];
    bool broken;
    int64_t agent_notices;
    int64_t coordinator_notices;

    bool ignored; /* these are the coordinator's */
    bool refusal_due;
    bool welcome_due;
    int64_t pong;
    struct list_node in_world;
};

/* ---- Agents */

struct process {
    struct entry entry;
    struct machine *machine;
    uint64_t job;
    uint32_t edition;
    size_t blocks; /* of its gang; 0 if it has none */
    int64_t left;  /* to run, or once it has ended, to upload its output */
    int64_t lease_end;
    bool halted;
    bool released;
    bool cancelled;
    bool killed;
};

struct machine {
    struct world *world;
    char name[8];
    uint32_t slots;
    uint32_t gpus;
    uint64_t memory;
    ProtobufCBinaryData tags;
    bool debug;
    bool broken; /* nothing can start on it */

    bool alive;
    int64_t restart_at;
    int64_t stopped_until; /* as by Ctrl-Z: its keepers go on */
    int64_t cut_until[2];  /* by direction */
    int64_t paused_until;
    uint64_t incarnation;
    uint64_t predecessor;
    struct ledger ledger;

    struct connection *connection;
    uint64_t connections;
    int64_t next_dial;
    int64_t next_ping;
    int64_t last_heard;
    bool has_news;
    bool said_gone;
};

struct tally {
    uint64_t steps;
    uint64_t starts;
    uint64_t crashes;
    uint64_t losses;
    uint64_t revivals;
    uint64_t recalls;
    uint64_t freezes;
    uint64_t doubts;
    uint64_t holds;
    uint64_t dependency_failures;
    uint64_t strandings;
    uint64_t cutoffs;
    uint64_t retries;
    uint64_t erasures;     /* of rows, by those */
    uint64_t large_starts; /* during a flood */
    uint64_t ranks;
    uint64_t far_ranks; /* of gangs on several agents */
    uint64_t crowded_ranks;
    uint64_t victims;
};

struct world {
    unsigned short dice[3];
    enum weather weather;
    enum sabotage sabotage;
    bool stormy; /* faults are still coming */
    bool has_gangs;
    int64_t now;
    int64_t lease;

    struct core *core; /* NULL while the coordinator is down */
    int64_t restart_at;
    uint64_t blocks_claimed;
    struct buffer agent_rows;
    struct job jobs[MAX_JOBS];
    size_t job_count;
    enum {
        FLOOD_NONE,
        FLOOD_DUE,
        FLOOD_RISING
    } flood;
    struct task flood_task;

    struct machine machines[MAX_AGENTS];
    size_t machine_count;
    uint64_t incarnations;
    bool has_broken_machine;
    struct list connections;
    uint64_t connections_made;

    uint64_t last_assignment; /* as of the last commit */
    uint64_t newest_assignment;
    struct tally tally;
    struct error violation;
};

/* world.c: false if a check failed, and then `violation` says which. */
bool world_run(uint64_t seed, enum weather weather, enum sabotage sabotage, struct tally *tally,
               struct error *violation);
int64_t roll(struct world *world, int64_t sides);
bool one_in(struct world *world, int64_t odds);
struct task *world_task(struct world *world, uint64_t job, uint32_t id);

/* workload.c */
void workload_make(struct world *world);
Wire__Spec workload_spec(struct job *job, uint32_t edition);
struct needs workload_needs(struct world *world, const struct process *process);

/* network.c */
struct connection *network_connect(struct world *world, struct machine *machine);
void network_break(struct world *world, struct connection *connection);
void network_send(struct world *world, struct connection *connection, enum direction direction,
                  const Wire__Envelope *message);
Wire__Envelope *network_receive(struct world *world, struct connection *connection,
                                enum direction direction);
void network_free(struct connection *connection);

/* disk.c */
void disk_commit(struct world *world, const struct effects *effects);
void disk_restore(struct world *world);
struct attempt_row *disk_row(const struct task *task, uint32_t number);
struct attempt_row *disk_latest(const struct task *task);
uint32_t disk_task_count(const struct job *job);
Wire__State disk_state(const struct job *job, uint32_t id);
void disk_admit(struct world *world, struct job *job, struct idset *ids);
void disk_admit_row(struct world *world, const struct attempt_row *row,
                    void (*admit)(struct core *, const struct attempt_row *, const struct terms *));
void disk_free(struct world *world);

/* coordinator.c */
void coordinator_step(struct world *world);
void coordinator_crash(struct world *world);

/* client.c: what it asks for happens within the coordinator's turn, and lasts if that commits. */
void client_give_work(struct world *world); /* first, while the disk is up to date */
void client_meddle(struct world *world);
void client_watch(struct world *world);

/* machine.c */
void machine_step(struct machine *machine, int64_t elapsed);
void machine_crash(struct machine *machine);
void machine_kill_keeper(struct machine *machine);

/* checks.c */
void check_start(struct world *world, const struct process *process);
void check_running(struct world *world, const struct process *process);
void check_discard(struct world *world, const struct process *process);
void check_row(struct world *world, const struct task *task, const struct attempt_row *row);
void check_commit(struct world *world);
void check_end(struct world *world);
void check_that(struct world *world, bool holds, uint64_t job, uint32_t task, const char *what);

/* checks_plan.c */
void check_room(struct world *world, const struct process *process);
void check_prerequisites(struct world *world, const struct process *process);
void check_job_row(struct world *world, const struct job *job, const struct job_row *row);
void check_priority(struct world *world, const struct attempt_row *row);
void check_plan(struct world *world, const struct job *job);

/* checks_gang.c */
void check_rank_start(struct world *world, const struct process *process);
void check_gang(struct world *world, const struct job *job);
