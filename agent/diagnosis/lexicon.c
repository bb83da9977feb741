#include "agent/diagnosis/lexicon.h"

#include <stdlib.h>

#include "agent/task.h"
#include "common/memory.h"
#include "proto/model/bytes.h"
#include "proto/model/cause.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"
#include "proto/profile/glossary.h"

#define STREAM_LIMIT (16 * MIB)

enum {
    MOST_ADDRESSES = 1 << 17,
    /* So that a crash is never kept waiting for long, nor the symbolizer taken to have hung. */
    BATCH = 256,
};

struct lexicon {
    struct task *task;
    struct numbering seen;
    struct buffer batches; /* Wire__Diagnosis *, waiting for their turn */
    struct naming naming;
    struct glossary glossary;
    bool is_full;
};

static void on_named(struct naming *naming) {
    struct lexicon *lexicon = CONTAINER_OF(naming, struct lexicon, naming);
    struct outflow *outflow = &lexicon->task->outflows[WIRE__CHANNEL__NAMES];
    if (outflow->size >= STREAM_LIMIT || lexicon->seen.count == MOST_ADDRESSES) {
        lexicon->is_full = true;
        diagnosis_add_note(naming->diagnosis, "there are too many addresses to name them all");
    }
    struct buffer record = {0};
    glossary_add(&lexicon->glossary, naming->diagnosis, &record);
    outflow_append(outflow, &record);
    buffer_free(&record);
    naming_clear(naming, lexicon->task->agent);
    task_advance(lexicon->task);
}

static Wire__Diagnosis *open_batch(struct lexicon *lexicon) {
    size_t count = BUFFER_COUNT(&lexicon->batches, Wire__Diagnosis *);
    Wire__Diagnosis *batch =
        count ? BUFFER_ITEMS(&lexicon->batches, Wire__Diagnosis *)[count - 1] : NULL;
    if (!batch || batch->stacks[0]->n_frames == BATCH) {
        batch = diagnosis_new(WIRE__DIAGNOSIS__KIND__SAMPLE);
        diagnosis_add_stack(batch, WIRE__STACK__ROLE__THREAD);
        CHRONICLE_PUSH(&lexicon->batches, Wire__Diagnosis *, batch);
    }
    return batch;
}

void lexicon_add(struct task *task, const char *path, const void *build_id, size_t build_id_size,
                 uint64_t address) {
    if (!task->lexicon) {
        task->lexicon = NEW(struct lexicon);
        *task->lexicon =
            (struct lexicon){.task = task, .naming = {.done = on_named, .skims_runtimes = true}};
    }
    struct lexicon *lexicon = task->lexicon;
    ProtobufCBinaryData id = {build_id_size, (uint8_t *)build_id};
    uint64_t key = bytes_hash_number(glossary_module_key(bytes_of_text(path), id), address);
    if (lexicon->is_full || lexicon->seen.count == MOST_ADDRESSES ||
        numbering_find(&lexicon->seen, key))
        return;
    numbering_add(&lexicon->seen, key);
    Wire__Diagnosis *batch = open_batch(lexicon);
    uint32_t module = diagnosis_add_module(batch, path, build_id, build_id_size);
    diagnosis_add_frame(batch->stacks[0], module, address);
}

void lexicon_add_all(struct task *task, const Wire__Diagnosis *sites) {
    for (size_t i = 0; sites && i < sites->n_stacks; i++) {
        for (size_t j = 0; j < sites->stacks[i]->n_frames; j++) {
            const Wire__Frame *frame = sites->stacks[i]->frames[j];
            const Wire__Module *module = cause_module(sites, frame);
            char *path = must_format("%.*s", BYTES_TEXT(module->path));
            lexicon_add(task, path, module->build_id.data, module->build_id.len, frame->address);
            free(path);
        }
    }
}

static Wire__Diagnosis *take_batch(struct lexicon *lexicon) {
    Wire__Diagnosis *batch = NULL;
    buffer_take(&lexicon->batches, (void *)&batch, sizeof(Wire__Diagnosis *));
    return batch;
}

bool lexicon_advance(struct task *task) {
    struct lexicon *lexicon = task->lexicon;
    if (!lexicon)
        return true;
    while (!naming_is_pending(&lexicon->naming) && lexicon->batches.size > 0) {
        Wire__Diagnosis *batch = take_batch(lexicon);
        if (task->outflows[WIRE__CHANNEL__NAMES].size < STREAM_LIMIT || !lexicon->is_full)
            naming_start(&lexicon->naming, task->agent, batch);
        codec_free(batch);
    }
    return !naming_is_pending(&lexicon->naming);
}

void lexicon_free(struct task *task) {
    struct lexicon *lexicon = task->lexicon;
    if (!lexicon)
        return;
    naming_clear(&lexicon->naming, task->agent);
    while (lexicon->batches.size > 0)
        codec_free(take_batch(lexicon));
    buffer_free(&lexicon->batches);
    numbering_free(&lexicon->seen);
    glossary_free(&lexicon->glossary);
    free(lexicon);
}
