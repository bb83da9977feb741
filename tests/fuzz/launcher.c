/* The command line of a shim's ancestor, which may be any program.
 * Links: cli */
#include "fuzz.h"

#include "client/cli/submit/launcher.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct buffer name = {0};
    bool is_proxy = launcher_read_proxy((const char *)bytes, size, &name);
    assert(is_proxy ? name.size <= size : name.size == 0);
    buffer_free(&name);
    return 0;
}
