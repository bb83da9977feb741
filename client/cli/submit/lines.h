/* Splits a list into its items as its bytes arrive, however an editor or a spreadsheet saved it.
 *
 * A line ends with LF, CRLF or CR, or with the list. Blank lines and byte order marks are dropped,
 * and UTF-16 that has such a mark becomes UTF-8. Nothing else is touched: spaces, quotes and bytes
 * in any other encoding may all be part of a file's name. */
#pragma once

#include <iconv.h>

#include "common/buffer.h"
#include "common/error.h"

/* Set the first four members, and zero the rest. */
struct lines {
    bool (*visit)(void *context, const char *line, struct error *error);
    void *context;
    size_t longest;
    bool nul_separated; /* then an item is exactly the bytes between two NULs, if there are any */

    uint64_t ended; /* lines so far, blank ones too. After a failure, the next is at fault */
    bool knows_encoding;
    iconv_t decoder; /* or NULL */
    struct buffer undecoded;
    struct buffer line;
    bool after_return;
};

/* A size of 0 ends the list. */
bool lines_take(struct lines *lines, const void *bytes, size_t size, struct error *error);

void lines_free(struct lines *lines);
