/* Tasks that share rows must read back as if each had its own. */
#include "unit.h"

#include "scratch.h"

#include "coordinator/store/sql.h"

enum {
    JOB = 1,
    TASKS = 700,
};

/* Each task's one attempt, which has a number once it is stored. */
struct model {
    struct attempt_row rows[TASKS];
    uint64_t revision;
    uint64_t assignment;
};

struct reading {
    const struct model *model;
    size_t count;
    uint64_t revision;
};

static struct store *open_store(void) {
    char folder[PATH_MAX];
    struct store *store = store_open(getcwd(folder, sizeof folder), STORE_WRITE, NULL);
    assert_non_null(store);
    return store;
}

static bool compare(void *context, const struct attempt_row *row) {
    struct reading *reading = context;
    assert_in_range(row->task, 0, TASKS - 1);
    const struct attempt_row *expected = &reading->model->rows[row->task];
    assert_true(row->number == expected->number && row->stage == expected->stage);
    assert_true(row->revision == expected->revision && row->assignment == expected->assignment);
    assert_true(row->cancelling == expected->cancelling && row->final == expected->final);
    assert_string_equal(row->agent, expected->agent);
    assert_true(row->status.state == expected->status.state &&
                row->status.pid == expected->status.pid &&
                row->status.started == expected->status.started &&
                row->status.peak_memory == expected->status.peak_memory);
    reading->count++;
    return true;
}

static bool compare_in_order(void *context, const struct attempt_row *row) {
    struct reading *reading = context;
    assert_true(row->revision > reading->revision);
    reading->revision = row->revision;
    return compare(context, row);
}

static void check(struct store *store, const struct model *model, struct dice *dice) {
    uint32_t from = (uint32_t)dice_roll(dice, TASKS);
    uint64_t after = dice_roll(dice, model->revision + 1);
    struct reading by_task = {.model = model};
    struct reading by_revision = {model, .revision = after};
    struct reading open = {.model = model};
    store_each_attempt(store, JOB, from, compare, &by_task);
    store_each_change(store, JOB, after, false, compare_in_order, &by_revision);
    attempts_each_open(store, compare, &open);
    for (const struct attempt_row *row = model->rows; row < model->rows + TASKS; row++) {
        by_task.count -= row->number && row->task >= from;
        by_revision.count -= row->revision > after;
        open.count -= row->stage != STAGE_CLOSED;
    }
    assert_true(by_task.count == 0 && by_revision.count == 0 && open.count == 0);
    const struct attempt_row *row = &model->rows[from];
    assert_int_equal(store_find_assignment(store, JOB, from, 1), row->assignment);
    assert_int_equal(store_find_assignment(store, JOB, from, 2), 0);
    assert_int_equal(attempts_outcome(store, JOB, from), row->final ? row->status.state : 0);
}

static void change(struct model *model, uint32_t task, Wire__State state, struct dice *dice) {
    struct attempt_row *row = &model->rows[task];
    if (state == WIRE__STATE__WAITING || state == WIRE__STATE__CANCELLED || !row->number)
        *row = (struct attempt_row){JOB,
                                    task,
                                    .number = 1,
                                    .stage = STAGE_ASSIGNED,
                                    .assignment =
                                        state == WIRE__STATE__CANCELLED ? 0 : ++model->assignment,
                                    .status = WIRE__STATUS__INIT};
    row->agent = dice_roll(dice, 100) ? "usual" : "other";
    row->cancelling = dice_roll(dice, 100) == 0;
    if (state == WIRE__STATE__WAITING)
        return;
    row->revision = model->revision += 1 + dice_roll(dice, 2);
    row->final = state_has_ended(state);
    row->stage = row->final ? STAGE_CLOSED : STAGE_ASSIGNED;
    row->status.state = state;
    row->status.pid = (uint32_t)dice_roll(dice, 3);
    row->status.started = (int64_t)dice_roll(dice, 1000000);
    row->status.peak_memory = UINT64_MAX - dice_roll(dice, 2);
}

