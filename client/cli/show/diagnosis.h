/* A diagnosis, for people and as JSON. */
#pragma once

#include <jansson.h>

#include "client/cli/command.h"

enum diagnosis_length {
    DIAGNOSIS_BRIEF, /* one of several */
    DIAGNOSIS_USUAL,
    DIAGNOSIS_WHOLE,
};

/* Prints indented lines. False if it left out something that the whole would show. */
bool diagnosis_print(const halter_diagnosis *diagnosis, int descriptor,
                     enum diagnosis_length length);

/* The stack that says most of what is wrong, or NULL. Takes NULL. */
const halter_stack *diagnosis_main_stack(const halter_diagnosis *diagnosis);

/* "crash", "heap-error" and so on. */
const char *diagnosis_kind_name(halter_diagnosis_kind kind);

/* What a crash's signal says, such as "a null pointer was used". NULL for anything else. */
const char *diagnosis_meaning(const halter_diagnosis *diagnosis);

json_t *diagnosis_json(const halter_diagnosis *diagnosis);
