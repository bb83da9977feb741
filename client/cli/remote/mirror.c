#include "client/cli/remote/mirror.h"

#include <argz.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/console.h"
#include "client/lib/boundary.h"
#include "client/lib/stream.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "common/stamp.h"
#include "lending.pb-c.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

#define CATALOGUE_LIMIT (64 * MIB)
#define WORTH_MENTIONING (8 * MIB)

enum {
    NAP_MILLISECONDS = 200,
    LOAN_FILES = 1024, /* with their paths, well within a message */
};

bool mirror_open(struct mirror *mirror, const char *name) {
    struct error error;
    return cache_open(&mirror->cache, name, &error) ||
           console_fail("there is no cache for the task's files: %s (set XDG_CACHE_HOME to a "
                        "folder of yours)",
                        error.message);
}

void mirror_close(struct mirror *mirror) {
    cache_close(&mirror->cache);
    tdestroy(mirror->known, free);
    mirror->known = NULL;
}

static void complain(struct mirror *mirror, const struct error *error) {
    if (!mirror->has_complained)
        console_say("gdb will lack some of the task's files: %s", error->message);
    mirror->has_complained = true;
}

static char *path_of(const Wire__Lendable *file) {
    return must_format("%.*s", (int)file->path.len, (char *)file->path.data);
}

/* ---- Asking the agent */

static halter_stream *ask(const struct mirror *mirror, const Wire__Loan *loan,
                          struct error *error) {
    struct buffer packed = {0};
    MUST(codec_pack(loan, &packed));
    halter_stream *stream = stream_to_agent(mirror->job, mirror->task, WIRE__SUBJECT__KIND__LEND,
                                            bytes_in(&packed), error);
    buffer_free(&packed);
    return stream;
}

/* How many bytes came, which is 0 at the end; or -1. */
static int64_t receive(struct mirror *mirror, halter_stream *stream, void *bytes, size_t size,
                       struct error *error) {
    halter_error failure = {HALTER_BUSY, "the transfer was interrupted"};
    int64_t count = HALTER_TIMEOUT;
    while (count == HALTER_TIMEOUT && mirror->carry_on(mirror))
        count = halter_stream_read(stream, bytes, size, NAP_MILLISECONDS, &failure);
    if (count < 0)
        boundary_relay(error, &failure);
    return MAX(count, -1);
}

static Wire__Catalogue *ask_for_catalogue(struct mirror *mirror, const Wire__Loan *loan,
                                          struct error *error) {
    struct buffer packed = {0};
    halter_stream *stream = ask(mirror, loan, error);
    int64_t count = stream ? 1 : -1;
    while (count > 0 && packed.size < CATALOGUE_LIMIT) {
        MUST(buffer_reserve(&packed, 64 * KIB));
        count = receive(mirror, stream, packed.data + packed.size, 64 * KIB, error);
        packed.size += (size_t)MAX(count, 0);
    }
    halter_stream_close(stream);
    Wire__Catalogue *catalogue =
        count == 0 ? codec_unpack(&wire__catalogue__descriptor, packed.data, packed.size) : NULL;
    if (!catalogue && count >= 0)
        fail(error, ERROR_PROTOCOL, "the agent's list of files cannot be read");
    buffer_free(&packed);
    return catalogue;
}

/* ---- Fetching */

static bool receive_exactly(struct mirror *mirror, halter_stream *stream, uint8_t *bytes,
                            size_t size, struct error *error) {
    for (int64_t count; size > 0; bytes += count, size -= (size_t)count)
        if ((count = receive(mirror, stream, bytes, size, error)) <= 0)
            return count == 0 && fail(error, ERROR_PROTOCOL, "the agent's answer was cut short");
    return true;
}

static bool fill(struct mirror *mirror, halter_stream *stream, const Wire__Lendable *file,
                 int draft, struct error *error) {
    uint8_t bytes[64 * KIB];
    for (uint64_t left = file->size, size; left > 0; left -= size) {
        size = MIN(left, sizeof bytes);
        if (!receive_exactly(mirror, stream, bytes, size, error))
            return false;
        if (!file_write(draft, bytes, size))
            return fail_errno(error, "cannot write in %s", mirror->cache.folder);
    }
    struct stat status;
    return !stamp_has_build_id(file->stamp) ||
           (fstat(draft, &status) == 0 &&
            strcmp(stamp_of(draft, &status).text, file->stamp) == 0) ||
           fail(error, ERROR_PROTOCOL, "a file changed while it was being fetched");
}

static bool receive_file(struct mirror *mirror, halter_stream *stream, const Wire__Lendable *file,
                         struct error *error) {
    uint8_t follows;
    if (!receive_exactly(mirror, stream, &follows, 1, error))
        return false;
    char *path = path_of(file);
    int draft = follows ? cache_begin_draft(&mirror->cache, error) : -1;
    bool placed =
        draft >= 0 && fill(mirror, stream, file, draft, error) &&
        cache_place_draft(&mirror->cache, path, file->stamp, draft, file->modified, error);
    if (!follows)
        console_say("gdb will lack %s: it has changed, or cannot be read on the agent", path);
    file_close(&draft);
    free(path);
    return placed || !follows;
}

