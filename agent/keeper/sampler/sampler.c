#include "agent/keeper/sampler/sampler.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "agent/keeper/sampler/glimpse.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/model/codec.h"

#define FIRST_ROUND (1 * MILLISECOND)

/* Each delivery wakes the agent, the symbolizer and the coordinator, and is synced to a disk. */
#define BETWEEN_DELIVERIES (1 * SECOND)

enum {
    /* Microseconds that cannot be timed here: of waking the keeper, of a stop and its end, and of
     * a shutter's tick. */
    WAKING_COST = 10,
    STOPPING_COST = 20,
    TICK_COST = 15,
};

static void start_slice(struct sampler *sampler, int64_t now) {
    uint64_t memory = sampler->slice.memory;
    profile__slice__init(&sampler->slice);
    sampler->slice.memory = memory;
    sampler->slice_start = now;
}

void sampler_begin(struct sampler *sampler, const Keeper__Start *start, struct capture *capture) {
    if (!start->profile)
        return;
    census_begin(&sampler->census);
    int64_t now = clock_now();
    *sampler = (struct sampler){
        .output = &capture->outputs[WIRE__CHANNEL__PROFILE],
        .census = sampler->census,
        .recorder.catalogue = sampler->census.catalogue,
        .began = now,
        .date_offset = clock_wall() - now,
        .counted = now,
        .next_round = now + FIRST_ROUND,
        .next_delivery = now + BETWEEN_DELIVERIES,
    };
    pace_begin(&sampler->pace, start->accompanied);
    meter_reset(&sampler->meter, &sampler->census);
    start_slice(sampler, now);
}

/* ---- Whose time it is */

/* A task that has nothing at work is waiting for whatever its processes' main threads are. */
static bool is_spokesman(const struct strand *strand) {
    return !strand->is_supervising && strand == census_front(strand->subject);
}

static unsigned count_spokesmen(const struct census *census) {
    unsigned count = 0;
    CENSUS_EACH (strand, census) {
        if (strand->is_busy && !strand->is_dead)
            return 0;
        count += is_spokesman(strand);
    }
    return count;
}

static void tally(struct sampler *sampler, struct strand *strand, unsigned spokesmen) {
    Profile__Slice__State state = strand->state;
    int64_t time = strand->owed;
    if (!strand->is_busy && spokesmen > 0 && is_spokesman(strand))
        time /= spokesmen;
    else if (!strand->is_busy)
        state = PROFILE__SLICE__STATE__IDLE;
    if (time > 0 && !strand->is_dead)
        sieve_add(&sampler->recorder.sieve, &strand->stack, state, time);
    strand->owed = 0;
}

/* A strand that has yet to be seen is owed its time until it has been. */
static void count_time(struct sampler *sampler, int64_t now, bool is_final) {
    unsigned spokesmen = count_spokesmen(&sampler->census);
    CENSUS_EACH (strand, &sampler->census) {
        strand->owed += now - sampler->counted;
        if (is_final || !(strand->is_due || strand->is_awaited || strand->shutter.is_pressed))
            tally(sampler, strand, spokesmen);
    }
    sampler->counted = now;
}

/* ---- The stream */

static void close_slice(struct sampler *sampler, int64_t now) {
    if (sampler->recorder.sieve.tallies.size == 0 || now <= sampler->slice_start)
        return;
    sampler->slice.start = sampler->slice_start + sampler->date_offset;
    sampler->slice.length = now - sampler->slice_start;
    recorder_close_slice(&sampler->recorder, sampler->slice);
    start_slice(sampler, now);
}

static bool is_slice_over(const struct sampler *sampler, int64_t now) {
    return now - sampler->slice_start >=
           recorder_slice_length(sampler->slice_start - sampler->began);
}

static void deliver(struct sampler *sampler, int64_t now) {
    struct buffer *stream = &sampler->recorder.stream;
    MUST(buffer_append(&sampler->output->backlog, stream->data, stream->size));
    stream->size = 0;
    output_flush(sampler->output);
    if (sampler->recorder.unnamed)
        CHRONICLE_PUSH(&sampler->unnamed, Wire__Diagnosis *, sampler->recorder.unnamed);
    sampler->recorder.unnamed = NULL;
    sampler->next_delivery = now + BETWEEN_DELIVERIES;
}

static void explain(struct sampler *sampler, const char *clause) {
    char *sentence = must_format("Some time has no stack, because %s.", clause);
    recorder_note(&sampler->recorder, sentence);
    free(sentence);
}

/* ---- Rounds */

static int64_t effort(const struct sampler *sampler) {
    return clock_cpu() + sampler->census.guide.cpu_time;
}

static void stop_awaiting(struct strand *strand) {
    strand->is_awaited = false;
    if (strand->subject->seized == strand)
        strand->subject->seized = NULL;
}

/* A process has one thread seized at a time. Seizing waits for any exec that is under way, and that
 * would wait for the keeper to deal with the other thread. */
