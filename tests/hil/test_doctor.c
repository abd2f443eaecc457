/* The doctor on the twin: it names each planted fault and no other, and none on a healthy rig. */
#include <string.h>

#include "hil/link/doctor/doctor.h"
#include "hil/link/doctor/lidar.h"
#include "tests/hil/station.h"

static br_findings findings;

typedef struct {
    station station;
    br_doctor_config config;
    bool stuck; /* the antenna stays where it is */
} patient;

static br_status move(void *user, br_end end, size_t place, br_error *err)
{
    (void)err;
    const patient *self = user;
    const br_reference *to = &self->config.places[end].at[self->stuck ? 0 : place];
    br_lab_set_source(self->station.lab, end, to->azimuth, to->elevation, INFINITY);
    return BR_OK;
}

static patient plan(br_end end)
{
    const br_places places = {3,
                              .at = {{0, 0, 0}, {br_radians(17), 0, 0}, {br_radians(-39), 0, 0}}};
    patient self = {.station = station_plan(BR_PROFILE_LAB, end, 8),
                    .config = {.pnr_db = 20,
                               .max_noise_dbfs = -45,
                               .calibrate = br_calibrate_defaults(),
                               .places = {places, places},
                               .move = move}};
    self.config.calibrate.slots = 600;
    return self;
}

static void examine(patient *self, const br_lab_fault *faults, size_t count)
{
    station_open(&self->station);
    for (size_t i = 0; i < count; i++)
        assert_ok(br_lab_plant(self->station.lab, faults[i], err));
    self->config.link = self->station.link_config;
    self->config.user = self;
    br_findings_init(&findings);
    assert_ok(br_doctor_examine(&self->config, br_link_devices(self->station.link), NULL, &findings,
                                err));
    station_close(&self->station);
}

static const br_finding *finding(const char *name)
{
    for (size_t topic = 0; topic < BR_TOPICS; topic++)
        if (!strcmp(findings.topics[topic].name, name))
            return &findings.topics[topic];
    test_fail(__FILE__, __LINE__, "no check is called %s", name);
}

/* The checks that warn or fail are exactly those listed. */
static void assert_complaints(const char *names)
{
    for (const br_finding *f = findings.topics; f < findings.topics + BR_TOPICS; f++) {
        if ((f->grade >= BR_WARNED) != (strstr(names, f->name) != NULL))
            test_fail(__FILE__, __LINE__, "expected '%s', but %s is %s: %s", names, f->name,
                      br_grade_names[f->grade], f->seen);
        assert_true(!f->applies || *f->seen);
        assert_true(f->grade < BR_WARNED || *f->advice);
    }
}

static void a_healthy_lab_has_no_fault(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        const br_end end = seed % 2 ? BR_TX : BR_RX;
        patient self = plan(end);
        self.station.lab_config.seed = self.station.lab_config.array_seed = seed;
        examine(&self, NULL, 0);
        assert_complaints("");
        for (br_topic topic = BR_TOPIC_STEERING; topic <= BR_TOPIC_ORDER; topic++)
            assert_int_equal(br_array_finding(&findings, topic, end)->grade, BR_PASSED);
        assert_near(finding("noise_floor")->value, -58, 0.7);
        assert_near(finding("carrier_offset")->value, 28e3, 4e3);
        assert_between(finding("loop_delay")->value, 23.9, 25.1);
        assert_between(finding("evm")->value, 26, 36);
    }
}

