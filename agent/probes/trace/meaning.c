#include "agent/probes/trace/meaning.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "agent/probes/trace/requests.h"

#define INIT "Init?(_thread)"

const struct meaning meaning_of_control[] = {{"Pcontrol", .role = TRACE_ROLE_OTHER}, {0}};

static const struct meaning the_rest[] = {
    {INIT, .role = TRACE_ROLE_INIT},
    {"Finalize", .role = TRACE_ROLE_FINALIZE},
    {"Win_*|?(R)@(Put|Get|Accumulate|Get_accumulate)|Fetch_and_op|Compare_and_swap",
     .role = TRACE_ROLE_ONE_SIDED},
    {0},
};

static const struct meaning *look_up(const char *name) {
    static const struct meaning *const tables[] = {
        meanings_of_messages, meanings_of_waits,  meanings_of_collectives,
        meanings_of_files,    meaning_of_control, the_rest,
    };
    char pattern[256];
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct meaning *meaning = tables[i]; meaning->names; meaning++) {
            snprintf(pattern, sizeof pattern, "@(%s)", meaning->names);
            if (fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
                return meaning;
        }
    }
    return NULL;
}

static bool cut_suffix(char *name, const char *suffix) {
    char *last = strrchr(name, '_');
    bool has_it = last && strcmp(last, suffix) == 0;
    if (has_it)
        *last = '\0';
    return has_it;
}

/* MPI_Isend, but MPI_File_iwrite and MPI_Comm_idup. */
static bool cut_initial(char *name) {
    char *initial = *name == 'I' ? name : strstr(name, "_i");
    if (!initial)
        return false;
    initial += *initial == '_';
    memmove(initial, initial + 1, strlen(initial));
    return true;
}

bool meaning_is_init(const struct function *function) {
    return fnmatch("PMPI_" INIT, function->name, FNM_EXTMATCH) == 0;
}

void meaning_find(struct function *function) {
    static const struct meaning none;
    char name[64];
    snprintf(name, sizeof name, "%s", function->name + strlen("PMPI_"));
    function->is_large = cut_suffix(name, "_c");
    const struct meaning *meaning = look_up(name);
    if (!meaning && cut_suffix(name, "_init") && (meaning = look_up(name)))
        function->form = FORM_PERSISTENT;
    if (!meaning && cut_initial(name) && (meaning = look_up(name)))
        function->form = FORM_IMMEDIATE;
    function->meaning = meaning ?: &none;
}

void call_begin(struct call *call, struct operation *operation) {
    call->operation = operation;
    if (call->function->form != FORM_PERSISTENT)
        operation_begin(call->strand, operation);
    else if (operation)
        operation->is_persistent = true;
}

JOINED void call_conclude(struct call *call) {
    struct operation *operation = call->operation;
    if (!operation)
        return;
    if (call->result == 0 && call->function->form != FORM_BLOCKING) {
        requests_add(call_handle_at(call, call->function->last), operation);
    } else if (operation->is_persistent) {
        operation_free(operation);
    } else {
        enum trace_outcome outcome = call->result == 0 ? TRACE_COMPLETED : TRACE_FAILED;
        operation_finish(call->strand, operation->partner, outcome, NULL);
        operation_finish(call->strand, operation, outcome, call_status(call));
    }
}
