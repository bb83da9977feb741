/* calls [--OPTION=VALUE]... [COUNT*]FUNCTION[:INPUT]...
 *
 * Submits calls of the functions below, prints the job's id, and leaves the rest to `halter`.
 * Hosts note their set-up and tear-down in the file $DIARY, and `count` notes each start there. */
#include <fcntl.h>
#include <halter.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For when libhalter is sanitized: this program is meant to crash, and to be traced. */
const char *
__asan_default_options(void) { // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp):
                               // the sanitizer's name for it
    return "handle_segv=0:detect_leaks=0";
}

static void note(const char *event, long number) {
    int diary = getenv("DIARY") ? open(getenv("DIARY"), O_WRONLY | O_APPEND | O_CREAT, 0600) : -1;
    dprintf(diary, "%s %ld\n", event, number);
    close(diary);
}

static int set_up(const void *shared, size_t size) {
    note("up", getpid());
    return size == 4 && memcmp(shared, "fail", 4) == 0 ? 7 : 0;
}

static void tear_down(void) {
    note("down", getpid());
    if (getenv("FAREWELL")) {
        fputs(getenv("FAREWELL"), stderr);
        raise(SIGUSR1);
    }
}

static const char *input(halter_call *call) {
    return halter_call_input(call, NULL);
}

static int answer(halter_call *call, const char *text) {
    return halter_call_set_result(call, text, strlen(text));
}

static int count(halter_call *call) {
    char text[32];
    note("start", halter_call_id(call));
    snprintf(text, sizeof text, "%s\n", getenv("HALTER_TASK"));
    return answer(call, text);
}

static int shared(halter_call *call) {
    size_t size;
    const void *bytes = halter_call_shared(call, &size);
    return halter_call_set_result(call, bytes, size);
}

static int print(halter_call *call) {
    printf("out %u", halter_call_id(call));
    fprintf(stderr, "err %u", halter_call_id(call));
    return 0;
}

static int logs(halter_call *call) {
    halter_call_log(call, "warning: %u", halter_call_id(call));
    return 0;
}

static int shell(halter_call *call) {
    return system(input(call)) != 0;
}

static int refuse(halter_call *call) {
    return halter_call_fail(call, "no such %s", input(call));
}

static int give(halter_call *call) {
    return atoi(input(call));
}

__attribute__((no_sanitize("undefined"))) static int crash(halter_call *call) {
    volatile int *nowhere = NULL;
    int id = (int)halter_call_id(call);
    printf("before %d", id);
    return *nowhere + id;
}

static int quit(halter_call *call) {
    printf("bye");
    exit(atoi(input(call)));
}

static int flood(halter_call *call) {
    for (;;)
        fputs(input(call), stdout);
    return 0;
}

static int grow(halter_call *call) {
    static char **kept;
    size_t size = (size_t)atoi(input(call)) << 20;
    char **block = memset(malloc(size), 1, size);
    *block = (char *)kept;
    kept = block;
    return 0;
}

/* Waits for the file that the input names. */
static int await(halter_call *call) {
    halter_call_progress(call, 40, "waiting");
    while (access(input(call), F_OK) != 0 && !halter_call_cancelled(call))
        poll(NULL, 0, 5);
    return answer(call, halter_call_cancelled(call) ? "cancelled" : "done");
}

static int hang(halter_call *call) {
    printf("stuck %u", halter_call_id(call));
    note("stuck", halter_call_id(call));
    for (;;)
        pause();
    return 0;
}

static int garble(halter_call *call) {
    (void)call;
    return write(40, "not a letter", 12) != 12;
}

#ifdef WITH_LIBRARY
const char *library_greeting(void);
#else
#define library_greeting() "no library"
#endif

static int greet(halter_call *call) {
    return answer(call, library_greeting());
}

static void set_option(halter_job *job, const char *name, const char *value) {
    long number = atol(value);
    if (strcmp(name, "shared") == 0)
        halter_job_set_shared(job, value, strlen(value));
    else if (strcmp(name, "worker") == 0)
        halter_job_set_worker(job, value);
    else if (strcmp(name, "library") == 0)
        halter_job_add_library(job, value);
    else if (strcmp(name, "host-calls") == 0)
        halter_job_set_host_calls(job, (uint64_t)number);
    else if (strcmp(name, "host-memory") == 0)
        halter_job_set_host_memory(job, (uint64_t)number << 20);
    else if (strcmp(name, "host-idle") == 0)
        halter_job_set_host_idle(job, number);
    else if (strcmp(name, "memory") == 0)
        halter_job_set_memory(job, (uint64_t)number << 20);
    else if (strcmp(name, "gpus") == 0)
        halter_job_set_gpus(job, (unsigned)number);
    else if (strcmp(name, "timeout") == 0)
        halter_job_set_timeout(job, number);
    else if (strcmp(name, "max-output") == 0)
        halter_job_set_max_output(job, (uint64_t)number);
    else if (strcmp(name, "open") == 0)
        halter_job_set_open(job, true);
    else if (strcmp(name, "debug") == 0)
        halter_job_set_debug(job, true);
    else if (strcmp(name, "profile") == 0)
        halter_job_set_profile(job, true);
    else if (strcmp(name, "trace") == 0)
        halter_job_set_on_crash(job, HALTER_ON_CRASH_TRACE);
    else if (strcmp(name, "hold") == 0)
        halter_job_set_on_crash(job, HALTER_ON_CRASH_HOLD);
    else
        abort();
}

static void add_calls(halter_job *job, char *word) {
    long times = strtol(word, &word, 10);
    word += *word == '*';
    const char *function = strsep(&word, ":");
    do
        halter_job_add_call(job, function, word, word ? strlen(word) : 0);
    while (--times > 0);
}

int main(int argc, char **argv) {
    static const halter_function functions[] = {
        {"count", count}, {"shared", shared}, {"print", print},   {"logs", logs},
        {"shell", shell}, {"refuse", refuse}, {"give", give},     {"crash", crash},
        {"quit", quit},   {"flood", flood},   {"grow", grow},     {"await", await},
        {"hang", hang},   {"greet", greet},   {"garble", garble}, {0}};
    if (!getenv("FORGET_TO_SERVE"))
        halter_serve(&(halter_program){functions, set_up, tear_down});

    halter_error error;
    halter_client *farm = halter_connect(NULL, &error);
    halter_job *job = halter_job_new(farm);
    for (int i = 1; farm && i < argc; i++) {
        char *value = argv[i] + 2;
        const char *name = strncmp(argv[i], "--", 2) == 0 ? strsep(&value, "=") : NULL;
        if (name)
            set_option(job, name, value ? value : "");
        else
            add_calls(job, argv[i]);
    }
    bool submitted = farm && halter_job_submit(job, &error) == HALTER_OK;
    if (submitted)
        printf("%ju\n", (uintmax_t)halter_job_id(job));
    else
        fprintf(stderr, "%s\n", error.message);
    halter_job_free(job);
    halter_disconnect(farm);
    return !submitted;
}
