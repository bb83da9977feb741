#include "unit.h"

#include "client/analysis/profile/flame.h"
#include "client/analysis/profile/metrics.h"
#include "client/analysis/profile/section.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"
#include "proto/profile/glossary.h"
#include "proto/profile/recorder.h"

#define RUNNING PROFILE__SLICE__STATE__RUNNING
#define WAITING PROFILE__SLICE__STATE__WAITING
#define IDLE PROFILE__SLICE__STATE__IDLE
#define EPOCH (1000 * DAY)

#define assert_near(value, expected) assert_float_equal((float)(value), (float)(expected), 1e-4F)

/* A stack is spelt with these letters, outermost first. One that is inlined comes before its outer
 * one here, with the same letter. */
static const struct { /* NOLINT(clang-analyzer-optin.performance.Padding): this order reads best */
    char letter;
    const char *module;
    const char *function;
    const char *file;
    uint32_t line;
} sites[] = {
    {'_', "/app", "_start", NULL, 0},
    {'l', "/lib/libc.so.6", "__libc_start_main", "libc-start.c", 360},
    {'m', "/app", "main", "/src/app.c", 10},
    {'n', "/app", "main", "/src/app.c", 11},
    {'s', "/app", "solve", "/src/app.c", 20},
    {'v', "/app", "operator[]", "/usr/include/c++/12/vector", 5},
    {'v', "/app", "norm", "/src/app.h", 3},
    {'v', "/app", "solve", "/src/app.c", 21},
    {'u', "/lib/libc.so.6", "usleep", "usleep.c", 31},
    {'c', "/lib/libc.so.6", "clock_nanosleep", "clock_nanosleep.c", 48},
    {'F', "/lib/libmpi_mpifh.so.40", "mpi_recv_", NULL, 0},
    {'R', "/lib/libmpi.so.40", "PMPI_Recv", NULL, 0},
    {'W', "/lib/libmpi.so.40", "PMPI_File_write", NULL, 0},
    {'g', "/lib/libgomp.so.1", "GOMP_barrier", NULL, 0},
    {';', "/app", "odd;name\n", NULL, 0},
};

struct rig {
    Wire__Diagnosis *catalogue;
    struct recorder recorder;
    struct buffer names;
    struct profile profile;
};

static int set_up(void **state) {
    struct rig *rig = *state = calloc(1, sizeof *rig);
    assert_non_null(rig);
    rig->recorder.catalogue = rig->catalogue = diagnosis_new(WIRE__DIAGNOSIS__KIND__SAMPLE);
    diagnosis_add_module(rig->catalogue, "app", NULL, 0);
    Wire__Stack *stack = diagnosis_add_stack(rig->catalogue, WIRE__STACK__ROLE__THREAD);
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        uint32_t module = diagnosis_add_module(rig->catalogue, sites[i].module, NULL, 0);
        Wire__Frame *frame = diagnosis_add_frame(stack, module, (uint64_t)sites[i].letter);
        DIAGNOSIS_SET_TEXT(frame, function, "%s", sites[i].function);
        DIAGNOSIS_SET_TEXT(frame, file, "%s", sites[i].file ?: "");
        frame->line = sites[i].line;
        frame->inlined = i + 1 < COUNT_OF(sites) && sites[i + 1].letter == sites[i].letter;
    }
    struct glossary glossary = {0};
    glossary_add(&glossary, rig->catalogue, &rig->names);
    glossary_free(&glossary);
    rig->profile.names = names_new();
    assert_true(names_read(rig->profile.names, rig->names.data, rig->names.size, NULL));
    return 0;
}

static int tear_down(void **state) {
    struct rig *rig = *state;
    profile_free(&rig->profile);
    names_free(rig->profile.names);
    recorder_free(&rig->recorder);
    buffer_free(&rig->names);
    codec_free(rig->catalogue);
    free(rig);
    return 0;
}

static void spend(struct rig *rig, const char *letters, Profile__Slice__State state,
                  int64_t milliseconds) {
    struct sieve_stack stack = {0};
    for (size_t i = strlen(letters); i-- > 0;) {
        size_t site = 0;
        while (sites[site].letter != letters[i])
            site++;
        uint32_t module = diagnosis_add_module(rig->catalogue, sites[site].module, NULL, 0);
        stack.frames[stack.depth++] = (struct sieve_frame){module + 1, (uint8_t)letters[i]};
    }
    stack.frames[stack.depth++].module = 1;
    sieve_add(&rig->recorder.sieve, &stack, state, milliseconds * MILLISECOND);
}

static void end_second(struct rig *rig, uint64_t memory) {
    Profile__Slice slice = PROFILE__SLICE__INIT;
    slice.start = EPOCH + rig->recorder.slices * SECOND;
    slice.length = SECOND;
    slice.cpu_time = SECOND / 2;
    slice.memory = slice.written = memory;
    recorder_close_slice(&rig->recorder, slice);
}

static void end_task(struct rig *rig, uint32_t task) {
    const struct buffer *stream = &rig->recorder.stream;
    assert_true(profile_read(&rig->profile, task, stream->data, stream->size, NULL));
    recorder_free(&rig->recorder);
    rig->recorder.catalogue = rig->catalogue;
}

