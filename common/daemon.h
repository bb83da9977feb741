/* Being started as a daemon. It changes the whole process, so libhalter must never link it. */
#pragma once

#include "common/error.h"

/* For main's first line: a daemon must not keep its starter's files, signal mask or SIGPIPE. */
void daemon_start_clean(void);

/* Forks, and returns only in the child, which has a session of its own. The result is what was its
 * stdout, on which its starter waits for one line from daemon_report. `name` is for a message. */
int daemon_detach(const char *name);

/* Says how the start went, and closes *starter. It does nothing if that is -1. */
void daemon_report(int *starter, enum error_code code, const char *text);

/* Points a standard stream at the end of a private file, if that can be opened. */
void daemon_redirect(int descriptor, const char *path);
