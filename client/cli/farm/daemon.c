/* halter coordinator and halter agent. The daemons spell their options as these commands do. */
#include <stdlib.h>

#include "client/cli/farm/farm.h"
#include "client/cli/handover.h"

static struct buffer begin(const char *program, const struct invocation *invocation) {
    struct buffer words = {0};
    words_add(&words, program);
    words_add_all(&words, words_of(&invocation->own_options));
    words_add_option(&words, "--dir", invocation->dir);
    return words;
}

int command_coordinator(const struct invocation *invocation) {
    if (!farm_check_local(invocation))
        return STATUS_ERROR;
    struct buffer words = begin("halter-coordinator", invocation);
    return handover(&words);
}

int command_agent(const struct invocation *invocation) {
    const char *access = invocation->access;
    if (!access && !invocation->dir)
        access = getenv("HALTER_ACCESS");
    struct buffer words = begin("halter-agent", invocation);
    words_add_option(&words, "--access", access && *access ? access : NULL);
    words_add_option(&words, "--connect", invocation->address);
    return handover(&words);
}
