/* halter web. It is given the command's own words. */
#include <stdlib.h>

#include "client/cli/grammar/invocation.h"
#include "client/web/endpoints.h"
#include "client/web/runs.h"
#include "client/web/server.h"

static const struct endpoint *const tables[] = {
    dashboard_endpoints,
    report_endpoints,
    debugger_endpoints,
    NULL,
};

static bool serve(const struct invocation *invocation) {
    struct error error;
    struct server *server = server_new(invocation, tables, &error);
    if (!server)
        return console_fail("%s", error.message);
    char *address = server_address(server);
    console_print("%s\n", address);
    free(address);
    console_say("open that address in a browser, and keep it to yourself; Ctrl-C stops serving");
    server_run(server, debugger_stop);
    runs_clear();
    return true;
}

int main(int count, char **arguments) {
    console_open();
    json_object_seed(0);
    struct invocation invocation = {0};
    bool served = invocation_parse(&invocation, (const char *const *)arguments + (count > 0)) &&
                  serve(&invocation);
    invocation_free(&invocation);
    return console_close(served ? 0 : STATUS_ERROR);
}
