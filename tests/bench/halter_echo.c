/* For each count on stdin, has that many tasks echo their numbers on the farm in $HALTER_DIR, and
 * prints what they printed. */
#include <err.h>
#include <halter.h>
#include <stdio.h>
#include <stdlib.h>

static void run(halter_client *farm, long count) {
    halter_error error = {.message = "out of memory"};
    halter_job *job = halter_job_new(farm);
    for (long i = 0; job && i < count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%ld", i);
        halter_task_free(halter_job_add_command(job, (const char *[]){"echo", number, NULL}));
    }
    if (!job || halter_job_submit(job, &error) < 0)
        errx(1, "%s", error.message);
    for (halter_task *task; count > 0; count--) {
        const char *output = halter_job_next(job, HALTER_FOREVER, &task, &error) == HALTER_OK
                                 ? halter_task_stdout(task, NULL, &error)
                                 : NULL;
        if (!output)
            errx(1, "%s", error.message);
        fputs(output, stdout);
        halter_task_free(task);
    }
    halter_job_free(job);
}

int main(void) {
    halter_error error;
    halter_client *farm = halter_connect(NULL, &error);
    if (!farm)
        errx(1, "%s", error.message);
    for (char line[24]; fgets(line, sizeof line, stdin); fflush(stdout))
        run(farm, strtol(line, NULL, 10));
    halter_disconnect(farm);
    return 0;
}
