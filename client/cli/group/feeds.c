#include <stdlib.h>

#include "client/cli/group/group.h"
#include "client/cli/run/printer.h"
#include "client/lib/stream.h"
#include "common/memory.h"

/* One stream of one attempt, until its end. */
struct feed {
    struct printer printer;
    halter_stream *stream;
    struct list_node in_session;
};

static void feed_free(struct feed *feed) {
    halter_stream_close(feed->stream);
    printer_free(&feed->printer);
    list_leave(&feed->in_session);
    free(feed);
}

bool feeds_add(struct session *session, halter_task *task, bool from_start) {
    for (halter_channel channel = HALTER_STDOUT; channel <= HALTER_STDERR; channel++) {
        halter_read_options options = {
            .channel = channel,
            .attempt = halter_task_attempts(task),
            .offset = from_start ? 0 : halter_task_output_size(task, channel),
            .follow = true,
        };
        halter_error error;
        halter_stream *stream = halter_task_read(task, &options, &error);
        if (!stream)
            return command_report(&error);
        struct feed *feed = NEW(struct feed);
        feed->stream = stream;
        feed->printer = (struct printer){.task = task,
                                         .attempt = options.attempt,
                                         .channel = channel,
                                         .label = true,
                                         .whole_lines = true,
                                         .received = options.offset,
                                         .printed = options.offset};
        list_append(&session->feeds, &feed->in_session);
    }
    return true;
}

bool feeds_pump(struct session *session, bool *busy) {
    LIST_EACH (feed, &session->feeds, struct feed, in_session) {
        if (!stream_has_news(feed->stream))
            continue;
        char chunk[64 * KIB];
        int64_t count = halter_stream_read(feed->stream, chunk, sizeof chunk, 0, NULL);
        if (count == HALTER_TIMEOUT)
            continue;
        *busy = true;
        input_make_way(&session->input);
        if (count > 0 ? !printer_take(&feed->printer, chunk, (size_t)count)
                      : !printer_finish(&feed->printer))
            return false;
        if (count <= 0)
            feed_free(feed);
    }
    return true;
}

void feeds_free(struct session *session) {
    LIST_EACH (feed, &session->feeds, struct feed, in_session)
        feed_free(feed);
}
