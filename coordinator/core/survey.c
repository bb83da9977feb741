/* Whether any of the farm's agents could ever run a lane's tasks, and if not, why. It is worked out
 * only when someone asks, and kept until the roster changes. */
#include <inttypes.h>

#include "common/memory.h"
#include "common/quantity.h"
#include "coordinator/core/internal.h"

static bool is_staying(const struct agent *agent) {
    return agent->in_presence.list != NULL;
}

static struct agent *find_witness(const struct core *core, const struct lane *lane) {
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        if (is_staying(agent) && schedule_is_meant_for(lane->job, agent) &&
            room_could_hold(agent, lane))
            return agent;
    }
    return NULL;
}

void survey(const struct core *core, struct job *job) {
    if (job->surveyed_at != core->roster)
        job->surveyed = NULL;
    job->surveyed_at = core->roster;
    for (struct list_node *node = job->surveyed ? job->surveyed->in_job.next : job->lanes.first;
         node; node = node->next) {
        struct lane *lane = job->surveyed = LIST_OWNER(node, struct lane, in_job);
        lane->witness = find_witness(core, lane);
        must_replace(&lane->misfit, NULL);
        list_join(lane->witness ? NULL : &job->misfits, &lane->in_misfits);
    }
}

/* Of the agents that the job is meant for, and then of those that have the lane's tags. */
struct census {
    size_t agents;
    const char *missing_tag; /* on the last that lacks one */
    bool is_same_tag;        /* they all lack that one first */
    bool fits_debug_agent;
    size_t tagged;
    struct load most;
};

static struct census take_census(const struct core *core, const struct lane *lane) {
    struct census census = {.is_same_tag = true};
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        if (!is_staying(agent))
            continue;
        if (!schedule_is_meant_for(lane->job, agent)) {
            census.fits_debug_agent |= !lane->job->pinned && room_could_hold(agent, lane);
            continue;
        }
        census.agents++;
        const char *missing = needs_missing_tag(&lane->needs, agent->row.tags);
        if (missing) {
            census.is_same_tag &= !census.missing_tag || census.missing_tag == missing;
            census.missing_tag = missing;
            continue;
        }
        census.tagged++;
        census.most.cpus = MAX(census.most.cpus, agent->row.slots);
        census.most.gpus = MAX(census.most.gpus, agent->row.gpus);
        census.most.memory = MAX(census.most.memory, agent->row.memory);
    }
    return census;
}

static bool describe_shortfall(const struct lane *lane, const struct census *census,
                               struct buffer *text) {
    const struct needs *needs = &lane->needs;
    const char *most = "the most that any has is";
    if (lane->job->pinned)
        most = "its agent has";
    else if (census->tagged < census->agents)
        most = "the most that any so tagged has is";

    if (census->fits_debug_agent)
        return buffer_format(text, "only debug-enabled agents have that");
    if (census->tagged == 0 && census->is_same_tag)
        return buffer_format(text, "%s the tag %s",
                             lane->job->pinned ? "its agent lacks" : "none has",
                             census->missing_tag);
    if (census->tagged == 0)
        return buffer_format(text, "none has all of those tags");
    if (needs->gpus > census->most.gpus)
        return buffer_format(text, "%s %" PRIu64 " GPU%s", most, census->most.gpus,
                             plural(census->most.gpus));
    if (needs->memory > census->most.memory)
        return buffer_format(text, "%s %s of memory", most,
                             quantity_size(census->most.memory).text);
    if (needs->cpus > census->most.cpus)
        return buffer_format(text, "%s %" PRIu64 " slot%s", most, census->most.cpus,
                             plural(census->most.cpus));
    return buffer_format(text, "none has all of that");
}

/* For a surveyed lane that has no witness. NULL if there is no agent for it to misfit. */
const char *survey_misfit(const struct core *core, struct lane *lane) {
    if (!lane->misfit) {
        struct census census = take_census(core, lane);
        struct buffer text = {0};
        MUST(buffer_format(&text, "%s", census.agents ? "each needs " : ""));
        MUST(!census.agents ||
             (needs_describe(&lane->needs, &text) && buffer_format(&text, ", but ") &&
              describe_shortfall(lane, &census, &text) &&
              buffer_format(&text, " (`halter agents` lists them)")));
        lane->misfit = (char *)text.data;
    }
    return *lane->misfit ? lane->misfit : NULL;
}
