#include "agent/machine/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"

#define NO_LIMIT UINT64_MAX

/* "" is found only in an empty list. */
static bool is_listed(char *list, const char *wanted) {
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, wanted) == 0)
            return true;
    return false;
}

/* Lines are "ID:CONTROLLERS:PATH". The result points into `groups`. */
static const char *find_group(char *groups, const char *controller) {
    for (char *line; (line = strsep(&groups, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        if (line && is_listed(controllers, controller))
            return line;
    }
    return NULL;
}

/* The kernel writes a space in a path as \040. */
static char *unescape(char *path) {
    char *end = path;
    for (const char *at = path; *at; end++) {
        bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *end = (char)(is_escape ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
        at += is_escape ? 4 : 1;
    }
    *end = '\0';
    return path;
}

/* "ID PARENT DEVICE ROOT POINT ... - TYPE SOURCE OPTIONS". In a container, ROOT is often the
 * container's own group, and only what lies below that can be seen. */
static bool place_in_mount(char *line, const char *controller, const char *group,
                           struct cgroup_place *place) {
    char *rest = strstr(line, " - ");
    if (!rest)
        return false;
    *rest = '\0';
    rest += strlen(" - ");
    const char *type = strsep(&rest, " ");
    strsep(&rest, " ");
    if (*controller ? strcmp(type, "cgroup") != 0 || !is_listed(rest, controller)
                    : strcmp(type, "cgroup2") != 0)
        return false;

    char *fields[5];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!(fields[i] = strsep(&line, " ")))
            return false;
    const char *root = unescape(fields[3]);
    const char *point = unescape(fields[4]);
    size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(group, root, hidden) != 0 || (group[hidden] != '/' && group[hidden] != '\0'))
        return false;
    place->top = strlen(point);
    return snprintf(place->folder, PATH_MAX, "%s%s", point, group + hidden) < PATH_MAX;
}

bool cgroup_locate(const char *groups, const char *mounts, const char *controller,
                   struct cgroup_place *place) {
    char *group_lines = must_copy(groups);
    char *mount_lines = must_copy(mounts);
    const char *group = find_group(group_lines, controller);
    bool found = false;
    for (char *rest = mount_lines, *line; group && !found && (line = strsep(&rest, "\n"));)
        found = place_in_mount(line, controller, group, place);
    free(group_lines);
    free(mount_lines);
    return found;
}

/* A file's first number and the one after it. "max", -1 and a missing file all set no limit. */
static uint64_t read_number(const char *folder, const char *name, uint64_t *second) {
    char path[PATH_MAX];
    struct buffer text = {0};
    long long number = 0;
    if (file_join(path, folder, name, NULL) && file_read(path, KIB, &text, NULL)) {
        char *end;
        number = strtoll((const char *)text.data, &end, 10);
        if (second)
            *second = strtoull(end, NULL, 10);
    }
    buffer_free(&text);
    return number > 0 ? (uint64_t)number : NO_LIMIT;
}

static uint64_t share(uint64_t quota, uint64_t period) {
    return quota == NO_LIMIT || period == 0 || period == NO_LIMIT ? NO_LIMIT
                                                                  : howmany(quota, period);
}

static uint64_t cpus_in_v1(const char *folder) {
    return share(read_number(folder, "cpu.cfs_quota_us", NULL),
                 read_number(folder, "cpu.cfs_period_us", NULL));
}

static uint64_t cpus_in_v2(const char *folder) {
    uint64_t period = 0;
    uint64_t quota = read_number(folder, "cpu.max", &period);
    return share(quota, period);
}

static uint64_t memory_in_v1(const char *folder) {
    return read_number(folder, "memory.limit_in_bytes", NULL);
}

/* Past memory.high nothing is killed, but everything crawls. */
static uint64_t memory_in_v2(const char *folder) {
    uint64_t hard = read_number(folder, "memory.max", NULL);
    uint64_t soft = read_number(folder, "memory.high", NULL);
    return MIN(hard, soft);
}

static void tighten(uint64_t *limit, const char *groups, const char *mounts, const char *controller,
                    uint64_t (*read_limit)(const char *folder)) {
    struct cgroup_place place;
    if (!cgroup_locate(groups, mounts, controller, &place))
        return;
    for (char *end = strchr(place.folder, '\0'); end;
         end = strrchr(place.folder + place.top, '/')) {
        *end = '\0';
        uint64_t here = read_limit(place.folder);
        *limit = MIN(*limit, here);
    }
}

struct cgroup_limits cgroup_read_limits(const char *groups, const char *mounts) {
    struct cgroup_limits limits = {NO_LIMIT, NO_LIMIT};
    tighten(&limits.cpus, groups, mounts, "cpu", cpus_in_v1);
    tighten(&limits.cpus, groups, mounts, "", cpus_in_v2);
    tighten(&limits.memory, groups, mounts, "memory", memory_in_v1);
    tighten(&limits.memory, groups, mounts, "", memory_in_v2);
    return limits;
}
