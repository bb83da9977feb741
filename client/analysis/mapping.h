/* An ordinary file's contents, mapped until it is closed. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

struct mapping {
    const uint8_t *bytes;
    size_t size;
};

bool mapping_open(struct mapping *mapping, const char *path, struct error *error);
void mapping_close(struct mapping *mapping);