static void look(struct sampler *sampler, struct watch *watch) {
    sampler->is_unfinished = false;
    CENSUS_EACH (strand, &sampler->census) {
        if (strand->is_awaited && !ward_find_thread(&watch->wards, (pid_t)strand->id))
            stop_awaiting(strand);
        sampler->is_unfinished |= strand->is_due && strand->subject->seized;
        if (!strand->is_due || strand->subject->seized)
            continue;
        bool was_pressed = strand->shutter.is_pressed;
        const char *trouble = glimpse_take(&sampler->census, strand, watch);
        if (trouble)
            explain(sampler, trouble);
        strand->is_due = false;
        sampler->slice.samples += !strand->is_dead && !was_pressed;
        sampler->cost += strand->is_awaited ? STOPPING_COST : 0;
    }
}

static void collect(struct sampler *sampler) {
    CENSUS_EACH (strand, &sampler->census) {
        if (!strand->shutter.is_pressed)
            continue;
        int64_t before = effort(sampler);
        uint64_t ticks = glimpse_collect(strand);
        if (ticks == 0)
            continue;
        tally(sampler, strand, 0);
        sampler->cost += effort(sampler) - before + WAKING_COST + (int64_t)ticks * TICK_COST;
    }
}

/* The first round also answers for the time before it. */
static void begin_round(struct sampler *sampler, int64_t now) {
    struct census *census = &sampler->census;
    if (sampler->slice.samples > 0 || sampler->recorder.slices > 0)
        count_time(sampler, now, false);
    census_update(census, now);
    if (census->is_overfull)
        recorder_note(&sampler->recorder, "Some threads are left out, since there were too many.");
    /* A task that ends within its first slice would otherwise show no memory. */
    if (is_slice_over(sampler, now) || sampler->recorder.slices == 0)
        meter_read(&sampler->meter, census, &sampler->slice);
    if (is_slice_over(sampler, now))
        close_slice(sampler, now);
    CENSUS_EACH (strand, census)
        strand->is_due = !strand->is_awaited;
    sampler->next_round = now + pace_next(&sampler->pace, now - sampler->began, sampler->cost);
    sampler->cost = WAKING_COST;
}

static void pause_or_resume(struct sampler *sampler, int64_t now) {
    sampler->is_paused = !sampler->is_paused;
    if (sampler->is_paused) {
        count_time(sampler, now, true);
        meter_read(&sampler->meter, &sampler->census, &sampler->slice);
        return;
    }
    meter_reset(&sampler->meter, &sampler->census);
    sampler->counted = sampler->next_round = now;
    if (sampler->recorder.sieve.tallies.size == 0)
        sampler->slice_start = now;
}

void sampler_tend(struct sampler *sampler, struct custody *custody, int64_t now, int64_t lease) {
    if (!sampler->output)
        return;
    sampler->census.guide.lease = lease;
    bool must_pause =
        !custody_is_free(custody) || custody->halting || custody->stop.pid || custody->is_ending;
    if (must_pause != sampler->is_paused)
        pause_or_resume(sampler, now);
    if (!sampler->is_paused)
        collect(sampler);

    if (sampler->is_paused) {
        if (is_slice_over(sampler, now))
            close_slice(sampler, sampler->counted);
    } else if (now >= sampler->next_round || sampler->is_unfinished) {
        int64_t before = effort(sampler);
        if (now >= sampler->next_round)
            begin_round(sampler, now);
        look(sampler, &custody->watch);
        sampler->cost += effort(sampler) - before;
    }
    if (now >= sampler->next_delivery)
        deliver(sampler, now);
}

int64_t sampler_deadline(const struct sampler *sampler) {
    return sampler->output && !sampler->is_paused ? sampler->next_round : NEVER;
}

void sampler_at_event(struct sampler *sampler, pid_t thread, int wait_status) {
    struct strand *strand =
        INDEX_FIND(&sampler->census.strands_by_id, (uint64_t)thread, struct strand, id);
    if (!strand || !strand->is_awaited)
        return;
    stop_awaiting(strand);
    if (!WIFSTOPPED(wait_status) || !sampler->output || sampler->is_paused)
        return;
    int64_t before = effort(sampler);
    glimpse_at_stop(&sampler->census, strand);
    tally(sampler, strand, 0);
    sampler->cost += effort(sampler) - before;
}

void sampler_finish(struct sampler *sampler) {
    if (!sampler->output)
        return;
    int64_t now = clock_now();
    if (!sampler->is_paused && (sampler->slice.samples > 0 || sampler->recorder.slices > 0))
        pause_or_resume(sampler, now);
    close_slice(sampler, sampler->counted);
    deliver(sampler, now);
    recorder_free(&sampler->recorder);
    sampler->output = NULL;
}

void sampler_add_news(const struct sampler *sampler, Keeper__News *news) {
    CHRONICLE_LEND(news, unnamed, &sampler->unnamed);
}

void sampler_forget_news(struct sampler *sampler) {
    for (size_t i = 0; i < BUFFER_COUNT(&sampler->unnamed, Wire__Diagnosis *); i++)
        codec_free(BUFFER_ITEMS(&sampler->unnamed, Wire__Diagnosis *)[i]);
    buffer_free(&sampler->unnamed);
}

void sampler_clear(struct sampler *sampler) {
    sampler_finish(sampler);
    census_clear(&sampler->census);
}
