#include "agent/start/probe.h"

#include <envz.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/process.h"

void probe_extend(struct buffer *environment, const char *variable, const char *item,
                  enum probe_place place) {
    char *all = (char *)environment->data;
    const char *old = envz_get(all, environment->size, variable);
    char *value = !old || !*old || place == PROBE_ALONE ? must_copy(item)
                  : place == PROBE_FIRST                ? must_format("%s:%s", item, old)
                                                        : must_format("%s:%s", old, item);
    for (char *entry; (entry = envz_entry(all, environment->size, variable));) {
        size_t size = strlen(entry) + 1;
        environment->size -= size;
        memmove(entry, entry + size, environment->size - (size_t)(entry - all));
    }
    MUST(buffer_format(environment, "%s=%s%c", variable, value, 0));
    free(value);
}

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
    probe_extend(environment, "LD_PRELOAD", path, PROBE_LAST);

    /* AddressSanitizer otherwise refuses to start behind any other library. */
    probe_extend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0", PROBE_FIRST);
    return true;
}
