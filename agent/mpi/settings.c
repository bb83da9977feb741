#include "agent/mpi/settings.h"

#include <argz.h>
#include <ctype.h>
#include <envz.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/keeper/rank.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/text.h"

#define MCA "OMPI_MCA_"

#define SITE_PARAMETERS "/etc/openmpi/openmpi-mca-params.conf"
#define PARAMETERS_LIMIT MIB

/* How the variables of other launchers start. */
static const char *const inherited[] = {
    "PMI_",
    "PMIX_",
    "HYDRA_",
    "HYDI_",
    "MPI_LOCAL",
    "MPIR_CVAR_PMI_VERSION=",
    "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=",
    "I_MPI_PMI",
    "FLUX_JOB_ID=",
    "FLUX_PMI_",
    "SLURM_PMI",
    "SLURM_STEP",
    "SLURM_SRUN_COMM_",
    "SLURM_PROCID=",
    "SLURM_LOCALID=",
    "SLURM_GTIDS=",
    "SLURM_MPI_TYPE=",
    "OMPI_COMM_WORLD_",
    "OMPI_UNIVERSE_SIZE=",
    "OMPI_APP_CTX_",
    "OMPI_NUM_APP_CTX=",
    "OMPI_FIRST_RANKS=",
    "OMPI_FILE_LOCATION=",
    "OMPI_COMMAND=",
    "OMPI_ARGV=",
    "OMPI_MCA_ess",
    "OMPI_MCA_schizo=",
    "OMPI_MCA_pmix=",
    "OMPI_MCA_initial_wdir=",
    "OMPI_MCA_mpi_oversubscribe=",
    "OMPI_MCA_shmem_RUNTIME_QUERY_hint=",
    "OMPI_MCA_orte_",
};

/* Those among them that are the user's. */
static const char *const personal[] = {
    "PMIX_MCA_",
    "PMIX_INSTALL_PREFIX=",
    "OMPI_MCA_orte_tmpdir_base=",
    "OMPI_MCA_orte_base_help_aggregate=",
    "OMPI_MCA_orte_keep_fqdn_hostnames=",
};

struct draft {
    const struct settings *settings;
    struct buffer entries;
};

static bool starts_with_any(const char *text, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (starts_with(text, prefixes[i]))
            return true;
    return false;
}

/* The outer launcher may have been Halter, whose defaults name a folder that will go. */
bool settings_is_launchers(const char *entry) {
    if (strstr(entry, "=" SETTINGS_FOLDER) && starts_with(entry, MCA))
        return true;
    return starts_with_any(entry, inherited, COUNT_OF(inherited)) &&
           !starts_with_any(entry, personal, COUNT_OF(personal));
}

static const char *find(const struct buffer *argz, const char *name) {
    return envz_entry((const char *)argz->data, argz->size, name);
}

