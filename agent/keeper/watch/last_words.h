/* What was rescued from the stdio of a task's processes, until it is known whether to deliver it.
 *
 * A script may not mind that a child was killed, and a task that succeeds must print what it would
 * have printed unwatched. So the bytes are delivered only if the task fails. To keep them in order,
 * its later output is left in the pipe for a moment, which is all that most scripts need to fail.
 */
#pragma once

#include "agent/keeper/output/capture.h"
#include "agent/keeper/watch/rescue.h"

/* Zeroed, it is ready. */
struct last_words {
    struct rescue first_process; /* which is seen to once all of its output has been read */
    struct buffer others;
    int64_t pause_end; /* 0 until there has been a pause */
};

/* Takes what `rescue` holds, once its process is past writing. */
void last_words_take(struct last_words *words, struct rescue *rescue, bool is_first_process,
                     struct capture *capture);

void last_words_tend(struct last_words *words, struct capture *capture, int64_t now);

/* Once the tree has gone, and before the pipe is drained. */
void last_words_decide(struct last_words *words, struct capture *capture, bool has_failed);

/* After that has been drained. */
void last_words_deliver(struct last_words *words, struct capture *capture);

void last_words_clear(struct last_words *words);
