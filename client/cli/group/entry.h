/* The group debugger's events as JSON, for its reports and for the page that drives it. */
#pragma once

#include <jansson.h>

#include "client/debugger/engine.h"

json_t *entry_ids(const struct idset *ids);

/* "stop", "hit", "value" and so on. */
const char *entry_kind(const struct answer *answer);

/* Its tasks, text and place, without its kind. */
json_t *entry_answer(const struct answer *answer);

/* {"kind", "text"} */
json_t *entry_text(const char *kind, const char *text);

/* A whole event as a page shows it, whose size does not grow with the number of tasks: of many
 * answers it has those that stand out, and their spread. NULL if it is not one to show.
 * client/web/assets/debugger/types.js describes it. */
json_t *entry_of(const struct event *event);
