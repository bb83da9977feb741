import d3 from "halter/d3.js";
import {h} from "halter/dom.js";
import {number, size} from "halter/format.js";
import {partsOf, sumOf} from "halter/report/bars.js";
import {view} from "halter/report/panel.js";
import {lapse, percent} from "halter/report/units.js";

/** @typedef {import("halter/report/sheet.js").Item} Item */

const MOST_ROWS = 16;

/** @type {(items: Item[], field: string) => number} */
const total = (items, field) => d3.sum(items, (/** @type {Item} */ item) => item[field]);

/**
 * @param {string[]} headings
 * @param {string[][]} rows
 */
function table(headings, rows) {
    const cells = (/** @type {"th" | "td"} */ tag, /** @type {string[]} */ texts) =>
        h("tr", null, texts.map((text, index) => h(tag, {class: index > 0 && "numeric"}, text)));
    return h("div", {class: "report-numbers scrolls"}, h("table", {class: "rows report-table"},
        h("thead", null, cells("th", headings)), h("tbody", null, rows.map(row => cells("td", row)))));
}

/**
 * The messages and bytes that each rank sent, and then those that it was sent.
 * @param {Item[]} pairs
 */
function trafficByRank(pairs) {
    /** @type {Map<number, number[]>} */
    const ranks = new Map();
    for (const {from, to, count, bytes} of pairs) {
        [from, to].forEach((rank, side) => {
            const sums = ranks.get(rank) ?? [0, 0, 0, 0];
            sums[2 * side] += count;
            sums[2 * side + 1] += bytes;
            ranks.set(rank, sums);
        });
    }
    return (/** @type {number} */ rank) =>
        (ranks.get(rank) ?? [0, 0, 0, 0]).map((sum, index) => index % 2 ? size(sum) : number(sum));
}

export default view({
    id: "statistics",
    title: "Statistics",
    about: "The selection in numbers.",
    isWide: true,
    applies: run => run.has("usage"),
    load: ({run, window}) =>
        Promise.all([run.sums("usage", window), run.isTraced ? run.sums("breakdown", window) : null]),
    draw(figure, [usage, breakdown]) {
        const {run} = figure;
        const {rows, fold, rankFold, spreads} = run.legend;
        const {bands} = usage.tables;
        const {sites, pairs} = breakdown?.tables ?? {};
        const all = d3.sum(bands, (/** @type {Item} */ band) => sumOf(partsOf(band, run.activities)));
        const shown = figure.isAlone ? bands : bands.slice(0, MOST_ROWS);
        const tiles = [
            run.isTraced ? ["Ranks", number(run.legend.ranks)] : ["Slots", number(rows.length)],
            ...run.activities.map(({key, label}) => [label, percent(total(bands, key) / all)]),
            ...pairs ? [["MPI calls", number(total(sites, "count"))], ["Messages", number(total(pairs, "count"))],
                ["Sent", size(total(pairs, "bytes"))]] : [],
        ];
        // Sums of messages are by rank, so they fit only if the bands are made of the same ranks.
        const isByRank = (fold === 1 && rankFold === 1) || rows.length === run.legend.ranks;
        const traffic = pairs && isByRank && trafficByRank(pairs);
        figure.show(
            h("dl", {class: "report-tiles"}, tiles.map(([label, value]) =>
                h("div", null, h("dt", null, label), h("dd", null, value)))),
            spreads.length > 0 && table(["Over the whole job", "Attempts", "Min", "Median", "95%", "Max"],
                spreads.map(({name, count, least, median, high, most}) =>
                    [name, number(count), ...[least, median, high, most].map(lapse)])),
            table(["", ...run.activities.map(({label}) => label),
                ...traffic ? ["Messages out", "Bytes out", "Messages in", "Bytes in"] : []],
            shown.map(item => {
                const {number: rank, thread} = rows[item.band * fold];
                return [run.bandName(item.band), ...run.activities.map(({key}) => lapse(item[key])),
                    ...traffic && thread === 0 ? traffic(rank) : []];
            })));
        figure.note(usage.caveat, breakdown?.caveat ?? "");
        if (shown.length < bands.length)
            figure.note(`The first ${shown.length} of ${bands.length} rows. Click the title for all.`);
    },
});
