/* Calls, from both ends: this program is its own worker. */
#include "library.h"

#define MIB (1 << 20)

static int echo(halter_call *call) {
    size_t size;
    const void *input = halter_call_input(call, &size);
    if ((uintptr_t)input % _Alignof(max_align_t) != 0 || ((const char *)input)[size] != '\0')
        return halter_call_fail(call, "the input of call %u is awkward", halter_call_id(call));
    return halter_call_set_result(call, input, size);
}

static int shared(halter_call *call) {
    size_t size;
    const void *bytes = halter_call_shared(call, &size);
    return halter_call_set_result(call, bytes, size);
}

static int refuse(halter_call *call) {
    halter_call_log(call, "error: %d", 42);
    return halter_call_fail(call, "no %s", "luck");
}

/* The size is refused before the bytes are looked at. */
static int overdo(halter_call *call) {
    if (halter_call_send(call, "", MIB + 1) != HALTER_LIMIT)
        abort();
    halter_call_set_result(call, "", (size_t)1 << 31);
    return 0;
}

/* Sends back each message, until an empty one. */
static int parrot(halter_call *call) {
    const void *bytes;
    size_t size;
    int code;
    halter_call_progress(call, 12.5, "listening");
    while ((code = halter_call_receive(call, HALTER_FOREVER, &bytes, &size)) == HALTER_OK && size)
        halter_call_send(call, bytes, size);
    bool cancelled = code == HALTER_END && halter_call_cancelled(call);
    return halter_call_set_result(call, cancelled ? "cancelled" : "ended", cancelled ? 9 : 5);
}

/* Its first attempt fails. */
static int stammer(halter_call *call) {
    const void *bytes;
    char text[32];
    halter_call_receive(call, HALTER_FOREVER, &bytes, NULL);
    int size = snprintf(text, sizeof text, "%s %u", (const char *)bytes, halter_call_attempt(call));
    halter_call_send(call, text, (size_t)size);
    if (halter_call_receive(call, 1, &bytes, NULL) != HALTER_TIMEOUT)
        abort();
    return halter_call_attempt(call) == 1;
}

static int chatter(halter_call *call) {
    for (int i = 0; i < 5000; i++)
        halter_call_send(call, &i, sizeof i);
    return 0;
}

__attribute__((constructor)) static void serve(void) {
    static const halter_function functions[] = {
        {"echo", echo},     {"shared", shared},   {"refuse", refuse},   {"overdo", overdo},
        {"parrot", parrot}, {"stammer", stammer}, {"chatter", chatter}, {0}};
    halter_serve(&(halter_program){.functions = functions});
}

static char *noise(size_t size) {
    char *bytes = GOT(malloc(size));
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)(i * 2654435761U >> 13);
    return bytes;
}

static void expect_result(halter_task *task, const void *expected, size_t expected_size) {
    size_t size;
    const void *result = GOT(halter_task_result(task, &size, &error));
    assert_int_equal(size, expected_size);
    assert_true(memcmp(result, expected, size) == 0);
}

static void expect_message(halter_task *task, const void *expected, size_t expected_size) {
    const void *bytes;
    size_t size;
    OK(halter_task_receive(task, PATIENCE, &bytes, &size, &error));
    assert_int_equal(size, expected_size);
    assert_true(memcmp(bytes, expected, size) == 0);
}

static void expect_no_more(halter_task *task) {
    assert_int_equal(halter_task_receive(task, PATIENCE, &(const void *){0}, NULL, &error),
                     HALTER_END);
}

