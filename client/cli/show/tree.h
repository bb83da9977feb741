/* Merged stacks on stdout, each line led by its tasks; or as JSON. */
#pragma once

#include <jansson.h>

#include "halter.h"

void tree_print(const halter_stacks *stacks);

json_t *tree_json(const halter_stacks *stacks);
