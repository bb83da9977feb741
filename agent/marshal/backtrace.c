#include "agent/marshal/backtrace.h"

#include <stdlib.h>
#include <string.h>

#include "agent/keeper/procfs.h"
#include "agent/marshal/place.h"
#include "common/memory.h"
#include "proto/model/bytes.h"

struct backtrace_level {
    const struct mi_value *listed;
    Wire__Frame frame;
    Wire__Module module;
};

static void read_level(struct backtrace *backtrace, const struct mi_value *listed) {
    size_t number = backtrace->stack.n_frames++;
    struct backtrace_level *level = &backtrace->levels[number];
    *level = (struct backtrace_level){listed, WIRE__FRAME__INIT, WIRE__MODULE__INIT};
    backtrace->stack.frames[number] = &level->frame;
    level->frame.function = bytes_of_text(place_function(listed));
    level->frame.file = bytes_of_text(mi_text(listed, "fullname") ?: "");
    level->frame.line = (uint32_t)mi_number(listed, "line");
    uint64_t address = mi_number(listed, "addr");
    const struct mapping *mapping = maps_find(&backtrace->maps, address, PROT_EXEC);
    if (!mapping || !*mapping->path)
        return;
    level->module.path = bytes_of_text(mapping->path);
    level->frame.address = address - mapping->start + mapping->offset;
    level->frame.has_module = true;
    level->frame.module = (uint32_t)backtrace->diagnosis.n_modules;
    backtrace->diagnosis.modules[backtrace->diagnosis.n_modules++] = &level->module;
}

void backtrace_read(struct backtrace *backtrace, const struct mi_value *frames, pid_t pid) {
    size_t count = 0;
    MI_EACH (frame, frames)
        count++;
    *backtrace = (struct backtrace){.diagnosis = WIRE__DIAGNOSIS__INIT,
                                    .stack = WIRE__STACK__INIT,
                                    .levels = must_allocate(count, sizeof *backtrace->levels)};
    backtrace->diagnosis.modules = (Wire__Module **)must_allocate(count, sizeof(void *));
    backtrace->stack.frames = (Wire__Frame **)must_allocate(count, sizeof(void *));
    backtrace->stack.truncated = count >= BACKTRACE_FRAMES;
    if (procfs_read(pid, "comm", &backtrace->name) && backtrace->name.size > 0)
        backtrace->stack.program =
            (ProtobufCBinaryData){backtrace->name.size - 1, backtrace->name.data};
    maps_read(&backtrace->maps, pid, false);
    MI_EACH (frame, frames)
        read_level(backtrace, frame);
    outline_draw(&backtrace->outline, &backtrace->diagnosis, &backtrace->stack, OUTLINE_OUTWARDS);
}

const struct mi_value *backtrace_find_own(const struct backtrace *backtrace, unsigned *level) {
    for (unsigned i = *level; i < backtrace->outline.count; i++) {
        if (backtrace->outline.kinds[i] == OUTLINE_PROGRAM && backtrace->levels[i].frame.line) {
            *level = i;
            return backtrace->levels[i].listed;
        }
    }
    return NULL;
}

Group__Place *backtrace_place_own(const struct backtrace *backtrace, unsigned level) {
    const struct mi_value *frame = backtrace->levels[level].listed;
    uint32_t line = backtrace->levels[level].frame.line;
    uint32_t turns = 0;
    bool is_own = false;
    for (unsigned i = 0; line && i <= level; i++) {
        if (backtrace->levels[i].frame.line == line &&
            strcmp(place_function(backtrace->levels[i].listed), place_function(frame)) == 0) {
            is_own |= backtrace->outline.kinds[i] == OUTLINE_PROGRAM;
            turns++;
        }
    }
    if (!is_own)
        return NULL;
    Group__Place *place = place_new(frame, false);
    place->has_turn = turns > 1;
    place->turn = turns - 1;
    return place;
}

void backtrace_free(struct backtrace *backtrace) {
    free((void *)backtrace->diagnosis.modules);
    free((void *)backtrace->stack.frames);
    free(backtrace->levels);
    maps_free(&backtrace->maps);
    buffer_free(&backtrace->name);
}
