#include "client/steward/allotment.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/file.h"
#include "common/memory.h"

const struct batch_system *allotment_system(const struct enclosure *enclosure) {
    return enclosure->system == ENCLOSURE_SLURM ? &slurm_system : &grid_engine_system;
}

void allotment_add_word(struct buffer *words, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *word;
    MUST(vasprintf(&word, format, arguments) >= 0 && buffer_append_string(words, word));
    va_end(arguments);
    free(word);
}

void allotment_free_plan(struct buffer *launchers) {
    for (size_t i = 0; i < BUFFER_COUNT(launchers, struct launcher); i++)
        buffer_free(&BUFFER_ITEMS(launchers, struct launcher)[i].words);
    buffer_free(launchers);
}

static bool is_own_and_public(const struct sockaddr_in *address) {
    int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool usable = ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET &&
                  probe >= 0 && bind(probe, (const struct sockaddr *)address, sizeof *address) == 0;
    file_close(&probe);
    return usable;
}

struct listening allotment_address(void) {
    struct listening listening = {"*"};
    struct utsname machine;
    uname(&machine);
    struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    if (getaddrinfo(machine.nodename, NULL, &hints, &found) != 0)
        return listening;
    for (const struct addrinfo *entry = found; entry; entry = entry->ai_next) {
        const struct sockaddr_in *address = (const void *)entry->ai_addr;
        if (is_own_and_public(address)) {
            inet_ntop(AF_INET, &address->sin_addr, listening.host, sizeof listening.host);
            break;
        }
    }
    freeaddrinfo(found);
    return listening;
}
