/* halter-coordinator, which `halter coordinator`, `halter up` and libhalter start. */
#include <stdio.h>
#include <stdlib.h>

#include "common/daemon.h"
#include "common/exit_status.h"
#include "common/file.h"
#include "common/memory.h"
#include "coordinator/server.h"

static bool serve(struct tenancy *tenancy, struct error *error) {
    uv_loop_t loop;
    int result = uv_loop_init(&loop);
    if (result != 0)
        return fail(error, ERROR_SYSTEM, "cannot start an event loop: %s", uv_strerror(result));
    struct server *server = NEW(struct server);
    bool started = server_start(server, &loop, tenancy, error);
    uv_run(&loop, UV_RUN_DEFAULT);
    if (started)
        *error = server->failure;
    server_free(server);
    free(server);
    uv_loop_close(&loop);
    return error->code == ERROR_NONE;
}

int main(int count, char **arguments) {
    daemon_start_clean();
    memory_keep_spare();
    file_raise_limit(); /* each peer takes a descriptor, and ZeroMQ spins when there are none */
    struct settings settings;
    struct tenancy tenancy;
    struct error error;
    bool valid = settings_parse(&settings, count, arguments, &error);
    tenancy_init(&tenancy, &settings);
    bool served = valid && tenancy_claim(&tenancy, &error) && serve(&tenancy, &error);
    file_close(&tenancy.locks);
    if (served) {
        tenancy_announce(&tenancy, ERROR_UNREACHABLE, "the farm was stopped as it started");
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "halter: %s\n", error.message);
    tenancy_announce(&tenancy, error.code, error.message);
    return STATUS_ERROR;
}
