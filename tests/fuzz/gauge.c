/* A task's log, as its keeper looks through it for progress.
 * Links: keeper_shared */
#include "fuzz.h"

#include "agent/keeper/output/gauge.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct gauge whole = GAUGE_INIT;
    struct gauge pieced = GAUGE_INIT;
    gauge_read(&whole, bytes, size);
    for (size_t i = 0; i < size; i++)
        gauge_read(&pieced, &bytes[i], 1);
    assert(whole.progress >= GAUGE_UNKNOWN && whole.progress <= GAUGE_FULL);
    assert(whole.progress == pieced.progress && strcmp(whole.activity, pieced.activity) == 0);
    return 0;
}
