#include "agent/marshal/digest.h"

#include <math.h>

#include "common/memory.h"
#include "common/quantity.h"
#include "proto/group/value.h"

/* A number that stands out, and where it first came. */
struct mark {
    size_t count;
    double number;
    struct text text;
    struct buffer path;
};

struct digest {
    size_t count;
    size_t finite;
    long double sum;
    struct mark least, greatest, nans, infinities;
    struct buffer line;
};

static void mark(struct mark *mark, const struct value_step *step, struct text leaf,
                 double number) {
    mark->number = number;
    mark->text = text_take_field(&leaf, ' ');
    mark->path.size = 0;
    MUST(buffer_format(&mark->path, "%s", step ? " at " : ""));
    value_append_path(step, &mark->path);
}

static void visit(void *context, const struct value_step *step, struct text leaf) {
    struct digest *digest = context;
    double number;
    if (!value_as_number(leaf, &number))
        return;
    digest->count++;
    if (!isfinite(number)) {
        struct mark *flaw = isnan(number) ? &digest->nans : &digest->infinities;
        if (flaw->count++ == 0)
            mark(flaw, step, leaf, number);
        return;
    }
    if (digest->finite == 0 || number < digest->least.number)
        mark(&digest->least, step, leaf, number);
    if (digest->finite == 0 || number > digest->greatest.number)
        mark(&digest->greatest, step, leaf, number);
    digest->finite++;
    digest->sum += number;
}

static void add_extreme(struct buffer *line, const char *name, const struct mark *mark) {
    MUST(buffer_format(line, ", %s %.*s%s", name, (int)mark->text.size, mark->text.at,
                       (const char *)mark->path.data));
}

static void add_flaw(struct buffer *line, const char *name, const struct mark *mark) {
    if (mark->count > 0)
        MUST(buffer_format(line, "%s%zu %s%s%s", line->size ? "; " : "", mark->count, name,
                           mark->count > 1 ? ", the first" : "", (const char *)mark->path.data));
}

static char *conclude(struct digest *digest) {
    add_flaw(&digest->line, "NaN", &digest->nans);
    add_flaw(&digest->line, "infinite", &digest->infinities);
    const char *line = digest->line.size ? (char *)digest->line.data : "no NaN or infinity";
    char *copy = digest->count ? must_copy(line) : NULL;
    struct buffer *buffers[] = {&digest->line, &digest->least.path, &digest->greatest.path,
                                &digest->nans.path, &digest->infinities.path};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    return copy;
}

char *digest_summary(const char *printed) {
    struct digest digest = {0};
    value_walk(printed, visit, &digest);
    MUST(buffer_format(&digest.line, "%zu number%s", digest.count, plural(digest.count)));
    if (digest.finite > 0) {
        add_extreme(&digest.line, "min", &digest.least);
        add_extreme(&digest.line, "max", &digest.greatest);
        MUST(buffer_format(&digest.line, ", mean %Lg", digest.sum / digest.finite));
    }
    return conclude(&digest);
}

char *digest_flaws(const char *printed) {
    struct digest digest = {0};
    value_walk(printed, visit, &digest);
    return conclude(&digest);
}
