/* A list for --each-line or --from. It must read the same in pieces as whole.
 * Links: cli */
#include "fuzz.h"

#include "client/cli/submit/lines.h"

static bool collect(void *items, const char *line, UNUSED struct error *error) {
    assert(*line);
    return buffer_append(items, line, strlen(line) + 1);
}

static uint64_t read_list(struct choices list, size_t chunk, bool nul_separated,
                          struct buffer *items) {
    struct lines lines = {collect, items, .longest = 64, .nul_separated = nul_separated};
    struct error error = {0};
    bool read = true;
    for (size_t done = 0; read && done < list.size; done += chunk)
        read = lines_take(&lines, list.bytes + done, MIN(chunk, list.size - done), &error);
    read = fuzz_explained(read && lines_take(&lines, NULL, 0, &error), &error);
    lines_free(&lines);
    return lines.ended * 2 + read;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct choices choices = {bytes, size};
    uint8_t manner = choose(&choices);
    struct buffer whole = {0};
    struct buffer pieced = {0};
    uint64_t ending = read_list(choices, size + 1, manner & 1, &whole);
    uint64_t other_ending = read_list(choices, (size_t)manner / 2 + 1, manner & 1, &pieced);
    assert(ending == other_ending && whole.size == pieced.size);
    assert(whole.size == 0 || memcmp(whole.data, pieced.data, whole.size) == 0);
    buffer_free(&whole);
    buffer_free(&pieced);
    return 0;
}
