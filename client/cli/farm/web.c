/* halter web: this process becomes the server, which alone needs libmicrohttpd and the pages. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/lib/launch.h"
#include "common/macros.h"

int command_web(const struct invocation *invocation) {
    char port[16];
    snprintf(port, sizeof port, "%u", invocation->port.value);
    const char *const options[][2] = {
        {"--port", port},
        {"--dir", invocation->dir},
        {"--farm", invocation->farm_folder ? NULL : invocation->farm_name},
        {"--access", invocation->access},
        {"--connect", invocation->address},
        {"--ssh", invocation->ssh},
    };
    const char *words[2 * COUNT_OF(options) + 3] = {"halter-web", "web"};
    for (size_t i = 0, count = 2; i < COUNT_OF(options); i++) {
        if (options[i][1]) {
            words[count++] = options[i][0];
            words[count++] = options[i][1];
        }
    }
    char path[PATH_MAX];
    if (launch_locate(path, words[0], &(struct error){0})) {
        execv(path, (char **)words);
        console_fail("cannot run %s: %s", path, strerror(errno));
    } else {
        console_fail(
            "this Halter has no halter-web, which is built only where libmicrohttpd and d3 "
            "are installed (on Debian: libmicrohttpd-dev and node-d3)");
    }
    return STATUS_ERROR;
}
