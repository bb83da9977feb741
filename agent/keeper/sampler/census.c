#include "agent/keeper/sampler/census.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "agent/keeper/watch/objection.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"

#define BREEDING (1 * SECOND)
#define LONGEST_BETWEEN_COUNTS (250 * MILLISECOND)

enum {
    MOST_SUBJECTS = 256,
    MOST_STRANDS = 1024,
    MOST_NEW_PIDS = 64,
    STRANDS_WITH_OPEN_FILES = 128,
};

/* ---- Strands */

static int open_file(uint64_t pid, uint64_t thread, enum strand_file file) {
    static const char *const names[] = {
        [STRAND_SCHEDULE] = "schedstat", [STRAND_CALL] = "syscall", [STRAND_IO] = "io"};
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", (pid_t)pid, (pid_t)thread, names[file]);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool census_read(const struct strand *strand, enum strand_file file, char *text, size_t size) {
    int kept = strand->files[file];
    int opened = kept < 0 ? open_file(strand->subject->pid, strand->id, file) : -1;
    ssize_t count = kept < 0 && opened < 0 ? -1 : pread(MAX(kept, opened), text, size - 1, 0);
    file_close(&opened);
    text[MAX(count, 0)] = '\0';
    return count >= 0;
}

static void add_strand(struct census *census, struct subject *subject, pid_t id) {
    size_t count = census->strands_by_id.count;
    census->is_overfull |= count == MOST_STRANDS;
    if (count == MOST_STRANDS)
        return;
    struct strand *strand = NEW(struct strand);
    strand->id = (uint64_t)id;
    strand->subject = subject;
    for (int file = 0; file < STRAND_FILES; file++)
        strand->files[file] =
            count < STRANDS_WITH_OPEN_FILES ? open_file(subject->pid, strand->id, file) : -1;
    atlas_draw_blank(&subject->atlas, &strand->stack);
    MUST(index_add(&census->strands_by_id, &strand->id));
    list_append(&subject->strands, &strand->in_subject);
}

static void remove_strand(struct census *census, struct strand *strand) {
    if (strand->subject->seized == strand)
        strand->subject->seized = NULL;
    for (int file = 0; file < STRAND_FILES; file++)
        file_close(&strand->files[file]);
    shutter_close(&strand->shutter);
    index_remove(&census->strands_by_id, &strand->id);
    list_leave(&strand->in_subject);
    free(strand);
}

struct strand *census_front(const struct subject *subject) {
    LIST_EACH (strand, &subject->strands, struct strand, in_subject) {
        if (!strand->is_dead)
            return strand;
    }
    return NULL;
}

/* ---- Subjects */

static void learn_program(struct census *census, struct subject *subject, pid_t thread) {
    struct procfs_status status = {.name = "?"};
    struct traits traits;
    procfs_status((pid_t)subject->pid, &status);
    atlas_open(&subject->atlas, thread, status.name);
    objection_to_process(WIRE__ON_CRASH__TRACE, thread, &traits);
    subject->parent = status.parent;
    subject->session = getsid(thread);
    subject->kind = traits.kind;
    subject->is_borrowing = procfs_has_yet_to_exec((pid_t)subject->pid);
    census->tracers += subject->kind == BINARY_TRACER;
}

/* A thread that execs takes over the main thread's id, but not its shutter. */
static void forget_program(struct census *census, struct subject *subject) {
    LIST_EACH (strand, &subject->strands, struct strand, in_subject)
        shutter_close(&strand->shutter);
    atlas_close(&subject->atlas);
    census->tracers -= subject->kind == BINARY_TRACER;
}

void census_follow(struct census *census, struct strand *strand) {
    struct subject *subject = strand->subject;
    pid_t thread = (pid_t)strand->id;
    if (!atlas_is_outdated(&subject->atlas) &&
        !(subject->is_borrowing && !procfs_has_yet_to_exec((pid_t)subject->pid)))
        return;
    forget_program(census, subject);
    learn_program(census, subject, thread);
}

static struct subject *add_subject(struct census *census, pid_t pid) {
    census->is_overfull |= census->subjects_by_pid.count == MOST_SUBJECTS;
    if (census->subjects_by_pid.count == MOST_SUBJECTS)
        return NULL;
    struct subject *subject = NEW(struct subject);
    subject->pid = (uint64_t)pid;
    subject->atlas = (struct atlas){.guide = &census->guide, .catalogue = census->catalogue};
    learn_program(census, subject, pid);
    MUST(index_add(&census->subjects_by_pid, &subject->pid));
    return subject;
}

