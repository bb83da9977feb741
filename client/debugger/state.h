/* What an engine holds. Only its own parts see this: a driver has engine.h. */
#pragma once

#include "client/debugger/course.h"
#include "client/debugger/reaction.h"
#include "common/list.h"

struct engine {
    halter_job *job;
    engine_listener *listener;
    void *context;
    int64_t patience;
    struct list legs;
    bool is_opening; /* news is kept until the first tasks have all been offered */
    uint32_t serial;
    int64_t last_order; /* when it was sent */
    uint32_t abandoned; /* replies up to this serial no longer count */

    struct idset members;
    struct idset running;   /* including those that are joining */
    struct idset roaming;   /* neither the user nor a stop without commands has stopped them */
    struct idset unshown;   /* they have stopped, and the displays have yet to follow */
    struct idset joining;   /* they have yet to stop for the first time */
    struct idset unbriefed; /* they have, and lack the settings and points */
    struct idset veterans;  /* all that were ever briefed */
    struct idset newcomers; /* those that are being briefed for the first time */

    char *focus_name; /* NULL for all */
    struct idset focus;
    struct list groups;
    struct list points;
    uint32_t last_point;
    struct buffer settings; /* char * */

    struct list displays;
    uint32_t last_display;
    struct list macros;

    struct buffer draft; /* of a block that has yet to end */
    struct nesting nesting;
    struct list routines; /* the innermost is last */
    struct reaction reaction;

    struct course course;
    char *repeatable;
    char *first_listing;
    unsigned listings; /* how many times in a row `list` has been given */

    struct answers news, traces;
    int64_t first_news, last_news, first_trace;
};
