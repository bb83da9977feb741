/* What a schedule has to say. Each weight is the share of the job that could be saved. */
#include <inttypes.h>
#include <math.h>

#include "client/analysis/schedule/section.h"
#include "client/cli/text.h"
#include "common/clock.h"

enum {
    FEWEST_TO_JUDGE = 5 /* attempts on an agent */
};

static double share(const struct schedule *schedule, int64_t time) {
    return (double)time / (double)MAX(schedule->span, 1);
}

static struct figure percent(const struct schedule *schedule, int64_t time) {
    return figure_percent((double)time, (double)schedule->span);
}

static void tell_of_start(const struct schedule *schedule, struct findings *findings) {
    bool has_started = schedule_stint_count(schedule) > 0;
    int64_t start = has_started ? schedule->first_start : schedule->span;
    int64_t blocked = MIN(schedule->released, start);
    if (blocked > SCHEDULE_NEGLIGIBLE)
        findings_add(findings, "earlier-job", share(schedule, blocked),
                     "The job spent %s of its time, %s, waiting for job %" PRIu64 " to end.",
                     percent(schedule, blocked).text, schedule_time(blocked).text,
                     schedule->blocker);
    int64_t queued = has_started ? start - schedule->first_ready : 0;
    if (queued > SCHEDULE_NEGLIGIBLE)
        findings_add(findings, "queue-wait", share(schedule, queued),
                     "The job spent %s of its time, %s, waiting for room before anything started.",
                     percent(schedule, queued).text, schedule_time(queued).text);
}

static void tell_of_waste(const struct schedule *schedule, struct findings *findings) {
    if (schedule->wasted <= SCHEDULE_NEGLIGIBLE || schedule->runs.count == 0)
        return;
    findings_add(findings, "wasted-attempts", (double)schedule->wasted / (double)schedule->busy,
                 "%s of the slot time, %s, went on attempts that failed, were lost or were "
                 "cancelled.",
                 figure_percent((double)schedule->wasted, (double)schedule->busy).text,
                 schedule_time(schedule->wasted).text);
}

static void tell_of_stragglers(const struct schedule *schedule, struct findings *findings) {
    size_t count = BUFFER_COUNT(&schedule->stragglers, uint32_t);
    const struct stint *worst = schedule_pick(schedule, &schedule->stragglers, 0);
    int64_t excess = stint_time(worst) - schedule->runs.median;
    bool is_over = worst->state >= WIRE__STATE__HELD;
    struct figure others = {""};
    if (count > 1)
        snprintf(others.text, sizeof others.text, ", and %.30s more straggled",
                 figure_count(count - 1).text);
    findings_add(
        findings, "straggler", share(schedule, MAX(MIN(excess, schedule->tail), excess / 4)),
        "Task %s %s for %s on %s, against a median of %s%s.",
        schedule_title(schedule, worst->task).text, is_over ? "ran" : "has run",
        schedule_time(stint_time(worst)).text, SCHEDULE_AGENTS(schedule)[worst->agent].name,
        schedule_time(schedule->runs.median).text, others.text);
}

/* What sets the job's length: a chain, the slots, or a few late tasks. */
static void tell_of_bound(const struct schedule *schedule, struct findings *findings) {
    size_t steps = BUFFER_COUNT(&schedule->path, uint32_t);
    uint32_t first = schedule_pick(schedule, &schedule->path, 0)->task;
    uint32_t last = schedule_pick(schedule, &schedule->path, steps - 1)->task;
    int64_t active = schedule_active(schedule);
    if (first != last && schedule->path_time > active / 3 * 2)
        findings_add(findings, "critical-path", share(schedule, schedule->path_time),
                     "The chain of tasks from %s to %s ran for %s, %s of the job, so more slots "
                     "would gain little.",
                     schedule_title(schedule, first).text, schedule_title(schedule, last).text,
                     schedule_time(schedule->path_time).text,
                     percent(schedule, schedule->path_time).text);
    else if (schedule->tail > MAX(active / 4, SCHEDULE_NEGLIGIBLE) &&
             state_has_ended(schedule->state))
        findings_add(findings, "tail", share(schedule, schedule->tail) / 2,
                     "For its last %s, %s of the job, it used half of its %s or fewer.",
                     schedule_time(schedule->tail).text, percent(schedule, schedule->tail).text,
                     text_count(schedule->peak, "slot").text);
    else if ((double)schedule->busy > schedule_room(schedule) / 2 &&
             schedule->path_time < active / 2)
        findings_add(findings, "slot-bound", FINDING_SLIGHT,
                     "The job kept its %s %s busy, and tasks queued for a median of %s. More "
                     "slots could shorten it, though not below %s.",
                     text_count(schedule->peak, "slot").text,
                     figure_percent((double)schedule->busy, schedule_room(schedule)).text,
                     schedule_time(schedule->waits.median).text,
                     schedule_time(schedule->path_time).text);
}

static void tell_of_agents(const struct schedule *schedule, struct findings *findings) {
    const struct schedule_agent *slowest = NULL;
    for (size_t i = 0; i < schedule_agent_count(schedule); i++) {
        const struct schedule_agent *agent = &SCHEDULE_AGENTS(schedule)[i];
        if (agent->stint_count >= FEWEST_TO_JUDGE && (!slowest || agent->median > slowest->median))
            slowest = agent;
    }
    if (!slowest || slowest->median <= schedule->runs.median / 2 * 3 + MILLISECOND)
        return;
    double lost = 1 - (double)schedule->runs.median / (double)slowest->median;
    findings_add(findings, "slow-agent", lost * (double)slowest->busy / (double)schedule->busy,
                 "Tasks took a median of %s on agent %s, against %s over all.",
                 schedule_time(slowest->median).text, slowest->name,
                 schedule_time(schedule->runs.median).text);
}

static void tell_of_cores(const struct schedule *schedule, struct findings *findings) {
    double held = 0;
    double used = 0;
    double alone = 0; /* what they would have held with one slot each */
    for (size_t i = 0; i < schedule_stint_count(schedule); i++) {
        const struct stint *stint = &SCHEDULE_STINTS(schedule)[i];
        if (stint->slots > 1 && stint->cpu > 0 && stint_time(stint) > SCHEDULE_NEGLIGIBLE) {
            held += (double)stint_time(stint) * stint->slots;
            alone += (double)stint_time(stint);
            used += (double)stint->cpu;
        }
    }
    if (held > 0 && used <= held / 2)
        findings_add(findings, "idle-cores", (held - fmax(used, alone)) / (double)schedule->busy,
                     "Tasks that took %.1f slots each kept only %.1f cores busy.", held / alone,
                     used / alone);
}

void schedule_tell(const struct analysis *analysis, struct findings *findings) {
    const struct schedule *schedule = analysis->schedule;
    if (!schedule)
        return;
    tell_of_start(schedule, findings);
    if (schedule->busy == 0)
        return;
    tell_of_waste(schedule, findings);
    tell_of_cores(schedule, findings);
    if (schedule->is_gang)
        return;
    if (schedule->stragglers.size > 0)
        tell_of_stragglers(schedule, findings);
    tell_of_bound(schedule, findings);
    tell_of_agents(schedule, findings);
}
