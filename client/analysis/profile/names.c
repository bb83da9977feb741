#include "client/analysis/profile/names.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/file.h"
#include "common/list.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"
#include "proto/model/outline.h"
#include "proto/profile/glossary.h"

struct spelling {
    uint64_t key;
    bool is_note;
    char text[];
};

struct names_module {
    uint64_t key;
    const char *path;
    const char *label; /* for its functions that have no name */
    size_t build_id_size;
    uint8_t build_id[];
};

struct entry {
    uint64_t key;
    struct names_module *module;
    bool is_named;
    struct name name;
    struct list_node in_unnamed;
};

struct names {
    struct index spellings;
    struct index modules;
    struct index entries;
    struct list unnamed;
    struct buffer notes;       /* const char * */
    struct buffer allocations; /* void * */
};

static const struct name nowhere = {.function = "[generated code]", .module = ""};

struct names *names_new(void) {
    return NEW(struct names);
}

void names_free(struct names *names) {
    if (!names)
        return;
    index_clear(&names->spellings);
    index_clear(&names->modules);
    index_clear(&names->entries);
    buffer_free_pointers(&names->allocations);
    buffer_free(&names->notes);
    free(names);
}

static void *allocate(struct names *names, size_t size) {
    void *memory = must_allocate(1, size);
    CHRONICLE_PUSH(&names->allocations, void *, memory);
    return memory;
}

static struct spelling *spell(struct names *names, ProtobufCBinaryData text) {
    uint64_t key = bytes_hash(BYTES_FIRST_HASH, text);
    struct spelling *spelling = INDEX_FIND(&names->spellings, key, struct spelling, key);
    if (!spelling) {
        spelling = allocate(names, sizeof *spelling + text.len + 1);
        spelling->key = key;
        snprintf(spelling->text, text.len + 1, "%.*s", BYTES_TEXT(text));
        MUST(index_add(&names->spellings, &spelling->key));
    }
    return spelling;
}

const char *names_text(struct names *names, const char *text, size_t length) {
    return spell(names, (ProtobufCBinaryData){length, (uint8_t *)text})->text;
}

size_t names_notes(const struct names *names, const char *const **notes) {
    *notes = BUFFER_ITEMS(&names->notes, const char *);
    return BUFFER_COUNT(&names->notes, const char *);
}

struct names_module *names_module(struct names *names, const char *path, const void *build_id,
                                  size_t build_id_size) {
    ProtobufCBinaryData id = {build_id_size, (uint8_t *)build_id};
    uint64_t key = glossary_module_key(bytes_of_text(path), id);
    struct names_module *module = INDEX_FIND(&names->modules, key, struct names_module, key);
    if (module)
        return module;
    char *label = must_format(*path == '[' ? "%s" : "[%s]", basename(path));
    module = allocate(names, sizeof *module + id.len);
    module->key = key;
    module->path = spell(names, bytes_of_text(path))->text;
    module->label = spell(names, bytes_of_text(label))->text;
    module->build_id_size = id.len;
    if (id.len > 0)
        memcpy(module->build_id, id.data, id.len);
    MUST(index_add(&names->modules, &module->key));
    free(label);
    return module;
}

static struct entry *find_entry(struct names *names, struct names_module *module,
                                uint64_t address) {
    uint64_t key = bytes_hash_number(module->key, address);
    struct entry *entry = INDEX_FIND(&names->entries, key, struct entry, key);
    if (!entry) {
        entry = allocate(names, sizeof *entry);
        *entry = (struct entry){
            .key = key,
            .module = module,
            .name = {.function = module->label, .module = module->path, .address = address},
        };
        MUST(index_add(&names->entries, &entry->key));
        list_append(&names->unnamed, &entry->in_unnamed);
    }
    return entry;
}

const struct name *names_find(struct names *names, struct names_module *module, uint64_t address) {
    return module ? &find_entry(names, module, address)->name : &nowhere;
}

const struct name *names_own(const struct name *name) {
    while (name->outer && name->file && outline_is_system_header(bytes_of_text(name->file)))
        name = name->outer;
    return name;
}

/* ---- Reading a stream */

enum {
    MOST_INLINED = 256
};

struct reading {
    struct names *names;
    struct buffer modules; /* struct names_module *, by number from 1 */
    struct buffer texts;   /* const char *, likewise */
};

static void fill(const struct reading *reading, const Profile__Names *record, size_t row,
                 struct name *name) {
    const char *const *texts = BUFFER_ITEMS(&reading->texts, const char *);
    if (record->functions[row])
        name->function = texts[record->functions[row] - 1];
    if (record->files[row])
        name->file = texts[record->files[row] - 1];
    name->line = record->lines[row];
}

