#include "client/lib/remote.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/lib/client.h"
#include "client/lib/ssh.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/text.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/passage.h"

/* Between logins that fail. Sites shut out those who try too often. */
#define FIRST_PAUSE (250 * MILLISECOND)
#define LONGEST_PAUSE (30 * SECOND)

#define OWN_PREFIX "halter: "

enum {
    EXIT_NO_COMMAND = 127,
    EXIT_OF_SSH = 255,
};

struct remote {
    halter_client *client;
    char host[NAME_MAX + 1];
    struct ssh ssh;
    struct buffer visit;   /* framed, for each login */
    Wire__Passage *answer; /* to the first */
    char last_remark[256];

    bool has_mark;
    bool has_arrived;
    uint64_t dials;
    bool is_wanted; /* the latest dial has not been hung up */

    int64_t pause;
    int64_t next_login;
    struct error breakage;
};

const char *remote_host(const halter_connect_options *options) {
    const char *host = options->ssh ?: getenv("HALTER_SSH");
    return host && host[0] ? host : NULL;
}

/* ---- Logging in */

/* A banner may say how to answer a prompt, so during the first login the user hears it all. */
static void hear_remarks(struct remote *remote) {
    struct buffer *remarks = &remote->ssh.remarks;
    for (const uint8_t *end; remarks->size && (end = memchr(remarks->data, '\n', remarks->size));) {
        const char *line = (const char *)remarks->data;
        line += starts_with(line, OWN_PREFIX) ? strlen(OWN_PREFIX) : 0;
        int length = (int)strcspn(line, "\r\n");
        if (length > 0)
            snprintf(remote->last_remark, sizeof remote->last_remark, "%.*s", length, line);
        if (length > 0 && !remote->answer)
            client_notice(remote->client, "%.*s", length, line);
        buffer_consume(remarks, (size_t)(end + 1 - remarks->data));
    }
}

static bool explain_exit(struct remote *remote, int code, struct error *error) {
    const char *host = remote->host;
    const char *remark = remote->answer || !remote->client->notice ? remote->last_remark : "";
    const char *colon = remark[0] ? ": " : "";
    if (remote->has_mark)
        return fail(error, ERROR_UNREACHABLE, "ssh has lost %s%s%s", host, colon, remark);
    if (remote->answer && strstr(remark, "Permission denied"))
        return fail(error, ERROR_DENIED,
                    "ssh has lost %s, and cannot log in again unattended (jobs go on there: use "
                    "`halter wait`): %s",
                    host, remark);
    if (code == EXIT_OF_SSH || code < 0)
        return fail(error, ERROR_UNREACHABLE, "ssh cannot log in to %s%s%s", host, colon, remark);
    if (code == EXIT_NO_COMMAND)
        return fail(error, ERROR_SYSTEM,
                    "there is no `halter` on %s: install it there, and put it on the PATH of your "
                    "login shell",
                    host);
    return fail(error, ERROR_SYSTEM, "`halter gateway` on %s exited with %d as it started%s%s",
                host, code, colon, remark);
}

/* `cause` is NULL if ssh has ended by itself. Returns false. */
static bool log_out(struct remote *remote, const struct error *cause) {
    int code = ssh_stop(&remote->ssh);
    hear_remarks(remote);
    if (cause)
        fail(&remote->breakage, cause->code, "on %s: %s", remote->host, cause->message);
    else
        explain_exit(remote, code, &remote->breakage);
    remote->has_mark = remote->has_arrived = false;
    remote->last_remark[0] = '\0';
    remote->next_login = clock_now() + remote->pause;
    remote->pause = MIN(MAX(2 * remote->pause, FIRST_PAUSE), LONGEST_PAUSE);
    return false;
}

/* If a message is missing the rest mean nothing, so without memory for one the stream is ended. */
static void deliver(struct remote *remote, bool was_appended) {
    if (!was_appended)
        shutdown(remote->ssh.stream, SHUT_RDWR);
    ssh_flush(&remote->ssh);
}

static void say(struct remote *remote, Wire__Passage *passage) {
    deliver(remote, passage_append(&remote->ssh.outgoing, remote->dials, passage));
}

