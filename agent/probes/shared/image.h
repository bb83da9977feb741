/* A program or library as the loader has mapped it. Nothing here allocates. */
#pragma once

#include <limits.h>
#include <link.h>
#include <stdint.h>

/* From memory, since the file may have been built anew. *size is 0 if it has none. */
const uint8_t *image_build_id(const struct dl_phdr_info *image, size_t *size);

/* The loader's own name for a library may be relative, and it has none for the program. */
void image_path(const struct dl_phdr_info *image, char path[PATH_MAX]);