/* One agent may have had debug information that another lacked. */
static void take_address(struct reading *reading, const Profile__Names *record, size_t row) {
    struct names_module *module =
        BUFFER_ITEMS(&reading->modules, struct names_module *)[record->row_modules[row] - 1];
    struct entry *entry = find_entry(reading->names, module, record->addresses[row]);
    if (entry->is_named && (entry->name.file || !record->files[row]))
        return;
    entry->is_named = true;
    list_leave(&entry->in_unnamed);
    struct name bare = {module->label, .module = module->path, .address = entry->name.address};
    struct name *name = &entry->name;
    *name = bare;
    fill(reading, record, row, name);
    size_t end = MIN(record->n_addresses, row + MOST_INLINED);
    while (++row < end && record->row_modules[row] == 0) {
        struct name *outer = allocate(reading->names, sizeof *outer);
        *outer = bare;
        fill(reading, record, row, outer);
        name->outer = outer;
        name = outer;
    }
}

static bool is_sound(const struct reading *reading, const Profile__Names *record) {
    size_t rows = record->n_addresses;
    size_t texts = BUFFER_COUNT(&reading->texts, const char *);
    if (record->n_row_modules != rows || record->n_functions != rows || record->n_files != rows ||
        record->n_lines != rows)
        return false;
    for (size_t i = 0; i < rows; i++)
        if (record->row_modules[i] > BUFFER_COUNT(&reading->modules, struct names_module *) ||
            record->functions[i] > texts || record->files[i] > texts)
            return false;
    return true;
}

static bool take_record(void *context, const void *message) {
    struct reading *reading = context;
    struct names *names = reading->names;
    const Profile__Names *record = message;
    for (size_t i = 0; i < record->n_modules; i++) {
        const Wire__Module *module = record->modules[i];
        CHRONICLE_PUSH(&reading->modules, struct names_module *,
                       names_module(names, spell(names, module->path)->text, module->build_id.data,
                                    module->build_id.len));
    }
    for (size_t i = 0; i < record->n_texts; i++)
        CHRONICLE_PUSH(&reading->texts, const char *, spell(names, record->texts[i])->text);
    for (size_t i = 0; i < record->n_notes; i++) {
        struct spelling *note = spell(names, record->notes[i]);
        if (!note->is_note)
            CHRONICLE_PUSH(&names->notes, const char *, note->text);
        note->is_note = true;
    }
    if (!is_sound(reading, record))
        return false;
    for (size_t i = 0; i < record->n_addresses; i++)
        if (record->row_modules[i])
            take_address(reading, record, i);
    return true;
}

bool names_read(struct names *names, const void *bytes, size_t size, struct error *error) {
    struct reading reading = {.names = names};
    bool is_read = chronicle_read(&chronicle_of_names, bytes, size, take_record, &reading, error);
    buffer_free(&reading.modules);
    buffer_free(&reading.texts);
    return is_read;
}

/* ---- This machine's files */

static bool write_question(const struct names *names, int file) {
    Wire__Diagnosis *sites = diagnosis_new(WIRE__DIAGNOSIS__KIND__SAMPLE);
    Wire__Stack *stack = diagnosis_add_stack(sites, WIRE__STACK__ROLE__THREAD);
    LIST_EACH (entry, &names->unnamed, struct entry, in_unnamed) {
        const struct names_module *module = entry->module;
        uint32_t index =
            diagnosis_add_module(sites, module->path, module->build_id, module->build_id_size);
        diagnosis_add_frame(stack, index, entry->name.address);
    }
    struct buffer packed = {0};
    MUST(codec_pack(sites, &packed));
    bool is_written = file_write(file, packed.data, packed.size);
    buffer_free(&packed);
    codec_free(sites);
    return is_written;
}

static bool run_symbolizer(const int files[3], struct buffer *answer, struct error *error) {
    char path[PATH_MAX];
    int wait_status;
    pid_t pid = process_sibling(path, "halter-symbolizer", error)
                    ? process_spawn((const char *[]){path, GLOSSARY_ONCE, NULL}, files, 3, error)
                    : -1;
    if (pid < 0)
        return false;
    if (waitpid(pid, &wait_status, 0) != pid || wait_status != 0)
        return fail(error, ERROR_SYSTEM, "the program's debug information cannot be read");
    snprintf(path, sizeof path, "/proc/self/fd/%d", files[STDOUT_FILENO]);
    return file_read(path, GIB, answer, error);
}

bool names_look_up(struct names *names, struct error *error) {
    if (names->unnamed.count == 0)
        return true;
    int files[] = {memfd_create("sites", MFD_CLOEXEC), memfd_create("names", MFD_CLOEXEC), -1};
    struct buffer answer = {0};
    bool is_done = files[STDOUT_FILENO] >= 0 && write_question(names, files[STDIN_FILENO])
                       ? run_symbolizer(files, &answer, error) &&
                             names_read(names, answer.data, answer.size, error)
                       : fail_errno(error, "cannot ask for names");
    file_close(&files[STDIN_FILENO]);
    file_close(&files[STDOUT_FILENO]);
    buffer_free(&answer);
    return is_done;
}
