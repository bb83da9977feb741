/* Carries the remote protocol between a debugger's descriptors and a task's relay, by way of the
 * proxy.
 *
 * gdb sends one request and waits for its reply, so writes to it cannot block for long, and each
 * read from it starts with a packet. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "client/cli/debug/debug.h"
#include "client/cli/interrupt.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/macros.h"
#include "proto/model/dialect.h"

#define SIGN_INTERVAL (500 * MILLISECOND)

/* ---- The mirror */

/* gdb gives up on a reply after seconds of silence, and ignores a stray acknowledgement. */
static bool carry_on(struct mirror *mirror) {
    struct tunnel *tunnel = CONTAINER_OF(mirror, struct debuggee, mirror)->borrower;
    if (clock_now() - tunnel->last_sign >= SIGN_INTERVAL) {
        file_write(tunnel->to, "+", 1);
        tunnel->last_sign = clock_now();
    }
    struct pollfd debugger = {.fd = tunnel->from, .events = POLLRDHUP};
    return !interrupt_is_pending() && poll(&debugger, 1, 0) <= 0;
}

void debuggee_open_mirror(struct debuggee *debuggee, const char *name) {
    debuggee->mirror.job = debuggee->target.job;
    debuggee->mirror.task = debuggee->id;
    debuggee->mirror.carry_on = carry_on;
    debuggee->has_mirror = mirror_open(&debuggee->mirror, name);
}

static void need_files(void *context, pid_t process, const struct buffer *paths) {
    struct tunnel *tunnel = context;
    tunnel->debuggee->borrower = tunnel;
    tunnel->last_sign = clock_now();
    if (tunnel->debuggee->has_mirror)
        mirror_add(&tunnel->debuggee->mirror, process, paths);
}

static int open_file(void *context, const char *path) {
    const struct debuggee *debuggee = ((struct tunnel *)context)->debuggee;
    return debuggee->has_mirror ? cache_open_placed(&debuggee->mirror.cache, path) : -1;
}

/* ---- The tunnel */

bool tunnel_open(struct tunnel *tunnel, struct debuggee *debuggee, halter_error *error) {
    if (!debuggee->task)
        debuggee->task = halter_job_task(debuggee->target.job, debuggee->id, error);
    *tunnel =
        (struct tunnel){.debuggee = debuggee,
                        .stream = debuggee->task ? halter_task_debug(debuggee->task, error) : NULL,
                        .from = tunnel->from,
                        .to = tunnel->to,
                        .proxy.files = {need_files, open_file, tunnel}};
    if (tunnel->stream && debuggee->has_mirror)
        cache_read_symbols(&debuggee->mirror.cache, &tunnel->proxy.symbol_names);
    tunnel->symbols_known = tunnel->proxy.symbol_names.size;
    debuggee->was_attached = tunnel->stream != NULL;
    debuggee->had_tunnel |= debuggee->was_attached;
    return tunnel->stream != NULL;
}

void tunnel_close(struct tunnel *tunnel) {
    halter_stream_close(tunnel->stream);
    tunnel->stream = NULL;
    if (tunnel->proxy.symbol_names.size > tunnel->symbols_known && tunnel->debuggee->has_mirror)
        cache_write_symbols(&tunnel->debuggee->mirror.cache, &tunnel->proxy.symbol_names);
    proxy_free(&tunnel->proxy);
}

static void break_off(struct tunnel *tunnel, const halter_error *error) {
    if (error->code == HALTER_UNREACHABLE)
        console_fail("lost the connection to task %s: %s", tunnel->debuggee->name, error->message);
    else
        command_report(error);
    tunnel->failed = true;
    tunnel->debuggee->was_attached = false;
    tunnel_close(tunnel);
}

/* This is how gdb quits a program that it thinks it started. Passed on, it would be recorded as the
 * task's own failure, and tried again under --retries. */
static bool is_kill(const char *bytes, size_t size) {
    static const char request[] = "$vKill;";
    return size >= strlen(request) && memcmp(bytes, request, strlen(request)) == 0;
}

static void cancel_instead(struct tunnel *tunnel) {
    static const char reply[] = "$OK#9a";
    tunnel->failed = !debuggee_cancel(tunnel->debuggee);
    file_write(tunnel->to, reply, strlen(reply));
    tunnel_close(tunnel);
}

static void pass_to_task(struct tunnel *tunnel, const void *bytes, size_t size) {
    halter_error error;
    if (size > 0 && halter_stream_write(tunnel->stream, bytes, size, &error) != HALTER_OK)
        break_off(tunnel, &error);
}

static void pass_to_debugger(struct tunnel *tunnel, const void *bytes, size_t size) {
    if (size > 0 && !file_write(tunnel->to, bytes, size))
        tunnel_close(tunnel);
}

/* Either step may close the tunnel, which empties the proxy. */
static void flush_proxy(struct tunnel *tunnel) {
    struct proxy *proxy = &tunnel->proxy;
    if (proxy->lost_breakpoint)
        console_say("the breakpoint at %#" PRIx64 " could not be inserted", proxy->lost_breakpoint);
    proxy->lost_breakpoint = 0;
    pass_to_task(tunnel, proxy->to_task.data, proxy->to_task.size);
    proxy->to_task.size = 0;
    pass_to_debugger(tunnel, proxy->to_gdb.data, proxy->to_gdb.size);
    proxy->to_gdb.size = 0;
    if (proxy->broken)
        tunnel_close(tunnel);
}

void tunnel_send(struct tunnel *tunnel, const char *bytes, size_t size) {
    if (tunnel->manner == TUNNEL_SILENT)
        tunnel->manner = dialect_of(bytes, size) == DIALECT_OTHER ? TUNNEL_PROXIED : TUNNEL_RAW;
    if (tunnel->manner == TUNNEL_RAW) {
        pass_to_task(tunnel, bytes, size);
    } else if (tunnel->debuggee->is_own && is_kill(bytes, size)) {
        cancel_instead(tunnel);
    } else {
        proxy_from_gdb(&tunnel->proxy, bytes, size, clock_now());
        flush_proxy(tunnel);
    }
}

static void receive(struct tunnel *tunnel, const char *bytes, size_t size) {
    if (tunnel->manner == TUNNEL_PROXIED) {
        proxy_from_task(&tunnel->proxy, bytes, size, clock_now());
        flush_proxy(tunnel);
    } else {
        pass_to_debugger(tunnel, bytes, size);
    }
}

void tunnel_pump(struct tunnel *tunnel, bool readable) {
    char bytes[64 * KIB];
    halter_error error;
    int64_t count = halter_stream_read(tunnel->stream, bytes, sizeof bytes, 0, &error);
    if (count > 0)
        receive(tunnel, bytes, (size_t)count);
    else if (count == 0)
        tunnel_close(tunnel);
    else if (count != HALTER_TIMEOUT)
        break_off(tunnel, &error);
    if (!tunnel->stream || !readable)
        return;

    ssize_t size = read(tunnel->from, bytes, sizeof bytes);
    if (size > 0)
        tunnel_send(tunnel, bytes, (size_t)size);
    else if (size == 0 || (errno != EINTR && errno != EAGAIN))
        tunnel_close(tunnel);
}
