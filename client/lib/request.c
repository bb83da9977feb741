#include "client/lib/request.h"

#include <unistd.h>

#include "client/lib/client.h"
#include "proto/model/codec.h"
#include "proto/model/spec.h"

bool token_make(struct token *token, struct error *error) {
    return getentropy(token->bytes, sizeof token->bytes) == 0 ||
           fail_errno(error, "cannot get random bytes");
}

void token_attach(struct token *token, Wire__Request *body) {
    body->has_token = true;
    body->token = (ProtobufCBinaryData){sizeof token->bytes, token->bytes};
}

static void withdraw(struct request *request) {
    errand_withdraw(&request->errand);
    index_remove(&request->errand.client->requests, &request->body.id);
}

static void finish(struct request *request) {
    withdraw(request);
    if (request->finished)
        request->finished(request);
}

static void begin(struct errand *errand) {
    struct request *request = CONTAINER_OF(errand, struct request, errand);
    client_send(errand->client, &ENVELOPE(REQUEST, request, &request->body));
}

static void failed(struct errand *errand, const struct error *reason) {
    struct request *request = CONTAINER_OF(errand, struct request, errand);
    request->failure = *reason;
    finish(request);
}

void request_post(struct request *request, halter_client *client, const Wire__Request *body,
                  enum need need) {
    request->errand =
        (struct errand){.client = client, .need = need, .begin = begin, .failed = failed};
    request->body = *body;
    request->body.id = ++client->last_request;
    if (index_add(&client->requests, &request->body.id)) {
        errand_post(&request->errand);
    } else {
        fail_memory(&request->failure);
        finish(request);
    }
}

static bool is_answer(const Wire__Request *request, const Wire__Reply *reply) {
    switch (request->body_case) {
    case WIRE__REQUEST__BODY_SUBMIT:
    case WIRE__REQUEST__BODY_RERUN:
    case WIRE__REQUEST__BODY_DESCRIBE_JOB:
        return reply->job != NULL;
    case WIRE__REQUEST__BODY_WATCH:
    case WIRE__REQUEST__BODY_LIST_TASKS:
    case WIRE__REQUEST__BODY_LIST_OUTCOMES:
        return reply->page != NULL;
    case WIRE__REQUEST__BODY_DESCRIBE_FARM:
        return reply->farm != NULL;
    case WIRE__REQUEST__BODY_LIST_HISTORY:
        return reply->history != NULL;
    default:
        return true;
    }
}

void request_receive(halter_client *client, Wire__Envelope *message) {
    const Wire__Reply *reply = message->reply;
    struct request *request = INDEX_FIND(&client->requests, reply->id, struct request, body.id);
    if (request && !reply->failure && is_answer(&request->body, reply)) {
        request->answer = message;
        finish(request);
        return;
    }
    if (request) {
        struct error refusal;
        if (reply->failure)
            codec_fail(&refusal, reply->failure);
        else
            fail(&refusal, ERROR_PROTOCOL, "the coordinator's reply does not fit the request");
        errand_refused(&request->errand, &refusal);
    }
    codec_free(message);
}

Wire__Envelope *request_take(struct request *request, struct error *error) {
    Wire__Envelope *answer = request->answer;
    if (!answer)
        fail_as(error, &request->failure);
    request->answer = NULL;
    request->failure.code = ERROR_NONE;
    return answer;
}

void request_abandon(struct request *request) {
    if (errand_is_pending(&request->errand)) {
        withdraw(request);
        client_flush(request->errand.client);
    }
    codec_free(request_take(request, NULL));
}

Wire__Envelope *request_call(halter_client *client, const Wire__Request *body, enum need need,
                             struct error *error) {
    struct request request = {0};
    struct patience patience = patience_brief();
    request_post(&request, client, body, need);
    while (errand_is_pending(&request.errand)) {
        if (!errand_wait(&request.errand, &patience, error)) {
            request_abandon(&request);
            return NULL;
        }
    }
    return request_take(&request, error);
}

int64_t request_change(halter_client *client, const Wire__Request *body, enum need need,
                       struct error *error) {
    struct token token;
    if (!token_make(&token, error))
        return -1;
    Wire__Request change = *body;
    token_attach(&token, &change);
    Wire__Envelope *answer = request_call(client, &change, need, error);
    int64_t count = answer ? (int64_t)MIN(answer->reply->count, (uint64_t)INT64_MAX) : -1;
    codec_free(answer);
    return count;
}

Wire__Envelope *request_describe_farm(halter_client *client, enum need need, struct error *error) {
    Wire__Empty empty = WIRE__EMPTY__INIT;
    return request_call(client, &REQUEST(DESCRIBE_FARM, describe_farm, &empty), need, error);
}

Wire__Spec *request_spec(halter_client *client, uint64_t job, enum need need, struct error *error) {
    Wire__Envelope *answer =
        request_call(client, &REQUEST(DESCRIBE_SPEC, describe_spec, job), need, error);
    Wire__Spec *spec = answer ? spec_unpack(answer->reply->spec, error) : NULL;
    codec_free(answer);
    return spec;
}
