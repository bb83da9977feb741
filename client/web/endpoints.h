/* What the application can ask of the server. docs/internals.md lists it. */
#pragma once

#include "client/web/exchange.h"

extern const struct endpoint dashboard_endpoints[];
extern const struct endpoint debugger_endpoints[];
extern const struct endpoint report_endpoints[];

/* Tells every debugging session to end. */
void debugger_stop(void);
