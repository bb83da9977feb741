/* halter report: this process becomes the program that has the analysis and the exports. */
#include <stdlib.h>

#include "client/cli/command.h"
#include "client/lib/launch.h"
#include "common/memory.h"

int command_analyze(const struct invocation *invocation) {
    size_t count = 0;
    while (invocation->words[count])
        count++;
    const char **words = (const char **)must_allocate(count + 2, sizeof *words);
    words[0] = "halter-report";
    for (size_t i = 0; i < count; i++)
        words[i + 1] = invocation->words[i];
    char path[PATH_MAX];
    struct error error;
    if (launch_locate(path, words[0], &error)) {
        execv(path, (char **)words);
        fail_errno(&error, "cannot run %s", path);
    }
    free((void *)words);
    console_fail("%s", error.message);
    return STATUS_ERROR;
}
