/* halter farms, and --farm. */
#include "client/cli/farm/farms.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/listing.h"
#include "client/cli/text.h"
#include "common/file.h"
#include "common/memory.h"
#include "proto/net/charter.h"
#include "proto/net/enclosure.h"
#include "proto/net/folder.h"

struct farm {
    const char *name;
    char folder[PATH_MAX];
    bool is_batch;
    struct charter charter;
};

/* Visits each farm in the user's state folder, with batch jobs in the order of their ids. */
static bool each_farm(void (*visit)(const struct farm *farm, void *data), void *data) {
    char home[PATH_MAX];
    struct error error;
    if (!folder_of_farm(home, "", &error))
        return console_fail("%s", error.message);
    struct dirent **entries = NULL;
    int count = scandir(home, &entries, NULL, versionsort);
    if (count < 0 && errno != ENOENT)
        return console_fail("cannot list %s: %s", home, strerror(errno));
    for (int i = 0; i < count; i++) {
        struct farm farm = {.name = entries[i]->d_name};
        if (farm.name[0] != '.' && folder_of_farm(farm.folder, farm.name, NULL) &&
            folder_has(farm.folder, FOLDER_STORE)) {
            farm.is_batch = charter_read(&farm.charter, farm.folder);
            visit(&farm, data);
        }
        free(entries[i]);
    }
    free(entries);
    return true;
}

/* ---- Listing */

/* A batch system ends most jobs' farms by force, so that is no crash. */
static const char *describe_state(const struct farm *farm) {
    enum folder_state state = folder_inspect(farm->folder);
    if (farm->is_batch)
        return charter_is_tended(farm->folder) ? "running" : "ended";
    return state == FOLDER_SERVED ? "running" : state == FOLDER_CRASHED ? "crashed" : "stopped";
}

static json_t *date_json(const struct farm *farm, int64_t date) {
    return listing_json_integer(farm->is_batch && date != NEVER, date / SECOND);
}

static json_t *farm_json(const struct farm *farm) {
    const struct charter *charter = &farm->charter;
    return listing_json_object((const struct field[]){
        {"name", listing_json_text(farm->name)},
        {"dir", listing_json_text(farm->folder)},
        {"state", json_string(describe_state(farm))},
        {"host", listing_json_text(farm->is_batch ? charter->host : farm->name)},
        {"batch_system", listing_json_text(farm->is_batch ? charter->system : NULL)},
        {"batch_job", listing_json_text(farm->is_batch ? charter->job : NULL)},
        {"batch_job_name", listing_json_text(farm->is_batch ? charter->job_name : NULL)},
        {"started", date_json(farm, charter->starts)},
        {"time_limit", date_json(farm, charter->ends)},
        {0},
    });
}

static void add_date(struct listing *listing, const struct farm *farm, int64_t date) {
    bool known = farm->is_batch && date != NEVER;
    listing_cell(listing, COLOUR_NONE, "%s", known ? text_date((double)date / SECOND).text : "");
}

static void add_row(const struct farm *farm, void *data) {
    struct listing *listing = data;
    if (listing->json) {
        listing_object(listing, farm_json(farm));
        return;
    }
    const char *state = describe_state(farm);
    listing_cell(listing, COLOUR_NONE, "%s", farm->name);
    listing_cell(listing, strcmp(state, "running") == 0 ? COLOUR_GREEN : COLOUR_NONE, "%s", state);
    listing_cell(listing, COLOUR_NONE, "%s", farm->is_batch ? farm->charter.host : farm->name);
    add_date(listing, farm, farm->charter.starts);
    add_date(listing, farm, farm->charter.ends);
    listing_cell(listing, COLOUR_NONE, "%s", farm->is_batch ? farm->charter.job_name : "");
}

int command_farms(const struct invocation *invocation) {
    static const struct column columns[] = {
        {.title = "NAME"},
        {.title = "STATE"},
        {.title = "HOST"},
        {.title = "STARTED"},
        {.title = "TIME LIMIT"},
        {.title = "BATCH JOB", .widest = 40},
        {0},
    };
    struct listing listing = {.json = invocation->json, .columns = columns};
    bool listed = each_farm(add_row, &listing);
    if (listed && listing.rows == 0 && !invocation->json)
        console_say("you have no farms yet, but for any that --dir or HALTER_DIR put elsewhere");
    listing_end(&listing, listed);
    return listed ? 0 : STATUS_ERROR;
}

/* ---- Choosing */

struct roll_call {
    void (*visit)(const char *name, void *data);
    void *data;
};

static void call_name(const struct farm *farm, void *data) {
    const struct roll_call *call = data;
    call->visit(farm->name, call->data);
}

void farms_each_name(void (*visit)(const char *name, void *data), void *data) {
    each_farm(call_name, &(struct roll_call){visit, data});
}

struct search {
    const char *job;
    char *folder;
    unsigned matches;
};

static void match_job(const struct farm *farm, void *data) {
    struct search *search = data;
    const char *dash = strrchr(farm->name, '-');
    if (farm->is_batch && dash && strcmp(dash + 1, search->job) == 0 && search->matches++ == 0)
        search->folder = must_copy(farm->folder);
}

bool farms_choose(struct invocation *invocation) {
    const char *name = invocation->farm_name;
    if (!name)
        return true;
    if (invocation->dir || invocation->access)
        return console_fail("--farm and %s each name a farm: give only one",
                            invocation->dir ? "--dir" : "--access");
    if (!name[0] || name[0] == '.' || strchr(name, '/'))
        return console_fail("--farm takes a name from `halter farms`; for a folder, use --dir");

    char folder[PATH_MAX];
    struct search search = {.job = name};
    if (folder_of_farm(folder, name, NULL) && folder_has(folder, FOLDER_STORE))
        search = (struct search){.folder = must_copy(folder), .matches = 1};
    else if (!each_farm(match_job, &search))
        return false;
    invocation->dir = invocation->farm_folder = search.folder;
    if (search.matches > 1)
        return console_fail("several clusters had a job %s: give a name from `halter farms`", name);
    return search.matches == 1 ||
           console_fail("you have no farm called %s: `halter farms` lists them", name);
}

static bool is_set(const char *variable) {
    return *(getenv(variable) ?: "") != '\0';
}

const char *farms_name(const struct invocation *invocation) {
    static struct enclosure enclosure;
    if (invocation->farm_name)
        return invocation->farm_name;
    bool is_named = invocation->dir || invocation->access || invocation->ssh ||
                    is_set("HALTER_DIR") || is_set("HALTER_ACCESS");
    return !is_named && enclosure_find(&enclosure) ? enclosure.farm : NULL;
}
