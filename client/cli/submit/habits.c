#include "client/cli/submit/habits.h"

#include <string.h>
#include <sys/stat.h>

#include "client/cli/submit/workload.h"

static bool names_stdin(const char *path) {
    return path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0);
}

/* A pipe, or a file that is partly read, may be meant for a loop around this command. */
static bool ignores_redirection(const struct job_options *options) {
    struct stat status;
    return !options->input && !names_stdin(workload_list(options)) &&
           fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           lseek(STDIN_FILENO, 0, SEEK_CUR) == 0;
}

static bool mentions_input(const char *const *program) {
    for (; *program; program++)
        if (strstr(*program, "{}") || strstr(*program, "HALTER_INPUT"))
            return true;
    return false;
}

void habits_remark(const struct invocation *invocation) {
    if (ignores_redirection(&invocation->job))
        console_say("tasks do not get the file after <: to give it to them, use --stdin FILE");
    /* The program itself may read the variable, so scripts are not troubled with this. */
    if (invocation->job.each_line && invocation->program && !mentions_input(invocation->program) &&
        console_is_terminal(STDERR_FILENO))
        console_say("the command has no {}, so each task has its line only in $HALTER_INPUT");
}
