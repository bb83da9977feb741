/* libotf2 tells of every failure through one callback, so results are not checked one by one. */
#include "client/analysis/export/otf2.h"

#include <stdlib.h>

#include "client/analysis/export/deeds.h"
#include "client/analysis/export/walk.h"
#include "common/macros.h"
#include "common/memory.h"

struct member {
    uint32_t rank;
    uint32_t place; /* its rank within the communicator */
};

struct export {
    const struct timeline *timeline;
    struct deeds deeds;
    struct member **members;       /* by communicator, in order of rank; NULL until wanted */
    OTF2_CollectiveOp *operations; /* by function */
    OTF2_AttributeList *attributes;
    OTF2_EvtWriter *writer;
    struct error failure;
};

static OTF2_ErrorCode on_failure(void *context, UNUSED const char *file, UNUSED uint64_t line,
                                 UNUSED const char *function, OTF2_ErrorCode code,
                                 UNUSED const char *format, UNUSED va_list arguments) {
    struct export *export = context;
    if (code > OTF2_SUCCESS && !export->failure.code)
        fail(&export->failure, ERROR_SYSTEM, "%s", OTF2_Error_GetDescription(code));
    return code;
}

static OTF2_FlushType on_full(UNUSED void *context, UNUSED OTF2_FileType type,
                              UNUSED OTF2_LocationRef location, UNUSED void *caller,
                              UNUSED bool is_final) {
    return OTF2_FLUSH;
}

/* With one chunk to a buffer, the library writes each out as it fills. */
static void *lend_chunk(UNUSED void *context, UNUSED OTF2_FileType type,
                        UNUSED OTF2_LocationRef location, void **chunk, uint64_t size) {
    return *chunk ? NULL : (*chunk = must_allocate(1, size));
}

static void take_chunk_back(UNUSED void *context, UNUSED OTF2_FileType type,
                            UNUSED OTF2_LocationRef location, void **chunk, UNUSED bool is_final) {
    free(*chunk);
    *chunk = NULL;
}

static int compare_members(const void *left, const void *right) {
    uint32_t a = ((const struct member *)left)->rank;
    uint32_t b = ((const struct member *)right)->rank;
    return ASCENDING(a, b);
}

/* Makes the peer a rank within the communicator. One that is not there, as on the far side of an
 * intercommunicator, is found in that of all ranks. */
static void localize(struct export *export, struct deed *deed) {
    if (deed->peer == TIMELINE_ANY)
        return;
    const struct timeline_communicator *group =
        &export->timeline->communicators[deed->communicator];
    struct member **members = &export->members[deed->communicator];
    if (!*members) {
        *members = must_allocate((size_t)group->size + 1, sizeof **members);
        for (uint32_t i = 0; i < group->size; i++)
            (*members)[i] = (struct member){group->ranks ? group->ranks[i] : i, i};
        qsort(*members, group->size, sizeof **members, compare_members);
    }
    const struct member *found = bsearch(&(struct member){.rank = (uint32_t)deed->peer}, *members,
                                         group->size, sizeof **members, compare_members);
    if (found)
        deed->peer = (int32_t)found->place;
    else
        deed->communicator = export->timeline->communicator_count;
}

static uint32_t function_of(const struct timeline *timeline, uint32_t call) {
    return timeline->sites[timeline->calls[call].site].function;
}

static void begin_deed(struct export *export, uint64_t time, struct deed deed) {
    OTF2_EvtWriter *writer = export->writer;
    if (deed.operation == OPERATION_SEND) {
        localize(export, &deed);
        if (deed.ends)
            OTF2_EvtWriter_MpiSend(writer, NULL, time, (uint32_t)deed.peer, deed.communicator,
                                   (uint32_t)deed.tag, deed.bytes);
        else
            OTF2_EvtWriter_MpiIsend(writer, NULL, time, (uint32_t)deed.peer, deed.communicator,
                                    (uint32_t)deed.tag, deed.bytes, deed.request);
    } else if (deed.operation == OPERATION_RECEIVE) {
        if (!deed.ends)
            OTF2_EvtWriter_MpiIrecvRequest(writer, NULL, time, deed.request);
    } else if (deed.ends) {
        OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, time);
    } else {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, time, deed.request);
    }
}

static void end_collective(struct export *export, uint64_t time, struct deed deed) {
    OTF2_CollectiveOp operation = export->operations[function_of(export->timeline, deed.call)];
    uint32_t root = deed.peer == TIMELINE_ANY ? OTF2_COLLECTIVE_ROOT_NONE : (uint32_t)deed.peer;
    if (deed.begins)
        OTF2_EvtWriter_MpiCollectiveEnd(export->writer, NULL, time, operation, deed.communicator,
                                        root, deed.bytes, 0);
    else
        OTF2_EvtWriter_NonBlockingCollectiveComplete(export->writer, NULL, time, operation,
                                                     deed.communicator, root, deed.bytes, 0,
                                                     deed.request);
}

static void end_deed(struct export *export, uint64_t time, struct deed deed) {
    OTF2_EvtWriter *writer = export->writer;
    if (deed.operation == OPERATION_SEND) {
        if (!deed.begins)
            OTF2_EvtWriter_MpiIsendComplete(writer, NULL, time, deed.request);
        return;
    }
    localize(export, &deed);
    if (deed.operation == OPERATION_COLLECTIVE)
        end_collective(export, time, deed);
    else if (deed.begins)
        OTF2_EvtWriter_MpiRecv(writer, NULL, time, (uint32_t)deed.peer, deed.communicator,
                               (uint32_t)deed.tag, deed.bytes);
    else
        OTF2_EvtWriter_MpiIrecv(writer, NULL, time, (uint32_t)deed.peer, deed.communicator,
                                (uint32_t)deed.tag, deed.bytes, deed.request);
}

