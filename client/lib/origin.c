#include "client/lib/origin.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"

/* $PWD comes first, if it is right, because the name that a person used for a shared folder is
 * likelier to hold on another machine than the mount point behind it. */
static bool capture_directory(struct origin *origin, struct error *error) {
    origin->directory = get_current_dir_name();
    if (origin->directory && origin->directory[0] != '/') {
        free(origin->directory);
        origin->directory = getcwd(NULL, 0);
    }
    return origin->directory || errno != ENOMEM || fail_memory(error);
}

static bool capture_environment(struct origin *origin, struct error *error) {
    for (char **entry = environ; entry && *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals && equals != *entry && strncmp(*entry, "PWD=", 4) != 0 &&
            !buffer_append_string(&origin->environment, *entry))
            return fail_memory(error);
    }
    return true;
}

/* umask(2) can read the mask only by changing it, under the feet of other threads. */
static bool capture_umask(struct origin *origin, struct error *error) {
    static const char label[] = "\nUmask:";
    struct buffer status = {0};
    bool done = file_read("/proc/thread-self/status", MIB, &status, error);
    const char *line = done ? strstr((const char *)status.data, label) : NULL;
    if (line)
        origin->umask = (uint32_t)strtoul(line + strlen(label), NULL, 8);
    else if (done)
        done = fail(error, ERROR_SYSTEM, "cannot read the umask: that needs Linux 4.7 or later");
    buffer_free(&status);
    return done;
}

static void capture_limits(struct origin *origin) {
    static const int resources[ORIGIN_LIMITS] = {
        [WIRE__LIMIT__RESOURCE__STACK] = RLIMIT_STACK,
        [WIRE__LIMIT__RESOURCE__CORE] = RLIMIT_CORE,
        [WIRE__LIMIT__RESOURCE__OPEN_FILES] = RLIMIT_NOFILE,
        [WIRE__LIMIT__RESOURCE__FILE_SIZE] = RLIMIT_FSIZE,
    };
    for (size_t i = 0; i < ORIGIN_LIMITS; i++) {
        struct rlimit current;
        getrlimit(resources[i], &current);
        Wire__Limit *limit = &origin->limits[i];
        wire__limit__init(limit);
        limit->resource = (Wire__Limit__Resource)i;
        limit->value = current.rlim_cur == RLIM_INFINITY ? UINT64_MAX : current.rlim_cur;
        origin->limit_list[i] = limit;
    }
}

bool origin_capture(struct origin *origin, struct error *error) {
    capture_limits(origin);
    return capture_directory(origin, error) && capture_environment(origin, error) &&
           capture_umask(origin, error);
}

bool origin_transplant(struct origin *origin, const Wire__Arrival *arrival, struct error *error) {
    origin->umask = arrival->umask;
    for (size_t i = 0; i < arrival->n_limits; i++)
        origin->limits[arrival->limits[i]->resource].value = arrival->limits[i]->value;
    origin->environment.size = 0;
    origin->own_directory = origin->directory ?: strdup(".");
    origin->directory = strdup(arrival->directory);
    return (origin->own_directory && origin->directory &&
            buffer_append(&origin->environment, arrival->environment.data,
                          arrival->environment.len)) ||
           fail_memory(error);
}

/* Drops "." and empty components, in place. ".." stays, since it may follow a link. */
static void tidy(char *path) {
    char *end = path;
    for (const char *part = path; *(part += strspn(part, "/"));) {
        size_t length = strcspn(part, "/");
        if (length != 1 || *part != '.') {
            *end++ = '/';
            memmove(end, part, length);
            end += length;
        }
        part += length;
    }
    end[end == path] = '\0';
}

char *origin_resolve(const struct origin *origin, const char *path, struct error *error) {
    const char *base = path && path[0] == '/' ? "" : origin->directory;
    if (!base) {
        fail(error, ERROR_NOT_FOUND,
             "the current directory no longer exists: give the job an absolute one");
        return NULL;
    }
    char *resolved;
    if (asprintf(&resolved, "%s/%s", base, path ? path : "") < 0) {
        fail_memory(error);
        return NULL;
    }
    /* PWD may not hold "..", and only the filesystem knows where that leads. */
    char *physical =
        strstr(resolved, "/..") && !origin->own_directory ? realpath(resolved, NULL) : NULL;
    if (physical) {
        free(resolved);
        return physical;
    }
    tidy(resolved);
    return resolved;
}

void origin_free(struct origin *origin) {
    free(origin->directory);
    free(origin->own_directory);
    buffer_free(&origin->environment);
}
