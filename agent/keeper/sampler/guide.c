#include "agent/keeper/sampler/guide.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/keeper/launch/spawn.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/codec.h"

/* A thread of the task may be standing still meanwhile. */
#define PATIENCE (1 * SECOND)

/* Between starts, in case something kills each. */
#define REST (200 * MILLISECOND)

void guide_start(struct guide *guide) {
    char path[PATH_MAX];
    int ends[2];
    if (guide->socket || clock_now() < guide->next_start ||
        !process_sibling(path, "halter-examiner", NULL) ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    struct spawn spawn = {
        .path = path,
        .arguments = (char *[]){path, GUIDE_ARGUMENT, NULL},
        .environment = environ,
        .directory = "/",
        .descriptors = {ends[1], ends[1], -1},
        .is_sibling = true,
    };
    spawn_process(&spawn, &(struct spawn_failure){0});
    close(ends[1]);
    guide->socket = ends[0];
    guide->next_start = clock_now() + REST;
}

static void lose(struct guide *guide) {
    close(guide->socket);
    guide->socket = 0;
    guide->is_behind = false;
}

static bool send_question(struct guide *guide, const Guide__Question *question, int memory) {
    struct buffer packed = {0};
    MUST(codec_pack(question, &packed));
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memory)] = "";
    struct msghdr message = {.msg_iov = &(struct iovec){packed.data, packed.size},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *enclosure = CMSG_FIRSTHDR(&message);
    *enclosure = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof memory), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(enclosure), &memory, sizeof memory);
    message.msg_controllen = memory < 0 ? 0 : sizeof control;
    bool is_sent = sendmsg(guide->socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
    buffer_free(&packed);
    if (!is_sent)
        lose(guide);
    return is_sent;
}

static Guide__Answer *await_answer(struct guide *guide, int64_t deadline) {
    struct pollfd wait = {.fd = guide->socket, .events = POLLIN};
    guide->is_behind = poll(&wait, 1, clock_timeout(deadline)) <= 0;
    if (guide->is_behind)
        return NULL;
    ssize_t size = recv(guide->socket, NULL, 0, MSG_PEEK | MSG_TRUNC);
    if (size <= 0) {
        lose(guide);
        return NULL;
    }
    uint8_t *bytes = must_allocate(1, (size_t)size);
    Guide__Answer *answer = recv(guide->socket, bytes, (size_t)size, 0) == size
                                ? guide__answer__unpack(NULL, (size_t)size, bytes)
                                : NULL;
    free(bytes);
    guide->cpu_time += answer ? answer->cpu_time : 0;
    return answer;
}

Guide__Answer *guide_ask(struct guide *guide, const Guide__Question *question, int memory) {
    if (guide->is_behind)
        codec_free(await_answer(guide, clock_now()));
    guide_start(guide);
    if (!guide->socket || guide->is_behind || !send_question(guide, question, memory))
        return NULL;
    return await_answer(guide, MIN(clock_now() + PATIENCE, guide->lease));
}

void guide_forget(struct guide *guide) {
    if (guide->socket && !guide->is_behind)
        send_question(guide, &(Guide__Question)GUIDE__QUESTION__INIT, -1);
}
