/* The HTML around the modules: the live application's, and that of a file which opens offline.
 *
 * A module imports another as "halter/NAME", and an import map says where that is: on the server,
 * or in a data: URL. So both run the very same modules, and nothing bundles or rewrites them. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"

/* Appends a whole document, which has every style sheet, the module `entry` (such as
 * "report/saved.js"), and each module that it names, directly or not. It runs `entry`, for which
 * savedData() of "halter/shell.js" parses `json`. The title may be any text. */
bool document_write_saved(struct buffer *html, const char *title, const char *entry,
                          const char *json, size_t json_size, struct error *error);

void document_write_live(struct buffer *html);

/* The live application's Content-Security-Policy. For free(). */
char *document_policy(void);
