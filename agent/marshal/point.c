#include "agent/marshal/point.h"

#include <stdlib.h>
#include <string.h>

#include "agent/marshal/errand.h"
#include "agent/marshal/locations.h"
#include "agent/marshal/question.h"
#include "agent/marshal/shard.h"
#include "agent/marshal/trace.h"
#include "common/memory.h"
#include "common/text.h"

struct aim {
    struct member *member;
    struct point *point;
    point_aimed *aimed;
};

struct point *point_find(struct shard *shard, uint64_t gdb_number) {
    LIST_EACH (point, &shard->points, struct point, in_shard)
        if (gdb_number && point->gdb_number == gdb_number)
            return point;
    return NULL;
}

void point_note_error(void *context, const struct reply *reply) {
    struct point *point = context;
    if (reply->error)
        must_replace(&point->error, reply->error);
}

/* ---- Making one */

/* For free(). */
static char *phrase_condition(const struct point *point, const char *condition) {
    if (!point->is_catch)
        return must_format("condition %u %s", point->gdb_number, condition);
    return must_format("condition %u $_inferior == %u%s%s%s", point->gdb_number,
                       member_inferior(point->owner), *condition ? " && (" : "", condition,
                       *condition ? ")" : "");
}

static void confine(struct point *point) {
    const struct member *member = point->owner;
    char *command = phrase_condition(point, point->condition ?: "");
    gdb_type(member_gdb(member), point_note_error, point, member->thread, member->frame, command);
    free(command);
}

static void made(void *context, const struct reply *reply) {
    struct point *point = context;
    if (!point->gdb_number) {
        point->is_dead = true;
        must_replace(&point->error, reply->error ?: reply->output);
    } else if (!reply->error && point->expressions.size > 0) {
        trace_arm(point);
    } else if (!reply->error && point->is_catch) {
        confine(point);
    }
}

/* `frame` makes that frame's file the one that a bare line number is in. */
static struct point *make(struct member *member, const Group__Order *order) {
    struct point *point = NEW(struct point);
    *point = (struct point){.shard = member->shard,
                            .number = (uint32_t)order->number,
                            .command = must_copy(order->commands[0]),
                            .title = must_copy(order->title),
                            .is_temporary = order->temporary,
                            .is_individual = order->individual,
                            .owner = member,
                            .is_catch = order->catches,
                            .formats = order->formats};
    for (size_t i = 0; i < order->n_expressions; i++)
        MUST(buffer_append(&point->expressions, (void *)&(char *){must_copy(order->expressions[i])},
                           sizeof(char *)));
    list_append(&member->shard->points, &point->in_shard);
    if (member->phase == PHASE_STOPPED)
        member_type(member, NULL, NULL, "frame");
    member_type(member, made, point, point->command);
    return point;
}

static struct point *obtain(struct member *member, const Group__Order *order) {
    struct point *found = NULL;
    LIST_EACH (point, &member->shard->points, struct point, in_shard)
        if (point->number == (uint32_t)order->number && !point->is_dead && !point->is_individual &&
            strcmp(point->command, order->commands[0]) == 0)
            found = point;
    found = found ?: make(member, order);
    found->wanted |= seat_of(member);
    return found;
}

static const struct location *find_location(const struct point *point,
                                            const struct member *member) {
    EACH_LOCATION (location, point)
        if (location->member == member)
            return location;
    return NULL;
}

static void placed(void *context, const struct reply *reply) {
    struct question *question = context;
    struct point *point = question->point;
    if (!question_check(question, reply))
        return;
    locations_apply(point);
    const struct location *location = find_location(point, question->member);
    const char *nowhere = "is pending: no code loaded so far has that place";
    Group__Saying saying = SAYING(
        VALUE, must_format("%s %s", point->title ?: "", location ? location->where : nowhere));
    saying.place = location ? location->place : NULL;
    saying.has_point = true;
    saying.point = point->number;
    question_close(question, point->gdb_number ? &saying : &SAYING(ERROR, point->error));
    free(saying.text);
}

void point_place(struct errand *errand, struct member *member) {
    if (errand->order->individual && member->phase != PHASE_STOPPED) {
        errand_answer(errand, member, &SAYING(ERROR, "is running"));
        return;
    }
    struct question *question = question_new(errand, member);
    question->point = obtain(member, errand->order);
    gdb_ask(member_gdb(member), placed, question, GDB_NOTHING);
}

static void aim_taken(void *context, UNUSED const struct reply *reply) {
    struct aim *aim = context;
    aim->aimed(aim->member, find_location(aim->point, aim->member) != NULL);
    free(aim);
}

void point_aim(struct member *member, const char *function, point_aimed *aimed) {
    char *command = must_format("break -qualified %s", function);
    Group__Order order = GROUP__ORDER__INIT;
    order.commands = &command;
    struct aim *aim = NEW(struct aim);
    *aim = (struct aim){member, obtain(member, &order), aimed};
    gdb_ask(member_gdb(member), aim_taken, aim, GDB_NOTHING);
    free(command);
}

/* ---- Before anything runs */

static bool catches_calls(const struct point *point) {
    return point->is_catch && !point->is_dead && point->wanted & ~point->disabled &&
           starts_with(point->command, "catch sy");
}

/* gdb sees a system call only if the process that happens to be its current one is catching some.
 * So while any task is, each of the others catches one that does not exist. */
