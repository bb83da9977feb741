#include "client/cli/show/diagnosis.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/cli/show/frames.h"
#include "client/cli/text.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"

#define ANY_CODE INT32_MIN

/* A member of a struct that a null pointer points to is a little way past 0. */
#define NULL_REACH (64 * KIB)

/* The first that fits. */
static const struct meaning {
    int signal; /* 0 for any */
    int code;
    const char *text;
} meanings[] = {
    {SIGABRT, ANY_CODE, "it aborted, as after a failed assertion or an uncaught exception"},
    {0, SI_USER, "the signal was sent, not caused by a fault"},
    {0, SI_TKILL, "the signal was raised, not caused by a fault"},
    {SIGSEGV, SEGV_MAPERR, "nothing is mapped there"},
    {SIGSEGV, SEGV_ACCERR, "that memory is read-only or off limits"},
    {SIGSEGV, SI_KERNEL, "a wild pointer, or a vector that is not aligned"},
    {SIGBUS, BUS_ADRALN, "the address is not aligned"},
    {SIGBUS, BUS_ADRERR, "past the end of a mapped file, or its disk is full"},
    {SIGFPE, FPE_INTDIV, "an integer was divided by zero"},
    {SIGFPE, FPE_INTOVF, "an integer overflowed"},
    {SIGFPE, FPE_FLTDIV, "a floating-point number was divided by zero"},
    {SIGFPE, FPE_FLTOVF, "a floating-point number overflowed"},
    {SIGFPE, FPE_FLTUND, "a floating-point number underflowed"},
    {SIGFPE, FPE_FLTINV, "an invalid floating-point operation, such as 0/0"},
    {SIGILL, ANY_CODE, "a compiler's trap, or an instruction that this processor lacks"},
    {SIGTRAP, ANY_CODE, "a trap or breakpoint, with no debugger to take it"},
    {SIGSYS, ANY_CODE, "a system call that is forbidden here"},
};

static const struct budget {
    unsigned main_lines;
    unsigned other_lines;
    unsigned threads; /* that differ */
    unsigned leaks;
} budgets[] = {
    [DIAGNOSIS_BRIEF] = {6, 3, 0, 2},
    [DIAGNOSIS_USUAL] = {24, 8, 4, 5},
    [DIAGNOSIS_WHOLE] = {0, 0, UINT32_MAX, UINT32_MAX},
};

struct page {
    const halter_diagnosis *diagnosis;
    int descriptor;
    const struct budget *budget;
    bool is_complete;
};

const char *diagnosis_kind_name(halter_diagnosis_kind kind) {
    static const char *const names[] = {"sample",  "crash", "runtime-error", "heap-error",
                                        "timeout", "leaks", "unwatched"};
    return names[kind];
}

const halter_stack *diagnosis_main_stack(const halter_diagnosis *diagnosis) {
    for (size_t i = 0; diagnosis && diagnosis->stacks[i]; i++) {
        const halter_frame *culprit = frames_culprit(diagnosis->stacks[i]);
        if (diagnosis->stacks[i]->role != HALTER_STACK_THREAD || (culprit && culprit->file))
            return diagnosis->stacks[i];
    }
    return diagnosis ? diagnosis->stacks[0] : NULL;
}

/* For the other signals, the kernel gives the instruction's address. */
static bool has_data_address(const halter_diagnosis *diagnosis) {
    return diagnosis->has_fault_address && diagnosis->signal_code != SI_KERNEL &&
           (diagnosis->signal == SIGSEGV || diagnosis->signal == SIGBUS);
}

const char *diagnosis_meaning(const halter_diagnosis *diagnosis) {
    if (!diagnosis || diagnosis->kind != HALTER_DIAGNOSIS_CRASH)
        return NULL;
    if (diagnosis->signal == SIGSEGV && has_data_address(diagnosis) &&
        diagnosis->fault_address < NULL_REACH)
        return "a null pointer was used";
    for (const struct meaning *meaning = meanings; meaning < meanings + COUNT_OF(meanings);
         meaning++)
        if ((!meaning->signal || meaning->signal == diagnosis->signal) &&
            (meaning->code == ANY_CODE || meaning->code == diagnosis->signal_code))
            return meaning->text;
    return strsignal(diagnosis->signal);
}

