/* Estimates pi by throwing darts, in calls that would go on for days. It shows their progress, and
 * cancels them once the tallies that they send add up to an estimate that is good enough.
 *
 *     monte_carlo [STANDARD-ERROR]
 *
 * This one program is both the submitter and the worker. */
#include <halter.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    CALLS = 8,
    DARTS_PER_ROUND = 1000000,
    ROUNDS = 10000000,
};

struct tally {
    double darts;
    double hits;
};

/* ---- In the hosts */

static int throw_darts(halter_call *call) {
    unsigned short seed[3] = {1, 2, *(const unsigned short *)halter_call_input(call, NULL)};
    struct tally tally = {0};
    for (int round = 1; round <= ROUNDS && !halter_call_cancelled(call); round++) {
        for (int dart = 0; dart < DARTS_PER_ROUND; dart++) {
            double x = erand48(seed);
            double y = erand48(seed);
            tally.hits += x * x + y * y <= 1;
        }
        tally.darts += DARTS_PER_ROUND;
        char activity[32];
        snprintf(activity, sizeof activity, "round %d", round);
        halter_call_progress(call, 100.0 * round / ROUNDS, activity);
        halter_call_send(call, &tally, sizeof tally);
    }
    return halter_call_set_result(call, &tally, sizeof tally);
}

/* ---- In the submitter */

/* Returns the standard error. */
static double estimate(const struct tally tallies[CALLS], double *pi) {
    struct tally sum = {0};
    for (int i = 0; i < CALLS; i++) {
        sum.darts += tallies[i].darts;
        sum.hits += tallies[i].hits;
    }
    double share = sum.hits / sum.darts;
    *pi = 4 * share;
    return 4 * sqrt(share * (1 - share) / sum.darts);
}

static void take_event(const halter_event *event, struct tally tallies[CALLS]) {
    uint32_t id = event->task ? halter_task_id(event->task) : 0;
    const char *activity;
    const struct tally *tally = NULL;
    if (event->kind == HALTER_EVENT_PROGRESS) {
        halter_task_progress(event->task, &activity);
        fprintf(stderr, "call %u is at %s\n", id, activity);
    } else if (event->kind == HALTER_EVENT_MESSAGE) {
        tally = event->message;
    } else if (event->kind == HALTER_EVENT_FINISHED) {
        tally = halter_task_result(event->task, NULL, NULL); /* a cancelled call returns one too */
    }
    if (tally)
        tallies[id] = *tally;
}

static int follow(halter_job *job, double goal, halter_error *error) {
    struct tally tallies[CALLS] = {0};
    bool cancelled = false;
    double pi;
    halter_event event;
    int code;
    while ((code = halter_job_event(job, HALTER_FOREVER, &event, error)) == HALTER_OK) {
        take_event(&event, tallies);
        if (!cancelled && estimate(tallies, &pi) <= goal) {
            cancelled = true;
            if ((code = halter_job_cancel(job, error)) < 0)
                break;
        }
    }
    double spread = estimate(tallies, &pi);
    if (code == HALTER_END && cancelled)
        printf("pi is %.6f, give or take %.6f\n", pi, spread);
    else if (code == HALTER_END)
        snprintf(error->message, sizeof error->message,
                 "the job ended too soon (`halter tasks last` says why)");
    return code == HALTER_END && cancelled ? HALTER_OK : HALTER_INVALID;
}

int main(int argc, char **argv) {
    static const halter_function functions[] = {{"throw_darts", throw_darts}, {0}};
    halter_serve(&(halter_program){.functions = functions});

    halter_error error;
    halter_client *farm = halter_connect(NULL, &error);
    if (!farm) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    halter_job *job = halter_job_new(farm);
    halter_job_set_name(job, "pi");
    halter_job_set_tethered(job, true); /* so that it does not outlive a Ctrl-C */
    for (int i = 0; i < CALLS; i++)
        halter_job_add_call(job, "throw_darts", &(unsigned short){(unsigned short)i},
                            sizeof(short));

    double goal = argc > 1 ? strtod(argv[1], NULL) : 0.0001;
    bool done =
        halter_job_submit(job, &error) == HALTER_OK && follow(job, goal, &error) == HALTER_OK;
    if (!done)
        fprintf(stderr, "%s\n", error.message);
    halter_job_free(job);
    halter_disconnect(farm);
    return done ? 0 : 1;
}
