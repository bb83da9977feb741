#include "agent/start/probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agent/start/environment.h"
#include "common/process.h"

/* LD_PRELOAD has no way to quote a space or a colon. So a folder with one in its path is opened for
 * the agent's life, and named by that descriptor. */
bool probe_find(char path[PATH_MAX], const char *file, struct error *error) {
    static int folder = -1;
    if (!process_sibling(path, file, error))
        return false;
    if (access(path, R_OK) < 0)
        return fail_errno(error, "cannot read %s (install Halter again)", path);
    if (!strpbrk(path, " :"))
        return true;
    *strrchr(path, '/') = '\0';
    if (folder < 0 && (folder = open(path, O_PATH | O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot open %s", path);
    snprintf(path, PATH_MAX, "/proc/%d/fd/%d/%s", getpid(), folder, file);
    return true;
}

bool probe_preload(struct buffer *environment, const char *name, struct error *error) {
    char file[NAME_MAX];
    char path[PATH_MAX];
    snprintf(file, sizeof file, "halter-probe-%s.so", name);
    if (!probe_find(path, file, error))
        return false;
    environment_append(environment, "LD_PRELOAD", path);

    /* AddressSanitizer otherwise refuses to start behind any other library. */
    environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}
