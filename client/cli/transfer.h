/* Moves a task's output from the farm to wherever it is wanted, in little memory. */
#pragma once

#include "halter.h"

/* Takes the next bytes. False stops the transfer, and the receiver has said why. */
struct receiver {
    bool (*take)(void *data, const char *bytes, size_t size);
    void *data;
};

/* Passes on at most `limit` bytes. False on a failure, which the user has been told of, or after
 * an interrupt. It rides out a coordinator's restart. */
bool transfer(halter_task *task, const halter_read_options *options, uint64_t limit,
              struct receiver receiver);

/* All that is stored of the handle's attempt. */
bool transfer_stored(halter_task *task, halter_channel channel, struct receiver receiver);

/* For a call that has no timeout, made by a command that is waiting anyway: whether it failed only
 * because the coordinator is away, and should be made again. If not, the user has been told. */
bool transfer_should_retry(const halter_error *error);
