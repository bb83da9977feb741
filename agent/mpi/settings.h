/* What a rank's environment tells its MPI.
 *
 * Who a rank is and where its launcher is come from Halter alone, and whatever an outer launcher
 * said of those is taken out. The rest are defaults, which give way to the user's environment and
 * to OpenMPI's parameter files. What the job set with --env is never touched. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "common/buffer.h"

/* How the name of each gang's folder starts. */
#define SETTINGS_FOLDER "/dev/shm/halter-"

/* The name of the PMIx server, which is rank 0 in a namespace of its own. */
#define SETTINGS_SERVER "halter"

struct settings {
    const char *name; /* of the gang: the same on each agent */
    const char *node;
    const char *folder;
    uint64_t key; /* keeps gangs apart on a fabric */
    uint16_t port;
    uint32_t size;
    uint32_t first; /* of the ranks on this agent */
    uint32_t count;
    bool is_crowded;    /* ranks share processors */
    bool is_watched;    /* for crashes */
    bool only_loopback; /* the machine has no other network */

    struct buffer chosen; /* an argz of the names in OpenMPI's parameter files */
};

/* Every rank has it, with its gang's folder. */
#define SETTINGS_VARIABLE "HALTER_MPI"

/* Whether this NAME=VALUE is one that a launcher sets for its own ranks. */
bool settings_is_launchers(const char *entry);

/* Changes `environment`, an argz. `overrides` are the job's. */
void settings_apply(const struct settings *settings, uint32_t rank, ProtobufCBinaryData overrides,
                    struct buffer *environment);

/* Adds the names that a parameter file sets to an argz. */
void settings_parse(const char *text, size_t size, struct buffer *chosen);

/* Parses the files that OpenMPI would read in this environment. */
void settings_read_files(struct settings *settings, const struct buffer *environment);