/* Asks for the most that any errand needs. */
static void call(struct remote *remote) {
    static const enum need by_strength[] = {NEED_RUNNING, NEED_HISTORY, NEED_WRITABLE,
                                            NEED_STARTED};
    Wire__Dial dial = WIRE__DIAL__INIT;
    dial.revives = remote->client->connection.revives;
    for (size_t i = 0; i < COUNT_OF(by_strength); i++) {
        LIST_EACH (errand, &remote->client->errands, struct errand, in_client)
            dial.need = errand->need == by_strength[i] ? errand->need : dial.need;
    }
    say(remote, &PASSAGE(CALL, call, &dial));
}

/* Takes the passage. */
static bool arrive(struct remote *remote, Wire__Passage *passage) {
    struct error refusal = {ERROR_PROTOCOL, "its gateway's answer does not fit the request"};
    if (passage->body_case == WIRE__PASSAGE__BODY_DOWN)
        codec_fail(&refusal, passage->down);
    remote->has_arrived = passage->body_case == WIRE__PASSAGE__BODY_ARRIVAL ||
                          passage->body_case == WIRE__PASSAGE__BODY_TRANSCRIPT;
    if (remote->has_arrived && !remote->answer)
        remote->answer = passage;
    else
        codec_free(passage);
    if (!remote->has_arrived)
        return log_out(remote, &refusal);
    remote->pause = 0;
    if (remote->is_wanted)
        call(remote);
    return true;
}

/* The next passage that is not part of a login, or NULL for now. False if ssh has been lost. */
static bool receive(struct remote *remote, Wire__Passage **passage) {
    struct ssh *ssh = &remote->ssh;
    *passage = NULL;
    for (bool is_open = true, has_read = false;; has_read = true) {
        if (!remote->has_mark && (remote->has_mark = passage_find_mark(&ssh->incoming)))
            deliver(remote, buffer_append(&ssh->outgoing, remote->visit.data, remote->visit.size));
        struct error flaw;
        while (remote->has_mark) {
            if (!passage_take(&ssh->incoming, passage, &flaw))
                return log_out(remote, &flaw);
            if (!*passage)
                break;
            if (remote->has_arrived)
                return true;
            if (!arrive(remote, *passage))
                return false;
            *passage = NULL;
            if (remote->answer->body_case == WIRE__PASSAGE__BODY_TRANSCRIPT)
                return true;
        }
        if (has_read)
            return is_open || log_out(remote, NULL);
        is_open = ssh_pump(ssh);
        hear_remarks(remote);
    }
}

/* People keep the same folders under homes that have different paths. */
static const char *from_home(const char *directory) {
    const char *home = getenv("HOME");
    size_t length = home ? strlen(home) : 0;
    if (!directory || length < 2 || strncmp(directory, home, length) != 0)
        return directory;
    const char *rest = directory + length;
    return !*rest || *rest == '/' ? rest + strspn(rest, "/") : directory;
}

static bool prepare_visit(struct remote *remote, const halter_connect_options *options,
                          const struct buffer *command, struct error *error) {
    Wire__Visit visit = WIRE__VISIT__INIT;
    visit.has_version = true;
    visit.version = WIRE_VERSION;
    visit.dir = (char *)options->dir;
    visit.farm = (char *)options->ssh_farm;
    visit.access = (char *)options->access;
    visit.address = (char *)options->address;
    char *directory = get_current_dir_name();
    visit.directory = (char *)from_home(directory);
    if ((visit.has_command = command != NULL))
        visit.command = bytes_in(command);
    bool prepared = passage_append(&remote->visit, 0, &PASSAGE(VISIT, visit, &visit));
    free(directory);
    return prepared || fail_memory(error);
}

bool remote_open(halter_client *client, const halter_connect_options *options,
                 const struct buffer *command, struct error *error) {
    struct remote *remote = client->remote = calloc(1, sizeof *remote);
    if (!remote)
        return fail_memory(error);
    remote->client = client;
    remote->ssh = (struct ssh){.host = remote->host, .poller = epoll_create1(EPOLL_CLOEXEC)};
    if (remote->ssh.poller < 0 ||
        (client->link && epoll_ctl(remote->ssh.poller, EPOLL_CTL_ADD, link_descriptor(client->link),
                                   &(struct epoll_event){.events = EPOLLIN}) < 0))
        return fail_errno(error, "cannot set up a connection");
    snprintf(remote->host, sizeof remote->host, "%s", remote_host(options));
    if (!ssh_check_host(remote_host(options), error) ||
        !prepare_visit(remote, options, command, error) || !ssh_start(&remote->ssh, true, error))
        return false;

    while (!remote->answer) {
        Wire__Passage *early;
        poll(&(struct pollfd){.fd = remote->ssh.poller, .events = POLLIN}, 1, -1);
        if (!receive(remote, &early))
            return fail_as(error, &remote->breakage);
        codec_free(early);
    }
    if (remote->answer->body_case !=
        (command ? WIRE__PASSAGE__BODY_TRANSCRIPT : WIRE__PASSAGE__BODY_ARRIVAL))
        return fail(error, ERROR_PROTOCOL, "the gateway's answer does not fit the request");
    client->place.is_remote = true;
    if (!command && remote->answer->arrival->folder)
        snprintf(client->place.folder, PATH_MAX, "%s", remote->answer->arrival->folder);
    return true;
}

