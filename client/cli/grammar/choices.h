/* The words that an option or an operand may be, written as help shows them: "on|off". */
#pragma once

#include "common/error.h"

/* Each of these is in the order of its enum in halter.h. */
#define CHOICES_ON_CRASH "off|trace|hold|core"
#define CHOICES_DEBUGGER "gdb|java|python"
#define CHOICES_STATE "waiting|running|halted|held|succeeded|failed|cancelled"

/* Its place among them, from 0; or -1. */
int choices_find(const char *choices, const char *word);

/* Fails unless it is among them, with all of them and a guess. */
bool choices_check(const char *choices, const char *word, struct error *error);
