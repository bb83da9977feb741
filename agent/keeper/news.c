#include "agent/keeper/news.h"

#include <stdio.h>
#include <string.h>

#include "agent/keeper/frame.h"
#include "agent/keeper/output/spool.h"
#include "common/clock.h"

/* With this much unannounced, waiting for the tick could leave the agent idle. */
#define BULK (SPOOL_CAPACITY / 32)

static int find_trouble(const struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        if (capture->outputs[channel].trouble)
            return capture->outputs[channel].trouble;
    return 0;
}

static bool has_bulk(const struct capture *capture) {
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        if (capture->outputs[channel].size - capture->outputs[channel].reported >= BULK)
            return true;
    return false;
}

static void tell(struct news *news, struct attempt *attempt, bool retiring,
                 struct buffer *outgoing) {
    struct capture *capture = &attempt->capture;
    Keeper__Growth growths[OUTPUT_CHANNELS];
    Keeper__Growth *pointers[OUTPUT_CHANNELS];
    Keeper__News message = KEEPER__NEWS__INIT;
    message.assignment = attempt->progress.assignment;
    message.retiring = retiring;
    message.has_resting = message.resting = attempt->progress.phase == PHASE_RUNNING &&
                                            state_has_ended(attempt->progress.outcome.status.state);
    message.growth = pointers;
    for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
        if (output_take_growth(&capture->outputs[channel], &growths[channel]))
            pointers[message.n_growth++] = &growths[channel];

    gauge_show(&capture->gauge, &attempt->progress.outcome.status);
    if (attempt->progress.outcome.status.state != news->state ||
        (news->state == WIRE__STATE__RUNNING && gauge_is_due(&capture->gauge, clock_now())))
        message.status = &attempt->progress.outcome.status;

    char text[512];
    int trouble = find_trouble(capture);
    if (trouble != news->trouble) {
        text[0] = '\0';
        if (trouble)
            snprintf(text, sizeof text, "cannot write output to %.300s: %s",
                     capture->outputs[0].folder, strerror(trouble));
        message.trouble = text;
    }

    bool has_findings =
        custody_add_news(&attempt->custody, &attempt->progress.outcome.status, &message);
    sampler_add_news(&attempt->sampler, &message);
    if (message.n_growth || message.n_unnamed || message.status || message.trouble || has_findings)
        frame_append(outgoing, &message);
    custody_forget_news(&attempt->custody, &message);
    sampler_forget_news(&attempt->sampler);
    *news = (struct news){.state = attempt->progress.outcome.status.state, .trouble = trouble};
}

void news_update(struct news *news, struct attempt *attempt, bool tick, struct buffer *outgoing) {
    bool has_moved =
        state_is_stopped(news->state) && attempt->progress.outcome.status.state != news->state;
    const struct output *messages = &attempt->capture.outputs[WIRE__CHANNEL__MESSAGES];
    news->due |= tick || messages->size > messages->reported;
    if (outgoing->size == 0 && (news->due || has_moved || custody_has_news(&attempt->custody) ||
                                has_bulk(&attempt->capture)))
        tell(news, attempt, false, outgoing);
}

void news_finish(struct news *news, struct attempt *attempt, bool retiring,
                 struct buffer *outgoing) {
    tell(news, attempt, retiring, outgoing);
    *news = (struct news){0};
}
