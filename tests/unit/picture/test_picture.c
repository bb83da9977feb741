/* What is reduced for a window, against counting it out, and the room that a saved file takes. */
#include "unit.h"

#include <math.h>

#include "client/analysis/builder.h"
#include "client/picture/album.h"
#include "client/picture/picture.h"
#include "common/macros.h"
#include "common/memory.h"

/* Each rank computes for a while, sends to the next, and receives from the one before. */
static struct analysis *make_ring(uint32_t ranks, uint32_t rounds) {
    const int64_t period = 10000;
    struct dice dice = {.seed = ranks};
    struct builder *builder = builder_new(ranks);
    uint32_t world = builder_communicator(builder, 0, "world", NULL, ranks);
    uint32_t send = builder_site(builder, "MPI_Send", "main", NULL, 0);
    uint32_t receive = builder_site(builder, "MPI_Recv", "main", NULL, 0);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        builder_begin_rank(builder, &(struct builder_rank){rank, rank, .clock = 1});
        for (int64_t start = 0; start < rounds * period; start += period) {
            int64_t sent = start + dice_roll(&dice, period / 2);
            builder_call(builder, 0, send, sent, sent + 100);
            builder_complete(builder,
                             builder_send(builder, world, (int32_t)((rank + 1) % ranks), 0, 8));
            builder_call(builder, 0, receive, sent + 200, start + 6000 + dice_roll(&dice, 3000));
            builder_complete(
                builder, builder_receive(builder, world, (int32_t)((rank + ranks - 1) % ranks), 0));
        }
        builder_end_rank(builder, RANK_FINISHED, 0);
    }
    struct analysis *analysis = analysis_new("ring");
    analysis_set_timeline(analysis, builder_finish(builder, NULL));
    return analysis;
}

/* Of any width from a few nanoseconds to most of the run. */
static struct window any_window(struct dice *dice, int64_t duration) {
    int64_t width = MAX(1, (int64_t)dice_roll(dice, (uint64_t)duration) >> dice_roll(dice, 12));
    int64_t start = dice_roll(dice, (uint64_t)(duration - width));
    return (struct window){start, start + width};
}

static struct sheet reduce(struct picture *picture, const char *name, struct window window,
                           size_t size) {
    struct sheet sheet = {0};
    assert_non_null(picture_find(picture, name));
    picture_reduce(picture, picture_find(picture, name), window, size, &sheet);
    return sheet;
}

static double field_of(const struct sheet *sheet, size_t table, size_t record, size_t field) {
    const struct buffer *records = &sheet->records[table];
    size_t width = BUFFER_COUNT(records, double) / sheet_count(sheet, table);
    return BUFFER_ITEMS(records, double)[record * width + field];
}

static double total_of(const struct sheet *sheet, size_t table, size_t field) {
    double total = 0;
    for (size_t i = 0; i < sheet_count(sheet, table); i++)
        total += field_of(sheet, table, i, field);
    return total;
}

static void check_column(const struct scene *scene, const struct sheet *sheet, size_t column) {
    int64_t start = sheet->window.start + (int64_t)column * sheet->step;
    double all = 0;
    for (size_t band = 0; band < scene->band_count; band++) {
        double idle = 0;
        for (size_t i = 0; i < scene_band_size(scene, band); i++)
            idle += (double)timeline_usage(scene->timeline, (uint32_t)(band * scene->fold + i),
                                           (struct window){start, start + sheet->step})
                        .idle /
                    (double)sheet->step;
        double share = idle / (double)scene_band_size(scene, band);
        assert_true(fabs(sheet_row(sheet, ACTIVITY_IDLE, band)[column] - share) < 0.0051);
        all += idle;
    }
    assert_true(fabs(sheet_row(sheet, ACTIVITY_IDLE, scene->band_count)[column] - all) < 0.01);
}

static void check_grids(uint32_t ranks, uint32_t rounds) {
    struct analysis *analysis = make_ring(ranks, rounds);
    struct picture *picture = picture_new(analysis);
    const struct scene *scene = picture_scene(picture);
    struct dice dice = {.seed = 1};
    for (int i = 0; i < 40; i++) {
        struct window window = any_window(&dice, scene->duration);
        struct sheet sheet = reduce(picture, "activity", window, 50);
        assert_true(sheet.window.start <= window.start && sheet.window.end >= window.end);
        assert_in_range(sheet.column_count, MIN(25, window.end - window.start), 51);
        for (size_t column = 0; column < sheet.column_count; column += 3)
            check_column(scene, &sheet, column);
        sheet_free(&sheet);
    }
    picture_free(picture);
    analysis_free(analysis);
}

