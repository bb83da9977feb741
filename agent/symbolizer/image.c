#include "agent/symbolizer/image.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/index.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

struct lookup {
    uint64_t key;
    struct buffer sources;
    struct list_node in_image;
};

struct image {
    struct list_node in_images;
    char *path;
    int file;
    struct stat opened;
    Dwfl *session;
    Dwfl_Module *module;
    struct symbols symbols;
    struct index by_address;
    struct list lookups;
};

static const Dwfl_Callbacks callbacks = {
    .find_elf = dwfl_build_id_find_elf,
    .find_debuginfo = dwfl_standard_find_debuginfo,
    .section_address = dwfl_offline_section_address,
};

static int64_t date_of(struct timespec time) {
    return time.tv_sec * SECOND + time.tv_nsec / 1000;
}

static void image_close(struct image *image) {
    index_clear(&image->by_address);
    LIST_EACH (lookup, &image->lookups, struct lookup, in_image) {
        source_free_all(&lookup->sources);
        free(lookup);
    }
    list_leave(&image->in_images);
    symbols_free(&image->symbols);
    dwfl_end(image->session);
    file_close(&image->file);
    free(image->path);
    free(image);
}

/* `cp` writes over a file where it lies, and libdw would read the new bytes by the old tables. */
static bool is_intact(const struct image *image) {
    struct stat now;
    return fstat(image->file, &now) == 0 && now.st_size == image->opened.st_size &&
           date_of(now.st_mtim) == date_of(image->opened.st_mtim);
}

/* Without a build id, it must have lain at that path, untouched, since before it was mapped. */
static bool is_build(const struct image *image, const Wire__Module *module, int64_t taken) {
    const unsigned char *id = NULL;
    GElf_Addr address;
    int size = dwfl_module_build_id(image->module, &id, &address);
    if (module->build_id.len > 0)
        return id && size > 0 &&
               bytes_equal(module->build_id, (ProtobufCBinaryData){(size_t)size, (uint8_t *)id});
    struct stat now;
    return bytes_are(module->path, image->path) && stat(image->path, &now) == 0 &&
           now.st_dev == image->opened.st_dev && now.st_ino == image->opened.st_ino &&
           date_of(now.st_ctim) <= taken;
}

/* A build that was deleted may have been put back as it was, and its id will tell. */
static char *path_of(const Wire__Module *module) {
    char *path = must_format("%.*s", BYTES_TEXT(module->path));
    path[procfs_path_length(path)] = '\0';
    return path;
}

/* A stripped copy has the same build id, and nothing to tell; its size gives it away. */
struct image *image_find(struct list *images, const Wire__Module *module, int64_t taken) {
    char *path = path_of(module);
    struct stat now;
    bool is_there = bytes_are(module->path, path) && stat(path, &now) == 0;
    free(path);
    LIST_EACH (image, images, struct image, in_images) {
        if ((!is_there || now.st_size == image->opened.st_size) && is_build(image, module, taken) &&
            is_intact(image)) {
            list_append(images, &image->in_images);
            return image;
        }
    }
    return NULL;
}

static bool load(struct image *image, struct error *error) {
    image->file = open(image->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (image->file < 0 || fstat(image->file, &image->opened) != 0)
        return errno == ENOENT ? fail(error, ERROR_NOT_FOUND, "it has been deleted")
                               : fail_errno(error, "it cannot be read");
    if (!S_ISREG(image->opened.st_mode))
        return fail(error, ERROR_INVALID, "it is not a regular file");
    MUST(image->session = dwfl_begin(&callbacks));
    int lent = dup(image->file);
    image->module = dwfl_report_elf(image->session, image->path, image->path, lent, 0, true);
    if (!image->module) {
        file_close(&lent);
        return fail(error, ERROR_INVALID, "it cannot be read: %s", dwfl_errmsg(-1));
    }
    dwfl_report_end(image->session, NULL, NULL);
    image->symbols.module = image->module;
    return true;
}

struct image *image_open(struct list *images, const Wire__Module *module, int64_t taken,
                         struct error *error) {
    struct image *image = NEW(struct image);
    image->path = path_of(module);
    if (load(image, error) &&
        (is_build(image, module, taken) ||
         fail(error, ERROR_NOT_FOUND, "it has been replaced since the task loaded it"))) {
        list_append(images, &image->in_images);
        return image;
    }
    image_close(image);
    return NULL;
}

int64_t image_modified(const struct image *image) {
    return date_of(image->opened.st_mtim);
}

static uint64_t key_of(uint64_t address, bool is_brief) {
    return address << 1 | is_brief;
}

const struct buffer *image_recall(const struct image *image, uint64_t address, bool is_brief) {
    struct lookup *lookup =
        INDEX_FIND(&image->by_address, key_of(address, is_brief), struct lookup, key);
    return lookup ? &lookup->sources : NULL;
}

const struct buffer *image_look_up(struct image *image, uint64_t address, bool is_brief) {
    struct lookup *lookup = NEW(struct lookup);
    lookup->key = key_of(address, is_brief);
    source_find(&image->symbols, address, is_brief, &lookup->sources);
    MUST(index_add(&image->by_address, &lookup->key));
    list_append(&image->lookups, &lookup->in_image);
    return &lookup->sources;
}

void image_close_oldest(struct list *images, size_t kept) {
    LIST_EACH (image, images, struct image, in_images) {
        if (images->count > kept)
            image_close(image);
    }
}
