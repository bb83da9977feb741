#include "agent/marshal/stop.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "agent/marshal/place.h"
#include "agent/marshal/point.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGSYS};

int stop_find_signal(const char *name) {
    for (int signal = 1; signal < NSIG && strncmp(name, "SIG", 3) == 0; signal++)
        if (strcmp(name + 3, sigabbrev_np(signal) ?: "") == 0)
            return signal;
    return 0;
}

static void read_signal(struct member *member, const struct mi_value *record, struct stop *stop) {
    const char *name = mi_text(record, "signal-name");
    int signal = stop_find_signal(name);
    stop->is_exact = false;
    stop->saying.text =
        must_format("Received %s, %s", name, mi_text(record, "signal-meaning") ?: "a signal");
    for (size_t i = 0; i < COUNT_OF(crash_signals); i++) {
        if (signal != crash_signals[i])
            continue;
        stop->saying.kind = GROUP__SAYING__KIND__CRASHED;
        stop->saying.has_status = true;
        stop->saying.status = SIGNAL_STATUS(signal);
        if (!member->crash.signal)
            member->crash = (struct crash){.signal = signal, .thread = stop->thread};
    }
}

static void read_hit(struct verdict verdict, const struct mi_value *record,
                     const struct buffer *complaint, struct stop *stop) {
    const char *why = complaint->size ? strchr((const char *)complaint->data, '\n') : NULL;
    why = why ? point_explain(why + 1) : NULL;
    const struct mi_value *value = mi_find(record, "value");
    const char *new = mi_text(value, "new") ?: mi_text(value, "value");
    const char *old = mi_text(value, "old");
    stop->is_exact = !mi_text(record, "wpnum") && !verdict.is_catch;
    stop->saying.kind = GROUP__SAYING__KIND__HIT;
    stop->saying.has_point = true;
    stop->saying.point = verdict.number;
    if (mi_text(record, "wpnum"))
        stop->saying.text = must_format("%s is out of scope, and deleted", verdict.title);
    else if (why)
        stop->saying.text = must_format("%s, whose condition failed (%.*s)", verdict.title,
                                        (int)strcspn(why, "\n"), why);
    else if (mi_text(record, "syscall-name"))
        stop->saying.text =
            must_format("%s, %s %s", verdict.title,
                        mi_is(record, "reason", "syscall-entry") ? "call to" : "return from",
                        mi_text(record, "syscall-name"));
    else if (old && new)
        stop->saying.text = must_format("%s, from %s to %s", verdict.title, old, new);
    else
        stop->saying.text = must_format("%s%s%s", verdict.title, new ? ", value " : "", new ?: "");
}

/* Some catchpoints are named only in what gdb has just printed for people. */
uint64_t stop_find_point(const struct mi_value *record, const struct buffer *console) {
    static const char title[] = "Catchpoint ";
    const char *caught = console->size ? strstr((const char *)console->data, title) : NULL;
    const struct mi_value *watch =
        mi_find(record, "wpt") ?: mi_find(record, "hw-rwpt") ?: mi_find(record, "hw-awpt");
    uint64_t number =
        mi_number(record, "bkptno") ?: mi_number(record, "wpnum") ?: mi_number(watch, "number");
    return number || !caught ? number : strtoull(caught + strlen(title), NULL, 10);
}

struct stop stop_read(struct member *member, const struct thread *thread, struct verdict verdict,
                      const struct mi_value *record) {
    struct stop stop = {thread->id, SAYING(STOPPED, NULL), true};
    const char *returned = member->ascent.step ? NULL : mi_text(record, "return-value");
    stop.saying.place = place_new(mi_find(record, "frame"), true);
    if (mi_text(record, "signal-name"))
        read_signal(member, record, &stop);
    else if (verdict.title)
        read_hit(verdict, record, &member->shard->complaint, &stop);
    else
        stop.saying.text = returned ? must_format("Returned %s", returned) : must_copy("");
    if (mi_text(record, "gdb-result-var"))
        dollars_remember(&member->dollars, must_copy(mi_text(record, "gdb-result-var")));
    return stop;
}

void stops_add(struct member *member, struct stop stop) {
    MUST(buffer_append(&member->stops, &stop, sizeof stop));
    if (stop.saying.kind == GROUP__SAYING__KIND__CRASHED && stop.thread == member->crash.thread) {
        stops_of(member)[stops_count(member) - 1] = stops_of(member)[0];
        stops_of(member)[0] = stop;
    }
}

void stops_free(struct member *member) {
    for (size_t i = 0; i < stops_count(member); i++) {
        free(stops_of(member)[i].saying.text);
        place_free(stops_of(member)[i].saying.place);
    }
    buffer_free(&member->stops);
}
