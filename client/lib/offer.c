#include "client/lib/offer.h"

#include <stdlib.h>

#include "client/lib/client.h"
#include "client/lib/request.h"
#include "common/quantity.h"
#include "proto/model/codec.h"
#include "proto/model/limits.h"

#define REQUEST_BYTES MIB

/* An upload of this much takes long enough for a person to wonder. */
#define NOTICEABLE (256 * MIB)

enum {
    BATCH = 1000,
    STREAMS = 8,
};

/* A large content on its way. */
struct transfer {
    struct errand errand;
    struct stream stream;
    struct offering *offering;
    const struct lot *lot;
    bool has_begun; /* on the present stream */
    bool resumed;   /* the coordinator had some of it already */
};

struct offering {
    halter_client *client;
    uint64_t job;
    struct error failure;
    bool progressed;
    struct transfer transfers[STREAMS];

    const struct lot *lots[BATCH];
    const struct lot *lacking[BATCH];
    Wire__Offer__Content contents[BATCH];
    Wire__Offer__Content *pointers[BATCH];
    uint8_t bytes[REQUEST_BYTES + LIMIT_INLINE_CONTENT];
};

/* ---- Streams */

static void failed(struct errand *errand, const struct error *reason) {
    struct transfer *transfer = CONTAINER_OF(errand, struct transfer, errand);
    struct error *failure = &transfer->offering->failure;
    if (reason->code == ERROR_INVALID)
        fail(failure, ERROR_BUSY, "%s changed while it was being sent", transfer->lot->path);
    else if (reason->code == ERROR_STORAGE)
        fail(failure, reason->code, "cannot send %s: %s", transfer->lot->path, reason->message);
    else
        *failure = *reason;
    stream_close(&transfer->stream, reason);
}

static size_t produce(struct stream *stream, uint8_t *bytes, size_t size, UNUSED bool *end) {
    struct transfer *transfer = CONTAINER_OF(stream, struct transfer, stream);
    const struct bundle *bundle = &transfer->lot->bundle;
    struct error error;
    size = MIN(size, bundle->size - MIN(stream->sent, bundle->size));
    if (bundle_read(bundle, stream->sent, bytes, size, &error))
        return size;
    errand_fail(&transfer->errand, &error);
    return 0;
}

static void credited(struct stream *stream) {
    struct transfer *transfer = CONTAINER_OF(stream, struct transfer, stream);
    transfer->offering->progressed = true;
    if (!transfer->has_begun)
        transfer->resumed = stream->acknowledged > 0;
    transfer->has_begun = true;
}

static void begin(struct errand *errand);

/* What a coordinator kept through a loss of power may be spoilt, which is no fault of the file's.
 */
static void closed(struct stream *stream, const struct error *reason) {
    struct transfer *transfer = CONTAINER_OF(stream, struct transfer, stream);
    struct errand *errand = &transfer->errand;
    if (!errand->begun)
        return;
    if (!reason) {
        errand_withdraw(errand);
    } else if (reason->code == ERROR_INVALID && (transfer->resumed || !transfer->has_begun)) {
        begin(errand);
    } else {
        errand_refused(errand, reason);
    }
}

static void begin(struct errand *errand) {
    static const struct stream_handlers handlers = {
        .produce = produce,
        .credited = credited,
        .closed = closed,
    };
    struct transfer *transfer = CONTAINER_OF(errand, struct transfer, errand);
    transfer->has_begun = false;
    Wire__Subject subject = WIRE__SUBJECT__INIT;
    subject.kind = WIRE__SUBJECT__KIND__CARGO;
    subject.job = transfer->offering->job;
    subject.has_digest = true;
    subject.digest = content_digest(&transfer->lot->content);
    struct error error;
    if (!stream_open(&transfer->stream, &handlers, &errand->client->multiplexer, &subject) &&
        !fail_memory(&error))
        errand_fail(errand, &error);
}

static struct transfer *find_transfer(struct offering *offering, bool pending) {
    for (size_t i = 0; i < STREAMS; i++)
        if (errand_is_pending(&offering->transfers[i].errand) == pending)
            return &offering->transfers[i];
    return NULL;
}

/* Until all the streams are done, or else one of them is. */
static bool await_transfers(struct offering *offering, bool all) {
    struct patience patience = patience_brief();
    for (struct transfer *pending; !offering->failure.code &&
                                   (all || !find_transfer(offering, false)) &&
                                   (pending = find_transfer(offering, true));) {
        offering->progressed = false;
        errand_wait(&pending->errand, &patience, &offering->failure);
        if (offering->progressed)
            patience = patience_brief();
    }
    return !offering->failure.code;
}

