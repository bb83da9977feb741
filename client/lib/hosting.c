#include "client/lib/hosting.h"

#include <dirent.h>
#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/lib/draft.h"
#include "client/lib/job.h"
#include "client/lib/record.h"
#include "client/lib/task.h"
#include "common/file.h"
#include "common/quantity.h"
#include "common/text.h"
#include "proto/model/limits.h"

/* Within a host's folder, and out of the way of the job's own files. */
#define PROGRAMS ".halter/bin"
#define LIBRARIES ".halter/lib"
#define SHARED ".halter/shared"

#define OWN_PROGRAM "/proc/self/exe"

/* The `halter` command links only what it uses, so its open jobs need not ship it. */
#pragma weak halter_serve

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool ship(halter_job *job, const char *source, const char *path, struct error *error) {
    return manifest_add(&job->draft->hosting.manifest, &job->luggage.stock, source, path, error);
}

static bool check_file(const char *path, const char *noun, struct stat *status,
                       struct error *error) {
    if (stat(path ? path : "", status) < 0)
        return fail(error, ERROR_NOT_FOUND, "cannot ship the %s '%s': %m", noun, path ? path : "");
    return S_ISREG(status->st_mode) ||
           fail(error, ERROR_INVALID, "the %s %s is not a file", noun, path);
}

static bool ship_program(halter_job *job, const char *source, const char *name,
                         struct error *error) {
    struct stat status;
    char path[PATH_MAX];
    if (!check_file(source, "worker program", &status, error))
        return false;
    if (!(status.st_mode & S_IXUSR))
        return fail(error, ERROR_INVALID, "the worker program %s is not executable", source);
    return file_join(path, PROGRAMS, name, error) && ship(job, source, path, error) &&
           ((job->draft->hosting.program = strdup(path)) || fail_memory(error));
}

/* It is read through /proc, so it is this very program even if it has been rebuilt meanwhile. */
static bool ship_own_program(halter_job *job, struct error *error) {
    char path[PATH_MAX] = "";
    if (readlink(OWN_PROGRAM, path, sizeof path - 1) < 0)
        return fail_errno(error,
                          "cannot find this program, to ship it (use halter_job_set_worker)");
    char *mark = strstr(base_name(path), " (deleted)");
    if (mark)
        *mark = '\0';
    return ship_program(job, OWN_PROGRAM, base_name(path), error);
}

static bool ship_library(halter_job *job, const char *source, const char *name,
                         struct error *error) {
    char path[PATH_MAX];
    return file_join(path, LIBRARIES, name, error) && ship(job, source, path, error);
}

/* The loader asks for a library by one of its names, such as libfoo.so.1, which need not be the one
 * that it was linked by. */
static bool ship_aliases(halter_job *job, const char *source, const struct stat *library,
                         struct error *error) {
    DIR *folder = opendir(dirname(strdupa(source)));
    bool shipped = true;
    for (const struct dirent *entry; shipped && folder && (entry = readdir(folder));) {
        struct stat status;
        if (strstr(entry->d_name, ".so") && strcmp(entry->d_name, base_name(source)) != 0 &&
            fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            status.st_dev == library->st_dev && status.st_ino == library->st_ino)
            shipped = ship_library(job, source, entry->d_name, error);
    }
    if (folder)
        closedir(folder);
    return shipped;
}

/* The loader's list has no name for the program itself, which is where a static libhalter is. */
static bool ship_libhalter(halter_job *job, struct error *error) {
    static const char inside = 0;
    Dl_info info;
    struct link_map *object;
    if (!dladdr1(&inside, &info, (void **)&object, RTLD_DL_LINKMAP) || !object->l_name[0])
        return true;
    const char *name = base_name(object->l_name);
    bool is_libhalter = starts_with(name, "libhalter.so");
    return ship_library(job, object->l_name, is_libhalter ? HALTER_SONAME : name, error);
}

