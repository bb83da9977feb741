#include "agent/keeper/watch/ward.h"

#include <stdlib.h>

#include "agent/keeper/watch/tracee.h"
#include "common/memory.h"

struct ward *ward_find(const struct wards *wards, pid_t pid) {
    const struct thread *main_thread = ward_find_thread(wards, pid);
    if (main_thread)
        return main_thread->ward;
    LIST_EACH (ward, &wards->all, struct ward, in_wards) {
        if (ward->pid == pid)
            return ward;
    }
    return NULL;
}

struct ward *ward_add(struct wards *wards, pid_t pid, enum ward_state state) {
    struct ward *ward = NEW(struct ward);
    ward->pid = pid;
    ward->state = state;
    list_append(&wards->all, &ward->in_wards);
    return ward;
}

void ward_remove(struct wards *wards, struct ward *ward) {
    LIST_EACH (thread, &ward->threads, struct thread, in_ward)
        ward_remove_thread(wards, thread);
    repair_clear(&ward->repairs);
    rescue_clear(&ward->rescue);
    list_leave(&ward->in_wards);
    free(ward);
}

struct thread *ward_find_thread(const struct wards *wards, pid_t id) {
    return INDEX_FIND(&wards->threads, (uint64_t)id, struct thread, id);
}

struct thread *ward_add_thread(struct wards *wards, struct ward *ward, pid_t id) {
    struct thread *thread = NEW(struct thread);
    thread->id = (uint64_t)id;
    thread->ward = ward;
    MUST(index_add(&wards->threads, &thread->id));
    list_append(&ward->threads, &thread->in_ward);
    return thread;
}

void ward_remove_thread(struct wards *wards, struct thread *thread) {
    index_remove(&wards->threads, &thread->id);
    list_leave(&thread->in_ward);
    free(thread->caught);
    free(thread);
}

void ward_interrupt(struct thread *thread) {
    if (!thread->parked)
        thread->is_interrupted |= tracee_request(PTRACE_INTERRUPT, (pid_t)thread->id, 0);
}

bool ward_detach(struct thread *thread, int signal) {
    if (thread->has_tripwire)
        registers_set_tripwire((pid_t)thread->id, 0);
    return tracee_request(PTRACE_DETACH, (pid_t)thread->id, signal);
}

bool ward_is_parked(const struct ward *ward) {
    LIST_EACH (thread, &ward->threads, struct thread, in_ward) {
        if (!thread->parked)
            return false;
    }
    return true;
}