static void print_headline(const struct page *page, const char *program) {
    const halter_diagnosis *diagnosis = page->diagnosis;
    const char *detail = diagnosis->detail;
    char *address = has_data_address(diagnosis)
                        ? must_format(" at address 0x%" PRIx64, diagnosis->fault_address)
                        : NULL;
    if (diagnosis->kind == HALTER_DIAGNOSIS_CRASH)
        console_line(page->descriptor, COLOUR_RED, "  %s got %s%s: %s", program,
                     text_signal(diagnosis->signal).text, address ?: "",
                     detail ?: diagnosis_meaning(diagnosis));
    else if (diagnosis->kind == HALTER_DIAGNOSIS_RUNTIME_ERROR)
        console_line(page->descriptor, COLOUR_RED, "  %s stopped: %s", program,
                     detail ?: "its runtime found an error");
    else if (diagnosis->kind == HALTER_DIAGNOSIS_UNWATCHED)
        console_line(page->descriptor, COLOUR_NONE, "  no stack, because %s",
                     detail ?: "the crash was not watched");
    else if (detail)
        console_line(page->descriptor,
                     diagnosis->kind == HALTER_DIAGNOSIS_HEAP_ERROR ? COLOUR_RED : COLOUR_NONE,
                     "  %s", detail);
    free(address);
}

static void print_frames(struct page *page, const halter_stack *stack, bool is_main, bool blames) {
    unsigned lines = is_main ? page->budget->main_lines : page->budget->other_lines;
    page->is_complete &=
        frames_print(stack, (struct frames_style){page->descriptor, lines, blames});
}

static void print_block(struct page *page, halter_stack_role role, const char *verb) {
    for (const halter_stack *const *stack = page->diagnosis->stacks; *stack; stack++) {
        if ((*stack)->role != role)
            continue;
        console_line(page->descriptor, COLOUR_NONE,
                     "  the block%s%s was %s here:", (*stack)->bytes ? " of " : "",
                     (*stack)->bytes ? quantity_size((*stack)->bytes).text : "", verb);
        print_frames(page, *stack, false, true);
    }
}

static void print_leaks(struct page *page) {
    uint64_t sites = 0;
    for (const halter_stack *const *stack = page->diagnosis->stacks; *stack; stack++) {
        if ((*stack)->role != HALTER_STACK_LEAKED || sites++ >= page->budget->leaks)
            continue;
        console_line(page->descriptor, COLOUR_NONE,
                     "  %s in %s leaked from here:", quantity_size((*stack)->bytes).text,
                     text_count((*stack)->blocks, "block").text);
        print_frames(page, *stack, false, true);
    }
    if (sites > page->budget->leaks)
        console_line(page->descriptor, COLOUR_NONE, "  and leaks from %s",
                     text_count(sites - page->budget->leaks, "more place").text);
    page->is_complete &= sites <= page->budget->leaks;
}

/* Takes the threads that are like the first out of `waiting`, and returns how many they were. */
static size_t take_alike(const halter_stack **waiting, size_t count) {
    const halter_stack *first = waiting[0];
    size_t kept = 0;
    for (size_t i = 1; i < count; i++)
        if (!frames_are_alike(first, waiting[i]))
            waiting[kept++] = waiting[i];
    return count - kept;
}

static bool has_source(const halter_stack *stack) {
    const halter_frame *culprit = frames_culprit(stack);
    return culprit && culprit->file;
}

/* Beside a crash in the user's code, threads that are in none of it, as MPI's are, are only
 * counted.
 */