void remote_free(struct remote *remote) {
    if (!remote)
        return;
    ssh_stop(&remote->ssh);
    file_close(&remote->ssh.poller);
    buffer_free(&remote->ssh.remarks);
    buffer_free(&remote->visit);
    codec_free(remote->answer);
    free(remote);
}

const Wire__Passage *remote_answer(const struct remote *remote) {
    return remote->answer;
}

bool remote_is_reached(const struct remote *remote) {
    return remote->has_arrived;
}

/* ---- As a link */

int remote_descriptor(const struct remote *remote) {
    return remote->ssh.poller;
}

bool remote_dial(struct remote *remote, struct error *error) {
    if (!remote->ssh.pid && clock_now() < remote->next_login)
        return fail_as(error, &remote->breakage);
    if (!remote->ssh.pid && !ssh_start(&remote->ssh, false, error))
        return false;
    remote->dials++;
    remote->is_wanted = true;
    if (remote->has_arrived)
        call(remote);
    return true;
}

void remote_hang_up(struct remote *remote) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    if (remote->is_wanted && remote->has_arrived)
        say(remote, &PASSAGE(HANG_UP, hang_up, &empty));
    remote->is_wanted = false;
}

void remote_send(struct remote *remote, const Wire__Envelope *message) {
    if (remote->is_wanted && remote->has_arrived)
        deliver(remote, passage_append_envelope(&remote->ssh.outgoing, remote->dials, message));
}

static enum link_event come_up(struct remote *remote, const Wire__Reached *reached,
                               struct error *error) {
    halter_client *client = remote->client;
    if (client->connection.farm[0] && strcmp(client->connection.farm, reached->farm) != 0) {
        fail(error, ERROR_NOT_FOUND, "the farm on %s is now another: connect again", remote->host);
        return LINK_DOWN;
    }
    snprintf(client->place.access.farm, ACCESS_FARM_SIZE, "%s", reached->farm);
    client->connection.to_reader = reached->reader;
    return LINK_UP;
}

static enum link_event interpret(struct remote *remote, const Wire__Passage *passage,
                                 Wire__Envelope **message, struct error *error) {
    if (passage->body_case == WIRE__PASSAGE__BODY_NOTICE)
        client_notice(remote->client, "on %s: %s", remote->host, passage->notice);
    if (!remote->is_wanted || passage->dial != remote->dials)
        return LINK_IDLE;
    switch (passage->body_case) {
    case WIRE__PASSAGE__BODY_UP:
        return come_up(remote, passage->up, error);
    case WIRE__PASSAGE__BODY_DOWN:
        codec_fail(error, passage->down);
        fail(error, error->code, "on %s: %s", remote->host, error->message);
        return LINK_DOWN;
    case WIRE__PASSAGE__BODY_ENVELOPE:
        *message = codec_unpack(&wire__envelope__descriptor, passage->envelope.data,
                                passage->envelope.len);
        if (*message)
            return LINK_MESSAGE;
        fail(error, ERROR_PROTOCOL, "a message from %s cannot be read", remote->host);
        return LINK_DOWN;
    default:
        return LINK_IDLE;
    }
}

enum link_event remote_next(struct remote *remote, Wire__Envelope **message, struct error *error) {
    enum link_event event = LINK_IDLE;
    for (Wire__Passage *passage; event == LINK_IDLE && remote->ssh.pid; codec_free(passage)) {
        if (!receive(remote, &passage)) {
            *error = remote->breakage;
            return remote->is_wanted ? LINK_DOWN : LINK_IDLE;
        }
        if (!passage)
            break;
        event = interpret(remote, passage, message, error);
    }
    return event;
}
