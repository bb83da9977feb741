/* halter web. Only the server needs libmicrohttpd and the pages. */
#include "client/cli/command.h"
#include "client/cli/handover.h"
#include "client/lib/launch.h"

#define SERVER "halter-web"

int command_web(const struct invocation *invocation) {
    char path[PATH_MAX];
    if (!launch_locate(path, SERVER, NULL))
        return command_refuse("this Halter has no " SERVER
                              ", which is built only where libmicrohttpd and d3 are installed (on "
                              "Debian: libmicrohttpd-dev and node-d3)");
    struct buffer words = {0};
    words_add_all(&words, (const char *[]){SERVER, "web", NULL});
    words_add_all(&words, words_of(&invocation->own_options));
    words_add_option(&words, "--dir", invocation->dir);
    words_add_option(&words, "--farm", invocation->farm_folder ? NULL : invocation->farm_name);
    words_add_option(&words, "--access", invocation->access);
    words_add_option(&words, "--connect", invocation->address);
    words_add_option(&words, "--ssh", invocation->ssh);
    return handover(&words);
}
