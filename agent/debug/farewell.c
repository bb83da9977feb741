/* Does for a client that has vanished what it would have done before detaching. Left in place, a
 * breakpoint kills the task that runs into it.
 *
 * No step's failure stops the next: a process that has died meanwhile needs nothing undone. */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "agent/debug/steps.h"

/* ---- Last, each process is detached. The task's first is halted; the others run on. */

static void detach_next(struct relay *relay);

static void detached(struct relay *relay, UNUSED struct text reply) {
    footprint_remove_process(&relay->footprint, relay->selected);
    /* Detaching delivers the SIGSTOP that interrupted it. */
    if (relay->selected != relay->task)
        relay_signal(relay, (struct thread_id){.process = relay->selected}, SIGCONT);
    if (relay->repairing)
        relay->phase = RELAY_DONE;
    else
        detach_next(relay);
}

static void detach_selected(struct relay *relay) {
    if (relay->selected == relay->task)
        relay_signal(relay, (struct thread_id){.process = relay->task}, SIGSTOP);
    relay_ask(relay, detached, "D;%x", relay->selected);
}

static void detach_next(struct relay *relay) {
    relay->selected = footprint_newest_process(&relay->footprint);
    if (relay->selected != 0) {
        detach_selected(relay);
        return;
    }
    relay->phase = RELAY_DONE;
    if (relay->fate.signal)
        death_announce(relay);
}

static void signals_withheld(struct relay *relay, UNUSED struct text reply) {
    detach_next(relay);
}

/* ---- Before that, if the keeper is to send a signal anew, what it said the first time is noted.
 */

static void fate_described(struct relay *relay, struct text reply) {
    siginfo_t info = {0};
    if ((text_take(&reply, "m") || text_take(&reply, "l")) && reply.size == sizeof info)
        memcpy(&info, reply.at, sizeof info);
    if (info.si_signo == relay->fate.signal) {
        relay->fate.code = info.si_code;
        relay->fate.address = (uintptr_t)info.si_addr;
    }
    relay_ask(relay, signals_withheld, "QProgramSignals:%x;", REMOTE_SIGSTOP);
}

static void fated_thread_selected(struct relay *relay, UNUSED struct text reply) {
    relay_ask(relay, fate_described, "qXfer:siginfo:read::0,%zx", sizeof(siginfo_t));
}

/* ---- First, the breakpoints go. */

static void remove_next(struct relay *relay, UNUSED struct text reply);

/* A gdbserver that is repairing knows none of them. It has cleared the debug registers by resuming
 * each thread, which leaves the instructions to be written back. */
static void removed(struct relay *relay, struct text reply) {
    if (!text_is(reply, "OK") && relay->in_hand.original[0])
        relay_restore(relay, remove_next, &relay->in_hand);
    else
        remove_next(relay, reply);
}

static void process_selected(struct relay *relay, struct text reply) {
    const struct breakpoint *breakpoint = &relay->in_hand;
    /* In non-stop mode, news of an exec or an exit may have come in between. */
    bool is_there = footprint_find(&relay->footprint, breakpoint->process, breakpoint->site);
    footprint_remove_breakpoint(&relay->footprint, breakpoint->process, breakpoint->site);
    if (is_there && text_is(reply, "OK"))
        relay_ask(relay, removed, "z%" PRIx64 ",%" PRIx64 ",%" PRIx64, breakpoint->site.type,
                  breakpoint->site.address, breakpoint->site.length);
    else
        remove_next(relay, reply);
}

static void remove_next(struct relay *relay, UNUSED struct text reply) {
    const struct breakpoint *breakpoint = footprint_newest_breakpoint(&relay->footprint);
    if (breakpoint && (!relay->repairing || breakpoint->process == relay->selected)) {
        relay->in_hand = *breakpoint;
        relay->selected = breakpoint->process;
        relay_ask(relay, process_selected, "Hgp%x.0", breakpoint->process);
    } else if (relay->repairing) {
        detach_selected(relay);
    } else if (relay->fate.signal) {
        relay_ask(relay, fated_thread_selected, "Hgp%x.%x", relay->task, relay->fate.thread);
    } else {
        crash_put_off(relay, detach_next);
    }
}

void farewell_begin(struct relay *relay) {
    relay->phase = RELAY_LEAVING;
    relay->release = false;
    remove_next(relay, text_of(""));
}
