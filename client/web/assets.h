/* The files of client/web/assets, and d3, as the build embeds them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct asset {
    const char *name; /* such as "dashboard/jobs.js" */
    const char *text;
    const char *end; /* where there is a NUL */
};

/* By name, and ending with a zeroed one. */
extern const struct asset assets[];

const struct asset *assets_find(const char *name);
size_t assets_size(const struct asset *asset);
const char *assets_type(const struct asset *asset);
bool assets_is_style(const struct asset *asset);