bool hosting_settle(halter_job *job, struct error *error) {
    struct draft *draft = job->draft;
    struct hosting *hosting = &draft->hosting;
    if (draft->spec.hosting ||
        !(hosting->is_wanted || (draft->spec.open && (hosting->program || halter_serve))))
        return true;
    char shared[32];
    snprintf(shared, sizeof shared, "/proc/self/fd/%d", hosting->shared);
    if ((!hosting->program && !ship_own_program(job, error)) || !ship_libhalter(job, error) ||
        (hosting->has_shared && !ship(job, shared, SHARED, error)))
        return false;
    hosting->wire.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&wire__hosting__descriptor);
    hosting->wire.cargo = manifest_cargo(&hosting->manifest);
    hosting->wire.program = hosting->program;
    hosting->wire.libraries = LIBRARIES;
    hosting->wire.shared = hosting->has_shared ? SHARED : NULL;
    draft->spec.hosting = &hosting->wire;
    return true;
}

static void drop_shared(struct hosting *hosting) {
    if (hosting->has_shared)
        close(hosting->shared);
    hosting->has_shared = false;
}

void hosting_free(struct hosting *hosting) {
    drop_shared(hosting);
    manifest_free(&hosting->manifest);
    free(hosting->program);
}

/* ---- Setters */

halter_task *halter_job_add_call(halter_job *job, const char *function, const void *input,
                                 size_t size) {
    Wire__Call call = WIRE__CALL__INIT;
    call.function = (char *)function;
    call.has_input = size > 0;
    call.input = (ProtobufCBinaryData){size, (uint8_t *)input};
    Wire__Record record = WIRE__RECORD__INIT;
    record.call = &call;
    halter_task *task = record_add(job, &record);
    if (!task)
        return NULL;
    struct draft *draft = record_draft(job);
    draft->hosting.is_wanted = true;
    return (task->label.function = strdup(function)) || fail_memory(&draft->mistake) ? task : NULL;
}

int halter_job_set_worker(halter_job *job, const char *path) {
    struct draft *draft = draft_edit(job);
    if (draft && draft->hosting.program)
        fail(&draft->mistake, ERROR_INVALID, "a job has only one worker program");
    else if (draft)
        ship_program(job, path, base_name(path ? path : ""), &draft->mistake);
    return draft_outcome(job);
}

int halter_job_add_library(halter_job *job, const char *path) {
    struct draft *draft = draft_edit(job);
    struct stat status;
    if (draft && check_file(path, "library", &status, &draft->mistake) &&
        ship_library(job, path, base_name(path), &draft->mistake))
        ship_aliases(job, path, &status, &draft->mistake);
    return draft_outcome(job);
}

int halter_job_set_shared(halter_job *job, const void *bytes, size_t size) {
    struct draft *draft = draft_edit(job);
    if (!draft)
        return draft_outcome(job);
    struct hosting *hosting = &draft->hosting;
    drop_shared(hosting);
    if (size == 0)
        return HALTER_OK;
    hosting->shared = memfd_create("halter-shared", MFD_CLOEXEC);
    hosting->has_shared = hosting->shared >= 0;
    if (!hosting->has_shared || !file_write(hosting->shared, bytes, size))
        fail_errno(&draft->mistake, "cannot copy the job's %s of shared data",
                   quantity_size(size).text);
    return draft_outcome(job);
}

int halter_job_set_host_calls(halter_job *job, uint64_t calls) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->hosting.wire.has_max_calls = true;
        draft->hosting.wire.max_calls = calls;
    }
    return draft_outcome(job);
}

int halter_job_set_host_memory(halter_job *job, uint64_t bytes) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->hosting.wire.has_max_memory = true;
        draft->hosting.wire.max_memory = bytes;
    }
    return draft_outcome(job);
}

int halter_job_set_host_idle(halter_job *job, int64_t milliseconds) {
    struct draft *draft = draft_edit(job);
    if (draft && milliseconds < HALTER_FOREVER) {
        fail(&draft->mistake, ERROR_INVALID, "a host's idle time cannot be negative");
    } else if (draft) {
        draft->hosting.wire.has_max_idle = true;
        draft->hosting.wire.max_idle =
            boundary_duration(milliseconds < 0 ? INT64_MAX : milliseconds);
    }
    return draft_outcome(job);
}
