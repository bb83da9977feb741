#include "agent/marshal/call.h"

#include <string.h>

#include "agent/marshal/motion.h"
#include "agent/marshal/shard.h"

bool call_follow(struct member *member, unsigned thread, const char *error) {
    struct thread *caller = member_find_thread(member, thread);
    if (!caller || member->phase != PHASE_STOPPED ||
        member->last_stop == member_gdb(member)->last_answered ||
        !strstr(error, "stopped while in a function called from GDB"))
        return false;
    caller->is_running = true;
    member->caller = thread;
    member->phase = PHASE_RUNNING;
    return true;
}

static void found(void *context, const struct reply *reply) {
    struct member *member = context;
    struct thread *caller = member_find_thread(member, member->caller);
    if (!caller || !mi_is(mi_first(mi_find(reply->results, "threads")), "state", "stopped"))
        return;
    caller->is_running = false;
    member->caller = 0;
    motion_interrupt(member);
    motion_check(member);
}

void call_hear_nameless_stop(struct member *member) {
    if (member->caller && member->phase != PHASE_GONE)
        gdb_ask(member_gdb(member), found, member, "-thread-info %u", member->caller);
}
