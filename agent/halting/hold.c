#include "agent/halting/hold.h"

#include <inttypes.h>
#include <stdlib.h>

#include "agent/brief.h"
#include "agent/files/shipment.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"

#define DEFAULT_HOLD_TIME HOUR
#define LONGEST_HOLD_TIME (365 * DAY)

/* ---- Rulings */

/* A task under valgrind asks only if it is to wait for a debugger. */
static bool wants_core(const struct task *task) {
    const Wire__Spec *spec = task->brief->spec;
    return spec->on_crash == WIRE__ON_CRASH__DUMP && spec->memcheck != WIRE__MEMCHECK__VALGRIND;
}

/* Takes ownership of `note`, which may be NULL. */
static void rule(struct task *task, Keeper__Ruling__Kind kind, char *note) {
    int64_t time = task->brief->spec->hold_time;
    Keeper__Ruling ruling = KEEPER__RULING__INIT;
    ruling.kind = kind;
    ruling.hold_time = time > 0 ? MIN(time, LONGEST_HOLD_TIME) : DEFAULT_HOLD_TIME;
    ruling.note = note;
    keeper_command(task->keeper, &KEEPER_COMMAND(RULING, ruling, &ruling));
    list_join(kind == KEEPER__RULING__KIND__HOLD ? &task->agent->holds : NULL,
              &task->hold.in_holds);
    task->hold.is_claiming = false;
    free(note);
}

/* Returns whether there is. If not, it has been ruled on. */
static bool check_room(struct task *task) {
    const struct agent *agent = task->agent;
    if (wants_core(task) || agent->holds.count < agent->options->max_held)
        return true;
    rule(task, KEEPER__RULING__KIND__DIE,
         must_format("It was not held: agent %s holds at most %" PRIu64
                     " at once (use `halter agent --max-held`).",
                     agent->name, agent->options->max_held));
    return false;
}

void hold_renew_claim(struct task *task) {
    if (!task->hold.is_claiming || !task->agent->ledger.connected)
        return;
    Wire__Claim claim = WIRE__CLAIM__INIT;
    claim.assignment = task->entry.assignment;
    claim.cause = task->hold.cause;
    claim.core = wants_core(task);
    link_send(task->agent->connection.link, &ENVELOPE(CLAIM, claim, &claim));
}

static char *explain_refusal(const struct task *task, uint32_t rival) {
    uint64_t job = task->brief->job;
    if (wants_core(task))
        return must_format("Task %" PRIu64 ".%" PRIu32 " has the core of this stack.", job, rival);
    return must_format("It was not held: task %" PRIu64 ".%" PRIu32
                       " and %d others were, with the same stack.",
                       job, rival, LIMIT_HELD_PER_CAUSE - 1);
}

void hold_answer(struct agent *agent, const Wire__Claim *claim) {
    struct task *task = task_find(agent, claim->assignment);
    if (!task || !task->keeper || !task->hold.is_claiming || task->hold.cause != claim->cause)
        return;
    if (claim->granted)
        rule(task, wants_core(task) ? KEEPER__RULING__KIND__DUMP : KEEPER__RULING__KIND__HOLD,
             NULL);
    else
        rule(task, KEEPER__RULING__KIND__DIE, explain_refusal(task, claim->rival));
}

/* A claim keeps a place here meanwhile, so that none that is granted goes to waste. */
static void hear_crash(struct task *task, const Wire__Diagnosis *crash) {
    list_leave(&task->hold.in_holds);
    if (!check_room(task))
        return;
    if (!wants_core(task))
        list_append(&task->agent->holds, &task->hold.in_holds);
    task->hold.cause = cause_digest(crash);
    task->hold.is_claiming = true;
    hold_renew_claim(task);
}

void hold_hear(struct task *task, const Keeper__News *news) {
    const Wire__Status *status = news->status;
    bool was_held = task->entry.status.state == WIRE__STATE__HELD;
    if (status &&
        (state_has_ended(status->state) || (was_held && status->state != WIRE__STATE__HELD))) {
        list_leave(&task->hold.in_holds);
        task->hold.is_claiming = false;
    }
    if (news->dump)
        must_replace(&task->hold.dump, news->dump);
    if (news->crash && task->keeper)
        hear_crash(task, news->crash);
}

/* ---- Cores */

struct dump {
    struct packer packer;
    char *folder;
};

static bool pack_dump(struct packer *packer, struct archive *archive, struct error *error) {
    return archive_add(archive, "", CONTAINER_OF(packer, struct dump, packer)->folder, false,
                       error);
}

static void free_dump(struct packer *packer) {
    struct dump *dump = CONTAINER_OF(packer, struct dump, packer);
    file_remove_tree(dump->folder);
    free(dump->folder);
    free(dump);
}

void hold_ship_dump(struct task *task) {
    if (!task->hold.dump || task->loss)
        return;
    struct dump *dump = NEW(struct dump);
    *dump = (struct dump){{.fill = pack_dump, .free = free_dump}, task->hold.dump};
    task->hold.dump = NULL;
    shipment_begin(task, WIRE__CHANNEL__CORE, &dump->packer);
}

void hold_free(struct task *task) {
    list_leave(&task->hold.in_holds);
    if (task->hold.dump)
        file_remove_tree(task->hold.dump);
    free(task->hold.dump);
}
