// Answers from the sheets in a saved file, which client/picture/album.h describes. It picks and
// joins them, and says so when they are coarser than the question.
import {COLUMNS, ITEMS, listCaveat, outOf} from "halter/report/run.js";
import {gridOf, itemOf, itemsOf, unpack} from "halter/report/sheet.js";
import {instant, lapse} from "halter/report/units.js";

/** @typedef {import("halter/report/sheet.js").Window} Window */
/** @typedef {import("halter/report/sheet.js").Item} Item */
/** @typedef {import("halter/report/sheet.js").Sheet} Sheet */
/** @typedef {import("halter/report/run.js").Legend} Legend */
/** @typedef {Window & {step: number, bytes: string, sheet?: Promise<Sheet>}} Leaf */

const MORE = "halter web shows more.";
const COARSEST = 1 / 6; // of the columns that were asked for: below this, they are plainly blocks
const FEWEST_SLICES = 50; // above this, their ends are hardly off the selection's

/** @param {string} text */
async function inflate(text) {
    const binary = atob(text);
    const bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++)
        bytes[i] = binary.charCodeAt(i);
    const inflater = new (/** @type {any} */ (globalThis).DecompressionStream)("deflate");
    return new Response(new Response(bytes).body?.pipeThrough(inflater)).arrayBuffer();
}

/** @param {Leaf} leaf */
function open(leaf) {
    return leaf.sheet = leaf.sheet ?? inflate(leaf.bytes).then(unpack);
}

/**
 * The activity grid, painted from all of a window's calls or attempts.
 * @param {Legend} legend
 * @param {Item[]} events
 * @param {Window} window
 * @param {string[]} names of the planes
 */
function paintActivity(legend, events, {from, to}, names) {
    const step = Math.ceil((to - from) / COLUMNS);
    const columns = Math.ceil((to - from) / step);
    const rows = legend.rows.length + 1;
    const planes = Object.fromEntries(names.map(name => [name, new Float32Array(rows * columns)]));
    const usual = legend.ranks > 0 ? "busy" : "idle";
    /** @type {(plane: string, row: number, start: number, end: number, sign?: number) => void} */
    const spread = (plane, row, start, end, sign = 1) => {
        const [left, right] = [Math.max(start - from, 0) / step, Math.min((end - from) / step, columns)];
        for (let column = Math.floor(left); column < right; column++) {
            const share = sign * (Math.min(right, column + 1) - Math.max(left, column));
            planes[plane][row * columns + column] += share;
            planes[plane][(rows - 1) * columns + column] += share;
        }
    };
    legend.rows.forEach(({start = 0, end = legend.duration}, row) => spread(usual, row, start, end));
    for (const {row, start, end, site, idle = 0, wasted} of events) {
        const inCall = planes.io && legend.sites[site].call.startsWith("MPI_File") ? "io" : "overhead";
        spread(usual, row, start, end, -1);
        spread("idle", row, start, start + idle);
        spread(legend.ranks > 0 || wasted ? inCall : "busy", row, start + idle, end);
    }
    return {from, to: from + columns * step, step, rows, columns, planes, caveat: ""};
}

export class Album {
    /**
     * @param {Legend} legend
     * @param {Record<string, Leaf[]>} leaves by layer
     * @param {Record<string, import("halter/report/run.js").Quotation>} sources
     */
    constructor(legend, leaves, sources) {
        this.legend = legend;
        this.leaves = leaves;
        this.sources = sources;
    }

    /**
     * @param {string} layer
     * @param {Window} window
     * @param {number} columns
     */
    async grid(layer, window, columns) {
        const leaves = this.leaves[layer];
        const columnsOf = (/** @type {Leaf} */ {step}) => (window.to - window.from) / step;
        const leaf = leaves.find(each => columnsOf(each) >= columns / 2) ?? leaves[leaves.length - 1];
        const grid = gridOf(await open(leaf), window);
        if (columnsOf(leaf) >= columns * COARSEST || leaf.step === this.legend.tick)
            return grid;
        if (layer === "activity" && this.legend.fold === 1) {
            const {items, total} = await this.list(this.legend.ranks > 0 ? "calls" : "attempts", window);
            if (items.length === total)
                return paintActivity(this.legend, items, window, Object.keys(grid.planes));
        }
        return {...grid, caveat: `This file has no detail finer than ${lapse(leaf.step)}; ${MORE}`};
    }

    /**
     * @param {string} layer
     * @param {Window} window
     */
    async list(layer, {from, to}) {
        const sheet = await open(this.leaves[layer][0]);
        const [table] = sheet.tables;
        const {start, end} = table.columns;
        const limit = to >= this.legend.duration ? Infinity : to;
        const items = [];
        let total = 0;
        for (let i = 0; i < table.count; i++) {
            if (start[i] < limit && (end[i] > from || start[i] >= from) && total++ < ITEMS)
                items.push(itemOf(table, i));
        }
        if (sheet.total > table.count) {
            const caveat = `This file has only ${outOf(table.name, table.count, sheet.total)}; ${MORE}`;
            return {items, total: NaN, caveat};
        }
        return {items, total, caveat: listCaveat(table.name, total)};
    }

    /**
     * @param {string} layer
     * @param {Window} window
     */
    async sums(layer, window) {
        const [whole, ...slices] = this.leaves[layer];
        const isWhole = window.from <= whole.from && window.to >= whole.to;
        const chosen = isWhole || slices.length === 0
            ? [whole] : slices.filter(({from, to}) => from < window.to && to > window.from);
        const sheets = await Promise.all(chosen.map(open));
        const tables = (await open(whole)).tables.map(({name, keys, columns}, index) => {
            const fields = Object.keys(columns);
            /** @type {Map<string, Item>} */
            const sums = new Map();
            for (const item of sheets.flatMap(sheet => itemsOf(sheet.tables[index]))) {
                const key = fields.slice(0, keys).map(field => item[field]).join();
                const sum = sums.get(key);
                if (sum)
                    fields.slice(keys).forEach(field => sum[field] += item[field]);
                else
                    sums.set(key, item);
            }
            return [name, [...sums.values()]];
        });
        let caveat = "";
        if (!isWhole && chosen.length > 0 && chosen.length < FEWEST_SLICES) {
            const [{from}, {to}] = [chosen[0], chosen[chosen.length - 1]];
            const [start, end] = [from, to].map(time => instant(time, (to - from) / 100, to));
            caveat = `These sums are for ${start} to ${end}, the nearest that this file has; ${MORE}`;
        }
        return {tables: Object.fromEntries(tables), caveat};
    }

    /** @param {string} path */
    async source(path) {
        const [, quotation] = Object.entries(this.sources).find(([name]) => name === path) ?? [];
        if (!quotation)
            throw new Error(`${path} is not in this file. It was not at hand, or there was no room.`);
        return quotation;
    }

    taskLink() {
        return null;
    }
}
