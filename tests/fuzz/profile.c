/* A PROFILE stream and a NAMES stream from the store, and all that a report makes of them. An input
 * is tried as a stream, and as the one record of a stream.
 * Links: analysis */
#include "fuzz.h"

#include "client/analysis/profile/flame.h"
#include "client/analysis/profile/section.h"
#include "proto/profile/chronicle.h"

static struct buffer wrap(const struct chronicle *chronicle, const uint8_t *bytes, size_t size) {
    struct buffer stream = {0};
    chronicle_begin(chronicle, &stream);
    buffer_append(&stream, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    buffer_append(&stream, bytes, size);
    return stream;
}

static void report_on(struct profile *profile) {
    struct analysis analysis = {.profile = profile, .title = "a run"};
    struct findings findings = {0};
    struct page page = {0};
    struct buffer flames = {0};
    json_t *report = json_object();
    profile_tell(&analysis, &findings);
    profile_write(&analysis, &page);
    profile_write_changes(&analysis, &analysis, &page);
    profile_json(&analysis, report);
    assert(json_object_get(report, "profile"));

    double whole = flame_build(profile, PROFILE_WHOLE, 0, &flames);
    for (size_t i = 0; i < BUFFER_COUNT(&flames, struct flame); i++) {
        const struct flame *flame = &BUFFER_ITEMS(&flames, struct flame)[i];
        assert(flame->seconds <= whole * 1.0001);
    }
    json_decref(report);
    buffer_free(&flames);
    page_free(&page);
    findings_free(&findings);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct error error = {0};
    struct profile profile = {.names = names_new()};
    struct buffer names = wrap(&chronicle_of_names, bytes, size);
    struct buffer stream = wrap(&chronicle_of_profile, bytes, size);
    fuzz_explained(names_read(profile.names, bytes, size, &error), &error);
    fuzz_explained(names_read(profile.names, names.data, names.size, &error), &error);
    assert(names_own(names_find(profile.names, names_module(profile.names, "/a", "1", 1), 9)));
    fuzz_explained(profile_read(&profile, 0, bytes, size, &error), &error);
    fuzz_explained(profile_read(&profile, 1, stream.data, stream.size, &error), &error);
    if (!profile_is_empty(&profile))
        report_on(&profile);
    profile_free(&profile);
    names_free(profile.names);
    buffer_free(&names);
    buffer_free(&stream);
    return 0;
}
