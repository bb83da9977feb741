/* An unattended debugging session, kept in order to be written as one page at its end. Of a long
 * one it keeps the beginning and the end. */
#pragma once

#include <jansson.h>

#include "client/debugger/engine.h"
#include "common/error.h"

struct journal;

/* NULL if this installation cannot write pages. */
struct journal *journal_new(struct error *error);

void journal_command(struct journal *journal, double seconds, const char *line);
void journal_event(struct journal *journal, double seconds, const struct event *event);

/* Writes the page, with the lines of source around each stop, and frees the journal. It takes
 * `summary`, an object that has what the JSON report has but for its events. */
bool journal_close(struct journal *journal, halter_job *job, json_t *summary, int descriptor,
                   struct error *error);
