/* A quicker `next`.
 *
 * gdb goes through a line an instruction at a time, and stops twice for each call. Where that line
 * can be left only at its end, `until` gets there with one stop, and does all else as `next` would.
 *
 * A line is surveyed once enough tasks have stopped at it, while the others are still arriving. A
 * task for which no survey is ready takes an ordinary step. */
#pragma once

#include "agent/marshal/member.h"

void stride_hear_stop(struct member *member, unsigned thread, const struct mi_value *frame);
void stride_hear_order(struct member *member, const Group__Order *order);

/* The address to run to in place of this command, or 0. */
uint64_t stride_begin(struct member *member, const char *command);