static void print_threads(struct page *page, const halter_stack *chief) {
    struct buffer threads = {0};
    bool leads = chief->role == HALTER_STACK_THREAD;
    if (leads)
        MUST(buffer_append(&threads, (void *)&chief, sizeof(void *)));
    bool is_choosy = !leads && has_source(chief) && page->budget->other_lines > 0;
    size_t foreign = 0;
    for (const halter_stack *const *stack = page->diagnosis->stacks; *stack; stack++) {
        if ((*stack)->role != HALTER_STACK_THREAD || *stack == chief)
            continue;
        if (is_choosy && !has_source(*stack))
            foreign++;
        else
            MUST(buffer_append(&threads, (const void *)stack, sizeof(void *)));
    }
    const halter_stack **waiting = BUFFER_ITEMS(&threads, const halter_stack *);
    size_t count = BUFFER_COUNT(&threads, void *);
    for (size_t shown = 0; count > 0 && shown < (size_t)page->budget->threads + leads; shown++) {
        const halter_stack *stack = waiting[0];
        size_t alike = take_alike(waiting, count);
        count -= alike;
        const char *program = stack->program ?: "the program";
        if (leads && alike == 1 && stack->thread == stack->pid)
            console_line(page->descriptor, COLOUR_NONE, "  %s was here:", program);
        else
            console_line(page->descriptor, COLOUR_NONE, "  %s of %s %s here:",
                         text_count(alike, leads ? "thread" : "other thread").text, program,
                         alike == 1 ? "was" : "were");
        print_frames(page, stack, stack == chief, stack == chief && has_source(stack));
    }
    count += foreign;
    if (count > 0 && page->budget->threads > 0)
        console_line(page->descriptor, COLOUR_NONE, "  and %s",
                     text_count(count, "more thread").text);
    page->is_complete &= count == 0;
    buffer_free(&threads);
}

static void advise_on_symbols(const struct page *page, const halter_stack *faulted) {
    const halter_frame *culprit = frames_culprit(faulted);
    if (culprit && !culprit->file && culprit->build_time > 0)
        console_line(page->descriptor, COLOUR_NONE,
                     "  %s has no debug information: build it with -g to see files and lines",
                     basename(culprit->module));
}

bool diagnosis_print(const halter_diagnosis *diagnosis, int descriptor,
                     enum diagnosis_length length) {
    struct page page = {diagnosis, descriptor, &budgets[length], true};
    const halter_stack *chief = diagnosis_main_stack(diagnosis);
    print_headline(&page, chief && chief->program ? chief->program : "the program");
    if (chief && chief->role == HALTER_STACK_FAULTED) {
        print_frames(&page, chief, true, true);
        advise_on_symbols(&page, chief);
    }
    print_block(&page, HALTER_STACK_FREED, "freed");
    print_block(&page, HALTER_STACK_ALLOCATED, "allocated");
    print_leaks(&page);
    if (chief)
        print_threads(&page, chief);
    for (const char *const *note = diagnosis->notes; *note; note++)
        console_line(descriptor, COLOUR_NONE, "  note: %s", *note);
    return page.is_complete;
}

static json_t *stack_json(const halter_stack *stack) {
    static const char *const roles[] = {"thread", "faulted", "allocated", "freed", "leaked"};
    const struct field fields[] = {
        {"role", json_string(roles[stack->role])},
        {"program", listing_json_text(stack->program)},
        {"pid", listing_json_integer(stack->pid > 0, stack->pid)},
        {"thread", listing_json_integer(stack->thread > 0, stack->thread)},
        {"blocks", listing_json_integer(stack->blocks > 0, (json_int_t)stack->blocks)},
        {"bytes", listing_json_integer(stack->bytes > 0, (json_int_t)stack->bytes)},
        {"truncated", json_boolean(stack->truncated)},
        {"frames", frames_json(stack)},
        {0},
    };
    return listing_json_object(fields);
}

json_t *diagnosis_json(const halter_diagnosis *diagnosis) {
    if (!diagnosis)
        return json_null();
    json_t *stacks = json_array();

    for (const halter_stack *const *stack = diagnosis->stacks; *stack; stack++)
        MUST(json_array_append_new(stacks, stack_json(*stack)) == 0);
    const struct field fields[] = {
        {"kind", json_string(diagnosis_kind_name(diagnosis->kind))},
        {"signal", listing_json_signal(diagnosis->signal)},
        {"fault_address", diagnosis->has_fault_address
                              ? json_sprintf("0x%" PRIx64, diagnosis->fault_address)
                              : json_null()},
        {"detail", listing_json_text(diagnosis->detail)},
        {"meaning", listing_json_text(diagnosis_meaning(diagnosis))},
        {"stacks", stacks},
        {"notes", listing_json_texts(diagnosis->notes)},
        {0},
    };
    return listing_json_object(fields);
}
