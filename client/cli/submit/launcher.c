#include "client/cli/submit/launcher.h"

#include <argz.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "common/random.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

bool launcher_read_proxy(const char *arguments, size_t size, struct buffer *name) {
    if (size == 0 || arguments[size - 1] != '\0' ||
        strcmp(basename(arguments), "hydra_pmi_proxy") != 0)
        return false;
    for (const char *word = arguments, *next; (next = argz_next(arguments, size, word));
         word = next) {
        if (strcmp(word, "--control-port") == 0 || strcmp(word, "--pgid") == 0)
            MUST(buffer_format(name, "%s ", next));
    }
    return true;
}

static bool read_process(long pid, const char *file, struct buffer *text) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, file);
    text->size = 0;
    return file_read(path, MIB, text, NULL);
}

/* MPICH's name for a launch is to be had only over PMI_FD, and to speak there would commit the rank
 * to being an MPI program. So the address of mpiexec serves, as an ancestor was given it. */
static bool ask_proxy(struct buffer *name) {
    static const char label[] = "\nPPid:";
    struct buffer text = {0};
    bool found = false;
    for (long pid = getppid(); pid > 0 && !found;) {
        found = read_process(pid, "cmdline", &text) &&
                launcher_read_proxy((char *)text.data, text.size, name);
        const char *line =
            read_process(pid, "status", &text) ? strstr((char *)text.data, label) : NULL;
        pid = line ? strtol(line + strlen(label), NULL, 10) : 0;
    }
    buffer_free(&text);
    return found;
}

/* An mpiexec may start its own daemons with srun, so that comes last. */
static const struct launcher {
    const char *rank;
    const char *size;
    const char *const *names; /* variables, of which any may be missing */
    bool (*ask)(struct buffer *name);
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     NAMES("PMIX_NAMESPACE", "OMPI_MCA_orte_hnp_uri", "OMPI_MCA_orte_precondition_transports"),
     NULL},
    {"PMI_RANK", "PMI_SIZE", NAMES(NULL), ask_proxy},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS",
     NAMES("SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_RESTART_COUNT", "SLURM_STEP_ID"), NULL},
};

static bool read_launch(const struct launcher *launcher, struct launch *launch,
                        struct error *error) {
    const char *given[] = {getenv(launcher->rank), getenv(launcher->size)};
    uint64_t rank;
    uint64_t size;
    if (!given[0] || !given[1] || !quantity_parse_count(given[0], INT32_MAX, &rank, NULL) ||
        !quantity_parse_count(given[1], INT32_MAX, &size, NULL) || rank >= size)
        return fail(error, ERROR_INVALID, "%s=%.20s is no rank of %s=%.20s", launcher->rank,
                    given[0], launcher->size, given[1]);
    launch->rank = (uint32_t)rank;
    launch->size = (uint32_t)size;
    MUST(buffer_format(&launch->name, "%s=%" PRIu64, launcher->size, size));
    for (const char *const *name = launcher->names; *name; name++)
        MUST(buffer_format(&launch->name, " %.500s", getenv(*name) ?: ""));
    return true;
}

bool launcher_identify(struct launch *launch, struct error *error) {
    for (const struct launcher *each = launchers; each < launchers + COUNT_OF(launchers); each++) {
        if (getenv(each->rank) && getenv(each->size) && (!each->ask || each->ask(&launch->name)))
            return read_launch(each, launch, error);
    }
    if (getenv("PMI_RANK") || getenv("PMIX_RANK"))
        return fail(error, ERROR_INVALID,
                    "cannot tell which launch this rank is of: start the shim with OpenMPI's or "
                    "MPICH's mpiexec, or with srun");
    launch->size = 1;
    MUST(buffer_format(&launch->name, "%" PRIx64, random_number()));
    return true;
}
