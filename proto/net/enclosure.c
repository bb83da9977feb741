#include "proto/net/enclosure.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/text.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS ALPHANUMERIC "-_."

enum {
    LONGEST_NUMBER = 15,
    LONGEST_CLUSTER = 64,
};

/* Each becomes part of a path, so it counts only if it is made of the expected characters. */
static const char *variable(const char *name, const char *characters, size_t longest) {
    const char *value = getenv(name);
    size_t length = value ? strspn(value, characters) : 0;
    return length > 0 && length <= longest && !value[length] ? value : NULL;
}

static const char *number(const char *name) {
    return variable(name, DIGITS, LONGEST_NUMBER);
}

/* Clusters that share home folders number their jobs apart. */
static void name_farm(struct enclosure *enclosure, const char *cluster) {
    snprintf(enclosure->farm, sizeof enclosure->farm, "%s-%s%s%s",
             enclosure_system_name(enclosure->system), cluster ?: "", cluster ? "-" : "",
             enclosure->job);
}

/* Each task of an array has an id of its own. */
static bool find_slurm(struct enclosure *enclosure) {
    const char *job = number("SLURM_JOB_ID");
    if (!job)
        return false;
    enclosure->system = ENCLOSURE_SLURM;
    snprintf(enclosure->job, sizeof enclosure->job, "%s", job);
    name_farm(enclosure, variable("SLURM_CLUSTER_NAME", NAME_CHARACTERS, LONGEST_CLUSTER));
    return true;
}

/* JOB_ID alone could be anybody's. */
static bool find_grid_engine(struct enclosure *enclosure) {
    const char *job = number("JOB_ID");
    if (!job || !getenv("SGE_JOB_SPOOL_DIR"))
        return false;
    const char *task = number("SGE_TASK_ID");
    const char *cell = variable("SGE_CELL", NAME_CHARACTERS, LONGEST_CLUSTER);
    enclosure->system = ENCLOSURE_GRID_ENGINE;
    snprintf(enclosure->job, sizeof enclosure->job, "%s%s%s", job, task ? "." : "", task ?: "");
    name_farm(enclosure, cell && strcmp(cell, "default") != 0 ? cell : NULL);
    return true;
}

bool enclosure_find(struct enclosure *enclosure) {
    return !getenv("HALTER_AGENT") && (find_slurm(enclosure) || find_grid_engine(enclosure));
}

const char *enclosure_system_name(enum enclosure_system system) {
    return system == ENCLOSURE_SLURM ? "slurm" : "sge";
}
