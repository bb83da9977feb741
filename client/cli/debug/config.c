/* halter debug --print-config: what an IDE needs in order to reach a task. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/debug/debug.h"
#include "client/cli/listing_json.h"
#include "common/macros.h"
#include "common/memory.h"

enum {
    USUAL_PORT = 2345, /* gdbserver's, by custom */
};

struct setup {
    const struct invocation *invocation;
    char task[48];          /* "3.0", or empty if the IDE is to ask */
    char program[PATH_MAX]; /* on this machine; likewise */
};

/* In double quotes, as both GDB/MI and Eclipse's command lines read them. For free(). */
static char *quote_mirror(const char *name) {
    char path[PATH_MAX] = "";
    struct buffer quoted = {0};
    cache_locate_tree(name, path, NULL);
    MUST(buffer_format(&quoted, "\""));
    for (const char *next = path; *next; next++)
        MUST(buffer_format(&quoted, "%s%c", strchr("\"\\", *next) ? "\\" : "", *next));
    MUST(buffer_format(&quoted, "\""));
    return (char *)quoted.data;
}

/* ---- VS Code, with Microsoft's C/C++ extension */

static void add_prompt(json_t *inputs, const char *id, const char *description) {
    MUST(json_array_append_new(inputs, json_pack("{s:s, s:s, s:s}", "id", id, "type",
                                                 "promptString", "description", description)) == 0);
}

static bool print_vscode(const struct setup *setup) {
    json_t *inputs = json_array();
    if (!setup->task[0])
        add_prompt(inputs, "halterTask", "The task to debug, as JOB.TASK");
    if (!setup->program[0])
        add_prompt(inputs, "halterProgram", "The path of its program on this machine");
    const char *task = setup->task[0] ? setup->task : "${input:halterTask}";
    char *tunnel = command_suggest(setup->invocation, "debug %s --stdio", task);
    char *address = must_format("| %s", tunnel);
    char *mirror = quote_mirror(task);
    char *sources = must_format("-environment-directory %s", mirror);

    /* Without stopAtConnect it would let a held task run into its crash. */
    json_t *launch = json_pack(
        "{s:s, s:[{s:s, s:s, s:s, s:o, s:s, s:s, s:o, s:o, s:b, s:[{s:s}, {s:s}, {s:o}]}], s:o}",
        "version", "0.2.0", "configurations", "name", "Halter task", "type", "cppdbg", "request",
        "launch", "program",
        listing_json_text(setup->program[0] ? setup->program : "${input:halterProgram}"), "cwd",
        "${workspaceFolder}", "MIMode", "gdb", "miDebuggerPath",
        listing_json_text(debug_gdb_name()), "miDebuggerServerAddress", listing_json_text(address),
        "stopAtConnect", true, "setupCommands", "text", "-enable-pretty-printing", "text",
        "-gdb-set remotetimeout 120", "text", listing_json_text(sources), "inputs", inputs);
    char *text = json_dumps(launch, JSON_INDENT(4));
    MUST(text);
    bool printed = console_print("%s\n", text);
    json_decref(launch);
    free(text);
    free(sources);
    free(mirror);
    free(address);
    free(tunnel);
    return printed;
}

/* ---- Eclipse CDT */

static void append_attribute(struct buffer *xml, const char *type, const char *key,
                             const char *value) {
    struct buffer valid = {0};
    text_append_utf8(&valid, value);
    MUST(buffer_format(xml, "    <%sAttribute key=\"org.eclipse.cdt.%s\" value=\"", type, key));
    for (size_t i = 0; i < valid.size; i++) {
        uint8_t byte = valid.data[i];
        MUST(buffer_format(xml, byte < ' ' || strchr("<>&\"", byte) ? "&#%d;" : "%c", byte));
    }
    MUST(buffer_format(xml, "\"/>\n"));
    buffer_free(&valid);
}

