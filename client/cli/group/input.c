#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "client/cli/group/group.h"
#include "client/lib/launch.h"
#include "common/file.h"
#include "common/memory.h"

#define LARGEST_SCRIPT (16 * MIB)
#define BYTE_ORDER_MARK "\uFEFF"

enum {
    WIDEST_FOCUS = 24,
};

/* Each step of a script is two words: -ex or -x, and its value. */
static const char *const *step_at(const struct debug_options *options, size_t position) {
    const char *const *step = words_of(&options->script) + 2 * position;
    return *step ? step : NULL;
}

static bool is_file(const char *const *step) {
    return strcmp(step[0], "-x") == 0;
}

bool input_check(const struct debug_options *options) {
    const char *const *step;
    for (size_t i = 0; (step = step_at(options, i)); i++)
        if (is_file(step) && access(step[1], R_OK) < 0)
            return console_fail("-x: cannot read %s: %m", step[1]);
    return true;
}

/* ---- Scripts, where an empty line repeats nothing */

static bool is_python(const char *path) {
    return strcmp(strrchr(path, '.') ?: "", ".py") == 0;
}

/* As in gdb, a line that ends in a backslash goes on with the next. */
static void join_lines(struct buffer *script) {
    size_t size = 0;
    for (struct text rest = text_in(script); rest.size > 0;) {
        if (!text_take(&rest, "\\\n") && !text_take(&rest, "\\\r\n")) {
            script->data[size++] = (uint8_t)*rest.at++;
            rest.size--;
        }
    }
    script->size = size;
}

bool input_read_script(const char *path, struct buffer *script) {
    struct error error;
    if (!file_read(path, LARGEST_SCRIPT, script, &error)) {
        buffer_free(script);
        return console_fail("%s", error.message);
    }
    if (text_starts(text_in(script), BYTE_ORDER_MARK))
        buffer_consume(script, strlen(BYTE_ORDER_MARK));
    if (!is_python(path))
        join_lines(script);
    return true;
}

/* A block may be spread over several -ex, but ends with its file. */
static void load(struct session *session, const char *const *step) {
    struct input *input = &session->input;
    if (input->is_in_file)
        session_end_input(session);
    input->is_in_file = is_file(step);
    if (!is_file(step) || is_python(step[1]))
        MUST(buffer_format(&input->script, "%s%s", is_file(step) ? "source " : "", step[1]));
    else if (!input_read_script(step[1], &input->script))
        session->is_broken = true;
}

static const char *next_in_script(struct session *session) {
    struct input *input = &session->input;
    const struct debug_options *options = &session->debuggee->invocation->debug;
    for (;;) {
        while (input->script.size == 0 && step_at(options, input->next_step))
            load(session, step_at(options, input->next_step++));
        if (input->script.size == 0 || session->is_broken)
            return NULL;
        struct text rest = text_in(&input->script);
        struct text line = text_take_field(&rest, '\n');
        input->line.size = 0;
        MUST(buffer_format(&input->line, "%.*s", (int)line.size, line.at));
        buffer_consume(&input->script, input->script.size - rest.size);
        char *command = (char *)input->line.data;
        command[strcspn(command, "\r")] = '\0';
        if (engine_wants_more(session->engine))
            return command;
        command += strspn(command, " \t");
        if (*command && *command != '#')
            return command;
    }
}

/* ---- The prompt */

/* Ctrl-C gives up the line, and stops whatever is running. */
static bool await_key(void *context) {
    struct session *session = context;
    struct input *input = &session->input;
    for (;;) {
        bool is_readable = session_turn(session, STDIN_FILENO);
        if (input->is_editing)
            input->module->show(input->editor);
        if (session->is_broken || session->was_interrupted || session->has_quit)
            return false;
        if (is_readable)
            return true;
    }
}

static const char *complete(void *context, const char *line) {
    struct session *session = context;
    must_replace(&session->input.completions, "");
    session_settle(session);
    engine_complete(session->engine, line);
    session_settle(session);
    return session->input.completions;
}

static void open_editor(struct session *session) {
    struct input *input = &session->input;
    char path[PATH_MAX];
    void *library = launch_locate(path, EDITOR_MODULE, NULL) ? dlopen(path, RTLD_NOW) : NULL;
    input->module = library ? dlsym(library, EDITOR_SYMBOL) : NULL;
    if (input->module)
        MUST(input->editor =
                 input->module->open((struct editor_host){await_key, complete, session}));
    else
        console_say("there is no line editing, since %s",
                    dlerror() ?: "Halter was built without libedit (install libedit-dev)");
}

/* A byte at a time, so that what is meant for a `solo` gdb is left for it. */
static const char *read_plainly(struct session *session, const char *prompt) {
    struct buffer *line = &session->input.line;
    line->size = 0;
    if (isatty(STDIN_FILENO))
        console_print("%s", prompt);
    for (char byte = 0; byte != '\n';) {
        if (!await_key(session) || read(STDIN_FILENO, &byte, 1) != 1)
            return line->size > 0 && !session->was_interrupted ? (char *)line->data : NULL;
        MUST(buffer_format(line, "%c", byte));
    }
    return (char *)line->data;
}

static const char *next_at_prompt(struct session *session) {
    struct input *input = &session->input;
    if (!input->has_prompted && isatty(STDIN_FILENO) && console_is_terminal(STDOUT_FILENO))
        open_editor(session);
    input->has_prompted = true;
    char *focus = text_ids(engine_focus(session->engine), WIDEST_FOCUS);
    char *prompt =
        engine_wants_more(session->engine) ? must_copy("> ") : must_format("(halter %s) ", focus);
    console_flush();
    session->was_interrupted = false;
    input->is_editing = input->editor != NULL;
    const char *line =
        input->module ? input->module->read(input->editor, prompt) : read_plainly(session, prompt);
    input->is_editing = false;
    free(prompt);
    free(focus);
    if (!line && isatty(STDIN_FILENO))
        console_print("%s\n", session->was_interrupted ? "" : "quit");
    if (line) {
        char *copy = must_format("%.*s", (int)strcspn(line, "\r\n"), line);
        input->line.size = 0;
        MUST(buffer_format(&input->line, "%s", copy));
        free(copy);
    }
    return line ? (char *)input->line.data : session->was_interrupted ? "#" : NULL;
}

const char *input_next(struct session *session) {
    const char *line = next_in_script(session);
    if (line || session->is_broken || session->debuggee->invocation->debug.batch)
        return line;
    if (!session->input.has_prompted)
        session_end_input(session);
    return next_at_prompt(session);
}

void input_make_way(struct input *input) {
    if (input->is_editing)
        input->module->hide(input->editor);
}

void input_free(struct input *input) {
    if (input->editor)
        input->module->close(input->editor);
    buffer_free(&input->script);
    buffer_free(&input->line);
    free(input->completions);
}
