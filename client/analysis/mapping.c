#include "client/analysis/mapping.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/file.h"

bool mapping_open(struct mapping *mapping, const char *path, struct error *error) {
    *mapping = (struct mapping){(const uint8_t *)"", 0};
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    bool done = file >= 0 && fstat(file, &status) == 0;
    if (done && !S_ISREG(status.st_mode)) {
        file_close(&file);
        return fail(error, ERROR_INVALID, "cannot read %s: it is not an ordinary file", path);
    }
    if (done && status.st_size > 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        done = bytes != MAP_FAILED;
        if (done)
            *mapping = (struct mapping){bytes, (size_t)status.st_size};
    }
    file_close(&file);
    return done || fail_errno(error, "cannot read %s", path);
}

void mapping_close(struct mapping *mapping) {
    if (mapping->size > 0)
        munmap((void *)mapping->bytes, mapping->size);
    mapping->size = 0;
}
