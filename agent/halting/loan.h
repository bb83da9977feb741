/* A LEND stream: it runs a lender for the client's question, and passes on what that writes. */
#pragma once

#include "agent/caller.h"

caller_handler loan_accept;
