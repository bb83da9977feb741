/* Leaving a process for a debugger to take, and taking it back.
 *
 * A debugger gets it untraced, with every thread stopped by SIGSTOP and no other signal on its way.
 * The debugger is the agent's child, not the keeper's, so the process is first made to tell Yama
 * that the agent's descendants may trace it. */
#pragma once

#include "agent/keeper/watch/watch.h"

/* Frees the ward, which must be parked. */
void handover_halted(struct watch *watch, struct ward *ward);

/* Likewise, with the thread put back where `origin` found it, and stdio's buffer delivered. */
void handover_crashed(struct watch *watch, struct ward *ward, const struct crash *crash,
                      const struct fault *origin);

/* Call it before the process is continued or killed. Calls that the halt cut short are made good,
 * and it is watched again if it may be. Returns NULL if it cannot be traced. */
struct ward *handover_take_back(struct watch *watch, pid_t pid);

/* Has a crashed process, once it is continued, meet the end that it was heading for. */
void handover_doom(struct watch *watch, const struct crash *crash);
