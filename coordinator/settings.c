#include "coordinator/settings.h"

#include <getopt.h>
#include <stddef.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/quantity.h"
#include "proto/net/folder.h"
#include <string.h>

static const struct option options[] = {
    {"dir", required_argument, NULL, 'd'},
    {"listen", required_argument, NULL, 'l'},
    {"advertise", required_argument, NULL, 'a'},
    {"lease", required_argument, NULL, 'L'},
    {"log-level", required_argument, NULL, 'v'},
    {"background", no_argument, NULL, 'b'},
    {"on-demand", no_argument, NULL, 'o'},
    {"idle", required_argument, NULL, 'i'},
    {"no-agent", no_argument, NULL, 'n'},
    {"batch", no_argument, NULL, 'B'},
    {"wind-up", no_argument, NULL, 'W'},
    {"read", no_argument, NULL, 'r'},
    {0},
};

static bool apply(struct settings *settings, int option, const char *value, struct error *error) {
    switch (option) {
    case 'd':
        return folder_locate(settings->folder, value, error);
    case 'l':
        settings->listen = value;
        return true;
    case 'a':
        settings->advertise = value;
        return true;
    case 'L':
        settings->lease_text = value;
        return quantity_parse_duration(value, &settings->lease, error) &&
               ((settings->lease >= SECOND && settings->lease <= 7 * DAY) ||
                fail(error, ERROR_INVALID, "a lease must be from 1s to 7d, not %s", value));
    case 'v':
        return log_set_level(value, error);
    case 'b':
        return settings->background = true;
    case 'o':
        return settings->on_demand = true;
    case 'i':
        return quantity_parse_duration(value, &settings->idle, error);
    case 'n':
        return settings->no_agent = true;
    case 'B':
        return settings->batch = true;
    case 'W':
        return settings->wind_up = settings->batch = settings->background = settings->no_agent =
                   true;
    case 'r':
        return settings->reader = true;
    default:
        return fail(error, ERROR_INVALID, "run this program as `halter coordinator`");
    }
}

bool settings_parse(struct settings *settings, int count, char **arguments, struct error *error) {
    *settings = (struct settings){.lease = MINUTE, .idle = MINUTE};
    bool valid = true;
    for (int option; (option = getopt_long(count, arguments, "", options, NULL)) != -1;)
        valid = apply(settings, option, optarg, valid ? error : NULL) && valid;
    settings->agent_words = (const char *const *)arguments + optind;
    return valid && (settings->folder[0] || folder_locate(settings->folder, NULL, error));
}

/* No value that libhalter gives looks like an option. */
const char *const *settings_find(const char *const *words, const char *option) {
    while (*words && strcmp(*words, option) != 0)
        words++;
    return *words ? words + 1 : NULL;
}
