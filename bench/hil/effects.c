/* What each of the twin's effects costs a run, and whether that is within its limit.
 *
 * usage: bench_effects [SEED [NAME]], where NAME picks the rows that start with it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/hil/trial.h"

#define UNTIMED "methods=sweep twin.array.max_steps=0"
#define NOISE_ALONE "twin.phase_noise=true twin.phase_walk=0"

typedef enum {
    FIELD,        /* within 1 point of the phase noise alone, with under 1% marked */
    EFFECT,       /* under 1 point, at most 3% marked, and 95% of frames near their bound */
    INTERFERENCE, /* under 1 point among the frames that count */
    MOTION,       /* at most 3% marked, and 95% of bounds near the truth */
} rule;

typedef struct {
    const char *name;
    rule rule;
    const char *without, *added; /* settings over `lab` */
    double jump_hz, drift_ppm;
} effect;

static const effect rows[] = {
    {"field, 28 GHz", FIELD, NOISE_ALONE, "twin.profile=field", 0, 0},
    {"field, 60 GHz", FIELD, NOISE_ALONE " twin.carrier=60GHz", "twin.profile=field", 0, 0},
    {"jump of 45 kHz", EFFECT, "", "", 45e3, 0},
    {"jump of 200 kHz", EFFECT, "", "", 200e3, 0},
    {"jump of -500 kHz", EFFECT, "", "", -500e3, 0},
    {"leak of 0 dB", EFFECT, "", "twin.leak=0", 0, 0},
    {"leak of 10 dB", EFFECT, "", "twin.leak=10", 0, 0},
    {"direct path of 0 dB", EFFECT, "", "twin.direct=0", 0, 0},
    {"direct path of 10 dB", EFFECT, "", "twin.direct=10", 0, 0},
    {"turn-on of 5 us", EFFECT, "", "twin.turn_on=5us", 0, 0},
    {"skew of 3 ns", EFFECT, "", "twin.iq_skew=3ns", 0, 0},
    {"clocks 20 ppm apart", EFFECT, "", "twin.clock_drift=20", 0, 0},
    {"step delay of 1 us", EFFECT, "", "twin.step_delay=1us", 0, 0},
    {"step delay of 2 us", EFFECT, "", "twin.step_delay=2us", 0, 0},
    {"interference", INTERFERENCE, "", "", 0, 0},
    {"drift of 1 ppm, untimed", EFFECT, UNTIMED, "", 0, 1},
    {"interference, untimed", INTERFERENCE, UNTIMED, "", 0, 0},
    {"1.4 m/s, lab", MOTION, "twin.model=x310", "twin.speed=1.4", 0, 0},
    {"1.4 m/s, field", MOTION, "twin.profile=field", "twin.speed=1.4", 0, 0},
};

static bool passes(const effect *row, const trial_record *run, const trial_score *score,
                   double cost)
{
    const double marked = (double)score->marked / (double)run->frame_count;
    if (run->stop.status)
        return false;
    switch (row->rule) {
    case FIELD:
        return cost < 1 && marked < 0.01;
    case EFFECT:
        return cost < 1 && marked <= 0.03 && score->near_bound >= 0.95;
    case INTERFERENCE:
        return cost < 1;
    case MOTION:
        return marked <= 0.03 && score->near_truth >= 0.95;
    }
    return false;
}

static void plan(trial_record *run, const effect *row, const char *seed)
{
    *run = (trial_record){0};
    trial_set_all(run, "twin.profile=lab methods=ls pnr=20 snr=0");
    trial_set(run, "seed=%s", seed);
    trial_set(run, "run.frames=%d", row->rule == FIELD ? TRIAL_FRAMES : 200);
    trial_set_all(run, row->without);
}

static bool try_row(const effect *row, const trial_record *without, const char *seed)
{
    trial_record run;
    plan(&run, row, seed);
    trial_set_all(&run, row->added);
    if (row->drift_ppm != 0)
        trial_set(&run, "twin.offset_drift=%.4f", row->drift_ppm / without->seconds);
    if (row->rule == INTERFERENCE)
        trial_set(&run, "twin.faults=[{kind: interference, db: 15, share: 0.05}]");
    run.jump_hz = row->jump_hz;
    run.jump_at = 0.25;
    trial_run(&run);
    const trial_score score = trial_judge(&run);
    const double cost = 100 * (trial_judge(without).share - score.share);
    const bool passed = passes(row, &run, &score, cost);
    printf("%-24s %5.1f%% %5.1f %4zu/%-3zu %9.1f%% %9.1f%%  %s ", row->name, 100 * score.share,
           cost, score.marked, run.frame_count, 100 * score.near_bound, 100 * score.near_truth,
           passed ? "pass" : "FAIL");
    trial_print_faults(score.faults);
    printf(" %s\n", run.stop.message);
    if (!passed)
        trial_print_command(&run);
    fflush(stdout);
    return passed;
}

int main(int argc, char **argv)
{
    const char *seed = argc > 1 ? argv[1] : "1", *name = argc > 2 ? argv[2] : "";
    const effect *last = NULL;
    trial_record without;
    bool passed = true;
    printf("on the twin               share  cost   marked near bound near truth\n");
    for (const effect *row = rows; row < rows + BR_COUNT(rows); row++) {
        if (strncmp(row->name, name, strlen(name)) != 0)
            continue;
        if (!last || strcmp(last->without, row->without) != 0) {
            plan(&without, row, seed);
            trial_run(&without);
        }
        last = row;
        passed &= try_row(row, &without, seed);
    }
    return !passed || !last;
}
