#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "agent/keeper/reports/reports.h"
#include "common/macros.h"
#include "common/quantity.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

enum {
    NOTE_LIMIT = 16,
    SITE_LIMIT = 100,
};

void reports_add_note(Wire__Diagnosis *diagnosis, const char *note) {
    size_t size = strlen(note);
    for (size_t i = 0; i < diagnosis->n_notes; i++)
        if (diagnosis->notes[i].len == size &&
            (size == 0 || memcmp(diagnosis->notes[i].data, note, size) == 0))
            return;
    if (diagnosis->n_notes < NOTE_LIMIT)
        diagnosis_add_note(diagnosis, "%s", note);
}

static uint64_t identify_site(const Wire__Stack *stack, const Wire__Diagnosis *diagnosis) {
    uint64_t hash = BYTES_FIRST_HASH;
    for (size_t i = 0; i < stack->n_frames; i++)
        hash = bytes_hash_number(
            hash, cause_place(cause_module(diagnosis, stack->frames[i]), stack->frames[i]));
    return hash;
}

static int by_site(const void *first, const void *second, void *diagnosis) {
    uint64_t one = identify_site(*(Wire__Stack *const *)first, diagnosis);
    uint64_t other = identify_site(*(Wire__Stack *const *)second, diagnosis);
    return ASCENDING(one, other);
}

static int by_size(const void *first, const void *second) {
    uint64_t one = (*(Wire__Stack *const *)first)->bytes;
    uint64_t other = (*(Wire__Stack *const *)second)->bytes;
    return (one < other) - (one > other);
}

/* Several processes may have leaked from one place. */
static void merge_sites(Wire__Diagnosis *diagnosis) {
    Wire__Stack **stacks = diagnosis->stacks;
    qsort_r(stacks, diagnosis->n_stacks, sizeof(Wire__Stack *), by_site, diagnosis);
    for (size_t i = 1; i < diagnosis->n_stacks; i++) {
        if (by_site(&stacks[i - 1], &stacks[i], diagnosis) == 0) {
            stacks[i]->bytes += stacks[i - 1]->bytes;
            stacks[i]->blocks += stacks[i - 1]->blocks;
            stacks[i - 1]->bytes = stacks[i - 1]->blocks = 0;
        }
    }
    qsort(stacks, diagnosis->n_stacks, sizeof(Wire__Stack *), by_size);
}

static void drop_leaks(Wire__Diagnosis *diagnosis, size_t limit) {
    size_t kept = 0;
    for (size_t i = 0; i < diagnosis->n_stacks; i++) {
        Wire__Stack *stack = diagnosis->stacks[i];
        if (stack->role != WIRE__STACK__ROLE__LEAKED ||
            (kept < limit && stack->blocks && stack->n_frames))
            diagnosis->stacks[kept++] = stack;
        else
            codec_free(stack);
    }
    diagnosis->n_stacks = kept;
}

bool reports_sum_up(Wire__Diagnosis *diagnosis) {
    if (diagnosis->kind != WIRE__DIAGNOSIS__KIND__LEAKS) {
        drop_leaks(diagnosis, 0);
        return true;
    }
    uint64_t bytes = 0;
    uint64_t blocks = 0;
    for (size_t i = 0; i < diagnosis->n_stacks; i++) {
        bytes += diagnosis->stacks[i]->bytes;
        blocks += diagnosis->stacks[i]->blocks;
    }
    if (diagnosis->n_stacks > 0)
        merge_sites(diagnosis);
    drop_leaks(diagnosis, SITE_LIMIT);
    if (blocks > 0)
        DIAGNOSIS_SET_TEXT(diagnosis, detail, "%" PRIu64 " byte%s in %" PRIu64 " block%s leaked",
                           bytes, plural(bytes), blocks, plural(blocks));
    else
        DIAGNOSIS_SET_TEXT(diagnosis, detail, "--memcheck could not check everything");
    return blocks > 0 || diagnosis->n_notes > 0;
}
