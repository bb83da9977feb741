/* What the heap probe and valgrind write, which a task could have written instead.
 * Links: keeper_reports */
#include "fuzz.h"

#include "agent/keeper/reports/reports.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

static void check(void (*read)(Wire__Diagnosis *, char *), const uint8_t *bytes, size_t size) {
    Wire__Diagnosis *diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__LEAKS);
    for (int process = 0; process < 2; process++) {
        char *text = fuzz_text(bytes, size);
        read(diagnosis, text);
        free(text);
    }
    reports_sum_up(diagnosis);
    bool leaks = diagnosis->kind == WIRE__DIAGNOSIS__KIND__LEAKS;
    for (size_t i = 0; i < diagnosis->n_stacks; i++) {
        const Wire__Stack *stack = diagnosis->stacks[i];
        assert((stack->role == WIRE__STACK__ROLE__LEAKED) == leaks);
        assert(!leaks || i == 0 || stack->bytes <= diagnosis->stacks[i - 1]->bytes);
        for (size_t j = 0; j < stack->n_frames; j++)
            assert(!stack->frames[j]->has_module ||
                   stack->frames[j]->module < diagnosis->n_modules);
    }
    codec_free(diagnosis);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    check(reports_read_probe, bytes, size);
    check(reports_read_valgrind, bytes, size);

    Wire__Diagnosis *diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__TIMEOUT);
    char *text = fuzz_text(bytes, size);
    assert(!reports_tell_of_plain_death(text) || strstr(text, "</fatal_signal>"));
    reports_read_termination(diagnosis, text);
    for (size_t i = 0; i < diagnosis->n_stacks; i++)
        assert(diagnosis->stacks[i]->role == WIRE__STACK__ROLE__THREAD);
    free(text);
    codec_free(diagnosis);
    return 0;
}
