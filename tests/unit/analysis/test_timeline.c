/* Made-up runs, whose every message is known, against the simplest way to answer each question. */
#include "script.h"

#include "common/macros.h"
#include "common/memory.h"

enum {
    MOST_RANKS = 6,
    MOST_THREADS = 3,
    MOST_MESSAGES = 400,
    SEEDS = 150,
};

/* Its size is its number. Its receive is posted in one call, and completed in a later one. */
struct letter {
    uint32_t from, to, communicator;
    int32_t tag;
    bool is_wild;
    bool is_posted;
    bool is_received;
    struct ticket ticket;
};

enum deed_kind {
    DEED_SEND,
    DEED_POST,
    DEED_WAIT
};

struct deed {
    enum deed_kind kind;
    uint32_t letter, rank, thread;
    int64_t start, end;
};

struct run {
    struct dice dice;
    uint32_t ranks, threads, letter_count, deed_count;
    struct letter letters[MOST_MESSAGES];
    struct deed deeds[3 * MOST_MESSAGES]; /* in the order of their ends */
    int64_t free_from[MOST_RANKS][MOST_THREADS];
    int64_t now;
    int64_t offsets[MOST_RANKS];
    int64_t rates[MOST_RANKS]; /* in thousandths */
};

static void act(struct run *run, enum deed_kind kind, uint32_t letter, uint32_t rank) {
    uint32_t thread = dice_roll(&run->dice, run->threads);
    int64_t *free_from = &run->free_from[rank][thread];
    run->now += 1 + dice_roll(&run->dice, 50);
    int64_t start = *free_from + dice_roll(&run->dice, (uint64_t)(run->now - *free_from));
    run->deeds[run->deed_count++] = (struct deed){kind, letter, rank, thread, start, run->now};
    *free_from = run->now;
}

static bool may_post(const struct run *run, uint32_t index) {
    const struct letter *letter = &run->letters[index];
    for (const struct letter *other = run->letters; other < letter; other++) {
        if (!other->is_posted && other->from == letter->from && other->to == letter->to &&
            other->communicator == letter->communicator && other->tag == letter->tag)
            return false;
    }
    return true;
}

static struct run *make_run(uint64_t seed) {
    struct run *run = NEW(struct run);
    struct dice *dice = &run->dice;
    dice->seed = seed * 7919;
    run->ranks = 1 + dice_roll(dice, MOST_RANKS);
    run->threads = 1 + dice_roll(dice, MOST_THREADS);
    uint32_t count = 1 + dice_roll(dice, MOST_MESSAGES);
    for (uint32_t received = 0; received < count;) {
        uint32_t index = dice_roll(dice, run->letter_count + 1);
        struct letter *letter = &run->letters[MIN(index, count - 1)];
        if (run->letter_count < count && (index == run->letter_count || dice_roll(dice, 8) == 0)) {
            letter = &run->letters[run->letter_count];
            letter->from = dice_roll(dice, run->ranks);
            letter->to = dice_roll(dice, run->ranks);
            letter->communicator = dice_roll(dice, 2);
            letter->tag = (int32_t)dice_roll(dice, 3);
            letter->is_wild = dice_roll(dice, 3) == 0;
            act(run, DEED_SEND, run->letter_count++, letter->from);
        } else if (index < run->letter_count && !letter->is_posted && may_post(run, index)) {
            letter->is_posted = true;
            act(run, DEED_POST, index, letter->to);
        } else if (index < run->letter_count && letter->is_posted && !letter->is_received) {
            letter->is_received = true;
            received++;
            act(run, DEED_WAIT, index, letter->to);
        }
    }
    return run;
}

static int64_t reading(const struct run *run, uint32_t rank, int64_t time) {
    return run->offsets[rank] + time + time * run->rates[rank] / 1000;
}

/* Each call's line is one more than its letter's number. */
static void tell_deed(struct run *run, struct builder *builder, const struct deed *deed) {
    static const char *const functions[] = {"MPI_Send", "MPI_Irecv", "MPI_Wait"};
    struct letter *letter = &run->letters[deed->letter];
    builder_call(builder, deed->thread,
                 builder_site(builder, functions[deed->kind], NULL, "app.c", deed->letter + 1),
                 reading(run, deed->rank, deed->start), reading(run, deed->rank, deed->end));
    if (deed->kind == DEED_SEND) {
        builder_complete(builder, builder_send(builder, letter->communicator, (int32_t)letter->to,
                                               letter->tag, deed->letter));
    } else if (deed->kind == DEED_POST) {
        letter->ticket = builder_receive(builder, letter->communicator,
                                         letter->is_wild ? TIMELINE_ANY : (int32_t)letter->from,
                                         letter->is_wild ? TIMELINE_ANY : letter->tag);
    } else {
        builder_resolve(builder, letter->ticket, (int32_t)letter->from, letter->tag);
        builder_complete(builder, letter->ticket);
    }
}

