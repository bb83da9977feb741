/* halter doctor: runs the checks, and prints how each went. */
#include "client/cli/doctor/doctor.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "client/cli/listing.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/process.h"
#include "common/search.h"

#define PATIENCE MINUTE

static bool succeeds_in_time(pid_t pid) {
    int status = 0;
    for (int64_t deadline = clock_now() + PATIENCE; waitpid(pid, &status, WNOHANG) == 0;) {
        if (clock_now() > deadline)
            kill(-pid, SIGKILL);
        usleep(2 * MILLISECOND);
    }
    return status == 0;
}

bool doctor_try(const char *const *arguments, struct error *said) {
    enum {
        MOST_ARGUMENTS = 8
    };
    char path[PATH_MAX];
    if (!search_program(path, arguments[0]))
        return fail(said, ERROR_NOT_FOUND, "there is no %s%s", arguments[0],
                    strchr(arguments[0], '/') ? "" : " in PATH");
    const char *located[MOST_ARGUMENTS + 1] = {path};
    for (size_t i = 1; i < MOST_ARGUMENTS && arguments[i]; i++)
        located[i] = arguments[i];

    *said = (struct error){0};
    int output = memfd_create("output", MFD_CLOEXEC);
    pid_t pid = process_spawn(located, (int[]){-1, output, output}, 3, said);
    bool succeeded = pid > 0 && succeeds_in_time(pid);
    if (pid > 0 && pread(output, said->message, sizeof said->message - 1, 0) <= 0 && !succeeded)
        fail(said, ERROR_SYSTEM, "%s failed, and said nothing", path);
    file_close(&output);
    return succeeded;
}

static json_t *check_json(const struct check *check, bool passed, const struct finding *finding) {
    return listing_json_object((const struct field[]){
        {"name", json_string(check->name)},
        {"ok", json_boolean(passed)},
        {"essential", json_boolean(check->is_essential)},
        {"needed_for", json_string(check->purpose)},
        {"detail", listing_json_text(finding->said.message)},
        {"fix", listing_json_text(passed ? NULL : finding->cure ?: finding->said.message)},
        {0},
    });
}

static void add_rows(struct listing *listing, const struct check *check, bool passed,
                     const struct finding *finding) {
    listing_cell(listing, COLOUR_NONE, "%s", check->name);
    if (finding->is_untried)
        listing_cell(listing, COLOUR_NONE, "-");
    else if (passed)
        listing_cell(listing, COLOUR_GREEN, "ok");
    else
        listing_cell(listing, check->is_essential ? COLOUR_RED : COLOUR_YELLOW, "no");
    listing_cell(listing, COLOUR_NONE, "%s", check->purpose);
    listing_cell(listing, COLOUR_NONE, "%s", finding->said.message);
    if (passed || !finding->cure)
        return;
    for (int blank = 0; blank < 3; blank++)
        listing_cell(listing, COLOUR_NONE, "%s", "");
    listing_cell(listing, COLOUR_BOLD, "%s", finding->cure);
}

int command_doctor(const struct invocation *invocation) {
    static const struct column columns[] = {
        {.title = "CHECK"}, {.title = "WORKS"}, {.title = "NEEDED FOR"}, {.title = "DETAIL"}, {0},
    };
    struct listing listing = {.json = invocation->json, .columns = columns};
    bool healthy = true;
    for (const struct check *check = doctor_checks; check->name; check++) {
        struct finding finding = {.cure = check->cure};
        bool passed = check->passes(invocation, &finding);
        finding.said.message[strcspn(finding.said.message, "\n")] = '\0';
        healthy = healthy && (passed || !check->is_essential);
        if (invocation->json)
            listing_object(&listing, check_json(check, passed, &finding));
        else
            add_rows(&listing, check, passed, &finding);
    }
    listing_end(&listing, true);
    return healthy ? 0 : 1;
}
