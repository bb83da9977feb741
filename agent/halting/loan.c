#include "agent/halting/loan.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "agent/task.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/net/conduit.h"

/* It is freed once its lender has been reaped, and its poll handle closed. */
struct loan {
    struct conduit conduit;
    struct child lender;
    bool lender_failed;
    int answer; /* the lender's stdout; -1 once the stream has closed */
    bool answered;
    uv_poll_t poll;
    bool poll_closed;
};

static void free_if_over(struct loan *loan) {
    if (loan->poll_closed && loan->lender.pid == 0)
        free(loan);
}

static void on_poll_closed(uv_handle_t *poll) {
    struct loan *loan = CONTAINER_OF(poll, struct loan, poll);
    loan->poll_closed = true;
    free_if_over(loan);
}

static void close_loan(struct loan *loan, const struct error *reason) {
    conduit_close(&loan->conduit, reason);
    uv_close((uv_handle_t *)&loan->poll, on_poll_closed);
    file_close(&loan->answer);
    if (loan->lender.pid != 0)
        kill((pid_t)loan->lender.pid, SIGKILL);
}

static void on_readable(uv_poll_t *poll, int status, int events);

/* A catalogue that was cut short would read as a whole one, so the end waits for the exit. */
static void rest(struct loan *loan) {
    uv_poll_stop(&loan->poll);
    if (loan->answered && loan->lender.pid == 0 && !loan->conduit.finished)
        conduit_finish(&loan->conduit);
}

static void advance(struct loan *loan) {
    if (!conduit_is_open(&loan->conduit))
        close_loan(loan, NULL);
    else if (loan->lender_failed)
        close_loan(loan, &(struct error){ERROR_SYSTEM, "the agent could not read the files"});
    else if (!loan->answered && conduit_room(&loan->conduit) > 0)
        uv_poll_start(&loan->poll, UV_READABLE, on_readable);
    else
        rest(loan);
}

static void on_readable(uv_poll_t *poll, UNUSED int status, UNUSED int events) {
    struct loan *loan = CONTAINER_OF(poll, struct loan, poll);
    uint8_t bytes[STREAM_CHUNK];
    ssize_t count = read(loan->answer, bytes, sizeof bytes);
    if (count > 0)
        MUST(conduit_write(&loan->conduit, bytes, (size_t)count));
    else if (count == 0 || errno != EAGAIN)
        loan->answered = true;
    advance(loan);
}

static void on_change(struct conduit *conduit) {
    advance(CONTAINER_OF(conduit, struct loan, conduit));
}

static void on_exit_of_lender(struct child *lender, int wait_status) {
    struct loan *loan = CONTAINER_OF(lender, struct loan, lender);
    loan->lender_failed = wait_status != 0;
    if (loan->answer >= 0)
        advance(loan);
    else
        free_if_over(loan);
}

static bool start_lender(struct loan *loan, struct agent *agent, ProtobufCBinaryData question,
                         struct error *error) {
    char program[PATH_MAX];
    const char *const arguments[] = {program, agent->scratch.folder, NULL};
    int answer[2] = {-1, -1};
    int input = memfd_create("loan", MFD_CLOEXEC);
    bool started = ((input >= 0 && file_write(input, question.data, question.len) &&
                     pipe2(answer, O_CLOEXEC) == 0) ||
                    fail_errno(error, "the agent cannot start its lender")) &&
                   process_sibling(program, "halter-lender", error) &&
                   children_spawn(&agent->children, &loan->lender, arguments,
                                  (int[]){input, answer[1], STDERR_FILENO}, 3, error);
    file_close(&input);
    file_close(&answer[1]);
    if (!started)
        file_close(&answer[0]);
    loan->answer = answer[0];
    return started;
}

bool loan_accept(struct agent *agent, UNUSED struct task *task, const Wire__Open *open,
                 struct error *error) {
    struct loan *loan = NEW(struct loan);
    loan->conduit.changed = on_change;
    loan->lender.exited = on_exit_of_lender;
    if (!start_lender(loan, agent, open->subject->question, error)) {
        free(loan);
        return false;
    }
    uv_poll_init(agent->loop, &loan->poll, loan->answer);
    bool accepted = conduit_accept(&loan->conduit, &agent->connection.streams, open);
    advance(loan);
    return accepted;
}
