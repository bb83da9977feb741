#include "agent/keeper/custody/survey.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "agent/keeper/watch/repose.h"
#include "agent/keeper/watch/tracee.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

/* A thread has to get a turn on a core before it can stop. */
#define STOP_PATIENCE (2 * SECOND)
#define PATIENCE (20 * SECOND)

enum {
    MOST_PROCESSES = 256,
    MOST_THREADS = 1024,
};

struct survey {
    struct watch *watch;
    Examiner__Request *request; /* which owns its parts, but for `crash` and `dump_folder` */
    struct buffer stopping;     /* Examiner__Thread * */
    size_t threads;
    size_t left_out;
    size_t unseen;
    struct error trouble; /* the latest reason for a thread to be unseen */
};

#define NEW_MESSAGE(Type, INIT) ((Type *)memcpy(NEW(Type), &(Type)INIT, sizeof(Type)))

/* ---- Gathering */

static void begin(struct survey *survey, struct watch *watch, Wire__Diagnosis__Kind kind) {
    *survey = (struct survey){.watch = watch};
    survey->request = NEW_MESSAGE(Examiner__Request, EXAMINER__REQUEST__INIT);
    survey->request->kind = kind;
    survey->request->processes = must_allocate(MOST_PROCESSES, sizeof(Examiner__Process *));
}

static void read_schedule(Examiner__Thread *thread, pid_t pid) {
    char name[48];
    struct buffer text = {0};
    snprintf(name, sizeof name, "task/%u/schedstat", thread->id);
    if (procfs_read(pid, name, &text)) {
        char *next = (char *)text.data;
        thread->cpu_time = strtoll(next, &next, 10) / 1000;
        thread->runs = strtoull(next + 1 + strcspn(next + 1, " "), NULL, 10);
    }
    buffer_free(&text);
}

static bool take_registers(Examiner__Thread *thread) {
    struct registers registers;
    if (!registers_save((pid_t)thread->id, &registers))
        return false;
    thread->has_registers = true;
    thread->registers.len = sizeof registers;
    thread->registers.data = memcpy(NEW(struct registers), &registers, sizeof registers);
    return true;
}

/* A halted thread is let go at once, since a debugger may be coming for it. */
static bool glance_at(Examiner__Thread *thread) {
    if (!tracee_request(PTRACE_SEIZE, (pid_t)thread->id, 0))
        return false;
    take_registers(thread);
    return tracee_request(PTRACE_DETACH, (pid_t)thread->id, 0);
}

static void add_thread(struct survey *survey, Examiner__Process *process, pid_t id) {
    pid_t pid = (pid_t)process->pid;
    const struct ward *ward = ward_find(&survey->watch->wards, pid);
    struct repose repose = repose_read(pid, id);
    if (repose.is_dead)
        return;
    Examiner__Thread *thread = NEW_MESSAGE(Examiner__Thread, EXAMINER__THREAD__INIT);
    process->threads[process->n_threads++] = thread;
    survey->threads++;
    thread->id = (uint32_t)id;
    thread->stack = repose.stack;
    thread->instruction = repose.instruction;
    read_schedule(thread, pid);

    if (repose.is_stopped && glance_at(thread))
        return;
    bool may_stop = !repose.is_delicate || (ward && ward->is_parking && !repose.is_deep);
    if (may_stop && watch_interrupt(survey->watch, pid, id))
        MUST(buffer_append(&survey->stopping, (void *)&thread, sizeof(Examiner__Thread *)));
    else if (!thread->instruction && ++survey->unseen)
        fail(&survey->trouble, ERROR_BUSY, "a debugger has them, or ptrace is forbidden");
}

/* Its first thread is `first`, if that is not 0. */
static void add_process(struct survey *survey, pid_t pid, pid_t first) {
    Examiner__Request *request = survey->request;
    struct procfs_status status;
    if (!procfs_living_status(pid, &status))
        return;
    if (request->n_processes == MOST_PROCESSES || survey->threads >= MOST_THREADS) {
        survey->left_out += status.threads;
        return;
    }
    struct buffer ids = {0};
    procfs_threads(pid, &ids);
    Examiner__Process *process = NEW_MESSAGE(Examiner__Process, EXAMINER__PROCESS__INIT);
    process->pid = (uint32_t)pid;
    process->name = must_copy(status.name);
    process->threads = must_allocate(BUFFER_COUNT(&ids, pid_t) + 1, sizeof(Examiner__Thread *));
    if (first)
        add_thread(survey, process, first);
    BUFFER_EACH (id, &ids, pid_t) {
        if (survey->threads >= MOST_THREADS && !request->dump_folder)
            survey->left_out += *id != first;
        else if (*id != first)
            add_thread(survey, process, *id);
    }
    buffer_free(&ids);
    if (process->n_threads == 0) {
        codec_free(process);
        return;
    }
    process->memory =
        (uint32_t)open(procfs_path((pid_t)process->threads[0]->id, "mem").text, O_RDONLY);
    request->processes[request->n_processes++] = process;
}