static void each_planted_fault_is_named(void **state)
{
    (void)state;
    static const struct {
        br_lab_fault fault;
        const char *complaints, *named_by, *words;
    } cases[] = {
        {{BR_PLANT_SWAPPED_IQ, .end = BR_TX}, "iq_order", "iq_order", "at the transmitter"},
        {{BR_PLANT_SWAPPED_IQ, .end = BR_RX}, "iq_order", "iq_order", "at the receiver"},
        {{.kind = BR_PLANT_MIRRORED}, "tx_order", "tx_order", "columns are mirrored"},
        {{.kind = BR_PLANT_CONJUGATED}, "tx_phase_sense", "tx_phase_sense", "conjugated"},
        {{BR_PLANT_PERMUTED, .element = 0, .other = 7},
         "tx_order",
         "tx_order",
         "element 0 is at the place of 7; element 7 is at the place of 0"},
        {{BR_PLANT_PERMUTED, .element = 3, .other = 4},
         "tx_order",
         "tx_order",
         "element 3 is at the place of 4; element 4 is at the place of 3"},
        {{BR_PLANT_DEAD, .element = 5}, "tx_elements", "tx_elements", "dead: 5"},
        {{BR_PLANT_WEAK, .element = 2, .db = 12}, "tx_elements", "tx_elements", "weak: 2"},
        {{.kind = BR_PLANT_SILENT}, "signal", "signal", "no tone is heard"},
        {{.kind = BR_PLANT_UNLOCKED}, "locks carrier_offset phase_noise", "locks", "unlocked"},
        {{.kind = BR_PLANT_CHIP_UNLOCKED}, "carrier_offset phase_noise", "phase_noise", "walks"},
        {{.kind = BR_PLANT_OVERFLOW}, "streaming", "streaming", "overflow"},
        {{.kind = BR_PLANT_UNDERFLOW}, "streaming", "streaming", "underflow"},
        {{.kind = BR_PLANT_LATE}, "streaming", "streaming", "late"},
        {{BR_PLANT_LATE, .first = 30, .bursts = 1}, "streaming", "streaming", "late: 1 of"},
        {{BR_PLANT_NOISE, .db = 15}, "noise_floor", "noise_floor", "too little room"},
    };
    for (size_t i = 0; i < BR_COUNT(cases); i++) {
        patient self = plan(BR_TX);
        examine(&self, &cases[i].fault, 1);
        assert_complaints(cases[i].complaints);
        assert_contains(finding(cases[i].named_by)->seen, cases[i].words);
    }
}

static void it_goes_on_past_a_fault_to_the_next(void **state)
{
    (void)state;
    const br_lab_fault faults[] = {{BR_PLANT_SWAPPED_IQ, .end = BR_TX},
                                   {BR_PLANT_MIRRORED, .end = BR_RX},
                                   {BR_PLANT_DEAD, .end = BR_RX, .element = 1}};
    patient self = plan(BR_RX);
    self.station.lab_config.carrier_ppm = 80;
    examine(&self, faults, BR_COUNT(faults));
    assert_complaints("iq_order carrier_offset rx_elements rx_order");
    assert_contains(finding("carrier_offset")->advice, "link.max_offset: 9");
}

static void it_gives_the_step_delay_that_the_link_measured(void **state)
{
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        patient self = plan(end);
        const br_finding *step = br_array_finding(&findings, BR_TOPIC_STEP_DELAY, end);
        self.station.lab_config.delay = 400;
        self.station.lab_config.antenna_delay = 150;
        examine(&self, NULL, 0);
        assert_near(step->value * 50e6, 150, 2.1);
        assert_complaints("");
    }
}

static void clipping_compression_and_a_low_limit_are_named(void **state)
{
    (void)state;
    patient self = plan(BR_TX);
    self.station.link_config.rx_gain_db = 60;
    examine(&self, NULL, 0);
    assert_int_equal(finding("clipping")->grade, BR_FAILED);

    self = plan(BR_TX);
    self.station.lab_config.saturation_dbfs = -20;
    examine(&self, NULL, 0);
    assert_complaints("evm");
    assert_contains(finding("evm")->advice, "link.max_tx_gain");

    self = plan(BR_TX);
    self.station.link_config.max_tx_gain_db = 20.3;
    self.config.pnr_db = 35;
    examine(&self, NULL, 0);
    assert_complaints("level");
    assert_near(findings.drives[findings.drive_points - 1].tx_gain_db, 20, 0);
}

static void what_cannot_be_seen_is_skipped_and_not_passed(void **state)
{
    (void)state;
    const br_lab_fault mirrored = {.kind = BR_PLANT_MIRRORED};
    patient self = plan(BR_TX);
    self.config.places[BR_TX].count = 1;
    examine(&self, &mirrored, 1);
    assert_int_equal(finding("tx_order")->grade, BR_SKIPPED);
    assert_int_equal(finding("chips")->grade, BR_SKIPPED);

    self = plan(BR_TX);
    self.stuck = true;
    examine(&self, &mirrored, 1);
    assert_int_equal(finding("tx_order")->grade, BR_SKIPPED);
    assert_contains(finding("tx_order")->seen, "not seen to move");

    self = plan(BR_TX);
    self.station.lab_config.arrays[BR_TX].index_only = true;
    examine(&self, &mirrored, 1);
    assert_complaints("");
    assert_int_equal(finding("tx_steering")->grade, BR_PASSED);
    assert_int_equal(finding("tx_order")->grade, BR_SKIPPED);
}

