/* The last things that a task said on its stderr, quoted in a report. */
#pragma once

#include "halter.h"

void tail_print(int descriptor, halter_task *task);
