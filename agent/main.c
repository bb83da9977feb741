/* halter-agent, which `halter agent` and a farm in the background start. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/agent.h"
#include "agent/shim/usher.h"
#include "common/daemon.h"
#include "common/exit_status.h"
#include "common/memory.h"

int main(int count, char **arguments) {
    /* A rank needs the very descriptors that a daemon would close. */
    bool is_seated = count > 1 && strncmp(arguments[1], "--seat=", strlen("--seat=")) == 0;
    if (!is_seated)
        daemon_start_clean();
    memory_keep_spare();
    struct usher usher;
    struct options options;
    struct error error;
    bool done = options_parse(&options, count, arguments, &error) &&
                (!is_seated || usher_part(options.usher = &usher, options.command, &error)) &&
                agent_run(&options, &error);
    options_free(&options);
    if (done)
        return EXIT_SUCCESS;
    if (options.local)
        fputs(error.message, stdout);
    fprintf(stderr, "halter: %s\n", error.message);
    return STATUS_ERROR;
}
