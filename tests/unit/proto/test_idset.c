#include "unit.h"

#include "proto/model/idset.h"
#include "proto/model/limits.h"

enum {
    SPAN = 200, /* the ids that a model covers */
    SEEDS = 300,
};

/* A set, and a bitmap of what should be in it among the ids from `base`. */
struct model {
    struct idset set;
    uint32_t base;
    bool members[SPAN];
};

static void assert_text(const struct idset *set, const char *expected) {
    struct buffer text = {0};
    assert_true(idset_format(set, &text));
    assert_string_equal(text.data, expected);
    buffer_free(&text);
}

static void assert_members(const struct idset *set, const struct model *model) {
    uint64_t count = 0;
    uint32_t least = 0;
    uint32_t found = 0;
    assert_false(idset_next(set, (uint64_t)model->base + SPAN, &found));
    for (uint32_t i = SPAN; i-- > 0;) {
        if (model->members[i]) {
            least = model->base + i;
            count++;
        }
        assert_int_equal(idset_contains(set, model->base + i), model->members[i]);
        assert_int_equal(idset_next(set, model->base + i, &found), count > 0);
        assert_int_equal(found, least);
    }
    assert_int_equal(idset_count(set), count);
    assert_int_equal(idset_is_empty(set), count == 0);
}

/* Going by way of the wire also shows that the runs are in order and never adjacent. */
static void assert_matches(const struct model *model) {
    struct idset copy = {0};
    Wire__IdSet wire = idset_to_wire(&model->set);
    assert_true(idset_from_wire(&copy, &wire, NULL));
    assert_members(&model->set, model);
    assert_members(&copy, model);
    idset_free(&copy);
}

/* Both ends of the range of ids, and the point where a signed number would wrap. */
static uint32_t random_base(struct dice *dice) {
    static const uint32_t bases[] = {0, INT32_MAX - SPAN / 2, UINT32_MAX - (SPAN - 1)};
    return bases[dice_roll(dice, COUNT_OF(bases))];
}

static struct model random_model(struct dice *dice, uint32_t base) {
    uint32_t step = dice_roll(dice, 2) ? 1 : 2 + dice_roll(dice, 6);
    uint32_t remainder = dice_roll(dice, step);
    uint32_t places = (SPAN - 1 - remainder) / step + 1;
    struct model model = {.set.step = step, .base = base};
    for (uint32_t runs = dice_roll(dice, 12); runs > 0; runs--) {
        uint32_t place = dice_roll(dice, 8) ? dice_roll(dice, places) : 0;
        uint32_t length = dice_roll(dice, 1 + places / 4);
        uint32_t first = remainder + step * place;
        uint32_t last = remainder + step * MIN(place + length, places - 1);
        assert_true(idset_add(&model.set, base + first, base + last));
        for (uint32_t i = first; i <= last; i += step)
            model.members[i] = true;
    }
    return model;
}

static void adding_and_taking_agree_with_a_bitmap(UNUSED void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = {.seed = seed};
        struct model model = random_model(&dice, random_base(&dice));
        assert_matches(&model);
        for (uint32_t i = 0; i < SPAN; i++) {
            if (!model.members[i])
                continue;
            assert_int_equal(idset_take(&model.set), model.base + i);
            model.members[i] = dice_roll(&dice, 10) == 0;
            if (model.members[i]) {
                assert_true(idset_add(&model.set, model.base + i, model.base + i));
                assert_matches(&model);
                i--;
            }
        }
        assert_matches(&model);
        idset_free(&model.set);
    }
}

static void uniting_agrees_with_a_bitmap_whatever_the_steps(UNUSED void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = {.seed = seed};
        struct model model = random_model(&dice, random_base(&dice));
        struct model other = random_model(&dice, model.base);
        assert_true(idset_unite(&model.set, &other.set));
        for (uint32_t i = 0; i < SPAN; i++)
            model.members[i] |= other.members[i];
        assert_matches(&model);
        idset_free(&model.set);
        idset_free(&other.set);
    }
}

static void sets_that_are_in_step_stay_so_when_united(UNUSED void **state) {
    struct idset set = {0};
    struct idset other = {0};
    assert_true(idset_parse(&set, "1-999:2", NULL) && idset_parse(&other, "1001-4001:2", NULL));
    assert_true(idset_unite(&set, &other));
    assert_text(&set, "1-4001:2");
    idset_free(&set);
    idset_free(&other);
}

static void moving_agrees_with_a_bitmap_whatever_the_steps(UNUSED void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = {.seed = seed};
        struct model from = random_model(&dice, random_base(&dice));
        struct model to = {.base = from.base};
        for (int round = 0; round < 4; round++) {
            bool all = round == 3;
            struct model wanted = random_model(&dice, from.base);
            assert_true(idset_move(&from.set, all ? NULL : &wanted.set, &to.set));
            for (uint32_t i = 0; i < SPAN; i++) {
                bool moves = from.members[i] && (all || wanted.members[i]);
                from.members[i] &= !moves;
                to.members[i] |= moves;
            }
            assert_matches(&from);
            assert_matches(&to);
            idset_free(&wanted.set);
        }
        idset_free(&from.set);
        idset_free(&to.set);
    }
}

