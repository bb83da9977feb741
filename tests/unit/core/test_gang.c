/* Gangs, seats and deadlines. The simulator covers what holds of any schedule. */
#include "unit.h"

#include "rig.h"

#define SUCCEEDED WIRE__STATE__SUCCEEDED
#define assert_why(rig, job, text) assert_non_null(strstr(rig_why(rig, job), text))

static uint64_t submit_gang(struct rig *rig, const Wire__Spec *spec) {
    return rig_submit(rig, spec->ranks, spec);
}

/* A digit for each rank: its agent. */
static void assert_layout(const struct rig *rig, uint64_t job, const char *expected) {
    char agents[64] = {0};
    const struct run *runs = BUFFER_ITEMS(&rig->runs, struct run);
    for (size_t i = 0; i < BUFFER_COUNT(&rig->runs, struct run); i++)
        if (runs[i].job == job)
            agents[runs[i].task] = (char)('0' + runs[i].agent);
    assert_string_equal(agents, expected);
}

static void finish(struct rig *rig, uint64_t job) {
    for (size_t left = rig_runs(rig, job); left > 0; left--)
        rig_report(rig, job, SUCCEEDED, HOUR);
}

static void pass(struct rig *rig, int64_t time) {
    rig->now += time;
    rig_begin(rig);
    core_restart_leases(rig->core);
    rig_decide(rig);
}

static void join_with(struct rig *rig, Wire__AgentHello hello) {
    char name[] = {'a', (char)('0' + ++rig->agents), '\0'};
    hello.name = hello.host = name;
    hello.incarnation = hello.connection = rig->agents;
    hello.slots = 1;
    hello.has_time_left = hello.time_left > 0;
    rig_begin(rig);
    assert_true(core_join(rig->core, rig->agents, &hello, NULL));
    rig_decide(rig);
}

static bool was_ordered(const struct rig *rig, Wire__Order__Kind kind) {
    const struct delivery *deliveries = BUFFER_ITEMS(&rig->effects->deliveries, struct delivery);
    for (size_t i = 0; i < BUFFER_COUNT(&rig->effects->deliveries, struct delivery); i++)
        for (size_t j = 0; j < deliveries[i].order_count; j++)
            if (deliveries[i].orders[j].kind == kind)
                return true;
    return false;
}

