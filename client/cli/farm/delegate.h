/* Commands that are about a machine, such as `up`, and not about what its farm holds. With --ssh
 * they are run whole on that host, by the gateway, which sends back what they printed. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "client/cli/command.h"
#include "common/error.h"

/* Runs the command, here or there, and returns its exit status. `words` is its command line, after
 * the program's name. */
int delegate_dispatch(struct invocation *invocation, const char *const *words);

/* The gateway's part: runs `halter` with this argz, and appends a passage with the Transcript. */
bool delegate_perform(ProtobufCBinaryData words, struct buffer *outgoing, struct error *error);
