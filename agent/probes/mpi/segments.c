/* MPICH removes a file of shared memory only once every rank has mapped it, so a gang that is
 * killed before that would leave it behind. This moves it into the gang's folder, whose name is
 * short enough to fit in MPICH's own buffer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/probes/shared/original.h"

#define MPICH_TEMPLATE "/dev/shm/mpich_shar_tmpXXXXXX"
#define OWN_TEMPLATE "/XXXXXX"

int probe_mkstemp(char *template) REPLACES(mkstemp);

int probe_mkstemp(char *template) {
    const char *folder = strcmp(template, MPICH_TEMPLATE) == 0 ? getenv("HALTER_MPI") : NULL;
    if (folder && strlen(folder) + sizeof OWN_TEMPLATE <= sizeof MPICH_TEMPLATE)
        snprintf(template, sizeof MPICH_TEMPLATE, "%s" OWN_TEMPLATE, folder);
    return ORIGINAL(mkstemp)(template);
}
