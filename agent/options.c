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

static bool use_folder(struct options *options, const char *folder, struct error *error) {
    return folder_locate(options->folder, folder, error) &&
           folder_access_path(options->access, options->folder, ROLE_AGENT, error);
}

static bool use_access(struct options *options, const char *path, struct error *error) {
    options->folder[0] = '\0';
    return snprintf(options->access, PATH_MAX, "%s", path) < PATH_MAX ||
           fail(error, ERROR_LIMIT, "the access file's path is too long");
}

static bool parse_connect(struct options *options, const char *text, struct error *error) {
    return address_parse(options->connect = text, &(struct address){0}, error);
}

static bool parse_name(struct options *options, const char *text, struct error *error) {
    return spec_check_agent_name(options->name = text, error);
}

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

static bool add_tag(struct options *options, const char *tag, struct error *error) {
    MUST(buffer_append_string(&options->tags, tag));
    return needs_check_tags(bytes_in(&options->tags), error);
}

static bool add_allowed(struct options *options, const char *network, UNUSED struct error *error) {
    MUST(buffer_append(&options->allowed, &network, sizeof network));
    return true;
}

static bool set_log_level(UNUSED struct options *options, const char *name, struct error *error) {
    return log_set_level(name, error);
}

static bool parse_seat(struct options *options, const char *text, UNUSED struct error *error) {
    char *rank;
    wire__seat__init(&options->seat);
    options->seat.job = strtoull(text, &rank, 10);
    options->seat.rank = (uint32_t)strtoul(rank + (*rank == '.'), NULL, 10);
    options->capacity.cpus = 1;
    return options->on_demand = true;
}

#define MEMBER(name) .member = offsetof(struct options, name)

static const struct rule {
    const char *name;
    enum {
        FLAG,
        TEXT,
        COUNT,
        SIZE,
        DURATION,
        OTHER, /* by `parse` */
    } kind;
    size_t member;
    uint64_t most;
    bool (*parse)(struct options *options, const char *text, struct error *error);
} rules[] = {
    /* As users give them to `halter agent`. */
    {"dir", OTHER, .parse = use_folder},
    {"access", OTHER, .parse = use_access},
    {"connect", OTHER, .parse = parse_connect},
    {"name", OTHER, .parse = parse_name},
    {"slots", OTHER, .parse = parse_slots},
    {"memory", OTHER, .parse = parse_memory},
    {"gpus", OTHER, .parse = parse_gpus},
    {"tag", OTHER, .parse = add_tag},
    {"cache", SIZE, MEMBER(cache)},
    {"debug", FLAG, MEMBER(debug)},
    {"debug-listen", TEXT, MEMBER(debugging.listen)},
    {"debug-allow", OTHER, .parse = add_allowed},
    {"max-held", COUNT, MEMBER(max_held), .most = LIMIT_SLOTS},
    {"log-level", OTHER, .parse = set_log_level},

    /* From a coordinator, for its own agent. */
    {"local", FLAG, MEMBER(local)},
    {"on-demand", FLAG, MEMBER(on_demand)},

    /* From a batch job's script, or its steward. */
    {"batch-share", FLAG, MEMBER(takes_batch_share)},
    {"batch-job", COUNT, MEMBER(tenure.batch_job), .most = UINT64_MAX},
    {"batch-nodes", COUNT, MEMBER(tenure.nodes), .most = LIMIT_BATCH_NODES},
    {"until", COUNT, MEMBER(tenure.until), .most = INT64_MAX / SECOND / 2},
    {"patience", DURATION, MEMBER(tenure.patience)},

    /* From `halter shim`. */
    {"seat", OTHER, .parse = parse_seat},
    {"hint", TEXT, MEMBER(hint)},
};

static bool apply(struct options *options, const struct rule *rule, const char *text,
                  struct error *error) {
    void *member = (char *)options + rule->member;
    switch (rule->kind) {
    case FLAG:
        return *(bool *)member = true;
    case TEXT:
        *(const char **)member = text;
        return true;
    case COUNT:
        return quantity_parse_count(text, rule->most, member, error);
    case SIZE:
        return quantity_parse_size(text, member, error);
    case DURATION:
        return quantity_parse_duration(text, member, error);
    case OTHER:
        break;
    }
    return rule->parse(options, text, error);
}

bool options_parse(struct options *options, int count, char **arguments, struct error *error) {
    *options = (struct options){.max_held = LIMIT_HELD_DEFAULT};
    capacity_find(&options->capacity);
    struct option known[COUNT_OF(rules) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        known[i] = (struct option){.name = rules[i].name, .has_arg = rules[i].kind != FLAG};
    for (int found, i; (found = getopt_long(count, arguments, "", known, &i)) != -1;) {
        if (found != 0)
            return fail(error, ERROR_INVALID, "run this program as `halter agent`");
        if (!apply(options, &rules[i], optarg, error))
            return false;
    }
    if (options->takes_batch_share)
        share_take(&options->capacity);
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
