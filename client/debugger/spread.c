#include "client/debugger/spread.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "client/debugger/ids.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/group/value.h"

static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

enum {
    TALLEST = COUNT_OF(bars) - 1,
};

/* It is long so that the distance between two doubles is finite. */
struct sample {
    long double number;
    uint32_t task;
    const struct answer *answer;
};

static int by_number(const void *left, const void *right) {
    const struct sample *a = left;
    const struct sample *b = right;
    if (!isfinite(a->number) || !isfinite(b->number))
        return !isfinite(a->number) - !isfinite(b->number);
    return ASCENDING(a->number, b->number);
}

static int by_task(const void *left, const void *right) {
    const struct sample *a = left;
    const struct sample *b = right;
    return ASCENDING(a->task, b->task);
}

static bool gather(struct buffer *samples, const struct answer *const *answers, size_t count) {
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        double number;
        if (answers[i]->saying->kind == GROUP__SAYING__KIND__ERROR)
            continue;
        if (!value_as_number(text_of(answers[i]->saying->text), &number))
            return false;
        distinct++;
        IDS_EACH (task, &answers[i]->ids)
            MUST(buffer_append(samples, &(struct sample){number, task, answers[i]},
                               sizeof(struct sample)));
    }
    return distinct > 1;
}

static void draw(struct spread *spread, const struct sample *samples, size_t count,
                 long double least, long double median, long double greatest) {
    size_t cells = spread->cell_count = MIN(count, SPREAD_CELLS);
    char *line = spread->sparkline;
    for (size_t cell = 0; cell < cells; cell++) {
        struct sample shown = samples[cell * count / cells];
        for (size_t i = cell * count / cells; i < (cell + 1) * count / cells; i++)
            if (isfinite(shown.number) &&
                !(fabsl(samples[i].number - median) <= fabsl(shown.number - median)))
                shown = samples[i];
        spread->cells[cell] = (struct spread_cell){shown.task, shown.answer, (double)shown.number};
        long double height = greatest > least ? (shown.number - least) / (greatest - least) : 0;
        line = stpcpy(line, isfinite(shown.number) ? bars[lroundl(height * TALLEST)] : "!");
    }
}

static bool measure(struct spread *spread, struct sample *samples, size_t count) {
    qsort(samples, count, sizeof *samples, by_number);
    size_t finite = 0;
    while (finite < count && isfinite(samples[finite].number))
        finite++;
    if (finite == 0)
        return false;
    struct sample least = samples[0];
    struct sample greatest = samples[finite - 1];
    long double median = samples[finite / 2].number;
    long double lower = samples[finite / 4].number;
    long double upper = samples[finite - 1 - finite / 4].number;
    long double reach = 3 * (upper - lower);
    *spread = (struct spread){.least = least.answer, .greatest = greatest.answer};

    qsort(samples, count, sizeof *samples, by_task);
    for (const struct sample *sample = samples; sample < samples + count; sample++)
        if (!(sample->number >= lower - reach && sample->number <= upper + reach))
            MUST(idset_add(&spread->outliers, sample->task, sample->task));
    draw(spread, samples, count, least.number, median, greatest.number);
    return true;
}

bool spread_measure(struct spread *spread, const struct answer *const *answers, size_t count) {
    struct buffer samples = {0};
    bool measured =
        gather(&samples, answers, count) && measure(spread, BUFFER_ITEMS(&samples, struct sample),
                                                    BUFFER_COUNT(&samples, struct sample));
    buffer_free(&samples);
    return measured;
}
