#include "agent/keeper/successor.h"

#include "agent/keeper/frame.h"
#include "proto/model/codec.h"

bool successor_obey(struct successor *successor, const struct attempt *attempt,
                    Keeper__Command *command, struct buffer *outgoing) {
    if (command->body_case == KEEPER__COMMAND__BODY_START && !command->start->calls &&
        attempt->progress.phase != PHASE_IDLE) {
        successor->start = command;
        return true;
    }
    if (!successor->start || command->assignment != successor->start->assignment)
        return false;
    successor_give_back(successor, outgoing);
    codec_free(command);
    return true;
}

void successor_give_back(struct successor *successor, struct buffer *outgoing) {
    if (!successor->start)
        return;
    Wire__Status status = WIRE__STATUS__INIT;
    status.state = WIRE__STATE__WAITING;
    Keeper__News news = KEEPER__NEWS__INIT;
    news.assignment = successor->start->assignment;
    news.status = &status;
    frame_append(outgoing, &news);
    codec_free(successor_take(successor));
}

Keeper__Command *successor_take(struct successor *successor) {
    Keeper__Command *start = successor->start;
    successor->start = NULL;
    return start;
}
