/* Where the kernel itself keeps time by the processor's cycle counter, that is read instead. It
 * only ever bridges about 100 microseconds from a real reading, so it cannot drift. */
#include "agent/probes/trace/stopwatch.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "agent/probes/trace/hash.h"
#include "agent/probes/trace/hints.h"
#include "common/macros.h"

#define NANOSECONDS INT64_C(1000000000)

enum {
    BRIDGE_TICKS = 1 << 18,
    UNDISTURBED_TICKS = 1 << 10, /* the most that a reading takes, unless it is interrupted */
    BASELINE = NANOSECONDS / 200,
    SCALE_BITS = 32,
};

struct reading {
    uint64_t ticks;
    int64_t time;
};

static struct {
    bool has_counter;
    struct reading base; /* from which the rate is being measured */
    struct reading anchor;
    uint64_t bridge; /* 0 until the rate is known */
    uint64_t scale;
    int64_t latest;
} stopwatch;

static uint64_t read_ticks(void) {
#ifdef __x86_64__
    return stopwatch.has_counter ? __builtin_ia32_rdtsc() : 0;
#else
    return 0;
#endif
}

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

/* Leaves the rest of `text` alone. */
static void read_line(const char *path, char *text, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file >= 0 && read(file, text, size - 1) < 0)
        *text = '\0';
    if (file >= 0)
        close(file);
}

void stopwatch_start(void) {
    char source[16] = "";
    read_line("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
              sizeof source);
    stopwatch.has_counter = strcmp(source, "tsc\n") == 0;
}

/* A longer baseline may hold a suspension, which the counter did not count. */
static void measure_rate(struct reading now) {
    int64_t elapsed = now.time - stopwatch.base.time;
    if (elapsed < BASELINE)
        return;
    if (elapsed < NANOSECONDS && now.ticks > stopwatch.base.ticks) {
        stopwatch.scale = ((uint64_t)elapsed << SCALE_BITS) / (now.ticks - stopwatch.base.ticks);
        stopwatch.bridge = BRIDGE_TICKS;
    }
    stopwatch.base = now;
}

APART static int64_t take_anchor(uint64_t before) {
    int64_t time = read_clock(CLOCK_BOOTTIME);
    uint64_t taken = read_ticks() - before;
    if (before && taken < UNDISTURBED_TICKS) {
        stopwatch.anchor = (struct reading){before + taken / 2, time};
        measure_rate(stopwatch.anchor);
    }
    return stopwatch.latest = MAX(stopwatch.latest, time);
}

int64_t stopwatch_read(void) {
    uint64_t ticks = read_ticks();
    uint64_t since = ticks - stopwatch.anchor.ticks;
    if (since >= stopwatch.bridge)
        return take_anchor(ticks);
    int64_t time = stopwatch.anchor.time + (int64_t)(since * stopwatch.scale >> SCALE_BITS);
    return stopwatch.latest = MAX(stopwatch.latest, time);
}

int64_t stopwatch_thread_time(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t stopwatch_identity(void) {
    char facts[2][128] = {"", ""};
    read_line("/proc/sys/kernel/random/boot_id", facts[0], sizeof facts[0]);
    read_line("/proc/self/timens_offsets", facts[1], sizeof facts[1]);
    return hash_bytes(0, facts, sizeof facts);
}

struct trace_clock stopwatch_date(void) {
    int64_t time = read_clock(CLOCK_BOOTTIME);
    return (struct trace_clock){.time = time, .offset = read_clock(CLOCK_REALTIME) - time};
}
