#include "client/cli/handover.h"

#include <unistd.h>

#include "client/cli/command.h"
#include "client/lib/launch.h"

int handover(struct buffer *words) {
    char path[PATH_MAX];
    struct error error;
    if (launch_locate(path, words_of(words)[0], &error)) {
        execv(path, (char *const *)words_of(words));
        fail_errno(&error, "cannot run %s", path);
    }
    buffer_free(words);
    return command_refuse("%s", error.message);
}
