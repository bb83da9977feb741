// What client/web/debugger/ publishes, and what client/cli/group/entry.c makes of the engine's events.
// A set of tasks is text, such as "0-3,8".

/**
 * @typedef {object} Answer
 * @property {"value" | "error" | "trace" | "stop" | "hit" | "crash" | "end" | "detach" | "loss"} kind
 * @property {string} tasks
 * @property {number} count
 * @property {string} text
 * @property {string} [words] all of it, as a terminal has it
 * @property {string?} subject a variable, or a thread
 * @property {string?} function
 * @property {string?} file
 * @property {string?} path
 * @property {number?} line
 * @property {number?} turn which outer call of a recursion a variable is in
 * @property {number?} point
 * @property {number?} pass
 */

/**
 * @typedef {object} Spread
 * @property {{tasks: string, text: string}} least
 * @property {{tasks: string, text: string}} greatest
 * @property {string} outliers
 * @property {Array<{task: number, text: string, number: number?}>} cells null is not finite
 */

/**
 * All the answers about one thing; or, of many, those that stand out.
 * @typedef {object} Topic
 * @property {"answers" | "news"} kind
 * @property {boolean} is_variable
 * @property {Answer[]} answers
 * @property {number} omitted
 * @property {Spread?} spread
 */

/** @typedef {import("halter/code/forks.js").Branch} Branch */
/** @typedef {import("halter/code/messages.js").Messages} Messages */

/**
 * agent/marshal/sketch.h describes it.
 * @typedef {object} Sketch
 * @property {number} height
 * @property {number} width
 * @property {number} rows
 * @property {number} columns
 * @property {Array<number | string | null>} cells
 */

/** @typedef {{tasks: string, sketch?: Sketch, error?: string}} Picture */

/**
 * @typedef {(Topic
 *     | {kind: "command" | "note" | "error", text: string}
 *     | {kind: "running", tasks: string}
 *     | {kind: "gap", count: number}
 *     | {kind: "stacks", tree: {branches: Branch[]}}
 *     | {kind: "pictures", pictures: Picture[]}
 *     | {kind: "messages", messages: Messages}) & {time?: number}} Entry
 */

/** @typedef {{tasks: string, items: Array<{label: string, entries: Entry[]}>}} Panel */

/**
 * @typedef {object} Point
 * @property {number} number
 * @property {string} title
 * @property {string} words
 * @property {string?} condition
 * @property {string?} path
 * @property {number?} line
 * @property {boolean} is_trace
 * @property {string} tasks
 * @property {string} disabled
 * @property {number} hits
 */

/**
 * @typedef {object} Tasks
 * @property {string} members
 * @property {string} running
 * @property {string} outside they have a process, and are not in the group
 * @property {string} focus
 * @property {string} focus_name
 * @property {Answer[]} stops the last word of each task that is not running
 */

/** @typedef {{number: number, task: number, is_stderr: boolean, text: string}} Line */

/**
 * The stream's first event has all that there is so far, and each later one the parts that have
 * changed. `log` and `output` have only what is new.
 * @typedef {object} State
 * @property {{state: string, waiting: number, notes: string[], command: string,
 *     is_gathered: boolean}} [job]
 * @property {Tasks} [tasks]
 * @property {Point[]} [points]
 * @property {string[]} [files]
 * @property {string[]} [watched]
 * @property {string?} [array]
 * @property {"busy" | "block" | "idle"} [activity]
 * @property {Panel} [stacks]
 * @property {Panel} [frames]
 * @property {Panel} [locals]
 * @property {Panel} [watches]
 * @property {Panel} [heat]
 * @property {Panel} [messages]
 * @property {Entry[]} [log]
 * @property {Line[]} [output]
 * @property {string} [ending] why the session is over
 */

export {};
