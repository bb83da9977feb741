/* Prints one of a task's streams for `run`: as it is, or in whole lines that may carry a label. */
#pragma once

#include "common/buffer.h"
#include "halter.h"

/* Fill in the first five members, and zero the rest. */
struct printer {
    halter_task *task;
    uint32_t attempt;
    halter_channel channel; /* stdout or stderr, which goes to this process's own */
    bool label;
    bool whole_lines; /* other tasks print in between, so hold each line back until it ends */

    uint64_t received;
    uint64_t printed;
    struct buffer held; /* what lies between the two, unless that is a lot */
    bool mid_line;
    struct buffer prefix; /* the label, once it has been needed */
};

/* These return false as a transfer does. The first fits a struct receiver. */
bool printer_take(void *printer, const char *bytes, size_t size);
bool printer_finish(struct printer *printer);

void printer_free(struct printer *printer);

int printer_descriptor(halter_channel channel);

/* All the stdout and then all the stderr of a finished task. */
bool printer_print_task(halter_task *task, bool label);
