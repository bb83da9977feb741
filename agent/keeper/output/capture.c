#include "agent/keeper/output/capture.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"
#include "proto/model/limits.h"
#include <sys/ioctl.h>

/* What a pipe holds. */
#define CHUNK (64 * KIB)

void capture_init(struct capture *capture, const char *folder) {
    *capture = (struct capture){.pipes = {-1, -1}};
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        output_init(&capture->outputs[channel], folder, channel);
    logfile_create(&capture->logfile, folder);
}

void capture_free(struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        output_free(&capture->outputs[channel]);
    logfile_remove(&capture->logfile);
}

/* What Halter itself puts in a channel is limited by whichever module does so. */
static uint64_t limit_of(int channel, uint64_t max_output) {
    if (channel < CAPTURE_PIPES || channel == WIRE__CHANNEL__MESSAGES)
        return max_output;
    return channel == WIRE__CHANNEL__LOG ? LIMIT_LOG : UINT64_MAX;
}

void capture_begin(struct capture *capture, uint64_t assignment, uint64_t max_output) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        output_begin(&capture->outputs[channel], assignment, limit_of(channel, max_output));
    capture->gauge = GAUGE_INIT;
}

void capture_end(struct capture *capture) {
    for (int channel = 0; channel < CAPTURE_PIPES; channel++)
        file_close(&capture->pipes[channel]);
    capture_turn_over(capture);
}

void capture_turn_over(struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        output_end(&capture->outputs[channel]);
    logfile_renew(&capture->logfile);
    capture->log_is_behind = false;
}

void capture_remove_spools(const struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        output_remove_spool(&capture->outputs[channel]);
}

bool capture_open_pipes(struct capture *capture, int writers[CAPTURE_PIPES], struct error *error) {
    for (int channel = 0; channel < CAPTURE_PIPES; channel++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return fail_errno(error, "cannot make a pipe for its output");
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        capture->pipes[channel] = ends[0];
        writers[channel] = ends[1];
    }
    return true;
}

static bool can_read_pipe(const struct capture *capture, int channel) {
    return capture->pipes[channel] >= 0 && capture->outputs[channel].backlog.size == 0;
}

void capture_prepare(const struct capture *capture, struct pollfd waits[CAPTURE_PIPES]) {
    for (int channel = 0; channel < CAPTURE_PIPES; channel++) {
        bool is_paused = channel == WIRE__CHANNEL__STDOUT && capture->stdout_is_paused;
        int pipe = can_read_pipe(capture, channel) && !is_paused ? capture->pipes[channel] : -1;
        waits[channel] = (struct pollfd){.fd = pipe, .events = POLLIN};
        const struct output *output = &capture->outputs[channel];
        if (echo_is_behind(&output->echo, &output->backlog))
            waits[channel] = (struct pollfd){.fd = output->echo.descriptor, .events = POLLOUT};
    }
}

/* Only 0 says that it is empty. A writer can set O_DIRECT, as `dd oflag=direct` does, and then each
 * read gets one page. */
static size_t read_pipe(struct capture *capture, int channel) {
    struct output *output = &capture->outputs[channel];
    uint8_t *room = buffer_reserve(&output->backlog, CHUNK);
    MUST(room);
    ssize_t count = read(capture->pipes[channel], room, CHUNK);
    if (count <= 0)
        return 0;
    output->backlog.size += (size_t)count;
    output_flush(output);
    return (size_t)count;
}

/* Reads what is in it now and little more, so that no writer can keep this going. */
static void take_in(struct capture *capture, int channel, bool heeds_room) {
    const struct output *output = &capture->outputs[channel];
    int waiting = 0;
    ioctl(capture->pipes[channel], FIONREAD, &waiting);
    for (size_t taken = 0, count = 1; taken < (size_t)waiting && count > 0; taken += count) {
        if (heeds_room && (output->backlog.size > 0 || output->overflowed))
            return;
        count = read_pipe(capture, channel);
    }
}

void capture_read_pipes(struct capture *capture, const struct pollfd waits[CAPTURE_PIPES]) {
    for (int channel = 0; channel < CAPTURE_PIPES; channel++) {
        if (waits[channel].events == POLLOUT) {
            output_flush(&capture->outputs[channel]);
            continue;
        }
        size_t count = waits[channel].revents & POLLIN ? read_pipe(capture, channel) : 0;
        if ((waits[channel].revents & POLLHUP && count == 0) ||
            capture->outputs[channel].echo.is_broken)
            file_close(&capture->pipes[channel]);
    }
}

void capture_read_log(struct capture *capture) {
    struct output *log = &capture->outputs[WIRE__CHANNEL__LOG];
    bool has_grown = log->backlog.size == 0 && !log->overflowed &&
                     logfile_read(&capture->logfile, &log->backlog, CHUNK);
    if (has_grown)
        gauge_read(&capture->gauge, log->backlog.data, log->backlog.size);
    capture->log_is_behind = has_grown && output_flush(log);
}

void capture_retry(struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        output_flush(&capture->outputs[channel]);
}

bool capture_catch_up(struct capture *capture) {
    for (int channel = 0; channel < CAPTURE_PIPES; channel++)
        take_in(capture, channel, true);
    do
        capture_read_log(capture);
    while (capture->log_is_behind);
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++) {
        if (capture->outputs[channel].overflowed)
            return false;
    }
    return capture_is_stored(capture);
}

void capture_take_in_stdout(struct capture *capture) {
    take_in(capture, WIRE__CHANNEL__STDOUT, false);
}

bool capture_drain(struct capture *capture) {
    /* This does not wait for the end of a pipe, which may have been passed out of the tree. */
    for (int channel = 0; channel < CAPTURE_PIPES; channel++)
        while (can_read_pipe(capture, channel))
            if (read_pipe(capture, channel) == 0 || capture->outputs[channel].overflowed)
                file_close(&capture->pipes[channel]);
    do
        capture_read_log(capture);
    while (capture->log_is_behind);
    return capture_is_stored(capture);
}

void capture_warn(struct capture *capture, const char *text) {
    struct output *log = &capture->outputs[WIRE__CHANNEL__LOG];
    bool within_line = log->size > 0 && !output_ends_with(log, "\n", 1);
    MUST(buffer_format(&log->backlog, "%swarning: halter: %s\n", within_line ? "\n" : "", text));
    if (log->backlog.size > log->limit - log->size)
        log->backlog.size = 0;
    output_flush(log);
}

void capture_mention_cuts(struct capture *capture) {
    if (capture->outputs[WIRE__CHANNEL__STDOUT].echo.is_cut)
        capture_warn(capture, "only the start of its stdout is stored; its launcher had it all");
    if (capture->outputs[WIRE__CHANNEL__STDERR].echo.is_cut)
        capture_warn(capture, "only the start of its stderr is stored; its launcher had it all");
}

bool capture_is_stored(const struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++) {
        if (capture->outputs[channel].backlog.size > 0)
            return false;
    }
    return true;
}

bool capture_is_held(const struct capture *capture) {
    return capture->pipes[WIRE__CHANNEL__STDOUT] >= 0 || capture->pipes[WIRE__CHANNEL__STDERR] >= 0;
}

bool capture_is_blocked(const struct capture *capture) {
    return capture->outputs[WIRE__CHANNEL__STDOUT].backlog.size > 0 ||
           capture->outputs[WIRE__CHANNEL__STDERR].backlog.size > 0 ||
           capture->outputs[WIRE__CHANNEL__RESULT].backlog.size > 0 ||
           capture->outputs[WIRE__CHANNEL__MESSAGES].backlog.size > 0;
}
