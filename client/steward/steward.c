/* Keeps a batch job's coordinator running, and ends the farm when the job's script or time does. */
#include "client/steward/steward.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "client/lib/launch.h"
#include "client/lib/request.h"
#include "client/lib/route.h"
#include "common/exit_status.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/quantity.h"
#include "proto/net/charter.h"
#include "proto/net/folder.h"

#define MARGIN_VARIABLE "HALTER_END_MARGIN"

/* Enough to take stacks, give tasks their grace, name the stacks and store them. */
#define USUAL_MARGIN (30 * SECOND)

#define START_INTERVAL (10 * MILLISECOND)
#define TEND_INTERVAL (200 * MILLISECOND)
#define PARTING_TIME (5 * SECOND)
#define STOP_TIME (15 * SECOND)

/* Dates are known only to the second, and some are worked out from an answer that took a while. */
#define ROUNDING (5 * SECOND)

/* Limits are seldom changed, and thousands of jobs may be asking. */
#define TERM_INTERVAL (10 * MINUTE)

/* With no script to watch, as under salloc, asking is the only way to learn that the job is over.
 */
#define UNWATCHED_TERM_INTERVAL MINUTE

struct steward {
    struct post *post;
    struct term term;
    struct error doubt; /* why the term is not known */
    int64_t margin;     /* 0 for the usual one */
    struct charter charter;
    pid_t script;
    pid_t coordinator; /* 0 unless it runs */
};

/* ---- The coordinator */

/* It dies with the steward, so that clients find a crashed farm and start both again. */
static bool spawn_coordinator(struct steward *steward, const char *program, struct error *error) {
    struct listening address = allotment_address();
    const char *words[] = {program,      "--dir", steward->post->folder, "--batch", "--listen",
                           address.host, NULL};
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
            execv(program, (char *const *)words);
        _exit(STATUS_ERROR);
    }
    steward->coordinator = MAX(pid, 0);
    return pid > 0 || fail_errno(error, "cannot run %s", program);
}

static bool has_ended(struct steward *steward, int *status) {
    if (steward->coordinator && waitpid(steward->coordinator, status, WNOHANG) != 0)
        steward->coordinator = 0;
    return !steward->coordinator;
}

static bool is_serving(const char *folder) {
    return folder_inspect(folder) == FOLDER_SERVED && folder_has(folder, FOLDER_MANAGED) &&
           folder_has(folder, "agent.access");
}

static bool start_coordinator(struct steward *steward, struct error *error) {
    const char *folder = steward->post->folder;
    char program[PATH_MAX];
    if (!process_sibling(program, "halter-coordinator", error) ||
        !spawn_coordinator(steward, program, error))
        return false;
    int64_t deadline = clock_now() + LAUNCH_TIME_LIMIT;
    while (!is_serving(folder)) {
        if (has_ended(steward, NULL))
            return fail(error, ERROR_SYSTEM,
                        "the coordinator exited as it started: see %s/" FOLDER_LOG, folder);
        if (clock_now() >= deadline)
            return launch_fail_late(folder, error);
        post_nap(steward->post, START_INTERVAL, -1);
    }
    return true;
}

/* It reports as it exits. */
static void wind_up(const char *folder) {
    int report = route_launch(ROUTE_WIND_UP, folder, NULL);
    if (report >= 0)
        launch_read_report(report, folder, &(struct error){0});
    file_close(&report);
}

/* ---- Time */

static bool read_margin(struct steward *steward, struct error *error) {
    const char *text = getenv(MARGIN_VARIABLE);
    return !text || !*text || quantity_parse_duration(text, &steward->margin, error) ||
           fail(error, ERROR_INVALID, MARGIN_VARIABLE ": %s", error->message);
}

static void read_term(struct steward *steward) {
    const struct post *post = steward->post;
    const struct term *term = &steward->term;
    struct charter *charter = &steward->charter;
    if (post->system->read_term(&post->enclosure, &steward->term, &steward->doubt))
        steward->doubt.code = ERROR_NONE;
    int64_t margin = steward->margin ?: MIN(USUAL_MARGIN, (term->ends - term->starts) / 3);
    charter->starts = term->starts;
    charter->ends = term->ends;
    /* In whole seconds, as others will read it. */
    charter->curfew =
        term->ends == NEVER ? NEVER : MAX(term->ends - margin, term->starts) / SECOND * SECOND;
}

/* ---- Starting */

/* A batch job that is requeued keeps its id, and then runs its script from the top. */
static bool is_left_over(const struct steward *steward) {
    struct charter old;
    return charter_read(&old, steward->post->folder) &&
           (strcmp(old.job, steward->charter.job) != 0 ||
            (old.touched + ROUNDING < steward->term.starts && !steward->doubt.code));
}

static void announce(const struct steward *steward) {
    struct post *post = steward->post;
    struct buffer text = {0};
    MUST(buffer_format(&text, "started the farm %s for this %s job", basename(post->folder),
                       post->system->title));
    if (steward->doubt.code)
        MUST(buffer_format(&text,
                           "; stacks will be saved only at a --timeout, since its time limit is "
                           "not known (%s)",
                           steward->doubt.message));
    post_report(post, ERROR_NONE, (const char *)text.data);
    buffer_free(&text);
}

