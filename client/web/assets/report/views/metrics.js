import {size} from "halter/format.js";
import {drawStrips, largest, paintAreas} from "halter/report/areas.js";
import {view} from "halter/report/panel.js";
import {KINDS} from "halter/report/run.js";
import {rowOf} from "halter/report/sheet.js";
import {amount} from "halter/report/units.js";
import {colour} from "halter/theme.js";

/** @typedef {import("halter/report/sheet.js").Grid} Grid */
/** @typedef {import("halter/report/areas.js").Strip} Strip */

const [LEAST, MEAN, MOST] = [0, 1, 2];

const METRICS = [
    {plane: "cpu", title: "CPU, in cores", format: amount, ink: "series-3"},
    {plane: "memory", title: "Memory", format: size, ink: "series-6"},
    {plane: "read", title: "Read in a second", format: size, ink: "series-4"},
    {plane: "written", title: "Written in a second", format: size, ink: "series-4"},
];

/**
 * @param {Grid} grid
 * @returns {Strip}
 */
function threads(grid) {
    const series = KINDS.map(({key, colour: name}) => ({colour: name, values: rowOf(grid, key, MEAN)}));
    const sums = series[0].values.map((_, column) => series.reduce((sum, {values}) => sum + values[column], 0));
    return {
        title: "Threads of a task", most: largest(sums), format: amount,
        paint: plot => paintAreas(plot, grid, series),
        tell: at => KINDS.map(({key, label}) => `${label}: ${amount(at(key, MEAN))}`),
    };
}

/**
 * @param {Grid} grid
 * @param {typeof METRICS[0]} metric
 * @returns {Strip}
 */
function spread(grid, {plane, title, format, ink}) {
    const [least, mean, most] = [LEAST, MEAN, MOST].map(row => rowOf(grid, plane, row));
    return {
        title, format, most: largest(most) * 1.05,
        paint(plot) {
            const {context, x, y} = plot;
            paintAreas(plot, grid, [{colour: ink, values: least, opacity: 0.08},
                {colour: ink, values: most.map((value, column) => value - least[column]), opacity: 0.32}]);
            context.beginPath();
            mean.forEach((value, column) => context.lineTo(x(grid.from + (column + 0.5) * grid.step), y(value)));
            context.strokeStyle = colour(ink);
            context.lineWidth = 1.4;
            context.lineJoin = "round";
            context.stroke();
        },
        tell: at => ["Min", "Mean", "Max"].map((label, row) => `${label}: ${format(at(plane, row))}`),
    };
}

export default view({
    id: "metrics",
    title: "Metrics",
    about: "A line is the mean across tasks, and its band goes from the least to the most.",
    isWide: true,
    applies: run => run.has("metrics"),
    load: ({run, window}) => run.grid("metrics", window),
    draw(figure, grid) {
        const strips = METRICS.map(metric => spread(grid, metric));
        drawStrips(figure, grid, [threads(grid), ...strips.filter(({most}, index) => index < 2 || most > 0)]);
        figure.key(KINDS);
    },
});