TEST(inputs_and_results_are_exact_at_every_size) {
    static const size_t sizes[] = {0, 1, 15, 16, 16384, 16385, 65536, 300000, 8 * MIB, 3};
    char *bytes = noise(8 * MIB);
    halter_job *job = halter_job_new(client);
    OK(halter_job_set_shared(job, bytes, MIB));
    OK(halter_job_set_host_calls(job, 0));
    OK(halter_job_set_host_memory(job, 0));
    OK(halter_job_set_host_idle(job, HALTER_FOREVER));
    halter_task *tasks[sizeof sizes / sizeof *sizes];
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        tasks[i] = GOT(halter_job_add_call(job, "echo", bytes, sizes[i]));
    halter_task *reader = halter_job_add_call(job, "shared", NULL, 0);
    halter_task *command = halter_job_add_command(job, COMMAND("pwd", "-P"));
    halter_task *refusal = halter_job_add_call(job, "refuse", NULL, 0);
    halter_task *excess = halter_job_add_call(job, "overdo", NULL, 0);
    OK(halter_job_submit(job, &error));
    REFUSED_NULL(halter_task_result(reader, NULL, &error), HALTER_BUSY, "no result yet");
    finish(job);

    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        expect_result(tasks[i], bytes, sizes[i]);
    expect_result(reader, bytes, MIB);
    assert_string_equal(halter_task_function(reader), "shared");
    assert_null(halter_task_function(command));
    char here[4096];
    assert_string_equal(output_of(command), strcat(GOT(getcwd(here, sizeof here - 1)), "\n"));
    REFUSED(halter_task_send(command, "", 0, &error), HALTER_INVALID, "only calls take messages");
    REFUSED_NULL(halter_task_result(refusal, NULL, &error), HALTER_NOT_FOUND, "failed: no luck");
    assert_string_equal(GOT(halter_task_log(refusal, NULL, &error)), "error: 42\n");
    REFUSED_NULL(halter_task_result(excess, NULL, &error), HALTER_NOT_FOUND, "the limit is 1 GiB");
    halter_job_free(job);
    free(bytes);
}

static void expect_mistake(halter_job *job, int code, const char *words) {
    REFUSED(halter_job_submit(job, &error), code, words);
    halter_job_free(job);
}

TEST(a_bad_call_is_refused_before_anything_is_sent) {
    halter_job *job = halter_job_new(client);
    assert_null(halter_job_add_call(job, "echo", "", 8 * MIB + 1));
    expect_mistake(job, HALTER_LIMIT, "at most 8 MiB");
    assert_null(halter_job_add_call(job = halter_job_new(client), NULL, NULL, 0));
    expect_mistake(job, HALTER_INVALID, "the name of a function");
    halter_job_set_worker(job = halter_job_new(client), "absent");
    expect_mistake(job, HALTER_NOT_FOUND, "worker program 'absent'");
    halter_job_set_worker(job = halter_job_new(client), "/etc/passwd");
    expect_mistake(job, HALTER_INVALID, "not executable");
    halter_job_add_library(job = halter_job_new(client), "/");
    expect_mistake(job, HALTER_INVALID, "not a file");
    halter_job_set_host_idle(job = halter_job_new(client), -2);
    expect_mistake(job, HALTER_INVALID, "negative");
}

TEST(a_retry_changes_the_limits_of_hosts_but_not_their_data) {
    start_farm(1);
    halter_job *job = halter_job_new(client);
    halter_task *first = halter_job_add_call(job, "refuse", NULL, 0);
    halter_task *second = halter_job_add_call(job, "refuse", NULL, 0);
    finish(job);
    assert_int_equal(halter_task_pid(first), halter_task_pid(second));

    halter_job *changes = halter_job_new(client);
    halter_job_set_shared(changes, "new", 3);
    REFUSED(halter_job_retry(job, NULL, changes, &error), HALTER_INVALID, "shared data");
    halter_job_free(changes);
    changes = halter_job_new(client);
    halter_job_set_worker(changes, "/bin/true");
    REFUSED(halter_job_retry(job, NULL, changes, &error), HALTER_INVALID, "worker program");
    halter_job_free(changes);

    changes = halter_job_new(client);
    halter_job_set_host_calls(changes, 1);
    assert_int_equal(halter_job_retry(job, NULL, changes, &error), 2);
    finish(job);
    assert_string_equal(halter_task_message(second), "no luck");
    assert_int_not_equal(halter_task_pid(first), halter_task_pid(second));
    halter_job_free(job);

    job = submit_array("0", COMMAND("false"));
    finish(job);
    REFUSED(halter_job_retry(job, NULL, changes, &error), HALTER_INVALID, "has no calls");
    halter_job_free(changes);
    halter_job_free(job);
}

