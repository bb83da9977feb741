/* Makes a farm from a seed, and batters it until its jobs are done. */
#include "world.h"

#include <stdlib.h>

#include "common/memory.h"

#define STORM_LENGTH (25 * SECOND)
#define TIME_LIMIT (20 * MINUTE)

int64_t roll(struct world *world, int64_t sides) {
    return nrand48(world->dice) % sides;
}

bool one_in(struct world *world, int64_t odds) {
    return roll(world, odds) == 0;
}

struct task *world_task(struct world *world, uint64_t job, uint32_t id) {
    if (job == FLOOD)
        return &world->flood_task;
    return &world->jobs[job - 1].tasks[id / world->jobs[job - 1].step];
}

static void strike_machine(struct world *world, struct machine *machine) {
    int64_t until = world->now + roll(world, 4 * world->lease);
    switch (roll(world, 7)) {
    case 0:
        machine_crash(machine);
        break;
    case 1:
        machine_kill_keeper(machine);
        break;
    case 2:
        machine->stopped_until = until;
        break;
    case 3:
        machine->cut_until[roll(world, 2)] = until;
        break;
    case 4:
        machine->cut_until[0] = machine->cut_until[1] = until;
        break;
    case 5:
        machine->paused_until = until;
        break;
    default:
        if (machine->alive)
            ledger_leave(&machine->ledger);
    }
}

static void strike(struct world *world) {
    struct machine *machine = &world->machines[roll(world, (int64_t)world->machine_count)];
    if (one_in(world, 300))
        coordinator_crash(world);
    if (one_in(world, 100) && machine->connection)
        network_break(world, machine->connection);
    if (world->weather == WEATHER_STORM && one_in(world, 100))
        strike_machine(world, machine);
}

static bool is_settled(const struct world *world) {
    for (size_t i = 0; i < world->job_count; i++)
        if (!world->jobs[i].row.ended || world->jobs[i].cursor < world->jobs[i].row.revision)
            return false;
    for (size_t i = 0; i < world->machine_count; i++)
        if (world->machines[i].ledger.entries.count > 0)
            return false;
    return true;
}

static void step(struct world *world) {
    int64_t elapsed = 1 + roll(world, one_in(world, 4) ? 60 * MILLISECOND : 5 * MILLISECOND);
    world->now += elapsed;
    world->tally.steps++;
    world->stormy = world->weather != WEATHER_CALM && world->now < STORM_LENGTH;
    if (world->stormy)
        strike(world);
    coordinator_step(world);
    for (size_t i = 0; i < world->machine_count; i++)
        machine_step(&world->machines[i], elapsed);
    client_watch(world);
}

static void add_up(struct tally *total, const struct tally *part) {
    total->steps += part->steps;
    total->starts += part->starts;
    total->crashes += part->crashes;
    total->losses += part->losses;
    total->revivals += part->revivals;
    total->recalls += part->recalls;
    total->freezes += part->freezes;
    total->doubts += part->doubts;
    total->holds += part->holds;
    total->dependency_failures += part->dependency_failures;
    total->strandings += part->strandings;
    total->cutoffs += part->cutoffs;
    total->retries += part->retries;
    total->erasures += part->erasures;
    total->large_starts += part->large_starts;
    total->ranks += part->ranks;
    total->far_ranks += part->far_ranks;
    total->crowded_ranks += part->crowded_ranks;
    total->victims += part->victims;
}

bool world_run(uint64_t seed, enum weather weather, enum sabotage sabotage, struct tally *tally,
               struct error *violation) {
    struct world *world = NEW(struct world);
    uint64_t mixed = (seed + 1) * UINT64_C(0x9E3779B97F4A7C15);
    for (size_t i = 0; i < COUNT_OF(world->dice); i++)
        world->dice[i] = (unsigned short)(mixed >> (16 * (i + 1)));
    world->weather = weather;
    world->sabotage = sabotage;
    world->has_gangs = seed % 2;
    world->lease = SECOND + roll(world, 2 * SECOND);
    workload_make(world);

    while (!world->violation.code && world->now < TIME_LIMIT && !is_settled(world))
        step(world);
    check_end(world);
    *violation = world->violation;
    add_up(tally, &world->tally);

    for (size_t i = 0; i < world->machine_count; i++)
        machine_crash(&world->machines[i]);
    LIST_EACH (connection, &world->connections, struct connection, in_world)
        network_free(connection);
    core_free(world->core);
    disk_free(world);
    free(world);
    return violation->code == ERROR_NONE;
}
