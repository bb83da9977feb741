/* Connects on a thread that then ends, and goes on to run a job with that client. */
#include <halter.h>
#include <pthread.h>
#include <stdio.h>

static void *log_in(void *host) {
    return halter_connect_with(&(halter_connect_options){.ssh = host}, NULL);
}

int main(int count, char **arguments) {
    pthread_t thread;
    void *client = NULL;
    if (count != 2 || pthread_create(&thread, NULL, log_in, arguments[1]) != 0 ||
        pthread_join(thread, &client) != 0 || !client)
        return 2;
    halter_job *job = halter_job_new(client);
    halter_task_free(halter_job_add_command(job, (const char *[]){"true", NULL}));
    halter_error error;
    bool submitted = halter_job_submit(job, &error) == HALTER_OK;
    puts(submitted ? "submitted" : error.message);
    halter_job_free(job);
    halter_disconnect(client);
    return !submitted;
}
