// The engine's events as they read at its prompt, for the live console and for the saved report.
import {chip} from "halter/code/ids.js";
import {messagesView} from "halter/code/messages.js";
import {stackTree} from "halter/debugger/tree.js";
import {extremes, omissions, sparkline, valueRow} from "halter/debugger/values.js";
import {h} from "halter/dom.js";
import {plural} from "halter/format.js";

/** @typedef {import("halter/debugger/types.js").Answer} Answer */
/** @typedef {import("halter/debugger/types.js").Entry} Entry */
/** @typedef {import("halter/debugger/types.js").Topic} Topic */

/**
 * The state of base.css whose colour a kind of news has.
 * @type {Partial<Record<Answer["kind"], string>>}
 */
export const STATES = {
    stop: "halted", hit: "held", crash: "failed", error: "failed",
    detach: "cancelled", loss: "cancelled",
};

/** @param {Answer} answer */
export function stateOf({kind, text}) {
    return kind !== "end" ? STATES[kind] : text === "exited normally" ? "succeeded" : "cancelled";
}

/**
 * Without the line of source that a stop comes with.
 * @param {Answer} answer
 */
export function headline({words = "", line}) {
    return line ? words.replace(new RegExp(`\n${line}\t.*$`, "s"), "") : words;
}

/** @param {Topic} topic */
function topicView(topic) {
    const {answers, spread} = topic;
    if (topic.is_variable)
        return valueRow(answers[0].subject ?? "", topic);
    const rows = answers.filter(answer => answer.words).map(answer =>
        [chip(answer.tasks, stateOf(answer)), h("code", null, headline(answer))]);
    return h("div", null, h("div", {class: "debugger-answers"}, rows), omissions(topic),
        spread && h("div", {class: "debugger-spread"}, sparkline(spread), extremes(spread)));
}

/** @param {Entry} entry */
export function entryView(entry) {
    switch (entry.kind) {
    case "answers":
    case "news":
        return topicView(entry);
    case "stacks":
        return stackTree(entry.tree.branches);
    case "messages":
        return messagesView(entry.messages);
    case "running":
        return h("div", {class: "debugger-answers"}, chip(entry.tasks, "running"),
            h("code", null, "still running"));
    case "gap":
        return h("p", {class: "muted"},
            `${plural(entry.count, "event")} left out here. A report in JSON has them all.`);
    case "pictures":
        return null;
    default:
        return h("pre", {class: `debugger-said ${entry.kind}`}, entry.text);
    }
}
