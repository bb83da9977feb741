#include "proto/model/codec.h"

#include <errno.h>
#include <stdlib.h>

#include "common/macros.h"

#define PAGE_BYTES (32 * KIB)

/* An Envelope can have thousands of parts, so they are cut from a few pages, and go together. Any
 * other message has a block for each part, which its owner may replace. */
struct page {
    struct page *previous;
    size_t left;
    max_align_t room[];
};

struct paged_envelope {
    Wire__Envelope envelope;
    struct page *pages;
};

struct budget {
    size_t left;
    bool out_of_memory;
    size_t page_size; /* 0 for separate blocks */
    struct page *pages;
};

static void *cut(struct budget *budget, size_t size) {
    struct page *page = budget->pages;
    size = roundup(size, _Alignof(max_align_t));
    if (!page || page->left < size) {
        size_t room = size > budget->page_size / 4 ? size : budget->page_size;
        if (!(page = malloc(sizeof *page + room)))
            return NULL;
        /* One that a large part fills goes behind the one that is in use. */
        struct page **place =
            budget->pages && room == size ? &budget->pages->previous : &budget->pages;
        *page = (struct page){.previous = *place, .left = room};
        *place = page;
    }
    page->left -= size;
    return (char *)page->room + page->left;
}

static void free_pages(struct page *page) {
    for (struct page *previous; page; page = previous) {
        previous = page->previous;
        free(page);
    }
}

static void *allocate(void *context, size_t size) {
    struct budget *budget = context;
    if (size > budget->left)
        return NULL;
    budget->left -= size;
    void *memory = budget->page_size ? cut(budget, MAX(size, 1)) : malloc(MAX(size, 1));
    budget->out_of_memory |= !memory;
    return memory;
}

static void release(void *budget, void *memory) {
    if (!((struct budget *)budget)->page_size)
        free(memory);
}

static size_t value_count(const char *message, const ProtobufCFieldDescriptor *field) {
    const void *quantifier = message + field->quantifier_offset;
    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF)
        return *(const uint32_t *)quantifier == field->id;
    return field->label == PROTOBUF_C_LABEL_REPEATED ? *(const size_t *)quantifier : 1;
}

/* Enums index tables all over the code, and protobuf-c lets any number through. */
static bool enums_are_known(const ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (unsigned position = 0; position < type->n_fields; position++) {
        const ProtobufCFieldDescriptor *field = &type->fields[position];
        if (field->type != PROTOBUF_C_TYPE_ENUM && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        const void *values = (const char *)message + field->offset;
        if (field->label == PROTOBUF_C_LABEL_REPEATED)
            values = *(void *const *)values;
        for (size_t i = value_count((const char *)message, field); i-- > 0;) {
            if (field->type == PROTOBUF_C_TYPE_ENUM) {
                if (!protobuf_c_enum_descriptor_get_value(field->descriptor, ((int *)values)[i]))
                    return false;
            } else {
                const ProtobufCMessage *inner = ((ProtobufCMessage *const *)values)[i];
                if (inner && !enums_are_known(inner))
                    return false;
            }
        }
    }
    return true;
}

static void *bind_pages(const Wire__Envelope *envelope, struct budget *budget) {
    struct paged_envelope *paged = malloc(sizeof *paged);
    budget->out_of_memory |= !paged;
    if (paged)
        *paged = (struct paged_envelope){*envelope, budget->pages};
    return paged;
}

void *codec_unpack(const ProtobufCMessageDescriptor *type, const void *bytes, size_t size) {
    struct budget budget = {.left = MIN(64 * KIB + 24 * size, 128 * MIB)};
    if (type == &wire__envelope__descriptor)
        budget.page_size = MIN(roundup(KIB + 4 * size, KIB), PAGE_BYTES);
    ProtobufCAllocator allocator = {allocate, release, &budget};
    void *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    void *result = message && enums_are_known(message) ? message : NULL;
    if (result && budget.page_size)
        result = bind_pages(message, &budget);
    if (result)
        return result;
    protobuf_c_message_free_unpacked(message, &allocator);
    free_pages(budget.pages);
    errno = budget.out_of_memory ? ENOMEM : EBADMSG;
    return NULL;
}

void codec_free(void *message) {
    if (message && ((ProtobufCMessage *)message)->descriptor == &wire__envelope__descriptor) {
        free_pages(((struct paged_envelope *)message)->pages);
        free(message);
    } else {
        protobuf_c_message_free_unpacked(message, NULL);
    }
}

bool codec_pack(const void *message, struct buffer *bytes) {
    uint8_t *room = buffer_reserve(bytes, protobuf_c_message_get_packed_size(message));
    if (room)
        bytes->size += protobuf_c_message_pack(message, room);
    return room != NULL;
}

void *codec_copy(const void *message) {
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)message)->descriptor;
    struct buffer packed = {0};
    void *copy = codec_pack(message, &packed) ? codec_unpack(type, packed.data, packed.size) : NULL;
    buffer_free(&packed);
    return copy;
}

Wire__Failure codec_failure(const struct error *error) {
    Wire__Failure failure = WIRE__FAILURE__INIT;
    failure.code = error->code;
    failure.message = (char *)error->message;
    return failure;
}

bool codec_fail(struct error *error, const Wire__Failure *failure) {
    bool known = failure->code < ERROR_NONE && failure->code >= ERROR_PROTOCOL;
    return fail(error, known ? failure->code : ERROR_PROTOCOL, "%s", failure->message);
}