static void balance(struct shard *shard) {
    enum {
        BALLAST = INT32_MAX
    };
    bool is_needed = false;
    seats balanced = 0;
    LIST_EACH (point, &shard->points, struct point, in_shard)
        is_needed |= catches_calls(point);
    LIST_EACH (point, &shard->points, struct point, in_shard) {
        if (point->number == BALLAST && !is_needed)
            point->wanted = 0;
        balanced |= point->number == BALLAST ? point->wanted : 0;
    }
    Group__Order order = GROUP__ORDER__INIT;
    order.number = BALLAST;
    order.commands = (char *[]){"catch syscall 9999"};
    order.individual = true;
    SHARD_EACH (member, shard)
        if (is_needed && !(balanced & seat_of(member)) && member->phase > PHASE_ATTACHING &&
            member->phase < PHASE_DETACHING)
            make(member, &order)->wanted = seat_of(member);
}

void points_apply(struct shard *shard) {
    balance(shard);
    LIST_EACH (point, &shard->points, struct point, in_shard)
        locations_apply(point);
}

/* ---- Changing one */

static void amended(void *context, const struct reply *reply) {
    if (question_check(context, reply))
        question_close(context, NULL);
}

/* Gives the member a copy of its own. */
static struct point *single_out(struct member *member, struct point *shared, char *command) {
    Group__Order order = GROUP__ORDER__INIT;
    order.number = (int32_t)shared->number;
    order.commands = &command;
    order.title = shared->title;
    order.temporary = shared->is_temporary;
    order.individual = true;
    order.formats = shared->formats;
    order.expressions = BUFFER_ITEMS(&shared->expressions, char *);
    order.n_expressions = BUFFER_COUNT(&shared->expressions, char *);
    struct point *own = make(member, &order);
    own->wanted = seat_of(member);
    own->disabled = shared->disabled;
    own->hits[member_seat(member)] = shared->hits[member_seat(member)];
    shared->wanted &= ~seat_of(member);
    return own;
}

/* By now gdb has been told to keep the other tasks from it. */
static void tune(void *context, const struct reply *reply) {
    struct question *question = context;
    const struct point *point = question->point;
    const Group__Order *order = question->errand->order;
    if (!question_check(question, reply))
        return;
    if (!point->gdb_number) {
        question_close(question, &SAYING(ERROR, point->error));
        return;
    }
    char *command = order->kind == GROUP__ORDER__KIND__IGNORE
                        ? must_format("ignore %u %s", point->gdb_number, order->commands[0])
                        : phrase_condition(point, order->commands[0]);
    member_type(question->member, amended, question, command);
    free(command);
}

static void begin_tuning(struct errand *errand, struct member *member, struct point *point) {
    struct question *question = question_new(errand, member);
    question->point =
        point->is_individual ? point : single_out(member, point, errand->order->commands[1]);
    gdb_ask(member_gdb(member), tune, question, GDB_NOTHING);
}

static void amend(struct errand *errand, struct member *member, struct point *point) {
    const Group__Order *order = errand->order;
    if (order->kind == GROUP__ORDER__KIND__DELETE) {
        point->wanted &= ~seat_of(member);
    } else if (order->kind == GROUP__ORDER__KIND__ENABLE) {
        point->disabled &= ~seat_of(member);
    } else if (order->kind == GROUP__ORDER__KIND__DISABLE) {
        point->disabled |= seat_of(member);
    } else {
        begin_tuning(errand, member, point);
    }
    /* One that is stopped waits until it runs, when all of the shard's changes are made at once. */
    if (member->phase != PHASE_STOPPED)
        locations_apply(point);
}

void point_amend(struct errand *errand, struct member *member) {
    struct point *found = NULL;
    LIST_EACH (point, &member->shard->points, struct point, in_shard)
        if (point->number == (uint32_t)errand->order->number && !point->is_dead &&
            point->wanted & seat_of(member))
            found = point;
    if (found)
        amend(errand, member, found);
}

void points_forget_aim(struct member *member) {
    LIST_EACH (point, &member->shard->points, struct point, in_shard)
        if (point->number == 0)
            point->wanted &= ~seat_of(member);
}

void points_forget(struct member *member) {
    LIST_EACH (point, &member->shard->points, struct point, in_shard) {
        point->wanted &= ~seat_of(member);
        if (point->is_individual)
            locations_apply(point);
    }
}

void points_free(struct shard *shard) {
    LIST_EACH (point, &shard->points, struct point, in_shard) {
        buffer_free_pointers(&point->expressions);
        locations_free(point);
        free(point->command);
        free(point->title);
        free(point->error);
        free(point->condition);
        free(point);
    }
}

/* ---- What gdb reports */

const char *point_explain(const char *error) {
    return strstr(error, "may-call-functions")
               ? "a point cannot call the program's functions; for strings, try $_streq(a, b)"
               : error;
}

struct verdict point_hit(struct member *member, uint64_t gdb_number) {
    struct point *point = point_find(member->shard, gdb_number);
    if (!point)
        return (struct verdict){0};
    struct verdict verdict = {!point_applies(point, member), point->is_catch, point->number,
                              point->title};
    if (point->is_temporary && !verdict.is_foreign)
        point->wanted &= ~seat_of(member);
    return verdict;
}

void points_hear_notice(struct shard *shard, const struct mi_value *notice) {
    const struct mi_value *described = mi_find(notice, "bkpt");
    uint64_t number = described ? mi_number(described, "number") : mi_number(notice, "id");
    struct point *point = point_find(shard, number);
    if (strcmp(notice->name, "breakpoint-created") == 0 &&
        (point = gdb_working_for(&shard->gdb, made)))
        point->gdb_number = (unsigned)number;
    if (!point)
        return;
    point->is_dead |= !described;
    size_t known = point->locations.size;
    locations_read(point, described);
    if (point->number && point->locations.size != known && !point->is_checking)
        locations_apply(point);
}
