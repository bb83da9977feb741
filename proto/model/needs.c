#include "proto/model/needs.h"

#include <argz.h>
#include <inttypes.h>
#include <string.h>

#include "common/quantity.h"
#include "proto/model/limits.h"

static const char *next_tag(ProtobufCBinaryData tags, const char *tag) {
    return argz_next((const char *)tags.data, tags.len, tag);
}

struct needs needs_of(const Wire__Needs *job, const Wire__Needs *task) {
    struct needs needs = {.cpus = 1};
    const Wire__Needs *layers[] = {job, task};
    for (size_t i = 0; i < COUNT_OF(layers); i++) {
        const Wire__Needs *layer = layers[i];
        if (!layer)
            continue;
        needs.cpus = layer->has_cpus ? layer->cpus : needs.cpus;
        needs.gpus = layer->has_gpus ? layer->gpus : needs.gpus;
        needs.memory = layer->has_memory ? layer->memory : needs.memory;
        needs.exclusive = layer->has_exclusive ? layer->exclusive : needs.exclusive;
        needs.tags[i] = layer->tags;
    }
    if (job && needs.memory > 0)
        needs.memory = MAX(needs.memory, job->least_memory);
    return needs;
}

bool needs_check_tag(const char *tag, struct error *error) {
    if (strlen(tag) > LIMIT_NAME)
        return fail(error, ERROR_LIMIT, "a tag can have at most %d bytes", LIMIT_NAME);
    for (const unsigned char *byte = (const unsigned char *)tag; *byte; byte++)
        if (*byte <= ' ' || *byte == 0x7f)
            return fail(error, ERROR_INVALID, "a tag cannot have a space or a control character");
    const char *equals = strchr(tag, '=');
    if (!equals || equals == tag || !equals[1])
        return fail(error, ERROR_INVALID, "'%s' is not a tag: write KEY=VALUE, such as disk=ssd",
                    tag);
    return true;
}

bool needs_check_tags(ProtobufCBinaryData tags, struct error *error) {
    if (tags.len > 0 && tags.data[tags.len - 1] != '\0')
        return fail(error, ERROR_PROTOCOL, "a list of tags is malformed");
    size_t count = 0;
    for (const char *tag = NULL; (tag = next_tag(tags, tag));) {
        if (++count > LIMIT_TAGS)
            return fail(error, ERROR_LIMIT, "there can be at most %d tags", LIMIT_TAGS);
        if (!needs_check_tag(tag, error))
            return false;
    }
    return true;
}

bool needs_check(const Wire__Needs *needs, struct error *error) {
    if (!needs)
        return true;
    if (needs->has_cpus && (needs->cpus == 0 || needs->cpus > LIMIT_SLOTS))
        return fail(error, needs->cpus ? ERROR_LIMIT : ERROR_INVALID,
                    "a task takes from 1 to %d cpus, not %" PRIu32, LIMIT_SLOTS, needs->cpus);
    if (needs->gpus > LIMIT_GPUS)
        return fail(error, ERROR_LIMIT, "a task takes at most %d GPUs, not %" PRIu32, LIMIT_GPUS,
                    needs->gpus);
    if (MAX(needs->memory, needs->least_memory) > LIMIT_MEMORY)
        return fail(error, ERROR_LIMIT, "a task takes at most %s of memory",
                    quantity_size(LIMIT_MEMORY).text);
    return needs_check_tags(needs->tags, error);
}

static bool has_tag(ProtobufCBinaryData tags, const char *wanted) {
    for (const char *tag = NULL; (tag = next_tag(tags, tag));)
        if (strcmp(tag, wanted) == 0)
            return true;
    return false;
}

const char *needs_missing_tag(const struct needs *needs, ProtobufCBinaryData offered) {
    for (size_t i = 0; i < COUNT_OF(needs->tags); i++)
        for (const char *tag = NULL; (tag = next_tag(needs->tags[i], tag));)
            if (!has_tag(offered, tag))
                return tag;
    return NULL;
}

/* What goes before the next of the phrases that are `left`. */
static const char *joint(size_t *left) {
    return --*left > 0 ? ", " : " and ";
}

bool needs_describe(const struct needs *needs, struct buffer *text) {
    size_t left = (size_t)(needs->memory > 0) + (needs->gpus > 0) + needs->exclusive;
    for (size_t i = 0; i < COUNT_OF(needs->tags); i++)
        left += argz_count((const char *)needs->tags[i].data, needs->tags[i].len);

    bool done = buffer_format(text, "%" PRIu32 " cpu%s", needs->cpus, plural(needs->cpus));
    if (done && needs->memory > 0)
        done =
            buffer_format(text, "%s%s of memory", joint(&left), quantity_size(needs->memory).text);
    if (done && needs->gpus > 0)
        done = buffer_format(text, "%s%" PRIu32 " GPU%s", joint(&left), needs->gpus,
                             plural(needs->gpus));
    for (size_t i = 0; i < COUNT_OF(needs->tags); i++)
        for (const char *tag = NULL; done && (tag = next_tag(needs->tags[i], tag));)
            done = buffer_format(text, "%sthe tag %s", joint(&left), tag);
    return done && (!needs->exclusive || buffer_format(text, "%san agent to itself", joint(&left)));
}
