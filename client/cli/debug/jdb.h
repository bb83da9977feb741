/* The user's jdb, run in the foreground on a port of this command's. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Returns its pid, or -1 if the user has been told why not. */
pid_t jdb_start(const char *address);

bool jdb_has_exited(pid_t jdb);

/* It exits by itself when its connection closes. One that may still be waiting is sent away. */
void jdb_finish(pid_t jdb, bool send_away);
