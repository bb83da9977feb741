/* A keeper's output when the agent, or the disk, does not keep up. */
#include "rig.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "agent/keeper/output/spool.h"

/* Lines of nine bytes, so that no two turns of the ring are alike. */
#define LINE "01234567\n"
#define LINES(size) "yes 01234567 | head -c " #size

/* Checks stdout from `offset` to what has been announced, as the agent would read it. */
static uint64_t check_lines(struct rig *rig, uint64_t offset) {
    static char expected[64 * KIB + sizeof LINE];
    static char actual[64 * KIB];
    for (size_t i = 0; !expected[sizeof expected - 1]; i++)
        expected[i] = LINE[i % strlen(LINE)];

    int spool = open("agent/1.stdout", O_RDONLY);
    while (offset < rig->sizes[WIRE__CHANNEL__STDOUT]) {
        size_t size = MIN(rig->sizes[WIRE__CHANNEL__STDOUT] - offset, sizeof actual);
        size = MIN(size, SPOOL_CAPACITY - spool_position(offset));
        assert_int_equal(pread(spool, actual, size, (off_t)spool_position(offset)), size);
        assert_true(memcmp(actual, expected + offset % strlen(LINE), size) == 0);
        offset += size;
    }
    close(spool);
    return offset;
}

static void send_drained(struct rig *rig, uint64_t offset) {
    Keeper__Drained drained = KEEPER__DRAINED__INIT;
    drained.offset = offset;
    RIG_SEND(rig, DRAINED, drained, &drained);
}

static void a_full_ring_blocks_the_task_and_pauses_its_time_limit(void **state) {
    struct rig *rig = *state;
    rig->start.timeout = 3 * SECOND;
    rig_shell(rig, LINES(70000000) "; touch finished");
    AWAIT(rig, rig->sizes[WIRE__CHANNEL__STDOUT] >= SPOOL_CAPACITY);
    rig_idle(rig, rig->start.timeout);
    assert_int_equal(rig->sizes[WIRE__CHANNEL__STDOUT], SPOOL_CAPACITY);
    assert_false(exists("finished"));

    uint64_t checked = check_lines(rig, LIMIT_INLINE_OUTPUT);
    send_drained(rig, checked);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
    assert_int_equal(check_lines(rig, checked), 70000000);
}

static void the_end_waits_for_room_unless_the_task_is_killed(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "echo $$ > pid; head -c 67108865 /dev/zero");
    pid_t pid = rig_await_pid(rig, "pid");
    AWAIT(rig, process_state(pid) == 0);
    rig_idle(rig, 100 * MILLISECOND);
    assert_false(state_has_ended(rig->status.state));
    RIG_ORDER(rig, KILL, kill);
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__LOST);
    assert_int_equal(rig->sizes[WIRE__CHANNEL__STDOUT], SPOOL_CAPACITY);
}

static void limit_file_size(struct rig *rig, rlim_t size) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = MIN(size, limit.rlim_max);
    assert_int_equal(prlimit(rig->keeper, RLIMIT_FSIZE, &limit, NULL), 0);
}

static void a_failing_spool_loses_nothing(void **state) {
    struct rig *rig = *state;
    limit_file_size(rig, 100001);
    rig_shell(rig, LINES(1000000) "; until [ -e go ]; do sleep 0.01; done");
    AWAIT(rig, rig->trouble[0]);
    assert_contains(rig->trouble, "/agent: File too large");
    assert_int_equal(rig->sizes[WIRE__CHANNEL__STDOUT], LIMIT_INLINE_OUTPUT + 100001);

    limit_file_size(rig, RLIM_INFINITY);
    AWAIT(rig, !rig->trouble[0]);
    touch("go");
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
    assert_int_equal(check_lines(rig, LIMIT_INLINE_OUTPUT), 1000000);
}

static void a_spool_that_cannot_be_made_holds_back_the_end(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "mv agent away; " LINES(20000));
    AWAIT(rig, rig->trouble[0]);
    assert_int_equal(rename("away", "agent"), 0);
    rig_finish(rig);
    assert_string_equal(rig->trouble, "");
    assert_int_equal(check_lines(rig, LIMIT_INLINE_OUTPUT), 20000);
}

static void the_log_has_a_limit_of_its_own(void **state) {
    struct rig *rig = *state;
    rig->start.max_output = 10;
    rig_shell(rig, "truncate -s 65M \"$HALTER_LOG\"; sleep 99");
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__OUTPUT_LIMIT);
    assert_string_equal(rig->message, "its log passed the limit of 64 MiB");
    assert_int_equal(rig->sizes[WIRE__CHANNEL__LOG], LIMIT_LOG);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_full_ring_blocks_the_task_and_pauses_its_time_limit),
        rig_test(the_end_waits_for_room_unless_the_task_is_killed),
        rig_test(a_failing_spool_loses_nothing),
        rig_test(a_spool_that_cannot_be_made_holds_back_the_end),
        rig_test(the_log_has_a_limit_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
