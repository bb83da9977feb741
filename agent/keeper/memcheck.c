#include "agent/keeper/memcheck.h"

#include <dirent.h>
#include <envz.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/bridge/bridge.h"
#include "agent/keeper/launch/binary.h"
#include "agent/keeper/launch/program.h"
#include "agent/keeper/procfs.h"
#include "agent/keeper/reports/reports.h"
#include "agent/keeper/tree.h"
#include "agent/probes/heap/layout.h"
#include "agent/probes/heap/report.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

/* Of all of an attempt's reports together. */
#define READING_LIMIT (16 * MIB)

static bool find_valgrind(const Keeper__Start *start, struct error *error) {
    struct program program;
    const char *search = envz_get((char *)start->environment.data, start->environment.len, "PATH");
    return program_find(&program, "valgrind", search, start->directory, NULL) ||
           fail(error, ERROR_NOT_FOUND,
                "there is no valgrind in its PATH (install valgrind there, or use plain "
                "--memcheck)");
}

bool memcheck_begin(struct memcheck *memcheck, const Keeper__Start *start, struct error *error) {
    if (start->memcheck == WIRE__MEMCHECK__UNCHECKED)
        return true;
    *memcheck = (struct memcheck){.mode = start->memcheck,
                                  .folder = must_copy(start->memcheck_folder),
                                  .holds_at_error = start->holds_at_error,
                                  .findings = diagnosis_new(WIRE__DIAGNOSIS__KIND__LEAKS)};
    return (start->memcheck != WIRE__MEMCHECK__VALGRIND || find_valgrind(start, error)) &&
           file_make_folder(memcheck->folder, error);
}

void memcheck_clear(struct memcheck *memcheck) {
    if (memcheck->folder)
        file_remove_tree(memcheck->folder);
    free(memcheck->folder);
    codec_free(memcheck->findings);
    *memcheck = (struct memcheck){0};
}

/* Why the loader will not put the probe into the program, or NULL. */
static const char *find_obstacle(pid_t pid) {
    struct procfs_path link = procfs_path(pid, "exe");
    char loader[PATH_MAX];
    struct stat status;
    if (stat(link.text, &status) < 0 || access(link.text, R_OK) < 0)
        return NULL;
    if (!binary_find_loader(link.text, loader))
        return "it is statically linked";

    struct buffer environment = {0};
    bool is_lost = procfs_read(pid, "environ", &environment) && environment.size > 0 &&
                   !strstr(envz_get((char *)environment.data, environment.size, "LD_PRELOAD") ?: "",
                           HEAP_PROBE);
    buffer_free(&environment);
    return is_lost ? "LD_PRELOAD was changed before it started" : NULL;
}

void memcheck_at_exec(struct memcheck *memcheck, pid_t pid) {
    char path[PATH_MAX];
    const char *obstacle = memcheck->mode == WIRE__MEMCHECK__GUARDED ? find_obstacle(pid) : NULL;
    if (!obstacle || !procfs_program(pid, path))
        return;
    char *note = must_format("%s was not checked, because %s", basename(path), obstacle);
    reports_add_note(memcheck->findings, note);
    free(note);
}

/* ---- Reports */

static int is_report(const struct dirent *entry) {
    return strcmp(entry->d_name, REPORT_FILE) == 0 || strstr(entry->d_name, ".xml");
}

/* Returns their size. With no diagnosis, that is all that it does. */
static off_t read_reports(const struct memcheck *memcheck, Wire__Diagnosis *diagnosis) {
    bool seeks_end = diagnosis && diagnosis->kind == WIRE__DIAGNOSIS__KIND__TIMEOUT;
    void (*read_report)(Wire__Diagnosis *, char *) = seeks_end ? reports_read_termination
                                                     : memcheck->mode == WIRE__MEMCHECK__VALGRIND
                                                         ? reports_read_valgrind
                                                         : reports_read_probe;
    struct dirent **entries = NULL;
    int count = scandir(memcheck->folder, &entries, is_report, versionsort);
    off_t total = 0;
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        struct stat status;
        struct buffer text = {0};
        if (file_join(path, memcheck->folder, entries[i]->d_name, NULL) &&
            lstat(path, &status) == 0 && S_ISREG(status.st_mode)) {
            total += status.st_size;
            if (diagnosis && total <= (off_t)READING_LIMIT &&
                file_read(path, READING_LIMIT, &text, NULL))
                read_report(diagnosis, (char *)text.data);
        }
        buffer_free(&text);
        free(entries[i]);
    }
    free(entries);
    if (diagnosis && total > (off_t)READING_LIMIT)
        reports_add_note(diagnosis, "the checker reported too much, and not all of it was read");
    return total;
}

