#include "agent/keeper/calls/call.h"

#include <stdio.h>
#include <string.h>

#include "common/exit_status.h"
#include "common/memory.h"
#include "common/text.h"

static bool read_report(struct call_state *call, enum letter_kind kind, struct span content) {
    struct span why;
    if (!slip_next(&content, &call->slip, &why) || call->slip.code < 0)
        return false;
    snprintf(call->failure, sizeof call->failure, "%.*s", (int)why.size, (const char *)why.bytes);
    call->has_reported = true;
    call->report = kind;
    return true;
}

static bool store(struct output *output, struct span content) {
    MUST(buffer_append(&output->backlog, content.bytes, content.size));
    output_flush(output);
    return true;
}

static bool read_letter(struct call_state *call, uint32_t kind, struct span content,
                        struct capture *capture) {
    switch (kind) {
    case LETTER_RESULT:
        return store(&capture->outputs[WIRE__CHANNEL__RESULT], content);
    case LETTER_MESSAGES:
        return store(&capture->outputs[WIRE__CHANNEL__MESSAGES], content);
    case LETTER_LISTENING:
        return call->is_listening = true;
    case LETTER_RETURNED:
    case LETTER_UNKNOWN:
    case LETTER_UNREADY:
        return read_report(call, kind, content);
    default:
        return false;
    }
}

bool call_read(struct call_state *call, struct buffer *letters, struct capture *capture) {
    struct span rest = {letters->data, letters->size};
    struct span content;
    uint32_t kind;
    bool sensible = true;
    while (sensible && letter_next(&rest, &kind, &content))
        sensible = !call->has_reported && read_letter(call, kind, content, capture);
    struct letter_head next = {0};
    if (rest.size >= sizeof next)
        memcpy(&next, rest.bytes, sizeof next);
    sensible = sensible && next.size <= LETTER_SIZE;
    buffer_consume(letters, letters->size - (sensible ? rest.size : 0));
    return sensible;
}

static void apply_report(const struct call_state *call, struct outcome *outcome) {
    struct error cause = {0};
    if (call->failure[0])
        fail(&cause, call->report == LETTER_UNKNOWN ? ERROR_NOT_FOUND : ERROR_INVALID, "%s",
             call->failure);
    outcome->status.exit_code = call->slip.code;
    if (call->report != LETTER_RETURNED)
        outcome_not_started(outcome, &cause);
    else if (outcome->verdict == VERDICT_NONE)
        outcome->cause = cause;
}

void call_conclude(const struct call_state *call, struct outcome *outcome) {
    Wire__Status *status = &outcome->status;
    apply_report(call, outcome);
    status->started = call->slip.started;
    status->ended = call->slip.ended;
    status->user_time = call->slip.user_time;
    status->system_time = call->slip.system_time;
    status->peak_memory = call->slip.peak_memory;
}

/* The loader says which library, or which version of one, it lacks. */
static void explain_absence(const struct output *errors, struct outcome *outcome) {
    static const char *const signs[] = {"error while loading shared libraries: ", "version `",
                                        "undefined symbol: "};
    char said[400];
    snprintf(said, sizeof said, "%.*s", (int)errors->head.size,
             errors->head.size ? (const char *)errors->head.data : "");
    said[strcspn(said, "\n")] = '\0';
    struct error cause;
    fail(&cause, ERROR_INVALID,
         "the program ended without calling halter_serve (call it first thing in main)");
    const char *sign;
    if ((sign = strstr(said, signs[0])) && outcome->status.exit_code == STATUS_NOT_FOUND)
        fail(&cause, ERROR_NOT_FOUND,
             "the program needs the library %s (install it there, or use halter_job_add_library)",
             sign + strlen(signs[0]));
    else if (strstr(said, signs[1]) || strstr(said, signs[2]))
        fail(&cause, ERROR_INVALID, "the libraries there do not suit the program: %s", said);
    else if (starts_with(said, "libhalter: "))
        fail(&cause, ERROR_INVALID, "%s", said + strlen("libhalter: "));
    outcome_not_started(outcome, &cause);
}

void call_conclude_with_host(const struct call_state *call, bool was_serving,
                             struct attempt *attempt) {
    struct outcome *outcome = &attempt->progress.outcome;
    Wire__Status *status = &outcome->status;
    bool by_itself = outcome->verdict == VERDICT_NONE;
    if (call->has_reported && (status->exit_code == 0 || call->report == LETTER_UNREADY)) {
        apply_report(call, outcome);
    } else if (by_itself && !was_serving) {
        explain_absence(&attempt->capture.outputs[WIRE__CHANNEL__STDERR], outcome);
    } else if (by_itself && !status->signal && !call->has_reported) {
        fail(&outcome->cause, ERROR_INVALID, "its host exited with %d before the function returned",
             status->exit_code);
        status->exit_code += status->exit_code == 0;
    }
}
