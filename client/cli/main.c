/* The halter command. grammar/grammar.c lists what it can do. */
#include "client/cli/farm/delegate.h"
#include "client/cli/grammar/help.h"
#include "client/cli/grammar/invocation.h"
#include "common/memory.h"

static int dispatch(struct invocation *invocation, const char *const *words) {
    if (invocation->version) {
        console_print("halter %s\n", halter_version());
        return 0;
    }
    if (invocation->help || !invocation->command) {
        help_print(invocation->command);
        return 0;
    }
    return delegate_dispatch(invocation, words);
}

int main(int count, char **arguments) {
    console_open();
    memory_keep_spare();
    const char *const *words = (const char *const *)arguments + (count > 0);
    struct invocation invocation = {.words = words};
    bool parsed = invocation_parse(&invocation, words);
    int status = parsed ? dispatch(&invocation, words) : STATUS_ERROR;
    invocation_free(&invocation);
    return console_close(status);
}
