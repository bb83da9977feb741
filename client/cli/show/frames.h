/* A stack's frames, for people and as JSON. */
#pragma once

#include <jansson.h>

#include "client/cli/command.h"

struct frames_style {
    int descriptor;
    unsigned lines; /* at most; 0 for every frame, and for names in full */
    bool blames;    /* the program's innermost frame is pointed out, with its line of source */
};

/* "relax at heat.c:22", or "read in libc.so.6". For free(). */
char *frames_describe(const halter_frame *frame, bool in_full);

/* The innermost that is the program's own, and has a file if any has; or NULL. */
const halter_frame *frames_culprit(const halter_stack *stack);

bool frames_are_alike(const halter_stack *a, const halter_stack *b);

/* False if it had to leave out some of the program's own. */
bool frames_print(const halter_stack *stack, struct frames_style style);

json_t *frames_json_one(const halter_frame *frame);

/* An array, which is empty for NULL. */
json_t *frames_json(const halter_stack *stack);