static struct timeline *build(struct run *run) {
    struct builder *builder = script_new(run->ranks);
    builder_communicator(builder, 1, "a copy", NULL, run->ranks);
    uint32_t first = dice_roll(&run->dice, run->ranks);
    for (uint32_t i = 0; i < run->ranks; i++) {
        uint32_t rank = (first + i) % run->ranks;
        builder_begin_rank(builder, &(struct builder_rank){.rank = rank});
        for (const struct deed *deed = run->deeds; deed < run->deeds + run->deed_count; deed++) {
            if (deed->rank == rank)
                tell_deed(run, builder, deed);
        }
        builder_end_rank(builder, RANK_FINISHED, INT64_MIN);
    }
    struct timeline *timeline = builder_finish(builder, NULL);
    assert_non_null(timeline);
    return timeline;
}

static uint32_t line_of(const struct timeline *timeline, uint32_t index) {
    assert_true(index < timeline->call_count);
    return timeline->sites[timeline->calls[index].site].line;
}

static int64_t time_in_calls(const struct timeline *timeline) {
    int64_t time = 0;
    for (uint32_t i = 0; i < timeline->call_count; i++)
        time += timeline->calls[i].end - timeline->calls[i].start;
    return time;
}

static void check_messages(const struct run *run, const struct timeline *timeline) {
    assert_int_equal(timeline->message_count, run->letter_count);
    assert_int_equal(timeline->stray_count + timeline->pending_count, 0);
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        const struct timeline_message *message = &timeline->messages[i];
        const struct letter *letter = &run->letters[message->bytes];
        assert_int_equal(line_of(timeline, message->send), message->bytes + 1);
        assert_int_equal(line_of(timeline, message->receive), message->bytes + 1);
        assert_int_equal(line_of(timeline, message->received), message->bytes + 1);
        assert_int_equal(timeline_rank_of(timeline, message->send), letter->from);
        assert_int_equal(timeline_rank_of(timeline, message->received), letter->to);
        assert_true(timeline->calls[message->send].start <= timeline->calls[message->received].end);
    }
    for (uint32_t i = 0; i < timeline->lane_count; i++) {
        const struct timeline_lane *lane = &timeline->lanes[i];
        int64_t time = lane->start;
        assert_true(time >= 0 && (i == 0 || lane->rank >= lane[-1].rank));
        for (uint32_t j = lane->first_call; j < lane->first_call + lane->call_count; j++) {
            assert_true(time <= timeline->calls[j].start);
            assert_true(timeline->calls[j].start <= (time = timeline->calls[j].end));
        }
        assert_true(time <= lane->end && lane->end <= timeline->duration);
    }
}

static void every_receive_finds_its_own_send(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run *run = make_run(seed);
        struct timeline *timeline = build(run);
        check_messages(run, timeline);
        assert_int_equal(timeline->largest_repair, 0);
        timeline_free(timeline);
        free(run);
    }
}

static void clocks_that_are_merely_out_leave_every_length_as_it_was(UNUSED void **state) {
    unsigned repaired = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run *run = make_run(seed);
        struct timeline *truth = build(run);
        for (uint32_t i = 0; i < run->ranks; i++)
            run->offsets[i] = (int64_t)dice_roll(&run->dice, 1000) << dice_roll(&run->dice, 50);
        struct timeline *timeline = build(run);
        check_messages(run, timeline);
        assert_int_equal(time_in_calls(timeline), time_in_calls(truth));
        repaired += timeline->largest_repair > 0;
        timeline_free(truth);
        timeline_free(timeline);
        free(run);
    }
    assert_true(repaired > SEEDS / 2);
}

static void no_message_arrives_before_it_was_sent_though_clocks_drift(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run *run = make_run(seed);
        for (uint32_t i = 0; i < run->ranks; i++) {
            run->offsets[i] = dice_roll(&run->dice, 1000000);
            run->rates[i] = dice_roll(&run->dice, 900);
        }
        struct timeline *timeline = build(run);
        check_messages(run, timeline);
        timeline_free(timeline);
        free(run);
    }
}

/* The clocks part by ten times what a message takes. Each wait of rank 0's is half a round. */
static void waits_are_right_throughout_though_clocks_drift(UNUSED void **state) {
    const int64_t rounds = 1000;
    const int64_t round = 1000000;
    const int64_t flight = 5000;
    struct builder *script = script_new(2);
    for (int64_t rank = 0; rank < 2; rank++) {
        builder_begin_rank(script, &(struct builder_rank){.rank = (uint32_t)rank});
        for (int64_t time = round; time <= rounds * round; time += round) {
            int64_t start = time + rank * time / 20000;
            int64_t half = start + round / 2;
            if (rank == 0) {
                send_to(script, 1, 0, 10, start, start);
                receive_from(script, 1, 0, 11, start, half + flight);
            } else {
                receive_from(script, 0, 0, 20, start, start + flight);
                send_to(script, 0, 0, 21, half, half);
            }
        }
        builder_end_rank(script, RANK_FINISHED, INT64_MIN);
    }
    struct timeline *timeline = builder_finish(script, NULL);
    for (uint32_t i = 0; i < rounds; i++)
        assert_in_range(timeline_idle(timeline, 2 * i + 1), round / 2 - flight, round / 2 + flight);
    for (uint32_t i = 0; i < rounds; i++) {
        const struct timeline_call *receive = &timeline->calls[2 * (rounds + i)];
        assert_in_range(receive->end - receive->start, flight, flight + flight / 100);
    }
    timeline_free(timeline);
}

