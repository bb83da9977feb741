#include "agent/probes/trace/sites.h"

#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "agent/probes/shared/image.h"
#include "agent/probes/shared/unwind.h"
#include "agent/probes/trace/journal.h"
#include "agent/probes/trace/meaning.h"
#include "agent/probes/trace/tracer.h"
#include "common/index.h"

#define BINDINGS "*/libmpi@(_mpifh|_usempi*|_cxx|chfort|chcxx|fort|cxx).so*"

enum {
    DEEPEST_BINDING = 6,
};

struct module {
    uint64_t key; /* its program headers */
    uint32_t number;
};

struct search {
    uintptr_t address;
    struct dl_phdr_info found;
};

static struct index sites;
static struct index modules;
static uint32_t site_count;
static uint32_t module_count;
static size_t totals_used;

/* ---- Modules */

static int check_module(struct dl_phdr_info *module, UNUSED size_t size, void *context) {
    struct search *search = context;
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        if (part->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - part->p_vaddr < part->p_memsz) {
            search->found = *module;
            return true;
        }
    }
    return false;
}

/* Code that is in no file, as a compiler's in an interpreter, has a module without a path. */
static const struct module *find_module(const struct dl_phdr_info *found,
                                        enum journal_claim claim) {
    struct module *module = INDEX_FIND(&modules, (uintptr_t)found->dlpi_phdr, struct module, key);
    if (module)
        return module;
    char path[PATH_MAX] = "";
    struct trace_event event = {.kind = TRACE_MODULE};
    if (found->dlpi_phdr) {
        struct trace_text *id = &event.module.build_id;
        id->at = (const char *)image_build_id(found, &id->size);
        image_path(found, path);
        event.module.path = (struct trace_text){path, strlen(path)};
    }
    if (!journal_define(&event, claim) || !(module = tracer_allocate(1, sizeof *module)))
        return NULL;
    *module = (struct module){(uintptr_t)found->dlpi_phdr, module_count++};
    index_add(&modules, &module->key);
    return module;
}

/* ---- Sites */

static bool define(struct site *site, const struct search *search, enum journal_claim claim) {
    const struct module *module = find_module(&search->found, claim);
    if (!module)
        return false;
    const char *name = site->function->name + 1;
    struct trace_event event = {
        .kind = TRACE_SITE,
        .site = {.role = site->function->meaning->role,
                 .module = module->number,
                 .offset = search->found.dlpi_phdr ? search->address - search->found.dlpi_addr : 0,
                 .function = {name, strlen(name)}},
    };
    if (!journal_define(&event, claim))
        return false;
    site->number = site_count++;
    return true;
}

static struct site *anywhere(struct function *function) {
    if (function->anywhere)
        return function->anywhere;
    struct site site = {.function = function};
    if (define(&site, &(struct search){0}, JOURNAL_FOR_FUNCTION) &&
        (function->anywhere = tracer_allocate(1, sizeof site)))
        *function->anywhere = site;
    return function->anywhere;
}

static struct site *add(struct function *function, uintptr_t address, uint64_t key) {
    struct search search = {.address = address - 1};
    struct site *site = tracer_allocate(1, sizeof *site);
    if (!site)
        return NULL;
    *site = (struct site){.key = key, .function = function};
    site->is_in_binding = dl_iterate_phdr(check_module, &search) &&
                          fnmatch(BINDINGS, search.found.dlpi_name, FNM_EXTMATCH) == 0;
    if (!site->is_in_binding && !define(site, &search, JOURNAL_FOR_NAME)) {
        const struct site *shared = anywhere(function);
        if (!shared) {
            free(site);
            return NULL;
        }
        site->number = shared->number;
    }
    index_add(&sites, &site->key);
    return site;
}

/* One place can call several functions, through a pointer. No address has its top 16 bits set, and
 * the functions lie together. */
static struct site *site_at(struct function *function, uintptr_t address) {
    uint64_t key = address ^ (uintptr_t)function / sizeof *function << 48;
    return INDEX_FIND(&sites, key, struct site, key) ?: add(function, address, key);
}

struct site *sites_look_up(struct function *function, void *const *frame) {
    struct site *site = site_at(function, (uintptr_t)frame[1]);
    if (site && !site->is_in_binding) {
        function->recent = site;
        function->recent_return = frame[1];
    }
    uintptr_t returns[DEEPEST_BINDING];
    for (size_t depth = 2; site && site->is_in_binding; depth++) {
        if (depth > DEEPEST_BINDING || unwind_from(frame, returns, depth) < depth)
            return anywhere(function);
        site = site_at(function, returns[depth - 1]);
    }
    return site;
}

void sites_add_to_total(struct site *site, int64_t count, int64_t time, int64_t bytes) {
    const struct site *shared = site->function->anywhere;
    if (!site->total &&
        (totals_used >= JOURNAL_SITES || (shared && shared->number == site->number)))
        site = anywhere(site->function);
    if (!site)
        return;
    if (!site->total)
        site->total = &journal.sites[totals_used++];
    journal_add(site->total, TRACE_TOTAL_CALLS, site->number, count, time, bytes);
}
