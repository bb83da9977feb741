#include "client/cli/grammar/grammar.h"

#include <string.h>

#include "client/cli/grammar/help.h"

const struct command grammar_commands[] = {
    {
        .section = "Running tasks",
        .name = "run",
        .run = command_run,
        .summary = "run a job, show its output and wait for it",
        .usage = "[options] -- CMD ARG...\n"
                 "[options] --from FILE",
        .about = "One task is shown live; many are each shown whole as they finish. Ctrl-C\n"
                 "cancels the job. With no farm running, a local one starts. No shell reads the\n"
                 "command: ask for one with sh -c.",
        .examples = "halter run -- ./simulate --steps 1000\n"
                    "halter run --array 0-99 --keep-order -- ./simulate --seed {} > results.txt\n"
                    "ls *.csv | halter run --each-line - --memory 2G -- ./fit {}\n"
                    "halter run --array 1-8 --live --label -- sh -c 'echo $HALTER_TASK; date'",
        .program = PROGRAM_REQUIRED,
        .groups = {&run_options, &fetch_options, &array_options, &list_options, &needs_options,
                   &job_options, &lasting_options},
    },
    {
        .name = "submit",
        .synonyms = "sbatch|qsub",
        .run = command_submit,
        .summary = "start a job, print its id and return",
        .usage = "[options] -- CMD ARG...\n"
                 "[options] --from FILE",
        .examples = "job=$(halter submit --array 0-999%50 --retries 2 -- ./fit {})\n"
                    "halter wait $job && halter output $job -o results",
        .program = PROGRAM_REQUIRED,
        .groups = {&array_options, &list_options, &submit_options, &needs_options, &job_options,
                   &lasting_options},
    },
    {
        .name = "shim",
        .run = command_shim,
        .venue = VENUE_HERE,
        .summary = "make the ranks of mpiexec or srun a job of the farm",
        .usage = "[options] -- CMD ARG...",
        .about = "Put it between the launcher and the program. Rank r becomes task r, and the\n"
                 "launcher gets each rank's output and exit status as it would have.",
        .examples = "mpiexec -n 8 halter shim -- ./solve\n"
                    "srun halter shim --on-crash hold -- ./solve",
        .program = PROGRAM_REQUIRED,
        .groups = {&shim_options},
    },
    {
        .name = "wait",
        .run = command_wait,
        .summary = "wait for a job to end",
        .usage = "JOB",
        .about = "Exits 0 if every task succeeded, and otherwise as the first to fail did.\n"
                 "Ctrl-C leaves the job running.",
        .examples = "halter wait last",
        .operands = {"JOB"},
        .least_operands = 1,
    },
    {
        .name = "cancel",
        .synonyms = "kill|stop|scancel|qdel",
        .run = command_cancel,
        .summary = "cancel tasks that have not finished",
        .usage = "SET [options]",
        .examples = "halter cancel 3\n"
                    "halter cancel 3.10-19\n"
                    "halter cancel last --state waiting",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&set_options},
    },
    {
        .name = "retry",
        .synonyms = "rerun",
        .run = command_retry,
        .summary = "run again the tasks that did not succeed",
        .usage = "SET [options]",
        .about = "The job reopens, and its id is printed. The options replace the job's own.",
        .examples = "halter wait $(halter retry 3 --memory 8G)\n"
                    "halter retry 3.10-19 --state cancelled",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&set_options, &needs_options, &job_options},
    },
    {
        .name = "add",
        .run = command_add,
        .summary = "add tasks to an open job",
        .usage = "JOB [options] -- CMD ARG...\n"
                 "JOB [options] --from FILE",
        .about = "They run in the job's directory and environment, and with its options.",
        .examples = "job=$(halter submit --open)\n"
                    "ls *.csv | halter add $job --each-line - -- ./fit {}\n"
                    "halter close $job && halter wait $job",
        .operands = {"JOB"},
        .least_operands = 1,
        .program = PROGRAM_ADDED,
        .groups = {&list_options, &needs_options},
    },
    {
        .name = "close",
        .run = command_close_job,
        .summary = "let an open job end once its tasks have",
        .usage = "JOB",
        .examples = "halter close 3",
        .operands = {"JOB"},
        .least_operands = 1,
    },
    {
        .section = "Results",
        .name = "status",
        .synonyms = "jobs|list|ls|ps|squeue|qstat",
        .run = command_status,
        .summary = "list the jobs, or describe one",
        .usage = "[JOB] [options]",
        .examples = "halter status\n"
                    "halter status last --json",
        .operands = {"JOB"},
        .groups = {&listing_options},
    },
    {
        .name = "tasks",
        .run = command_tasks,
        .summary = "list tasks, a row for each",
        .usage = "SET [options]",
        .examples = "halter tasks 3 --state failed\n"
                    "halter tasks 3.0-15,20 --json",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&set_options, &listing_options},
    },
    {
        .name = "output",
        .synonyms = "log|logs|cat",
        .run = command_output,
        .summary = "print what tasks wrote",
        .usage = "SET [options]",
        .about = "The exact bytes, in order of task id.",
        .examples = "halter output 3.7 --follow\n"
                    "halter output 3 --state failed --stderr\n"
                    "halter output last -o results",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&output_options, &set_options},
    },
    {
        .name = "fetch",
        .run = command_fetch,
        .summary = "write the files that tasks kept with --fetch",
        .usage = "SET [options]",
        .about = "Each task's go to a folder of its own, DIR/JOB.TASK/. Anything else of that\n"
                 "name is renamed, not overwritten.",
        .examples = "halter fetch last\n"
                    "halter fetch 3 --state failed -o results",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&fetch_options, &set_options},
    },
    {
        .name = "forget",
        .synonyms = "delete|remove|rm",
        .run = command_forget,
        .summary = "delete jobs that have ended, with their output",
        .usage = "JOB\n"
                 "--older-than TIME",
        .examples = "halter forget 3\n"
                    "halter forget --older-than 7d",
        .operands = {"JOB"},
        .groups = {&forget_options},
    },
    {
        .name = "report",
        .synonyms = "profile|trace",
        .run = command_analyze,
        .summary = "show where a job's time went",
        .usage = "JOB|FILE [options]",
        .about = "Any job has its use of slots. --trace adds MPI calls, messages and waits, and\n"
                 "--profile adds functions and lines. It need not have ended. FILE is the folder\n"
                 "of a trace made under plain mpirun, or a PICL trace.",
        .examples = "halter report last\n"
                    "halter report 4 --compare 3\n"
                    "halter report last --format html -o report.html",
        .operands = {"JOB|FILE"},
        .least_operands = 1,
        .groups = {&report_options},
    },
    {
        .name = "web",
        .run = command_web,
        .summary = "serve the dashboard, the debugger and reports to your browser",
        .usage = "[options]",
        .about = "It prints an address and serves until Ctrl-C. The address holds a token, with\n"
                 "which one can run programs as you. From another machine, forward the port with\n"
                 "ssh -L.",
        .examples = "halter web\n"
                    "halter web --port 8040",
        .groups = {&web_options},
    },
    {
        .section = "Debugging",
        .name = "debug",
        .synonyms = "attach|gdb",
        .run = command_debug,
        .summary = "debug a task in any state, or many as one",
        .usage = "SET [options]\n"
                 "[options] -- CMD ARG...\n"
                 "[options] --from FILE",
        .about = "One task gets gdb, and several the group debugger, which merges their answers.\n"
                 "A finished task is run again, halted, unless it left a core. Quitting\n"
                 "cancels a job that this command started, and leaves any other task running,\n"
                 "or held.",
        .examples = "halter debug -- ./simulate --seed 7\n"
                    "halter debug --mpi 64 -- ./app\n"
                    "halter debug 3.0 --batch -ex continue -ex backtrace\n"
                    "gdb -ex 'target remote | halter debug 3.0 --stdio'\n"
                    "halter debug --print-config=vscode -- ./simulate > .vscode/launch.json",
        .operands = {"SET"},
        .program = PROGRAM_OPTIONAL,
        .groups = {&debug_options, &set_options, &array_options, &list_options, &needs_options,
                   &job_options, &lasting_options},
    },
    {
        .name = "crashes",
        .run = command_crashes,
        .summary = "group a job's failures by cause",
        .usage = "SET [options]",
        .about = "Crashes are grouped by stack, and other failures by reason and exit code.",
        .examples = "halter crashes last\n"
                    "halter crashes 3 --json",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&set_options, &listing_options},
    },
    {
        .name = "explain",
        .run = command_explain,
        .summary = "show all that is known of why a task failed",
        .usage = "SET [options]",
        .about = "Every frame of every thread, and every leak.",
        .examples = "halter explain 3.7\n"
                    "halter explain 3 --state failed --json",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&explain_options, &set_options, &listing_options},
    },
    {
        .name = "stacks",
        .synonyms = "backtrace|bt",
        .run = command_stacks,
        .summary = "show where tasks are, as one tree",
        .usage = "SET [options]",
        .about = "For tasks that timed out, it shows where they were.",
        .examples = "halter stacks last\n"
                    "halter stacks 3.0-63 --watch",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&stacks_options, &set_options, &listing_options},
    },
    {
        .name = "release",
        .run = command_release,
        .summary = "let halted tasks run, and held ones die",
        .usage = "SET [options]",
        .examples = "halter release 3.1-7",
        .operands = {"SET"},
        .least_operands = 1,
        .groups = {&set_options},
    },
    {
        .section = "The farm",
        .name = "up",
        .synonyms = "start",
        .run = command_up,
        .venue = VENUE_FARM_HOST,
        .summary = "start a farm in the background",
        .usage = "[options]",
        .about = "Starts a coordinator and one agent, which stay until `halter down`.",
        .examples = "halter up --slots 8\n"
                    "halter up --slots 0 --listen head.example.org:7600",
        .groups = {&up_options, &capacity_options, &coordinator_options},
    },
    {
        .name = "down",
        .run = command_down,
        .venue = VENUE_FARM_HOST,
        .summary = "stop the farm",
        .usage = "",
        .about = "Its history stays, and unfinished jobs resume when it next runs.",
        .examples = "halter down",
    },
    {
        .name = "farms",
        .run = command_farms,
        .venue = VENUE_FARM_HOST,
        .summary = "list your farms, those of batch jobs among them",
        .usage = "[options]",
        .about = "Any command takes a name from this list as --farm NAME, on any machine\n"
                 "that shares your home folder.",
        .examples = "halter farms\n"
                    "halter stacks last --farm 48151",
        .groups = {&listing_options},
    },
    {
        .name = "coordinator",
        .run = command_coordinator,
        .venue = VENUE_HERE,
        .summary = "run a coordinator in the foreground",
        .usage = "[options]",
        .about = "It keeps its port and keys across restarts, and starts no agent.",
        .examples = "halter coordinator --listen head.example.org:7600",
        .groups = {&coordinator_options, &daemon_options},
    },
    {
        .name = "agent",
        .run = command_agent,
        .venue = VENUE_HERE,
        .summary = "run an agent in the foreground",
        .usage = "[options]",
        .about = "It waits for its coordinator. On another machine, give it a copy of the farm's\n"
                 "agent.access.",
        .examples = "halter agent --access agent.access --slots 32\n"
                    "halter agent --name bench --debug",
        .groups = {&agent_options, &capacity_options, &daemon_options},
    },
    {
        .name = "agents",
        .synonyms = "agents list|nodes|workers",
        .run = command_agents,
        .summary = "list the agents",
        .usage = "[options]",
        .examples = "halter agents --json",
        .groups = {&listing_options},
    },
    {
        .name = "agents debug",
        .run = command_agents_debug,
        .summary = "have an agent start every task halted, or stop doing so",
        .usage = "NAME on|off",
        .examples = "halter agents debug node7 on",
        .operands = {"AGENT", "on|off"},
        .least_operands = 2,
    },
    {
        .name = "agents drain",
        .run = command_agents_drain,
        .summary = "let an agent finish its tasks and leave",
        .usage = "NAME",
        .examples = "halter agents drain node7",
        .operands = {"AGENT"},
        .least_operands = 1,
    },
    {
        .name = "alloc slurm",
        .venue = VENUE_FARM_HOST,
        .run = command_alloc_slurm,
        .summary = "have Slurm start agents while tasks wait",
        .usage = "--time TIME [options] [-- SBATCH-ARG...]",
        .about = "Prints the alloc's id. The farm submits batch jobs that run an agent on\n"
                 "each of their nodes, and those leave when they are idle. The farm must listen\n"
                 "where the nodes can reach it, and its own agent takes no more tasks.",
        .examples = "halter up --listen $(hostname)\n"
                    "halter alloc slurm --time 4h --max 10 -- -p compute -c 32",
        .program = PROGRAM_WORDS,
        .groups = {&alloc_options, &listing_options},
    },
    {
        .name = "alloc sge",
        .venue = VENUE_FARM_HOST,
        .run = command_alloc_sge,
        .summary = "have Grid Engine start agents while tasks wait",
        .usage = "--time TIME [options] [-- QSUB-ARG...]",
        .about = "Like `halter alloc slurm`, with qsub.",
        .examples = "halter alloc sge --time 4h --max 10 -- -q all.q -pe smp 16",
        .program = PROGRAM_WORDS,
        .groups = {&alloc_options, &listing_options},
    },
    {
        .name = "alloc list",
        .run = command_alloc_list,
        .summary = "list the allocs, and what they have in the queue",
        .usage = "[options]",
        .examples = "halter alloc list --json",
        .groups = {&listing_options},
    },
    {
        .name = "alloc remove",
        .run = command_alloc_remove,
        .summary = "remove an alloc, and cancel its batch jobs",
        .usage = "ID",
        .about = "Tasks that its agents were running wait again, at no cost to their retries.",
        .examples = "halter alloc remove 1",
        .operands = {"ALLOC"},
        .least_operands = 1,
    },
    {
        .name = "keys rotate",
        .run = command_keys_rotate,
        .summary = "replace the clients' key, the agents' key, or both",
        .usage = "[client|agent]",
        .about = "The access files in the farm's folder are rewritten. Copies of the old ones\n"
                 "stop working.",
        .examples = "halter keys rotate agent",
        .operands = {"client|agent"},
    },
    {
        .name = "doctor",
        .run = command_doctor,
        .venue = VENUE_FARM_HOST,
        .summary = "check what debugging, MPI and profiling need here",
        .usage = "[options]",
        .about = "Tries each thing, and says how to get what is missing. Exits with 1 if\n"
                 "something essential is. To check an agent, run it there as a task.",
        .examples = "halter doctor\n"
                    "halter run --agent n2 -- halter doctor",
        .groups = {&listing_options},
    },
    {
        .section = "Other",
        .name = "gateway",
        .run = command_gateway,
        .venue = VENUE_HERE,
        .summary = "what --ssh runs on the other host",
        .usage = "",
        .examples = "halter status --ssh login.example.org",
    },
    {
        .name = "complete",
        .run = command_complete,
        .summary = "what the Tab key runs, in bash and zsh",
        .usage = "-- WORD...",
        .about = "Lists what could stand in place of the last word.",
        .examples = "halter complete -- tasks 3 --state f",
        .program = PROGRAM_WORDS,
    },
    {
        .name = "help",
        .run = command_help,
        .summary = "show a command's options, with examples",
        .usage = "[COMMAND]",
        .examples = "halter help run\n"
                    "halter help alloc slurm",
        .operands = {"COMMAND", "WORD"},
    },
    {0},
};

