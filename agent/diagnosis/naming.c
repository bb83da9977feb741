#include "agent/diagnosis/naming.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/channel.h"
#include "agent/keeper/frame.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "proto/model/bytes.h"
#include "proto/model/codec.h"
#include "proto/model/diagnosis.h"
#include "symbolizer.pb-c.h"

#define PATIENCE (20 * SECOND) /* with a symbolizer that says nothing */
#define IDLE_LIFE (30 * SECOND)
#define SHUNNING (10 * MINUTE)

enum {
    IN_FLIGHT = 32,
    MISHAPS_PER_NAMING = 3,
};

struct shunned {
    char *path;
    int64_t until;
    struct list_node in_namer;
};

/* One process. It outlives its dismissal until it has been reaped. */
struct symbolizer {
    struct agent *agent;
    struct child child;
    struct channel *channel; /* NULL once it is dismissed */

    struct naming *asked[IN_FLIGHT]; /* in order; NULL for one that has been withdrawn */
    size_t asked_count;
    struct list sent; /* the same namings */
    char *reading;
    int64_t last_word;
};

void naming_start(struct naming *naming, struct agent *agent, const Wire__Diagnosis *diagnosis) {
    naming_clear(naming, agent);
    naming->diagnosis = diagnosis_copy(diagnosis);
    list_append(&agent->namer.unsent, &naming->in_namer);
    agent_wake_by(agent, 0);
}

void naming_clear(struct naming *naming, struct agent *agent) {
    struct symbolizer *symbolizer = agent->namer.symbolizer;
    for (size_t i = 0; symbolizer && naming_is_pending(naming) && i < symbolizer->asked_count; i++)
        if (symbolizer->asked[i] == naming)
            symbolizer->asked[i] = NULL;
    list_leave(&naming->in_namer);
    codec_free(naming->diagnosis);
    naming->diagnosis = NULL;
    naming->mishaps = 0;
}

static void finish(struct naming *naming) {
    list_leave(&naming->in_namer);
    naming->done(naming);
}

static void give_up(struct naming *naming, const char *why) {
    diagnosis_add_note(naming->diagnosis, "the addresses have no names: %s", why);
    finish(naming);
}

/* ---- The process */

static void free_if_gone(struct symbolizer *symbolizer) {
    if (symbolizer->channel || symbolizer->child.pid)
        return;
    free(symbolizer->reading);
    free(symbolizer);
}

static void on_child_exit(struct child *child, UNUSED int wait_status) {
    free_if_gone(CONTAINER_OF(child, struct symbolizer, child));
}

/* What it has not answered goes back to the front of the queue. */
static void dismiss(struct namer *namer) {
    struct symbolizer *symbolizer = namer->symbolizer;
    for (struct list_node *node; (node = symbolizer->sent.last);) {
        list_leave(node);
        list_insert(&namer->unsent, NULL, node);
    }
    if (symbolizer->asked_count > 0 && symbolizer->child.pid)
        kill((pid_t)symbolizer->child.pid, SIGKILL);
    channel_close(&symbolizer->channel);
    namer->symbolizer = NULL;
    free_if_gone(symbolizer);
}

static void on_mishap(struct symbolizer *symbolizer, const char *what) {
    struct namer *namer = &symbolizer->agent->namer;
    struct naming *naming = symbolizer->asked_count > 0 ? symbolizer->asked[0] : NULL;
    log_warning("%s%s%s", what, symbolizer->reading ? " while reading " : "",
                symbolizer->reading ?: "");
    if (symbolizer->reading) {
        struct shunned *shunned = NEW(struct shunned);
        shunned->path = must_copy(symbolizer->reading);
        shunned->until = clock_now() + SHUNNING;
        list_append(&namer->shunned, &shunned->in_namer);
    }
    dismiss(namer);
    if (naming && ++naming->mishaps == MISHAPS_PER_NAMING)
        give_up(naming, what);
}

