#include "client/analysis/findings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"
#include "common/memory.h"

enum {
    MOST_FINDINGS = 5
};

void findings_add(struct findings *findings, const char *kind, double weight, const char *format,
                  ...) {
    struct finding finding = {.kind = kind, .weight = weight};
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&finding.text, format, arguments);
    va_end(arguments);
    MUST(length >= 0 && buffer_append(&findings->items, &finding, sizeof finding));
}

static int by_weight(const void *left, const void *right) {
    const struct finding *a = left;
    const struct finding *b = right;
    return ASCENDING(b->weight, a->weight) ?: strcmp(a->text, b->text);
}

static void keep(struct findings *findings, size_t count) {
    for (size_t i = count; i < BUFFER_COUNT(&findings->items, struct finding); i++)
        free(BUFFER_ITEMS(&findings->items, struct finding)[i].text);
    findings->items.size = count * sizeof(struct finding);
}

void findings_choose(struct findings *findings) {
    struct finding *items = BUFFER_ITEMS(&findings->items, struct finding);
    size_t count = BUFFER_COUNT(&findings->items, struct finding);
    if (count == 0)
        return;
    qsort(items, count, sizeof *items, by_weight);
    size_t kept = 1;
    while (kept < count && kept < MOST_FINDINGS && items[kept].weight >= FINDING_SLIGHT)
        kept++;
    keep(findings, kept);
}

void findings_free(struct findings *findings) {
    keep(findings, 0);
    buffer_free(&findings->items);
}
