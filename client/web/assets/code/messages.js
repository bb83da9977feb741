// What each rank has sent or awaits and has not finished, and who is waiting for whom.
import {chip, formatIds} from "halter/code/ids.js";
import {h, svg} from "halter/dom.js";
import {number, placeName, plural, size} from "halter/format.js";
import {notice} from "halter/ui.js";

/**
 * What `messages` finds.
 * @typedef {object} Messages
 * @property {string?} verdict
 * @property {number[]} cycle
 * @property {Array<{task: number, text: string, stuck: boolean, omitted: number,
 *     pending: Pending[]}>} ranks
 */

/**
 * @typedef {object} Pending
 * @property {"send" | "receive" | "collective"} kind
 * @property {string} call
 * @property {number?} peer
 * @property {number?} tag
 * @property {number?} bytes
 * @property {string?} communicator
 * @property {string?} file
 * @property {number?} line
 * @property {boolean} blocking
 */

const [RADIUS, MARGIN, MOST_NODES, MOST_RANKS] = [62, 18, 16, 256];

/**
 * Ranks on a ring, with an arrow to the one that each waits for.
 * @param {number[]} cycle
 */
function ring(cycle) {
    const shown = cycle.length > MOST_NODES ? [...cycle.slice(0, MOST_NODES - 1), "…"] : cycle;
    const node = Math.min(14, 1.7 * RADIUS / shown.length + 2);
    const clearance = (node + 2) / RADIUS;
    const turn = 2 * Math.PI / shown.length;
    const at = (/** @type {number} */ angle) => [RADIUS * Math.sin(angle), -RADIUS * Math.cos(angle)];
    const parts = shown.map((rank, index) => {
        const [x, y] = at(index * turn);
        const end = (index + 1) * turn - clearance;
        const arc = `M${at(index * turn + clearance)}A${RADIUS} ${RADIUS} 0 ${+(shown.length < 2)} 1`;
        const head = `translate(${at(end)}) rotate(${end * 180 / Math.PI})`;
        return [
            svg("path", {d: `${arc} ${at(end)}`}), svg("path", {d: "M-4 -3L0 0L-4 3", transform: head}),
            svg("circle", {cx: x, cy: y, r: node}), svg("text", {x, y, "font-size": node * 0.85}, rank),
        ];
    });
    const side = 2 * (RADIUS + MARGIN);
    return svg("svg", {
        class: "pending-ring", width: side, height: side, role: "img",
        viewBox: `${-side / 2} ${-side / 2} ${side} ${side}`,
        "aria-label": `A cycle of ranks, each waiting for the next: ${cycle.join(", ")}`,
    }, parts);
}

/** @param {Messages["ranks"][number]} rank */
function rankRows({task, text, stuck, pending, omitted}) {
    const who = h("td", null, chip(String(task), stuck ? "failed" : undefined));
    const rows = pending.map(({kind, call, peer, tag, bytes, file, line, blocking}) => [
        h("td", null, h("code", null, call), blocking && h("span", {class: "pill"}, "waits")),
        h("td", null, kind === "collective" ? "" : `${kind === "send" ? "to" : "from"} ${peer ?? "any"}`),
        h("td", {class: "numeric"}, kind === "collective" ? "" : tag ?? "any"),
        h("td", {class: "numeric"}, bytes ? size(bytes) : ""),
        h("td", {class: "muted"}, placeName({file, line})),
    ]);
    if (omitted > 0)
        rows.push([h("td", {class: "muted", colspan: 5}, `and ${number(omitted)} more`)]);
    return rows.map((cells, index) => h("tr", {title: text}, index === 0 ? who : h("td"), cells));
}

/** @param {Messages} messages */
export function messagesView({verdict, cycle, ranks}) {
    const busy = ranks.filter(rank => rank.pending.length > 0);
    const idle = formatIds(ranks.filter(rank => rank.pending.length === 0).map(rank => rank.task));
    const heads = ["Rank", "Call", "Peer", "Tag", "Size", "Where"].map((title, index) =>
        h("th", {class: (index === 3 || index === 4) && "numeric"}, title));
    return h("div", {class: "pending"},
        cycle.length > 0 && ring(cycle),
        h("div", null,
            verdict && notice(cycle.length > 0 ? "error" : "info", verdict),
            busy.length > 0 && h("table", {class: "rows"}, h("thead", null, h("tr", null, heads)),
                h("tbody", null, busy.slice(0, MOST_RANKS).map(rankRows))),
            busy.length > MOST_RANKS && h("p", {class: "muted"},
                `and ${plural(busy.length - MOST_RANKS, "more rank")}`),
            idle && h("p", {class: "muted"}, chip(idle), " Nothing is pending.")));
}