static void what_is_formatted_parses_to_the_same_members(UNUSED void **state) {
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct dice dice = {.seed = seed};
        struct model model = random_model(&dice, random_base(&dice));
        struct buffer text = {0};
        assert_true(idset_format(&model.set, &text));
        idset_free(&model.set);
        assert_int_equal(idset_parse(&model.set, (char *)text.data, NULL), text.size > 0);
        assert_matches(&model);
        idset_free(&model.set);
        buffer_free(&text);
    }
}

static void sets_read_as_people_type_them(UNUSED void **state) {
    static const char *const examples[][2] = {
        {"7", "7"},
        {"007", "7"},
        {"20,0-15", "0-15,20"},
        {"1, 2 ,3 - 4", "1-4"},
        {"0-9,5-20,3,3", "0-20"},
        {"0-99:2", "0-98:2"},
        {"5-6:10", "5"},
        {"1,0-6:3", "0-1,3,6"},
        {"0-4294967295:4294967295", "0-4294967295:4294967295"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct idset set = {0};
        assert_true(idset_parse(&set, examples[i][0], NULL));
        assert_text(&set, examples[i][1]);
        idset_free(&set);
    }
}

static void a_bad_set_is_explained_and_leaves_nothing(UNUSED void **state) {
    static const char *const examples[][2] = {
        {"", "not a set"},
        {"1,", "not a set"},
        {",1", "not a set"},
        {"-1", "not a set"},
        {"1-", "not a set"},
        {"1-2-3", "not a set"},
        {"1:2", "not a set"},
        {"1 2", "not a set"},
        {"0x10", "not a set"},
        {"1,9-3", "backwards"},
        {"0-9:0", "at least 1"},
        {"4294967296", "at most 4294967295"},
        {"18446744073709551617", "at most 4294967295"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++) {
        struct idset set = {0};
        struct error error;
        assert_false(idset_parse(&set, examples[i][0], &error));
        assert_error(error, ERROR_INVALID, examples[i][1]);
        assert_true(idset_is_empty(&set));
    }
}

static void every_id_fits_in_one_run(UNUSED void **state) {
    struct idset set = {0};
    struct idset middle = {0};
    struct idset moved = {0};
    assert_true(idset_parse(&set, "0-4294967295", NULL));
    assert_int_equal(idset_count(&set), UINT64_C(1) << 32);
    assert_int_equal(set.ranges.size, sizeof(struct idrange));
    assert_true(idset_add(&middle, 1, UINT32_MAX - 1));
    assert_true(idset_move(&set, &middle, &moved));
    assert_text(&set, "0,4294967295");
    assert_text(&moved, "1-4294967294");
    idset_free(&set);
    idset_free(&middle);
    idset_free(&moved);
}

static void too_many_ranges_are_refused_before_they_are_made(UNUSED void **state) {
    struct idset set = {0};
    struct error error;
    assert_false(idset_parse(&set, "1,0-4294967295:2", &error));
    assert_error(error, ERROR_LIMIT, "ranges");
}

static void a_malformed_set_from_a_peer_is_refused(UNUSED void **state) {
    struct {
        uint32_t step;
        uint32_t count;
        uint32_t bounds[4];
    } wrong[] = {
        {0, 2, {0, 9}},       {1, 3, {0, 1, 5}},    {1, 2, {9, 0}},
        {1, 4, {5, 6, 0, 1}}, {1, 4, {0, 5, 5, 9}}, {1, 4, {0, 5, 6, 9}},
        {2, 2, {0, 9}},       {2, 4, {0, 2, 7, 9}}, {1, 4, {0, UINT32_MAX, 1, 2}},
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        Wire__IdSet wire = WIRE__ID_SET__INIT;
        wire.step = wrong[i].step;
        wire.n_bounds = wrong[i].count;
        wire.bounds = wrong[i].bounds;
        struct idset set = {0};
        struct error error;
        assert_false(idset_from_wire(&set, &wire, &error));
        assert_error(error, ERROR_PROTOCOL, "malformed");
        assert_true(idset_is_empty(&set));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adding_and_taking_agree_with_a_bitmap),
        cmocka_unit_test(uniting_agrees_with_a_bitmap_whatever_the_steps),
        cmocka_unit_test(sets_that_are_in_step_stay_so_when_united),
        cmocka_unit_test(moving_agrees_with_a_bitmap_whatever_the_steps),
        cmocka_unit_test(what_is_formatted_parses_to_the_same_members),
        cmocka_unit_test(sets_read_as_people_type_them),
        cmocka_unit_test(a_bad_set_is_explained_and_leaves_nothing),
        cmocka_unit_test(every_id_fits_in_one_run),
        cmocka_unit_test(too_many_ranges_are_refused_before_they_are_made),
        cmocka_unit_test(a_malformed_set_from_a_peer_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
