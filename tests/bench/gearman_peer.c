/* The work of empty_calls and of halter_echo, for a gearmand on loopback.
 *
 *     gearman_peer PORT          is a worker
 *     gearman_peer PORT COUNT    makes that many empty calls, and prints its seconds
 *     gearman_peer PORT echo     for each count on stdin, has that many tasks echo their numbers */
#include <err.h>
#include <libgearman/gearman.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "direct.h"

enum {
    WINDOW = 1000, /* how many the client has under way at once */
    NUMBER_SIZE = 24,
};

static gearman_return_t nothing(UNUSED gearman_job_st *job, UNUSED void *context) {
    return GEARMAN_SUCCESS;
}

static gearman_return_t echo(gearman_job_st *job, UNUSED void *context) {
    char output[NUMBER_SIZE];
    const char *command[] = {"echo", gearman_job_workload(job), NULL};
    return gearman_job_send_complete(job, output, direct_run(command, output, sizeof output));
}

static int work(in_port_t port) {
    gearman_worker_st *worker = gearman_worker_create(NULL);
    gearman_worker_add_server(worker, "127.0.0.1", port);
    gearman_worker_define_function(worker, "nothing", strlen("nothing"),
                                   gearman_function_create(nothing), 0, NULL);
    gearman_worker_define_function(worker, "echo", strlen("echo"), gearman_function_create(echo), 0,
                                   NULL);
    while (gearman_worker_work(worker) == GEARMAN_SUCCESS)
        continue;
    gearman_worker_free(worker);
    return EXIT_FAILURE;
}

static gearman_return_t on_complete(gearman_task_st *task) {
    ++*(long *)gearman_task_context(task);
    if (gearman_task_data_size(task) > 0)
        fwrite(gearman_task_data(task), 1, gearman_task_data_size(task), stdout);
    return GEARMAN_SUCCESS;
}

static void submit(gearman_client_st *client, const char *function, long count) {
    static char numbers[WINDOW][NUMBER_SIZE];
    bool is_echo = strcmp(function, "echo") == 0;
    long completed = 0;
    gearman_return_t code = GEARMAN_SUCCESS;
    for (long added = 1; added <= count && code == GEARMAN_SUCCESS; added++) {
        char *number = is_echo ? numbers[added % WINDOW] : NULL;
        size_t size = is_echo ? (size_t)snprintf(number, NUMBER_SIZE, "%ld", added - 1) + 1 : 0;
        gearman_client_add_task(client, NULL, &completed, function, NULL, number, size, &code);
        if (code == GEARMAN_SUCCESS && (added % WINDOW == 0 || added == count))
            code = gearman_client_run_tasks(client);
    }
    if (completed != count)
        errx(1, "%ld of %ld tasks completed: %s", completed, count, gearman_strerror(code));
}

int main(int count, char **arguments) {
    if (count < 2)
        errx(2, "usage: gearman_peer PORT [COUNT | echo]");
    in_port_t port = (in_port_t)strtol(arguments[1], NULL, 10);
    if (count == 2)
        return work(port);

    gearman_client_st *client = gearman_client_create(NULL);
    gearman_client_add_server(client, "127.0.0.1", port);
    gearman_client_add_options(client, GEARMAN_CLIENT_FREE_TASKS);
    gearman_client_set_complete_fn(client, on_complete);
    if (strcmp(arguments[2], "echo") == 0) {
        for (char line[NUMBER_SIZE]; fgets(line, sizeof line, stdin); fflush(stdout))
            submit(client, "echo", strtol(line, NULL, 10));
    } else {
        int64_t start = clock_now();
        submit(client, "nothing", strtol(arguments[2], NULL, 10));
        printf("%f\n", (double)(clock_now() - start) / SECOND);
    }
    gearman_client_free(client);
    return 0;
}
