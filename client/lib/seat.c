#include "client/lib/seat.h"

#include <libgen.h>
#include <string.h>

#include "client/lib/boundary.h"
#include "client/lib/client.h"
#include "client/lib/draft.h"
#include "client/lib/job.h"
#include "proto/model/bytes.h"
#include "proto/net/folder.h"

bool seat_find_way(const halter_client *client, struct seat_way *way, halter_error *error) {
    const struct place *place = &client->place;
    way->is_folder = place->folder[0];
    memcpy(way->path, place->folder, sizeof way->path);
    struct error failure;
    if (way->is_folder || (folder_access_path(way->path, dirname(strdupa(place->access_path)),
                                              ROLE_AGENT, &failure) &&
                           access_read(&(struct access){0}, ROLE_AGENT, way->path, &failure)))
        return true;
    fail(&failure, ERROR_INVALID, "a shim needs the farm's agent.access beside %s: %s",
         place->access_path, failure.message);
    boundary_code(error, &failure);
    return false;
}

bool seat_take(halter_job *job, const struct buffer *launch, uint32_t rank, halter_error *error) {
    Wire__Seating seating = WIRE__SEATING__INIT;
    seating.launch = bytes_in(launch);
    seating.rank = rank;
    job->draft->seating = &seating;
    job->draft->spec.has_foreign = job->draft->spec.foreign = true;
    bool seated = halter_job_submit(job, error) == HALTER_OK;
    if (job->draft)
        job->draft->seating = NULL;
    return seated;
}
