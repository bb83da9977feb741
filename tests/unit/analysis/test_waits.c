/* Small runs in which it is plain who waited for whom. */
#include "script.h"

#include "common/macros.h"

static void assert_wait(const struct analysis *analysis, size_t index, enum wait_kind kind,
                        int64_t time, uint32_t culprit, uint32_t line) {
    assert_true(index < analysis->breakdown->wait_count);
    const struct breakdown_wait *wait = &analysis->breakdown->waits[index];
    assert_int_equal(wait->kind, kind);
    assert_int_equal(wait->time, time);
    assert_int_equal(wait->culprit, culprit);
    assert_int_equal(analysis->timeline->sites[wait->culprit_site].line, line);
}

static struct analysis *late_sender(int64_t lateness) {
    struct builder *script = script_new(2);
    begin(script, 0);
    receive_from(script, 1, 7, 10, 100, 110 + lateness);
    finalize(script, 200 + lateness);
    begin(script, 1);
    send_to(script, 0, 7, 20, 100 + lateness, 105 + lateness);
    finalize(script, 150 + lateness);
    return script_finish(script);
}

static void a_late_sender_is_blamed_and_is_on_the_critical_path(UNUSED void **state) {
    struct analysis *analysis = late_sender(800);
    assert_wait(analysis, 0, WAIT_LATE_SENDER, 800, 1, 20);
    assert_memory_equal(&analysis->breakdown->ranks[0], &((struct usage){190, 10, 800, 0}),
                        sizeof(struct usage));
    assert_int_equal(analysis->critical->ranks[1], 900);
    assert_int_equal(analysis->critical->ranks[0], 100);
    assert_says(analysis,
                "Findings - Late sender: 41.0% of all time (800 ns) goes in waiting for rank 1 "
                "to reach MPI_Send at app.c:20. Rank 0 waits longest, in MPI_Recv at app.c:10.");
    analysis_free(analysis);
}

static void a_comparison_says_what_grew(UNUSED void **state) {
    struct analysis *before = late_sender(0);
    struct analysis *now = late_sender(800);
    char *text = report_words(now, before);
    assert_contains(text, "The run takes 1.00 us, against 200 ns before (5.0x).");
    assert_contains(text, "The call that changed most is MPI_Recv in main: from 5 ns to 405 ns");
    assert_contains(text, "waiting for other ranks 0 400 ns new");
    assert_contains(text, "messages 1 1 same");
    free(text);
    analysis_free(before);
    analysis_free(now);
}

static void blame_passes_through_ranks_that_were_only_waiting(UNUSED void **state) {
    struct builder *script = script_new(4);
    for (int32_t rank = 0; rank < 4; rank++) {
        begin(script, (uint32_t)rank);
        if (rank > 0)
            receive_from(script, rank - 1, 0, 10, 0, 1000 + 10 * rank);
        if (rank < 3)
            send_to(script, rank + 1, 0, rank ? 11 : 20, 1000 + 10 * rank, 1001 + 10 * rank);
        finalize(script, 1040);
    }
    struct analysis *analysis = script_finish(script);
    assert_int_equal(analysis->breakdown->wait_count, 1);
    assert_wait(analysis, 0, WAIT_LATE_SENDER, 1000 + 1010 + 1020, 0, 20);
    assert_int_equal(analysis->breakdown->waits[0].count, 3);
    analysis_free(analysis);
}

static void ranks_that_take_turns_share_the_blame(UNUSED void **state) {
    struct builder *script = script_new(4);
    for (int32_t rank = 0; rank < 4; rank++) {
        begin(script, (uint32_t)rank);
        for (int64_t turn = rank; turn < 400; turn += 4) {
            if (turn > 0)
                receive_from(script, (rank + 3) % 4, 0, 10, MAX(100 * (turn - 3), 0), 100 * turn);
            if (turn < 399)
                send_to(script, (rank + 1) % 4, 0, 11, 100 * (turn + 1), 100 * (turn + 1));
        }
        finalize(script, 40000);
    }
    struct analysis *analysis = script_finish(script);
    for (uint32_t rank = 0; rank < 4; rank++)
        assert_in_range(analysis->breakdown->blame[rank], 29000, 31000);
    assert_says(analysis, "waiting for one rank or another to reach MPI_Send at app.c:11");
    analysis_free(analysis);
}

