import d3 from "halter/d3.js";
import {view} from "halter/report/panel.js";
import {COLUMNS, ITEMS} from "halter/report/run.js";
import {inkOn} from "halter/report/shades.js";
import {valueOf} from "halter/report/sheet.js";
import {colour} from "halter/theme.js";

/** @typedef {[number, number]} Point */

const LINGER = 1 / 200; // of the selection: how long a message is shown, at least

/** Each bit of a number is a step in a direction of its own, and later ones are longer. */
const CUBE_STEPS = [[1, 0], [0, 1], [0.45, -0.38], [2.3, 0.3], [-0.3, 2.2], [4.7, -0.25], [0.35, 4.6], [9.6, 0.3]];

/**
 * For so many nodes, each gives a node's place, at any scale, and those that it is wired to.
 * @type {Record<string, (i: number, count: number) => {place: number[], wires: number[]}>}
 */
const LAYOUTS = {
    Ring(i, count) {
        const angle = 2 * Math.PI * i / count;
        return {place: [Math.sin(angle), -Math.cos(angle)], wires: [(i + 1) % count]};
    },
    Mesh(i, count) {
        const side = Math.ceil(Math.sqrt(count));
        const columns = d3.range(side, 2 * side).find((/** @type {number} */ n) => count % n === 0) ?? side;
        return {place: [i % columns, Math.floor(i / columns)], wires: [i + columns, (i + 1) % columns ? i + 1 : i]};
    },
    Hypercube: i => ({
        place: [0, 1].map(axis => CUBE_STEPS.reduce((sum, step, bit) => sum + (i >> bit & 1) * step[axis], 0)),
        wires: CUBE_STEPS.map((_, bit) => i | 1 << bit),
    }),
};

/**
 * @param {string} layout
 * @param {number} count
 * @param {number} width
 * @param {number} height
 */
function arrange(layout, count, width, height) {
    const nodes = Array.from({length: count}, (_, i) => LAYOUTS[layout](i, count));
    const places = nodes.map(({place}) => place);
    const [[left, right], [top, bottom]] =
        [0, 1].map(axis => d3.extent(places, (/** @type {Point} */ place) => place[axis]));
    const scale = Math.min((width - 48) / (right - left || 1), (height - 48) / (bottom - top || 1));
    /** @type {Point[]} */
    const points = places.map(([x, y]) =>
        [width / 2 + scale * (x - (left + right) / 2), height / 2 + scale * (y - (top + bottom) / 2)]);
    const nearest = Math.min(...points.slice(1).map(([x, y]) => Math.hypot(x - points[0][0], y - points[0][1])));
    const wiring = new Path2D(nodes.flatMap(({wires}, i) =>
        wires.filter(to => to !== i && to < count).map(to => `M${points[i]}L${points[to]}`)).join(""));
    return {points, wiring, radius: Math.max(2, Math.min(18, nearest * 0.36))};
}

/**
 * A bend keeps the two directions between a pair apart.
 * @param {Point} from
 * @param {Point} to
 * @returns {Point}
 */
function bend([x0, y0], [x1, y1]) {
    return [(x0 + x1) / 2 - (y1 - y0) * 0.1, (y0 + y1) / 2 + (x1 - x0) * 0.1];
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point[][]} links
 */
function strokeLinks(context, links) {
    for (const [from, to] of links) {
        context.beginPath();
        context.moveTo(...from);
        context.quadraticCurveTo(...bend(from, to), ...to);
        context.stroke();
    }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Point} centre
 * @param {number} radius
 */
function fillDisc(context, centre, radius) {
    context.beginPath();
    context.arc(...centre, radius, 0, 2 * Math.PI);
    context.fill();
}

/**
 * With few messages it loads the whole selection, once. With many, the instant has enough. Each frame
 * then asks anew, so the answers are not worth keeping.
 * @param {import("halter/report/panel.js").Question} question
 */
async function load({run, window, time}) {
    const {tables: {sizes}} = await run.sums("breakdown", window);
    const length = window.to - window.from;
    if (sizes.reduce((sum, {count}) => sum + count, 0) <= ITEMS) {
        const [grid, recent] = await Promise.all([run.grid("activity", window), run.list("messages", window)]);
        if (!recent.caveat)
            return {grid, recent, linger: length * LINGER};
    }
    const [grid, recent] = await Promise.all([
        run.supply.grid("activity", {from: time, to: time + Math.ceil(length / COLUMNS)}, 1),
        run.supply.list("messages", {from: time, to: time + 1})]);
    return {grid, recent, linger: 1};
}

export default view({
    id: "animation",
    title: "Animation",
    about: "Ranks and their messages at the clock. Press play.",
    followsClock: true,
    applies: run => run.has("messages"),
    options: () => ({layout: Object.keys(LAYOUTS)}),
    load,
    draw(figure, {grid, recent, linger}) {
        const {run, time} = figure;
        const {context, width, height} = figure.canvas(figure.isAlone ? 640 : run.bands > 64 ? 550 : 376);
        const {points, wiring, radius} = arrange(figure.options.layout, run.bands, width, height);
        const endsOf = (/** @type {Record<string, number>} */ {row, to}) =>
            [row, to].map(end => points[Math.floor(end / run.legend.fold)]);
        const linksOf = (/** @type {Record<string, number>[]} */ messages) =>
            [...new Map(messages.map(each => [each.row * run.legend.rows.length + each.to, each])).values()]
                .map(endsOf);

        context.strokeStyle = colour(run.bands > 64 ? "line" : "line-strong");
        context.stroke(wiring);
        const flying = recent.items.filter(({start, end}) => start <= time && time <= Math.max(end, start + linger));
        context.strokeStyle = context.fillStyle = colour("series-3");
        context.lineWidth = Math.min(2, radius / 4);
        strokeLinks(context, linksOf(flying));
        for (const message of flying.slice(0, 600)) {
            const [from, to] = endsOf(message);
            const progress = (time - message.start) / Math.max(message.end - message.start, linger);
            const between = (/** @type {Point} */ a, /** @type {Point} */ b) => d3.interpolate(a, b)(progress);
            const corner = bend(from, to);
            fillDisc(context, between(between(from, corner), between(corner, to)), Math.min(4.5, radius / 2));
        }

        const inks = new Map([...run.activities.map(each => each.colour), "line"].map(name => [name, colour(name)]));
        const states = points.map((_, band) => {
            const shares = run.activities.map(({key}) => valueOf(grid, key, band, time));
            return Math.max(...shares) > 0 ? run.activities[shares.indexOf(Math.max(...shares))] : null;
        });
        context.textAlign = "center";
        points.forEach(([x, y], band) => {
            const ink = context.fillStyle = inks.get(states[band]?.colour ?? "line") ?? "";
            fillDisc(context, [x, y], radius);
            context.fillStyle = inkOn(ink);
            if (radius >= 9)
                context.fillText(run.rowLabel(band * run.legend.fold), x, y + 0.5);
        });

        figure.key([...run.activities, {label: "Message", colour: "series-3"}]);
        figure.note(grid.caveat, recent.caveat);
        figure.probe = (across, down) => {
            const band = points.findIndex(([x, y]) => Math.hypot(across - x, down - y) <= radius + 1);
            if (band < 0)
                return null;
            const lines = [run.bandName(band), states[band]?.label ?? "Not running"];
            return {lines, open: () => figure.inspect({lines, task: run.legend.rows[band * run.legend.fold].task})};
        };
    },
});