static bool start(struct steward *steward, struct error *error) {
    const struct post *post = steward->post;
    struct charter *charter = &steward->charter;
    struct utsname machine;
    uname(&machine);
    snprintf(charter->system, sizeof charter->system, "%s",
             enclosure_system_name(post->enclosure.system));
    snprintf(charter->job, sizeof charter->job, "%s", post->enclosure.job);
    snprintf(charter->job_name, sizeof charter->job_name, "%s",
             getenv(post->system->name_variable) ?: "");
    snprintf(charter->host, sizeof charter->host, "%s", machine.nodename);
    steward->script = post->system->find_script();
    if (steward->script && kill(steward->script, 0) != 0)
        steward->script = 0; /* as in a container, which numbers processes for itself */

    post_log_to(post, FOLDER_LOG);
    read_term(steward);
    if (steward->term.is_over)
        return fail(error, ERROR_INVALID,
                    "the environment is that of %s job %s, which is over (name a farm with --dir)",
                    post->system->title, post->enclosure.job);
    if (!post_check_time(charter, error))
        return false;
    if (is_left_over(steward))
        wind_up(post->folder);
    return charter_write(charter, post->folder, error) && start_coordinator(steward, error);
}

/* ---- Ending */

static void cancel_all(halter_client *client) {
    halter_listing *listing = halter_list_jobs(client, NULL);
    for (halter_job *job; listing && halter_listing_next_job(listing, &job, NULL) == HALTER_OK;)
        if (halter_job_end_time(job) == 0)
            halter_job_cancel(job, NULL);
    halter_listing_free(listing);
}

/* The request is repeated for the sake of any agent that was between connections. */
static void send_agents_home(struct steward *steward, halter_client *client, int64_t deadline) {
    char *reason = must_format("%s job %s reached the end of its time",
                               steward->post->system->title, steward->charter.job);
    while (post_muster(client, false).agents > 0 && clock_now() < deadline &&
           request_change(client, &REQUEST(CURFEW, curfew, reason), NEED_RUNNING,
                          &(struct error){0}) >= 0)
        post_nap(steward->post, TEND_INTERVAL, -1);
    free(reason);
}

static void end_work(struct steward *steward, bool is_curfew) {
    halter_client *client = post_connect(steward->post, NULL);
    if (!client)
        return;
    if (is_curfew)
        send_agents_home(steward, client,
                         clock_now() + (steward->term.ends - clock_wall()) * 3 / 4);
    cancel_all(client);
    send_agents_home(steward, client, clock_now() + PARTING_TIME);
    halter_disconnect(client);
}

/* ---- Running */

/* Returns true at the curfew, which is first confirmed: the job may have been given more time. */
static bool tend(struct steward *steward) {
    struct post *post = steward->post;
    int64_t next_pulse = clock_now() + CHARTER_PULSE;
    int64_t term_interval = steward->script ? TERM_INTERVAL : UNWATCHED_TERM_INTERVAL;
    int64_t next_term = clock_now() + term_interval;
    bool had_crew = false;
    while (!post->dismissed && !steward->term.is_over &&
           !(steward->script && kill(steward->script, 0) != 0)) {
        int status = 0;
        struct error error;
        if (has_ended(steward, &status) && WIFEXITED(status))
            return false;
        if (!steward->coordinator && !start_coordinator(steward, &error))
            log_error("%s", error.message);
        bool has_crew = folder_has(post->folder, FOLDER_STAFFED);
        if (had_crew && !has_crew)
            next_term = 0;
        had_crew = has_crew;
        if (clock_now() >= next_term || clock_wall() >= steward->charter.curfew) {
            next_term = clock_now() + term_interval;
            read_term(steward);
            charter_write(&steward->charter, post->folder, NULL);
            if (!steward->term.is_over && clock_wall() + SECOND >= steward->charter.curfew)
                return true;
        }
        if (clock_now() >= next_pulse) {
            next_pulse = clock_now() + CHARTER_PULSE;
            charter_touch(post->folder);
        }
        post_nap(post, TEND_INTERVAL, -1);
    }
    return false;
}

static bool lead(struct steward *steward, struct error *error) {
    bool started = read_margin(steward, error) && start(steward, error);
    if (started) {
        announce(steward);
        bool is_curfew = tend(steward);
        if (!has_ended(steward, NULL))
            end_work(steward, is_curfew);
    }
    if (steward->coordinator) {
        kill(steward->coordinator, SIGTERM);
        post_reap(steward->post, steward->coordinator, clock_now() + STOP_TIME);
    }
    if (folder_has(steward->post->folder, FOLDER_MANAGED))
        wind_up(steward->post->folder);
    return started;
}

static bool take_lead(struct post *post, int locks, bool *leads, struct error *error) {
    while (!(*leads = folder_lock(locks, FOLDER_LOCK_STEWARD, F_WRLCK, false))) {
        if (errno != EAGAIN || post->dismissed)
            return fail_errno(error, "cannot lock the farm in %s", post->folder);
        if (is_serving(post->folder))
            break;
        post_nap(post, START_INTERVAL, -1);
    }
    return true;
}

bool steward_run(struct post *post, struct error *error) {
    struct steward steward = {.post = post, .term = {.starts = clock_wall(), .ends = NEVER}};
    if (!file_make_folder(post->folder, error))
        return false;
    bool leads = false;
    int locks = folder_open_locks(post->folder, error);
    bool done =
        locks >= 0 && take_lead(post, locks, &leads, error) && (!leads || lead(&steward, error));
    file_close(&locks);
    return done;
}