static void test_a_grid_has_each_columns_shares_at_any_zoom(UNUSED void **state) {
    check_grids(5, 400);
}

static void test_many_rows_are_folded_into_bands(UNUSED void **state) {
    check_grids(515, 4);
}

static void test_sums_are_exact_for_any_window(UNUSED void **state) {
    struct analysis *analysis = make_ring(5, 400);
    const struct timeline *timeline = analysis->timeline;
    struct picture *picture = picture_new(analysis);
    struct dice dice = {.seed = 2};
    for (int i = 0; i < 40; i++) {
        struct window window = any_window(&dice, timeline->duration);
        int64_t busy = 0;
        int64_t messages = 0;
        for (uint32_t lane = 0; lane < timeline->lane_count; lane++)
            busy += timeline_usage(timeline, lane, window).busy;
        for (size_t j = 0; j < timeline->message_count; j++) {
            int64_t sent = timeline->calls[timeline->messages[j].send].start;
            messages += sent >= window.start && sent < window.end;
        }
        struct sheet usage = reduce(picture, "usage", window, 0);
        struct sheet breakdown = reduce(picture, "breakdown", window, 0);
        struct sheet levels = reduce(picture, "concurrency", window, 0);
        assert_int_equal(total_of(&usage, 0, 1), busy);
        assert_int_equal(total_of(&breakdown, 2, 2), messages);

        double covered = 0;
        double weighted = 0;
        for (size_t j = 0; j < sheet_count(&levels, 0); j++)
            if (field_of(&levels, 0, j, 0) == ACTIVITY_BUSY) {
                covered += field_of(&levels, 0, j, 2);
                weighted += field_of(&levels, 0, j, 1) * field_of(&levels, 0, j, 2);
            }
        assert_int_equal(covered, window.end - window.start);
        assert_int_equal(weighted, busy);
        sheet_free(&usage);
        sheet_free(&breakdown);
        sheet_free(&levels);
    }
    picture_free(picture);
    analysis_free(analysis);
}

static void test_the_whole_run_takes_in_totals(UNUSED void **state) {
    struct builder *builder = builder_new(1);
    uint32_t site = builder_site(builder, "MPI_Comm_rank", "main", NULL, 0);
    builder_begin_rank(builder, &(struct builder_rank){0});
    builder_call(builder, 0, site, 0, 100);
    builder_call(builder, 0, site, 900, 1000);
    builder_end_detail(builder, 1000);
    builder_total(builder, site, 7, 3000);
    builder_end_rank(builder, RANK_FINISHED, 10000);
    struct analysis *analysis = analysis_new("cut short");
    analysis_set_timeline(analysis, builder_finish(builder, NULL));
    struct picture *picture = picture_new(analysis);
    struct sheet usage = reduce(picture, "usage", WINDOW_WHOLE, 0);
    struct sheet breakdown = reduce(picture, "breakdown", WINDOW_WHOLE, 0);
    assert_true(total_of(&usage, 0, 1) == 6800 && total_of(&usage, 0, 2) == 3200);
    assert_true(total_of(&breakdown, 0, 1) == 9 && total_of(&breakdown, 0, 2) == 3200);
    sheet_free(&usage);
    sheet_free(&breakdown);
    picture_free(picture);
    analysis_free(analysis);
}

