#include "agent/marshal/rest.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/marshal/question.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"
#include "common/packet.h"
#include "proto/group/value.h"
#include "proto/model/bytes.h"

static void close_with_hash(struct question *question, uint64_t hash, bool is_all) {
    Group__Saying saying =
        SAYING(VALUE, must_format("%s%s", question->shown, is_all ? "" : " <compared in part>"));
    saying.has_rest = true;
    saying.rest = hash;
    question_answer(question, saying);
    free(saying.text);
}

static bool may_ask(const struct question *question) {
    const struct shard *shard = question->member->shard;
    return question->command && question->member->phase != PHASE_GONE &&
           shard->gdb.last_answered >= shard->abandoned;
}

/* ---- As text */

/* What reads the same as before only looked short, as the type of printf does. */
void rest_printed(void *context, const struct reply *reply) {
    struct question *question = context;
    char *whole = value_without_referents(reply->output);
    bool is_all = !value_is_abridged(whole) || strcmp(whole, question->shown) == 0;
    close_with_hash(question, bytes_hash(BYTES_FIRST_HASH, bytes_of_text(whole)),
                    is_all && !reply->error);
    free(whole);
}

static void print_whole(struct question *question) {
    if (may_ask(question))
        question_type(question, rest_printed,
                      must_format("with print elements %u -- with print max-depth unlimited -- %s",
                                  question->errand->order->reach, question->command));
    else
        close_with_hash(question, 0, false);
}

/* ---- As bytes */

/* An expression for just its numbers, for free(); or NULL if it holds anything else. */
static char *find_numbers(const struct question *question) {
    struct text command = text_of(question->command);
    struct text shown = text_of(question->shown);
    const char *length = text_take(&shown, "std::vector of length ") ? shown.at : NULL;
    const char *numbers = length ? strchr(length, '{') : shown.at;
    if (!text_take(&command, "output ") || command.at[strspn(command.at, " ")] == '/' || !numbers ||
        !strchr("{(", *numbers) || strpbrk(numbers, "=\"'x"))
        return NULL;
    return length
               ? must_format("*(%s)._M_impl._M_start@%llu", command.at, strtoull(length, NULL, 10))
               : must_copy(command.at);
}

static bool hash_file(int file, uint64_t *hash) {
    uint8_t chunk[64 * KIB];
    off_t offset = 0;
    ssize_t size;
    *hash = BYTES_FIRST_HASH;
    for (; (size = pread(file, chunk, sizeof chunk, offset)) > 0; offset += size)
        *hash = bytes_hash(*hash, (ProtobufCBinaryData){(size_t)size, chunk});
    return ftruncate(file, 0) == 0 && size == 0 && offset > 0;
}

static gdb_callback dumped;

static void weigh_next(struct shard *shard) {
    LIST_EACH (question, &shard->weighings, struct question, in_shard) {
        if (may_ask(question)) {
            char *numbers = find_numbers(question);
            question_type(question, dumped,
                          must_format("dump binary value /proc/%d/fd/%d %s", getpid(),
                                      shard->scales, numbers));
            free(numbers);
            return;
        }
        list_leave(&question->in_shard);
        close_with_hash(question, 0, false);
    }
}

static void dumped(void *context, const struct reply *reply) {
    struct question *question = context;
    struct shard *shard = question->member->shard;
    uint64_t hash;
    list_leave(&question->in_shard);
    if (hash_file(shard->scales, &hash) && !reply->error)
        close_with_hash(question, hash, true);
    else
        print_whole(question);
    weigh_next(shard);
}

/* The x87's numbers have bytes that mean nothing. A structure, which gdb describes in several
 * lines, may have those too, or only point to what its pretty-printer shows. */
static bool is_just_its_bytes(const char *type) {
    static const char *const signs[] = {"long double", "_Float64x", "__float80", "kind=10", "\n"};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(type, signs[i]))
            return false;
    return true;
}

static void typed(void *context, const struct reply *reply) {
    struct question *question = context;
    struct shard *shard = question->member->shard;
    if (shard->scales < 0)
        shard->scales = memfd_create("value", MFD_CLOEXEC);
    if (reply->error || shard->scales < 0 || !is_just_its_bytes(reply->output)) {
        print_whole(question);
        return;
    }
    list_append(&shard->weighings, &question->in_shard);
    if (shard->weighings.count == 1)
        weigh_next(shard);
}

void rest_close(struct question *question, const char *printed) {
    question->shown = value_without_referents(printed);
    if (!question->errand->order->reach || !value_is_abridged(question->shown)) {
        question_answer(question, SAYING(VALUE, question->shown));
        return;
    }
    char *numbers = may_ask(question) ? find_numbers(question) : NULL;
    if (numbers)
        question_type(question, typed, must_format("ptype %s", numbers));
    else
        print_whole(question);
    free(numbers);
}
