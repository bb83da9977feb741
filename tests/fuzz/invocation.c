/* The command line of `halter`, with a space between words. Nothing is run.
 * Links: cli */
#include "fuzz.h"

#include "client/cli/grammar/invocation.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = fuzz_text(bytes, size);
    char *rest = text;
    const char *words[32] = {0};
    for (size_t i = 0; i + 1 < COUNT_OF(words); i++)
        words[i] = strsep(&rest, " ");

    struct invocation invocation = {0};
    if (invocation_parse(&invocation, words) && invocation.program)
        assert(invocation.command && invocation.program[0]);
    invocation_free(&invocation);
    free(text);
    return 0;
}
