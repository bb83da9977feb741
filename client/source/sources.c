#include "client/source/sources.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "client/lib/stream.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "lending.pb-c.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

#define LARGEST_SOURCE (16 * MIB)
#define LARGEST_ANSWER (64 * MIB)

enum {
    PATIENCE_MILLISECONDS = 5000,
};

/* A file or a module. */
struct source {
    char *path;
    uint32_t task;

    /* Of a file */
    struct source *module; /* or NULL */
    Wire__Lendable *lent;  /* in that one's catalogue, or NULL */

    /* Of a module */
    bool was_explored;
    pid_t process;
    Wire__Catalogue *catalogue;
};

static int by_path(const void *left, const void *right) {
    return strcmp(((const struct source *)left)->path, ((const struct source *)right)->path);
}

static struct source *find(void *const *tree, const char *path) {
    struct source *const *found =
        (struct source *const *)tfind(&(struct source){.path = (char *)path}, tree, by_path);
    return found ? *found : NULL;
}

static struct source *obtain(void **tree, const char *path, uint32_t task) {
    struct source *source = find(tree, path);
    if (!source) {
        source = NEW(struct source);
        *source = (struct source){.path = must_copy(path), .task = task};
        MUST(tsearch(source, tree, by_path));
    }
    return source;
}

static struct source *admit(struct sources *sources, const char *path, uint32_t task) {
    bool is_new = !find(&sources->files, path);
    struct source *file = obtain(&sources->files, path, task);
    MUST(!is_new || buffer_append(&sources->paths, (void *)&file->path, sizeof file->path));
    return file;
}

void sources_admit(struct sources *sources, const char *path, const char *module, uint32_t task) {
    if (!path || *path != '/')
        return;
    struct source *file = admit(sources, path, task);
    if (module && !file->module)
        file->module = obtain(&sources->modules, module, task);
}

/* ---- The agent's */

/* Fills an empty buffer with all that the lender says. */
static bool borrow(halter_job *job, const struct source *module, Wire__Loan loan,
                   struct buffer *answer) {
    struct buffer question = {0};
    loan.pid = (uint32_t)module->process;
    MUST(codec_pack(&loan, &question));
    bool is_whole =
        stream_consult_agent(job, module->task, WIRE__SUBJECT__KIND__LEND, bytes_in(&question),
                             answer, LARGEST_ANSWER, PATIENCE_MILLISECONDS);
    buffer_free(&question);
    return is_whole;
}

/* gdb calls a file by its real path, and a symbolizer by the one that the compiler saw. */
static void take_source(struct sources *sources, struct source *module, Wire__Lendable *lent) {
    char *path = must_format("%.*s", (int)lent->path.len, (char *)lent->path.data);
    struct source *names[] = {admit(sources, lent->real ?: path, module->task),
                              obtain(&sources->files, path, module->task)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i]->lent) {
            names[i]->module = module;
            names[i]->lent = lent;
        }
    }
    free(path);
}

static void explore(struct sources *sources, halter_job *job, struct source *module) {
    if (module->was_explored)
        return;
    module->was_explored = true;
    const halter_task *task = halter_job_task(job, module->task, NULL);
    if (task && halter_task_state(task) < HALTER_SUCCEEDED)
        module->process = halter_task_pid(task);
    ProtobufCBinaryData path = bytes_of_text(module->path);
    Wire__Loan loan = WIRE__LOAN__INIT;
    loan.modules = &path;
    loan.n_modules = 1;
    struct buffer packed = {0};
    if (borrow(job, module, loan, &packed))
        module->catalogue = codec_unpack(&wire__catalogue__descriptor, packed.data, packed.size);
    for (size_t i = 0; module->catalogue && i < module->catalogue->n_files; i++)
        if (module->catalogue->files[i]->source)
            take_source(sources, module, module->catalogue->files[i]);
    buffer_free(&packed);
}

void sources_explore(struct sources *sources, halter_job *job, const char *module, uint32_t task) {
    explore(sources, job, obtain(&sources->modules, module, task));
}

static bool read_there(halter_job *job, struct source *file, struct buffer *text) {
    Wire__Loan loan = WIRE__LOAN__INIT;
    loan.wanted = &file->lent;
    loan.n_wanted = 1;
    /* The first byte says whether the file follows. */
    if (!borrow(job, file->module, loan, text) || text->size != 1 + file->lent->size ||
        !text->data[0]) {
        buffer_free(text);
        return false;
    }
    buffer_consume(text, 1);
    MUST(buffer_format(text, "%s", ""));
    return true;
}

/* ---- Reading */

static bool read_here(const char *path, struct buffer *text, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return fail(error, ERROR_NOT_FOUND,
                    "%s is not on this machine, and cannot be had from the task's agent", path);
    return file_read(path, LARGEST_SOURCE, text, error);
}

bool sources_read(struct sources *sources, halter_job *job, const char *path, struct buffer *text,
                  struct error *error) {
    struct source *file = find(&sources->files, path);
    if (!file)
        return fail(error, ERROR_DENIED, "the program's debug information names no such file");
    if (job && file->module) {
        explore(sources, job, file->module);
        if (file->lent && read_there(job, file, text))
            return true;
    }
    return read_here(file->path, text, error);
}

bool sources_is_newer(const struct sources *sources, const char *path) {
    const struct source *file = find(&sources->files, path);
    const Wire__Lendable *program = file && file->lent ? file->module->catalogue->files[0] : NULL;
    return program && !program->sent && file->lent->modified > program->modified;
}

static void source_free(void *node) {
    struct source *source = node;
    codec_free(source->catalogue);
    free(source->path);
    free(source);
}

void sources_free(struct sources *sources) {
    tdestroy(sources->files, source_free);
    tdestroy(sources->modules, source_free);
    buffer_free(&sources->paths);
    *sources = (struct sources){0};
}