const char *grammar_second_word(const struct command *command, const char *first) {
    const char *space = strchr(command->name, ' ');
    size_t length = space ? (size_t)(space - command->name) : 0;
    bool matches = space && strlen(first) == length && strncmp(command->name, first, length) == 0;
    return matches ? space + 1 : NULL;
}

const struct command *grammar_find_command(const char *first, const char *second) {
    const struct command *found = NULL;
    for (const struct command *command = grammar_commands; command->name; command++) {
        const char *word = grammar_second_word(command, first);
        if (word && second && strcmp(word, second) == 0)
            return command;
        if (strcmp(command->name, first) == 0)
            found = command;
    }
    return found;
}

bool grammar_is_family(const char *first) {
    for (const struct command *command = grammar_commands; command->name; command++)
        if (grammar_second_word(command, first))
            return true;
    return false;
}

static const struct option *find_in(const struct option_group *group, const char *name) {
    for (const struct option *option = group->options; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return NULL;
}

const struct option *grammar_find_option(const struct command *command, const char *name,
                                         const struct option_group **owner) {
    const struct option_group *group = &common_options;
    const struct option *option = find_in(group, name);
    for (size_t i = 0; !option && command && command->groups[i]; i++) {
        group = command->groups[i];
        option = find_in(group, name);
    }
    if (owner)
        *owner = group;
    return option;
}