static void a_send_waits_for_its_receiver_only_if_it_was_still_there(UNUSED void **state) {
    struct builder *script = script_new(2);
    begin(script, 0);
    send_to(script, 1, 0, 10, 0, 5);
    send_to(script, 1, 0, 11, 10, 520);
    finalize(script, 600);
    begin(script, 1);
    receive_from(script, 0, 0, 20, 400, 401);
    receive_from(script, 0, 0, 21, 500, 520);
    finalize(script, 600);
    struct analysis *analysis = script_finish(script);
    assert_int_equal(analysis->breakdown->wait_count, 1);
    assert_wait(analysis, 0, WAIT_LATE_RECEIVER, 490, 1, 21);
    analysis_free(analysis);
}

static void a_large_send_waits_until_its_receiver_is_back_in_mpi(UNUSED void **state) {
    struct builder *script = script_new(2);
    begin(script, 0);
    call(script, "MPI_Send", 10, 100, 550);
    builder_complete(script, builder_send(script, WORLD, 1, 0, MIB));
    finalize(script, 600);
    begin(script, 1);
    call(script, "MPI_Irecv", 20, 10, 11);
    struct ticket ticket = builder_receive(script, WORLD, 0, 0);
    builder_call(
        script, 0,
        builder_site(script, "MPI_Wait", "app::Grid<double, ns::pair>::swap(int) const", NULL, 0),
        500, 550);
    builder_complete(script, ticket);
    finalize(script, 600);
    struct analysis *analysis = script_finish(script);
    assert_wait(analysis, 0, WAIT_LATE_RECEIVER, 400, 1, 0);
    assert_says(analysis, "waiting for rank 1 to reach MPI_Wait at Grid::swap. ");
    analysis_free(analysis);
}