static void ranks_go_in_blocks_on_the_fewest_agents(void **state) {
    struct rig *rig = *state;
    rig_join(rig, NEEDS(CPUS(2)));
    rig_join(rig, NEEDS(CPUS(8), GPUS(1)));
    rig_join(rig, NEEDS(CPUS(4), GPUS(2)));
    const struct {
        const Wire__Spec *spec;
        const char *layout;
    } cases[] = {
        {SPEC(.ranks = 3), "333"},
        {SPEC(.ranks = 10), "2222222211"},
        {SPEC(.ranks = 3, .needs = NEEDS(CPUS(4))), "223"},
        {SPEC(.ranks = 3, .needs = NEEDS(GPUS(1))), "332"},
        {SPEC(.ranks = 4, .oversubscribe = true), "3333"},
        {SPEC(.ranks = 21, .oversubscribe = true), "111333333222222222222"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t job = submit_gang(rig, cases[i].spec);
        assert_layout(rig, job, cases[i].layout);
        finish(rig, job);
    }
}

static void a_gang_that_cannot_fit_says_so_and_holds_up_nothing(void **state) {
    struct rig *rig = *state;
    rig_join(rig, NEEDS(CPUS(2)));
    uint64_t gang = submit_gang(rig, SPEC(.ranks = 3));
    assert_why(rig, gang, "the farm has room for 2 (use --oversubscribe");
    uint64_t other = rig_submit(rig, 2, SPEC());
    assert_int_equal(rig_runs(rig, other), 2);
    finish(rig, other);
    rig_join(rig, NEEDS(CPUS(1)));
    assert_layout(rig, gang, "112");
}

static void gangs_and_long_tasks_take_turns_in_order_of_waiting(void **state) {
    struct rig *rig = *state;
    rig_join(rig, NEEDS(CPUS(2)));
    rig_join(rig, NEEDS(CPUS(2)));
    uint64_t sweep = rig_submit(rig, 1000, SPEC());
    uint64_t first = submit_gang(rig, SPEC(.ranks = 4));
    uint64_t second = submit_gang(rig, SPEC(.ranks = 4));
    for (int ended = 0; rig_runs(rig, first) == 0; ended++) {
        assert_in_range(ended, 0, 4);
        rig_report(rig, sweep, SUCCEEDED, HOUR);
    }
    assert_int_equal(rig_runs(rig, first), 4);
    assert_why(rig, second, "room for all of its ranks at once");
    finish(rig, first);
    assert_int_equal(rig_runs(rig, second), 4);
    finish(rig, second);
    assert_int_equal(rig_runs(rig, sweep), 4);
}

/* The agent is never idle again, since quick tasks queue behind the large one. */
static void a_gang_claims_the_agent_that_an_earlier_task_had_claimed(void **state) {
    struct rig *rig = *state;
    rig_join(rig, NEEDS(CPUS(2), GPUS(1)));
    rig_join(rig, NEEDS(CPUS(2)));
    uint64_t flood = rig_submit(rig, 100000, SPEC(.agent = "a1"));
    uint64_t large = rig_submit(rig, 1, SPEC(.needs = NEEDS(CPUS(2), GPUS(1))));
    while (rig_runs(rig, flood) > 1)
        rig_report(rig, flood, SUCCEEDED, 20 * MILLISECOND);
    uint64_t gang = submit_gang(rig, SPEC(.ranks = 4));
    rig_report(rig, flood, SUCCEEDED, 20 * MILLISECOND);
    assert_int_equal(rig_runs(rig, large), 1);
    finish(rig, large);
    for (int ended = 0; rig_runs(rig, gang) == 0; ended++) {
        assert_in_range(ended, 0, 100);
        rig_report(rig, flood, SUCCEEDED, 20 * MILLISECOND);
    }
    assert_layout(rig, gang, "1122");
}

static void a_higher_priority_takes_over_a_gangs_claims(void **state) {
    struct rig *rig = *state;
    rig_join(rig, NEEDS(CPUS(2)));
    rig_join(rig, NEEDS(CPUS(2)));
    uint64_t blocker = rig_submit(rig, 1, SPEC());
    uint64_t low = submit_gang(rig, SPEC(.ranks = 4));
    uint64_t high = submit_gang(rig, SPEC(.ranks = 4, .priority = 1));
    finish(rig, blocker);
    assert_int_equal(rig_runs(rig, high), 4);
    assert_int_equal(rig_runs(rig, low), 0);
}

static void clocks_run_only_while_every_rank_does(void **state) {
    struct rig *rig = *state;
    rig_join(rig, NEEDS(CPUS(2)));
    uint64_t job = submit_gang(rig, SPEC(.ranks = 2, .timeout = HOUR));
    assert_true(was_ordered(rig, WIRE__ORDER__KIND__STOP_CLOCK));
    rig_report(rig, job, SUCCEEDED, SECOND);
    assert_false(was_ordered(rig, WIRE__ORDER__KIND__START_CLOCK));
    rig_report(rig, job, WIRE__STATE__RUNNING, SECOND);
    assert_true(was_ordered(rig, WIRE__ORDER__KIND__START_CLOCK));
}

static void a_seat_gets_its_own_rank_and_nothing_else(void **state) {
    struct rig *rig = *state;
    uint64_t other = rig_submit(rig, 1, SPEC());
    uint64_t job = submit_gang(rig, SPEC(.ranks = 3, .foreign = true));
    Wire__AgentHello hello = {.seat = &(Wire__Seat){.job = job, .rank = 1}};
    join_with(rig, hello);
    assert_int_equal(BUFFER_ITEMS(&rig->runs, struct run)->task, 1);
    join_with(rig, hello);
    assert_true(was_ordered(rig, WIRE__ORDER__KIND__DISMISS));
    finish(rig, job);
    assert_true(was_ordered(rig, WIRE__ORDER__KIND__DISMISS));
    assert_int_equal(rig_runs(rig, other), 0);

    pass(rig, DAY);
    const struct job_row *row = core_job(rig->core, job);
    assert_int_equal(row->cutoff, CUTOFF_UNLAUNCHED);
    assert_int_equal(row->counts[WIRE__STATE__CANCELLED], 2);
    assert_true(row->ended);
}

static void an_agent_takes_only_what_it_has_time_for(void **state) {
    struct rig *rig = *state;
    core_set_prospect(rig->core, 3 * HOUR);
    join_with(rig, (Wire__AgentHello){.time_left = HOUR});
    uint64_t limited = rig_submit(rig, 1, SPEC(.timeout = 2 * HOUR));
    uint64_t measured = rig_submit(rig, 2, SPEC());
    rig->now += 40 * MINUTE;
    rig_report(rig, measured, SUCCEEDED, 40 * MINUTE);
    pass(rig, SECOND);
    assert_int_equal(rig_runs(rig, limited) + rig_runs(rig, measured), 0);
    assert_why(rig, limited, "waiting for an agent with 2 h left, for its --timeout");
    assert_why(rig, measured, "going by how long its tasks take");
    join_with(rig, (Wire__AgentHello){.time_left = 3 * HOUR});
    assert_int_equal(rig_runs(rig, limited), 1);
}

static void nothing_waits_for_time_that_is_not_to_be_had(void **state) {
    struct rig *rig = *state;
    join_with(rig, (Wire__AgentHello){.time_left = 3 * DAY});
    uint64_t limited = rig_submit(rig, 1, SPEC(.timeout = 4 * DAY));
    uint64_t measured = rig_submit(rig, 2, SPEC());
    pass(rig, SECOND);
    assert_why(rig, limited, "about to be cancelled");
    pass(rig, 2 * DAY);
    assert_int_equal(core_job(rig->core, limited)->cutoff, CUTOFF_NO_TIME);
    rig_report(rig, measured, SUCCEEDED, DAY);
    pass(rig, SECOND);
    assert_int_equal(rig_runs(rig, measured), 1);
}

static void expiry_costs_a_task_nothing(void **state) {
    struct rig *rig = *state;
    core_set_prospect(rig->core, 3 * HOUR);
    uint64_t job = rig_submit(rig, 1, SPEC());
    for (int round = 0; round <= LIMIT_LOSSES; round++) {
        join_with(rig, (Wire__AgentHello){.time_left = HOUR});
        rig->now += 2 * DAY;
        rig_begin(rig);
        rig_decide(rig);
    }
    assert_int_equal(rig_runs(rig, job), LIMIT_LOSSES + 1);
    assert_int_equal(core_job(rig->core, job)->counts[WIRE__STATE__WAITING], 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(ranks_go_in_blocks_on_the_fewest_agents),
        TEST(a_gang_that_cannot_fit_says_so_and_holds_up_nothing),
        TEST(gangs_and_long_tasks_take_turns_in_order_of_waiting),
        TEST(a_gang_claims_the_agent_that_an_earlier_task_had_claimed),
        TEST(a_higher_priority_takes_over_a_gangs_claims),
        TEST(clocks_run_only_while_every_rank_does),
        TEST(a_seat_gets_its_own_rank_and_nothing_else),
        TEST(an_agent_takes_only_what_it_has_time_for),
        TEST(nothing_waits_for_time_that_is_not_to_be_had),
        TEST(expiry_costs_a_task_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
