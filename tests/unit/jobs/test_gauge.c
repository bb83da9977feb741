#include "unit.h"

#include "agent/keeper/output/gauge.h"
#include "common/clock.h"
#include "common/macros.h"

static void a_log_is_read_as_people_write_it(UNUSED void **state) {
    static const struct {
        const char *log;
        int32_t progress;
        const char *activity;
    } cases[] = {
        {"progress: 40 meshing the wing\n", 4000, "meshing the wing"},
        {"progress:12.5%\r\n", 1250, ""},
        {"progress: 7 % done\n", 700, "done"},
        {"progress: 3/8 files\n", 3750, "files"},
        {" progress:   4.00000000E+01  solving   \n", 4000, "solving"},
        {"progress: .5\n", 50, ""},
        {"progress: 1e999\n", 10000, ""},
        {"progress: 10 a\nprogress: saving\n", 1000, "saving"},
        {"progress: 10 a\ninfo: progress: 20\nprogress: 30 unfinished", 1000, "a"},
        {"progress: 3d mesh\n", GAUGE_UNKNOWN, "3d mesh"},
        {"progress: 0/0\n", GAUGE_UNKNOWN, "0/0"},
        {"progress: nan\n", GAUGE_UNKNOWN, "nan"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        size_t size = strlen(cases[i].log);
        for (size_t cut = 0; cut <= size; cut++) {
            struct gauge gauge = GAUGE_INIT;
            gauge_read(&gauge, cases[i].log, cut);
            gauge_read(&gauge, cases[i].log + cut, size - cut);
            assert_int_equal(gauge.progress, cases[i].progress);
            assert_string_equal(gauge.activity, cases[i].activity);
        }
    }
}

static void a_long_activity_is_cut_between_characters(UNUSED void **state) {
    struct gauge gauge = GAUGE_INIT;
    gauge_read(&gauge, "progress: 1 ", strlen("progress: 1 "));
    for (int i = 0; i < 1000; i++)
        gauge_read(&gauge, "€", strlen("€"));
    gauge_read(&gauge, "\n", 1);
    assert_int_equal(strlen(gauge.activity), GAUGE_ACTIVITY_SIZE / 3 * 3);
}

static void a_flood_of_reports_is_told_a_few_times_a_second(UNUSED void **state) {
    struct gauge gauge = GAUGE_INIT;
    int told = 0;
    for (int i = 0; i < 1000; i++) {
        gauge_set(&gauge, i, NULL, 0);
        told += gauge_is_due(&gauge, i * MILLISECOND);
    }
    assert_int_equal(told, 4);
    assert_true(gauge_is_due(&gauge, SECOND));
    gauge_set(&gauge, 999, NULL, 0);
    assert_false(gauge_is_due(&gauge, MINUTE));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_is_read_as_people_write_it),
        cmocka_unit_test(a_long_activity_is_cut_between_characters),
        cmocka_unit_test(a_flood_of_reports_is_told_a_few_times_a_second),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