static void read_registers(struct survey *survey, int64_t deadline) {
    for (size_t i = 0; i < BUFFER_COUNT(&survey->stopping, Examiner__Thread *); i++) {
        Examiner__Thread *thread = BUFFER_ITEMS(&survey->stopping, Examiner__Thread *)[i];
        bool may_come = true;
        while (!take_registers(thread) && may_come)
            may_come = !tracee_has_news((pid_t)thread->id) && examiner_doze(deadline);
        if (!thread->has_registers && !thread->instruction && ++survey->unseen)
            fail(&survey->trouble, ERROR_TIMEOUT, "they did not stop in time");
    }
}

static bool start(struct survey *survey, struct examiner *examiner, int64_t lease,
                  struct error *error) {
    Examiner__Request *request = survey->request;
    int64_t now = clock_now();
    read_registers(survey, now + MIN(STOP_PATIENCE, (lease - now) / 2));
    bool started = request->crash && request->n_processes == 0
                       ? fail(error, ERROR_BUSY, "the process was killed")
                       : examiner_start(examiner, request, error);
    for (size_t i = 0; i < request->n_processes; i++)
        file_close(&(int){(int)request->processes[i]->memory});
    request->crash = NULL;
    request->dump_folder = NULL;
    codec_free(request);
    buffer_free(&survey->stopping);
    return started;
}

/* ---- Asking */

static Examiner__Findings *conduct(struct survey *survey, int64_t lease, struct error *error) {
    struct examiner examiner;
    Examiner__Findings *findings =
        start(survey, &examiner, lease, error)
            ? examiner_await(&examiner, MIN(clock_now() + PATIENCE, lease), error)
            : NULL;
    raise(SIGCHLD); /* in place of those that were taken while dozing */
    Wire__Diagnosis *diagnosis = findings ? findings->diagnosis : NULL;
    if (diagnosis && survey->left_out)
        diagnosis_add_note(diagnosis, "%zu more threads are left out.", survey->left_out);
    if (diagnosis && survey->unseen)
        diagnosis_add_note(diagnosis, "%zu of the threads have no stack: %s.", survey->unseen,
                           survey->trouble.message);
    return findings;
}

static Wire__Diagnosis *take_diagnosis(Examiner__Findings *findings, Wire__Diagnosis__Kind kind,
                                       const struct error *error) {
    Wire__Diagnosis *diagnosis = findings ? findings->diagnosis : diagnosis_new(kind);
    if (findings)
        findings->diagnosis = NULL;
    else
        diagnosis_add_note(diagnosis, "There are no stacks: %s.", error->message);
    codec_free(findings);
    return diagnosis;
}

Wire__Diagnosis *survey_tree(struct watch *watch, Wire__Diagnosis__Kind kind, int64_t lease,
                             pid_t spared) {
    struct error error;
    if (!registers_are_known) {
        fail(&error, ERROR_SYSTEM, "Halter can read them only on x86-64");
        return take_diagnosis(NULL, kind, &error);
    }
    struct survey survey;
    struct buffer pids = {0};
    begin(&survey, watch, kind);
    tree_descendants(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t)
        if (*pid != spared)
            add_process(&survey, *pid, 0);
    buffer_free(&pids);
    return take_diagnosis(conduct(&survey, lease, &error), kind, &error);
}

static ProtobufCBinaryData bytes_of_fault(const struct fault *fault) {
    return (ProtobufCBinaryData){sizeof *fault, (uint8_t *)fault};
}

Wire__Diagnosis *survey_crash(struct watch *watch, const struct crash *crash, int64_t lease,
                              struct fault *origin) {
    ProtobufCBinaryData caught[FAULT_KINDS];
    Examiner__Crash described = EXAMINER__CRASH__INIT;
    described.present = bytes_of_fault(&crash->present);
    described.caught = caught;
    for (; described.n_caught < crash->caught_count; described.n_caught++)
        caught[described.n_caught] = bytes_of_fault(&crash->caught[described.n_caught]);

    struct survey survey;
    struct error error;
    begin(&survey, watch, WIRE__DIAGNOSIS__KIND__CRASH);
    survey.request->crash = &described;
    add_process(&survey, crash->pid, crash->thread);
    Examiner__Findings *findings = conduct(&survey, lease, &error);
    *origin = findings && findings->has_origin ? crash->caught[findings->origin] : crash->present;
    if (!findings && !origin->signal.si_signo)
        return NULL;
    Wire__Diagnosis *diagnosis = take_diagnosis(findings, WIRE__DIAGNOSIS__KIND__CRASH, &error);
    if (diagnosis && origin->signal.si_signo)
        DIAGNOSIS_SET(diagnosis, signal, (uint32_t)origin->signal.si_signo);
    return diagnosis;
}

bool survey_dump(struct watch *watch, const struct crash *crash, const struct fault *origin,
                 const char *folder, struct examiner *examiner, struct error *error) {
    Examiner__Crash described = EXAMINER__CRASH__INIT;
    described.present = bytes_of_fault(origin);
    struct survey survey;
    begin(&survey, watch, WIRE__DIAGNOSIS__KIND__CRASH);
    survey.request->crash = &described;
    survey.request->dump_folder = (char *)folder;
    add_process(&survey, crash->pid, crash->thread);
    return start(&survey, examiner, 0, error);
}
