#include "tests/hil/station.h"

#include "base/stats.h"
#include "base/vector.h"

enum { ELEMENTS = 32, SLOT = 128, LEAD_IN = 1000 };

static void ideal_lab_measures_what_simulation_predicts(void **state)
{
    (void)state;
    static const double curve[] = {-10, 20};
    for (br_end end = 0; end < BR_ENDS; end++) {
        station self = station_plan(BR_PROFILE_IDEAL, end, ELEMENTS);
        self.sounder_config.curve_db = curve;
        self.sounder_config.curve_points = BR_COUNT(curve);
        station_start(&self, STATION_METHODS("ls", "omp", "sweep"));
        br_tally gaps[3][3] = {0}, error = {0};
        for (int i = 0; i < 40; i++) {
            const br_frame *frame = station_frame(&self);
            assert_int_equal(frame->faults, 0);
            br_tally_add(&error, frame->turns[0].estimate_error);
            for (size_t m = 0; m < 3; m++) {
                const br_turn *turn = &frame->turns[m];
                br_tally_add(&gaps[m][2], turn->rates.measured - turn->rates.simulated);
                br_tally_add(&gaps[m][frame->curve_point],
                             turn->curve.measured - turn->curve.simulated);
                assert_between(turn->rates.simulated, 0, frame->bound + 0.02);
            }
        }
        for (size_t m = 0; m < 3; m++)
            for (size_t point = 0; point < 3; point++)
                assert_near(br_tally_mean(&gaps[m][point]), 0, 0.1);
        assert_near(br_db(br_tally_mean(&error)), -20, 0.5);
        station_close(&self);
    }
}

/* Stands between the link and the twin, and notes the true SNR of the methods' probes. */
static struct {
    const br_radio_ops *ops;
    br_lab *lab;
    double snr_db;
} tap;

static br_status tapped_send(br_radio *radio, br_ticks at, const br_cf *const samples[],
                             size_t count, br_error *err)
{
    /* A full sounding, in which slot 1 is a probe. Surveys are stronger. */
    if ((count - LEAD_IN) / SLOT == ELEMENTS + ELEMENTS / 4 + 1)
        tap.snr_db =
            fmin(tap.snr_db,
                 br_lab_true_snr_db(tap.lab, br_energy(samples[0] + LEAD_IN + SLOT, SLOT) / SLOT));
    return tap.ops->send(radio, at, samples, count, err);
}

static double true_pnr(const station *self)
{
    br_cf channel[ELEMENTS], errors[ELEMENTS];
    double gain = 0;
    br_lab_true_errors(self->lab, BR_TX, errors);
    for (size_t k = 0; k < 52; k++) {
        const double bin = (double)br_subcarrier_bin(self->link_config.sounding, k);
        br_lab_true_channel(self->lab, bin / 64 * self->lab_config.radio.sample_rate, channel);
        br_multiply(channel, channel, errors, ELEMENTS);
        gain += br_energy(channel, ELEMENTS) / ELEMENTS / 52;
    }
    return gain * 64 * br_db_to_power(tap.snr_db);
}

static void pnr_is_held_against_the_truth(void **state)
{
    (void)state;
    for (br_lab_profile profile = 0; profile <= BR_PROFILE_IDEAL; profile++)
        for (int pnr_db = 0; pnr_db <= 30; pnr_db += 10) {
            station self = station_plan(profile, BR_TX, ELEMENTS);
            self.sounder_config.pnr_db = pnr_db;
            station_start(&self, STATION_METHODS("ls"));
            br_radio *radio = br_lab_radio(self.lab);
            br_radio_ops tapped = *(tap.ops = radio->ops);
            tapped.send = tapped_send;
            radio->ops = &tapped;
            tap.lab = self.lab;
            br_tally measured = {0}, truth = {0};
            for (int i = 0; i < (pnr_db ? 30 : 120); i++) {
                station_move(&self, i % 3 * 7); /* users at three ranges */
                tap.snr_db = INFINITY;
                const br_frame *frame = station_repeat(&self);
                assert_int_equal(frame->faults, 0);
                br_tally_add(&measured, frame->pnr);
                br_tally_add(&truth, true_pnr(&self));
            }
            print_message("PNR %d dB on %s: measured %.2f, true %.2f\n", pnr_db,
                          br_lab_profile_names[profile], br_db(measured.mean), br_db(truth.mean));
            assert_near(br_db(measured.mean / truth.mean), 0, 0.5);
            assert_near(br_db(truth.mean), pnr_db, 0.5);
            radio->ops = tap.ops;
            station_close(&self);
        }
}