static void test_a_list_has_the_longest_and_counts_the_rest(UNUSED void **state) {
    struct analysis *analysis = make_ring(5, 2000);
    const struct timeline *timeline = analysis->timeline;
    struct picture *picture = picture_new(analysis);
    struct dice dice = {.seed = 3};
    for (int i = 0; i < 60; i++) {
        struct window window = any_window(&dice, timeline->duration);
        struct sheet sheet = reduce(picture, "calls", window, 20);
        size_t count = sheet_count(&sheet, 0);
        double shortest = INFINITY;
        for (size_t j = 0; j < count; j++) {
            double length = field_of(&sheet, 0, j, 1) - field_of(&sheet, 0, j, 0);
            assert_true(length <= shortest);
            shortest = length;
        }
        size_t total = 0;
        size_t longer = 0;
        for (size_t j = 0; j < timeline->call_count; j++) {
            const struct timeline_call *call = &timeline->calls[j];
            if (call->start < window.end && call->end > window.start) {
                total++;
                longer += (double)(call->end - call->start) > shortest;
            }
        }
        assert_int_equal(sheet.total, total);
        assert_int_equal(count, MIN(total, 20));
        assert_true(total == 0 || longer < count);
        sheet_free(&sheet);
    }
    picture_free(picture);
    analysis_free(analysis);
}

static void test_a_sample_of_messages_is_the_start_of_a_larger_one(UNUSED void **state) {
    struct analysis *analysis = make_ring(5, 2000);
    struct picture *picture = picture_new(analysis);
    struct dice dice = {.seed = 4};
    for (int i = 0; i < 20; i++) {
        struct window window = any_window(&dice, analysis->timeline->duration);
        struct sheet all = reduce(picture, "messages", window, analysis->timeline->message_count);
        struct sheet some = reduce(picture, "messages", window, 10);
        assert_int_equal(all.total, sheet_count(&all, 0));
        assert_int_equal(some.total, all.total);
        assert_int_equal(sheet_count(&some, 0), MIN(all.total, 10));
        for (size_t j = 0; j < sheet_count(&some, 0); j++) {
            assert_true(field_of(&some, 0, j, 0) == field_of(&all, 0, j, 0));
            assert_true(field_of(&some, 0, j, 0) < (double)window.end &&
                        field_of(&some, 0, j, 1) >= (double)window.start);
        }
        sheet_free(&all);
        sheet_free(&some);
    }
    picture_free(picture);
    analysis_free(analysis);
}

static void test_any_window_may_be_asked_for(UNUSED void **state) {
    struct analysis *analysis = make_ring(2, 3);
    struct picture *picture = picture_new(analysis);
    int64_t end = picture_scene(picture)->duration;
    const struct window windows[] = {
        WINDOW_WHOLE, {0, 0}, {9, 3}, {end, end}, {end - 1, INT64_MAX}, {INT64_MAX, INT64_MAX},
    };
    for (const struct layer *const *layer = layers; *layer; layer++)
        for (size_t i = 0; i < COUNT_OF(windows) && picture_find(picture, (*layer)->name); i++) {
            struct sheet sheet = reduce(picture, (*layer)->name, windows[i], i);
            struct buffer bytes = {0};
            sheet_pack(&sheet, &bytes);
            assert_true(sheet.window.start >= 0 && sheet.window.start <= sheet.window.end);
            assert_true(bytes.size % 8 == 0 && bytes.size < 2000);
            buffer_free(&bytes);
            sheet_free(&sheet);
        }
    picture_free(picture);
    analysis_free(analysis);
}

static void test_an_album_fills_its_room_and_no_more(UNUSED void **state) {
    struct analysis *analysis = make_ring(8, 1500);
    struct picture *picture = picture_new(analysis);
    size_t levels = 0;
    for (size_t room = 200 * KIB; room < MIB; room *= 4) {
        json_t *album = album_new(picture, room);
        assert_in_range(json_dumpb(album, NULL, 0, JSON_COMPACT), room / 2, room);
        assert_true(json_array_size(json_object_get(album, "activity")) > levels);
        levels = json_array_size(json_object_get(album, "activity"));
        json_decref(album);
    }
    picture_free(picture);
    analysis_free(analysis);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_grid_has_each_columns_shares_at_any_zoom),
        cmocka_unit_test(test_many_rows_are_folded_into_bands),
        cmocka_unit_test(test_sums_are_exact_for_any_window),
        cmocka_unit_test(test_the_whole_run_takes_in_totals),
        cmocka_unit_test(test_a_list_has_the_longest_and_counts_the_rest),
        cmocka_unit_test(test_a_sample_of_messages_is_the_start_of_a_larger_one),
        cmocka_unit_test(test_any_window_may_be_asked_for),
        cmocka_unit_test(test_an_album_fills_its_room_and_no_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
