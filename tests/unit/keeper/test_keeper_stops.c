/* Halting, freezing and lending, alone and together. */
#include "rig.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/file.h"

#define UNTIL_GO "until [ -e go ]; do sleep 0.01; done"

/* A shell that is waiting for the child of a vfork cannot stop, but neither can it run. */
static bool is_still(pid_t pid) {
    return process_state(pid) == 'T' || process_state(pid) == 't' || process_state(pid) == 'D';
}

static pid_t tracer_of(pid_t pid) {
    struct procfs_status status;
    assert_true(procfs_status(pid, &status));
    return status.tracer;
}

static pid_t start_halted(struct rig *rig, const char *const *arguments) {
    rig->start.halted = true;
    rig_start(rig, arguments);
    AWAIT(rig, rig->status.state == WIRE__STATE__HALTED);
    return (pid_t)rig->status.pid;
}

static void reclaim(struct rig *rig, bool release) {
    Keeper__Reclaim body = KEEPER__RECLAIM__INIT;
    body.release = release;
    RIG_SEND(rig, RECLAIM, reclaim, &body);
}

/* ---- The real gdbserver, spoken to directly */

struct debugger {
    pid_t pid;
    int socket;
};

static void debugger_send(const struct debugger *debugger, const char *packet) {
    uint8_t sum = 0;
    for (const char *c = packet; *c; c++)
        sum += (uint8_t)*c;
    assert_true(dprintf(debugger->socket, "$%s#%02x", packet, sum) > 0);
}

/* Returns the first letter of the reply. */
static char debugger_ask(const struct debugger *debugger, const char *packet) {
    debugger_send(debugger, packet);
    char first = 0;
    for (char c = 0, previous = 0; c != '#'; previous = c) {
        assert_int_equal(read(debugger->socket, &c, 1), 1);
        if (previous == '$')
            first = c;
    }
    assert_true(file_write(debugger->socket, "+", 1));
    return first;
}

/* Leaves the process stopped by the debugger alone, with no signal pending. */
static struct debugger lend(struct rig *rig, pid_t pid) {
    char number[16];
    snprintf(number, sizeof number, "%d", pid);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    struct debugger debugger = {fork(), ends[0]};
    if (debugger.pid == 0) {
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        if (freopen("gdbserver.log", "w", stderr))
            execlp("gdbserver", "gdbserver", "--once", "--attach", "-", number, NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    RIG_SEND(rig, LEND, lend, (uint32_t)debugger.pid);
    assert_int_equal(debugger_ask(&debugger, "?"), 'T');
    kill(pid, SIGCONT);
    assert_int_equal(debugger_ask(&debugger, "c"), 'T');
    return debugger;
}

static void debugger_reap(struct rig *rig, struct debugger *debugger) {
    file_close(&debugger->socket);
    AWAIT(rig, waitpid(debugger->pid, NULL, WNOHANG) == debugger->pid);
}

static void hand_back(struct rig *rig, struct debugger *debugger, pid_t pid, bool release) {
    kill(pid, SIGSTOP);
    assert_int_equal(debugger_ask(debugger, "D"), 'O');
    debugger_reap(rig, debugger);
    AWAIT(rig, process_state(pid) == 'T');
    reclaim(rig, release);
}

/* ---- Halting */

static void a_halted_task_is_untraced_and_its_time_limit_waits(void **state) {
    struct rig *rig = *state;
    rig->start.timeout = 100 * MILLISECOND;
    pid_t pid = start_halted(rig, (const char *[]){"sleep", "99", NULL});
    assert_int_equal(process_state(pid), 'T');
    assert_int_equal(tracer_of(pid), 0);
    rig_idle(rig, 2 * rig->start.timeout);
    assert_int_equal(process_state(pid), 'T');
    int64_t released = clock_now();
    RIG_ORDER(rig, RELEASE, release);
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__TIMEOUT);
    assert_true(clock_now() - released >= rig->start.timeout);
}

static void a_halted_task_is_cancelled_without_running(void **state) {
    struct rig *rig = *state;
    start_halted(rig, (const char *[]){"touch", "ran", NULL});
    RIG_ORDER(rig, CANCEL, cancel);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__CANCELLED);
    assert_int_equal(rig->status.signal, SIGKILL);
    assert_false(exists("ran"));
}

