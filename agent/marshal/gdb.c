#include "agent/marshal/gdb.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/keeper/frame.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/search.h"

struct request {
    uint64_t token;
    gdb_callback *callback;
    void *context;
    struct list_node in_gdb;
};

/* A gdb that lacks one of these does without. */
static const char *const settings[] = {
    "set mi-async on",
    "set non-stop on",
    "set confirm off",
    "set width 0",
    "set height 0",
    "set breakpoint pending on",
    "set unwindonsignal on",
    "set max-value-size 16777216",
    "set print frame-arguments none",
    "set print inferior-events off",
    "set print thread-events off",
    /* Two threads that call from a condition at once bring gdb down, and themselves with it. */
    "set may-call-functions off",
    /* Halter's own, for halting and for freezing. */
    "handle SIGSTOP SIGCONT nostop noprint nopass",
    /* The system's debug information would be read again for every process. */
    "set debug-file-directory",
    "set debuginfod enabled off",
    "maintenance set worker-threads 0",
};

bool gdb_start(struct gdb *gdb, struct error *error) {
    const char *chosen = getenv("HALTER_GDB");
    const char *name = chosen && *chosen ? chosen : "gdb";
    char path[PATH_MAX];
    int ends[2] = {-1, -1};
    int complaints[2] = {-1, -1};
    if (!search_program(path, name))
        return fail(error, ERROR_NOT_FOUND,
                    "there is no %s (install the gdb package there, or set HALTER_GDB)", name);
    /* gdb's Python would have gdb itself write a byte at a time. */
    unsetenv("PYTHONUNBUFFERED");
    pid_t pid = -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
        pipe2(complaints, O_CLOEXEC | O_NONBLOCK) < 0)
        fail_errno(error, "cannot start gdb");
    else
        pid = process_spawn((const char *[]){path, "--nx", "--quiet", "--interpreter=mi3", NULL},
                            (int[]){ends[1], ends[1], complaints[1]}, 3, error);
    file_close(&ends[1]);
    file_close(&complaints[1]);
    if (pid < 0) {
        file_close(&ends[0]);
        file_close(&complaints[0]);
        return false;
    }
    gdb->pid = pid;
    gdb->socket = ends[0];
    gdb->complaints = complaints[0];
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        gdb_type(gdb, NULL, NULL, 0, 0, settings[i]);
    return true;
}

void gdb_ask(struct gdb *gdb, gdb_callback *callback, void *context, const char *format, ...) {
    struct request *request = NEW(struct request);
    *request = (struct request){++gdb->last_token, callback, context, {0}};
    list_append(&gdb->requests, &request->in_gdb);
    char *command;
    va_list arguments;
    va_start(arguments, format);
    MUST(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);
    MUST(buffer_format(&gdb->outgoing, "%" PRIu64 "%s\n", request->token, command));
    free(command);
}

void gdb_type(struct gdb *gdb, gdb_callback *callback, void *context, unsigned thread,
              unsigned frame, const char *command) {
    struct buffer words = {0};
    MUST((!thread || buffer_format(&words, "--thread %u --frame %u ", thread, frame)) &&
         buffer_format(&words, "console "));
    mi_quote(&words, command);
    gdb_ask(gdb, callback, context, "-interpreter-exec %s", (const char *)words.data);
    buffer_free(&words);
}

void gdb_hush(struct gdb *gdb) {
    gdb_ask(gdb, NULL, NULL, GDB_NOTHING);
}

void *gdb_working_for(const struct gdb *gdb, gdb_callback *callback) {
    const struct request *request = LIST_FRONT(&gdb->requests, struct request, in_gdb);
    return request && request->callback == callback ? request->context : NULL;
}

bool gdb_send(struct gdb *gdb) {
    return frame_send(gdb->socket, &gdb->outgoing);
}

static void settle(struct request *request, const struct reply *reply) {
    list_leave(&request->in_gdb);
    if (request->callback)
        request->callback(request->context, reply);
    free(request);
}

/* Without the line breaks at its end. */
static const char *trim(struct buffer *text) {
    while (text->size > 0 && text->data[text->size - 1] == '\n')
        text->size--;
    MUST(buffer_format(text, "%s", ""));
    return (const char *)text->data;
}

/* A command that is broken off is not answered at all. */
static void take_result(struct gdb *gdb, const struct mi_record *record) {
    struct reply reply = {.results = &record->body, .output = trim(&gdb->console)};
    if (strcmp(record->body.name, "error") == 0)
        reply.error = mi_text(&record->body, "msg") ?: "gdb failed";
    /* The log has that too, after the compiler's reasons. */
    if (mi_is(&record->body, "msg", "Compilation failed.") && gdb->log.size > 0)
        reply.error = trim(&gdb->log);
    const struct reply missing = {.error = "gdb gave no answer", .output = ""};
    LIST_EACH (request, &gdb->requests, struct request, in_gdb) {
        if (request->token > record->token)
            break;
        settle(request, request->token == record->token ? &reply : &missing);
    }
    gdb->last_answered = MAX(gdb->last_answered, record->token);
    gdb->console.size = gdb->log.size = 0;
}

/* A command that resumes and then fails is answered twice. The second answer is heard as news. */
static void take_line(struct gdb *gdb, char *line) {
    struct mi_record record;
    if (!mi_parse(line, &gdb->room, &record))
        return;
    bool is_retraction = record.token && record.token == gdb->last_answered &&
                         record.kind == MI_RESULT && strcmp(record.body.name, "error") == 0;
    if (record.kind == MI_RESULT && !is_retraction) {
        take_result(gdb, &record);
        return;
    }
    if (record.kind == MI_CONSOLE)
        MUST(buffer_format(&gdb->console, "%s", record.body.text));
    if (record.kind == MI_LOG && gdb->requests.count > 0)
        MUST(buffer_format(&gdb->log, "%s", record.body.text));
    gdb->heard(gdb, &record);
}

bool gdb_receive(struct gdb *gdb) {
    struct buffer *incoming = &gdb->incoming;
    bool is_open = frame_receive(gdb->socket, incoming);
    for (uint8_t *end;
         (end = memchr(incoming->data + gdb->searched, '\n', incoming->size - gdb->searched));) {
        *end = '\0';
        take_line(gdb, (char *)incoming->data);
        buffer_consume(incoming, (size_t)(end + 1 - incoming->data));
        gdb->searched = 0;
    }
    gdb->searched = incoming->size;
    return is_open;
}

void gdb_stop(struct gdb *gdb, const char *name, struct error *how) {
    int wait_status = 0;
    kill(gdb->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(gdb->pid, &wait_status, 0));
    gdb->pid = 0;
    file_close(&gdb->socket);
    process_describe_end(name, wait_status, gdb->complaints, how);
    file_close(&gdb->complaints);
}

void gdb_free(struct gdb *gdb) {
    LIST_EACH (request, &gdb->requests, struct request, in_gdb)
        settle(request, &(struct reply){.error = "its gdb has gone", .output = ""});
    buffer_free(&gdb->incoming);
    buffer_free(&gdb->outgoing);
    buffer_free(&gdb->room);
    buffer_free(&gdb->console);
    buffer_free(&gdb->log);
}
