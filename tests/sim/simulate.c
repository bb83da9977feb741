/* `simulate` runs the tests. `simulate COUNT [FIRST]` runs that many seeds, and sums them up. */
#include "unit.h"

#include <inttypes.h>
#include <stdio.h>

#include "world.h"

enum {
    SEEDS = 300
};

static struct tally run_seeds(enum weather weather) {
    struct tally tally = {0};
    struct error violation;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        if (!world_run(seed, weather, SABOTAGE_NONE, &tally, &violation))
            fail_msg("seed %" PRIu64 ": %s", seed, violation.message);
    return tally;
}

static void without_faults_each_task_starts_once(UNUSED void **state) {
    struct tally tally = run_seeds(WEATHER_CALM);
    assert_true(tally.recalls > 0 && tally.large_starts > 0);
    assert_true(tally.far_ranks > 0 && tally.crowded_ranks > 0 && tally.victims > 0);
    assert_int_equal(tally.losses, 0);
}

static void restarts_and_broken_connections_rerun_nothing(UNUSED void **state) {
    struct tally tally = run_seeds(WEATHER_RESTARTS);
    assert_true(tally.crashes > SEEDS && tally.freezes > 0);
    assert_int_equal(tally.losses, 0);
}

static void the_guarantees_hold_under_every_fault(UNUSED void **state) {
    struct tally tally = run_seeds(WEATHER_STORM);
    assert_true(tally.losses > SEEDS && tally.revivals > 0 && tally.doubts > 0);
    assert_true(tally.holds > 0 && tally.retries > 0 && tally.cutoffs > 0);
    assert_true(tally.dependency_failures > 0 && tally.strandings > 0 && tally.erasures > 0);
}

/* Here a retry changes a job's needs while the order for one of its tasks is being lost. */
static void a_rare_turn_of_events_is_met(UNUSED void **state) {
    struct error violation;
    if (!world_run(3168, WEATHER_STORM, SABOTAGE_NONE, &(struct tally){0}, &violation))
        fail_msg("%s", violation.message);
}

static void a_seed_always_gives_the_same_run(UNUSED void **state) {
    struct tally first = run_seeds(WEATHER_STORM);
    struct tally second = run_seeds(WEATHER_STORM);
    assert_memory_equal(&first, &second, sizeof first);
}

static void assert_caught(enum weather weather, enum sabotage sabotage, const char *complaint) {
    struct tally tally = {0};
    struct error violation;
    for (uint64_t seed = 0; seed < 10 * (uint64_t)SEEDS; seed++)
        if (!world_run(seed, weather, sabotage, &tally, &violation) &&
            strstr(violation.message, complaint))
            return;
    fail_msg("no seed found that a task %s", complaint);
}

static void each_broken_rule_is_caught(UNUSED void **state) {
    assert_caught(WEATHER_STORM, SABOTAGE_NEVER_FREEZE,
                  "ran after the coordinator had given it up");
    assert_caught(WEATHER_STORM, SABOTAGE_LEASE_FROM_PONG,
                  "ran after the coordinator had given it up");
    assert_caught(WEATHER_STORM, SABOTAGE_SEND_BEFORE_COMMIT,
                  "was settled before its outcome was committed");
    assert_caught(WEATHER_STORM, SABOTAGE_FORGET_RESULTS, "started one attempt twice");
    assert_caught(WEATHER_RESTARTS, SABOTAGE_FORGET_EDGES,
                  "started before a task that it waits for");
    assert_caught(WEATHER_CALM, SABOTAGE_OVERSTATE_MEMORY, "overcommitted its agent");
    assert_caught(WEATHER_CALM, SABOTAGE_FAVOUR_FLOOD, "never finished");
    assert_caught(WEATHER_CALM, SABOTAGE_IGNORE_PRIORITY, "went ahead of a higher priority");
    assert_caught(WEATHER_RESTARTS, SABOTAGE_FORGET_SUBMITTERS, "while its submitter was there");
    assert_caught(WEATHER_RESTARTS, SABOTAGE_FORGET_GANGS, "not assigned together with its gang");
    assert_caught(WEATHER_CALM, SABOTAGE_BACKDATE_VICTIMS, "was blamed for another rank's failure");
}

/* One seed in ten is calm, two have restarts alone, and the rest have everything. */
static int run_many(uint64_t count, uint64_t first) {
    struct tally tally = {0};
    struct error violation;
    for (uint64_t seed = first; seed < first + count; seed++) {
        enum weather weather = seed / 2 % 10 < 3 ? WEATHER_RESTARTS : WEATHER_STORM;
        if (!world_run(seed, seed / 2 % 10 ? weather : WEATHER_CALM, SABOTAGE_NONE, &tally,
                       &violation)) {
            printf("seed %" PRIu64 ": %s\n", seed, violation.message);
            return EXIT_FAILURE;
        }
    }
    printf("%" PRIu64 " seeds, no violation: %" PRIu64 " steps, %" PRIu64 " starts, %" PRIu64
           " coordinator crashes, %" PRIu64 " lost attempts, %" PRIu64 " revived, %" PRIu64
           " recalled, %" PRIu64 " frozen, %" PRIu64 " doubted, %" PRIu64 " ranks\n",
           count, tally.steps, tally.starts, tally.crashes, tally.losses, tally.revivals,
           tally.recalls, tally.freezes, tally.doubts, tally.ranks);
    return EXIT_SUCCESS;
}

int main(int count, char **arguments) {
    if (count > 1)
        return run_many(strtoull(arguments[1], NULL, 10),
                        count > 2 ? strtoull(arguments[2], NULL, 10) : 0);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_faults_each_task_starts_once),
        cmocka_unit_test(restarts_and_broken_connections_rerun_nothing),
        cmocka_unit_test(the_guarantees_hold_under_every_fault),
        cmocka_unit_test(a_rare_turn_of_events_is_met),
        cmocka_unit_test(a_seed_always_gives_the_same_run),
        cmocka_unit_test(each_broken_rule_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