/* ---- The lease */

static void a_passed_lease_freezes_the_tree_until_a_later_one(void **state) {
    struct rig *rig = *state;
    /* Its clock runs only while it is frozen, and once all has been seen. */
    rig->start.timeout = 100 * MILLISECOND;
    rig->start.clock_stopped = true;
    rig_shell(rig, "sh -c 'echo $$ > stopped; kill -STOP $$' & "
                   "setsid sh -c 'echo $$ > far; exec sleep 99' & echo $$ > first; wait");
    pid_t stopped = rig_await_pid(rig, "stopped");
    pid_t far = rig_await_pid(rig, "far");
    pid_t first = rig_await_pid(rig, "first");
    AWAIT(rig, process_state(stopped) == 'T');

    RIG_SEND(rig, LEASE, lease, clock_now() + 20 * MILLISECOND);
    AWAIT(rig, process_state(far) == 'T' && process_state(first) == 'T');
    RIG_SEND(rig, CLOCK_STOPPED, clock_stopped, false);
    rig_idle(rig, 2 * rig->start.timeout);
    assert_false(state_has_ended(rig->status.state));

    RIG_SEND(rig, CLOCK_STOPPED, clock_stopped, true);
    RIG_SEND(rig, LEASE, lease, NEVER);
    AWAIT(rig, process_state(far) == 'S' && process_state(first) == 'S');
    assert_int_equal(process_state(stopped), 'T');
    RIG_SEND(rig, CLOCK_STOPPED, clock_stopped, false);
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__TIMEOUT);
}

static void the_lease_holds_while_the_agent_reads_nothing(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "echo $$ > first; " UNTIL_GO "; while :; do echo chatter; done");
    pid_t first = rig_await_pid(rig, "first");
    int socket = rig->socket;
    RIG_SEND(rig, LEASE, lease, clock_now() + 200 * MILLISECOND);
    rig->socket = -1;
    touch("go");
    AWAIT(rig, is_still(first));
    rig->socket = socket;
}

static void a_task_does_not_start_on_a_passed_lease(void **state) {
    struct rig *rig = *state;
    rig->start.lease = clock_now();
    rig_shell(rig, "touch ran");
    rig_idle(rig, 50 * MILLISECOND);
    RIG_ORDER(rig, CANCEL, cancel);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__CANCELLED);
    assert_int_equal(rig->status.started, 0);

    rig_shell(rig, "test ! -e ran");
    RIG_SEND(rig, LEASE, lease, NEVER);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
}

static void a_frozen_task_is_cancelled_without_running(void **state) {
    struct rig *rig = *state;
    rig_shell(rig, "trap 'echo ran' TERM; sleep 99 & echo $$ > first; wait");
    pid_t first = rig_await_pid(rig, "first");
    RIG_SEND(rig, LEASE, lease, clock_now());
    AWAIT(rig, process_state(first) == 'T');
    RIG_ORDER(rig, CANCEL, cancel);
    rig_finish(rig);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "");
}

static void a_task_runs_only_when_no_reason_to_stop_is_left(void **state) {
    struct rig *rig = *state;
    pid_t pid = start_halted(rig, (const char *[]){"true", NULL});
    RIG_SEND(rig, LEASE, lease, clock_now());
    rig_idle(rig, 20 * MILLISECOND);
    RIG_SEND(rig, LEASE, lease, NEVER);
    rig_idle(rig, 20 * MILLISECOND);
    assert_int_equal(process_state(pid), 'T');

    RIG_SEND(rig, LEASE, lease, clock_now());
    RIG_ORDER(rig, RELEASE, release);
    AWAIT(rig, rig->status.state != WIRE__STATE__HALTED);
    rig_idle(rig, 20 * MILLISECOND);
    assert_int_equal(process_state(pid), 'T');
    RIG_SEND(rig, LEASE, lease, NEVER);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__SUCCEEDED);
}

