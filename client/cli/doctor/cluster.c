#include "client/cli/doctor/cluster.h"

#include <argz.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/launch.h"
#include "client/steward/allotment.h"
#include "client/steward/query.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "common/memory.h"
#include "common/quantity.h"
#include "proto/net/folder.h"

static bool leave_untried(struct finding *finding) {
    finding->is_untried = true;
    return PASS(finding, "to try this, run `halter doctor` in a batch script");
}

bool doctor_check_time_limit(UNUSED const struct invocation *invocation, struct finding *finding) {
    struct enclosure enclosure;
    if (!enclosure_find(&enclosure))
        return leave_untried(finding);
    const struct batch_system *system = allotment_system(&enclosure);
    struct term term = {.ends = NEVER};
    if (!system->read_term(&enclosure, &term, &finding->said))
        return false;
    if (term.is_over)
        return fail(&finding->said, ERROR_INVALID, "%s job %s is over", system->title,
                    enclosure.job);
    if (term.ends == NEVER)
        return PASS(finding, "%s job %s has none", system->title, enclosure.job);
    return PASS(finding, "%s job %s ends in %s", system->title, enclosure.job,
                quantity_duration(MAX(term.ends - clock_wall(), 0) / SECOND * SECOND).text);
}

/* `ls` names whichever of the two a node lacks. */
static bool try_launcher(const struct launcher *launcher, const char *mark, struct error *error) {
    char agent[PATH_MAX];
    if (!launch_locate(agent, "halter-agent", error))
        return false;
    const char *prefix = (const char *)launcher->words.data;
    size_t count = argz_count(prefix, launcher->words.size);
    const char **words = must_allocate(count + 4, sizeof *words);
    argz_extract(prefix, launcher->words.size, (char **)words);
    memcpy(&words[count], (const char *[]){"/bin/ls", agent, mark}, 3 * sizeof *words);
    struct buffer answer = {0};
    bool started = query_ask(words, &answer, error);
    buffer_free(&answer);
    free(words);
    return started;
}

static bool try_plan(const struct enclosure *enclosure, const char *mark, uint32_t *nodes,
                     struct error *error) {
    struct buffer plan = {0};
    bool started = allotment_system(enclosure)->plan(&plan, error);
    for (size_t i = 0; started && i < BUFFER_COUNT(&plan, struct launcher); i++) {
        const struct launcher *launcher = &BUFFER_ITEMS(&plan, struct launcher)[i];
        *nodes += launcher->nodes;
        started = launcher->words.size == 0 || try_launcher(launcher, mark, error);
    }
    allotment_free_plan(&plan);
    return started;
}

bool doctor_check_node_starts(UNUSED const struct invocation *invocation, struct finding *finding) {
    struct enclosure enclosure;
    if (!enclosure_find(&enclosure))
        return leave_untried(finding);
    char mark[PATH_MAX];
    char farms[PATH_MAX];
    if (!folder_of_farm(farms, "", &finding->said) || !file_make_folder(farms, &finding->said) ||
        !folder_of_farm(mark, ".doctor-XXXXXX", &finding->said))
        return false;
    int file = mkostemp(mark, O_CLOEXEC);
    if (file < 0)
        return fail_errno(&finding->said, "cannot write in %s", farms);
    close(file);
    uint32_t nodes = 0;
    bool started = try_plan(&enclosure, mark, &nodes, &finding->said);
    unlink(mark);
    return started &&
           PASS(finding, "agents can start on %u node%s, sharing %s", nodes, plural(nodes), farms);
}
