/* Runs that are cut off: those that could never have gone on, and those that only look so. */
#include "script.h"

#include "common/macros.h"

#define LONG INT64_C(3000000000)

static void assert_stuck(struct builder *script, uint32_t count, const char *words) {
    struct analysis *analysis = script_finish(script);
    assert_says(analysis, words);
    assert_int_equal(analysis->hang->stuck_count, count);
    analysis_free(analysis);
}

static void a_cycle_is_named_without_those_that_hang_from_it(UNUSED void **state) {
    struct builder *script = script_new(4);
    const int32_t awaited[] = {2, 2, 3, 1};
    for (uint32_t rank = 0; rank < 4; rank++) {
        begin(script, rank);
        receive_from(script, awaited[rank], 7, 10, 5, NEVER_RETURNS);
        stop(script, LONG);
    }
    assert_stuck(script, 4,
                 "Findings - Deadlock, in the cycle 1 -> 2 -> 3 -> 1: rank 1 waits in MPI_Recv at "
                 "app.c:10 for rank 2 to send (tag 7); rank 2 waits");
}

static void sends_head_to_head_are_a_deadlock_only_once_they_have_lasted(UNUSED void **state) {
    for (uint32_t has_lasted = 0; has_lasted < 2; has_lasted++) {
        struct builder *script = script_new(2);
        for (uint32_t rank = 0; rank < 2; rank++) {
            begin(script, rank);
            send_to(script, 1 - (int32_t)rank, 0, 10, 5, NEVER_RETURNS);
            stop(script, has_lasted ? LONG : 10);
        }
        assert_stuck(script, 2 * has_lasted,
                     "[0] send to rank 1, tag 0, 8 bytes, posted at app.c:10");
    }
}

static void a_loop_of_tests_has_lasted_since_its_first(UNUSED void **state) {
    struct builder *script = script_new(1);
    begin(script, 0);
    call(script, "MPI_Irecv", 10, 1, 2);
    struct ticket ticket = builder_receive(script, WORLD, 0, 0);
    call(script, "MPI_Test", 11, 3, LONG - 20);
    call(script, "MPI_Test", 11, LONG - 10, NEVER_RETURNS);
    builder_await(script, ticket);
    stop(script, LONG);
    assert_stuck(script, 1, "0 -> 0: rank 0 waits in MPI_Test at app.c:11");
}

static void tests_with_work_between_them_have_not_lasted(UNUSED void **state) {
    struct builder *script = script_new(1);
    begin(script, 0);
    call(script, "MPI_Irecv", 10, 1, 2);
    struct ticket ticket = builder_receive(script, WORLD, 0, 0);
    for (int64_t time = 3; time < LONG - 20; time += LONG / 100)
        call(script, "MPI_Test", 11, time, time + 10);
    call(script, "MPI_Test", 11, LONG - 10, NEVER_RETURNS);
    builder_await(script, ticket);
    stop(script, LONG);
    assert_stuck(script, 0, "in MPI_Test at app.c:11");
}

static void a_brief_look_at_a_request_is_no_deadlock(UNUSED void **state) {
    struct builder *script = script_new(1);
    begin(script, 0);
    call(script, "MPI_Irecv", 10, 1, 2);
    struct ticket ticket = builder_receive(script, WORLD, 0, 0);
    call(script, "MPI_Request_get_status", 11, LONG - 10, NEVER_RETURNS);
    builder_await(script, ticket);
    stop(script, LONG);
    assert_stuck(script, 0, "in MPI_Request_get_status at app.c:11");
}

static void a_message_on_its_way_is_no_deadlock(UNUSED void **state) {
    const int32_t sources[] = {1, TIMELINE_ANY};
    for (size_t i = 0; i < 4; i++) {
        struct builder *script = script_new(2);
        begin(script, 0);
        receive_from(script, sources[i % 2], i / 2 ? TIMELINE_ANY : 3, 10, 5, NEVER_RETURNS);
        stop(script, LONG);
        begin(script, 1);
        send_to(script, 0, 3, 20, 1, 2);
        receive_from(script, 0, 0, 21, 5, NEVER_RETURNS);
        stop(script, LONG);
        assert_stuck(script, 0, "rank 0 is holding up rank 1");
    }
}