static void an_untimed_array_shows_conjugation_as_a_mirror(void **state)
{
    (void)state;
    patient self = plan(BR_TX);
    self.station.lab_config.arrays[BR_TX].max_steps = 0;
    examine(&self, &(br_lab_fault){.kind = BR_PLANT_CONJUGATED}, 1);
    assert_complaints("tx_order");
    assert_contains(finding("tx_order")->seen, "mirrored, or the weights are conjugated");
}

enum { SCANS = 8, RAYS = 360, POSES = 141 };

/* A cart that weaves down a room of 16 by 8 m. */
static br_pose weave(double t)
{
    return (br_pose){llround(t * 1e9), 2 + 0.8 * t, 4 + sin(0.7 * t), 0,
                     0.5 * sin(0.9 * t) + 0.05 * t};
}

/* The sensor is turned by `yaw`, and dates its scans `late` seconds late. */
static void examine_lidar(double yaw, double late)
{
    static br_point points[SCANS][RAYS];
    br_scan scans[SCANS];
    br_track track = {.poses = (br_pose[POSES]){{0}}, .capacity = POSES};
    for (int i = 0; i < POSES; i++)
        br_track_add(&track, weave(0.1 * i));
    for (int s = 0; s < SCANS; s++) {
        const br_pose pose = weave(2 + 1.3 * s);
        const int64_t time_ns = pose.time_ns + llround(late * 1e9);
        for (int ray = 0; ray < RAYS; ray++) {
            const double own = 2 * BR_PI * ray / RAYS, world = own + yaw + pose.heading;
            const double range = fmin(fabs(((cos(world) > 0 ? 16 : 0) - pose.x) / cos(world)),
                                      fabs(((sin(world) > 0 ? 8 : 0) - pose.y) / sin(world)));
            points[s][ray] = (br_point){(float)(range * cos(own)), (float)(range * sin(own)), 0};
        }
        scans[s] = (br_scan){points[s], RAYS, .start_ns = time_ns, .end_ns = time_ns};
    }
    const br_site site = {.floor = 0.1, .ceiling = 3, .reach = 50};
    const br_alignment_data survey = {
        scans, SCANS, &track, 1, &site, &(br_mounting){.offset[2] = 1}, 0.15};
    br_findings_init(&findings);
    assert_ok(br_judge_lidar(&survey, 0, &findings, err));
}

static void a_lidars_heading_and_clock_are_told_apart(void **state)
{
    (void)state;
    examine_lidar(0, 0);
    assert_int_equal(finding("lidar_heading")->grade, BR_PASSED);
    assert_int_equal(finding("lidar_clock")->grade, BR_PASSED);
    examine_lidar(0, 0.3);
    assert_int_equal(finding("lidar_heading")->grade, BR_PASSED);
    assert_int_equal(finding("lidar_clock")->grade, BR_FAILED);
    examine_lidar(br_radians(25), -0.2);
    assert_near(finding("lidar_heading")->value, 25, 1);
    assert_near(finding("lidar_clock")->value, 0.2, 0.03);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_lab_has_no_fault),
        cmocka_unit_test(each_planted_fault_is_named),
        cmocka_unit_test(it_goes_on_past_a_fault_to_the_next),
        cmocka_unit_test(it_gives_the_step_delay_that_the_link_measured),
        cmocka_unit_test(clipping_compression_and_a_low_limit_are_named),
        cmocka_unit_test(what_cannot_be_seen_is_skipped_and_not_passed),
        cmocka_unit_test(a_lidars_heading_and_clock_are_told_apart),
        cmocka_unit_test(an_untimed_array_shows_conjugation_as_a_mirror),
    };
    return run_tests_in(tests);
}
