/* The whole coordinator, with its real store, behind a make-believe socket. Two clients and two
 * agents send it any messages that the schema allows, connect and vanish; sometimes a commit fails.
 * Whatever they do, it survives, sends only sound messages, and can restart from what it stored.
 * Links: coordinator_server */
#include "fuzz.h"

#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "coordinator/arena.h"
#include "coordinator/session.h"
#include "proto/model/codec.h"

static struct server server;
static struct peer peers[4]; /* a peer's role is its position modulo 2 */
static struct choices *input;
static uint64_t connections;

/* ---- Messages. Numbers are mostly small, so that they often name something that exists. */

static uint64_t choose_number(void) {
    static const uint64_t edges[] = {UINT64_MAX, INT64_MAX, UINT32_MAX, 16 * KIB, 127, 20000};
    uint8_t choice = choose(input);
    return choice < 240 ? choice % 4 : edges[choice % COUNT_OF(edges)];
}

static void *choose_message(struct arena *arena, const ProtobufCMessageDescriptor *type);

static ProtobufCBinaryData choose_bytes(struct arena *arena, const char *name) {
    static uint8_t filler[20000];
    bool is_spec = strcmp(name, "spec") == 0;
    if (is_spec || strcmp(name, "records") == 0) {
        struct buffer packed = {0};
        MUST(codec_pack(
            choose_message(arena, is_spec ? &wire__spec__descriptor : &wire__record__descriptor),
            &packed));
        return arena_adopt(arena, &packed);
    }
    if (strcmp(name, "arguments") == 0)
        return (ProtobufCBinaryData){sizeof "true", (uint8_t *)"true"};
    uint64_t size = choose_number();
    return (ProtobufCBinaryData){MIN(size, sizeof filler), filler};
}

static size_t value_size(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_MESSAGE:
    case PROTOBUF_C_TYPE_STRING:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

static void choose_value(struct arena *arena, const ProtobufCFieldDescriptor *field, void *value) {
    static const char *const names[] = {"a1", "a3", "", "no/such"};
    const ProtobufCEnumDescriptor *range = field->descriptor;
    if (field->type == PROTOBUF_C_TYPE_MESSAGE)
        *(void **)value = choose_message(arena, field->descriptor);
    else if (field->type == PROTOBUF_C_TYPE_BYTES)
        *(ProtobufCBinaryData *)value = choose_bytes(arena, field->name);
    else if (field->type == PROTOBUF_C_TYPE_STRING)
        *(const char **)value =
            strcmp(field->name, "directory") == 0 ? "/" : names[choose(input) % COUNT_OF(names)];
    else if (field->type == PROTOBUF_C_TYPE_ENUM)
        *(int *)value = range->values[choose(input) % range->n_values].value;
    else if (field->type == PROTOBUF_C_TYPE_BOOL)
        *(int *)value = choose(input) % 2;
    else if (value_size(field) == sizeof(uint64_t))
        *(uint64_t *)value = choose_number();
    else
        *(uint32_t *)value = (uint32_t)choose_number();
}

static void choose_field(struct arena *arena, const ProtobufCFieldDescriptor *field,
                         char *message) {
    void *value = message + field->offset;
    void *quantifier = message + field->quantifier_offset;
    if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        size_t count = *(size_t *)quantifier = choose(input) % 3;
        char *values = *(void **)value = arena_allocate(arena, 1 + count * value_size(field));
        for (size_t i = 0; i < count; i++)
            choose_value(arena, field, values + i * value_size(field));
    } else if (field->label == PROTOBUF_C_LABEL_REQUIRED || choose(input) % 4 != 3) {
        if (field->quantifier_offset)
            *(uint32_t *)quantifier = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ? field->id : 1;
        choose_value(arena, field, value);
    }
}

