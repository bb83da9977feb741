#include "agent/keeper/calls/host.h"

#include <string.h>

#include "agent/keeper/calls/succession.h"
#include "agent/keeper/frame.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

/* For a cancelled call to notice and return, before it gets what a command would have at once. */
#define CANCEL_GRACE (2 * SECOND)
#define TEAR_DOWN_GRACE (10 * SECOND)

/* How much of a call's inbox may be on its way to it. */
#define MAIL_WINDOW (256 * KIB)

static bool is_on_call(const struct host *host) {
    return host->stage != HOST_NONE && !host_is_off_duty(host);
}

static void forget(struct host *host) {
    liaison_close(&host->liaison);
    buffer_free(&host->assignments);
    *host = (struct host){.outgoing = host->outgoing, .is_dismissed = host->is_dismissed};
}

static void charge(struct host *host, const struct slip *slip) {
    host->user_time += slip->user_time;
    host->system_time += slip->system_time;
}

static void condemn_garbler(struct attempt *attempt) {
    fail(&attempt->progress.outcome.cause, ERROR_PROTOCOL,
         "its host's line to Halter was overwritten (look for a stray pointer with --memcheck, or "
         "a write to descriptor %d)",
         DESK_SOCKET);
    attempt_end_tree(attempt);
}

/* ---- A batch */

static void begin(struct host *host, struct attempt *attempt, Keeper__Command *command) {
    const Keeper__Calls *calls = command->start->calls;
    struct error error;
    bool is_warm = host->stage == HOST_RESTING;
    bool ready = is_warm || liaison_open(&host->liaison, &error);
    if (ready) {
        liaison_hand(&host->liaison, (struct span){calls->batch.data, calls->batch.len});
        host->stage = HOST_SPRINTING;
        host->serves_once = calls->once;
        host->liaison.desk->memory = calls->memory;
        host->call = (struct call_state){0};
    }
    host->assignments.size = 0;
    MUST(buffer_append(&host->assignments, calls->assignments,
                       calls->n_assignments * sizeof(uint64_t)));
    if (is_warm) {
        succession_begin(attempt, command);
        return;
    }
    attempt_begin(attempt, command);
    if (!ready) {
        outcome_not_started(&attempt->progress.outcome, &error);
        attempt_end_tree(attempt);
    }
}

void host_close_desk(struct host *host, struct attempt *attempt) {
    if (host->stage != HOST_SPRINTING)
        return;
    host->stage = HOST_CALLING;
    size_t batch_size = BUFFER_COUNT(&host->assignments, uint64_t);
    struct buffer slips = {0};
    bool is_sound;
    size_t count = liaison_close_desk(&host->liaison, batch_size, &slips, &is_sound);
    if (batch_size > 1) {
        Keeper__Sprint sprint = KEEPER__SPRINT__INIT;
        sprint.count = (uint32_t)count;
        sprint.slips = bytes_in(&slips);
        sprint.pid = attempt->progress.outcome.status.pid;
        sprint.program = attempt->progress.outcome.status.program;
        Keeper__News news = KEEPER__NEWS__INIT;
        news.assignment = attempt->progress.assignment;
        news.sprint = &sprint;
        frame_append(host->outgoing, &news);
    }
    struct slip slip;
    struct span result;
    for (struct span rest = {slips.data, slips.size}; slip_next(&rest, &slip, &result);)
        charge(host, &slip);
    if (count > 0)
        succession_pass(attempt, BUFFER_ITEMS(&host->assignments, uint64_t)[count], slip.ended);
    if (!is_sound)
        condemn_garbler(attempt);
    buffer_free(&slips);
}

/* ---- Commands */

static bool is_free_to_run(const struct attempt *attempt) {
    return attempt->progress.phase == PHASE_RUNNING && custody_is_free(&attempt->custody);
}

static void ask_to_stop(struct host *host, struct attempt *attempt) {
    if (host->call.patience_ends)
        return;
    host->call.patience_ends = clock_now() + CANCEL_GRACE;
    outcome_condemn(&attempt->progress.outcome, VERDICT_CANCELLED, NULL);
    atomic_store(&host->liaison.desk->cancelled, true);
    MUST(letter_append(&host->liaison.outgoing, LETTER_MAIL, NULL, 0));
}

