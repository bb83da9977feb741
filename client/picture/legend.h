/* What a page must know of a run before it asks for a sheet: its layers, its findings, and the
 * names that sheets refer to by number. report/run.js has its type. */
#pragma once

#include <jansson.h>

#include "client/picture/picture.h"

json_t *legend_new(const struct picture *picture);

/* Sentences on a run, or unless `other` is NULL on how it differs from that earlier one. */
json_t *legend_findings(const struct analysis *analysis, const struct analysis *other);
