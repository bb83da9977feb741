/* A member's running and stopping.
 *
 * gdb runs in non-stop mode, so that no task waits for another. Within a task this makes it
 * all-stop again: when one thread stops, the rest are stopped before anyone is told. */
#pragma once

#include "agent/marshal/member.h"

/* By a command of gdb's for its selected thread, or freely for NULL. */
void motion_resume(struct member *member, const char *command);
void motion_interrupt(struct member *member);

/* Told to stop a process, gdb passes over a thread with an event that it has yet to deal with, as
 * each new one has. So at the shard's next_reminder it is told of each thread that is left. */
void motion_insist(struct member *member);

void motion_hear_retraction(struct member *member, const struct mi_record *record);
void motion_hear_running(struct member *member, struct thread *thread);
void motion_hear_stop(struct member *member, struct thread *thread, const struct mi_value *record);

/* Call it when it may be that none of its threads is running. */
void motion_check(struct member *member);

void motion_forget(struct member *member);
