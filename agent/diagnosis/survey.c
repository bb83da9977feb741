#include "agent/diagnosis/survey.h"

#include <stdlib.h>

#include "agent/brief.h"
#include "agent/task.h"
#include "common/clock.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"
#include "proto/model/limits.h"
#include "proto/model/stacktree.h"
#include "proto/net/conduit.h"

struct sample {
    uint64_t assignment;
    struct survey *survey;
    struct naming naming; /* without a diagnosis until the keeper has answered */
    Wire__Reading reading;
    struct list_node in_survey;
};

struct survey {
    struct agent *agent;
    struct conduit conduit;
    int64_t deadline; /* NEVER once it has been answered */
    struct list awaited;
    struct list taken;
    struct index unheard; /* by assignment */
    struct stacktree tree;
    struct list_node in_agent;
};

static void sample_free(struct sample *sample) {
    index_remove(&sample->survey->unheard, &sample->assignment);
    list_leave(&sample->in_survey);
    naming_clear(&sample->naming, sample->survey->agent);
    free(sample);
}

static void free_samples(struct survey *survey) {
    LIST_EACH (sample, &survey->awaited, struct sample, in_survey)
        sample_free(sample);
    LIST_EACH (sample, &survey->taken, struct sample, in_survey)
        sample_free(sample);
    stacktree_free(&survey->tree);
}

/* A task that computes is on another line each time, or in another of the runtime's functions. */
static uint64_t hash_vicinity(const struct branch *tip) {
    while (tip->wire.kind == WIRE__BRANCH__KIND__RUNTIME)
        tip = tip->parent;
    return bytes_hash(tip->parent ? tip->parent->key : 0, tip->wire.function);
}

static void take(struct naming *naming) {
    struct sample *sample = CONTAINER_OF(naming, struct sample, naming);
    const Wire__Diagnosis *diagnosis = naming->diagnosis;
    Wire__Reading *reading = &sample->reading;
    for (size_t i = 0; i < diagnosis->n_stacks; i++) {
        const Wire__Stack *stack = diagnosis->stacks[i];
        struct branch *tip = stacktree_add(&sample->survey->tree, diagnosis, stack, reading->task);
        MUST(tip);
        reading->threads++;
        reading->place += bytes_hash_number(tip->key, stack->thread);
        reading->vicinity += bytes_hash_number(hash_vicinity(tip), stack->thread);
        reading->cpu_time += stack->cpu_time;
        reading->runs += stack->runs;
    }
    reading->notes = diagnosis->notes;
    reading->n_notes = diagnosis->n_notes;
    list_append(&sample->survey->taken, &sample->in_survey);
}

static void take_as_it_stands(struct sample *sample) {
    struct naming *naming = &sample->naming;
    if (naming->diagnosis) {
        diagnosis_add_note(naming->diagnosis,
                           "the names of its functions are still being read: ask again");
    } else {
        naming->diagnosis = diagnosis_new(WIRE__DIAGNOSIS__KIND__SAMPLE);
        diagnosis_add_note(naming->diagnosis, "no stacks: its keeper did not answer in time");
    }
    take(naming);
}

static void answer(struct survey *survey) {
    LIST_EACH (sample, &survey->awaited, struct sample, in_survey)
        take_as_it_stands(sample);
    Wire__StackTree tree;
    MUST(stacktree_to_wire(&survey->tree, &tree));
    Wire__Survey message = WIRE__SURVEY__INIT;
    message.tree = &tree;
    message.readings = (Wire__Reading **)must_allocate(survey->taken.count, sizeof(void *));
    LIST_EACH (sample, &survey->taken, struct sample, in_survey)
        message.readings[message.n_readings++] = &sample->reading;

    struct buffer packed = {0};
    MUST(codec_pack(&message, &packed) &&
         conduit_write(&survey->conduit, packed.data, packed.size));
    conduit_finish(&survey->conduit);
    buffer_free(&packed);
    free((void *)message.readings);
    free_samples(survey);
    survey->deadline = NEVER;
}

void survey_tend(struct agent *agent) {
    LIST_EACH (survey, &agent->surveys, struct survey, in_agent) {
        if (survey->deadline != NEVER &&
            (survey->awaited.count == 0 || agent->now >= survey->deadline))
            answer(survey);
        agent_wake_by(agent, survey->deadline);
    }
}

void survey_hear(struct task *task, const Wire__Diagnosis *diagnosis) {
    LIST_EACH (survey, &task->agent->surveys, struct survey, in_agent) {
        struct sample *sample =
            INDEX_FIND(&survey->unheard, task->entry.assignment, struct sample, assignment);
        if (sample && diagnosis) {
            index_remove(&survey->unheard, &sample->assignment);
            sample->reading.taken = clock_now();
            for (int channel = 0; channel < OUTPUT_CHANNELS; channel++)
                sample->reading.output += task->outflows[channel].size;
            naming_start(&sample->naming, task->agent, diagnosis);
        } else if (sample) {
            sample_free(sample);
        }
    }
}

static void ask(struct survey *survey, struct task *task) {
    struct sample *sample = NEW(struct sample);
    *sample = (struct sample){.assignment = task->entry.assignment,
                              .survey = survey,
                              .naming.done = take,
                              .reading = WIRE__READING__INIT};
    sample->reading.task = task->entry.task;
    sample->reading.assignment = sample->assignment;
    MUST(index_add(&survey->unheard, &sample->assignment));
    list_append(&survey->awaited, &sample->in_survey);
    keeper_command_about(task->keeper, sample->assignment,
                         &KEEPER_COMMAND(SAMPLE, sample, KEEPER_NOTHING));
}

/* The client closes the stream, when it has the answer or has tired of waiting. */
static void changed(struct conduit *conduit) {
    struct survey *survey = CONTAINER_OF(conduit, struct survey, conduit);
    if (conduit_is_open(conduit))
        return;
    free_samples(survey);
    conduit_close(conduit, NULL);
    list_leave(&survey->in_agent);
    free(survey);
}

static bool read_question(ProtobufCBinaryData question, struct idset *ids, struct error *error) {
    Wire__IdSet *wire = codec_unpack(&wire__id_set__descriptor, question.data, question.len);
    bool read = wire ? idset_from_wire(ids, wire, error)
                     : fail(error, ERROR_PROTOCOL, "a request for stacks is malformed");
    codec_free(wire);
    return read;
}

bool survey_accept(struct agent *agent, UNUSED struct task *named, const Wire__Open *open,
                   struct error *error) {
    struct idset ids = {0};
    if (!read_question(open->subject->question, &ids, error))
        return false;
    struct survey *survey = NEW(struct survey);
    *survey = (struct survey){
        .agent = agent, .conduit.changed = changed, .deadline = clock_now() + LIMIT_SURVEY_WAIT};
    if (!conduit_accept(&survey->conduit, &agent->connection.streams, open)) {
        idset_free(&ids);
        free(survey);
        return false;
    }
    list_append(&agent->surveys, &survey->in_agent);
    LIST_EACH (task, &agent->ledger.entries, struct task, entry.in_ledger) {
        if (task->keeper && !task->entry.settled && task->brief->job == open->subject->job &&
            idset_contains(&ids, task->entry.task))
            ask(survey, task);
    }
    idset_free(&ids);
    return true;
}
