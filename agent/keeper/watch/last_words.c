#include "agent/keeper/watch/last_words.h"

#include "common/clock.h"
#include "common/macros.h"
#include "common/memory.h"

#define PAUSE (250 * MILLISECOND)

/* Of all the processes but the first. */
#define OTHERS_LIMIT (16 * MIB)

void last_words_take(struct last_words *words, struct rescue *rescue, bool is_first_process,
                     struct capture *capture) {
    if (rescue->bytes.size == 0 || (!is_first_process && words->others.size >= OTHERS_LIMIT))
        return;
    if (is_first_process) {
        rescue_clear(&words->first_process);
        words->first_process = *rescue;
        *rescue = (struct rescue){0};
        return;
    }
    capture_take_in_stdout(capture);
    rescue_extract(rescue, &capture->outputs[WIRE__CHANNEL__STDOUT], &words->others);
    if (!words->pause_end) {
        words->pause_end = clock_now() + PAUSE;
        capture->stdout_is_paused = true;
    }
}

void last_words_tend(struct last_words *words, struct capture *capture, int64_t now) {
    capture->stdout_is_paused &= now < words->pause_end;
}

static void deliver_others(struct last_words *words, struct output *output) {
    MUST(buffer_append(&output->backlog, words->others.data, words->others.size));
    buffer_free(&words->others);
    output_flush(output);
}

void last_words_decide(struct last_words *words, struct capture *capture, bool has_failed) {
    if (!has_failed)
        last_words_clear(words);
    /* Nothing may come between the first process's bytes and the rest of them. */
    else if (capture->stdout_is_paused && words->first_process.bytes.size == 0)
        deliver_others(words, &capture->outputs[WIRE__CHANNEL__STDOUT]);
    capture->stdout_is_paused = false;
}

void last_words_deliver(struct last_words *words, struct capture *capture) {
    struct output *output = &capture->outputs[WIRE__CHANNEL__STDOUT];
    rescue_extract(&words->first_process, output, &output->backlog);
    rescue_clear(&words->first_process);
    deliver_others(words, output);
}

void last_words_clear(struct last_words *words) {
    rescue_clear(&words->first_process);
    buffer_free(&words->others);
    words->pause_end = 0;
}
