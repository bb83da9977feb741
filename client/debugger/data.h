/* Commands that ask about stacks, threads and source, and those that gdb is given as they are. */
#pragma once

#include "client/debugger/course.h"
#include "client/debugger/verbs.h"

verb_handler data_backtrace, data_select, data_return, data_thread, data_apply, data_list,
    data_messages, data_info, data_compile;

bool data_pass_on(struct engine *engine, const char *line);

/* The course's argument is a command that does no harm if it is run twice. */
course_query data_ask_for_argument;