static void a_wildcard_is_stuck_only_if_everyone_is(UNUSED void **state) {
    for (uint32_t is_stuck = 0; is_stuck < 2; is_stuck++) {
        struct builder *script = script_new(3);
        begin(script, 0);
        receive_from(script, TIMELINE_ANY, 0, 10, 5, NEVER_RETURNS);
        stop(script, LONG);
        for (uint32_t rank = 1; rank < 3; rank++) {
            begin(script, rank);
            if (rank == 1 || is_stuck)
                receive_from(script, 0, 0, 20, 5, NEVER_RETURNS);
            stop(script, LONG);
        }
        assert_stuck(script, 3 * is_stuck, "waiting for any rank to send (tag 0)");
    }
}

static void a_buffered_send_does_not_hold_a_wait_for_all(UNUSED void **state) {
    struct builder *script = script_new(3);
    begin(script, 0);
    call(script, "MPI_Isend", 10, 1, 2);
    struct ticket sending = builder_send(script, WORLD, 1, 0, 8);
    call(script, "MPI_Irecv", 11, 2, 3);
    struct ticket receiving = builder_receive(script, WORLD, 2, 0);
    call(script, "MPI_Waitall", 12, 3, NEVER_RETURNS);
    builder_await(script, sending);
    builder_await(script, receiving);
    stop(script, LONG);
    begin(script, 1);
    receive_from(script, 0, 1, 20, 5, NEVER_RETURNS);
    stop(script, LONG);
    begin(script, 2);
    stop(script, LONG);
    assert_stuck(script, 0, "rank 2 is holding up ranks 0-1");
}

static void a_barrier_is_held_by_the_rank_that_is_elsewhere(UNUSED void **state) {
    struct builder *script = script_new(20);
    for (uint32_t rank = 0; rank < 20; rank++) {
        begin(script, rank);
        collective(script, "MPI_Barrier", TIMELINE_ANY, 1, 2);
        collective(script, rank == 13 ? "MPI_Allreduce" : "MPI_Barrier", TIMELINE_ANY, 5,
                   NEVER_RETURNS);
        stop(script, LONG);
    }
    assert_stuck(
        script, 20,
        "0 -> 13 -> 0: rank 0 waits in MPI_Barrier at app.c:50 for rank 13 to join; rank 13 "
        "waits in MPI_Allreduce at app.c:50 for rank 0 to join. 18 more ranks are stuck too.");
}

static void a_rank_in_finalize_will_never_send(UNUSED void **state) {
    struct builder *script = script_new(2);
    begin(script, 0);
    call(script, "MPI_Finalize", 99, 5, NEVER_RETURNS);
    stop(script, LONG);
    begin(script, 1);
    receive_from(script, 0, 0, 20, 5, NEVER_RETURNS);
    stop(script, LONG);
    assert_stuck(script, 1,
                 "for rank 0 to send (tag 0), but rank 0 has already reached MPI_Finalize.");
}

static void a_thread_outside_mpi_may_yet_send(UNUSED void **state) {
    struct builder *script = script_new(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        begin(script, rank);
        builder_call(script, 1, builder_site(script, "MPI_Recv", NULL, NULL, 0), 5, NEVER_RETURNS);
        builder_complete(script, builder_receive(script, WORLD, 1 - (int32_t)rank, 0));
        stop(script, LONG);
    }
    assert_stuck(script, 0, "[0] in MPI_Recv for 3.00 s, waiting for rank 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_is_named_without_those_that_hang_from_it),
        cmocka_unit_test(sends_head_to_head_are_a_deadlock_only_once_they_have_lasted),
        cmocka_unit_test(a_loop_of_tests_has_lasted_since_its_first),
        cmocka_unit_test(tests_with_work_between_them_have_not_lasted),
        cmocka_unit_test(a_brief_look_at_a_request_is_no_deadlock),
        cmocka_unit_test(a_message_on_its_way_is_no_deadlock),
        cmocka_unit_test(a_wildcard_is_stuck_only_if_everyone_is),
        cmocka_unit_test(a_buffered_send_does_not_hold_a_wait_for_all),
        cmocka_unit_test(a_barrier_is_held_by_the_rank_that_is_elsewhere),
        cmocka_unit_test(a_rank_in_finalize_will_never_send),
        cmocka_unit_test(a_thread_outside_mpi_may_yet_send),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
