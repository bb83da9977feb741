import d3 from "halter/d3.js";
import {largest} from "halter/report/areas.js";
import {laneAt, lanePlot, paintImage, pixelOf} from "halter/report/lanes.js";
import {view} from "halter/report/panel.js";
import {ramp, rampKey} from "halter/report/shades.js";
import {rowOf, valueOf} from "halter/report/sheet.js";
import {amount, instant} from "halter/report/units.js";
import {colour} from "halter/theme.js";

const SHADES = 64;

/**
 * A loop of its own is compiled once, and stays so.
 * @param {Float32Array} values
 * @param {number} most
 * @param {Uint32Array} inks
 * @param {Uint32Array} pixels
 */
function shade(values, most, inks, pixels) {
    for (let i = 0; i < values.length; i++)
        pixels[i] = inks[Math.ceil(SHADES * values[i] / most)];
}

export default view({
    id: "queues",
    title: "Message queues",
    about: "How many messages had been sent to each rank, and not yet received.",
    isWide: true,
    applies: run => run.has("queues"),
    load: ({run, window}) => run.grid("queues", window),
    draw(figure, grid) {
        const most = figure.top(largest(grid.planes.queued));
        const inks = Uint32Array.from([colour("sunken"), ...d3.quantize(ramp(), SHADES)], pixelOf);
        const plot = lanePlot(figure);
        paintImage(plot, grid, (band, pixels) => shade(rowOf(grid, "queued", band), most || 1, inks, pixels));
        figure.keys.push(rampKey("0", `${amount(most)} queued`));
        figure.note(grid.caveat);
        figure.probe = (x, y) => {
            const at = laneAt(plot, x, y);
            return at && {open: () => figure.stage.moment.seek(at.time), lines: [
                `${figure.run.bandName(at.band)} at ${instant(at.time, grid.step)}`,
                `${amount(valueOf(grid, "queued", at.band, at.time))} queued`]};
        };
    },
});
