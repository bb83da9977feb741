#include "proto/group/answers.h"

#include <stdlib.h>

#include "common/memory.h"
#include "proto/group/parley.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"

static struct answer *obtain(struct answers *answers, const Group__Saying *saying) {
    struct buffer packed = {0};
    MUST(codec_pack(saying, &packed));
    uint64_t key = bytes_hash(BYTES_FIRST_HASH, bytes_in(&packed));
    struct answer *answer;
    while ((answer = INDEX_FIND(&answers->by_key, key, struct answer, key)) &&
           (answer->size != packed.size || strcmp(answer->saying->text, saying->text) != 0))
        key++;
    if (!answer) {
        answer = NEW(struct answer);
        *answer = (struct answer){.key = key, .size = packed.size};
        answer->saying = codec_unpack(&group__saying__descriptor, packed.data, packed.size);
        MUST(answer->saying && index_add(&answers->by_key, &answer->key) &&
             buffer_append(&answers->items, (void *)&answer, sizeof(void *)));
    }
    buffer_free(&packed);
    return answer;
}

void answers_add(struct answers *answers, const Group__Saying *saying, const struct idset *ids) {
    if (!idset_is_empty(ids))
        MUST(idset_unite(&obtain(answers, saying)->ids, ids));
}

void answers_add_one(struct answers *answers, const Group__Saying *saying, uint32_t id) {
    MUST(idset_add(&obtain(answers, saying)->ids, id, id));
}

void answers_send(const struct answers *answers, Group__Bulletin bulletin,
                  struct buffer *outgoing) {
    size_t count = answers_count(answers);
    struct view {
        Group__Answer answer;
        Wire__IdSet ids;
    } *views = must_allocate(count, sizeof *views);
    bulletin.answers = (Group__Answer **)must_allocate(count, sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        const struct answer *answer = answers_items(answers)[i];
        views[i] = (struct view){GROUP__ANSWER__INIT, idset_to_wire(&answer->ids)};
        views[i].answer.saying = answer->saying;
        views[i].answer.ids = &views[i].ids;
        bulletin.answers[bulletin.n_answers++] = &views[i].answer;
    }
    parley_append(outgoing, &bulletin);
    free((void *)bulletin.answers);
    free(views);
}

void answers_free(struct answers *answers) {
    index_clear(&answers->by_key);
    for (size_t i = 0; i < answers_count(answers); i++) {
        struct answer *answer = answers_items(answers)[i];
        codec_free(answer->saying);
        idset_free(&answer->ids);
        free(answer);
    }
    buffer_free(&answers->items);
}
