/* The lines of --from, added to a job that is never submitted.
 * Links: cli */
#include "fuzz.h"

#include "client/cli/submit/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static halter_client *client;
    if (!client)
        client = halter_connect("no-farm-here", NULL);
    struct plan plan = {.job = halter_job_new(client)};
    assert(plan.job);
    halter_job_set_command(plan.job, (const char *[]){"echo", "{}", NULL});

    char *text = fuzz_text(bytes, size);
    struct error error = {0};
    bool sound = true;
    for (char *rest = text, *line; sound && (line = strsep(&rest, "\n")); plan.line++)
        sound = plan_add(&plan, line, &error);
    uint64_t lines = plan.line;
    if (fuzz_explained(sound && plan_finish(&plan, &error), &error))
        assert(halter_job_size(plan.job) == lines && halter_job_check(plan.job, NULL) == HALTER_OK);
    free(text);
    plan_free(&plan);
    halter_job_free(plan.job);
    return 0;
}
