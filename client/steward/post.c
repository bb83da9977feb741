#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/boundary.h"
#include "client/steward/steward.h"
#include "common/clock.h"
#include "common/daemon.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/quantity.h"
#include "proto/net/folder.h"

/* The last two are how batch systems warn a job's own programs, and are no reason to end. */
bool post_open(struct post *post, struct error *error) {
    static const int signals[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2};
    if (!enclosure_find(&post->enclosure))
        return fail(error, ERROR_INVALID, "this is not a Slurm or Grid Engine job");
    post->system = allotment_system(&post->enclosure);
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&set, signals[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    post->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return post->signals >= 0 || fail_errno(error, "cannot take signals");
}

void post_detach(struct post *post) {
    post->starter = daemon_detach("the batch job's farm");
    daemon_redirect(STDIN_FILENO, "/dev/null");
}

void post_log_to(const struct post *post, const char *name) {
    char path[PATH_MAX];
    if (file_join(path, post->folder, name, NULL))
        daemon_redirect(STDERR_FILENO, path);
}

void post_report(struct post *post, enum error_code code, const char *text) {
    daemon_report(&post->starter, code, text);
}

bool post_nap(struct post *post, int64_t time, int input) {
    struct pollfd waits[] = {{.fd = post->signals, .events = POLLIN},
                             {.fd = input, .events = POLLIN}};
    poll(waits, COUNT_OF(waits), clock_timeout(clock_now() + time));
    for (struct signalfd_siginfo signal; read(post->signals, &signal, sizeof signal) > 0;)
        post->dismissed |=
            signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT || signal.ssi_signo == SIGHUP;
    return waits[1].revents != 0;
}

void post_reap(struct post *post, pid_t pid, int64_t deadline) {
    while (waitpid(pid, NULL, WNOHANG) == 0) {
        if (clock_now() >= deadline)
            kill(pid, SIGKILL);
        post_nap(post, SECOND, -1);
    }
}

bool post_check_time(const struct charter *charter, struct error *error) {
    int64_t now = clock_wall();
    return now < charter->curfew ||
           fail(error, ERROR_LIMIT,
                "this batch job has %s left, which is too little to start tasks",
                quantity_duration(MAX(charter->ends - now, 0) / SECOND * SECOND).text);
}

static bool is_of_crew(const halter_agent_info *agent) {
    for (const char *const *tag = agent->tags; tag && *tag; tag++)
        if (strcmp(*tag, POST_CREW_TAG) == 0)
            return true;
    return false;
}

struct muster post_muster(halter_client *client, bool crew_only) {
    struct muster muster = {0};
    halter_listing *listing = halter_list_agents(client, NULL);
    const halter_agent_info *agent;
    while (listing && halter_listing_next_agent(listing, &agent, NULL) == HALTER_OK) {
        if (agent->connected && (!crew_only || is_of_crew(agent))) {
            muster.agents++;
            muster.slots += agent->slots;
            muster.gpus += agent->gpus;
        }
    }
    halter_listing_free(listing);
    return muster;
}

halter_client *post_connect(const struct post *post, struct error *error) {
    char path[PATH_MAX];
    if (!folder_access_path(path, post->folder, ROLE_CLIENT, error))
        return NULL;
    halter_error failure;
    halter_client *client =
        halter_connect_with(&(halter_connect_options){.access = path}, &failure);
    if (!client)
        boundary_relay(error, &failure);
    return client;
}
