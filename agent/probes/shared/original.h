/* Finding the functions that a probe stands in front of. */
#pragma once

#define EXPORTED __attribute__((visibility("default")))

/* For a function of the C library, whose own declaration may be inline. */
#define REPLACES(name) __asm__(#name) EXPORTED

/* What the code at `caller` would have got for this name, or NULL. An interpreter's modules may
 * each have their own copy of a library. With no caller it is the first copy. */
void *original_seek(const char *name, const void *caller);

/* Likewise, but it ends the program if there is none. */
void *original_find(const char *name, const void *caller);

/* These two are typed like the function's declaration. The second looks only once. */
#define ORIGINAL_FOR(caller, function) ((__typeof__(function) *)original_find(#function, (caller)))

#define ORIGINAL(function)                                                                         \
    ({                                                                                             \
        static void *_Atomic found;                                                                \
        void *known = found;                                                                       \
        if (!known)                                                                                \
            found = known = original_find(#function, NULL);                                        \
        (__typeof__(function) *)known;                                                             \
    })
