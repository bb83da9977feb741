/* usage: round_trip COUNT
 *
 * Runs `echo hello` and reads its output, by turns directly and through the farm in $HALTER_DIR.
 * Prints a line for each pair: the two times, in microseconds. */
#include <err.h>
#include <halter.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/clock.h"
#include "common/quantity.h"
#include "direct.h"

static const char *const command[] = {"echo", "hello", NULL};
static const char expected[] = "hello\n";

static void run_directly(void) {
    char output[2 * sizeof expected] = "";
    direct_run(command, output, sizeof output - 1);
    if (strcmp(output, expected) != 0)
        errx(1, "echo printed '%s'", output);
}

static void run_on(halter_client *farm) {
    halter_error error = {.message = "out of memory"};
    halter_job *job = halter_job_new(farm);
    halter_task *task = job ? halter_job_add_command(job, command) : NULL;
    if (!task || halter_job_submit(job, &error) < 0 ||
        halter_job_wait(job, MINUTE / MILLISECOND, &error) < 0)
        errx(1, "%s", error.message);
    const char *output = halter_task_stdout(task, NULL, &error);
    if (!output)
        errx(1, "%s", error.message);
    if (halter_task_state(task) != HALTER_SUCCEEDED || strcmp(output, expected) != 0)
        errx(1, "the task printed '%s'", output);
    halter_job_free(job);
}

int main(int count, char **arguments) {
    uint64_t pairs;
    if (count != 2 || !quantity_parse_count(arguments[1], UINT32_MAX, &pairs, NULL))
        errx(2, "usage: round_trip COUNT");
    halter_error error;
    halter_client *farm = halter_connect(NULL, &error);
    if (!farm)
        errx(1, "%s", error.message);
    while (pairs-- > 0) {
        int64_t start = clock_now();
        run_directly();
        int64_t middle = clock_now();
        run_on(farm);
        printf("%" PRId64 " %" PRId64 "\n", middle - start, clock_now() - middle);
    }
    halter_disconnect(farm);
    return 0;
}
