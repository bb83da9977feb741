/* Submits a call of "weigh" and one of "share", and prints the job's id. Each argument turns on a
 * feature. Both calls read a number from the sent file "load", and "share" divides by it. */
#include <halter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For when libhalter is sanitized: this program is meant to crash, and to be traced. */
const char *__asan_default_options(void) {
    return "handle_sigfpe=0:detect_leaks=0";
}

static int read_load(void) {
    char text[16] = "";
    FILE *file = fopen("load", "r");
    if (!file || !fgets(text, sizeof text, file))
        exit(3);
    fclose(file);
    return (int)strtol(text, NULL, 10);
}

static int weigh(halter_call *call) {
    int load = read_load();
    FILE *file = fopen("weight", "w"); /* weighed */
    return !file || fprintf(file, "%d for %u", load, halter_call_id(call)) < 0 || fclose(file);
}

__attribute__((no_sanitize("undefined"))) static int share(halter_call *call) {
    int portion = 84 / (read_load() - 21);
    return halter_call_set_result(call, &portion, sizeof portion);
}

static void turn_on(halter_job *job, const char *feature) {
    if (strcmp(feature, "debug") == 0)
        halter_job_set_debug(job, true);
    else if (strcmp(feature, "java") == 0)
        halter_job_set_debugger(job, HALTER_DEBUGGER_JAVA);
    else if (strcmp(feature, "trace") == 0)
        halter_job_set_trace(job, true);
    else if (strcmp(feature, "open") == 0)
        halter_job_set_open(job, true);
    else if (strcmp(feature, "send") == 0)
        halter_job_add_send(job, "load");
    else
        halter_job_add_fetch(job, feature);
}

int main(int count, char **arguments) {
    static const halter_function functions[] = {{"weigh", weigh}, {"share", share}, {0}};
    halter_serve(&(halter_program){.functions = functions});

    halter_error error;
    halter_client *farm = halter_connect(NULL, &error);
    halter_job *job = halter_job_new(farm);
    for (int i = 1; i < count; i++)
        turn_on(job, arguments[i]);
    /* An open job is given its calls afterwards. */
    int code = halter_job_is_open(job) ? halter_job_submit(job, &error) : HALTER_OK;
    halter_job_add_call(job, "weigh", NULL, 0);
    halter_job_add_call(job, "share", NULL, 0);
    code = code ?: halter_job_submit(job, &error);
    if (code == HALTER_OK)
        printf("%ju\n", (uintmax_t)halter_job_id(job));
    else
        fprintf(stderr, "%s\n", error.message);
    halter_job_free(job);
    halter_disconnect(farm);
    return code != HALTER_OK;
}
