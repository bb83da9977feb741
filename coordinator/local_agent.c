#include "coordinator/local_agent.h"

#include <argz.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "coordinator/session.h"
#include "proto/net/folder.h"

#define CHECK_INTERVAL SECOND
#define START_TIMEOUT (20 * SECOND)

void local_agent_init(struct server *server) {
    server->local_agent = (struct local_agent){
        .wanted = server->settings->background && !server->settings->no_agent,
        .dormant = server->settings->on_demand && server->settings->no_agent,
        .complaint = -1,
        .ready_by = server->now + START_TIMEOUT,
    };
}

bool local_agent_is_present(const struct server *server) {
    return server->local_agent.pid || server->local_session ||
           (server_accepts_changes(server, NULL) &&
            folder_is_locked(server->tenancy->locks, FOLDER_LOCK_AGENT));
}

static bool agrees(const struct settings *settings, const char *option, uint64_t value) {
    const char *const *given = settings_find(settings->agent_words, option);
    return !given || strtoull(*given, NULL, 10) == value;
}

static bool is_as_asked(const struct settings *settings, const Wire__AgentHello *hello) {
    const char *tag = NULL;
    for (const char *const *given = settings->agent_words; (given = settings_find(given, "--tag"));)
        if (!(tag = argz_next((const char *)hello->tags.data, hello->tags.len, tag)) ||
            strcmp(tag, *given) != 0)
            return false;
    return agrees(settings, "--slots", hello->slots) &&
           agrees(settings, "--memory", hello->memory) && agrees(settings, "--gpus", hello->gpus);
}

static bool is_for_debugging(const struct settings *settings) {
    return settings_find(settings->agent_words, "--debug") != NULL;
}

void local_agent_adopt(struct session *session, const Wire__AgentHello *hello) {
    struct server *server = session->server;
    const struct settings *settings = server->settings;
    struct local_agent *agent = &server->local_agent;
    server->local_session = session;
    if (agent->pid || agent->adopted || settings->on_demand)
        return;
    agent->adopted = true;
    agent->outgoing = !agent->wanted || !is_as_asked(settings, hello);
    if (agent->outgoing)
        core_drain_agent(server->core, hello->name, NULL);
    else if (is_for_debugging(settings) != hello->debug)
        core_mark_agent(server->core, hello->name, is_for_debugging(settings), NULL);
}

void local_agent_note_submission(struct server *server) {
    server->local_agent.wanted |= server->settings->on_demand;
    server->local_agent.dormant = false;
}

void local_agent_note_departure(struct server *server) {
    struct local_agent *agent = &server->local_agent;
    agent->wanted = agent->wanted && agent->outgoing;
    agent->outgoing = false;
}

static void announce(struct server *server, const struct error *failure) {
    if (server->local_agent.announced) {
        if (failure)
            log_error("%s", failure->message);
        return;
    }
    server->local_agent.announced = true;
    if (failure) {
        server->failure = *failure; /* the starter is told once the folder is free again */
        server_stop(server);
    } else {
        tenancy_announce(server->tenancy, ERROR_NONE,
                         address_format(&server->doorway.addresses[0]).text);
    }
}

static bool start(struct server *server, struct error *error) {
    const struct settings *settings = server->settings;
    struct local_agent *agent = &server->local_agent;
    char program[PATH_MAX];
    int ends[2];
    if (!process_sibling(program, "halter-agent", error))
        return false;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return fail_errno(error, "cannot start the farm's agent");
    const char *own[] = {program, "--local", "--dir", settings->folder, "--on-demand"};
    struct buffer words = {0};
    MUST(buffer_append(&words, own, sizeof own - (settings->on_demand ? 0 : sizeof *own)));
    const char *const *word = settings->agent_words;
    do
        MUST(buffer_append(&words, word, sizeof *word));
    while (*word++);
    pid_t pid = process_spawn(BUFFER_ITEMS(&words, const char *),
                              (int[]){-1, ends[1], STDERR_FILENO}, 3, error);
    buffer_free(&words);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    agent->pid = pid;
    agent->complaint = ends[0];
    return true;
}

static void reap(struct server *server) {
    struct local_agent *agent = &server->local_agent;
    int status;
    if (!agent->pid || waitpid(agent->pid, &status, WNOHANG) == 0)
        return;
    struct error failure = {.code = ERROR_SYSTEM};
    if (read(agent->complaint, failure.message, sizeof failure.message - 1) <= 0)
        fail(&failure, ERROR_SYSTEM, "the farm's agent died (see %s/" FOLDER_LOG ")",
             server->settings->folder);
    file_close(&agent->complaint);
    agent->pid = 0;
    if (status != 0)
        announce(server, &failure);
    else
        agent->wanted = false;
}

static void dismiss(struct server *server) {
    struct local_agent *agent = &server->local_agent;
    if (server->local_session)
        core_dismiss(server->core, server->local_session->peer->id);
    else if (agent->pid && !agent->signalled)
        agent->signalled = kill(agent->pid, SIGTERM) == 0;
}

/* A farm with an alloc is likely to be on a login node, where only debugging belongs. */
static void make_way_for_allocs(struct server *server) {
    struct local_agent *agent = &server->local_agent;
    const struct session *session = server->local_session;
    if (server->allocator.allocs.count == 0 || is_for_debugging(server->settings))
        return;
    agent->wanted = false;
    if (session && agent->displaced != session->peer->id) {
        agent->displaced = session->peer->id;
        core_drain_agent(server->core, session->name, NULL);
    }
}

void local_agent_tend(struct server *server) {
    struct local_agent *agent = &server->local_agent;
    if (!server->local_session)
        reap(server);
    if (server->stop_by != NEVER) {
        dismiss(server);
        return;
    }
    make_way_for_allocs(server);
    /* A farm whose disk is full admits no agent, but has to be up for jobs to be forgotten. */
    if (!agent->announced && (!agent->wanted || server->local_session || server->trouble.code ||
                              server->now >= agent->ready_by))
        announce(server, NULL);
    if (!agent->wanted || server->local_session)
        return;
    if (server->now >= agent->next_check) {
        agent->next_check = server->now + CHECK_INTERVAL;
        struct error error;
        if (!agent->pid && !folder_is_locked(server->tenancy->locks, FOLDER_LOCK_AGENT) &&
            !start(server, &error))
            announce(server, &error);
    }
    server_wake_by(server, agent->next_check);
}