static bool stream_lot(struct offering *offering, const struct lot *lot) {
    if (!await_transfers(offering, false))
        return false;
    struct transfer *transfer = find_transfer(offering, false);
    *transfer = (struct transfer){
        .errand = {.client = offering->client,
                   .need = NEED_STARTED,
                   .begin = begin,
                   .failed = failed},
        .offering = offering,
        .lot = lot,
    };
    errand_post(&transfer->errand);
    return true;
}

/* ---- Requests */

static Wire__Offer__Content *describe(struct offering *offering, size_t index,
                                      const struct lot *lot) {
    Wire__Offer__Content *content = offering->pointers[index] = &offering->contents[index];
    wire__offer__content__init(content);
    content->digest = content_digest(&lot->content);
    content->size = lot->content.size;
    return content;
}

/* The first `count` contents that have been described. */
static Wire__Envelope *ask(struct offering *offering, size_t count) {
    Wire__Offer offer = WIRE__OFFER__INIT;
    offer.job = offering->job;
    offer.contents = offering->pointers;
    offer.n_contents = count;
    return request_call(offering->client, &REQUEST(OFFER, offer, &offer), NEED_STARTED,
                        &offering->failure);
}

static bool send_small(struct offering *offering, size_t lacking) {
    size_t count = 0;
    size_t used = 0;
    for (size_t i = 0; i < lacking; i++) {
        const struct lot *lot = offering->lacking[i];
        if (lot->content.size <= LIMIT_INLINE_CONTENT) {
            Wire__Offer__Content *content = describe(offering, count++, lot);
            content->has_bytes = true;
            content->bytes = (ProtobufCBinaryData){content->size, offering->bytes + used};
            used += content->size;
            if (!bundle_read(&lot->bundle, 0, content->bytes.data, content->size,
                             &offering->failure))
                return false;
        }
        if (count > 0 && (used >= REQUEST_BYTES || i + 1 == lacking)) {
            codec_free(ask(offering, count));
            count = used = 0;
        }
        if (offering->failure.code)
            return false;
    }
    return true;
}

static void announce(const struct offering *offering, size_t lacking) {
    uint64_t size = 0;
    for (size_t i = 0; i < lacking; i++)
        size += offering->lacking[i]->content.size;
    if (size >= NOTICEABLE)
        client_notice(offering->client, "sending %s that the farm does not have yet",
                      quantity_size(size).text);
}

/* The first `count` of offering->lots. */
static bool send_batch(struct offering *offering, size_t count) {
    for (size_t i = 0; i < count; i++)
        describe(offering, i, offering->lots[i]);
    Wire__Envelope *answer = ask(offering, count);
    size_t lacking = 0;
    for (size_t i = 0; answer && i < MIN(answer->reply->n_lacking, count); i++)
        if (answer->reply->lacking[i] < count)
            offering->lacking[lacking++] = offering->lots[answer->reply->lacking[i]];
    announce(offering, lacking);
    bool sent = answer && send_small(offering, lacking);
    codec_free(answer);
    for (size_t i = 0; sent && i < lacking; i++)
        sent = offering->lacking[i]->content.size <= LIMIT_INLINE_CONTENT ||
               stream_lot(offering, offering->lacking[i]);
    return sent && await_transfers(offering, true);
}

static int compare_lots(const void *one, const void *other) {
    return content_compare(*(struct lot *const *)one, *(struct lot *const *)other);
}

/* Sorting brings together the files that hold the same, of which one is enough. */
static bool send_all(struct offering *offering, struct stock *stock) {
    struct lot **lots = BUFFER_ITEMS(&stock->lots, struct lot *);
    size_t total = stock_count(stock);
    qsort((void *)(lots + stock->stored), total - stock->stored, sizeof(struct lot *),
          compare_lots);
    for (size_t next = stock->stored; next < total; stock->stored = next) {
        size_t count = 0;
        for (; next < total && count < BATCH; next++)
            if (count == 0 || content_compare(lots[next], lots[next - 1]) != 0)
                offering->lots[count++] = lots[next];
        if (!send_batch(offering, count))
            return false;
    }
    return true;
}

bool offer_stock(struct stock *stock, halter_client *client, uint64_t job, struct error *error) {
    if (stock_is_stored(stock))
        return true;
    struct offering *offering = calloc(1, sizeof *offering);
    if (!offering)
        return fail_memory(error);
    offering->client = client;
    offering->job = job;
    bool stored = send_all(offering, stock) || fail_as(error, &offering->failure);
    for (size_t i = 0; i < STREAMS; i++) {
        errand_withdraw(&offering->transfers[i].errand);
        stream_close(&offering->transfers[i].stream, &offering->failure);
    }
    client_flush(client);
    free(offering);
    if (stored)
        stock_free(stock);
    return stored;
}
