#include "coordinator/alloc/script.h"

#include <argz.h>
#include <inttypes.h>

#include "common/clock.h"
#include "common/memory.h"
#include "coordinator/alloc/plan.h"
#include "coordinator/alloc/system.h"
#include "proto/model/quote.h"

static void add(struct buffer *text, const char *before, const char *word, const char *after) {
    MUST(buffer_format(text, "%s", before) && quote_word(word, text) &&
         buffer_format(text, "%s", after));
}

void script_write(const struct script *script, struct buffer *text) {
    const Wire__AllocSpec *spec = script->spec;
    MUST(buffer_format(text, "#!/bin/bash\nhalter_until=$(($(date +%%s) + %" PRId64 "))\n",
                       howmany(plan_working_time(spec), SECOND)));
    /* The user may have asked the batch system for an output file of their own. */
    add(text, "[ /dev/stdout -ef /dev/null ] && exec >>", script->log, " 2>&1\n");
    add(text, "cd ", spec->directory, "\n");
    if (spec->setup)
        add(text, "eval ", spec->setup,
            " || { echo \"--setup ended with status $?\"; exit 1; }\nset +eu\n");

    add(text, "agent=(", script->agent, " --batch-share");
    add(text, " --access ", script->access, "");
    const char *tags = (const char *)spec->tags.data;
    for (const char *tag = NULL; (tag = argz_next(tags, spec->tags.len, tag));)
        add(text, " --tag ", tag, "");
    MUST(buffer_format(text,
                       " --until \"$halter_until\" --patience %" PRId64 "ms --batch-job %" PRIu64
                       " --batch-nodes)\n%s",
                       howmany(spec->idle, MILLISECOND), script->key,
                       system_get(spec->system)->launch));
}
