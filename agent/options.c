#include "agent/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/machine/share.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "proto/model/bytes.h"
#include "proto/model/limits.h"
#include "proto/model/needs.h"
#include "proto/model/spec.h"
#include "proto/net/folder.h"

static const struct option known[] = {
    {"dir", required_argument, NULL, 'd'},
    {"access", required_argument, NULL, 'a'},
    {"connect", required_argument, NULL, 'c'},
    {"name", required_argument, NULL, 'n'},
    {"slots", required_argument, NULL, 's'},
    {"memory", required_argument, NULL, 'm'},
    {"gpus", required_argument, NULL, 'G'},
    {"tag", required_argument, NULL, 't'},
    {"debug", no_argument, NULL, 'g'},
    {"debug-listen", required_argument, NULL, 'L'},
    {"debug-allow", required_argument, NULL, 'A'},
    {"cache", required_argument, NULL, 'C'},
    {"max-held", required_argument, NULL, 'H'},
    {"log-level", required_argument, NULL, 'v'},
    {"batch-share", no_argument, NULL, 'S'},
    {"on-demand", no_argument, NULL, 'o'},
    {"local", no_argument, NULL, 'l'},
    {"batch-job", required_argument, NULL, 'J'},
    {"batch-nodes", required_argument, NULL, 'N'},
    {"until", required_argument, NULL, 'U'},
    {"patience", required_argument, NULL, 'P'},
    {"seat", required_argument, NULL, 'R'},
    {"hint", required_argument, NULL, 'h'},
    {0},
};

static bool parse_slots(struct options *options, const char *text, struct error *error) {
    uint64_t slots;
    if (!quantity_parse_count(text, LIMIT_SLOTS, &slots, NULL) || slots == 0)
        return fail(error, ERROR_INVALID, "an agent has from 1 to %d slots, not %s", LIMIT_SLOTS,
                    text);
    options->capacity.cpus = (uint32_t)slots;
    return true;
}

static bool parse_memory(struct options *options, const char *text, struct error *error) {
    uint64_t *memory = &options->capacity.memory;
    return quantity_parse_size(text, memory, error) &&
           ((*memory > 0 && *memory <= LIMIT_MEMORY) ||
            fail(error, ERROR_INVALID, "an agent has from 1 byte to %s of memory",
                 quantity_size(LIMIT_MEMORY).text));
}

static bool parse_gpus(struct options *options, const char *text, struct error *error) {
    uint64_t gpus;
    if (!quantity_parse_count(text, LIMIT_GPUS, &gpus, NULL))
        return fail(error, ERROR_INVALID, "an agent has at most %d GPUs, not %s", LIMIT_GPUS, text);
    return capacity_set_gpus(&options->capacity, (uint32_t)gpus, error);
}

static bool add_tag(struct buffer *tags, const char *tag, struct error *error) {
    MUST(buffer_append_string(tags, tag));
    return needs_check_tags(bytes_in(tags), error);
}

static bool parse_seat(struct options *options, const char *text) {
    char *rank;
    wire__seat__init(&options->seat);
    options->seat.job = strtoull(text, &rank, 10);
    options->seat.rank = (uint32_t)strtoul(rank + (*rank == '.'), NULL, 10);
    options->capacity.cpus = 1;
    return options->on_demand = true;
}

static bool use_folder(struct options *options, const char *folder, struct error *error) {
    return folder_locate(options->folder, folder, error) &&
           folder_access_path(options->access, options->folder, ROLE_AGENT, error);
}

static bool apply(struct options *options, int option, const char *value, struct error *error) {
    switch (option) {
    case 'd':
        return use_folder(options, value, error);
    case 'a':
        options->folder[0] = '\0';
        return snprintf(options->access, PATH_MAX, "%s", value) < PATH_MAX ||
               fail(error, ERROR_LIMIT, "the access file's path is too long");
    case 'c':
        options->connect = value;
        return address_parse(value, &(struct address){0}, error);
    case 'n':
        options->name = value;
        return spec_check_agent_name(value, error);
    case 's':
        return parse_slots(options, value, error);
    case 'm':
        return parse_memory(options, value, error);
    case 'G':
        return parse_gpus(options, value, error);
    case 't':
        return add_tag(&options->tags, value, error);
    case 'g':
        return options->debug = true;
    case 'L':
        options->debugging.listen = value;
        return true;
    case 'A':
        MUST(buffer_append(&options->allowed, &value, sizeof value));
        return true;
    case 'C':
        return quantity_parse_size(value, &options->cache, error);
    case 'H':
        return quantity_parse_count(value, LIMIT_SLOTS, &options->max_held, error);
    case 'v':
        return log_set_level(value, error);
    case 'J':
        return quantity_parse_count(value, UINT64_MAX, &options->tenure.batch_job, error);
    case 'N':
        return quantity_parse_count(value, LIMIT_BATCH_NODES, &options->tenure.nodes, error);
    case 'U':
        return quantity_parse_count(value, INT64_MAX / SECOND / 2, &options->tenure.until, error);
    case 'P':
        return quantity_parse_duration(value, &options->tenure.patience, error);
    case 'S':
        share_take(&options->capacity);
        return true;
    case 'o':
        return options->on_demand = true;
    case 'R':
        return parse_seat(options, value);
    case 'h':
        options->hint = value;
        return true;
    case 'l':
        return options->local = true;
    default:
        return fail(error, ERROR_INVALID, "run this program as `halter agent`");
    }
}

bool options_parse(struct options *options, int count, char **arguments, struct error *error) {
    *options = (struct options){0};
    capacity_find(&options->capacity);
    options->max_held = LIMIT_HELD_DEFAULT;
    for (int option; (option = getopt_long(count, arguments, "", known, NULL)) != -1;)
        if (!apply(options, option, optarg, error))
            return false;
    options->command = arguments + optind;
    options->debugging.allow = BUFFER_ITEMS(&options->allowed, const char *);
    options->debugging.allow_count = BUFFER_COUNT(&options->allowed, const char *);
    return options->access[0] || use_folder(options, NULL, error);
}

void options_free(struct options *options) {
    capacity_free(&options->capacity);
    buffer_free(&options->tags);
    buffer_free(&options->allowed);
}
