/* Leaves the task's death to its keeper, when the client is about to bring that on.
 *
 * Only the keeper can rescue buffered output, and only as the tracer. So the task is detached,
 * stopped and with its fate noted, and the client is told what gdbserver would have told it. */
#include <signal.h>
#include <stdio.h>

#include "agent/debug/steps.h"

/* By the protocol's number, the signals that end a process unless it has arranged otherwise. */
static const int deadly[REMOTE_SIGNALS] = {
    [0x01] = SIGHUP,  [0x02] = SIGINT,  [0x03] = SIGQUIT, [0x04] = SIGILL,
    [0x06] = SIGABRT, [0x08] = SIGFPE,  [0x0a] = SIGBUS,  [0x0b] = SIGSEGV,
    [0x0c] = SIGSYS,  [0x0d] = SIGPIPE, [0x0e] = SIGALRM, [0x0f] = SIGTERM,
    [0x18] = SIGXCPU, [0x19] = SIGXFSZ, [0x1e] = SIGUSR1, [0x1f] = SIGUSR2,
};

unsigned death_remote_signal(int signal) {
    for (unsigned remote = 0; remote < COUNT_OF(deadly); remote++)
        if (deadly[remote] == signal)
            return remote;
    return REMOTE_NO_SIGNAL;
}

/* Whether the request resumes the thread that stopped with the signal that stopped it. */
static bool passes_signal(const struct relay *relay) {
    struct text rest = text_in(&relay->payload);
    uint64_t signal;
    struct thread_id id;
    return (text_take(&rest, "vCont;C") || text_take(&rest, "vCont;S")) &&
           text_take_hex(&rest, &signal) && signal == relay->last_stop.signal &&
           text_take(&rest, ":") && text_take_thread(&rest, &id) &&
           id.thread == relay->last_stop.id.thread;
}

/* The signal that the request is sure to end the task with, or 0. */
static int fatal_signal(const struct relay *relay) {
    int signal = deadly[relay->last_stop.signal];
    bool kills = relay->request.kind == REQUEST_KILL;
    struct constitution task;
    if (!(kills || (signal && passes_signal(relay))) || !relay->examine(relay->task, &task))
        return 0;
    bool is_doomed = signal && !(task.survives >> (signal - 1) & 1);
    if (!kills)
        return is_doomed ? signal : 0;
    /* Detaching several threads can let them run for a moment, which whoever kills a healthy task
     * may be trying to prevent. */
    return is_doomed || task.threads == 1 ? SIGKILL : 0;
}

bool death_hand_over(struct relay *relay) {
    if (!relay->examine || relay->last_stop.kind != STOP_SIGNAL ||
        relay->request.process != relay->task || footprint_process_count(&relay->footprint) != 1 ||
        !footprint_has_process(&relay->footprint, relay->task))
        return false;
    relay->fate =
        (struct parting){.signal = fatal_signal(relay), .thread = relay->last_stop.id.thread};
    if (relay->fate.signal)
        farewell_begin(relay);
    return relay->fate.signal != 0;
}

void death_announce(struct relay *relay) {
    char reply[32] = "OK";
    if (relay->request.kind == REQUEST_RESUME)
        snprintf(reply, sizeof reply, "X%02x;process:%x", relay->last_stop.signal, relay->task);
    relay_tell(relay, PACKET_MESSAGE, text_of(reply));
    relay->has_request = false;
}
