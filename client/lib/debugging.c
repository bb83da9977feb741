/* The job options that make tasks debuggable: halting, checking, watching and recording them. */
#include "client/lib/boundary.h"
#include "client/lib/draft.h"

int halter_job_set_debug(halter_job *job, bool debug) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_debug = true;
        draft->spec.debug = debug;
    }
    return draft_outcome(job);
}

int halter_job_set_debugger(halter_job *job, halter_debugger debugger) {
    struct draft *draft = draft_edit(job);
    if (draft && (unsigned)debugger > HALTER_DEBUGGER_PYTHON) {
        fail(&draft->mistake, ERROR_INVALID, "%d is not a debugger that a job can ask for",
             (int)debugger);
    } else if (draft) {
        draft->spec.has_debugger = true;
        draft->spec.debugger = (Wire__Debugger)debugger;
    }
    return draft_outcome(job);
}

int halter_job_set_memcheck(halter_job *job, halter_memcheck mode) {
    struct draft *draft = draft_edit(job);
    if (draft && (unsigned)mode > HALTER_MEMCHECK_VALGRIND) {
        fail(&draft->mistake, ERROR_INVALID, "%d is not a halter_memcheck", (int)mode);
    } else if (draft) {
        draft->spec.has_memcheck = true;
        draft->spec.memcheck = (Wire__Memcheck)mode;
    }
    return draft_outcome(job);
}

int halter_job_set_on_crash(halter_job *job, halter_on_crash mode) {
    struct draft *draft = draft_edit(job);
    if (draft && (unsigned)mode > HALTER_ON_CRASH_CORE) {
        fail(&draft->mistake, ERROR_INVALID, "%d is not a halter_on_crash", (int)mode);
    } else if (draft) {
        draft->spec.has_on_crash = true;
        draft->spec.on_crash = (Wire__OnCrash)mode;
    }
    return draft_outcome(job);
}

int halter_job_set_hold_time(halter_job *job, int64_t milliseconds) {
    struct draft *draft = draft_edit(job);
    if (draft && milliseconds <= 0) {
        fail(&draft->mistake, ERROR_INVALID, "a hold must last at least a millisecond");
    } else if (draft) {
        draft->spec.has_hold_time = true;
        draft->spec.hold_time = boundary_duration(milliseconds);
    }
    return draft_outcome(job);
}

int halter_job_set_line_buffered(halter_job *job, bool line_buffered) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_line_buffered = true;
        draft->spec.line_buffered = line_buffered;
    }
    return draft_outcome(job);
}

int halter_job_set_trace(halter_job *job, bool trace) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_trace = true;
        draft->spec.trace = trace;
    }
    return draft_outcome(job);
}

int halter_job_set_profile(halter_job *job, bool profile) {
    struct draft *draft = draft_edit(job);
    if (draft) {
        draft->spec.has_profile = true;
        draft->spec.profile = profile;
    }
    return draft_outcome(job);
}
