#include "client/cli/grammar/options.h"

#include <stdio.h>

#include "client/cli/grammar/choices.h"
#include "client/cli/grammar/invocation.h"
#include "proto/model/limits.h"

bool option_may_stand_alone(const struct option *option) {
    return option->kind == OPTION_FLAG || option->kind == OPTION_PORT ||
           option->kind == OPTION_VARIANT;
}

struct option_form option_form(const struct option *option) {
    struct option_form form = {""};
    const char *open = option->kind == OPTION_VARIANT ? "[="
                       : option->kind == OPTION_PORT  ? " ["
                                                      : " ";
    if (option->value)
        snprintf(form.text, sizeof form.text, "%s%s%s", open, option->value,
                 option_may_stand_alone(option) ? "]" : "");
    return form;
}

/* An option, the member of struct invocation that it sets, and then its help and any bounds. */
#define OPTION(spelling, placeholder, type, target, ...)                                           \
    {                                                                                              \
        .name = (spelling), .value = (placeholder), .kind = OPTION_##type,                         \
        .member = offsetof(struct invocation, target), .help = __VA_ARGS__                         \
    }

/* clang-format would break each of these rows at a different place. */
/* clang-format off */

const struct option_group common_options = {
    .title = "Options of every command",
    .options = (const struct option[]){
        OPTION("--dir", "DIR", TEXT, dir, "the farm's folder (or $HALTER_DIR)"),
        OPTION("--farm", "NAME", TEXT, farm_name, "one that `halter farms` lists, or a batch job's id",
               .offers = "FARM"),
        OPTION("--access", "FILE", TEXT, access, "reach it by an access file (or $HALTER_ACCESS)"),
        OPTION("--connect", "HOST[:PORT]", TEXT, address, "dial this, not the access file's addresses"),
        OPTION("--ssh", "[USER@]HOST", TEXT, ssh, "the farm is there: go by ssh (or $HALTER_SSH)"),
        OPTION("--help", NULL, FLAG, help, "show help"),
        OPTION("--version", NULL, FLAG, version, "show Halter's version"),
        {0},
    },
};

const struct option_group array_options = {
    .title = "Tasks",
    .first_member = offsetof(struct invocation, job.first),
    .options = (const struct option[]){
        OPTION("--array", "IDS[%MAX]", TEXT, job.array,
               "a task for each id in 0-99, 0-99:2 or 1,5,10-20, at\n"
               "most MAX at once; {} in an argument becomes the id"),
        OPTION("--mpi", "N", COUNT, job.mpi, "N ranks that start together; rank r is task r",
               .least = 1, .most = LIMIT_RANKS),
        {0},
    },
};

const struct option_group list_options = {
    .first_member = offsetof(struct invocation, job.first),
    .options = (const struct option[]){
        OPTION("--each-line", "FILE|-", TEXT, job.each_line,
               "a task for each line, which takes the place of {}\n"
               "and is in $HALTER_INPUT"),
        OPTION("-0", NULL, FLAG, job.nul_separated, "NULs separate those, as from find -print0"),
        OPTION("--from", "FILE|-", TEXT, job.from,
               "a task for each line of JSON, with its own command,\n"
               "needs and dependencies"),
        {0},
    },
};

const struct option_group needs_options = {
    .title = "What each task needs",
    .first_member = offsetof(struct invocation, job.first),
    .options = (const struct option[]){
        OPTION("--cpus", "N", COUNT, job.cpus, "slots (default: 1)", .least = 1, .most = LIMIT_SLOTS),
        OPTION("--memory", "SIZE", SIZE, job.memory, "set this much aside, and fail above it: 512M, 2G"),
        OPTION("--gpus", "N", COUNT, job.gpus, "GPUs, named in $CUDA_VISIBLE_DEVICES",
               .most = LIMIT_GPUS),
        OPTION("--require", "KEY=VALUE", REPEATED, job.require,
               "an agent with this tag; may be repeated"),
        OPTION("--exclusive", NULL, FLAG, job.exclusive, "an agent to itself"),
        {0},
    },
};

