/* Numbers, durations and sizes as people type and read them. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Decimal digits alone, at most `maximum`. */
bool quantity_parse_count(const char *text, uint64_t maximum, uint64_t *count, struct error *error);

/* "90", "1.5s", "250ms", "5m", "2h" or "7d", in either case, as microseconds. */
bool quantity_parse_duration(const char *text, int64_t *duration, struct error *error);

/* "4096", "512M", "2g" or "1.5GiB". Every unit is a power of 1024. */
bool quantity_parse_size(const char *text, uint64_t *size, struct error *error);

/* Text returned by value, to be used within one expression: quantity_size(n).text */
struct quantity {
    char text[32];
};

struct quantity quantity_duration(int64_t duration); /* "35 ms", "1.5 s", "2 h 5 min" */
struct quantity quantity_size(uint64_t size);        /* "12 bytes", "1.5 MiB" */

/* The ending of a noun that follows this count. */
static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