static void a_watched_task_freezes_and_is_still_watched(void **state) {
    struct rig *rig = *state;
    rig_start(rig, (const char *[]){SUBJECT_PATH, NULL});
    pid_t pid = rig_await_pid(rig, "subject");
    assert_int_equal(tracer_of(pid), rig->keeper);
    RIG_SEND(rig, LEASE, lease, clock_now());
    AWAIT(rig, process_state(pid) == 't');
    touch("go");
    rig_idle(rig, 100 * MILLISECOND);
    assert_int_equal(process_state(pid), 't');
    RIG_SEND(rig, LEASE, lease, NEVER);
    rig_finish(rig);
    assert_int_equal(rig->status.signal, SIGABRT);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "buffered");
}

/* ---- Lending */

static void a_lent_task_ends_with_its_own_status(void **state) {
    struct rig *rig = *state;
    pid_t pid = start_halted(rig, (const char *[]){"sh", "-c", "echo $(echo out); exit 7", NULL});
    struct debugger debugger = lend(rig, pid);
    while (debugger_ask(&debugger, "c") == 'T') {
        rig_hear(rig);
        assert_int_not_equal(rig->status.state, WIRE__STATE__RUNNING);
    }
    debugger_reap(rig, &debugger);
    rig_finish(rig);
    assert_int_equal(rig->status.reason, WIRE__REASON__EXIT);
    assert_int_equal(rig->status.exit_code, 7);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "out\n");
}

static void a_task_that_is_handed_back_is_halted_or_watched_again(void **state) {
    struct rig *rig = *state;
    touch("go");
    pid_t pid = start_halted(rig, (const char *[]){SUBJECT_PATH, NULL});
    struct debugger debugger = lend(rig, pid);
    hand_back(rig, &debugger, pid, false);
    rig_idle(rig, 50 * MILLISECOND);
    assert_int_equal(rig->status.state, WIRE__STATE__HALTED);
    assert_int_equal(process_state(pid), 'T');

    debugger = lend(rig, pid);
    hand_back(rig, &debugger, pid, true);
    rig_finish(rig);
    assert_int_equal(rig->status.signal, SIGABRT);
    assert_string_equal(rig_text(rig, WIRE__CHANNEL__STDOUT), "buffered");
}

static void freezing_stops_a_lent_task_and_its_debugger(void **state) {
    struct rig *rig = *state;
    pid_t pid = start_halted(rig, (const char *[]){SUBJECT_PATH, NULL});
    struct debugger debugger = lend(rig, pid);
    debugger_send(&debugger, "c");
    rig_await_pid(rig, "subject");
    RIG_SEND(rig, LEASE, lease, clock_now());
    AWAIT(rig, process_state(pid) == 't' && process_state(debugger.pid) == 'T');
    RIG_SEND(rig, LEASE, lease, NEVER);
    AWAIT(rig, process_state(debugger.pid) != 'T');

    RIG_SEND(rig, LEASE, lease, clock_now());
    AWAIT(rig, process_state(debugger.pid) == 'T');
    RIG_ORDER(rig, KILL, kill);
    rig_finish(rig);
    assert_int_equal(process_state(pid), 0);
    debugger_reap(rig, &debugger);
}

static void a_debugger_cannot_hold_up_a_cancel(void **state) {
    struct rig *rig = *state;
    pid_t pid = start_halted(rig, (const char *[]){"true", NULL});
    struct debugger debugger = lend(rig, pid);
    kill(debugger.pid, SIGSTOP);
    RIG_ORDER(rig, CANCEL, cancel);
    rig_finish(rig);
    assert_int_equal(rig->status.state, WIRE__STATE__CANCELLED);
    debugger_reap(rig, &debugger);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        rig_test(a_halted_task_is_untraced_and_its_time_limit_waits),
        rig_test(a_halted_task_is_cancelled_without_running),
        rig_test(a_passed_lease_freezes_the_tree_until_a_later_one),
        rig_test(the_lease_holds_while_the_agent_reads_nothing),
        rig_test(a_task_does_not_start_on_a_passed_lease),
        rig_test(a_frozen_task_is_cancelled_without_running),
        rig_test(a_task_runs_only_when_no_reason_to_stop_is_left),
        rig_test(a_watched_task_freezes_and_is_still_watched),
        rig_test(a_lent_task_ends_with_its_own_status),
        rig_test(a_task_that_is_handed_back_is_halted_or_watched_again),
        rig_test(freezing_stops_a_lent_task_and_its_debugger),
        rig_test(a_debugger_cannot_hold_up_a_cancel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