/* Little of what it prints from now on is kept: the verdict keeps the rest from being a fault. */
static void close_host(struct host *host, struct attempt *attempt) {
    host->stage = HOST_CLOSING;
    host->close_by = clock_now() + TEAR_DOWN_GRACE;
    outcome_condemn(&attempt->progress.outcome, VERDICT_CANCELLED, NULL);
    liaison_dismiss(&host->liaison);
}

bool host_obey(struct host *host, struct attempt *attempt, Keeper__Command *command) {
    host_close_desk(host, attempt);
    Keeper__Command__BodyCase kind = command->body_case;
    bool is_for_call = is_on_call(host) && command->assignment == attempt->progress.assignment;
    if (kind == KEEPER__COMMAND__BODY_START && command->start->calls) {
        begin(host, attempt, command);
        return true;
    }
    if (kind == KEEPER__COMMAND__BODY_CLOSE_HOST) {
        host->is_dismissed = true;
        if (host->stage == HOST_RESTING)
            close_host(host, attempt);
    } else if (kind == KEEPER__COMMAND__BODY_MAIL && is_for_call) {
        host->call.mail_passed += command->mail.len;
        MUST(letter_append(&host->liaison.outgoing, LETTER_MAIL, command->mail.data,
                           command->mail.len));
    } else if (kind == KEEPER__COMMAND__BODY_CANCEL && is_for_call && is_free_to_run(attempt) &&
               atomic_load(&host->liaison.desk->serving)) {
        ask_to_stop(host, attempt);
    } else {
        /* The agent may not know yet which of the batch is running. */
        if (kind == KEEPER__COMMAND__BODY_LEASE && is_on_call(host))
            command->assignment = attempt->progress.assignment;
        return false;
    }
    codec_free(command);
    return true;
}

/* ---- Steps */

static bool has_room(const struct attempt *attempt) {
    const struct output *outputs = attempt->capture.outputs;
    return outputs[WIRE__CHANNEL__RESULT].backlog.size == 0 &&
           outputs[WIRE__CHANNEL__MESSAGES].backlog.size == 0;
}

struct pollfd host_prepare(const struct host *host, const struct attempt *attempt) {
    return liaison_prepare(&host->liaison, is_on_call(host) && has_room(attempt));
}

static bool listen_to_host(struct host *host, struct attempt *attempt) {
    if (!liaison_receive(&host->liaison))
        return false;
    if (!call_read(&host->call, &host->liaison.incoming, &attempt->capture))
        condemn_garbler(attempt);
    return true;
}

static void ask_for_mail(struct host *host, const struct attempt *attempt) {
    struct call_state *call = &host->call;
    if (!call->is_listening || call->has_reported || host->liaison.outgoing.size > 0 ||
        call->mail_wanted - call->mail_passed > MAIL_WINDOW / 2)
        return;
    Keeper__News news = KEEPER__NEWS__INIT;
    news.assignment = attempt->progress.assignment;
    news.has_mail_wanted = true;
    news.mail_wanted = call->mail_wanted = call->mail_passed + MAIL_WINDOW;
    frame_append(host->outgoing, &news);
}

/* The times that came with the tree's end are those of the host's whole life. */
static void outlive_host(struct host *host, struct attempt *attempt) {
    Wire__Status *status = &attempt->progress.outcome.status;
    while (listen_to_host(host, attempt))
        continue;
    liaison_read_progress(&host->liaison, &attempt->capture.gauge);
    capture_drain(&attempt->capture);
    call_conclude_with_host(&host->call, atomic_load(&host->liaison.desk->serving), attempt);
    status->user_time = MAX(status->user_time - host->user_time, 0);
    status->system_time = MAX(status->system_time - host->system_time, 0);
    forget(host);
}

