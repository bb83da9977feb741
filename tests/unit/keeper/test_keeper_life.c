/* A keeper from task to task, and how it goes. */
#include "rig.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

#define SCATTERED_TREE                                                                             \
    "trap '' TERM HUP; setsid sh -c 'echo $$ > far; kill -STOP $$' & "                             \
    "head -c 100000 /dev/zero; echo $$ > first; sleep 99"

static void a_quick_task_is_one_piece_of_news(void **state) {
    struct rig *rig = *state;
    /* On a busy machine, any one of them may not be quick. */
    do {
        assert_true(rig->assignment < 500);
        rig_start(rig, (const char *[]){"echo", "hello", NULL});
        rig_finish(rig);
        assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
        assert_int_equal(rig->status.exit_code, 0);
        assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "hello\n");
        assert_false(rig->retiring);
    } while (rig->news_count > 1);
    assert_true(rig->status.pid > 0);
    assert_in_range(rig->status.started, clock_wall() - MINUTE, rig->status.ended);
    assert_false(exists("agent/1.stdout"));
}

static void a_start_behind_a_slow_task_is_given_back(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "echo $$ > first; exec sleep 99");
    pid_t first = rig_await_pid(rig, "first");
    AWAIT(rig, rig->status.state == WIRE__STATE__RUNNING);
    rig_shell(rig, "touch ran");
    AWAIT(rig, rig->news_count > 0);
    assert_int_equal(rig->status.state, WIRE__STATE__WAITING);

    rig->assignment--;
    kill(first, SIGKILL);
    rig_finish(rig);
    rig->assignment++;
    rig_shell(rig, "test ! -e ran");
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
}

static void a_task_inherits_nothing_from_its_keeper(void **state) {
    struct rig *rig = *state;
    rig_start(rig, (const char *[]){"grep", "^Sig[BI]", "/proc/self/status", NULL});
    rig_finish(rig);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT),
                        "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
    rig_shell(rig, "ls /proc/$$/fd; cat");
    rig_finish(rig);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "0\n1\n2\n");
}

static void a_limit_is_clamped_to_the_hard_one(void **state) {
    struct rig *rig = *state;
    assert_int_equal(prlimit(rig->keeper, RLIMIT_NOFILE, &(struct rlimit){100, 200}, NULL), 0);
    Wire__Limit limit = WIRE__LIMIT__INIT;
    limit.resource = WIRE__LIMIT__RESOURCE__OPEN_FILES;
    limit.value = UINT64_MAX;
    rig->start.limits = (Wire__Limit *[]){&limit};
    rig->start.n_limits = 1;
    rig_shell(rig, "ulimit -Sn");
    rig_finish(rig);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "200\n");
}

static void usage_covers_orphans_and_no_earlier_task(void **state) {
    struct rig *rig = *state;
    /* The orphan uses a second of CPU by the kernel's own count, and holds 32 MiB. */
    rig_shell(rig, "(ulimit -t 1; exec dd if=/dev/zero of=/dev/null bs=32M) & exit");
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
    int64_t busy = rig->status.user_time + rig->status.system_time;
    assert_true(busy > SECOND / 2);
    assert_true(rig->status.peak_memory >= 32 * MIB);

    rig_shell(rig, "exit");
    rig_finish(rig);
    assert_true(rig->status.user_time + rig->status.system_time < busy / 2);
    assert_in_range(rig->status.peak_memory, 1, 32 * MIB - 1);
}

static void a_command_for_an_earlier_assignment_is_ignored(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "exit");
    rig_finish(rig);
    RIG_ORDER(rig, KILL, kill);
    rig_shell(rig, "sleep 0.05");
    rig_send(rig, (Keeper__Command){.assignment = 1,
                                    .body_case = KEEPER__COMMAND__BODY_CANCEL,
                                    .cancel = &(Wire__Empty)WIRE__EMPTY__INIT});
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
}

static void a_keeper_that_has_grown_retires(void **state) {
    struct rig *rig = *state;
    size_t size = 32 * MIB;
    rig->start.environment = (ProtobufCBinaryData){size, must_allocate(size, 1)};
    memset(rig->start.environment.data, 'x', size - 1);
    rig_start(rig, (const char *[]){"true", NULL});
    free(rig->start.environment.data);
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__START);
    assert_contains(rig->message, "too long");
    assert_true(rig->retiring);
    assert_int_equal(rig_reap_keeper(rig), 0);
}

static pid_t start_scattered_tree(struct rig *rig) {
    rig_shell(rig, SCATTERED_TREE);
    pid_t far = rig_await_pid(rig, "far");
    AWAIT(rig, process_state(far) == 'T' && exists("first") && exists("agent/1.stdout"));
    return far;
}

static void a_closed_lifeline_leaves_no_process_and_no_file(void **state) {
    struct rig *rig = *state;
    pid_t far = start_scattered_tree(rig);
    file_close(&rig->socket);
    assert_int_equal(rig_reap_keeper(rig), 0);
    assert_int_equal(process_state(far), 0);
    assert_int_equal(process_state(rig_await_pid(rig, "first")), 0);
    assert_int_equal(rmdir("agent"), 0);
}

static void an_idle_keeper_leaves_the_last_spool_to_the_agent(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "head -c 100000 /dev/zero");
    rig_finish(rig);
    file_close(&rig->socket);
    assert_int_equal(rig_reap_keeper(rig), 0);
    assert_true(exists("agent/1.stdout"));
}

static void a_signalled_keeper_takes_its_tree_with_it(void **state) {
    struct rig *rig = *state;
    pid_t far = start_scattered_tree(rig);
    kill(rig->keeper, SIGTERM);
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__LOST);
    assert_true(rig->retiring);
    assert_int_equal(process_state(far), 0);
    assert_int_equal(rig_reap_keeper(rig), 0);
}

static void kill_ends_a_task_as_lost(void **state) {
    struct rig *rig = *state;
    pid_t far = start_scattered_tree(rig);
    RIG_ORDER(rig, KILL, kill);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__FAILED);
    assert_int_equal(rig->status.reason, WIRE__REASON__LOST);
    assert_int_equal(process_state(far), 0);
    assert_false(rig->retiring);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_quick_task_is_one_piece_of_news),
        rig_test(a_start_behind_a_slow_task_is_given_back),
        rig_test(a_task_inherits_nothing_from_its_keeper),
        rig_test(a_limit_is_clamped_to_the_hard_one),
        rig_test(usage_covers_orphans_and_no_earlier_task),
        rig_test(a_command_for_an_earlier_assignment_is_ignored),
        rig_test(a_keeper_that_has_grown_retires),
        rig_test(a_closed_lifeline_leaves_no_process_and_no_file),
        rig_test(an_idle_keeper_leaves_the_last_spool_to_the_agent),
        rig_test(a_signalled_keeper_takes_its_tree_with_it),
        rig_test(kill_ends_a_task_as_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
