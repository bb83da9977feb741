#include "agent/start/environment.h"

#include <argz.h>
#include <envz.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/mpi/settings.h"
#include "agent/start/probe.h"
#include "common/memory.h"

#define CLEAN_PATH "PATH=/usr/local/bin:/usr/bin:/bin"

#define GPUS "CUDA_VISIBLE_DEVICES"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A name that ends in an underscore stands for all that start with it. */
static const char *const *const of_machine = NAMES(
    "HOST", "HOSTNAME", "USER", "LOGNAME", "HOME", "TMP", "TEMP", "TMPDIR", "XDG_RUNTIME_DIR",
    "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK", "SLURM_", "SLURMD_", "PBS_", "LSB_", "SGE_", "NSLOTS",
    "NHOSTS", "NQUEUES", "PE_HOSTFILE", "HALTER_BATCH_FARM");

/* Grid Engine's inside one of its jobs, and anywhere else a user's own. */
static const char *const *const of_grid_engine =
    NAMES("JOB_ID", "JOB_NAME", "JOB_SCRIPT", "QUEUE", "PE", "RESTARTED");
static const char in_grid_engine[] = "SGE_JOB_SPOOL_DIR";

static const char *const *const of_task =
    NAMES("HALTER_JOB", "HALTER_TASK", "HALTER_ATTEMPT", "HALTER_AGENT", "HALTER_LOG",
          "HALTER_INPUT", "HALTER_CPUS", "HALTER_MEMCHECK_FOLDER", "HALTER_DEBUG_TICKET",
          SETTINGS_VARIABLE, "HALTER_TRACE_SPOOL");

static bool matches(const char *const *names, const char *entry) {
    for (; *names; names++) {
        size_t length = strlen(*names);
        if (strncmp(entry, *names, length) == 0 &&
            (entry[length - 1] == '_' || entry[length] == '='))
            return true;
    }
    return false;
}

static bool describes_machine(const char *entry, bool grid_engine) {
    return matches(of_machine, entry) || (grid_engine && matches(of_grid_engine, entry));
}

static const char *next(ProtobufCBinaryData argz, const char *entry) {
    return argz_next((const char *)argz.data, argz.len, entry);
}

static const char *find(ProtobufCBinaryData argz, const char *name) {
    return envz_entry((const char *)argz.data, argz.len, name);
}

static void add(struct buffer *composed, const char *entry) {
    if (!matches(of_task, entry))
        MUST(buffer_append(composed, entry, strlen(entry) + 1));
}

/* Of two with one name, the later is meant. */
static void add_overrides(struct buffer *composed, ProtobufCBinaryData overrides) {
    for (const char *entry = NULL; (entry = next(overrides, entry));) {
        uint8_t *rest = (uint8_t *)strchr(entry, '\0') + 1;
        if (!find((ProtobufCBinaryData){overrides.len - (size_t)(rest - overrides.data), rest},
                  entry))
            add(composed, entry);
    }
}

void environment_compose(const Wire__Spec *spec, bool beside_submitter, struct buffer *composed) {
    bool keep_all = beside_submitter && spec->has_environment;
    bool agent_in_grid_engine = getenv(in_grid_engine);
    bool either_is = agent_in_grid_engine || find(spec->environment, in_grid_engine);
    bool from_rank = find(spec->environment, SETTINGS_VARIABLE);
    for (const char *entry = NULL; (entry = next(spec->environment, entry));)
        if ((keep_all || !describes_machine(entry, either_is)) &&
            !(from_rank && settings_is_launchers(entry)) && !find(spec->overrides, entry))
            add(composed, entry);
    probe_remove_all(composed);
    if (!spec->has_environment && !find(spec->overrides, CLEAN_PATH))
        add(composed, CLEAN_PATH);

    for (char *const *own = environ; *own && !keep_all; own++)
        if (describes_machine(*own, agent_in_grid_engine) && !find(spec->overrides, *own))
            add(composed, *own);
    add_overrides(composed, spec->overrides);
}

void environment_adapt(const struct buffer *composed, const Wire__Spec *spec,
                       const Wire__Record *record, const char *gpus, struct buffer *adapted) {
    if (!record->has_overrides && !record->directory && !gpus) {
        MUST(buffer_append(adapted, composed->data, composed->size));
        return;
    }
    bool names_gpus = gpus && !find(spec->overrides, GPUS) && !find(record->overrides, GPUS);
    ProtobufCBinaryData of_job = {composed->size, composed->data};
    for (const char *entry = NULL; (entry = next(of_job, entry));) {
        if (find(record->overrides, entry) || (names_gpus && matches(NAMES(GPUS), entry)))
            continue;
        if (record->directory && matches(NAMES("PWD"), entry))
            MUST(buffer_format(adapted, "PWD=%s%c", record->directory, '\0'));
        else
            add(adapted, entry);
    }
    MUST(!names_gpus || buffer_format(adapted, GPUS "=%s%c", gpus, '\0'));
    add_overrides(adapted, record->overrides);
}

/* ---- One variable */

char *environment_get(const struct buffer *environment, const char *name) {
    return envz_get((const char *)environment->data, environment->size, name);
}

void environment_set(struct buffer *environment, const char *name, const char *value) {
    char *all = (char *)environment->data;
    for (char *entry; (entry = envz_entry(all, environment->size, name));) {
        size_t size = strlen(entry) + 1;
        environment->size -= size;
        memmove(entry, entry + size, environment->size - (size_t)(entry - all));
    }
    MUST(buffer_format(environment, "%s=%s%c", name, value, '\0'));
}

static void set_joined(struct buffer *environment, const char *name, const char *first,
                       const char *last) {
    char *value = must_format("%s%s%s", first, *first && *last ? ":" : "", last);
    environment_set(environment, name, value);
    free(value);
}

void environment_prepend(struct buffer *environment, const char *name, const char *item) {
    set_joined(environment, name, item, environment_get(environment, name) ?: "");
}

void environment_append(struct buffer *environment, const char *name, const char *item) {
    set_joined(environment, name, environment_get(environment, name) ?: "", item);
}
