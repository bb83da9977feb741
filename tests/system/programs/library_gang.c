/* Ranks that start together. */
#include "library.h"

TEST(a_command_runs_as_ranks) {
    halter_job *job = halter_job_new(client);
    halter_task *first = halter_job_add_command(job, SHELL("echo $HALTER_TASK $OMP_NUM_THREADS"));
    OK(halter_job_set_mpi(job, 9));
    OK(halter_job_set_threads(job, 2));
    OK(halter_job_set_oversubscribe(job, true));
    OK(halter_job_set_clean_env(job, true));
    finish(job);
    assert_int_equal(halter_job_count(job, HALTER_SUCCEEDED), 9);
    assert_string_equal(halter_task_stdout(first, NULL, NULL), "0 2\n");
    halter_job_free(job);
}

TEST(a_retry_can_stop_oversubscribing) {
    halter_job *job = halter_job_new(client);
    halter_job_add_command(job, SHELL("false"));
    unsigned ranks = (unsigned)sysconf(_SC_NPROCESSORS_ONLN) + 1;
    OK(halter_job_set_mpi(job, ranks));
    OK(halter_job_set_oversubscribe(job, true));
    finish(job);

    halter_job *changes = halter_job_new(client);
    OK(halter_job_set_oversubscribe(changes, false));
    assert_int_equal(halter_job_retry(job, NULL, changes, NULL), ranks);
    OK(halter_job_wait(job, PATIENCE, &error));
    assert_int_equal(halter_task_reason(halter_job_first_failure(job)), HALTER_REASON_START);
    halter_job_free(changes);
    halter_job_free(job);
}

TEST(what_cannot_be_a_gang_is_refused) {
    halter_job *job = halter_job_new(client);
    halter_job_set_mpi(job, 0);
    REFUSED(halter_job_submit(job, &error), HALTER_INVALID, "from 1 to 65536 ranks");
    halter_job_free(job);

    job = halter_job_new(client);
    halter_job_set_mpi(job, 2);
    halter_job_add_command(job, SHELL("true"));
    halter_job_add_command(job, SHELL("false"));
    REFUSED(halter_job_submit(job, &error), HALTER_INVALID, "its ranks run one command");
    halter_job_free(job);

    job = halter_job_new(client);
    halter_job_set_mpi(job, 2);
    halter_job_add_call(job, "square", "", 0);
    REFUSED(halter_job_submit(job, &error), HALTER_INVALID, "cannot make calls");
    halter_job_free(job);
}
