// A job's failures, grouped by cause.
import {taskLink} from "halter/address.js";
import {get} from "halter/api.js";
import {frameList, KINDS} from "halter/code/frames.js";
import {shortIds} from "halter/code/ids.js";
import {rerunButton} from "halter/dashboard/orders.js";
import {lastLines} from "halter/dashboard/output.js";
import {fill, h, patch} from "halter/dom.js";
import {hasFailed, poll} from "halter/farm.js";
import {plural} from "halter/format.js";
import {card, command, empty, loading, sentence} from "halter/ui.js";

/**
 * @typedef {{tasks: string, count: number, state: import("halter/ui.js").State, held: ?string,
 *     reason: ?string, exit_code: ?number, signal: ?string, kind: ?string, detail: ?string,
 *     example: number, debug: ?string, frames: import("halter/code/frames.js").Frame[],
 *     meaning: ?string, culprit: ?import("halter/code/frames.js").Culprit,
 *     task: ?import("halter/farm.js").Task}} Group
 */

/** @type {Record<string, string>} */
const REASONS = {
    "timeout": "Time limit",
    "start": "Could not start",
    "lost": "Lost with its agent",
    "dependency": "What it waited for failed",
    "output-limit": "Output limit",
    "memory-limit": "Memory limit",
};

/** @param {Group} group */
function cause({kind, reason, signal, exit_code}) {
    if (kind && kind !== "crash" && kind !== "unwatched")
        return KINDS[kind];
    return REASONS[reason ?? ""] ?? signal ?? `Exit status ${exit_code}`;
}

/**
 * @param {number} job
 * @param {Group} group
 * @param {string} lastWords
 */
function drawGroup(job, group, lastWords) {
    const {count, state, example, tasks, held, frames, debug, task} = group;
    const detail = group.detail ?? group.meaning;
    const toDebugger = task?.state === "held"
        ? h("a", {class: "button", href: `#/jobs/${job}/debug?tasks=${example}`}, "Debug")
        : debug && rerunButton(job, example);
    return card(
        [h("span", {class: "tally", "data-state": state === "failed" ? state : "halted"}, plural(count, "task")),
            " ", cause(group), " ", detail && h("span", {class: "muted detail"}, detail)],
        [toDebugger, h("a", {class: "button", href: taskLink(job, example)}, `Open task ${job}.${example}`)],
        h("div", {class: "padded diagnosis"},
            frames.length > 0 && frameList(frames, group.culprit, false),
            task?.message && h("p", null, sentence(task.message)),
            lastWords && h("div", null, h("h3", null, `The end of the stderr of task ${job}.${example}`),
                h("pre", {class: "last-words"}, lastWords)),
            h("div", {class: "members"},
                h("p", {class: "muted"}, count > 1 ? "Tasks " : "Task ", h("code", null, shortIds(tasks, 200)),
                    held && [", held: ", h("code", null, shortIds(held, 80))],
                    state !== "failed" && ", which did not fail"),
                debug && command(debug))));
}

/**
 * @param {HTMLElement} root
 * @param {import("halter/app.js").Context} context
 */
export function mount(root, {params, signal}) {
    let drawn = "";
    fill(root, loading("the failures"));
    poll(root, signal, async () => {
        // Grouping reads the row of every task, so it waits until there is a reason.
        const job = await get(`/jobs/${params.job}`, {}, signal);
        const reason = JSON.stringify([job.counts.failed, job.counts.held, job.end_time]);
        if (reason === drawn && !hasFailed(root))
            return;
        /** @type {{groups: Group[], count: number}} */
        const {groups, count} = await get(`/jobs/${job.id}/crashes`, {}, signal);
        const cards = [];
        for (const group of groups)
            cards.push(drawGroup(job.id, group, group.task ? await lastLines(group.task, signal) : ""));
        drawn = reason;
        patch(root, cards,
            count > groups.length && h("p", {class: "muted"},
                `${plural(count - groups.length, "rarer cause")} not shown. halter crashes lists them all.`),
            count === 0 && h("div", {class: "card"}, empty(job.end_time ? "No failures" : "No failures so far",
                "Tasks that fail are grouped here by their cause, each with its stack.")));
    });
}
