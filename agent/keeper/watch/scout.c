#include "agent/keeper/watch/scout.h"

#include <unistd.h>

#include "agent/keeper/procfs.h"
#include "agent/keeper/tree.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

#define FIRST_INTERVAL (2 * MILLISECOND)
#define INTERVAL (20 * MILLISECOND)
#define YOUTH (100 * MILLISECOND)
#define WALK_INTERVAL SECOND

enum {
    /* It rests this many times as long as it works. */
    REST = 200
};

struct sighting {
    pid_t pid;
    uint64_t program; /* a hash of its path */
};

void scout_begin(struct scout *scout, int64_t started, bool is_eager) {
    scout->started = started;
    scout->next_look = scout->started + (is_eager ? FIRST_INTERVAL : INTERVAL);
    scout->is_eager = is_eager;
}

void scout_clear(struct scout *scout) {
    buffer_free(&scout->sightings);
    *scout = (struct scout){0};
}

int64_t scout_deadline(const struct scout *scout) {
    return scout->is_eager ? scout->next_look : NEVER;
}

static struct sighting sight(pid_t pid) {
    char path[PATH_MAX];
    bool found = procfs_program(pid, path);
    return (struct sighting){pid, found ? bytes_hash(BYTES_FIRST_HASH, bytes_of_text(path)) : 0};
}

static struct sighting *find_sighting(const struct buffer *sightings, pid_t pid) {
    BUFFER_EACH (sighting, sightings, struct sighting)
        if (sighting->pid == pid)
            return sighting;
    return NULL;
}

void scout_pass_over(struct scout *scout, pid_t pid) {
    struct sighting now = sight(pid);
    struct sighting *earlier = find_sighting(&scout->sightings, pid);
    if (earlier)
        *earlier = now;
    else
        MUST(buffer_append(&scout->sightings, &now, sizeof now));
}

/* A process has its number a little before it is in the tree, hence the second walk. */
static void list_tree(struct scout *scout, int64_t now, struct buffer *pids) {
    pid_t newest = procfs_newest_pid();
    if (newest == scout->newest_pid && scout->is_settled && now < scout->next_walk) {
        BUFFER_EACH (sighting, &scout->sightings, struct sighting)
            MUST(buffer_append(pids, &sighting->pid, sizeof(pid_t)));
        return;
    }
    scout->is_settled = newest == scout->newest_pid;
    scout->newest_pid = newest;
    scout->next_walk = now + WALK_INTERVAL;
    tree_descendants(getpid(), pids);
}

static void compare(struct scout *scout, const struct buffer *pids, struct buffer *newcomers) {
    struct buffer sightings = {0};
    BUFFER_EACH (pid, pids, pid_t) {
        struct sighting now = sight(*pid);
        const struct sighting *earlier = find_sighting(&scout->sightings, now.pid);
        if (!now.program)
            continue;
        if (!earlier || earlier->program != now.program)
            MUST(buffer_append(newcomers, &now.pid, sizeof now.pid));
        MUST(buffer_append(&sightings, &now, sizeof now));
    }
    buffer_free(&scout->sightings);
    scout->sightings = sightings;
}

void scout_look(struct scout *scout, int64_t now, struct buffer *newcomers) {
    if (now < scout->next_look)
        return;
    int64_t before = clock_cpu();
    struct buffer pids = {0};
    list_tree(scout, now, &pids);
    compare(scout, &pids, newcomers);
    buffer_free(&pids);

    int64_t age = now - scout->started;
    int64_t work = clock_cpu() - before;
    scout->is_eager &= age < YOUTH;
    scout->next_look =
        now + (scout->is_eager ? MAX(age / 2, FIRST_INTERVAL) : MAX(REST * work, INTERVAL));
}
