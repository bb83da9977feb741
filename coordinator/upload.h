/* Streams into the store: an attempt's output from its agent, and a job's stdin from its client.
 *
 * The head goes into the turn's transaction. The rest goes to a file, which a worker thread syncs;
 * the synced size is then committed, and only that is acknowledged. */
#pragma once

#include "coordinator/session.h"

bool upload_open(struct session *session, const Wire__Open *open, struct error *error);

/* Once in each turn: begins the syncs that have been put off for long enough. */
void upload_tend(struct server *server);