const struct option_group job_options = {
    .title = "Job options",
    .first_member = offsetof(struct invocation, job.first),
    .options = (const struct option[]){
        OPTION("--cwd", "DIR", TEXT, job.cwd, "run there, not in the current directory"),
        OPTION("--env", "NAME=VALUE", REPEATED, job.env, "set a variable; may be repeated"),
        OPTION("--agent", "NAME", TEXT, job.agent, "run only on this agent",
               .offers = "AGENT"),
        OPTION("--threads", "N", COUNT, job.threads, "as --cpus, and sets $OMP_NUM_THREADS",
               .least = 1, .most = LIMIT_SLOTS),
        OPTION("--oversubscribe", NULL, FLAG, job.oversubscribe,
               "let --mpi have more ranks than the farm has slots"),
        OPTION("--priority", "N", TEXT, job.priority, "the higher goes first (default: 0)"),
        OPTION("--max-running", "N", COUNT, job.max_running, "run at most N tasks at once",
               .most = UINT32_MAX),
        OPTION("--max-fails", "N", COUNT, job.max_fails, "cancel the rest once N tasks have failed",
               .most = UINT32_MAX),
        OPTION("--timeout", "TIME", DURATION, job.timeout, "limit each attempt: 90, 90s, 5m, 2h"),
        OPTION("--retries", "N", COUNT, job.retries, "try a task that fails up to N more times",
               .most = INT32_MAX),
        OPTION("--max-output", "SIZE", SIZE, job.max_output,
               "limit stdout and stderr, each (default: 1G)"),
        OPTION("--no-requeue", NULL, FLAG, job.no_requeue, "never rerun a task whose agent is lost"),
        OPTION("--on-crash", "MODE", TEXT, job.on_crash,
               "trace: take the stacks of any process that crashes;\n"
               "hold: and keep it for a debugger; core: and store a\n"
               "core; off: watch nothing",
               .choices = CHOICES_ON_CRASH),
        OPTION("--hold-time", "TIME", DURATION, job.hold_time,
               "how long a held task waits for you (default: 1h)"),
        OPTION("--line-buffered", NULL, FLAG, job.line_buffered, "make prints appear as they happen"),
        OPTION("--memcheck", "valgrind", VARIANT, job.memcheck,
               "stop where the heap is misused, and report leaks", .choices = "valgrind"),
        OPTION("--trace", NULL, FLAG, job.trace, "record every MPI call, for `halter report`"),
        OPTION("--profile", NULL, FLAG, job.profile, "sample its stacks, for `halter report`"),
        OPTION("--debug", "DEBUGGER", VARIANT, job.debugger,
               "start each task halted, for gdb, java or python\n"
               "(default: whichever suits the command)",
               .choices = CHOICES_DEBUGGER),
        {0},
    },
};

/* Those that a retry cannot change. */
const struct option_group lasting_options = {
    .first_member = offsetof(struct invocation, job.first),
    .options = (const struct option[]){
        OPTION("--name", "NAME", TEXT, job.name, "a name to show in listings"),
        OPTION("--after", "JOB,...", REPEATED, job.after, "wait until these jobs have succeeded"),
        OPTION("--send", "PATH", REPEATED, job.send,
               "run in a private folder that has this file or folder;\n"
               "may be repeated, and have {}"),
        OPTION("--fetch", "GLOB", REPEATED, job.fetch,
               "keep what matches when a task ends, even if it failed;\n"
               "may be repeated, and have {}",
               .offers = "PATH"),
        OPTION("--clean-env", NULL, FLAG, job.clean_env, "leave out this shell's environment"),
        OPTION("--stdin", "FILE|-", TEXT, job.input, "what every task reads, or rank 0 (default: nothing)"),
        {0},
    },
};

/* The rest are a launcher's business. */
const struct option_group shim_options = {
    .title = "Job options",
    .options = (const struct option[]){
        OPTION("--name", "NAME", TEXT, job.name, "a name to show in listings"),
        OPTION("--cwd", "DIR", TEXT, job.cwd, "run there, not in the current directory"),
        OPTION("--env", "NAME=VALUE", REPEATED, job.env, "set a variable; may be repeated"),
        OPTION("--timeout", "TIME", DURATION, job.timeout, "save the ranks' stacks then, and end them"),
        OPTION("--max-output", "SIZE", SIZE, job.max_output, "store no more of each stream than this"),
        OPTION("--on-crash", "MODE", TEXT, job.on_crash, "off, trace, hold or core",
               .choices = CHOICES_ON_CRASH),
        OPTION("--hold-time", "TIME", DURATION, job.hold_time, "how long a crash is held"),
        OPTION("--line-buffered", NULL, FLAG, job.line_buffered, "make prints appear as they happen"),
        OPTION("--memcheck", "valgrind", VARIANT, job.memcheck, "stop at a misuse of the heap",
               .choices = "valgrind"),
        OPTION("--trace", NULL, FLAG, job.trace, "record every MPI call, for `halter report`"),
        OPTION("--profile", NULL, FLAG, job.profile, "sample its stacks, for `halter report`"),
        OPTION("--debug", "DEBUGGER", VARIANT, job.debugger, "start every rank halted",
               .choices = CHOICES_DEBUGGER),
        {0},
    },
};

