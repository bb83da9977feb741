#include "agent/diagnosis/finding.h"

#include "agent/task.h"
#include "common/memory.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"

static void on_named(struct naming *naming) {
    task_advance(CONTAINER_OF(naming, struct task, finding.naming));
}

void finding_take(struct task *task, const Wire__Diagnosis *diagnosis) {
    task->finding.cause = cause_digest(diagnosis);
    task->finding.naming.done = on_named;
    naming_start(&task->finding.naming, task->agent, diagnosis);
}

void finding_stamp(const struct task *task, Wire__Status *status) {
    status->cause = task->finding.cause;
    status->has_cause = status->cause != 0;
}

static void store(struct task *task) {
    Wire__Diagnoses addition = WIRE__DIAGNOSES__INIT;
    addition.diagnoses = &task->finding.naming.diagnosis;
    addition.n_diagnoses = 1;
    struct buffer packed = {0};
    MUST(codec_pack(&addition, &packed));
    outflow_append(&task->outflows[WIRE__CHANNEL__DIAGNOSIS], &packed);
    buffer_free(&packed);
    finding_free(task);
}

bool finding_advance(struct task *task) {
    const struct entry *entry = &task->entry;
    const struct naming *naming = &task->finding.naming;
    if (naming_is_pending(naming))
        return false;
    if (naming->diagnosis &&
        (entry->stage == ENTRY_ENDED || entry->status.state == WIRE__STATE__HELD))
        store(task);
    return true;
}

void finding_free(struct task *task) {
    naming_clear(&task->finding.naming, task->agent);
}