/* The members of a oneof come last in this schema. */
static void *choose_message(struct arena *arena, const ProtobufCMessageDescriptor *type) {
    char *message = arena_allocate(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    unsigned position = 0;
    for (;
         position < type->n_fields && !(type->fields[position].flags & PROTOBUF_C_FIELD_FLAG_ONEOF);
         position++)
        choose_field(arena, &type->fields[position], message);
    if (position < type->n_fields)
        choose_field(arena, &type->fields[position + choose(input) % (type->n_fields - position)],
                     message);
    return message;
}

/* ---- Peers */

static void reconnect(size_t position) {
    struct peer *peer = &peers[position];
    enum role role = position % 2;
    session_handlers.gone(&server, peer);
    *peer = (struct peer){.id = ++connections};
    memcpy(peer->key, server.identity.peers[role].public, sizeof peer->key);

    struct arena arena = {0};
    Wire__Hello hello = WIRE__HELLO__INIT;
    hello.version = WIRE_VERSION;
    hello.farm = server.identity.farm;
    if (role == ROLE_AGENT) {
        hello.agent = choose_message(&arena, &wire__agent_hello__descriptor);
        hello.agent->slots = 1 + hello.agent->slots % 4;
        hello.agent->incarnation += position;
        hello.agent->connection = connections;
    }
    session_handlers.message(&server, peer, &ENVELOPE(HELLO, hello, &hello));
    arena_free(&arena);
}

static void submit(struct peer *peer, struct arena *arena) {
    Wire__Request *request = choose_message(arena, &wire__request__descriptor);
    Wire__IdSet ids = WIRE__ID_SET__INIT;
    ids.step = 1;
    ids.bounds = (uint32_t[]){0, choose(input) % 8};
    ids.n_bounds = 2;
    request->body_case = WIRE__REQUEST__BODY_SUBMIT;
    request->submit = choose_message(arena, &wire__submit__descriptor);
    request->submit->ids = &ids;
    request->token = (ProtobufCBinaryData){1, &(uint8_t){choose(input)}};
    session_handlers.message(&server, peer, &ENVELOPE(REQUEST, request, request));
}

static void act(void) {
    size_t position = choose(input) % COUNT_OF(peers);
    struct peer *peer = &peers[position];
    struct arena arena = {0};
    uint8_t action = choose(input) % 32;
    if (!peer->owner || action == 0)
        reconnect(position);
    else if (action == 1)
        store_fail(server.store, &(struct error){ERROR_STORAGE, "the disk has failed"});
    else if (action < 6)
        submit(peer, &arena);
    else if (action < 12)
        session_handlers.message(&server, peer,
                                 choose_message(&arena, &wire__envelope__descriptor));
    else if (action < 16)
        session_handlers.message(
            &server, peer, &ENVELOPE(OPEN, open, choose_message(&arena, &wire__open__descriptor)));
    else if (position % 2 == ROLE_AGENT)
        session_handlers.message(
            &server, peer,
            &ENVELOPE(REPORT, report, choose_message(&arena, &wire__report__descriptor)));
    else
        session_handlers.message(
            &server, peer,
            &ENVELOPE(REQUEST, request, choose_message(&arena, &wire__request__descriptor)));
    arena_free(&arena);
}

/* ---- In place of router.c */

struct router *router_new(UNUSED uv_loop_t *loop, UNUSED const struct keypair *keys,
                          UNUSED const struct router_handlers *handlers, void *context,
                          UNUSED struct error *error) {
    return context;
}

void router_close(UNUSED struct router *router) {
}

bool router_bind(UNUSED struct router *router, UNUSED const struct address *address) {
    return true;
}

void router_receive(UNUSED struct router *router) {
    if (input->size == 0)
        server_stop(&server);
    server.stop_by = server.stop_by == NEVER ? NEVER : 0;
    server.next_retry = choose(input) % 2 ? 0 : server.next_retry;
    for (int count = 1 + choose(input) % 3; count > 0 && input->size > 0; count--)
        act();
}

int64_t router_wake(UNUSED struct router *router) {
    return 0;
}

struct peer *router_find(UNUSED const struct router *router, uint64_t id) {
    for (size_t i = 0; i < COUNT_OF(peers); i++)
        if (id && peers[i].id == id)
            return &peers[i];
    return NULL;
}

void router_send(UNUSED struct router *router, UNUSED const struct peer *peer,
                 const Wire__Envelope *message) {
    assert(protobuf_c_message_check(&message->base));
    assert(wire__envelope__get_packed_size(message) <= LIMIT_MESSAGE);
}

void router_probe(UNUSED struct router *router, UNUSED struct peer *peer) {
}

void router_flush(UNUSED struct router *router) {
}

void router_discard(UNUSED struct router *router) {
}

static void serve(struct tenancy *tenancy) {
    uv_loop_t loop;
    uv_loop_init(&loop);
    memset(peers, 0, sizeof peers);
    bool started = server_start(&server, &loop, tenancy, &(struct error){0});
    assert(started && !server.trouble.code);
    uv_run(&loop, UV_RUN_DEFAULT);
    server_free(&server);
    uv_loop_close(&loop);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct settings settings = {.folder = "/dev/shm/halter-fuzz-XXXXXX",
                                .lease = MINUTE,
                                .agent_words = (const char *[]){NULL}};
    struct tenancy tenancy = {.settings = &settings, .locks = -1, .starter = -1};
    MUST(mkdtemp(settings.folder));
    log_set_level("error", NULL);
    input = &(struct choices){bytes, size};
    serve(&tenancy);
    input->size = 0;
    serve(&tenancy);
    file_remove_tree(settings.folder);
    return 0;
}