/* So that the next process to fail is noticed in its turn. */
static void remove_report(const struct memcheck *memcheck, pid_t pid) {
    char *path = must_format("%s/%d.xml", memcheck->folder, pid);
    unlink(path);
    free(path);
}

/* One that has gone may have left its pid to a stranger. */
static bool is_in_tree(pid_t pid) {
    struct buffer pids = {0};
    tree_descendants(getpid(), &pids);
    bool found = tree_lists(&pids, pid);
    buffer_free(&pids);
    return found;
}

/* valgrind also waits for a debugger at any fatal signal, even that of a closed pipe. It goes on
 * when it finds that someone has opened the pipe from vgdb, and closed it again. */
static void let_the_dying_go(const struct memcheck *memcheck) {
    const char *pipe_start = basename(VGDB_PREFIX "-from-vgdb-to-");
    DIR *folder = opendir(memcheck->folder);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!starts_with(entry->d_name, pipe_start))
            continue;
        long pid = strtol(entry->d_name + strlen(pipe_start), NULL, 10);
        char *report = must_format("%s/%ld.xml", memcheck->folder, pid);
        struct buffer text = {0};
        if (file_read(report, READING_LIMIT, &text, NULL) &&
            reports_tell_of_plain_death((const char *)text.data)) {
            int line = openat(dirfd(folder), entry->d_name, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
            file_close(&line);
        }
        buffer_free(&text);
        free(report);
    }
    if (folder)
        closedir(folder);
}

void memcheck_look(struct memcheck *memcheck, struct custody *custody) {
    if (!memcheck->holds_at_error || !custody_is_free(custody) || custody->is_ending ||
        read_reports(memcheck, NULL) == memcheck->examined)
        return;
    Wire__Diagnosis *diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__LEAKS);
    memcheck->examined = read_reports(memcheck, diagnosis);
    const Wire__Stack *faulted = cause_stack(diagnosis);
    pid_t pid = faulted ? (pid_t)faulted->pid : 0;
    if (!pid) {
        let_the_dying_go(memcheck);
        codec_free(diagnosis);
        return;
    }
    remove_report(memcheck, pid);
    memcheck->examined = 0;
    reports_sum_up(diagnosis);
    if (is_in_tree(pid))
        custody_detain(custody, pid, diagnosis);
    else
        inquest_record(&custody->inquest, diagnosis);
}

/* Whether what the keeper saw for itself matters more. */
static bool prevails(const Wire__Diagnosis *seen, const Wire__Diagnosis *findings,
                     bool has_failed) {
    if (!seen || seen->kind == WIRE__DIAGNOSIS__KIND__HEAP_ERROR)
        return seen != NULL;
    return has_failed && findings->kind == WIRE__DIAGNOSIS__KIND__LEAKS;
}

void memcheck_annotate(const struct memcheck *memcheck, Wire__Diagnosis *sample) {
    if (sample && memcheck->mode == WIRE__MEMCHECK__VALGRIND)
        reports_add_note(sample,
                         "these are valgrind's own stacks: `halter debug` shows the program's");
}

/* The stacks that the keeper took at the time limit are valgrind's own. The program's are in what
 * valgrind wrote as it was ended. */
static void retake_stacks(const struct memcheck *memcheck, struct inquest *inquest) {
    Wire__Diagnosis *diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__TIMEOUT);
    read_reports(memcheck, diagnosis);
    if (diagnosis->n_stacks == 0)
        reports_add_note(diagnosis, "no stacks: valgrind gives one only if SIGTERM ends it");
    inquest_record(inquest, diagnosis);
}

void memcheck_conclude(struct memcheck *memcheck, struct inquest *inquest, bool has_failed) {
    Wire__Diagnosis *findings = memcheck->findings;
    if (!findings)
        return;
    if (memcheck->mode == WIRE__MEMCHECK__VALGRIND && inquest->diagnosis &&
        inquest->diagnosis->kind == WIRE__DIAGNOSIS__KIND__TIMEOUT)
        retake_stacks(memcheck, inquest);
    read_reports(memcheck, findings);
    if (!reports_sum_up(findings))
        return;
    if (!prevails(inquest->diagnosis, findings, has_failed)) {
        inquest_record(inquest, findings);
        memcheck->findings = NULL;
    } else if (findings->kind == WIRE__DIAGNOSIS__KIND__LEAKS) {
        for (size_t i = 0; i < findings->n_notes; i++)
            diagnosis_add_note(inquest->diagnosis, "%.*s", BYTES_TEXT(findings->notes[i]));
    }
}