const struct option_group submit_options = {
    .options = (const struct option[]){
        OPTION("--open", NULL, FLAG, job.open, "take more from `halter add`, until `halter close`"),
        {0},
    },
};

const struct option_group run_options = {
    .options = (const struct option[]){
        OPTION("--label", NULL, FLAG, label, "start each line with its task's input, name or id"),
        OPTION("--keep-order", NULL, FLAG, keep_order, "print in order of id, not as tasks finish"),
        OPTION("--live", NULL, FLAG, live, "print whole lines as tasks write them"),
        OPTION("--tether", NULL, FLAG, job.tether, "cancel the job even if this command is killed"),
        {0},
    },
};

const struct option_group alloc_options = {
    .options = (const struct option[]){
        OPTION("--time", "TIME", DURATION, alloc.time, "how long each batch job lasts"),
        OPTION("--max", "N", COUNT, alloc.max, "the most batch jobs running or queued (default: 4)",
               .least = 1, .most = LIMIT_BATCH_JOBS),
        OPTION("--idle", "TIME", DURATION, alloc.idle, "when idle agents leave (default: 2m)"),
        OPTION("--setup", "CMD", TEXT, alloc.setup, "bash to run before the agents start"),
        OPTION("--tag", "KEY=VALUE", REPEATED, farm.tags, "a tag for the agents; may be repeated"),
        {0},
    },
};

const struct option_group listing_options = {
    .options = (const struct option[]){
        OPTION("--json", NULL, FLAG, json, "print JSON"),
        {0},
    },
};

const struct option_group set_options = {
    .options = (const struct option[]){
        OPTION("--state", "STATE,...", STATES, states,
               "only tasks that are waiting, running, halted, held,\n"
               "succeeded, failed or cancelled",
               .choices = CHOICES_STATE),
        {0},
    },
};

const struct option_group output_options = {
    .options = (const struct option[]){
        OPTION("--stderr", NULL, FLAG, read_stderr, "read stderr, not stdout"),
        OPTION("--log", NULL, FLAG, read_log, "read the log, not stdout"),
        OPTION("--result", NULL, FLAG, read_result, "read a call's result, not stdout"),
        OPTION("--follow", NULL, FLAG, follow, "read on until the tasks have finished"),
        OPTION("--attempt", "N", COUNT, attempt, "read this attempt, not the latest",
               .least = 1, .most = UINT32_MAX),
        OPTION("-o", "DIR", TEXT, output_folder, "write a file per task: DIR/JOB.TASK.stdout"),
        {0},
    },
};

const struct option_group fetch_options = {
    .options = (const struct option[]){
        OPTION("-o", "DIR", TEXT, output_folder, "write fetched files to DIR/JOB.TASK/ (default: .)"),
        {0},
    },
};

const struct option_group explain_options = {
    .options = (const struct option[]){
        OPTION("--attempt", "N", COUNT, attempt, "this attempt, not the latest",
               .least = 1, .most = UINT32_MAX),
        {0},
    },
};

const struct option_group stacks_options = {
    .options = (const struct option[]){
        OPTION("--watch", NULL, FLAG, watch, "keep looking, and say which tasks are not moving"),
        OPTION("--interval", "TIME", DURATION, interval, "between looks (default: 2s)"),
        {0},
    },
};

const struct option_group report_options = {
    .options = (const struct option[]){
        OPTION("--format", "FORMAT", TEXT, report.format,
               "text (the default), json, html, otf2, perfetto, picl\n"
               "or folded",
               .choices = "text|json|html|otf2|perfetto|picl|folded"),
        OPTION("--json", NULL, FLAG, json, "the same as --format json"),
        OPTION("-o", "PATH", TEXT, report.path, "write it there, and not to stdout"),
        OPTION("--compare", "OTHER", TEXT, report.other, "show what has changed since that job or file",
               .offers = "JOB|FILE"),
        OPTION("--all", NULL, FLAG, report.is_full, "leave no rows out of the tables"),
        {0},
    },
};

