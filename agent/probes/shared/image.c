#include "agent/probes/shared/image.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/macros.h"

const uint8_t *image_build_id(const struct dl_phdr_info *image, size_t *size) {
    for (const ElfW(Phdr) *part = image->dlpi_phdr; part < image->dlpi_phdr + image->dlpi_phnum;
         part++) {
        size_t alignment = MAX(part->p_align, 4);
        uintptr_t at = image->dlpi_addr + part->p_vaddr;
        uintptr_t end = part->p_type == PT_NOTE ? at + part->p_memsz : at;
        while (at + sizeof(ElfW(Nhdr)) <= end) {
            const ElfW(Nhdr) *note = (const void *)at;
            uintptr_t content = roundup(at + sizeof *note + note->n_namesz, alignment);
            at = roundup(content + note->n_descsz, alignment);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                memcmp(note + 1, "GNU", sizeof "GNU") == 0) {
                *size = note->n_descsz;
                return (const uint8_t *)content;
            }
        }
    }
    *size = 0;
    return NULL;
}

/* /proc/self is empty once the main thread has ended. */
void image_path(const struct dl_phdr_info *image, char path[PATH_MAX]) {
    if (!realpath(*image->dlpi_name ? image->dlpi_name : "/proc/thread-self/exe", path))
        snprintf(path, PATH_MAX, "%s", image->dlpi_name);
}
