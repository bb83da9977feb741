/* What the core can tell people about its agents, and about why a job is not moving. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/quantity.h"
#include "coordinator/core/internal.h"

enum {
    AGENTS_EXPLAINED = 3,
    MISFITS_EXPLAINED = 3,
};

void core_list_agents(const struct core *core, struct buffer *agents) {
    LIST_EACH (agent, &core->agents, struct agent, in_agents) {
        if (agent->row.seat && !agent->session)
            continue;
        Wire__Agent entry = WIRE__AGENT__INIT;
        entry.name = agent->row.name;
        entry.host = agent->row.host;
        entry.pid = agent->row.pid;
        entry.slots = agent->row.slots;
        entry.busy = (uint32_t)MIN(agent->load.cpus, agent->row.slots);
        entry.memory = agent->row.memory;
        entry.busy_memory = MIN(agent->load.memory, agent->row.memory);
        entry.gpus = agent->row.gpus;
        entry.busy_gpus = (uint32_t)MIN(agent->load.gpus, agent->row.gpus);
        entry.has_tags = agent->row.tags.len > 0;
        entry.tags = agent->row.tags;
        entry.debug = agent->row.debug;
        entry.connected = agent->session != 0;
        entry.draining = agent->row.draining;
        entry.trouble = agent->trouble;
        MUST(buffer_append(agents, &entry, sizeof entry));
    }
}

static void add(struct buffer *notes, char *note) {
    MUST(buffer_append_string(notes, note));
    free(note);
}

static void explain_wait(const struct core *core, const struct job *job, struct buffer *notes) {
    size_t debug_agents = core->usable[true].count;
    if (job->pinned && !agent_named(core, job->pinned))
        add(notes, must_format("waiting for agent %s, which is not connected (`halter agents` "
                               "lists those that are)",
                               job->pinned));
    else if (core->prospect && core->usable[false].count == 0)
        return;
    else if (core->usable[false].count + debug_agents + core->paused.count == 0)
        add(notes, must_copy("waiting for an agent: none is taking work (start one with `halter "
                             "agent`)"));
    else if (core->usable[false].count == 0 && debug_agents && !schedule_allows_debug_agents(job))
        add(notes, must_copy("waiting for an ordinary agent: all are debug-enabled (start one, or "
                             "use `halter agents debug NAME off`)"));
    else if (job->assigned.count == 0 && core->halted_tasks > 0 && !core->idle[false].first)
        add(notes, must_format("waiting for a slot; halted tasks hold %" PRIu64
                               " (`halter status` shows their jobs)",
                               core->halted_tasks));
}

static void explain_agents(const struct core *core, const struct job *job, struct buffer *notes) {
    size_t explained = 0;
    LIST_EACH (agent, &core->paused, struct agent, in_presence) {
        if (explained++ >= AGENTS_EXPLAINED)
            break;
        add(notes, must_format("agent %s is paused: %s", agent->row.name, agent->trouble));
    }
    LIST_EACH (agent, &core->absent, struct agent, in_presence) {
        if (explained >= AGENTS_EXPLAINED || job->assigned.count == 0)
            break;
        const struct posting *posting = posting_find(core, job, agent);
        if (posting && posting->assigned > 0 && explained++ < AGENTS_EXPLAINED)
            add(notes, must_format("agent %s is not connected; its tasks are lost unless it is "
                                   "back within its lease of %s",
                                   agent->row.name, quantity_duration(agent->row.lease).text));
    }
    LIST_EACH (posting, &job->accused, struct posting, in_accused) {
        if (posting->doubts.first && explained++ < AGENTS_EXPLAINED)
            add(notes, must_format("tasks could not start on agent %s (%s); waiting to see whether "
                                   "they can elsewhere",
                                   posting->agent->row.name, posting->evidence));
    }
}

/* It is said at once, even of tasks that have something else to wait for first. */
static void explain_misfits(const struct core *core, struct job *job, struct buffer *notes) {
    size_t explained = 0;
    survey(core, job);
    LIST_EACH (lane, &job->misfits, struct lane, in_misfits) {
        const char *why = lane->attempts + lane_waiting(lane) ? survey_misfit(core, lane) : NULL;
        if (why)
            add(notes, must_format("no agent could ever fit %s: %s",
                                   job->lanes.count > 1 ? "some of its tasks" : "its tasks", why));
        if (why && ++explained == MISFITS_EXPLAINED)
            break;
    }
}

static void explain_gang(const struct core *core, struct job *job, struct buffer *notes) {
    struct buffer text = {0};
    if (job->open_lanes.first && muster_describe_misfit(core, job->gang, &text))
        add(notes, (char *)text.data);
}

static void explain_time(const struct job *job, struct buffer *notes) {
    struct buffer text = {0};
    if (deadline_describe(job, &text))
        add(notes, must_format("waiting for %s", (const char *)text.data));
    buffer_free(&text);
}

void core_explain(const struct core *core, uint64_t job_id, struct buffer *notes) {
    struct job *job = job_find(core, job_id);
    if (!job)
        return;
    if (job->in_runnable.list)
        explain_wait(core, job, notes);
    if (!core->prospect || job->pinned)
        (job->gang ? explain_gang : explain_misfits)(core, job, notes);
    explain_time(job, notes);
    explain_agents(core, job, notes);
}

void core_explain_cutoff(const struct job_row *row, struct buffer *notes) {
    static const char *const sentences[] = {
        [CUTOFF_FAILURES] = "the job reached its --max-fails, so the rest of it was cancelled",
        [CUTOFF_ORPHANED] = "the job was cancelled because its submitter had gone",
        [CUTOFF_NO_TIME] = ("tasks were cancelled because no agent had as long left as their "
                            "--timeout (retry with a shorter one, or with longer allocations)"),
        [CUTOFF_UNLAUNCHED] = "ranks were cancelled because their launcher never started them",
        [CUTOFF_NO_ROOM] = ("tasks were cancelled because no node of the batch job could fit them "
                            "(ask for less, or retry in a larger batch job)"),
    };
    if (row->cutoff < COUNT_OF(sentences) && sentences[row->cutoff])
        MUST(buffer_append_string(notes, sentences[row->cutoff]));
}
