/* A rank that someone else's launcher has started takes a seat in that launch's job. */
#pragma once

#include <halter.h>
#include <limits.h>

#include "common/buffer.h"

/* How the seat's agent finds the farm: by its folder, or else by an agent's access file. */
struct seat_way {
    bool is_folder;
    char path[PATH_MAX];
};

bool seat_find_way(const halter_client *client, struct seat_way *way, halter_error *error);

/* As halter_job_submit, but ranks that give the same name for their launch all get one job. */
bool seat_take(halter_job *job, const struct buffer *launch, uint32_t rank, halter_error *error);