static bool fetch(struct mirror *mirror, pid_t process, const struct buffer *wanted,
                  struct error *error) {
    Wire__Lendable **files = BUFFER_ITEMS(wanted, Wire__Lendable *);
    size_t count = BUFFER_COUNT(wanted, Wire__Lendable *);
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += files[i]->size;
    if (total >= WORTH_MENTIONING)
        console_say("fetching %s of symbols and sources, which will be kept for next time",
                    quantity_size(total).text);

    bool fetched = true;
    for (size_t first = 0; fetched && first < count; first += LOAN_FILES) {
        Wire__Loan loan = WIRE__LOAN__INIT;
        loan.pid = (uint32_t)process;
        loan.wanted = files + first;
        loan.n_wanted = MIN(count - first, LOAN_FILES);
        halter_stream *stream = ask(mirror, &loan, error);
        fetched = stream != NULL;
        for (size_t i = 0; fetched && i < loan.n_wanted; i++)
            fetched = receive_file(mirror, stream, loan.wanted[i], error);
        /* Closing before the end would have the lender killed on its way out. */
        if (fetched)
            receive(mirror, stream, &(char){0}, 1, NULL);
        halter_stream_close(stream);
    }
    return fetched;
}

/* ---- Doing without */

/* Takes the descriptor, which may be -1. */
static bool has_stamp(int file, const char *stamp) {
    struct stat status;
    bool has = file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
               strcmp(stamp_of(file, &status).text, stamp) == 0;
    file_close(&file);
    return has;
}

/* At the same path; or at some tail of it from here, as is a program that was sent from here. */
static bool find_local(const char *path, const char *stamp, char local[PATH_MAX]) {
    for (const char *tail = path; tail; tail = (tail = strchr(tail, '/')) ? tail + 1 : NULL)
        if (has_stamp(open(tail, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY), stamp))
            return realpath(tail, local) != NULL;
    return false;
}

/* gdb gives a library that it has had to seek its real path, without which the pretty-printers that
 * come with it do not load. */
static bool place_local(struct mirror *mirror, const char *path, const char *local,
                        struct error *error) {
    const char *name = basename(path);
    int namesake = cache_open_placed(&mirror->cache, name);
    bool is_sought =
        mirror->is_sysroot && namesake < 0 && strncmp(name, "lib", 3) == 0 && strstr(name, ".so.");
    file_close(&namesake);
    return cache_place_local(&mirror->cache, is_sought ? name : path, local, error);
}

/* ERROR_NOT_FOUND if it has to be fetched. */
static bool place(struct mirror *mirror, const char *path, const Wire__Lendable *file,
                  struct error *error) {
    char local[PATH_MAX];
    if (file->trouble) {
        console_say("gdb will lack %s, on the agent: %s", path, file->trouble);
        return true;
    }
    if (!stamp_is_valid(file->stamp))
        return fail(error, ERROR_PROTOCOL, "the agent's list of files cannot be read");
    if (file->source && access(path, R_OK) == 0)
        return true;
    if (!file->source && mirror->fresh_after && !file->sent && file->modified > mirror->fresh_after)
        console_say("%s has been rebuilt since the task ran", path);
    return !file->source && find_local(path, file->stamp, local)
               ? place_local(mirror, path, local, error)
               : cache_place(&mirror->cache, path, file->stamp, error);
}

static void place_all(struct mirror *mirror, pid_t process, Wire__Lendable **files, size_t count) {
    struct buffer wanted = {0};
    struct error error;
    for (size_t i = 0; i < count; i++) {
        char *path = path_of(files[i]);
        bool placed = place(mirror, path, files[i], &error);
        if (!placed && error.code == ERROR_NOT_FOUND)
            MUST(buffer_append(&wanted, &files[i], sizeof(Wire__Lendable *)));
        else if (!placed)
            complain(mirror, &error);
        free(path);
    }
    if (!fetch(mirror, process, &wanted, &error))
        complain(mirror, &error);
    buffer_free(&wanted);
}

static int compare_paths(const void *first, const void *second) {
    return strcmp(first, second);
}

static bool is_new(struct mirror *mirror, const char *path) {
    if (tfind(path, &mirror->known, compare_paths))
        return false;
    MUST(tsearch(must_copy(path), &mirror->known, compare_paths));
    return true;
}

void mirror_add(struct mirror *mirror, pid_t process, const struct buffer *paths) {
    struct buffer modules = {0};
    for (char *path = NULL; (path = argz_next((char *)paths->data, paths->size, path));) {
        ProtobufCBinaryData module = {strlen(path), (uint8_t *)path};
        MUST(!is_new(mirror, path) || buffer_append(&modules, &module, sizeof module));
    }
    Wire__Loan loan = WIRE__LOAN__INIT;
    loan.pid = (uint32_t)process;
    loan.modules = BUFFER_ITEMS(&modules, ProtobufCBinaryData);
    loan.n_modules = BUFFER_COUNT(&modules, ProtobufCBinaryData);
    struct error error;
    Wire__Catalogue *catalogue = loan.n_modules ? ask_for_catalogue(mirror, &loan, &error) : NULL;
    if (catalogue)
        place_all(mirror, process, catalogue->files, catalogue->n_files);
    else if (loan.n_modules > 0)
        complain(mirror, &error);
    codec_free(catalogue);
    buffer_free(&modules);
}

void mirror_complete(struct mirror *mirror, const char *path) {
    Wire__Loan loan = WIRE__LOAN__INIT;
    loan.modules = &(ProtobufCBinaryData){strlen(path), (uint8_t *)path};
    loan.n_modules = 1;
    Wire__Catalogue *catalogue = ask_for_catalogue(mirror, &loan, NULL);
    if (catalogue && catalogue->n_files > 0 &&
        has_stamp(cache_open_placed(&mirror->cache, path), catalogue->files[0]->stamp))
        place_all(mirror, 0, catalogue->files + 1, catalogue->n_files - 1);
    codec_free(catalogue);
}