/* Adds a variable, unless it is there already. */
__attribute__((format(printf, 3, 4))) static void offer(struct draft *draft, const char *name,
                                                        const char *format, ...) {
    if (find(&draft->entries, name))
        return;
    char value[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    MUST(buffer_format(&draft->entries, "%s=%s%c", name, value, '\0'));
}

/* In the environment it would win over the user's files. */
static void offer_parameter(struct draft *draft, const char *name, const char *value) {
    if (!find(&draft->settings->chosen, name + strlen(MCA)))
        offer(draft, name, "%s", value);
}

/* Wrapper scripts read these too, to pick a GPU or a file. */
static void add_identity(struct draft *draft, uint32_t rank) {
    const struct settings *settings = draft->settings;
    const struct {
        const char *name;
        uint32_t value;
    } numbers[] = {
        {"PMI_FD", RANK_DESCRIPTOR},
        {"PMI_RANK", rank},
        {"PMI_SIZE", settings->size},
        {"MPI_LOCALRANKID", rank - settings->first},
        {"MPI_LOCALNRANKS", settings->count},
        {"MPIR_CVAR_PMI_VERSION", 1},
        {"PMIX_RANK", rank},
        {"OMPI_COMM_WORLD_RANK", rank},
        {"OMPI_COMM_WORLD_SIZE", settings->size},
        {"OMPI_COMM_WORLD_LOCAL_RANK", rank - settings->first},
        {"OMPI_COMM_WORLD_NODE_RANK", rank - settings->first},
        {"OMPI_COMM_WORLD_LOCAL_SIZE", settings->count},
        {"OMPI_UNIVERSE_SIZE", settings->size},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        offer(draft, numbers[i].name, "%" PRIu32, numbers[i].value);
    offer(draft, SETTINGS_VARIABLE, "%s", settings->folder);
}

/* What PMIx_server_setup_fork would say, if the server had been started yet. */
static void add_pmix(struct draft *draft) {
    static const char *const addresses[] = {"PMIX_SERVER_URI2", "PMIX_SERVER_URI21",
                                            "PMIX_SERVER_URI3", "PMIX_SERVER_URI4",
                                            "PMIX_SERVER_URI41"};
    const struct settings *settings = draft->settings;
    for (size_t i = 0; i < COUNT_OF(addresses); i++)
        offer(draft, addresses[i], SETTINGS_SERVER ".0;tcp4://127.0.0.1:%u", settings->port);
    offer(draft, "PMIX_NAMESPACE", "%s", settings->name);
    offer(draft, "PMIX_HOSTNAME", "%s", settings->node);
    offer(draft, "PMIX_SECURITY_MODE", "native");
    offer(draft, "PMIX_GDS_MODULE", "hash");
    offer(draft, "PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    offer(draft, "PMIX_SERVER_TMPDIR", "%s", settings->folder);
    offer(draft, "PMIX_SYSTEM_TMPDIR", "%s", settings->folder);
#ifdef HALTER_PMIX_VERSION
    offer(draft, "PMIX_VERSION", HALTER_PMIX_VERSION);
#endif
    /* The server waits for any rank that a debugger has stopped in the middle of its greeting. */
    offer(draft, "PMIX_MCA_ptl_base_handshake_wait_time", "86400");
}

static void add_openmpi(struct draft *draft) {
    const struct settings *settings = draft->settings;
    /* Version 4 otherwise looks for a launcher that it knows, and runs alone if it finds none. */
    offer(draft, MCA "schizo", "ompi");
    offer(draft, MCA "ess", "pmi");
    offer(draft, MCA "pmix", "^s1,s2,cray,flux,isolated");
    offer(draft, MCA "orte_precondition_transports", "%016" PRIx64 "-%016" PRIx64, settings->key,
          ~settings->key);

    offer_parameter(draft, MCA "btl_vader_backing_directory", settings->folder);
    offer_parameter(draft, MCA "btl_sm_backing_directory", settings->folder);
    offer_parameter(draft, MCA "osc_sm_backing_directory", settings->folder);
    offer_parameter(draft, MCA "osc_rdma_backing_directory", settings->folder);
    if (settings->only_loopback && !find(&draft->entries, MCA "btl_tcp_if_exclude") &&
        !find(&settings->chosen, "btl_tcp_if_exclude"))
        offer_parameter(draft, MCA "btl_tcp_if_include", "lo");
}

static void add_yielding(struct draft *draft) {
    offer_parameter(draft, MCA "mpi_yield_when_idle", "1");
    offer(draft, "HALTER_MPI_YIELD", "1");
}

/* Their handlers print a worse stack than the keeper takes, and some then hang or exit. */
static void disarm_handlers(struct draft *draft) {
    offer_parameter(draft, MCA "opal_signal", "");
    if (!find(&draft->entries, "UCX_HANDLE_ERRORS"))
        offer(draft, "UCX_ERROR_SIGNALS", "%s", "");
    offer(draft, "IPATH_NO_BACKTRACE", "1");
    offer(draft, "HFI_NO_BACKTRACE", "1");
}

void settings_apply(const struct settings *settings, uint32_t rank, ProtobufCBinaryData overrides,
                    struct buffer *environment) {
    struct draft draft = {.settings = settings};
    for (const char *entry = NULL;
         (entry = argz_next((const char *)environment->data, environment->size, entry));)
        if (!settings_is_launchers(entry) ||
            envz_entry((const char *)overrides.data, overrides.len, entry))
            MUST(buffer_append_string(&draft.entries, entry));
    add_identity(&draft, rank);
    add_pmix(&draft);
    add_openmpi(&draft);
    if (settings->is_crowded)
        add_yielding(&draft);
    if (settings->is_watched)
        disarm_handlers(&draft);
    buffer_free(environment);
    *environment = draft.entries;
}

/* ---- Parameter files */

/* A line is "name = value". */
void settings_parse(const char *text, size_t size, struct buffer *chosen) {
    for (const char *end = text + size; text < end;) {
        const char *line_end = memchr(text, '\n', (size_t)(end - text)) ?: end;
        while (text < line_end && !isgraph((unsigned char)*text))
            text++;
        const char *name = text;
        while (text < line_end && (isalnum((unsigned char)*text) || *text == '_'))
            text++;
        int length = (int)(text - name);
        while (text < line_end && isblank((unsigned char)*text))
            text++;
        if (length > 0 && text < line_end && *text == '=')
            MUST(buffer_format(chosen, "%.*s%c", length, name, '\0'));
        text = line_end + (line_end < end);
    }
}

static const char *get(const struct buffer *environment, const char *name) {
    return envz_get((const char *)environment->data, environment->size, name);
}

void settings_read_files(struct settings *settings, const struct buffer *environment) {
    const char *named =
        get(environment, MCA "mca_base_param_files") ?: get(environment, MCA "mca_param_files");
    char *list = named ? must_copy(named)
                       : must_format("%s/.openmpi/mca-params.conf," SITE_PARAMETERS,
                                     get(environment, "HOME") ?: "");
    for (char *rest = list; rest;) {
        const char *path = strsep(&rest, ",:");
        struct buffer text = {0};
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            file_read(path, PARAMETERS_LIMIT, &text, NULL))
            settings_parse((const char *)text.data, text.size, &settings->chosen);
        buffer_free(&text);
    }
    free(list);
}
