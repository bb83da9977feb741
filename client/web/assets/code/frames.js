// Stacks and diagnoses.
import {h} from "halter/dom.js";
import {basename, placeName, plural, size} from "halter/format.js";

/**
 * @typedef {{function: ?string, file: ?string, line: ?number, module: ?string, address: ?string,
 *     inlined: boolean, kind: string, skipped?: number}} Frame
 * @typedef {{role: string, program: ?string, pid: ?number, thread: ?number, blocks: ?number,
 *     bytes: ?number, truncated: boolean, frames: Frame[]}} Stack
 * @typedef {{kind: string, signal: ?string, fault_address: ?string, detail: ?string,
 *     meaning: ?string, stacks: Stack[], notes: string[]}} Diagnosis
 * @typedef {{stack: number, frame: number, source: ?string}} Culprit
 */

/** @type {Record<string, string>} */
export const KINDS = {
    "crash": "Crash",
    "runtime-error": "Runtime error",
    "heap-error": "Heap error",
    "timeout": "Time limit",
    "leaks": "Leaks",
    "unwatched": "Crash, unwatched",
};

/**
 * Its function, and where that is.
 * @param {Frame} frame
 */
export function frameText(frame) {
    const {function: name, file, module, address, inlined} = frame;
    return [h("code", {class: "function"}, name ?? address ?? (module ? "somewhere in" : "?")), " ",
        h("code", {class: "muted", title: file ?? module}, placeName(frame), inlined && " (inlined)")];
}

/**
 * Innermost first. It leaves out what is outside main and what only repeats; and unless it is to be
 * `whole`, all of a runtime's frames but the one that was called.
 * @param {Frame[]} frames
 * @param {Culprit | null} culprit
 * @param {boolean} whole
 */
export function frameList(frames, culprit, whole) {
    /** @type {HTMLElement[]} */
    const rows = [];
    let omitted = 0;
    const noteOmitted = () => {
        if (omitted > 0)
            rows.push(h("li", {class: "omitted"}, `… ${plural(omitted, "frame")}`));
        omitted = 0;
    };
    frames.forEach((frame, position) => {
        const isInner = frame.kind === "runtime" && frames[position + 1]?.kind === "runtime";
        const isBlamed = position === culprit?.frame;
        omitted += frame.skipped ?? 0;
        if (!isBlamed && (frame.kind === "recursion" || (isInner && !whole))) {
            omitted++;
        } else if (frame.kind !== "startup" || rows.length === 0) {
            noteOmitted();
            rows.push(h("li", {class: isBlamed ? "culprit" : frame.kind}, frameText(frame),
                isBlamed && culprit.source &&
                    h("pre", null, h("span", {class: "muted"}, frame.line), culprit.source)));
        }
    });
    noteOmitted();
    return h("ol", {class: "frames"}, rows);
}

/** @param {Stack} stack */
function stackTitle({role, thread, program, blocks, bytes}) {
    const whose = `Thread ${thread ?? ""} ${program ? `of ${basename(program)}` : ""}`;
    /** @type {Record<string, string>} */
    const titles = {
        faulted: thread ? `${whose}, at fault` : "At fault",
        allocated: "The block was allocated here",
        freed: "The block was freed here",
        leaked: `${size(bytes ?? 0)} in ${plural(blocks ?? 0, "block")} leaked from here`,
    };
    return titles[role] ?? whose;
}

/**
 * "SIGSEGV at address 0x10: a null pointer was used"
 * @param {Diagnosis} diagnosis
 */
export function particulars({kind, signal, fault_address, detail, meaning}) {
    // For the other signals it is the instruction's, and the kernel gives 0 for one that it does not know.
    const address = Number(fault_address) && /SEGV|BUS/.test(signal ?? "") ? ` at address ${fault_address}` : "";
    return [kind !== "timeout" && signal && signal + address, detail ?? meaning].filter(Boolean).join(": ");
}

/**
 * @param {Diagnosis} diagnosis
 * @param {Culprit | null} culprit
 */
export function diagnosisBody({stacks, notes}, culprit) {
    /** @type {(stack: Stack) => HTMLElement} */
    const draw = stack => h("div", null, h("h3", null, stackTitle(stack)),
        frameList(stack.frames, stacks.indexOf(stack) === culprit?.stack ? culprit : null, true),
        stack.truncated && h("p", {class: "muted"}, "Its outermost frames are missing."));
    const others = stacks.filter((stack, position) => stack.role === "thread" && position > 0);
    return h("div", {class: "padded diagnosis"},
        stacks.filter(stack => !others.includes(stack)).map(draw),
        others.length > 0 && h("details", null,
            h("summary", null, plural(others.length, "other thread")),
            h("div", {class: "diagnosis"}, others.map(draw))),
        notes.map(note => h("p", {class: "muted"}, note)));
}