static void delete_some(struct store *store, struct model *model, struct dice *dice) {
    uint32_t first = (uint32_t)dice_roll(dice, TASKS - 30);
    uint32_t last = first + (uint32_t)dice_roll(dice, dice_roll(dice, 2) ? 2 : 30);
    attempts_delete_first(store, JOB, (struct idrange){first, last});
    for (uint32_t task = first; task <= last; task++)
        model->rows[task] = (struct attempt_row){0};
}

static void attempts_read_back_as_they_were_written(UNUSED void **state) {
    static const Wire__State states[] = {
        WIRE__STATE__WAITING,   WIRE__STATE__WAITING, WIRE__STATE__RUNNING,  WIRE__STATE__SUCCEEDED,
        WIRE__STATE__SUCCEEDED, WIRE__STATE__FAILED,  WIRE__STATE__CANCELLED};
    static struct model model;
    struct dice dice = {.seed = 1};
    struct store *store = open_store();
    uint64_t longest = 0;
    uint64_t longest_cancelled = 0;
    for (int turn = 0; turn < 300; turn++) {
        Wire__State next = states[dice_roll(&dice, COUNT_OF(states))];
        uint32_t first = (uint32_t)dice_roll(&dice, TASKS);
        uint32_t end = first + 1 + (uint32_t)dice_roll(&dice, dice_roll(&dice, 2) ? 4 : 300);
        struct buffer rows = {0};
        for (uint32_t task = first; task < MIN(end, TASKS); task++) {
            change(&model, task, next, &dice);
            assert_true(buffer_append(&rows, &(void *){&model.rows[task]}, sizeof(void *)));
        }
        attempts_write_all(store, &rows);
        buffer_free(&rows);
        if (turn % 5 == 0)
            delete_some(store, &model, &dice);
        check(store, &model, &dice);
        longest =
            MAX(longest, NUMBER(store, "SELECT max(span) FROM attempt WHERE final AND assignment"));
        longest_cancelled = MAX(
            longest_cancelled, NUMBER(store, "SELECT max(span) FROM attempt WHERE NOT assignment"));
    }
    assert_true(store_commit(store, NULL));
    assert_true(longest > 20 && longest_cancelled > 20);
    store_close(store);
}

static size_t record_size(uint32_t task) {
    return task % 100 == 99 ? 10000 : task % 7;
}

static bool has_record(uint32_t task) {
    return task % 250 != 3;
}

static char *function_of(uint32_t task) {
    return (char *[]){"first", NULL, "second"}[task / 40 % 3];
}

static void records_read_back_in_any_order(UNUSED void **state) {
    static uint8_t bytes[10000 + TASKS];
    struct dice dice = {.seed = 2};
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)dice_roll(&dice, 256);
    struct store *store = open_store();
    for (uint32_t task = 0; task < TASKS; task++) {
        Wire__Call call = {.function = function_of(task)};
        if (has_record(task))
            store_add_record(store, JOB, task,
                             (ProtobufCBinaryData){record_size(task), bytes + task},
                             &(Wire__Record){.call = call.function ? &call : NULL});
    }
    struct callee callee = {0};
    for (uint32_t turn = 0, task = 0; turn < 3000; turn++) {
        task = (dice_roll(&dice, 4) ? task + 1 : (uint32_t)dice_roll(&dice, TASKS)) % TASKS;
        struct buffer record = {0};
        assert_int_equal(store_read_record(store, JOB, task, &record), has_record(task));
        assert_int_equal(record.size, has_record(task) ? record_size(task) : 0);
        assert_true(record.size == 0 || memcmp(record.data, bytes + task, record.size) == 0);
        assert_false(turn % 9 == 0 && store_read_record(store, JOB + 1, task, &record));
        store_find_callee(store, JOB, task, &callee);
        assert_true(!has_record(task) || strcmp(callee.function, function_of(task) ?: "") == 0);
        buffer_free(&record);
    }
    assert_true(store_commit(store, NULL));
    store_close(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(attempts_read_back_as_they_were_written),
        scratch_test(records_read_back_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