static bool print_eclipse(const struct setup *setup) {
    unsigned port = setup->invocation->debug.listen.value ?: USUAL_PORT;
    char *number = must_format("%u", port);
    char *mirror = quote_mirror(debug_port_mirror(port).text);
    char *gdb = must_format("%s --directory %s", debug_gdb_name(), mirror);
    const char *const attributes[][3] = {
        {"string", "launch.PROGRAM_NAME", setup->program},
        {"string", "launch.DEBUGGER_ID", "gdbserver"},
        {"string", "launch.DEBUGGER_START_MODE", "remote"},
        {"boolean", "launch.DEBUGGER_STOP_AT_MAIN", "true"},
        {"string", "launch.DEBUGGER_STOP_AT_MAIN_SYMBOL", "main"},
        {"string", "dsf.gdb.DEBUG_NAME", gdb},
        {"boolean", "dsf.gdb.NON_STOP", "false"},
        {"boolean", "dsf.gdb.REMOTE_TCP", "true"},
        {"string", "dsf.gdb.HOST", "127.0.0.1"},
        {"string", "dsf.gdb.PORT", number},
    };
    struct buffer xml = {0};
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        append_attribute(&xml, attributes[i][0], attributes[i][1], attributes[i][2]);
    bool printed = console_print(
        "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"no\"?>\n"
        "<launchConfiguration type=\"org.eclipse.cdt.launch.remoteApplicationLaunchType\">\n"
        "%s"
        "    <mapAttribute key=\"org.eclipse.debug.core.preferred_launchers\">\n"
        "        <mapEntry key=\"[debug]\" "
        "value=\"org.eclipse.cdt.dsf.gdb.launch.remoteCLaunch\"/>\n"
        "    </mapAttribute>\n"
        "</launchConfiguration>\n",
        (char *)xml.data);
    char *command = command_suggest(setup->invocation, "debug %s --listen %u",
                                    setup->task[0] ? setup->task : "JOB.TASK", port);
    console_say("save this in your project as halter.launch, and before each session run: %s",
                command);
    free(command);
    buffer_free(&xml);
    free(gdb);
    free(mirror);
    free(number);
    return printed;
}

/* ---- The command */

static bool describe_task(struct setup *setup) {
    struct debuggee debuggee = {.invocation = setup->invocation};
    if (!command_open_set(setup->invocation, &debuggee.target))
        return false;
    bool found = debuggee_find(&debuggee) && debuggee_ask(&debuggee);
    if (found) {
        memcpy(setup->task, debuggee.name, sizeof setup->task);
        const char *command =
            halter_task_command(debuggee.task) ?: halter_job_command(debuggee.target.job);
        char *program = must_format("%.*s", (int)strcspn(command, " "), command);
        if (!strchr(program, '/') || !realpath(program, setup->program))
            setup->program[0] = '\0';
        free(program);
    }
    command_close(&debuggee.target);
    return found;
}

static bool describe(struct setup *setup) {
    const struct invocation *invocation = setup->invocation;
    const struct debug_options *options = &invocation->debug;
    if (options->batch || options->script.size > 0 || options->stdio || options->rerun ||
        options->report)
        return console_fail(
            "--print-config starts no debugger, so of the options for one it takes only --listen");
    if (invocation->operands[0])
        return describe_task(setup);
    if (invocation->job.first || (invocation->program && invocation->program[1]))
        return console_fail("--print-config submits nothing: after --, give the program alone");
    return !invocation->program || realpath(invocation->program[0], setup->program) ||
           console_fail("cannot find %s: %m", invocation->program[0]);
}

int debug_print_config(const struct invocation *invocation) {
    bool is_eclipse = strcmp(invocation->debug.ide, "eclipse") == 0;
    struct setup setup = {.invocation = invocation};
    bool printed = describe(&setup) && (is_eclipse ? print_eclipse : print_vscode)(&setup);
    return printed ? 0 : STATUS_ERROR;
}
