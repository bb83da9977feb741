// Numbers and text as people read them.

// toLocaleString would make one of these at each call, which is slow.
const GROUPED = new Intl.NumberFormat("en-US");

/** @type {Array<[string, number]>} */
const TIME_UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];

/** @param {number} count */
export function number(count) {
    return GROUPED.format(count);
}

/**
 * "1 task", "2,000 tasks"
 * @param {number} count
 * @param {string} noun
 */
export function plural(count, noun) {
    return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * "35 ms", "1.5 s", "2 h 5 min": as the command has it, in common/quantity.c.
 * @param {number} seconds
 */
export function duration(seconds) {
    const milliseconds = Math.floor(Math.max(0, Math.round(seconds * 1e6)) / 1000);
    if (seconds < 60)
        return milliseconds < 1000 ? `${milliseconds} ms` : `${Math.floor(milliseconds / 100) / 10} s`;
    const place = TIME_UNITS.findIndex(([, length]) => seconds >= length);
    const [[large, length], [small, part]] = TIME_UNITS.slice(place);
    const rest = Math.floor(seconds % length / part);
    return `${Math.floor(seconds / length)} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

/**
 * "12 bytes", "1.25 MiB": likewise.
 * @param {number} bytes
 */
export function size(bytes) {
    const whole = Math.round(bytes);
    if (whole < 1024)
        return `${whole} byte${whole === 1 ? "" : "s"}`;
    const power = Math.floor(Math.log2(whole) / 10);
    const value = whole / 1024 ** power;
    return `${Number(value.toPrecision(value < 999 ? 3 : 4))} ${"KMGTPE"[power - 1]}iB`;
}

/**
 * In local time, and without the day if that is today.
 * @param {number} seconds since the Unix epoch
 */
export function date(seconds) {
    const moment = new Date(seconds * 1000);
    const [day, time] = moment.toLocaleString("sv").split(" "); // Sweden writes ISO 8601
    return moment.toDateString() === new Date().toDateString() ? time : `${day} ${time}`;
}

/** @param {string} path */
export function basename(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * "solver.c:42"; or else the name of its program or library, or "".
 * @param {{file: ?string, line: ?number, module?: ?string}} place
 */
export function placeName({file, line, module}) {
    return file ? `${basename(file)}${line ? `:${line}` : ""}` : basename(module ?? "");
}
