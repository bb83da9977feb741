/* Preloaded, it lets a test move one clock of some programs: see harness/clock.py. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define SECOND 1000000000L

static const volatile struct {
    int64_t clock;
    int64_t offset;
    int64_t ceiling;
} * dial;

__attribute__((constructor)) static void find_dial(void) {
    const char *path = getenv("FALSE_CLOCK"); /* it names each program, between commas */
    char name[256];
    snprintf(name, sizeof name, ",%s,", program_invocation_short_name);
    if (!path || !strstr(path, name))
        return;
    int file = open(path, O_RDONLY);
    dial = mmap(NULL, sizeof *dial, PROT_READ, MAP_SHARED, file, 0);
    close(file);
}

static int64_t nanoseconds(struct timespec time) {
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec timespec(int64_t time) {
    return (struct timespec){time / SECOND, time % SECOND};
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    static _Thread_local int64_t latest; /* the test may be slow to lower the ceiling */
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (!dial || clock != dial->clock)
        return result;
    int64_t ceiling = dial->ceiling;
    int64_t now = nanoseconds(*time) + dial->offset;
    now = now < ceiling ? now : ceiling;
    latest = now > latest ? now : latest;
    *time = timespec(latest);
    return result;
}

/* Halter's timers are all on CLOCK_BOOTTIME. */
int timerfd_settime(int timer, int flags, const struct itimerspec *wanted, struct itimerspec *old) {
    struct itimerspec setting = *wanted;
    int64_t due = nanoseconds(wanted->it_value);
    if (dial && dial->clock == CLOCK_BOOTTIME && flags & TFD_TIMER_ABSTIME && due != 0)
        setting.it_value = timespec(due > dial->offset ? due - dial->offset : 1);
    return (int)syscall(SYS_timerfd_settime, timer, flags, &setting, old);
}