/* Task 4 solves for a second and then sleeps for one. Task 7 solves a little, and receives. */
static void run_two_tasks(struct rig *rig) {
    spend(rig, "_lms", RUNNING, 1000);
    end_second(rig, 100);
    spend(rig, "_lnuc", WAITING, 1000);
    end_second(rig, 300);
    end_task(rig, 4);
    spend(rig, "_lmss", RUNNING, 200);
    spend(rig, "_lnR", RUNNING, 800);
    spend(rig, "suc", IDLE, 1000);
    end_second(rig, 500);
    end_task(rig, 7);
}

static const struct hotspot *find(const struct buffer *list, const char *function, uint32_t line) {
    for (size_t i = 0; i < BUFFER_COUNT(list, struct hotspot); i++) {
        const struct hotspot *item = &BUFFER_ITEMS(list, struct hotspot)[i];
        if (strcmp(item->function->name, function) == 0 && (!line || item->line->line == line))
            return item;
    }
    fail_msg("there is no %s at line %u", function, line);
}

static void runtimes_and_mpi_are_folded_into_the_programs_call(void **state) {
    struct rig *rig = *state;
    spend(rig, "_lmv", RUNNING, 1);
    spend(rig, "_lmuc", WAITING, 2);
    spend(rig, "_lmFRuc", WAITING, 4);
    spend(rig, "_lnR", RUNNING, 8);
    spend(rig, "_lmW", RUNNING, 16);
    spend(rig, "_lmg", RUNNING, 32);
    spend(rig, "_lmu;", RUNNING, 64);
    spend(rig, "uc", IDLE, 128);
    end_second(rig, 0);
    end_task(rig, 0);

    char text[512] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    flame_write_folded(&rig->profile, out);
    assert_int_equal(fclose(out), 0);
    assert_string_equal(text, "app;main;GOMP_barrier 32000\n"
                              "app;main;MPI_File_write 16000\n"
                              "app;main;MPI_Recv 12000\n"
                              "app;main;solve;norm 1000\n"
                              "app;main;usleep 2000\n"
                              "app;main;usleep;odd_name_ 64000\n"
                              "[idle];app;usleep 128000\n");
    struct hotspots found;
    hotspots_find(&found, &rig->profile, PROFILE_WHOLE);
    static const double expected[PROFILE_KINDS] = {0.065, 0.012, 0.016, 0.034, 0.128};
    for (int kind = 0; kind < PROFILE_KINDS; kind++)
        assert_near(found.kinds[kind].sum, expected[kind]);
    assert_near(found.all.sum, 0.127);
    assert_near(find(&found.lines, "norm", 3)->self.sum, 0.001);
    assert_near(find(&found.lines, "solve", 21)->self.sum, 0);
    hotspots_free(&found);
}

static void times_are_spread_over_tasks_and_cut_to_a_scope(void **state) {
    struct rig *rig = *state;
    run_two_tasks(rig);
    struct hotspots found;
    hotspots_find(&found, &rig->profile, PROFILE_WHOLE);
    const struct hotspot *solve = find(&found.functions, "solve", 0);
    assert_ptr_equal(solve, found.functions.data);
    assert_near(solve->self.least, 0.2);
    assert_near(solve->self.mean, 0.6);
    assert_near(solve->self.most, 1);
    assert_int_equal(solve->self.most_task, 4);
    assert_near(solve->total.sum, 1.2);
    assert_near(solve->total_kinds[PROFILE_IDLE], 1);
    assert_near(find(&found.functions, "MPI_Recv", 0)->self.least, 0);
    assert_near(hotspots_percent(&found, find(&found.functions, "main", 0)->total.sum), 100);
    assert_near(find(&found.lines, "main", 11)->self.sum, 1.8);
    hotspots_free(&found);

    hotspots_find(&found, &rig->profile,
                  (struct profile_scope){EPOCH + SECOND * 3 / 4, EPOCH + SECOND * 3 / 2});
    assert_int_equal(found.tasks, 2);
    assert_near(found.kinds[PROFILE_COMPUTE].sum, 0.3);
    assert_near(found.kinds[PROFILE_WAITING].sum, 0.5);
    hotspots_free(&found);
}

static void flames_follow_their_caller_in_order_of_name(void **state) {
    struct rig *rig = *state;
    run_two_tasks(rig);
    struct buffer flames = {0};
    struct buffer text = {0};
    assert_near(flame_build(&rig->profile, PROFILE_WHOLE, 0.3, &flames), 3);
    for (size_t i = 0; i < BUFFER_COUNT(&flames, struct flame); i++) {
        const struct flame *flame = &BUFFER_ITEMS(&flames, struct flame)[i];
        buffer_format(&text, "%u %s %.1f, ", flame->depth, flame->function->name, flame->seconds);
    }
    assert_string_equal(text.data, "0 app 3.0, 1 main 3.0, 2 solve 1.2, 2 usleep 1.0, ");
    buffer_free(&flames);
    buffer_free(&text);
}

