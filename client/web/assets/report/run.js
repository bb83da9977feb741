// One run, as views ask about it. It is the same whether a server or a saved file answers.
import {number, placeName} from "halter/format.js";

/** @typedef {import("halter/report/sheet.js").Window} Window */
/** @typedef {import("halter/report/sheet.js").Grid} Grid */
/** @typedef {import("halter/report/sheet.js").List} List */
/** @typedef {import("halter/report/sheet.js").Sums} Sums */

/** @typedef {{file: string | null, line: number}} Place */
/** @typedef {{text: string, parts: Array<[number, number]>, changed: boolean}} Quotation */

/**
 * client/picture/legend.c writes it.
 * @typedef {object} Legend
 * @property {string} title
 * @property {number} job or 0
 * @property {boolean} running
 * @property {number} duration
 * @property {number} tick the least time that can be told apart
 * @property {number} ranks 0 if the rows are slots
 * @property {number} fold rows in a band, which is what a grid has a row for
 * @property {number} rankFold likewise, for the ranks in sums
 * @property {Record<string, string>} layers the shape of each that it has
 * @property {string[]} findings
 * @property {string[]} notes
 * @property {Array<{number: number, thread: number, host: string | null, task?: number, start?: number,
 *     end?: number}>} rows
 * @property {Array<Place & {call: string, caller: string | null}>} sites
 * @property {string[]} phases
 * @property {Array<{site: number, rank: number, busy: number, mpi: number}>} pathSites
 * @property {Array<[number, string]>} labels of some tasks
 * @property {Array<{name: string, count: number, least: number, median: number, high: number,
 *     most: number}>} spreads
 * @property {string[]} functions
 * @property {Array<Place & {function: number}>} lines
 */

/**
 * @typedef {object} Supply
 * @property {(layer: string, window: Window, columns: number) => Promise<Grid>} grid
 * @property {(layer: string, window: Window) => Promise<List>} list
 * @property {(layer: string, window: Window) => Promise<Sums>} sums
 * @property {(path: string) => Promise<Quotation>} source
 * @property {(task: number) => string | null} taskLink
 */

/** @typedef {{key: string, label: string, colour: string}} Series The colour is a name in base.css. */

export const COLUMNS = 1536;
export const ITEMS = 4000;
const REMEMBERED = 24;

const RANK_ACTIVITIES = [
    {key: "busy", label: "Busy", colour: "series-1"},
    {key: "overhead", label: "Overhead", colour: "series-2"},
    {key: "io", label: "I/O", colour: "series-4"},
    {key: "idle", label: "Idle", colour: "waiting"},
];

const SLOT_ACTIVITIES = [
    {key: "busy", label: "Busy", colour: "series-1"},
    {key: "overhead", label: "Wasted", colour: "failed"},
    {key: "idle", label: "Idle", colour: "waiting"},
];

/** What a profile's samples were doing. */
export const KINDS = [
    {key: "compute", label: "Compute", colour: "series-1"},
    {key: "mpi", label: "MPI", colour: "series-2"},
    {key: "io", label: "I/O", colour: "series-4"},
    {key: "waiting", label: "Waiting", colour: "waiting"},
];

/**
 * "the longest 4,000 of 9,000 calls"
 * @param {string} table
 * @param {number} some
 * @param {number} all
 */
export function outOf(table, some, all) {
    return `${table === "messages" ? "a sample of" : "the longest"} ${number(some)} of ${number(all)} ${table}`;
}

/**
 * For a list that has no more than ITEMS of its `total`.
 * @param {string} table
 * @param {number} total
 */
export function listCaveat(table, total) {
    return total > ITEMS ? `Only ${outOf(table, ITEMS, total)}. Zoom in for all.` : "";
}

export class Run {
    /**
     * @param {Legend} legend
     * @param {Supply} supply
     */
    constructor(legend, supply) {
        this.legend = legend;
        this.supply = supply;
        this.isTraced = legend.ranks > 0;
        this.noun = this.isTraced ? "rank" : "slot";
        this.events = this.isTraced ? "calls" : "attempts"; // the layer that lists what rows did
        this.bands = Math.ceil(legend.rows.length / legend.fold);
        this.labels = new Map(legend.labels);
        const hasFiles = legend.sites.some(({call}) => call.startsWith("MPI_File"));
        this.activities = this.isTraced
            ? RANK_ACTIVITIES.filter(({key}) => key !== "io" || hasFiles) : SLOT_ACTIVITIES;
        this.hasOneHost = legend.rows.every(({host}) => host === legend.rows[0].host);
        /** @type {Map<string, Promise<any>>} the most recently used last */
        this.answers = new Map();
    }

    /** @param {string} layer */
    has(layer) {
        return layer in this.legend.layers;
    }

    /**
     * Views that ask the same share one answer, and so must not change it.
     * @template T
     * @param {string} question
     * @param {() => Promise<T>} ask
     * @returns {Promise<T>}
     */
    recall(question, ask) {
        const answer = this.answers.get(question) ?? ask();
        this.answers.delete(question);
        this.answers.set(question, answer);
        answer.catch(() => this.answers.delete(question));
        if (this.answers.size > REMEMBERED)
            this.answers.delete(this.answers.keys().next().value);
        return answer;
    }

    /**
     * @param {string} layer
     * @param {Window} window
     */
    grid(layer, {from, to}) {
        return this.recall(`${layer} ${from} ${to}`, () => this.supply.grid(layer, {from, to}, COLUMNS));
    }

    /**
     * @param {string} layer
     * @param {Window} window
     */
    list(layer, {from, to}) {
        return this.recall(`${layer} ${from} ${to}`, () => this.supply.list(layer, {from, to}));
    }

    /**
     * @param {string} layer
     * @param {Window} window
     */
    sums(layer, {from, to}) {
        return this.recall(`${layer} ${from} ${to}`, () => this.supply.sums(layer, {from, to}));
    }

    /** @param {string} path */
    source(path) {
        return this.recall(`source of ${path}`, () => this.supply.source(path));
    }

    /**
     * As an axis has it: "3", "3.1" for a rank's second thread, or "node2 5" for a slot.
     * @param {number} row
     */
    rowLabel(row) {
        const {number, thread, host} = this.legend.rows[row];
        if (this.isTraced || this.hasOneHost)
            return thread > 0 ? `${number}.${thread}` : `${number}`;
        return `${host?.split(".")[0].slice(-6)} ${number}`;
    }

    /** @param {number} row */
    rowName(row) {
        const {number, thread, host} = this.legend.rows[row];
        if (!this.isTraced)
            return `Slot ${number} of ${host}`;
        return thread > 0 ? `Rank ${number}, thread ${thread}` : `Rank ${number}`;
    }

    /** @param {number} band */
    bandName(band) {
        const {fold, rows} = this.legend;
        const last = Math.min(rows.length, (band + 1) * fold) - 1;
        return this.rowName(band * fold) + (last > band * fold ? ` to ${this.rowLabel(last)}` : "");
    }

    /**
     * Of a rank in sums.
     * @param {number} rank
     */
    rankName(rank) {
        const last = Math.min(this.legend.ranks, rank + this.legend.rankFold) - 1;
        return last > rank ? `Ranks ${rank} to ${last}` : `Rank ${rank}`;
    }

    /** @param {number} site */
    siteName(site) {
        const {call, caller, ...place} = this.legend.sites[site];
        const where = placeName(place) || caller;
        return where ? `${call} at ${where}` : call;
    }

    /** @param {number} task */
    taskName(task) {
        return this.labels.has(task) ? `Task ${task} (${this.labels.get(task)})` : `Task ${task}`;
    }
}
