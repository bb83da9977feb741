/* The values that every JSON output is made of. Each returns a new reference. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct field {
    const char *name;
    json_t *value;
};

/* Takes the values' references. `fields` ends with a zeroed one. */
json_t *listing_json_object(const struct field *fields);

/* A string whatever its bytes, or null for NULL. */
json_t *listing_json_text(const char *text);

/* An array of those. `texts` ends with NULL. */
json_t *listing_json_texts(const char *const *texts);

/* "SIGSEGV", or null for 0. */
json_t *listing_json_signal(int number);

/* The number, or null if it is not `known`. */
json_t *listing_json_integer(bool known, json_int_t number);
json_t *listing_json_real(bool known, double number);
