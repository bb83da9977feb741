#include "agent/marshal/question.h"

#include <stdlib.h>

#include "agent/marshal/call.h"
#include "agent/marshal/errand.h"
#include "agent/marshal/place.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"

struct question *question_new(struct errand *errand, struct member *member) {
    struct question *question = NEW(struct question);
    *question = (struct question){.errand = errand, .member = member};
    errand->holds++;
    return question;
}

bool question_check(struct question *question, const struct reply *reply) {
    const char *error = question->member->phase == PHASE_GONE ? "has gone" : reply->error;
    if (error && call_follow(question->member, question->gdb_thread, error))
        error = "The function runs on, but gdb has lost its value, since another task stopped.";
    if (error)
        question_answer(question, SAYING(ERROR, error));
    return !error;
}

void question_type(struct question *question, gdb_callback *callback, char *command) {
    char *allowed = must_format("with may-call-functions on -- %s", command);
    gdb_type(member_gdb(question->member), callback, question, question->gdb_thread,
             question->frame, allowed);
    free(allowed);
    free(command);
}

void question_answer(struct question *question, Group__Saying saying) {
    saying.subject = question->subject;
    saying.place = question->place;
    question_close(question, &saying);
}

void question_close(struct question *question, const Group__Saying *saying) {
    if (saying)
        errand_answer(question->errand, question->member, saying);
    errand_drop(question->errand);
    place_free(question->place);
    free(question->subject);
    free(question->command);
    free(question->shown);
    free(question);
}