static void metrics_are_of_the_tasks_that_were_running(void **state) {
    struct rig *rig = *state;
    run_two_tasks(rig);
    struct metrics_bin bins[3];
    metrics_over_time(&rig->profile,
                      (struct profile_scope){EPOCH + SECOND / 2, EPOCH + SECOND * 7 / 2}, bins,
                      COUNT_OF(bins));
    assert_int_equal(bins[0].tasks, 2);
    assert_near(bins[0].values[METRIC_MEMORY].least, 200);
    assert_near(bins[0].values[METRIC_MEMORY].mean, 350);
    assert_near(bins[0].values[METRIC_MEMORY].most, 500);
    assert_near(bins[0].values[METRIC_MPI].mean, 0.4);
    assert_int_equal(bins[1].tasks, 1);
    assert_near(bins[1].values[METRIC_WAITING].least, 1);
    assert_near(bins[1].values[METRIC_CPU].mean, 0.5);
    assert_near(bins[1].values[METRIC_WRITTEN].mean, 300);
    assert_int_equal(bins[2].tasks, 0);
    assert_int_equal(metrics_add_up(&rig->profile).peak_memory, 500);
}

static void any_prefix_can_be_read_and_damage_is_told(void **state) {
    struct rig *rig = *state;
    for (int i = 0; i < 2; i++) {
        spend(rig, "_lms", RUNNING, 1000);
        end_second(rig, 0);
    }
    struct buffer *stream = &rig->recorder.stream;
    for (size_t size = 0; size <= rig->names.size; size++)
        assert_true(names_read(rig->profile.names, rig->names.data, size, NULL));
    for (size_t size = 0; size <= stream->size; size++) {
        assert_true(profile_read(&rig->profile, 0, stream->data, size, NULL));
        assert_int_equal(rig->profile.end == EPOCH + 2 * SECOND, size == stream->size);
    }
    struct error error;
    assert_false(profile_read(&rig->profile, 0, rig->names.data, rig->names.size, &error));
    assert_error(error, ERROR_INVALID, "not a profile");
    memset(stream->data + stream->size - 4, 0xff, 4);
    assert_false(profile_read(&rig->profile, 0, stream->data, stream->size, &error));
    assert_error(error, ERROR_INVALID, "damaged at byte");
    stream->data[7]++;
    assert_false(profile_read(&rig->profile, 0, stream->data, stream->size, &error));
    assert_error(error, ERROR_VERSION, "later release");
}

static void labels_leave_out_parameters_and_template_arguments(UNUSED void **state) {
    static const char *const cases[][2] = {
        {"solve", "solve"},
        {"Pair::compute(int, std::function<void (int)>) const", "Pair::compute"},
        {"void Grid<std::pair<int, int> >::fill<3>(double)", "void Grid<...>::fill<...>"},
        {"Box<int>::operator<(Box<int> const&)", "Box<...>::operator<"},
        {"(anonymous namespace)::step(int)", "(anonymous namespace)::step"},
        {"(anonymous namespace)::step", "(anonymous namespace)::step"},
        {"[app (deleted)]", "[app (deleted)]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            profile_function_label(&(struct profile_function){.name = cases[i][0]}).text,
            cases[i][1]);
}

/* These are the streams of a real task, and every later release must read them the same. */
static void the_first_version_is_still_read(void **state) {
    struct rig *rig = *state;
    struct buffer names = {0};
    struct buffer stream = {0};
    assert_true(file_read(SAMPLES "/1.names", MIB, &names, NULL) &&
                file_read(SAMPLES "/1.profile", MIB, &stream, NULL));
    assert_true(names_read(rig->profile.names, names.data, names.size, NULL));
    assert_true(profile_read(&rig->profile, 0, stream.data, stream.size, NULL));
    struct hotspots found;
    hotspots_find(&found, &rig->profile, PROFILE_WHOLE);
    assert_near(found.kinds[PROFILE_COMPUTE].sum, 0.259316);
    assert_near(found.kinds[PROFILE_IDLE].sum, 0.754239);
    assert_near(find(&found.functions, "read", 0)->self_kinds[PROFILE_IO], 0.205543);
    assert_near(find(&found.lines, "kinds", 84)->self_kinds[PROFILE_WAITING], 0.200767);
    struct metrics_totals totals = metrics_add_up(&rig->profile);
    assert_near(totals.cpu_seconds, 0.128608);
    assert_int_equal(totals.samples, 246);
    assert_int_equal(totals.peak_memory, 35090432);
    assert_int_equal(totals.read, 3988);
    assert_int_equal(totals.written, 33554459);
    hotspots_free(&found);
    buffer_free(&names);
    buffer_free(&stream);
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        RIGGED(runtimes_and_mpi_are_folded_into_the_programs_call),
        RIGGED(times_are_spread_over_tasks_and_cut_to_a_scope),
        RIGGED(flames_follow_their_caller_in_order_of_name),
        RIGGED(metrics_are_of_the_tasks_that_were_running),
        RIGGED(any_prefix_can_be_read_and_damage_is_told),
        RIGGED(the_first_version_is_still_read),
        cmocka_unit_test(labels_leave_out_parameters_and_template_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
