/* Reading what a heap checker has written about one attempt. Nothing here does any I/O.
 *
 * Reports are gathered in a diagnosis that starts as one of kind LEAKS. The first error that is
 * worse changes its kind, and after that only notes are added. */
#pragma once

#include <stdbool.h>

#include "diagnosis.pb-c.h"

/* These overwrite `text`, and pass over whatever they do not understand or is cut short. */
void reports_read_probe(Wire__Diagnosis *diagnosis, char *text);    /* see probes/heap/report.h */
void reports_read_valgrind(Wire__Diagnosis *diagnosis, char *text); /* its XML */

/* From that XML, adds only the stack of the thread that SIGTERM ended, to a diagnosis of any kind.
 */
void reports_read_termination(Wire__Diagnosis *diagnosis, char *text);

/* Whether that XML says that a signal is ending its process, and that this is no crash. */
bool reports_tell_of_plain_death(const char *text);

/* Unless the diagnosis has it already, or has too many. */
void reports_add_note(Wire__Diagnosis *diagnosis, const char *note);

/* Adds up the leaks, and keeps the largest, in order. Returns whether there is anything to say. */
bool reports_sum_up(Wire__Diagnosis *diagnosis);
