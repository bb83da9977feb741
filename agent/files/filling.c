#include "agent/files/filling.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/files/unpacker.h"
#include "proto/model/bytes.h"
#include "proto/model/cargo.h"

struct step {
    Wire__Member member; /* a FOLDER for an archive */
    char *path;          /* from the root */
    char *cached;
    struct timespec modified;
};

void filling_add(struct filling *filling, const Wire__Parcel *parcel, const char *cached,
                 struct timespec modified) {
    struct step step = {
        .member = WIRE__MEMBER__INIT,
        .path = must_format("%s/%.*s", filling->inner, BYTES_TEXT(parcel->path)),
        .cached = must_copy(cached),
        .modified = modified,
    };
    cargo_path_tidy(step.path);
    step.member.kind = parcel->archive ? WIRE__MEMBER__KIND__FOLDER : WIRE__MEMBER__KIND__FILE;
    step.member.path = bytes_of_text(step.path);
    step.member.size = parcel->size;
    step.member.mode = parcel->mode;
    step.member.has_modified = parcel->has_modified;
    step.member.modified = parcel->modified;
    MUST(buffer_append(&filling->steps, &step, sizeof step));
}

static bool is_intact(const struct step *step, int file) {
    struct stat status;
    return file >= 0 && fstat(file, &status) == 0 &&
           (uint64_t)status.st_size == step->member.size &&
           status.st_mtim.tv_sec == step->modified.tv_sec &&
           status.st_mtim.tv_nsec == step->modified.tv_nsec;
}

static bool unpack(struct filling *filling, struct unpacker *unpacker, const char *path, int file) {
    unpacker_restart(unpacker, path);
    uint8_t block[128 * KIB];
    for (ssize_t count; (count = read(file, block, sizeof block)) != 0;) {
        if (count < 0)
            return fail_errno(&filling->failure, "cannot read the cache");
        if (filling->stop || !unpacker_feed(unpacker, block, (size_t)count, &filling->failure))
            return false;
    }
    return true;
}

static bool take_step(struct filling *filling, struct unpacker *unpacker, const struct step *step) {
    int file = open(step->cached, O_RDONLY | O_CLOEXEC);
    bool taken = is_intact(step, file) && (step->member.kind == WIRE__MEMBER__KIND__FOLDER
                                               ? unpack(filling, unpacker, step->path, file)
                                               : unpacker_copy(unpacker, &step->member, file,
                                                               &filling->stop, &filling->failure));
    if (!is_intact(step, file)) {
        filling->spoilt = step->cached;
        taken = fail(&filling->failure, ERROR_SYSTEM, "%s keeps being removed or changed",
                     step->cached);
    }
    file_close(&file);
    return taken;
}

/* Whatever the mode of a folder that was sent as ".", the task must be able to write in it. */
static bool open_up(const char *directory, struct error *error) {
    struct stat status;
    return (stat(directory, &status) == 0 && chmod(directory, status.st_mode | S_IRWXU) == 0) ||
           fail_errno(error, "cannot use %s", directory);
}

void filling_run(struct filling *filling) {
    struct error *error = &filling->failure;
    char directory[PATH_MAX];
    if (!file_join(directory, filling->root, filling->inner, error))
        return;
    if (mkdir(filling->root, S_IRWXU) != 0 || !file_make_folder(directory, NULL)) {
        filling->cause = errno;
        fail_errno(error, "cannot make the folder %s", filling->root);
        return;
    }
    size_t count = BUFFER_COUNT(&filling->steps, struct step);
    struct unpacker unpacker;
    bool going = unpacker_open(&unpacker, filling->root, error);
    unpacker.replaces = true;
    for (size_t i = 0; going && i < count; i++)
        going = take_step(filling, &unpacker, &BUFFER_ITEMS(&filling->steps, struct step)[i]);
    if (going && count > 0 && unpacker_finish(&unpacker, error))
        open_up(directory, error);
    filling->cause = unpacker.cause;
    unpacker_close(&unpacker);
}

void filling_free(struct filling *filling) {
    BUFFER_EACH (step, &filling->steps, struct step) {
        free(step->path);
        free(step->cached);
    }
    buffer_free(&filling->steps);
    free(filling->root);
    free(filling->inner);
    *filling = (struct filling){0};
}
