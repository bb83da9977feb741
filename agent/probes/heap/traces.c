#include "agent/probes/heap/traces.h"

#include "agent/probes/heap/spans.h"
#include "agent/probes/shared/unwind.h"

enum {
    BUCKET_BITS = 18,
};

/* Chains grow only at their heads, so they can be searched without the lock. */
static struct trace *buckets[1 << BUCKET_BITS];

static struct trace **bucket_of(const uintptr_t *returns, size_t depth) {
    uint64_t hash = 0;
    for (size_t i = 0; i < depth; i++)
        hash = (hash ^ hash >> 29 ^ returns[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return &buckets[hash >> (64 - BUCKET_BITS)];
}

static struct trace *find(struct trace **bucket, const uintptr_t *returns, size_t depth) {
    struct trace *trace = __atomic_load_n(bucket, __ATOMIC_ACQUIRE);
    while (trace &&
           (trace->depth != depth || memcmp(trace->returns, returns, depth * sizeof *returns) != 0))
        trace = trace->next;
    return trace;
}

struct trace *traces_take(void *const *frame) {
    uintptr_t returns[HEAP_TRACE_DEPTH];
    size_t depth = unwind_from(frame, returns, HEAP_TRACE_DEPTH);
    struct trace **bucket = bucket_of(returns, depth);
    struct trace *trace = find(bucket, returns, depth);
    if (trace)
        return trace;

    spans_lock();
    trace = find(bucket, returns, depth);
    if (!trace && (trace = spans_own(sizeof *trace + depth * sizeof *returns))) {
        *trace = (struct trace){.next = *bucket, .depth = depth};
        memcpy(trace->returns, returns, depth * sizeof *returns);
        __atomic_store_n(bucket, trace, __ATOMIC_RELEASE);
    }
    spans_unlock();
    return trace;
}