static void every_way_of_holding_the_level_gives_the_same_rate(void **state)
{
    (void)state;
    double rates[3] = {0};
    for (br_level_mode mode = 0; mode <= BR_LEVEL_NOISE; mode++) {
        station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
        self.link_config.level = mode;
        if (mode == BR_LEVEL_AMPLITUDE)
            self.link_config.max_tx_gain_db = self.lab_config.radio.gain[BR_TX].max - 26;
        station_start(&self, STATION_METHODS("ls"));
        br_tally error = {0};
        for (int i = 0; i < 20; i++) {
            const br_frame *frame = station_frame(&self);
            assert_int_equal(frame->faults, 0);
            assert_int_equal(frame->noise_added, mode == BR_LEVEL_NOISE);
            rates[mode] += frame->turns[0].rates.measured / 20;
            br_tally_add(&error, frame->turns[0].estimate_error);
        }
        assert_near(br_db(error.mean), -20, 0.6);
        assert_near(rates[mode], rates[0], 0.05);
        station_close(&self);
    }
}

static void the_budget_blames_the_right_step(void **state)
{
    (void)state;
    enum { WEAK_PILOTS, DIRTY_RF, CASES };
    for (int trouble = 0; trouble < CASES; trouble++) {
        station self = station_plan(BR_PROFILE_IDEAL, BR_TX, ELEMENTS);
        self.sounder_config.snr_db = 10;
        if (trouble == WEAK_PILOTS)
            self.sounder_config.pnr_db = 0;
        else
            self.lab_config.chains[BR_TX].bits = 6;
        station_start(&self, STATION_METHODS("ls"));
        double losses[BR_BUDGET_STEPS] = {0};
        for (int i = 0; i < 20; i++) {
            const br_frame *frame = station_frame(&self);
            const double *left = frame->turns[0].budget;
            for (int step = 0; step < BR_BUDGET_STEPS; step++)
                losses[step] += ((step ? left[step - 1] : frame->ideal) - left[step]) / 20;
        }
        const int culprit = trouble == WEAK_PILOTS ? BR_AFTER_ESTIMATION : BR_AFTER_RF;
        for (int step = 0; step < BR_BUDGET_STEPS; step++)
            if (step == culprit)
                assert_between(losses[step], 0.5, 4);
            else
                assert_near(losses[step], 0, 0.15);
        station_close(&self);
    }
}

static void every_kind_of_rig_closes_the_loop(void **state)
{
    (void)state;
    enum { BOTH_ENDS, INDEX_ONLY, UNTIMED, MIXED, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        station self = station_plan(BR_PROFILE_IDEAL, BR_TX, 16);
        br_lab_array_config *tx = &self.lab_config.arrays[BR_TX];
        if (kind == BOTH_ENDS || kind == MIXED)
            self.lab_config.arrays[BR_RX].geometry = (br_geometry){2, 2, 0.5};
        if (kind == INDEX_ONLY || kind == MIXED)
            tx->index_only = true, tx->rows = 32;
        if (kind == UNTIMED)
            tx->max_steps = 0;
        station_start(&self, STATION_METHODS(kind == BOTH_ENDS ? "ls" : "sweep"));
        double measured = 0, simulated = 0, bound = 0, pnr = 0;
        for (int i = 0; i < 20; i++) {
            const br_frame *frame = station_frame(&self);
            if (kind == MIXED && frame->faults == BR_FAULT_NO_SYNC) /* its sync beams leave gaps */
                frame = station_frame(&self);
            assert_int_equal(frame->faults, 0);
            measured += frame->turns[0].rates.measured / 20;
            simulated += frame->turns[0].rates.simulated / 20;
            bound += frame->bound / 20;
            pnr += frame->pnr / 20;
        }
        assert_between(bound, 3, 6);
        assert_between(measured / bound, kind == MIXED ? 0.85 : 0.98, 1.02);
        assert_near(measured, simulated, 0.1);
        assert_near(br_db(pnr), 20, 0.5);
        station_close(&self);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ideal_lab_measures_what_simulation_predicts),
        cmocka_unit_test(pnr_is_held_against_the_truth),
        cmocka_unit_test(every_way_of_holding_the_level_gives_the_same_rate),
        cmocka_unit_test(the_budget_blames_the_right_step),
        cmocka_unit_test(every_kind_of_rig_closes_the_loop),
    };
    return run_tests_in(tests);
}
