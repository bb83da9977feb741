/* halter-probe-heap.so takes the place of the C library's allocator. C++'s and Fortran's call that.
 *
 * If another library has taken that place already, its functions may be mixed with others of its
 * own in ways that nobody else could serve. Then every call is passed on. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/probes/heap/blocks.h"
#include "agent/probes/heap/leaks.h"
#include "agent/probes/heap/report.h"
#include "agent/probes/heap/spans.h"
#include "agent/probes/heap/traces.h"
#include "agent/probes/shared/original.h"
#include "agent/probes/shared/unwind.h"
#include "common/macros.h"

/* The stack from the caller of the exported function that this is in. */
#define HERE traces_take(__builtin_frame_address(0))

#define FIND_NEXT(name) (next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* What the program would have called without the probe. */
static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
    void *(*memalign)(size_t, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*valloc)(size_t);
    void *(*pvalloc)(size_t);
    size_t (*malloc_usable_size)(void *);
    int (*dlclose)(void *);
} next;

enum role {
    ROLE_UNDECIDED,
    ROLE_DECIDING,
    ROLE_CHECKING,
    ROLE_ASIDE,
};

static volatile enum role role; /* dlsym is declared as if it never called back */

static void *module_of(void *function) {
    Dl_info info;
    return dladdr(function, &info) ? info.dli_fbase : NULL;
}

/* All are found at once, since later on dlsym may have an error of its own to free. */
static void decide(void) {
    int cause = errno;
    role = ROLE_DECIDING;
    FIND_NEXT(malloc);
    FIND_NEXT(calloc);
    FIND_NEXT(realloc);
    FIND_NEXT(free);
    FIND_NEXT(memalign);
    FIND_NEXT(aligned_alloc);
    FIND_NEXT(posix_memalign);
    FIND_NEXT(valloc);
    FIND_NEXT(pvalloc);
    FIND_NEXT(malloc_usable_size);
    FIND_NEXT(dlclose);
    void *libc = module_of(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
    role = module_of((void *)next.malloc) == libc ? ROLE_CHECKING : ROLE_ASIDE;
    if (role == ROLE_CHECKING)
        blocks_start();
    errno = cause;
}

/* The first call comes before there is a second thread, since starting one allocates. */
static bool is_aside(void) {
    if (role == ROLE_UNDECIDED)
        decide();
    return role == ROLE_ASIDE;
}

/* A library that was loaded with RTLD_DEEPBIND still gets its blocks from the C library. */
static bool is_foreign(void *pointer) {
    if (is_aside())
        return true;
    if (spans_find((uintptr_t)pointer))
        return false;
    struct mallinfo2 others = mallinfo2();
    return others.arena != 0 || others.hblks != 0;
}

static void *allocate(size_t size, size_t alignment, struct trace *trace) {
    int cause = errno;
    void *pointer = blocks_allocate(size, MAX(alignment, alignof(max_align_t)), trace);
    errno = pointer ? cause : ENOMEM;
    return pointer;
}

/* As the C library does, it takes the next power of two for an alignment that is none. */
static void *allocate_aligned(size_t alignment, size_t size, struct trace *trace) {
    size_t power = 1;
    while (power && power < alignment)
        power *= 2;
    if (power)
        return allocate(size, power, trace);
    errno = EINVAL;
    return NULL;
}

static void release(void *pointer, struct trace *trace) {
    int cause = errno;
    blocks_free(pointer, trace);
    errno = cause;
}

/* A product that overflows is too much to allocate. */
static size_t product(size_t count, size_t size) {
    return __builtin_mul_overflow(count, size, &size) ? SIZE_MAX : size;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): those names are reserved */

EXPORTED void *malloc(size_t size) {
    return is_aside() ? next.malloc(size) : allocate(size, 1, HERE);
}

/* Before glibc 2.34, dlsym asks for a place to keep its errors, and can do without. */
EXPORTED void *calloc(size_t count, size_t size) {
    if (role == ROLE_DECIDING)
        return NULL;
    return is_aside() ? next.calloc(count, size) : allocate(product(count, size), 1, HERE);
}

EXPORTED void free(void *pointer) {
    if (pointer && is_foreign(pointer))
        next.free(pointer);
    else if (pointer)
        release(pointer, HERE);
}

/* The block always moves, so that a pointer to its old place is caught. */
EXPORTED void *realloc(void *pointer, size_t size) {
    if (pointer ? is_foreign(pointer) : is_aside())
        return next.realloc(pointer, size);
    struct trace *trace = HERE;
    if (!pointer)
        return allocate(size, 1, trace);
    size_t kept = MIN(blocks_expect(pointer)->size, size);
    void *moved = size ? allocate(size, 1, trace) : NULL;
    if (moved)
        memcpy(moved, pointer, kept);
    if (moved || !size)
        release(pointer, trace);
    return moved;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    return is_aside() ? next.memalign(alignment, size) : allocate_aligned(alignment, size, HERE);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return is_aside() ? next.aligned_alloc(alignment, size)
                      : allocate_aligned(alignment, size, HERE);
}

EXPORTED int posix_memalign(void **result, size_t alignment, size_t size) {
    if (is_aside())
        return next.posix_memalign(result, alignment, size);
    if (alignment < sizeof(void *) || !powerof2(alignment))
        return EINVAL;
    void *pointer = allocate(size, alignment, HERE);
    if (pointer)
        *result = pointer;
    return pointer ? 0 : ENOMEM;
}

EXPORTED void *valloc(size_t size) {
    return is_aside() ? next.valloc(size) : allocate(size, (size_t)getpagesize(), HERE);
}

EXPORTED void *pvalloc(size_t size) {
    size_t page = (size_t)getpagesize();
    size_t whole = product(size / page + (size % page > 0), page);
    return is_aside() ? next.pvalloc(size) : allocate(whole, page, HERE);
}

EXPORTED size_t malloc_usable_size(void *pointer) {
    if (!pointer)
        return 0;
    return is_foreign(pointer) ? next.malloc_usable_size(pointer) : blocks_expect(pointer)->size;
}

EXPORTED int dlclose(void *library) {
    bool is_checking = !is_aside();
    int result = next.dlclose(library);
    if (is_checking)
        unwind_forget();
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void after_fork_in_child(void) {
    blocks_begin_generation();
    spans_unlock_after_fork();
}

/* The program's own malloc comes before even a preloaded one. */
static bool is_bypassed(void) {
    void *(*volatile programs_malloc)(size_t) = malloc;
    void (*volatile programs_free)(void *) = free;
    void *sample = programs_malloc(1);
    bool bypassed = !spans_find((uintptr_t)sample);
    programs_free(sample);
    return bypassed;
}

__attribute__((constructor)) static void start(void) {
    report_start();
    if (is_aside() || is_bypassed()) {
        role = ROLE_ASIDE;
        report_note(dlsym(RTLD_DEFAULT, "__asan_init")
                        ? "was not checked by --memcheck, because AddressSanitizer checks it"
                        : "was not checked, because it has an allocator of its own");
        return;
    }
    pthread_atfork(spans_lock_for_fork, spans_unlock_after_fork, after_fork_in_child);
    /* The loader's handler, which runs all destructors, is registered later, and so runs sooner. */
    on_exit(leaks_check, NULL);
}
