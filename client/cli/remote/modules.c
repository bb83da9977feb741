/* Finds the names of programs and libraries in replies that are on their way to gdb. */
#include <string.h>

#include "client/cli/remote/steps.h"
#include "common/memory.h"

#define LIST_LIMIT (16 * MIB)

static void end_path(struct buffer *paths) {
    MUST(buffer_append(paths, "", 1));
}

static void announce(struct proxy *proxy, pid_t process, struct buffer *paths) {
    if (paths->size > 0)
        proxy->files.need(proxy->files.context, process, paths);
    buffer_free(paths);
}

void modules_note_program(struct proxy *proxy, struct text reply) {
    struct text request = text_in(&proxy->request);
    pid_t process = proxy->process;
    text_take(&request, "qXfer:exec-file:read:");
    text_take_pid(&request, &process);
    struct buffer path = {0};
    if (text_starts(request, ":0,") && text_take(&reply, "l") && packet_decode(reply, &path))
        end_path(&path);
    else
        path.size = 0;
    announce(proxy, process, &path);
}

void modules_note_exec(struct proxy *proxy, struct text hex_path) {
    struct buffer path = {0};
    text_take_bytes(&hex_path, &path);
    end_path(&path);
    announce(proxy, proxy->process, &path);
}

/* gdb also tries the names under which a library may have debug information or scripts. */
void modules_note_request(struct proxy *proxy, const char *path) {
    const char *suffix = strstr(basename(path), ".so");
    const char *version = suffix ? suffix + strlen(".so") : NULL;
    if (!version || version[strspn(version, ".0123456789")] != '\0')
        return;
    struct buffer paths = {0};
    MUST(buffer_append_string(&paths, path));
    announce(proxy, proxy->process, &paths);
}

/* The entities are the five that gdbserver writes. */
static char take_character(struct text *xml) {
    static const struct {
        const char *entity;
        char character;
    } escapes[] = {{"&amp;", '&'}, {"&apos;", '\''}, {"&quot;", '"'}, {"&lt;", '<'}, {"&gt;", '>'}};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (text_take(xml, escapes[i].entity))
            return escapes[i].character;
    xml->size--;
    return *xml->at++;
}

static void list_libraries(struct text xml, struct buffer *paths) {
    while (xml.size > 0) {
        struct text element = text_take_field(&xml, '<');
        if (!text_take(&element, "library name=\""))
            continue;
        struct text name = text_take_field(&element, '"');
        /* The kernel's own library has a bare name, and no file. */
        if (name.size == 0 || !memchr(name.at, '/', name.size))
            continue;
        while (name.size > 0)
            MUST(buffer_append(paths, &(char){take_character(&name)}, 1));
        end_path(paths);
    }
}

void modules_note_libraries(struct proxy *proxy, struct text reply) {
    struct text place = text_in(&proxy->request);
    text_take(&place, "qXfer:libraries-svr4:read:");
    text_take_field(&place, ':');
    if (text_starts(place, "0,") || proxy->libraries.size > LIST_LIMIT)
        proxy->libraries.size = 0;
    bool is_last = text_take(&reply, "l");
    struct buffer part = {0};
    if ((is_last || text_take(&reply, "m")) && packet_decode(reply, &part))
        MUST(buffer_append(&proxy->libraries, part.data, part.size));
    buffer_free(&part);

    struct buffer paths = {0};
    if (is_last)
        list_libraries(text_in(&proxy->libraries), &paths);
    announce(proxy, proxy->process, &paths);
}
