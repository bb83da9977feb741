/* Everything that a task says: its two pipes and its log file, each feeding an output. */
#pragma once

#include <poll.h>

#include "agent/keeper/output/gauge.h"
#include "agent/keeper/output/logfile.h"
#include "agent/keeper/output/output.h"
#include "common/error.h"
#include "proto/model/state.h"

enum {
    CAPTURE_PIPES = 2
};

/* Both arrays are indexed by channel. */
struct capture {
    struct output outputs[OUTPUT_CHANNELS];
    int pipes[CAPTURE_PIPES]; /* the reading ends; -1 once nobody can write */
    struct logfile logfile;
    struct gauge gauge;
    bool log_is_behind;    /* its file may hold more already */
    bool stdout_is_paused; /* its pipe is left unread for now */
};

void capture_init(struct capture *capture, const char *folder);
void capture_free(struct capture *capture);

void capture_begin(struct capture *capture, uint64_t assignment, uint64_t max_output);

/* Drops whatever has not been stored. */
void capture_end(struct capture *capture);

/* Likewise, but keeps the pipes, for the next attempt of the same tree. */
void capture_turn_over(struct capture *capture);

/* Those of the latest attempt, for when no agent is left to. */
void capture_remove_spools(const struct capture *capture);

/* The caller closes the writing ends, also on failure. */
bool capture_open_pipes(struct capture *capture, int writers[CAPTURE_PIPES], struct error *error);

/* What to wait for, and then what to do about it. */
void capture_prepare(const struct capture *capture, struct pollfd waits[CAPTURE_PIPES]);
void capture_read_pipes(struct capture *capture, const struct pollfd waits[CAPTURE_PIPES]);

void capture_read_log(struct capture *capture);

/* Tries again to store what the spool did not take. */
void capture_retry(struct capture *capture);

/* Reads what has been said so far, and returns whether all of it has been stored. */
bool capture_catch_up(struct capture *capture);

/* Reads what is in that pipe now, room or no room, so that bytes can be put after it. */
void capture_take_in_stdout(struct capture *capture);

/* Once the tree is gone: reads the rest, and returns whether all of it has been stored. */
bool capture_drain(struct capture *capture);

/* Adds a line of Halter's own to a drained log, if it fits. */
void capture_warn(struct capture *capture, const char *text);

/* Likewise, for each stream that was not stored whole: see echo.h. */
void capture_mention_cuts(struct capture *capture);

/* Whether all that has been read has been stored. */
bool capture_is_stored(const struct capture *capture);

/* Whether any process still has stdout or stderr open. */
bool capture_is_held(const struct capture *capture);

/* Whether a pipe or a host's socket is not being read, for want of room. */
bool capture_is_blocked(const struct capture *capture);
