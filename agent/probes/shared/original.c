#include "agent/probes/shared/original.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static struct link_map *library_at(const void *address) {
    struct link_map *library;
    return dladdr1(address, &(Dl_info){0}, (void **)&library, RTLD_DL_LINKMAP) ? library : NULL;
}

/* In it, or in those that it needs. One that has the function stays loaded from then on. */
static void *seek_in(const struct link_map *library, const char *name) {
    bool is_named = library && library->l_name[0];
    void *handle = is_named ? dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *function = handle ? dlsym(handle, name) : NULL;
    if (handle && !function)
        dlclose(handle);
    return function;
}

/* An interpreter loads libraries privately, where RTLD_NEXT does not look. */
void *original_seek(const char *name, const void *caller) {
    void *function = dlsym(RTLD_NEXT, name) ?: seek_in(library_at(caller), name);
    const struct link_map *library = function ? NULL : library_at((void *)original_seek);
    while (!function && library && (library = library->l_next))
        function = seek_in(library, name);
    return function;
}

void *original_find(const char *name, const void *caller) {
    void *function = original_seek(name, caller);
    if (!function) {
        fprintf(stderr, "halter: the program called %s, which none of its libraries has\n", name);
        abort();
    }
    return function;
}
