#include "client/cli/submit/plan.h"

#include <inttypes.h>
#include <jansson.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/boundary.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"

struct named {
    const char *name; /* which follows it in memory */
    uint32_t id;
};

struct forward {
    uint64_t line;
    uint32_t task;
    uint32_t id; /* of the task that it waits for, unless that has a name */
    char *name;
};

/* The line that is being read. A setter's mistakes stay in the job, and are asked for at the end.
 */
struct reading {
    struct plan *plan;
    halter_task *task;
    const char *key;
    struct error *error;
};

static bool refuse(const struct reading *reading, const char *wanted) {
    return fail(reading->error, ERROR_INVALID, "\"%s\" must be %s", reading->key, wanted);
}

static bool check_job(const halter_job *job, struct error *error) {
    halter_error mistake;
    return halter_job_check(job, &mistake) == HALTER_OK || boundary_relay(error, &mistake);
}

/* ---- Values */

/* A string, or a whole number's digits; otherwise NULL. How 0.10 was written cannot be known. */
static const char *word_of(const json_t *value, struct quantity *room) {
    if (!json_is_integer(value))
        return json_string_value(value);
    snprintf(room->text, sizeof room->text, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return room->text;
}

/* Some programs write every number as 4.0. */
static bool read_count(const json_t *value, double most, uint64_t *count) {
    double number = json_number_value(value);
    bool fits = json_is_number(value) && number >= 0 && number <= most;
    *count = fits ? (uint64_t)number : 0;
    return fits && (double)*count == number;
}

/* A list of one may be written as that one. */
static bool read_each(const struct reading *reading, json_t *value,
                      bool (*read_one)(const struct reading *, json_t *)) {
    if (!json_is_array(value))
        return read_one(reading, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!read_one(reading, json_array_get(value, i)))
            return false;
    return true;
}

/* ---- Names and dependencies */

static int compare_names(const void *left, const void *right) {
    return strcmp(((const struct named *)left)->name, ((const struct named *)right)->name);
}

static const struct named *find_name(const struct plan *plan, const char *name) {
    struct named **found = tfind(&(struct named){.name = name}, &plan->names, compare_names);
    return found ? *found : NULL;
}

static bool read_name(const struct reading *reading, json_t *value) {
    const char *name = json_string_value(value);
    if (!name)
        return refuse(reading, "a string");
    struct named *named = must_allocate(1, sizeof *named + strlen(name) + 1);
    *named =
        (struct named){memcpy(named + 1, name, strlen(name) + 1), halter_task_id(reading->task)};
    struct named **kept = tsearch(named, &reading->plan->names, compare_names);
    MUST(kept);
    if (*kept != named) {
        free(named);
        return fail(reading->error, ERROR_INVALID, "an earlier task is called \"%.200s\" too",
                    name);
    }
    halter_task_set_name(reading->task, name);
    return true;
}

static bool read_dependency(const struct reading *reading, json_t *value) {
    const char *name = json_string_value(value);
    const struct named *named = name ? find_name(reading->plan, name) : NULL;
    uint64_t id = named ? named->id : UINT32_MAX;
    if (!name && !read_count(value, UINT32_MAX, &id))
        return refuse(reading, "a list of tasks' names, or of their numbers from 0");
    struct forward forward = {reading->plan->line, halter_task_id(reading->task), (uint32_t)id,
                              NULL};
    if (forward.id <= forward.task) {
        halter_task_after(reading->task, forward.id);
    } else {
        forward.name = must_copy(name);
        MUST(buffer_append(&reading->plan->forwards, &forward, sizeof forward));
    }
    return true;
}

static bool resolve(const struct plan *plan, const struct forward *forward, struct error *error) {
    const struct named *named = forward->name ? find_name(plan, forward->name) : NULL;
    if (forward->name && !named)
        return fail(error, ERROR_INVALID, "\"after\": no task is called \"%.200s\"", forward->name);
    if (!named && forward->id >= plan->end)
        return fail(error, ERROR_INVALID,
                    "\"after\": there is no task %" PRIu32 "; they count from 0 to %" PRIu64,
                    forward->id, plan->end - 1);
    halter_task *task = halter_job_task(plan->job, forward->task, NULL);
    MUST(task);
    halter_task_after(task, named ? named->id : forward->id);
    halter_task_free(task);
    return check_job(plan->job, error);
}

/* ---- The other keys */

static bool set_count(const struct reading *reading, json_t *value,
                      int (*set)(halter_task *, unsigned)) {
    uint64_t count;
    if (!read_count(value, UINT32_MAX, &count))
        return refuse(reading, "a whole number");
    set(reading->task, (unsigned)count);
    return true;
}

static bool set_text(const struct reading *reading, json_t *value,
                     int (*set)(halter_task *, const char *)) {
    if (!json_is_string(value))
        return refuse(reading, "a string");
    set(reading->task, json_string_value(value));
    return true;
}

static bool read_cpus(const struct reading *reading, json_t *value) {
    return set_count(reading, value, halter_task_set_cpus);
}

static bool read_gpus(const struct reading *reading, json_t *value) {
    return set_count(reading, value, halter_task_set_gpus);
}

static bool read_cwd(const struct reading *reading, json_t *value) {
    return set_text(reading, value, halter_task_set_cwd);
}

static bool read_tag(const struct reading *reading, json_t *value) {
    return set_text(reading, value, halter_task_require);
}

static bool read_send(const struct reading *reading, json_t *value) {
    return set_text(reading, value, halter_task_add_send);
}

static bool read_fetch(const struct reading *reading, json_t *value) {
    return set_text(reading, value, halter_task_add_fetch);
}

static bool read_memory(const struct reading *reading, json_t *value) {
    uint64_t bytes;
    if (json_is_string(value) ? !quantity_parse_size(json_string_value(value), &bytes, NULL)
                              : !read_count(value, (double)INT64_MAX, &bytes))
        return refuse(reading, "a size such as \"512M\" or \"2G\", or a number of bytes");
    halter_task_set_memory(reading->task, bytes);
    return true;
}

static bool read_exclusive(const struct reading *reading, json_t *value) {
    if (!json_is_boolean(value))
        return refuse(reading, "true or false");
    halter_task_set_exclusive(reading->task, json_is_true(value));
    return true;
}

static bool read_env(const struct reading *reading, json_t *value) {
    static const char wanted[] = "an object of strings, such as {\"RATE\": \"0.1\"}";
    if (!json_is_object(value))
        return refuse(reading, wanted);
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        struct quantity room;
        const char *text = word_of(json_object_iter_value(at), &room);
        if (!text)
            return refuse(reading, wanted);
        halter_task_set_env(reading->task, json_object_iter_key(at), text);
    }
    return true;
}