static void who_waits_at_a_collective_depends_on_its_flow(UNUSED void **state) {
    static const struct {
        const char *function;
        int64_t idle[3];
    } cases[] = {
        {"MPI_Allreduce", {200, 100, 0}},
        {"MPI_Ibarrier", {200, 100, 0}},
        {"MPI_Bcast", {100, 100, 0}}, /* rank 1 is the root */
        {"MPI_Reduce", {100, 100, 0}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct builder *script = script_new(3);
        for (uint32_t rank = 0; rank < 3; rank++) {
            begin(script, rank);
            collective(script, cases[i].function, 1, 100 * (int64_t)rank, 210);
            finalize(script, 210);
        }
        struct analysis *analysis = script_finish(script);
        for (uint32_t rank = 0; rank < 3; rank++)
            assert_int_equal(analysis->breakdown->ranks[rank].idle, cases[i].idle[rank]);
        analysis_free(analysis);
    }
}

static void a_caller_in_an_anonymous_namespace_goes_by_its_own_name(UNUSED void **state) {
    struct builder *script = script_new(1);
    begin(script, 0);
    uint32_t site =
        builder_site(script, "MPI_Wait", "app::(anonymous namespace)::swap(int)", NULL, 0);
    builder_call(script, 0, site, 10, 500);
    finalize(script, 600);
    struct analysis *analysis = script_finish(script);
    assert_says(analysis, "MPI_Wait swap 1 ");
    analysis_free(analysis);
}

static void probes_and_polls_wait_as_receives_do(UNUSED void **state) {
    struct builder *script = script_new(2);
    begin(script, 0);
    call(script, "MPI_Probe", 10, 0, 301);
    builder_probe(script, WORLD, 1, 0);
    receive_from(script, 1, 0, 11, 301, 302);
    call(script, "MPI_Irecv", 12, 302, 303);
    struct ticket ticket = builder_receive(script, WORLD, 1, 0);
    builder_begin_call(script, 0, builder_site(script, "MPI_Test", "main", "/src/app.c", 13), 303);
    builder_end_call(script, 400, 20);
    builder_begin_call(script, 0, builder_site(script, "MPI_Test", "main", "/src/app.c", 13), 410);
    builder_end_call(script, 503, 30);
    call(script, "MPI_Test", 13, 504, 505);
    builder_complete(script, ticket);
    finalize(script, 505);
    begin(script, 1);
    send_to(script, 0, 0, 20, 300, 300);
    send_to(script, 0, 0, 21, 503, 503);
    finalize(script, 505);
    struct analysis *analysis = script_finish(script);
    assert_wait(analysis, 0, WAIT_LATE_SENDER, 300, 1, 20);
    assert_wait(analysis, 1, WAIT_LATE_SENDER, 190, 1, 21);
    assert_says(analysis, "MPI_Test 51 ");
    analysis_free(analysis);
}

static void one_stray_receive_leaves_the_rest_whole(UNUSED void **state) {
    for (int32_t stray_tag = 0; stray_tag < 2; stray_tag++) {
        struct builder *script = script_new(2);
        begin(script, 0);
        for (int64_t i = 0; i < 10; i++) {
            if (i != 3)
                send_to(script, 1, 0, 20, 100 * i + 50, 100 * i + 51);
        }
        send_to(script, 0, 9, 21, 1000, 1000);
        finalize(script, 1000);
        begin(script, 1);
        for (int64_t i = 0; i < 10; i++)
            receive_from(script, 0, i == 3 ? stray_tag : 0, i == 3 ? 11 : 10, 100 * i,
                         100 * i + 60);
        finalize(script, 1000);
        struct analysis *analysis = script_finish(script);
        assert_wait(analysis, 0, WAIT_LATE_SENDER, 450, 0, 20);
        assert_int_equal(analysis->timeline->largest_repair, 0);
        assert_says(analysis, "1 receive has no matching send: the one from rank 0 to rank 1");
        assert_says(analysis, "by MPI_Recv at app.c:11.");
        assert_says(analysis,
                    "1 message was never received: the one from rank 0 to rank 0 with tag 9");
        analysis_free(analysis);
    }
}

static void messages_that_could_only_arrive_before_they_left_are_parted(UNUSED void **state) {
    struct builder *script = script_new(2);
    for (int32_t rank = 0; rank < 2; rank++) {
        begin(script, (uint32_t)rank);
        receive_from(script, 1 - rank, 0, 10, 10, 20);
        send_to(script, 1 - rank, 0, 11, 30, 40);
        finalize(script, 50);
    }
    struct analysis *analysis = script_finish(script);
    assert_int_equal(analysis->breakdown->strays, 1);
    assert_int_equal(analysis->breakdown->unreceived, 1);
    analysis_free(analysis);
}

static void a_phase_within_itself_counts_once(UNUSED void **state) {
    struct builder *script = script_new(1);
    uint32_t solve = builder_phase(script, "solve\x1b[2J");
    begin(script, 0);
    builder_enter(script, 0, solve, 100);
    builder_enter(script, 0, solve, 200);
    call(script, "MPI_File_write", 10, 200, 300);
    builder_leave(script, 0, solve, 400);
    finalize(script, 500);
    struct analysis *analysis = script_finish(script);
    assert_int_equal(analysis->breakdown->total.io, 100);
    assert_says(analysis, "solve\\x1b[2J 2 80.0% 400 ns 400 ns 400 ns 25.0% 0.0%");
    analysis_free(analysis);
}

static void slow_small_messages_point_to_shared_cores(UNUSED void **state) {
    struct builder *script = script_new(2);
    begin(script, 0);
    send_to(script, 1, 0, 10, 1, 5000000);
    finalize(script, 5000000);
    begin(script, 1);
    receive_from(script, 0, 0, 20, 1, 5000000);
    finalize(script, 5000000);
    struct analysis *analysis = script_finish(script);
    assert_says(analysis, "share cores");
    analysis_free(analysis);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slow_small_messages_point_to_shared_cores),
        cmocka_unit_test(a_late_sender_is_blamed_and_is_on_the_critical_path),
        cmocka_unit_test(a_comparison_says_what_grew),
        cmocka_unit_test(blame_passes_through_ranks_that_were_only_waiting),
        cmocka_unit_test(ranks_that_take_turns_share_the_blame),
        cmocka_unit_test(a_send_waits_for_its_receiver_only_if_it_was_still_there),
        cmocka_unit_test(a_large_send_waits_until_its_receiver_is_back_in_mpi),
        cmocka_unit_test(who_waits_at_a_collective_depends_on_its_flow),
        cmocka_unit_test(a_caller_in_an_anonymous_namespace_goes_by_its_own_name),
        cmocka_unit_test(probes_and_polls_wait_as_receives_do),
        cmocka_unit_test(one_stray_receive_leaves_the_rest_whole),
        cmocka_unit_test(messages_that_could_only_arrive_before_they_left_are_parted),
        cmocka_unit_test(a_phase_within_itself_counts_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
