/* Taking stacks: bringing threads to rest, and showing them to the examiner.
 *
 * A thread that is blocked in a call that a stop would disturb, or whose timeout it would restart,
 * is not stopped, and its stack is read as it sleeps. The others wait in their stops until the
 * watch next deals with them. These functions take no longer than the lease allows, and whatever
 * they could not do is a note in the diagnosis. Free that with codec_free. */
#pragma once

#include "agent/keeper/custody/examiner.h"
#include "agent/keeper/watch/watch.h"

/* Of every thread in the tree, but for those of `spared`, which may be 0. */
Wire__Diagnosis *survey_tree(struct watch *watch, Wire__Diagnosis__Kind kind, int64_t lease,
                             pid_t spared);

/* NULL if it is no crash after all. *origin is what began it: `present`, or one that was caught. */
Wire__Diagnosis *survey_crash(struct watch *watch, const struct crash *crash, int64_t lease,
                              struct fault *origin);

/* Starts an examiner that makes `folder` for a parked process: see examiner/dump.h. */
bool survey_dump(struct watch *watch, const struct crash *crash, const struct fault *origin,
                 const char *folder, struct examiner *examiner, struct error *error);
