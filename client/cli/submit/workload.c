#include "client/cli/submit/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "client/cli/submit/lines.h"
#include "client/cli/submit/placement.h"
#include "client/cli/submit/plan.h"
#include "client/lib/boundary.h"
#include "client/lib/shell.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/model/limits.h"

struct workload {
    halter_job *job;
    const struct invocation *invocation;
    bool joins; /* the job is already there, so the needs given are for these tasks alone */
    uint64_t count;
    struct lines lines;
    struct plan plan;
};

const char *workload_list(const struct job_options *options) {
    return options->each_line ?: options->from;
}

int workload_open(const char *option, const char *path) {
    int input = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                       : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input >= 0 && fstat(input, &status) == 0 && S_ISDIR(status.st_mode)) {
        file_close(&input);
        errno = EISDIR;
    }
    if (input < 0)
        console_fail("%s: cannot read %s: %s", option, path, strerror(errno));
    return input;
}

static bool check_options(const struct job_options *options) {
    const char *list = workload_list(options);
    if ((options->array != NULL) + (options->each_line != NULL) + (options->from != NULL) > 1)
        return console_fail("--array, --each-line and --from each make the tasks: give only one");
    if (options->mpi.given && list)
        return console_fail("--mpi makes the tasks, one for each rank, so it cannot go with %s "
                            "(submit a job for each line)",
                            options->from ? "--from" : "--each-line");
    if (options->nul_separated && !options->each_line)
        return console_fail("-0 says how the items of --each-line are separated: give that too");
    if (list && options->input && strcmp(list, "-") == 0 && strcmp(options->input, "-") == 0)
        return console_fail("the list and --stdin cannot both be read from stdin");
    return true;
}

static bool refuse_script(const char *const *program) {
    struct buffer mended = {0};
    MUST(shell_suggest(program, &mended));
    console_fail("{} in a shell's script would run each line as code: one with a quote or a ; in "
                 "it could do anything");
    console_detail("write this instead: %s", (const char *)mended.data);
    buffer_free(&mended);
    return false;
}

static void prepare(const void *context, halter_task *task) {
    const struct workload *workload = context;
    if (workload->joins)
        placement_apply_to_task(task, &workload->invocation->job);
}

/* The handle is given back at once, so that a million cost nothing. */
static void count_task(struct workload *workload, halter_task *task) {
    prepare(workload, task);
    halter_task_free(task);
    workload->count++;
}

static bool take_input(void *context, const char *line, struct error *error) {
    struct workload *workload = context;
    halter_error mistake;
    count_task(workload, halter_job_add_input(workload->job, line));
    return halter_job_check(workload->job, &mistake) == HALTER_OK ||
           boundary_relay(error, &mistake);
}

static bool take_object(void *context, const char *line, struct error *error) {
    struct workload *workload = context;
    workload->count++;
    workload->plan.line = workload->lines.ended + 1;
    return plan_add(&workload->plan, line, error);
}

static bool refuse_line(const struct workload *workload, const char *name, uint64_t line,
                        const struct error *error) {
    console_fail("%s, %s %" PRIu64 ": %s", name, workload->lines.nul_separated ? "item" : "line",
                 line, error->message);
    console_detail("nothing was submitted");
    return false;
}

static bool read_list(struct workload *workload, int list, const char *name) {
    struct error error;
    for (ssize_t size = 1; size > 0;) {
        char chunk[64 * KIB];
        if ((size = TEMP_FAILURE_RETRY(read(list, chunk, sizeof chunk))) < 0)
            return console_fail("cannot read %s: %s", name, strerror(errno));
        if (!lines_take(&workload->lines, chunk, (size_t)size, &error))
            return refuse_line(workload, name, workload->lines.ended + 1, &error);
    }
    if (workload->count == 0)
        console_say("%s is empty, so there are no tasks", name);
    return plan_finish(&workload->plan, &error) ||
           refuse_line(workload, name, workload->plan.line, &error);
}

static bool add_list(struct workload *workload, const char *path) {
    const struct job_options *options = &workload->invocation->job;
    const char *const *program = workload->invocation->program;
    if (program && shell_find_script(program))
        return refuse_script(program);
    if (program)
        halter_job_set_command(workload->job, program);
    /* A mistake from before must not be blamed on the first line. */
    halter_error error;
    if (halter_job_check(workload->job, &error) != HALTER_OK)
        return command_report(&error);

    int list = workload_open(options->from ? "--from" : "--each-line", path);
    workload->plan = (struct plan){.job = workload->job, .prepare = prepare, .context = workload};
    workload->lines = (struct lines){
        .visit = options->from ? take_object : take_input,
        .context = workload,
        .longest = options->from ? LIMIT_MESSAGE : LIMIT_ARGUMENT,
        .nul_separated = options->nul_separated,
    };
    bool added = list >= 0 && read_list(workload, list, strcmp(path, "-") == 0 ? "stdin" : path);
    plan_free(&workload->plan);
    lines_free(&workload->lines);
    file_close(&list);
    return added;
}

bool workload_add(halter_job *job, const struct invocation *invocation, uint64_t *count) {
    const struct job_options *options = &invocation->job;
    struct workload workload = {
        .job = job, .invocation = invocation, .joins = halter_job_id(job) != 0};
    bool added = check_options(options);
    if (added && workload_list(options)) {
        added = add_list(&workload, workload_list(options));
    } else if (added && options->array) {
        halter_job_set_array(job, options->array, invocation->program);
        workload.count = halter_job_size(job);
    } else if (added && invocation->program) {
        count_task(&workload, halter_job_add_command(job, invocation->program));
    }
    *count = workload.count;
    return added;
}