static const struct key {
    const char *name;
    bool (*read)(const struct reading *reading, json_t *value); /* NULL if it makes the task */
    bool is_list;
} keys[] = {
    {"command", NULL, false},    {"input", NULL, false},
    {"name", read_name, false},  {"after", read_dependency, true},
    {"cpus", read_cpus, false},  {"memory", read_memory, false},
    {"gpus", read_gpus, false},  {"exclusive", read_exclusive, false},
    {"require", read_tag, true}, {"env", read_env, false},
    {"cwd", read_cwd, false},    {"send", read_send, true},
    {"fetch", read_fetch, true},
};

static const struct key *find_key(const char *name) {
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

static bool refuse_key(const char *name, struct error *error) {
    struct buffer known = {0};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        MUST(buffer_format(&known, "%s%s", i > 0 ? ", " : "", keys[i].name));
    fail(error, ERROR_INVALID, "\"%.100s\" is not one of a task's keys: %s", name,
         (const char *)known.data);
    buffer_free(&known);
    return false;
}

/* ---- Lines */

static bool add_command(struct reading *reading, const json_t *command) {
    size_t count = json_array_size(command);
    struct quantity *rooms = must_allocate(count + 1, sizeof *rooms);
    const char **words = must_allocate(count + 1, sizeof *words);
    bool is_valid = json_is_array(command);
    for (size_t i = 0; is_valid && i < count; i++)
        is_valid = (words[i] = word_of(json_array_get(command, i), &rooms[i])) != NULL;
    if (is_valid)
        reading->task = halter_job_add_command(reading->plan->job, words);
    free(words);
    free(rooms);
    reading->key = "command";
    return is_valid || refuse(reading, "a list of strings, such as [\"./fit\", \"0.5\"] or "
                                       "[\"sh\", \"-c\", \"./fit > out\"]");
}

static bool add_input(struct reading *reading, const json_t *input) {
    struct quantity room;
    const char *text = word_of(input, &room);
    reading->key = "input";
    if (!text)
        return refuse(reading, "a string");
    reading->task = halter_job_add_input(reading->plan->job, text);
    return true;
}

/* A null stands for a key that was left out, as in a table with gaps. */
static json_t *member(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

static bool read_task(struct reading *reading, json_t *object) {
    struct plan *plan = reading->plan;
    if (!json_is_object(object))
        return fail(reading->error, ERROR_INVALID,
                    "each line must be one object, such as {\"command\": [\"echo\", \"hi\"]}");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!find_key(json_object_iter_key(at)))
            return refuse_key(json_object_iter_key(at), reading->error);
    const json_t *command = member(object, "command");
    const json_t *input = member(object, "input");
    if (!command == !input)
        return fail(reading->error, ERROR_INVALID,
                    "a task has either a \"command\", or an \"input\" for the command after --");
    if (!(command ? add_command(reading, command) : add_input(reading, input)) ||
        !check_job(plan->job, reading->error))
        return false;
    MUST(reading->task);
    plan->end = (uint64_t)halter_task_id(reading->task) + 1;
    if (plan->prepare)
        plan->prepare(plan->context, reading->task);

    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        json_t *value = key->read ? member(object, key->name) : NULL;
        reading->key = key->name;
        if (value &&
            !(key->is_list ? read_each(reading, value, key->read) : key->read(reading, value)))
            return false;
    }
    return check_job(plan->job, reading->error);
}

bool plan_add(struct plan *plan, const char *line, struct error *error) {
    json_error_t flaw;
    json_t *object = json_loads(line, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &flaw);
    if (!object)
        return fail(error, ERROR_INVALID,
                    "%s, at column %d (each line is one JSON object, in UTF-8)", flaw.text,
                    flaw.column);
    struct reading reading = {.plan = plan, .error = error};
    bool added = read_task(&reading, object);
    halter_task_free(reading.task);
    json_decref(object);
    return added;
}

bool plan_finish(struct plan *plan, struct error *error) {
    const struct forward *forwards = BUFFER_ITEMS(&plan->forwards, struct forward);
    for (size_t i = 0; i < BUFFER_COUNT(&plan->forwards, struct forward); i++) {
        plan->line = forwards[i].line;
        if (!resolve(plan, &forwards[i], error))
            return false;
    }
    return true;
}

void plan_free(struct plan *plan) {
    for (size_t i = 0; i < BUFFER_COUNT(&plan->forwards, struct forward); i++)
        free(BUFFER_ITEMS(&plan->forwards, struct forward)[i].name);
    buffer_free(&plan->forwards);
    tdestroy(plan->names, free);
}
