/* halter coordinator and halter agent: this process becomes the daemon, so that a service manager
 * or a batch system signals and waits for the real thing. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "client/cli/farm/farm.h"
#include "client/lib/launch.h"
#include "common/clock.h"
#include "common/memory.h"

static void add_word(struct buffer *words, const char *word) {
    MUST(buffer_append(words, (const void *)&word, sizeof word));
}

static void add_option(struct buffer *words, const char *name, const char *value) {
    if (value) {
        add_word(words, name);
        add_word(words, value);
    }
}

static void add_occurrences(struct buffer *words, const struct buffer *occurrences) {
    for (size_t i = 0; i < BUFFER_COUNT(occurrences, struct occurrence); i++) {
        const struct occurrence *occurrence = &BUFFER_ITEMS(occurrences, struct occurrence)[i];
        add_option(words, occurrence->option, occurrence->value);
    }
}

/* `words` starts with the program's name. It is freed, if this returns. */
static int become(const struct invocation *invocation, struct buffer *words) {
    add_option(words, "--dir", invocation->dir);
    add_option(words, "--log-level", invocation->farm.log_level);
    add_word(words, NULL);
    char path[PATH_MAX];
    struct error error;
    if (launch_locate(path, BUFFER_ITEMS(words, const char *)[0], &error)) {
        execv(path, BUFFER_ITEMS(words, char *));
        fail_errno(&error, "cannot run %s", path);
    }
    buffer_free(words);
    console_fail("%s", error.message);
    return STATUS_ERROR;
}

int command_coordinator(const struct invocation *invocation) {
    if (!farm_check_local(invocation))
        return STATUS_ERROR;
    const struct farm_options *options = &invocation->farm;
    char lease[32];
    snprintf(lease, sizeof lease, "%" PRId64 "ms",
             (options->lease + MILLISECOND - 1) / MILLISECOND);
    struct buffer words = {0};
    add_word(&words, "halter-coordinator");
    add_option(&words, "--listen", options->listen);
    add_option(&words, "--advertise", options->advertise);
    add_option(&words, "--lease", options->lease ? lease : NULL);
    return become(invocation, &words);
}

int command_agent(const struct invocation *invocation) {
    const struct farm_options *options = &invocation->farm;
    char slots[16];
    char memory[32];
    char gpus[16];
    snprintf(memory, sizeof memory, "%" PRIu64, options->memory);
    snprintf(gpus, sizeof gpus, "%u", options->gpus.value);
    snprintf(slots, sizeof slots, "%u", options->slots.value);
    char max_held[16];
    snprintf(max_held, sizeof max_held, "%u", options->max_held.value);
    char cache[24];
    snprintf(cache, sizeof cache, "%" PRIu64, options->cache);
    struct buffer words = {0};
    add_word(&words, "halter-agent");
    add_option(&words, "--cache", options->cache ? cache : NULL);
    add_option(&words, "--connect", invocation->address);
    add_option(&words, "--name", options->name);
    add_option(&words, "--slots", options->slots.given ? slots : NULL);
    add_option(&words, "--memory", options->memory ? memory : NULL);
    add_option(&words, "--gpus", options->gpus.given ? gpus : NULL);
    add_occurrences(&words, &options->tags);
    if (options->debug)
        add_word(&words, "--debug");
    add_option(&words, "--max-held", options->max_held.given ? max_held : NULL);
    add_option(&words, "--debug-listen", options->debug_listen);
    add_occurrences(&words, &options->debug_allow);

    const char *access = invocation->access;
    if (!access && !invocation->dir)
        access = getenv("HALTER_ACCESS");
    add_option(&words, "--access", access && *access ? access : NULL);
    return become(invocation, &words);
}