static bool finish_call(struct host *host, struct attempt *attempt) {
    const struct custody *custody = &attempt->custody;
    /* The limit is judged by what the kernel says of a process that has exited. */
    uint64_t limit = attempt->progress.allowance.limit;
    bool may_have_exceeded = limit && host->call.slip.peak_memory > limit;
    if (host->serves_once || may_have_exceeded || host->call.report == LETTER_UNREADY ||
        custody->borrower || attempt->progress.phase != PHASE_RUNNING) {
        host->stage = HOST_LAST_CALL;
        liaison_dismiss(&host->liaison);
        return false;
    }
    attempt->progress.hourglass.left = NEVER;
    host->call.patience_ends = 0;
    sampler_finish(&attempt->sampler);
    if (custody->stop_reasons || !capture_catch_up(&attempt->capture))
        return false;
    call_conclude(&host->call, &attempt->progress.outcome);
    outcome_pronounce(&attempt->progress.outcome);
    charge(host, &host->call.slip);
    return true;
}

static void tend_off_duty(struct host *host, struct attempt *attempt, int64_t now) {
    if (host->stage == HOST_RESTING && !is_free_to_run(attempt)) {
        close_host(host, attempt);
        host->close_by = now;
    }
    if (host->stage == HOST_CLOSING && (now >= host->close_by || attempt->custody.stop_reasons) &&
        attempt->progress.phase < PHASE_KILLING)
        attempt_abandon(attempt, NULL);
}

bool host_advance(struct host *host, struct attempt *attempt, int64_t now) {
    if (host->stage == HOST_NONE)
        return false;
    if (host_is_off_duty(host)) {
        tend_off_duty(host, attempt, now);
        return false;
    }
    if (attempt->progress.phase >= PHASE_DRAINING) {
        host_close_desk(host, attempt);
        outlive_host(host, attempt);
        return false;
    }
    if (host->stage != HOST_SPRINTING && has_room(attempt))
        listen_to_host(host, attempt);
    liaison_read_progress(&host->liaison, &attempt->capture.gauge);
    if (host->call.patience_ends && now >= host->call.patience_ends)
        attempt_end_tree(attempt);
    return host->stage == HOST_CALLING && host->call.has_reported && finish_call(host, attempt);
}

void host_rest(struct host *host, struct attempt *attempt) {
    host->stage = HOST_RESTING;
    succession_rest(attempt);
}

void host_follow(struct host *host, struct attempt *attempt, bool tick) {
    if (host->stage == HOST_NONE || attempt->progress.phase == PHASE_DEFERRED)
        return;
    if (tick || attempt->progress.phase != PHASE_RUNNING)
        host_close_desk(host, attempt);
    liaison_drop_spares(&host->liaison);
    atomic_store(&host->liaison.desk->watched, custody_watches_first(&attempt->custody));
    liaison_send(&host->liaison);
    if (is_on_call(host))
        ask_for_mail(host, attempt);
}

/* No call is left to answer for a host's tear-down, so it goes in the agent's log. */
static void log_tear_down(const struct attempt *attempt) {
    const Wire__Status *status = &attempt->progress.outcome.status;
    for (int channel = 0; channel < CAPTURE_PIPES; channel++) {
        const struct output *output = &attempt->capture.outputs[channel];
        for (size_t start = 0, length; start < output->head.size; start += length + 1) {
            const char *line = (const char *)output->head.data + start;
            const char *end = memchr(line, '\n', output->head.size - start);
            length = end ? (size_t)(end - line) : output->head.size - start;
            log_info("host %u tears down: %.*s", status->pid, (int)length, line);
        }
        if (output->overflowed)
            log_info("host %u printed more than is kept", status->pid);
    }
    if (status->signal)
        log_warning("host %u did not finish tearing down: %s", status->pid,
                    strsignal((int)status->signal));
}

bool host_sweep(struct host *host, struct attempt *attempt) {
    if (attempt->progress.phase == PHASE_ENDED) {
        if (host->is_dismissed)
            log_tear_down(attempt);
        capture_remove_spools(&attempt->capture);
        attempt_forget(attempt);
        forget(host);
    }
    return host->is_dismissed && host->stage == HOST_NONE;
}
