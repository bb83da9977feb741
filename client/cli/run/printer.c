#include "client/cli/run/printer.h"

#include <string.h>

#include "client/cli/show/outcome.h"
#include "client/cli/text.h"
#include "client/cli/transfer.h"
#include "common/macros.h"
#include "common/memory.h"

/* A longer line is let go, and read again from the farm when it ends. So no line is ever split,
 * and none fills memory. */
#define LONGEST_HELD (64 * KIB)

int printer_descriptor(halter_channel channel) {
    return channel == HALTER_STDOUT ? STDOUT_FILENO : STDERR_FILENO;
}

static void print_label(struct printer *printer, int descriptor) {
    const char *title = printer->prefix.size == 0 ? outcome_title(printer->task) : NULL;
    if (title) {
        MUST(buffer_format(&printer->prefix, "["));
        text_append_harmless(&printer->prefix, title, strlen(title), SIZE_MAX);
        MUST(buffer_format(&printer->prefix, "] "));
    } else if (printer->prefix.size == 0) {
        MUST(buffer_format(&printer->prefix, "[%u] ", halter_task_id(printer->task)));
    }
    console_write(descriptor, printer->prefix.data, printer->prefix.size);
}

static bool print(void *data, const char *bytes, size_t size) {
    struct printer *printer = data;
    int descriptor = printer_descriptor(printer->channel);
    printer->printed += size;
    while (size > 0) {
        const char *newline = printer->label ? memchr(bytes, '\n', size) : NULL;
        size_t length = newline ? (size_t)(newline - bytes) + 1 : size;
        if (printer->label && !printer->mid_line)
            print_label(printer, descriptor);
        if (!console_write(descriptor, bytes, length))
            return false;
        printer->mid_line = bytes[length - 1] != '\n';
        bytes += length;
        size -= length;
    }
    return true;
}

static void hold(struct printer *printer, const char *bytes, size_t size) {
    printer->received += size;
    if (printer->received - printer->printed > LONGEST_HELD)
        buffer_free(&printer->held);
    else if (size > 0)
        MUST(buffer_append(&printer->held, bytes, size));
}

static bool print_held(struct printer *printer) {
    uint64_t size = printer->received - printer->printed;
    if (size == printer->held.size) {
        printer->held.size = 0;
        return print(printer, (const char *)printer->held.data, size);
    }
    halter_read_options options = {
        .channel = printer->channel,
        .attempt = printer->attempt,
        .offset = printer->printed,
        .follow = true,
    };
    return transfer(printer->task, &options, size, (struct receiver){print, printer});
}

bool printer_take(void *data, const char *bytes, size_t size) {
    struct printer *printer = data;
    size_t ready = size;
    if (printer->whole_lines) {
        const char *newline = memrchr(bytes, '\n', size);
        ready = newline ? (size_t)(newline - bytes) + 1 : 0;
    }
    if (ready > 0 && !(print_held(printer) && print(printer, bytes, ready)))
        return false;
    printer->received += ready;
    hold(printer, bytes + ready, size - ready);
    return true;
}

bool printer_finish(struct printer *printer) {
    if (!print_held(printer))
        return false;
    bool unended = printer->mid_line && (printer->label || printer->whole_lines);
    printer->mid_line = false;
    return !unended || console_write(printer_descriptor(printer->channel), "\n", 1);
}

void printer_free(struct printer *printer) {
    buffer_free(&printer->prefix);
    buffer_free(&printer->held);
}

bool printer_print_task(halter_task *task, bool label) {
    for (halter_channel channel = HALTER_STDOUT; channel <= HALTER_STDERR; channel++) {
        struct printer printer = {.task = task, .channel = channel, .label = label};
        bool printed = transfer_stored(task, channel, (struct receiver){printer_take, &printer}) &&
                       printer_finish(&printer);
        printer_free(&printer);
        if (!printed)
            return false;
    }
    return true;
}