TEST(messages_go_both_ways_through_a_restart) {
    char *bytes = noise(MIB + 1);
    halter_job *job = halter_job_new(client);
    halter_task *task = halter_job_add_call(job, "parrot", NULL, 0);
    OK(halter_job_submit(job, &error));
    OK(halter_task_send(task, "early", 5, &error));
    expect_message(task, "early", 5);
    REFUSED(halter_task_receive(task, 0, &(const void *){0}, NULL, &error), HALTER_TIMEOUT, "");
    REFUSED(halter_task_send(task, bytes, MIB + 1, &error), HALTER_LIMIT, "at most 1 MiB");
    OK(halter_task_send(task, bytes, MIB, &error));
    OK(halter_task_send(task, "behind", 6, &error));
    crash(coordinator_pid());
    expect_message(task, bytes, MIB);
    expect_message(task, "behind", 6);
    OK(halter_task_send(task, "after", 5, &error));
    OK(halter_task_send(task, NULL, 0, &error));
    expect_message(task, "after", 5);
    expect_no_more(task);
    expect_result(task, "ended", 5);
    assert_int_equal(halter_task_attempts(task), 1);
    assert_int_equal(halter_task_send(task, "late", 4, &error), HALTER_END);
    halter_job_free(job);
    free(bytes);
}

TEST(a_call_that_was_cancelled_as_it_waited_takes_no_message) {
    halter_job *job = halter_job_new(client);
    halter_job_set_agent(job, "absent");
    halter_task *task = halter_job_add_call(job, "parrot", NULL, 0);
    OK(halter_job_submit(job, &error));
    assert_true(halter_job_cancel(job, &error) >= 0);
    assert_int_equal(halter_task_send(task, "late", 4, &error), HALTER_END);
    halter_job_free(job);
}

TEST(each_attempt_gets_every_message) {
    halter_job *job = halter_job_new(client);
    halter_job_set_retries(job, 1);
    halter_task *task = halter_job_add_call(job, "stammer", NULL, 0);
    OK(halter_job_submit(job, &error));
    OK(halter_task_send(task, "try", 3, &error));
    expect_message(task, "try 1", 5);
    expect_message(task, "try 2", 5);
    expect_no_more(task);
    assert_int_equal(halter_task_state(task), HALTER_SUCCEEDED);
    halter_job_free(job);
}

TEST(events_steer_an_open_job) {
    halter_job *job = halter_job_new(client);
    halter_job_set_open(job, true);
    OK(halter_job_submit(job, &error));
    halter_task *talker = halter_job_add_call(job, "chatter", NULL, 0);
    halter_task *listener = NULL;
    OK(halter_job_submit(job, &error));
    int heard = 0;
    halter_event event;
    while (halter_job_event(job, PATIENCE, &event, &error) == HALTER_OK) {
        if (event.kind == HALTER_EVENT_MESSAGE) {
            assert_true(event.task == talker && event.message_size == sizeof heard);
            assert_int_equal(*(const int *)event.message, heard++);
        } else if (event.kind == HALTER_EVENT_FINISHED && event.task == talker) {
            assert_int_equal(heard, 5000);
            listener = halter_job_add_call(job, "parrot", NULL, 0);
            OK(halter_job_close(job, &error));
        } else if (event.kind == HALTER_EVENT_PROGRESS) {
            const char *activity;
            assert_true(halter_task_progress(listener, &activity) == 12.5);
            assert_string_equal(activity, "listening");
            OK(halter_job_cancel(job, &error));
        }
    }
    assert_int_equal(halter_task_state(GOT(listener)), HALTER_CANCELLED);
    expect_result(listener, "cancelled", 9);
    assert_int_equal(halter_task_pid(listener), halter_task_pid(talker));
    halter_job_free(job);
}
