#include "agent/symbolizer/source.h"

#include <dwarf.h>
#include <stdlib.h>

#include "agent/symbolizer/function.h"
#include "common/memory.h"

enum {
    DEEPEST_SCOPE = 200
};

/* clang leaves out the index that dwarf_addrdie reads. */
static bool find_unit(Dwarf *dwarf, uint64_t address, Dwarf_Die *unit) {
    if (dwarf_addrdie(dwarf, address, unit) && dwarf_haspc(unit, address) > 0)
        return true;
    for (Dwarf_CU *next = NULL; dwarf_get_units(dwarf, next, &next, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, address) > 0)
            return true;
    return false;
}

/* With -gsplit-dwarf a unit's entries are in a file of their own. */
static Dwarf_Die entries_of(Dwarf_Die *unit) {
    uint8_t type;
    Dwarf_Die split;
    bool is_split = dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
                    type == DW_UT_skeleton && split.addr;
    return is_split ? split : *unit;
}

/* Appends the Dwarf_Die of each function that holds the address, innermost first, up to the one
 * that was really called. It searches functions that do not hold it too, since lambdas and
 * Fortran's contained procedures are described inside those. */
static bool find_functions(Dwarf_Die *scope, uint64_t address, int depth, struct buffer *found) {
    Dwarf_Die child;
    if (depth > DEEPEST_SCOPE || dwarf_child(scope, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool holds = is_function && dwarf_haspc(&child, address) > 0;
        if (tag == DW_TAG_inlined_subroutine && !holds)
            continue;
        if (find_functions(&child, address, depth + 1, found))
            return true;
        if (holds)
            MUST(buffer_append(found, &child, sizeof child));
        if (holds && tag == DW_TAG_subprogram)
            return true;
    } while (found->size == 0 && dwarf_siblingof(&child, &child) == 0);
    return false;
}

static void locate(struct source *source, Dwarf_Die *unit, const char *file, uint64_t line) {
    Dwarf_Attribute value;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &value));
    if (file && file[0] != '/' && folder && folder[0] == '/')
        source->file = must_format("%s/%s", folder, file);
    else
        source->file = must_copy(file);
    source->line = file ? (uint32_t)line : 0;
}

static void locate_address(struct source *source, Dwarf_Die *unit, uint64_t address) {
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0)
        locate(source, unit, dwarf_linesrc(row, NULL, NULL), (uint64_t)line);
}

static void locate_call(struct source *source, Dwarf_Die *unit, Dwarf_Die *inlined) {
    Dwarf_Attribute value;
    Dwarf_Word file;
    Dwarf_Word line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &value), &file) == 0 &&
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &value), &line) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        locate(source, unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

void source_find(struct symbols *symbols, uint64_t address, bool is_brief, struct buffer *sources) {
    const char *symbol = symbols_find(symbols, address);
    struct source source = {0};
    struct buffer found = {0};
    Dwarf_Addr bias;
    Dwarf_Die unit;
    Dwarf *dwarf = is_brief ? NULL : dwfl_module_getdwarf(symbols->module, &bias);
    if (dwarf && find_unit(dwarf, address - bias, &unit)) {
        Dwarf_Die entries = entries_of(&unit);
        find_functions(&entries, address - bias, 0, &found);
        locate_address(&source, &unit, address - bias);
    }
    Dwarf_Die *functions = BUFFER_ITEMS(&found, Dwarf_Die);
    size_t count = BUFFER_COUNT(&found, Dwarf_Die);
    for (size_t i = 0; i + 1 < count; i++) {
        source.function = function_from_entry(&functions[i], NULL);
        MUST(buffer_append(sources, &source, sizeof source));
        source = (struct source){0};
        locate_call(&source, &unit, &functions[i]);
    }
    source.function =
        count ? function_from_entry(&functions[count - 1], symbol) : function_from_symbol(symbol);
    MUST(buffer_append(sources, &source, sizeof source));
    buffer_free(&found);
}

void source_free_all(struct buffer *sources) {
    BUFFER_EACH (source, sources, struct source) {
        free(source->function);
        free(source->file);
    }
    buffer_free(sources);
}
