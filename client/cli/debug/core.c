/* Finds a crash's stored core, and lays it out in the mirror with the programs that came with it.
 */
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/debug/debug.h"
#include "client/cli/interrupt.h"
#include "client/lib/boundary.h"
#include "client/lib/core.h"
#include "common/clock.h"
#include "common/elf_file.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "common/stamp.h"
#include "common/text.h"
#include "proto/files/unpacker.h"

/* For the agent's answers about sources. The core is of use without them. */
#define AGENT_PATIENCE (10 * SECOND)

enum {
    NAP_MILLISECONDS = 200,
};

/* ---- Finding */

static bool consider(const halter_task *task, uint64_t cause, struct dump *dump) {
    if (core_size(task) > 0 && core_cause(task) == cause)
        *dump = (struct dump){halter_task_id(task), halter_task_attempts(task), core_size(task)};
    return dump->attempt != 0;
}

static bool search(halter_job *job, const halter_list_options *options, uint64_t cause,
                   struct dump *dump) {
    halter_error error;
    halter_listing *listing = halter_list_tasks(job, options, &error);
    int code = listing ? HALTER_OK : error.code;
    for (halter_task *task; code == HALTER_OK && !interrupt_is_pending();)
        if ((code = halter_listing_next_task(listing, &task, &error)) == HALTER_OK &&
            consider(task, cause, dump))
            break;
    halter_listing_free(listing);
    return code >= HALTER_OK ? !interrupt_is_pending() : command_report(&error);
}

/* Where tasks are tried again, the core is likely to be with an earlier attempt. */
bool dump_find(struct debuggee *debuggee, struct dump *dump) {
    const halter_task *task = debuggee->task;
    uint64_t cause = core_cause(task);
    if (consider(task, cause, dump) || cause == 0 || halter_task_state(task) != HALTER_FAILED)
        return true;
    halter_list_options options = {.selection.states = 1U << HALTER_FAILED};
    bool searched = search(debuggee->target.job, &options, cause, dump);
    for (uint32_t attempt = 1; searched && !dump->attempt && attempt < halter_task_attempts(task);
         attempt++)
        searched =
            search(debuggee->target.job, &(halter_list_options){.attempt = attempt}, cause, dump);
    return searched;
}

/* ---- Laying out */

static bool pour(halter_stream *stream, struct unpacker *unpacker, struct error *error) {
    uint8_t bytes[64 * KIB];
    while (!interrupt_is_pending()) {
        halter_error failure;
        int64_t count = halter_stream_read(stream, bytes, sizeof bytes, NAP_MILLISECONDS, &failure);
        if (count == 0)
            return unpacker_finish(unpacker, error);
        if (count < 0 && count != HALTER_TIMEOUT)
            return boundary_relay(error, &failure);
        if (count > 0 && !unpacker_feed(unpacker, bytes, (size_t)count, error))
            return false;
    }
    return fail(error, ERROR_BUSY, "it was interrupted");
}

static bool unpack(struct debuggee *debuggee, const struct dump *dump, const char *folder,
                   struct error *error) {
    halter_stream *stream = file_make_folder(folder, error)
                                ? core_read(debuggee->target.job, dump->task, dump->attempt, error)
                                : NULL;
    if (!stream)
        return false;
    struct unpacker unpacker;
    bool unpacked = unpacker_open(&unpacker, folder, error) && pour(stream, &unpacker, error);
    unpacker_close(&unpacker);
    halter_stream_close(stream);
    return unpacked;
}

static struct stamp stamp_at(const char *path) {
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stamp stamp =
        file >= 0 && fstat(file, &status) == 0 ? stamp_of(file, &status) : (struct stamp){0};
    file_close(&file);
    return stamp;
}

/* A core has its modules under their real paths, but gdb looks for them as the loader named them,
 * which is often through links. What it does not find there, it seeks by name alone. */
static bool place_module(struct cache *cache, const char *file, const char *path,
                         struct error *error) {
    /* This machine's own copy comes with its pretty-printers. */
    if (strcmp(stamp_at(path).text, stamp_at(file).text) == 0)
        file = path;
    char soname[NAME_MAX + 1];
    int descriptor = open(file, O_RDONLY | O_CLOEXEC);
    bool has_soname = elf_file_soname(descriptor, soname) && soname[0] != '/';
    file_close(&descriptor);
    return cache_place_local(cache, path, file, error) &&
           cache_place_local(cache, strrchr(path, '/') + 1, file, error) &&
           (!has_soname || cache_place_local(cache, soname, file, error));
}

static bool is_the_systems(const char *path) {
    static const char *const folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (starts_with(path, folders[i]))
            return true;
    return false;
}

static bool place_modules(struct mirror *mirror, const char *folder, struct error *error) {
    char *root = must_format("%s/root", folder);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    MUST(walk);
    bool placed = true;
    for (const FTSENT *entry; placed && (entry = fts_read(walk));) {
        const char *path = entry->fts_path + strlen(root);
        if (entry->fts_info != FTS_F || entry->fts_level == 0)
            continue;
        placed = place_module(&mirror->cache, entry->fts_path, path, error);
        if (placed && !is_the_systems(path))
            mirror_complete(mirror, path);
    }
    fts_close(walk);
    free(root);
    return placed;
}

static bool read_program(const char *folder, struct buffer *program, struct error *error) {
    char path[PATH_MAX];
    if (!file_join(path, folder, "program", error) || !file_read(path, PATH_MAX, program, error))
        return false;
    return (program->data[0] == '/' && !strstr((char *)program->data, "/../")) ||
           fail(error, ERROR_PROTOCOL, "it does not say which program it is of");
}

static bool is_patient(struct mirror *mirror) {
    const struct debuggee *debuggee = CONTAINER_OF(mirror, struct debuggee, mirror);
    return !interrupt_is_pending() && clock_now() < debuggee->lending_ends;
}

static void announce(const struct debuggee *debuggee, const struct dump *dump) {
    if (dump->task == debuggee->id)
        console_say("opening the core of task %s (%s)", debuggee->name,
                    quantity_size(dump->size).text);
    else
        console_say("opening the core of task %" PRIu64 ".%u (%s), which crashed with the same "
                    "stack; its values are not those of task %s",
                    halter_job_id(debuggee->target.job), dump->task, quantity_size(dump->size).text,
                    debuggee->name);
    char *command = command_suggest(debuggee->invocation, "debug %s --rerun", debuggee->name);
    console_detail("to run task %s again instead: %s", debuggee->name, command);
    free(command);
}

int debug_dump(struct debuggee *debuggee, const struct dump *dump) {
    announce(debuggee, dump);
    debuggee_show_diagnosis(debuggee);
    debuggee_open_mirror(debuggee, debuggee->name);
    if (!debuggee->has_mirror)
        return STATUS_ERROR;
    struct mirror *mirror = &debuggee->mirror;
    mirror->task = dump->task;
    mirror->carry_on = is_patient;

    char folder[PATH_MAX];
    struct buffer program = {0};
    struct error error;
    bool unpacked = file_join(folder, mirror->cache.tree, DUMP_FOLDER, &error) &&
                    unpack(debuggee, dump, folder, &error) &&
                    read_program(folder, &program, &error);
    debuggee->lending_ends = clock_now() + AGENT_PATIENCE;
    int status = STATUS_ERROR;
    if (unpacked && place_modules(mirror, folder, &error))
        status = debug_core_in_gdb(debuggee, (char *)program.data);
    else
        console_fail("cannot unpack the core: %s", error.message);
    buffer_free(&program);
    return status;
}