static void hear(struct symbolizer *symbolizer, Symbolizer__Answer *answer) {
    symbolizer->last_word = clock_now();
    must_replace(&symbolizer->reading, NULL);
    if (answer->has_reading)
        symbolizer->reading = must_format("%.*s", BYTES_TEXT(answer->reading));
    if (!answer->named || symbolizer->asked_count == 0)
        return;
    struct naming *naming = symbolizer->asked[0];
    symbolizer->asked_count--;
    for (size_t i = 0; i < symbolizer->asked_count; i++)
        symbolizer->asked[i] = symbolizer->asked[i + 1];
    if (naming) {
        Wire__Diagnosis *bare = naming->diagnosis;
        naming->diagnosis = answer->named;
        answer->named = bare;
        finish(naming);
    }
}

static void on_readable(struct channel *channel) {
    struct symbolizer *symbolizer = channel->owner;
    bool open = frame_receive(channel->socket, &channel->incoming);
    Symbolizer__Answer *answer;
    while ((answer = frame_take(&channel->incoming, &symbolizer__answer__descriptor))) {
        hear(symbolizer, answer);
        codec_free(answer);
    }
    if (!open)
        on_mishap(symbolizer, "the symbolizer died");
}

static struct symbolizer *spawn(struct agent *agent, struct error *error) {
    char program[PATH_MAX];
    if (!process_sibling(program, "halter-symbolizer", error))
        return NULL;
    struct symbolizer *symbolizer = NEW(struct symbolizer);
    *symbolizer = (struct symbolizer){.agent = agent, .child.exited = on_child_exit};
    int socket =
        children_spawn_joined(&agent->children, &symbolizer->child, (const char *[]){program, NULL},
                              (int[]){-1, -1, STDERR_FILENO}, 3, STDIN_FILENO, error);
    if (socket < 0) {
        free(symbolizer);
        return NULL;
    }
    symbolizer->channel = channel_open(agent->loop, socket, on_readable, symbolizer);
    return symbolizer;
}

/* ---- Asking */

static void forgive(struct namer *namer, int64_t now) {
    LIST_EACH (shunned, &namer->shunned, struct shunned, in_namer) {
        if (shunned->until <= now) {
            list_leave(&shunned->in_namer);
            free(shunned->path);
            free(shunned);
        }
    }
}

static void ask(struct namer *namer, struct naming *naming, int64_t now) {
    struct symbolizer *symbolizer = namer->symbolizer;
    forgive(namer, now);
    Symbolizer__Question question = SYMBOLIZER__QUESTION__INIT;
    question.diagnosis = naming->diagnosis;
    question.skims_runtimes = naming->skims_runtimes;
    question.shunned = must_allocate(namer->shunned.count, sizeof *question.shunned);
    LIST_EACH (shunned, &namer->shunned, struct shunned, in_namer)
        question.shunned[question.n_shunned++] = bytes_of_text(shunned->path);
    frame_append(&symbolizer->channel->outgoing, &question);
    free(question.shunned);
    if (symbolizer->asked_count == 0)
        symbolizer->last_word = now;
    symbolizer->asked[symbolizer->asked_count++] = naming;
    list_append(&symbolizer->sent, &naming->in_namer);
}

static int64_t deadline(const struct symbolizer *symbolizer) {
    return symbolizer->last_word + (symbolizer->asked_count > 0 ? PATIENCE : IDLE_LIFE);
}

void namer_tend(struct agent *agent) {
    struct namer *namer = &agent->namer;
    if (namer->symbolizer && agent->now >= deadline(namer->symbolizer)) {
        if (namer->symbolizer->asked_count > 0)
            on_mishap(namer->symbolizer, "the symbolizer hung");
        else
            dismiss(namer);
    }
    for (struct naming *naming; (naming = LIST_FRONT(&namer->unsent, struct naming, in_namer));) {
        struct error error;
        if (!namer->symbolizer && !(namer->symbolizer = spawn(agent, &error)))
            give_up(naming, error.message);
        else if (namer->symbolizer->asked_count < IN_FLIGHT)
            ask(namer, naming, agent->now);
        else
            break;
    }
    struct symbolizer *symbolizer = namer->symbolizer;
    if (!symbolizer)
        return;
    channel_flush(symbolizer->channel);
    agent_wake_by(agent, deadline(symbolizer));
}

void namer_stop(struct agent *agent) {
    if (agent->namer.symbolizer)
        dismiss(&agent->namer);
    forgive(&agent->namer, NEVER);
}