static int64_t overlap(struct window window, int64_t start, int64_t end) {
    return MAX(MIN(end, window.end) - MAX(start, window.start), 0);
}

static struct usage simple_usage(const struct timeline *timeline, uint32_t index,
                                 struct window window) {
    const struct timeline_lane *lane = &timeline->lanes[index];
    struct usage usage = {.busy = overlap(window, lane->start, lane->end)};
    for (uint32_t i = lane->first_call; i < lane->first_call + lane->call_count; i++) {
        const struct timeline_call *one = &timeline->calls[i];
        int64_t came = one->cause == TIMELINE_NONE ? one->start : timeline->calls[one->cause].start;
        came = MIN(came, one->end);
        usage.busy -= overlap(window, one->start, one->end);
        usage.idle += overlap(window, one->start, came);
        usage.overhead += overlap(window, came, one->end);
    }
    return usage;
}

static void check_usages(const struct timeline *timeline, struct window window) {
    enum {
        PARTS = 7
    };
    for (uint32_t lane = 0; lane < timeline->lane_count; lane++) {
        for (int64_t i = 0, length = window.end - window.start; i < PARTS; i++) {
            struct window part = {window.start + length * i / PARTS,
                                  window.start + length * (i + 1) / PARTS};
            struct usage expected = simple_usage(timeline, lane, part);
            struct usage found = timeline_usage(timeline, lane, part);
            assert_memory_equal(&found, &expected, sizeof expected);
        }
    }
}

static void check_breakdown(const struct timeline *timeline, struct window window) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < timeline->message_count; i++) {
        const struct timeline_message *message = &timeline->messages[i];
        int64_t left = timeline->calls[message->send].start;
        struct extent extent =
            timeline_messages(timeline, timeline->channels[message->channel].from, window);
        if (left < window.end && timeline->calls[message->received].end >= window.start)
            assert_true(extent.first <= i && i < extent.end);
        bytes += window_holds(window, left) ? message->bytes : 0;
    }
    uint64_t calls = 0;
    for (uint32_t i = 0; i < timeline->call_count; i++)
        calls += window_holds(window, timeline->calls[i].start);
    struct breakdown *breakdown = breakdown_new(timeline, window);
    assert_int_equal(breakdown->message_bytes, bytes);
    assert_int_equal(breakdown->call_count, calls);
    int64_t in_mpi = 0;
    int64_t waited = 0;
    for (size_t i = 0; i < breakdown->function_count; i++)
        in_mpi += breakdown->functions[i].time.total;
    for (size_t i = 0; i < breakdown->wait_count; i++)
        waited += breakdown->waits[i].time;
    assert_int_equal(in_mpi, breakdown->total.overhead + breakdown->total.idle);
    assert_int_equal(waited, breakdown->total.idle);
    breakdown_free(breakdown);
}

static void any_window_adds_up_as_its_calls_and_messages_do(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run *run = make_run(seed);
        struct timeline *timeline = build(run);
        for (int i = 0; i < 5; i++) {
            int64_t start = (int64_t)dice_roll(&run->dice, (uint64_t)run->now + 200) - 100;
            struct window window = {start,
                                    start + 1 + (dice_roll(&run->dice, (uint64_t)run->now) >> i)};
            check_usages(timeline, window);
            check_breakdown(timeline, window);
        }
        check_breakdown(timeline, WINDOW_WHOLE);
        timeline_free(timeline);
        free(run);
    }
}

static void the_critical_path_is_unbroken_and_never_idle(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct run *run = make_run(seed);
        struct timeline *timeline = build(run);
        struct critical *critical = critical_new(timeline);
        assert_true(critical->leg_count > 0);
        int64_t time = critical->legs[0].start;
        bool is_a_start = false;
        for (uint32_t i = 0; i < timeline->lane_count; i++)
            is_a_start |= timeline->lanes[i].start == time;
        assert_true(is_a_start);
        assert_int_equal(critical->length, timeline->duration - time);
        for (size_t i = 0; i < critical->leg_count; i++) {
            const struct critical_leg *leg = &critical->legs[i];
            assert_int_equal(leg->start, time);
            time = leg->end;
            assert_int_equal(
                timeline_usage(timeline, leg->lane, (struct window){leg->start, time}).idle, 0);
        }
        assert_int_equal(time, timeline->duration);
        critical_free(critical);
        timeline_free(timeline);
        free(run);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_receive_finds_its_own_send),
        cmocka_unit_test(clocks_that_are_merely_out_leave_every_length_as_it_was),
        cmocka_unit_test(waits_are_right_throughout_though_clocks_drift),
        cmocka_unit_test(no_message_arrives_before_it_was_sent_though_clocks_drift),
        cmocka_unit_test(any_window_adds_up_as_its_calls_and_messages_do),
        cmocka_unit_test(the_critical_path_is_unbroken_and_never_idle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
