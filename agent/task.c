#include "agent/task.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/brief.h"
#include "agent/diagnosis/lexicon.h"
#include "agent/diagnosis/survey.h"
#include "agent/files/freight.h"
#include "agent/files/workspace.h"
#include "agent/halting/halt.h"
#include "agent/mpi/mpi.h"
#include "agent/shim/seat.h"
#include "agent/start/command.h"
#include "agent/start/memcheck.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"
#include "proto/model/status.h"

enum {
    EXIT_CANNOT_START = 126
};

static Wire__Empty nothing = WIRE__EMPTY__INIT;

struct task_name task_name(const struct task *task) {
    struct task_name name;
    snprintf(name.text, sizeof name.text, "%" PRIu64 ".%" PRIu32, task->brief->job,
             task->entry.task);
    return name;
}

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

static Keeper__Command command_for(Wire__Order__Kind kind) {
    switch (kind) {
    case WIRE__ORDER__KIND__CANCEL:
        return KEEPER_COMMAND(CANCEL, cancel, &nothing);
    case WIRE__ORDER__KIND__FOLD:
    case WIRE__ORDER__KIND__EXPIRE:
        return KEEPER_COMMAND(FOLD, fold, kind == WIRE__ORDER__KIND__EXPIRE);
    case WIRE__ORDER__KIND__STOP_CLOCK:
    case WIRE__ORDER__KIND__START_CLOCK:
        return KEEPER_COMMAND(CLOCK_STOPPED, clock_stopped, kind == WIRE__ORDER__KIND__STOP_CLOCK);
    default:
        return KEEPER_COMMAND(KILL, kill, &nothing);
    }
}

static void control(struct entry *entry, Wire__Order__Kind kind) {
    struct task *task = CONTAINER_OF(entry, struct task, entry);
    if (kind == WIRE__ORDER__KIND__RELEASE) {
        halt_release(task);
        return;
    }
    Keeper__Command command = command_for(kind);
    if (command.body_case != KEEPER__COMMAND__BODY_CLOCK_STOPPED)
        halt_evict(task);
    keeper_command_about(task->keeper, entry->assignment, &command);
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

static void end(struct task *task, Wire__Status status) {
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

static void fail_to_start(struct task *task, const char *why) {
    Wire__Status status = status_failed(WIRE__REASON__START, why, clock_wall());
    status.exit_code = EXIT_CANNOT_START;
    status.started = status.ended;
    ledger_start(&task->agent->ledger, &task->entry);
    end(task, status);
}

static void send_start(struct task *task, const struct command *command) {
    const struct brief *brief = task->brief;
    const Wire__Spec *spec = brief->spec;
    Keeper__Start start = KEEPER__START__INIT;
    start.arguments = (ProtobufCBinaryData){command->arguments.size, command->arguments.data};
    start.environment = (ProtobufCBinaryData){command->environment.size, command->environment.data};
    start.directory = command->directory;
    start.private_folder = task->workspace ? (char *)workspace_root(task->workspace) : NULL;
    start.umask = spec->umask;
    start.limits = spec->limits;
    start.n_limits = spec->n_limits;
    start.stdin_path = rank_has_input(task) ? brief->input_path : NULL;
    start.timeout = spec->timeout;
    start.max_output = spec->max_output ? spec->max_output : LIMIT_OUTPUT_DEFAULT;
    start.memory = task->needs.memory;
    start.halted = task->entry.halted;
    start.on_crash = spec->on_crash;
    start.has_profile = start.profile = spec->profile;
    start.lease = task->agent->ledger.lease_end;
    memcheck_brief_keeper(task, command, &start);
    rank_brief_keeper(task, command, &start);
    seat_brief_keeper(task, &start);
    Keeper__Rank rank;
    mpi_brief_keeper(task, &rank, &start);
    if (task->record->call)
        host_load(task, &start);
    keeper_command(task->keeper, &KEEPER_COMMAND(START, start, &start));
}

/* With no keeper to be had, it waits for one of the others; with no others, the agent pauses. */
static void start(struct task *task, struct command *command) {
    struct agent *agent = task->agent;
    struct error error;
    freight_direct(task, command);
    host_direct(task, command);
    if (!runtime_is_chosen(task, command))
        return;
    if (!tracing_apply(task, command, &error) || !mpi_apply(task, command, &error) ||
        !runtime_apply(task, command, &error) || !memcheck_apply(task, command, &error)) {
        fail_to_start(task, error.message);
        return;
    }
    if (task->entry.halted && !halt_open(task, &error)) {
        if (error.code != ERROR_BUSY || agent->debug_targets == 0)
            fail_to_start(task, error.message);
        return;
    }
    if (!(task->keeper = keepers_hire(&agent->keepers, task, &error))) {
        halt_close(task);
        if (agent->ledger.running == 0)
            agent_pause(agent, error.message);
        return;
    }
    ledger_start(&agent->ledger, &task->entry);
    if (task->record->call)
        host_new(task, command);
    send_start(task, command);
}

void task_try_to_start(struct task *task) {
    struct brief *brief = task->brief;
    if (rank_has_input(task) && !brief_is_ready(brief))
        return;
    const struct command *warm = host_rejoin(task);
    if (warm) {
        ledger_start(&task->agent->ledger, &task->entry);
        send_start(task, warm);
        return;
    }
    if (!hosts_make_way(task) || !host_is_provided(task))
        return;
    struct error error;
    struct command command = {0};
    if (brief->failure.code || task->flaw)
        fail_to_start(task, task->flaw ?: brief->failure.message);
    else if (command_compose(&command, task, &error))
        start(task, &command);
    else
        fail_to_start(task, error.message);
    command_free(&command);
}

void task_hear(struct task *task, const Keeper__News *news) {
    for (size_t i = 0; i < news->n_growth; i++)
        outflow_grow(&task->outflows[news->growth[i]->channel], news->growth[i]);
    if (news->diagnosis && news->diagnosis->kind == WIRE__DIAGNOSIS__KIND__SAMPLE)
        survey_hear(task, news->diagnosis);
    else if (news->diagnosis)
        finding_take(task, news->diagnosis);
    for (size_t i = 0; i < news->n_unnamed; i++)
        lexicon_add_all(task, news->unnamed[i]);
    hold_hear(task, news);
    if (news->status && state_has_ended(news->status->state)) {
        end(task, *news->status);
        return;
    }
    halt_hear(task, news);
    if (news->status)
        halt_note(task, *news->status);
    task_advance(task);
}

void task_lose_keeper(struct task *task) {
    end(task, status_lost(&task->entry.status, "its keeper was killed", clock_wall()));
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
        end(task, task->entry.status);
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
