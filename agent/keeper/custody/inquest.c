#include "agent/keeper/custody/inquest.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/examiner/dump.h"
#include "agent/keeper/custody/handover.h"
#include "agent/keeper/custody/survey.h"
#include "agent/keeper/output/spool.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

#define PARKING_PATIENCE (10 * SECOND)

void inquest_clear(struct inquest *inquest) {
    codec_free(inquest->diagnosis);
    inquest->diagnosis = NULL;
    inquest->stage = INQUEST_CLOSED;
    inquest->warning[0] = inquest->dump[0] = '\0';
    inquest->has_dump = false;
}

void inquest_record(struct inquest *inquest, Wire__Diagnosis *diagnosis) {
    codec_free(inquest->diagnosis);
    inquest->diagnosis = diagnosis;
    inquest->is_told = false;
}

void inquest_remark(struct inquest *inquest, const char *sentence) {
    diagnosis_add_note(inquest->diagnosis, "%s", sentence);
    snprintf(inquest->warning, sizeof inquest->warning, "%s", sentence);
    inquest->is_told = false;
}

/* ---- Opening */

/* Wrappers such as timeout(1) pass on their child's death by sending themselves its signal. */
static bool is_echo(const struct inquest *inquest, const struct ward *ward,
                    const struct crash *crash) {
    return inquest->diagnosis && crash->fate == inquest->crash.fate &&
           fault_kind(&crash->present) == FAULT_SENT && !ward->traits.has_symbols &&
           crash->present.signal.si_pid == crash->pid && crash->pid != inquest->crash.pid;
}

bool inquest_admits(struct inquest *inquest, struct watch *watch, const struct crash *crash,
                    bool is_ending) {
    struct ward *ward = ward_find(&watch->wards, crash->pid);
    if (!is_ending && inquest->stage == INQUEST_CLOSED && !is_echo(inquest, ward, crash))
        return true;
    watch_unpark(watch, ward, crash->thread);
    return false;
}

static void let_die(struct inquest *inquest, struct watch *watch) {
    struct ward *ward = ward_find(&watch->wards, inquest->crash.pid);
    inquest->stage = INQUEST_CLOSED;
    if (ward && inquest->is_detained)
        kill(ward->pid, SIGKILL);
    else if (ward)
        watch_unpark(watch, ward, inquest->crash.thread);
}

static bool wants_keeping(const struct inquest *inquest, const struct watch *watch) {
    return watch->mode == WIRE__ON_CRASH__HOLD ||
           (watch->mode == WIRE__ON_CRASH__DUMP && !inquest->dump[0]);
}

void inquest_open(struct inquest *inquest, struct watch *watch, const struct crash *crash,
                  Wire__Diagnosis *diagnosis, bool may_keep) {
    struct ward *ward = ward_find(&watch->wards, crash->pid);
    if (!diagnosis) {
        watch_unpark(watch, ward, crash->thread);
        return;
    }
    ward->has_crashed = true;
    inquest_record(inquest, diagnosis);
    inquest->crash = *crash;
    inquest->is_detained = false;
    inquest->stage = INQUEST_ASKING;
    if (crash->is_past && wants_keeping(inquest, watch))
        inquest_remark(inquest, "It was not kept: it was already exiting.");
    if (crash->is_past || !may_keep || !wants_keeping(inquest, watch))
        let_die(inquest, watch);
}

void inquest_detain(struct inquest *inquest, struct watch *watch, pid_t pid,
                    Wire__Diagnosis *diagnosis) {
    struct ward *ward = inquest->stage == INQUEST_CLOSED ? watch_seize(watch, pid) : NULL;
    inquest_record(inquest, diagnosis);
    if (!ward) {
        inquest_remark(inquest, "It was not kept: it could not be traced (see `halter doctor`).");
        kill(pid, SIGKILL);
        return;
    }
    watch_park(ward);
    ward->is_doomed = true;
    inquest->crash = (struct crash){.pid = pid,
                                    .thread = (pid_t)cause_stack(diagnosis)->thread,
                                    .fate = W_EXITCODE(0, SIGKILL)};
    inquest->origin = (struct fault){0};
    inquest->is_detained = true;
    inquest->stage = INQUEST_ASKING;
}

