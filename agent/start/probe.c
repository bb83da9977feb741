#include "agent/start/probe.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/start/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"

#define PREFIX "halter-probe-"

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
    snprintf(file, sizeof file, PREFIX "%s.so", name);
    if (!probe_find(path, file, error))
        return false;
    environment_append(environment, "LD_PRELOAD", path);

    /* AddressSanitizer otherwise refuses to start behind any other library. */
    environment_prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

void probe_remove_all(struct buffer *environment) {
    const char *preloads = environment_get(environment, "LD_PRELOAD");
    if (!preloads || !strstr(preloads, "/" PREFIX))
        return;
    char *list = must_copy(preloads);
    environment_set(environment, "LD_PRELOAD", "");
    for (char *rest = list, *path; (path = strsep(&rest, ": "));)
        if (!starts_with(basename(path), PREFIX))
            environment_append(environment, "LD_PRELOAD", path);
    free(list);
}
