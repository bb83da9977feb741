#include "client/analysis/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/macros.h"
#include "common/quantity.h"

enum {
    BAR = 20
};

__attribute__((format(printf, 1, 2))) static struct figure figure(const char *format, ...) {
    struct figure made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

struct figure figure_time(int64_t nanoseconds) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    const char *sign = nanoseconds < 0 ? "-" : "";
    double value = fabs((double)nanoseconds);
    if (nanoseconds == 0)
        return figure("0");
    if (value >= 999.5e9)
        return figure("%s%s", sign, quantity_duration((int64_t)(value / 1000)).text);
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    return figure("%s%.*f %s", sign, decimals, value, units[unit]);
}

struct figure figure_count(uint64_t count) {
    struct figure digits = figure("%" PRIu64, count);
    struct figure grouped = {0};
    char *next = grouped.text;
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *next++ = ',';
        *next++ = *digit;
    }
    return grouped;
}

struct figure figure_bytes(uint64_t bytes) {
    return figure("%s", quantity_size(bytes).text);
}

struct figure figure_percent(double part, double whole) {
    return whole > 0 ? figure("%.1f%%", 100 * part / whole) : figure("-");
}

struct figure figure_change(double now, double before) {
    if (before <= 0)
        return figure("%s", now > 0 ? "new" : "same");
    if (now <= 0)
        return figure("gone");
    double ratio = now / before;
    if (fabs(ratio - 1) < 0.005)
        return figure("same");
    return ratio < 1.995 ? figure("%+.0f%%", 100 * (ratio - 1))
                         : figure("%.*fx", ratio < 9.95, ratio);
}

struct figure figure_bar(double part, double whole) {
    struct figure bar = {0};
    if (part > 0 && whole > 0)
        memset(bar.text, '#', (size_t)lround(BAR * MIN(part / whole, 1)));
    return bar;
}
