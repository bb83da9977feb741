#include "agent/marshal/stride.h"

#include <inttypes.h>
#include <string.h>
#include <sys/uio.h>

#include "agent/marshal/listing.h"
#include "agent/marshal/shard.h"
#include "common/memory.h"
#include "common/packet.h"
#include "proto/model/bytes.h"

enum {
    CROWD = 4,
    LONGEST_LINE = 256, /* in bytes of code */
    STOPS_OF_UNTIL = 5, /* which takes as long as this many */
    OLDEST_GDB = 13,    /* before it, `until` runs on from a longjmp or a throw to its own frame */
};

/* It lasts as long as the marshal. */
struct survey {
    uint64_t key; /* of the code and its place, so that it holds wherever that is loaded */
    uint64_t line;
    unsigned visitors;
    bool may_stride;
    uint64_t size; /* of the rest of the line */

    /* While it is being made, of one task. */
    struct gdb *gdb;
    unsigned thread;
    uint64_t address;
    bool is_gdb_fit;
    bool is_unoptimized;
    uint64_t function; /* a hash of its name */
};

static void dated(void *context, const struct reply *reply) {
    struct survey *survey = context;
    survey->is_gdb_fit = mi_number(reply->results, "value") >= OLDEST_GDB;
}

static void described(void *context, const struct reply *reply) {
    struct survey *survey = context;
    survey->is_unoptimized = listing_is_unoptimized(reply->output);
}

/* `next` would not stop inside an inlined call. Only a breakpoint says whose code an address is. */
static void probed(void *context, const struct reply *reply) {
    struct survey *survey = context;
    const struct mi_value *probe = mi_find(reply->results, "bkpt");
    if (!probe)
        return;
    gdb_ask(survey->gdb, NULL, NULL, "-break-delete %" PRIu64, mi_number(probe, "number"));
    uint64_t function = bytes_hash(BYTES_FIRST_HASH, bytes_of_text(mi_text(probe, "func") ?: ""));
    survey->may_stride = mi_text(probe, "func") && function == survey->function;
    survey->function = function;
}

static void disassembled(void *context, const struct reply *reply) {
    struct survey *survey = context;
    struct stretch stretch =
        listing_measure_line(mi_find(reply->results, "asm_insns"), survey->line);
    survey->size = stretch.size;
    if (!survey->is_gdb_fit || !survey->is_unoptimized || stretch.size == 0 ||
        stretch.stops <= STOPS_OF_UNTIL)
        return;
    for (uint64_t offset = 0; offset <= stretch.size; offset += stretch.size)
        gdb_ask(survey->gdb, probed, survey, "-break-insert --thread %u -d *%#" PRIx64,
                survey->thread, survey->address + offset);
}

static struct survey *obtain(struct member *member, const struct mi_value *frame) {
    uint8_t code[LONGEST_LINE];
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's. */
    struct iovec there = {(void *)mi_number(frame, "addr"), sizeof code};
    ssize_t size =
        process_vm_readv(member->pid, &(struct iovec){code, sizeof code}, 1, &there, 1, 0);
    if (size <= 0)
        return NULL;
    uint64_t line = mi_number(frame, "line");
    uint64_t key = bytes_hash(BYTES_FIRST_HASH, (ProtobufCBinaryData){(size_t)size, code});
    key = bytes_hash_number(bytes_hash(key, bytes_of_text(mi_text(frame, "fullname"))), line);
    struct index *surveys = &member->shard->marshal->surveys;
    struct survey *survey = INDEX_FIND(surveys, key, struct survey, key);
    if (!survey) {
        survey = NEW(struct survey);
        *survey = (struct survey){.key = key, .line = line};
        MUST(index_add(surveys, &survey->key));
    }
    return survey;
}

void stride_hear_stop(struct member *member, unsigned thread, const struct mi_value *frame) {
    bool is_known = mi_is(frame, "arch", "i386:x86-64") && mi_text(frame, "fullname");
    struct survey *survey = is_known ? obtain(member, frame) : NULL;
    uint64_t address = mi_number(frame, "addr");
    member->stride = (struct stride){survey, thread, address, false};
    if (!survey || ++survey->visitors != CROWD)
        return;
    struct gdb *gdb = survey->gdb = member_gdb(member);
    survey->thread = thread;
    survey->address = address;
    gdb_ask(gdb, dated, survey, "-data-evaluate-expression --thread %u $_gdb_major", thread);
    gdb_type(gdb, NULL, NULL, thread, 0, "frame");
    gdb_type(gdb, described, survey, thread, 0, "info source");
    gdb_ask(gdb, disassembled, survey,
            "-data-disassemble --thread %u -s %#" PRIx64 " -e %#" PRIx64 " -- 4", thread, address,
            address + LONGEST_LINE);
}

uint64_t stride_begin(struct member *member, const char *command) {
    struct stride stride = member->stride;
    const struct survey *survey = stride.survey;
    bool suits = survey && survey->may_stride && stride.thread == member->thread &&
                 member->frame == 0 && strcmp(command, "next") == 0;
    member->stride.survey = NULL;
    member->stride.is_under_way = suits;
    return suits ? stride.address + survey->size : 0;
}

/* Only a register's name, or a command that is not known, can move a thread. */
void stride_hear_order(struct member *member, const Group__Order *order) {
    bool may_be_any =
        order->kind == GROUP__ORDER__KIND__ASK || order->kind == GROUP__ORDER__KIND__SETTING;
    for (size_t i = 0; i < order->n_commands; i++) {
        struct text command = text_of(order->commands[i]);
        bool only_looks = text_starts(command, "output ") || text_starts(command, "list") ||
                          text_is(command, "frame") || !may_be_any;
        if (!only_looks || strchr(command.at, '$'))
            member->stride.survey = NULL;
    }
}