static void remove_subjects(struct census *census, struct list *subjects) {
    LIST_EACH (subject, subjects, struct subject, in_census) {
        forget_program(census, subject);
        LIST_EACH (strand, &subject->strands, struct strand, in_subject)
            remove_strand(census, strand);
        index_remove(&census->subjects_by_pid, &subject->pid);
        list_leave(&subject->in_census);
        free(subject);
    }
}

/* ---- Counting */

/* Whatever is not moved back is what has gone. */
static void set_aside(struct list *list, struct list *aside) {
    while (list->first)
        list_append(aside, list->first);
}

static void count_strands(struct census *census, struct subject *subject) {
    struct buffer ids = {0};
    struct list gone = {0};
    set_aside(&subject->strands, &gone);
    procfs_threads((pid_t)subject->pid, &ids);
    BUFFER_EACH (id, &ids, pid_t) {
        struct strand *strand =
            INDEX_FIND(&census->strands_by_id, (uint64_t)*id, struct strand, id);
        if (!strand)
            add_strand(census, subject, *id);
        else if (strand->subject == subject)
            list_append(&subject->strands, &strand->in_subject);
    }
    LIST_EACH (strand, &gone, struct strand, in_subject)
        remove_strand(census, strand);
    buffer_free(&ids);
}

static void count_children(struct subject *subject, int64_t now) {
    struct buffer text = {0};
    int64_t faults = procfs_read((pid_t)subject->pid, "stat", &text)
                         ? procfs_stat_field(&text, PROCFS_CHILDREN_FAULTS)
                         : 0;
    if (faults != subject->dead_faults)
        subject->breeds_until = now + BREEDING;
    subject->dead_faults = faults;
    buffer_free(&text);
}

static void count(struct census *census) {
    struct buffer pids = {0};
    struct list gone = {0};
    set_aside(&census->subjects, &gone);
    tree_descendants(getpid(), &pids);
    BUFFER_EACH (pid, &pids, pid_t) {
        struct subject *subject =
            INDEX_FIND(&census->subjects_by_pid, (uint64_t)*pid, struct subject, pid)
                ?: add_subject(census, *pid);
        if (!subject)
            continue;
        list_append(&census->subjects, &subject->in_census);
        count_strands(census, subject);
    }
    remove_subjects(census, &gone);
    buffer_free(&pids);
}

/* Counting is dear, and on a busy machine most new pids are strangers. Each is looked at in two
 * rounds, since it is given out a moment before it can be found. */
static bool may_have_grown(const struct census *census, pid_t newest_pid) {
    pid_t known = census->newest_pids[1];
    if (newest_pid < known || newest_pid - known > MOST_NEW_PIDS)
        return true;
    for (pid_t pid = known + 1; pid <= newest_pid; pid++) {
        bool is_known = INDEX_FIND(&census->strands_by_id, (uint64_t)pid, struct strand, id);
        pid_t session = is_known ? -1 : getsid(pid);
        LIST_EACH (subject, &census->subjects, struct subject, in_census) {
            if (session >= 0 && session == subject->session)
                return true;
        }
    }
    return false;
}

void census_begin(struct census *census) {
    if (!census->catalogue)
        census->catalogue = diagnosis_new(WIRE__DIAGNOSIS__KIND__SAMPLE);
    guide_start(&census->guide);
    census->next_count = 0;
}

void census_update(struct census *census, int64_t now) {
    pid_t newest_pid = procfs_newest_pid();
    bool is_routine = now >= census->next_count;
    bool has_forked = newest_pid != census->newest_pids[1];
    if (is_routine || (has_forked && may_have_grown(census, newest_pid)))
        count(census);
    census->newest_pids[1] = census->newest_pids[0];
    census->newest_pids[0] = newest_pid;
    if (is_routine)
        census->next_count = now + LONGEST_BETWEEN_COUNTS;
    LIST_EACH (subject, &census->subjects, struct subject, in_census) {
        struct strand *front = census_front(subject);
        if (front)
            census_follow(census, front);
        if (has_forked && subject->strands.count > 1)
            count_children(subject, now);
        if (front && is_routine)
            atlas_review(&subject->atlas, (pid_t)front->id);
    }
}

void census_clear(struct census *census) {
    if (!census->catalogue)
        return;
    remove_subjects(census, &census->subjects);
    guide_forget(&census->guide);
    codec_free(census->catalogue);
    census->catalogue = NULL;
    census->is_overfull = false;
}
