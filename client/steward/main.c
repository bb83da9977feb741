/* halter-steward, which libhalter starts inside a batch job. See steward.h. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/steward/steward.h"
#include "common/daemon.h"
#include "common/exit_status.h"

int main(int count, char **arguments) {
    static const struct option options[] = {
        {"dir", required_argument, NULL, 'd'},
        {"crew", no_argument, NULL, 'c'},
        {"node", no_argument, NULL, 'n'},
        {0},
    };
    daemon_start_clean();
    struct post post = {.starter = -1};
    int role = 0;
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;) {
        if (option == 'd')
            post.folder = optarg;
        else
            role = option;
    }
    if (!post.folder || role == '?') {
        fputs("halter: this program is started by `halter run`, inside a batch job\n", stderr);
        return STATUS_ERROR;
    }

    if (role != 'n')
        post_detach(&post);
    struct error error;
    if (post_open(&post, &error) && (role == 'n'   ? node_run(&post, &error)
                                     : role == 'c' ? crew_run(&post, &error)
                                                   : steward_run(&post, &error))) {
        post_report(&post, ERROR_NONE, "");
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "halter: %s\n", error.message);
    post_report(&post, error.code, error.message);
    return STATUS_ERROR;
}