const struct option_group web_options = {
    .options = (const struct option[]){
        OPTION("--port", "PORT", COUNT, port, "listen there, on loopback (default: any free port)",
               .most = UINT16_MAX),
        {0},
    },
};

const struct option_group forget_options = {
    .options = (const struct option[]){
        OPTION("--older-than", "TIME", TEXT, older_than, "every job that ended this long ago: 12h, 7d"),
        {0},
    },
};

const struct option_group debug_options = {
    .options = (const struct option[]){
        OPTION("--batch", NULL, FLAG, debug.batch, "run the gdb commands given, and quit"),
        OPTION("-ex", "COMMAND", SCRIPT, debug.script, "a gdb command; may be repeated"),
        OPTION("-x", "FILE", SCRIPT, debug.script, "a file of gdb commands; may be repeated"),
        OPTION("--report", "FILE", TEXT, debug.report, "record the session, as text, FILE.json or FILE.html"),
        OPTION("--stdio", NULL, FLAG, debug.stdio, "no gdb: its remote protocol on stdin and stdout"),
        OPTION("--listen", "PORT", PORT, debug.listen, "no gdb: its remote protocol on a local port",
               .most = UINT16_MAX),
        OPTION("--rerun", NULL, FLAG, debug.rerun, "run a finished task again, even if it has a core"),
        OPTION("--print-config", "vscode|eclipse", VARIANT, debug.ide, "print a set-up for that IDE",
               .choices = "vscode|eclipse"),
        {0},
    },
};

const struct option_group up_options = {
    .first_member = offsetof(struct invocation, farm.first),
    .options = (const struct option[]){
        OPTION("--slots", "N", COUNT, farm.slots,
               "tasks at once (default: one per core); 0 for no agent", .most = LIMIT_SLOTS),
        OPTION("--debug", NULL, FLAG, farm.debug, "make the agent debug-enabled"),
        {0},
    },
};

const struct option_group coordinator_options = {
    .first_member = offsetof(struct invocation, farm.first),
    .options = (const struct option[]){
        OPTION("--listen", "HOST[:PORT]", TEXT, farm.listen, "where to listen (default: loopback)"),
        OPTION("--advertise", "HOST", TEXT, farm.advertise, "the host to put in the access files"),
        OPTION("--lease", "TIME", DURATION, farm.lease,
               "how long a silent agent keeps its tasks (default: 60s)"),
        {0},
    },
};

const struct option_group agent_options = {
    .options = (const struct option[]){
        OPTION("--name", "NAME", TEXT, farm.name, "its name in the farm (default: the host's)"),
        OPTION("--slots", "N", COUNT, farm.slots, "tasks at once (default: one per core)",
               .least = 1, .most = LIMIT_SLOTS),
        OPTION("--debug", NULL, FLAG, farm.debug, "start every task halted, for a debugger"),
        OPTION("--debug-listen", "HOST[:FIRST-LAST]", TEXT, farm.debug_listen,
               "where halted tasks' ports open (default: loopback)"),
        OPTION("--debug-allow", "CIDR", REPEATED, farm.debug_allow,
               "admit debuggers from there; may be repeated"),
        OPTION("--max-held", "N", COUNT, farm.max_held,
               "crashed tasks that it holds at once (default: 8)", .most = LIMIT_SLOTS),
        {0},
    },
};

const struct option_group capacity_options = {
    .first_member = offsetof(struct invocation, farm.first),
    .options = (const struct option[]){
        OPTION("--memory", "SIZE", SIZE, farm.memory, "the memory on offer (default: all it may use)"),
        OPTION("--gpus", "N", COUNT, farm.gpus, "the GPUs on offer (default: all it may use)",
               .most = LIMIT_GPUS),
        OPTION("--tag", "KEY=VALUE", REPEATED, farm.tags, "for --require to ask for; may be repeated"),
        OPTION("--cache", "SIZE", SIZE, farm.cache,
               "how much the agent keeps of the files that it is sent\n"
               "(default: a quarter of the free space, at most 10G)"),
        {0},
    },
};

const struct option_group daemon_options = {
    .options = (const struct option[]){
        OPTION("--log-level", "LEVEL", TEXT, farm.log_level, "debug, info (default), warning or error",
               .choices = "debug|info|warning|error"),
        {0},
    },
};

/* clang-format on */
