/* Numbers as a report spells them. */
#pragma once

#include <stdint.h>

/* Text returned by value, to be used within one expression. */
struct figure {
    char text[64];
};

struct figure figure_time(int64_t nanoseconds);          /* "412 ns", "35.0 ms", "1.52 s" */
struct figure figure_count(uint64_t count);              /* "1,234,567" */
struct figure figure_bytes(uint64_t bytes);              /* "12 bytes", "1.5 MiB" */
struct figure figure_percent(double part, double whole); /* "12.5%", and "-" of nothing */
struct figure figure_change(double now, double before);  /* "+12%", "3.1x", "new", "gone", "same" */
struct figure figure_bar(double part, double whole);     /* up to 20 of "#" */
