/* Keeps the crash that a task is stopped at from one debugger to the next.
 *
 * Detaching would deliver the signal at once. The next debugger would find nothing left to look at,
 * and the keeper could not rescue buffered output. So SIGSTOP is delivered in its place. A faulting
 * instruction raises its signal again by itself; one that was sent, as abort() does, is sent again.
 */
#include <signal.h>
#include <string.h>

#include "agent/debug/recurrence.h"
#include "agent/debug/steps.h"
#include "common/memory.h"

static const struct {
    enum remote_signal remote;
    int host;
} crashes[] = {
    {REMOTE_SIGILL, SIGILL}, {REMOTE_SIGABRT, SIGABRT}, {REMOTE_SIGFPE, SIGFPE},
    {REMOTE_SIGBUS, SIGBUS}, {REMOTE_SIGSEGV, SIGSEGV}, {REMOTE_SIGSYS, SIGSYS},
};

/* 0 if there is none, or if the user has told gdb not to pass it. */
static int crash_signal(const struct relay *relay) {
    const struct stop *stop = &relay->last_stop;
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        if (stop->kind == STOP_SIGNAL && stop->id.process == relay->task &&
            stop->signal == crashes[i].remote && !relay->withheld[stop->signal])
            return crashes[i].host;
    return 0;
}

static void fault_replaced(struct relay *relay, struct text reply) {
    relay_note_stop(relay, reply);
    relay->after_crash(relay);
}

static void signal_replaced(struct relay *relay, struct text reply) {
    if (crash_signal(relay))
        relay_signal(relay, relay->last_stop.id, crash_signal(relay));
    fault_replaced(relay, reply);
}

static void described(struct relay *relay, struct text reply) {
    int code = SI_USER;
    if ((text_take(&reply, "m") || text_take(&reply, "l")) && reply.size == sizeof code)
        memcpy(&code, reply.at, sizeof code);
    bool recurs = crash_recurs(crash_signal(relay), code);
    relay_ask(relay, recurs ? fault_replaced : signal_replaced, "vCont;C%02x:p%x.%x",
              REMOTE_SIGSTOP, relay->task, relay->last_stop.id.thread);
}

static void selected(struct relay *relay, UNUSED struct text reply) {
    relay_ask(relay, described, "qXfer:siginfo:read::%zx,%zx", offsetof(siginfo_t, si_code),
              sizeof(int));
}

void crash_put_off(struct relay *relay, void (*next)(struct relay *relay)) {
    relay->after_crash = next;
    bool is_only_presented = relay->fault.thread && !relay->has_resumed;
    if (crash_signal(relay) && !is_only_presented)
        relay_ask(relay, selected, "Hgp%x.%x", relay->task, relay->last_stop.id.thread);
    else
        next(relay);
}

/* ---- A held task comes with its crash put off already. Nothing is run to bring that back: it
 * might not come, and the memory must stay as it was. The client is told of it, as gdbserver would
 * have. */

static void fault_described(struct relay *relay, UNUSED struct text reply) {
    relay_proceed(relay);
}

static void fault_selected(struct relay *relay, struct text reply) {
    const struct fault *fault = &relay->fault;
    if (text_is(reply, "OK"))
        relay->last_stop = (struct stop){.kind = STOP_SIGNAL,
                                         .signal = death_remote_signal(fault->signal),
                                         .id = {relay->task, fault->thread}};
    if (!text_is(reply, "OK") || fault->info.si_signo == 0) {
        relay_proceed(relay);
        return;
    }
    struct buffer payload = {0};
    MUST(buffer_format(&payload, "qXfer:siginfo:write::0:"));
    packet_escape(&payload, &fault->info, sizeof fault->info);
    relay_send(relay, fault_described, text_in(&payload));
    buffer_free(&payload);
}

void crash_present(struct relay *relay) {
    relay_ask(relay, fault_selected, "Hgp%x.%x", relay->task, relay->fault.thread);
}
