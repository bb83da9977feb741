// The report under `halter web`, where the server reduces each window as it is asked for.
import {currentAddress, taskLink, withQuery} from "halter/address.js";
import {get, getBytes} from "halter/api.js";
import {fill, h} from "halter/dom.js";
import {showReport} from "halter/report/report.js";
import {ITEMS, listCaveat, Run} from "halter/report/run.js";
import {gridOf, itemsOf, unpack} from "halter/report/sheet.js";
import {loading, notice, sentence} from "halter/ui.js";

/**
 * @param {string} job
 * @param {AbortSignal} signal
 */
async function openRun(job, signal) {
    const {edition, legend} = await get(`/jobs/${encodeURIComponent(job)}/report`, {}, signal);
    const path = `/jobs/${legend.job}/report/${edition}`;
    const fetchSheet = async (/** @type {string} */ layer, /** @type {Record<string, number>} */ query) =>
        unpack(await getBytes(`${path}/layers/${layer}`, query, signal));
    const run = new Run(legend, {
        grid: async (layer, window, size) => gridOf(await fetchSheet(layer, {...window, size}), window),
        async list(layer, window) {
            const {tables: [table], total} = await fetchSheet(layer, {...window, size: ITEMS});
            return {items: itemsOf(table), total, caveat: listCaveat(table.name, total)};
        },
        async sums(layer, window) {
            const {tables} = await fetchSheet(layer, window);
            return {tables: Object.fromEntries(tables.map(table => [table.name, itemsOf(table)])), caveat: ""};
        },
        source: file => get(`${path}/source`, {path: file}, signal),
        taskLink: task => taskLink(legend.job, task),
    });
    return {run, path, edition};
}

function comparison() {
    const field = h("input", {
        name: "other", size: 4, placeholder: "job", value: currentAddress().query.get("other"),
        inputmode: "numeric", onchange: () => location.hash = withQuery({other: field.value.trim()}),
    });
    return h("label", {class: "toolbar muted"}, "Beside", field);
}

/**
 * @param {HTMLElement} root
 * @param {import("halter/app.js").Context} context
 */
export async function mount(root, {params, query, signal}) {
    fill(root, loading("the report"));
    const {run, path} = await openRun(params.job, signal);
    /** @type {import("halter/report/report.js").Report} */
    const report = {runs: [run], changes: [], tools: [comparison()], notices: []};
    const otherJob = query.get("other");
    try {
        if (otherJob) {
            const other = await openRun(otherJob, signal);
            report.changes = await get(`${path}/changes/${other.edition}`, {}, signal);
            report.runs.push(other.run);
        }
    } catch (error) {
        report.notices.push(notice("warning", sentence(error)));
    }
    const mountAgain = () => dispatchEvent(new Event("hashchange"));
    if (report.runs.some(({legend}) => legend.running))
        report.tools.unshift(h("button", {onclick: mountAgain}, "Bring up to date"));
    showReport(root, report, signal);
}
