/* halter report. Only halter-report has the analysis and the exports. */
#include "client/cli/command.h"
#include "client/cli/handover.h"

int command_analyze(const struct invocation *invocation) {
    struct buffer words = {0};
    words_add(&words, "halter-report");
    words_add_all(&words, invocation->words);
    return handover(&words);
}
