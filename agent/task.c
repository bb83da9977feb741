#include "agent/task.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/brief.h"
#include "agent/diagnosis/lexicon.h"
#include "agent/diagnosis/survey.h"
#include "agent/files/freight.h"
#include "agent/files/workspace.h"
#include "agent/mpi/mpi.h"
#include "agent/shim/seat.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"
#include "proto/model/status.h"

struct task_name task_name(const struct task *task) {
    struct task_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64 ".%" PRIu32, task->brief->job,
             task->entry.task);
    return name;
}

struct task *task_find(const struct agent *agent, uint64_t assignment) {
    struct entry *entry = ledger_find(&agent->ledger, assignment);
    return entry ? CONTAINER_OF(entry, struct task, entry) : NULL;
}

/* ---- What the ledger asks */

static void read_record(struct task *task, ProtobufCBinaryData packed) {
    const Wire__Spec *spec = task->brief->spec;
    struct error error;
    task->record = spec_unpack_record(packed, &error);
    if (!task->record || (spec && !spec_check_runnable(spec, task->record, &error)))
        task->flaw = must_copy(error.message);
    MUST(task->record || (task->record = spec_unpack_record((ProtobufCBinaryData){0}, NULL)));
    task->needs = needs_of(spec ? spec->needs : NULL, task->record->needs);
}

static struct entry *admit(struct ledger *ledger, const Wire__Order *order) {
    struct task *task = NEW(struct task);
    task->agent = CONTAINER_OF(ledger, struct agent, ledger);
    task->brief = brief_hold(task->agent, order);
    read_record(task, order->n_records ? order->records[0] : (ProtobufCBinaryData){0});
    freight_admit(task);
    rank_admit(task, order);
    mpi_admit(task);
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        task->outflows[channel] = (struct outflow){.task = task, .channel = channel};
    return &task->entry;
}

/* It is named, since it may be waiting behind its keeper's task. */
static void tell_keeper(struct task *task, Keeper__Command *command) {
    keeper_command_about(task->keeper ?: task->awaited, task->entry.assignment, command);
}

static void stop(struct task *task, Keeper__Command *command) {
    halt_evict(task);
    tell_keeper(task, command);
}

static void control(struct entry *entry, Wire__Order__Kind kind) {
    struct task *task = CONTAINER_OF(entry, struct task, entry);
    switch (kind) {
    case WIRE__ORDER__KIND__RELEASE:
        if (task->keeper)
            halt_release(task);
        break;
    case WIRE__ORDER__KIND__STOP_CLOCK:
    case WIRE__ORDER__KIND__START_CLOCK:
        tell_keeper(task, &KEEPER_COMMAND(CLOCK_STOPPED, clock_stopped, entry->clock_stopped));
        break;
    case WIRE__ORDER__KIND__CANCEL:
        stop(task, &KEEPER_COMMAND(CANCEL, cancel, KEEPER_NOTHING));
        break;
    case WIRE__ORDER__KIND__FOLD:
    case WIRE__ORDER__KIND__EXPIRE:
        stop(task, &KEEPER_COMMAND(FOLD, fold, kind == WIRE__ORDER__KIND__EXPIRE));
        break;
    default:
        stop(task, &KEEPER_COMMAND(KILL, kill, KEEPER_NOTHING));
    }
}

static void discard(struct entry *entry) {
    struct task *task = CONTAINER_OF(entry, struct task, entry);
    halt_close(task);
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        outflow_free(&task->outflows[channel]);
    finding_free(task);
    lexicon_free(task);
    tracing_free(task);
    hold_free(task);
    mpi_discard(task);
    rank_free(task);
    runtime_free(&task->runtime);
    workspace_free(task->workspace);
    brief_drop(task->brief);
    codec_free(task->record);
    free(task->flaw);
    free(task->loss);
    free(task);
}

const struct ledger_handlers task_handlers = {admit, control, discard};

/* ---- From its keeper to its result */

void task_end(struct task *task, Wire__Status status) {
    task->keeper = NULL;
    survey_hear(task, NULL);
    rank_end(task);
    mpi_judge(task, &status);
    halt_close(task);
    const char *loss = task->loss;
    if (task->entry.handed_back && status.reason == WIRE__REASON__LOST)
        loss = "its agent was stopped";
    if (loss)
        status = status_lost(&status, loss, clock_wall());
    tenure_judge(task, &status);
    finding_stamp(task, &status);
    seat_note_end(task, &status);
    log_debug("task %s %s", task_name(task).text, state_name(status.state));
    if (ledger_note(&task->agent->ledger, &task->entry, &status, clock_now())) {
        hold_ship_dump(task);
        freight_collect(task);
        task_advance(task);
    }
}

void task_hear(struct task *task, const Keeper__News *news) {
    for (size_t i = 0; i < news->n_growth; i++) {
        const Keeper__Growth *growth = news->growth[i];
        outflow_grow(&task->outflows[growth->channel], growth->size, growth->head);
    }
    if (news->diagnosis && news->diagnosis->kind == WIRE__DIAGNOSIS__KIND__SAMPLE)
        survey_hear(task, news->diagnosis);
    else if (news->diagnosis)
        finding_take(task, news->diagnosis);
    for (size_t i = 0; i < news->n_unnamed; i++)
        lexicon_add_all(task, news->unnamed[i]);
    hold_hear(task, news);
    if (news->status && state_has_ended(news->status->state)) {
        task_end(task, *news->status);
        return;
    }
    halt_hear(task, news);
    if (news->status)
        halt_note(task, *news->status);
    task_advance(task);
}

void task_lose_keeper(struct task *task) {
    task_end(task, status_lost(&task->entry.status, "its keeper was killed", clock_wall()));
}

void task_abandon(struct task *task, const char *why) {
    if (task->loss || task->entry.settled || task->entry.stage == ENTRY_COMPLETE ||
        seat_goes_alone(task->agent, why))
        return;
    log_error("task %s is lost: %s", task_name(task).text, why);
    task->loss = must_copy(why);
    if (task->keeper)
        control(&task->entry, WIRE__ORDER__KIND__SETTLE);
    else
        task_end(task, task->entry.status);
}

void task_advance(struct task *task) {
    struct entry *entry = &task->entry;
    if (entry->stage == ENTRY_QUEUED || entry->stage == ENTRY_COMPLETE || entry->settled)
        return;
    bool ended = entry->stage == ENTRY_ENDED;
    bool safe = finding_advance(task) && ended;
    safe = tracing_is_complete(task) && safe;
    safe = lexicon_advance(task) && safe;
    for (int channel = 0; channel < OUTPUT_CHANNELS && !task->loss; channel++)
        safe = outflow_advance(&task->outflows[channel], ended) && safe;
    if (safe && !tenure_doubts(task))
        ledger_complete(&task->agent->ledger, entry, clock_now());
}

void task_add_outputs(struct task *task, struct outputs *room, Wire__Update *update) {
    update->outputs = room->pointers;
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++) {
        if (task->entry.stage == ENTRY_COMPLETE && task->outflows[channel].size > 0) {
            room->items[channel] = outflow_describe(&task->outflows[channel]);
            room->pointers[update->n_outputs++] = &room->items[channel];
        }
    }
}
