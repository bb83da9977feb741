#include "agent/calls/inbox.h"

#include "agent/task.h"
#include "common/memory.h"

static void consume(struct stream *stream, const uint8_t *bytes, size_t size, UNUSED bool end) {
    struct inbox *inbox = CONTAINER_OF(stream, struct inbox, stream);
    inbox->passed += size;
    keeper_command(inbox->task->keeper,
                   &KEEPER_COMMAND(MAIL, mail, ((ProtobufCBinaryData){size, (uint8_t *)bytes})));
}

/* A refusal means that the task is being settled. */
static void closed(UNUSED struct stream *stream, UNUSED const struct error *reason) {
}

static const struct stream_handlers handlers = {.consume = consume, .closed = closed};

void inbox_tend(struct inbox *inbox) {
    struct agent *agent = inbox->task ? inbox->task->agent : NULL;
    if (!agent || !agent->ledger.connected || inbox->connection == agent->connection.count)
        return;
    inbox->connection = agent->connection.count;
    Wire__Subject subject = WIRE__SUBJECT__INIT;
    subject.kind = WIRE__SUBJECT__KIND__INBOX;
    subject.assignment = inbox->task->entry.assignment;
    MUST(stream_open(&inbox->stream, &handlers, &agent->connection.streams, &subject));
    stream_grant(&inbox->stream, inbox->passed, inbox->wanted);
}

void inbox_want(struct inbox *inbox, struct task *task, uint64_t offset) {
    inbox->task = task;
    inbox->wanted = offset;
    stream_grant(&inbox->stream, inbox->passed, inbox->wanted);
}

void inbox_close(struct inbox *inbox) {
    stream_close(&inbox->stream, NULL);
    *inbox = (struct inbox){0};
}