/* ---- The ruling */

void inquest_rule(struct inquest *inquest, const Keeper__Ruling *ruling) {
    if (inquest->stage != INQUEST_ASKED)
        return;
    inquest->stage = INQUEST_RULED;
    inquest->ruling = ruling->kind;
    inquest->hold_time = ruling->hold_time;
    inquest->deadline = clock_now() + PARKING_PATIENCE;
    if (ruling->note)
        inquest_remark(inquest, ruling->note);
}

static void remark_no_core(struct inquest *inquest, const char *why) {
    char *sentence = must_format("There is no core: %s.", why);
    inquest_remark(inquest, sentence);
    free(sentence);
}

static void begin_dump(struct inquest *inquest, struct watch *watch) {
    const struct output *output = &watch->capture->outputs[WIRE__CHANNEL__CORE];
    struct error error;
    snprintf(inquest->dump, sizeof inquest->dump, "%s/" SPOOL_NAME_FORMAT, output->folder,
             output->assignment, "dump");
    inquest->stage = INQUEST_DUMPING;
    if (inquest->is_detained)
        registers_save(inquest->crash.thread, &inquest->origin.registers);
    if (survey_dump(watch, &inquest->crash, &inquest->origin, inquest->dump, &inquest->dumper,
                    &error))
        return;
    remark_no_core(inquest, error.message);
    let_die(inquest, watch);
}

bool inquest_reap(struct inquest *inquest, struct watch *watch, pid_t pid, int wait_status,
                  const struct rusage *usage) {
    if (pid != inquest->dumper.pid || WIFSTOPPED(wait_status))
        return false;
    struct error error;
    Examiner__Findings *findings = examiner_finish(&inquest->dumper, wait_status, usage, &error);
    char *unfinished = must_format("%s" DUMP_UNFINISHED, inquest->dump);
    file_remove_tree(unfinished);
    inquest->has_dump = access(inquest->dump, F_OK) == 0;
    if (!inquest->has_dump)
        remark_no_core(inquest, findings ? findings->remark : error.message);
    else if (findings && findings->remark)
        inquest_remark(inquest, findings->remark);
    let_die(inquest, watch);
    free(unfinished);
    codec_free(findings);
    return true;
}

static void hold(struct inquest *inquest, struct watch *watch, struct ward *ward) {
    if (inquest->is_detained)
        handover_halted(watch, ward);
    else
        handover_crashed(watch, ward, &inquest->crash, &inquest->origin);
    inquest->stage = INQUEST_HELD;
}

bool inquest_tend(struct inquest *inquest, struct watch *watch, int64_t now) {
    if (inquest->stage == INQUEST_CLOSED || inquest->stage > INQUEST_RULED)
        return false;
    struct ward *ward = ward_find(&watch->wards, inquest->crash.pid);
    if (ward && inquest->stage != INQUEST_RULED)
        return false;
    if (!ward || inquest->ruling == KEEPER__RULING__KIND__DIE) {
        let_die(inquest, watch);
    } else if (ward_is_parked(ward) && inquest->ruling == KEEPER__RULING__KIND__HOLD) {
        hold(inquest, watch, ward);
    } else if (ward_is_parked(ward)) {
        begin_dump(inquest, watch);
    } else if (now >= inquest->deadline) {
        inquest_remark(inquest, "It was not kept: one of its threads would not stop.");
        let_die(inquest, watch);
    }
    return inquest->stage == INQUEST_HELD;
}

void inquest_release(struct inquest *inquest, struct watch *watch) {
    if (inquest->is_detained)
        kill(inquest->crash.pid, SIGKILL);
    else
        handover_doom(watch, &inquest->crash);
    inquest->stage = INQUEST_CLOSED;
}