static void enter_call(struct export *export, uint64_t time, uint32_t call) {
    uint32_t site = export->timeline->calls[call].site;
    if (export->timeline->sites[site].file)
        OTF2_AttributeList_AddSourceCodeLocationRef(export->attributes, OTF2_SITE_ATTRIBUTE, site);
    OTF2_EvtWriter_Enter(export->writer, export->attributes, time,
                         function_of(export->timeline, call));
    for (size_t i = 0; i < deeds_count(&export->deeds, call); i++) {
        struct deed deed = deeds_get(&export->deeds, call, i);
        if (deed.begins)
            begin_deed(export, time, deed);
    }
}

/* A call that never returned is left all the same, since tools want their stacks to balance. */
static void leave_call(struct export *export, uint64_t time, uint32_t call) {
    for (size_t i = 0; i < deeds_count(&export->deeds, call); i++) {
        struct deed deed = deeds_get(&export->deeds, call, i);
        bool is_open = deed.operation == OPERATION_COLLECTIVE && deed.begins;
        if (deed.ends && (!export->deeds.is_unfinished[call] || is_open))
            end_deed(export, time, deed);
    }
    OTF2_EvtWriter_Leave(export->writer, NULL, time, function_of(export->timeline, call));
}

/* Returns the time at which it ends. */
static int64_t write_lane(struct export *export, uint32_t lane) {
    uint32_t first_phase = export->timeline->function_count;
    struct walk walk = walk_start(export->timeline, lane);
    for (; walk.step != STEP_END; walk_on(&walk)) {
        uint64_t time = (uint64_t)walk.time;
        if (export->failure.code)
            continue;
        if (walk.step == STEP_ENTER_CALL)
            enter_call(export, time, walk.item);
        else if (walk.step == STEP_LEAVE_CALL)
            leave_call(export, time, walk.item);
        else if (walk.step == STEP_ENTER_PHASE)
            OTF2_EvtWriter_Enter(export->writer, NULL, time, first_phase + walk.item);
        else
            OTF2_EvtWriter_Leave(export->writer, NULL, time, first_phase + walk.item);
    }
    return walk.time;
}

static void write_archive(struct export *export, OTF2_Archive *archive) {
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = on_full};
    static const OTF2_MemoryCallbacks lending = {lend_chunk, take_chunk_back};
    const struct timeline *timeline = export->timeline;
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &lending, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_SetCreator(archive, "Halter");
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    uint64_t *counts = must_allocate((size_t)timeline->lane_count + 1, sizeof *counts);
    int64_t end = timeline->duration;
    for (uint32_t lane = 0; lane < timeline->lane_count && !export->failure.code; lane++) {
        export->writer = OTF2_Archive_GetEvtWriter(archive, lane);
        int64_t last = write_lane(export, lane);
        end = MAX(end, last);
        OTF2_EvtWriter_GetNumberOfEvents(export->writer, &counts[lane]);
        OTF2_Archive_CloseEvtWriter(archive, export->writer);
        /* Readers want these files, even empty. */
        OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, lane));
    }
    OTF2_Archive_CloseDefFiles(archive);
    OTF2_Archive_CloseEvtFiles(archive);
    if (!export->failure.code)
        otf2_define(OTF2_Archive_GetGlobalDefWriter(archive), timeline, counts, end);
    free(counts);
}

static bool write_otf2(const struct export_request *request, struct error *error) {
    const struct timeline *timeline = request->analysis->timeline;
    struct export export = {.timeline = timeline};
    if (!deeds_init(&export.deeds, request->analysis, "OTF2", error))
        return false;
    export.members =
        (struct member **)must_allocate((size_t)timeline->communicator_count + 1, sizeof(void *));
    export.operations =
        must_allocate((size_t)timeline->function_count + 1, sizeof *export.operations);
    for (uint32_t i = 0; i < timeline->function_count; i++)
        export.operations[i] = otf2_collective(timeline->functions[i].name).operation;
    MUST((export.attributes = OTF2_AttributeList_New()));

    OTF2_Error_RegisterCallback(on_failure, &export);
    uint64_t definitions_chunk = OTF2_CHUNK_SIZE_MIN + 10 * (uint64_t)timeline->rank_count;
    OTF2_Archive *archive =
        OTF2_Archive_Open(request->path, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          definitions_chunk, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    if (archive)
        write_archive(&export, archive);
    OTF2_Archive_Close(archive);
    OTF2_Error_RegisterCallback(NULL, NULL);

    OTF2_AttributeList_Delete(export.attributes);
    for (uint32_t i = 0; i < timeline->communicator_count; i++)
        free(export.members[i]);
    free((void *)export.members);
    free(export.operations);
    deeds_free(&export.deeds);
    return (archive && !export.failure.code) ||
           fail(error, ERROR_SYSTEM, "cannot write the OTF2 archive: %s", export.failure.message);
}

const struct format format_otf2 = {
    .name = "otf2", .parts = ANALYSIS_TRACE, .is_folder = true, .write = write_otf2};
