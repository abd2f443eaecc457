/* The Sivers driver's bytes and pins, against published frames and the vendor's beam books. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "radio/array/eder.h"
#include "tests/radio/probe.h"

static uint8_t memory[2][0x2000];

static void chip(probe *self, unsigned select, const uint8_t *out, uint8_t *in, size_t count)
{
    const unsigned header = (unsigned)out[0] << 8 | out[1];
    uint8_t *at = memory[select] + (header >> 3);
    (void)self;
    if ((header & 7) == 4)
        memcpy(in + 2, at, count - 2);
    if ((header & 7) == 0)
        memcpy(at, out + 2, count - 3);
    if ((header & 7) == 1)
        *at &= (uint8_t)~out[2];
}

/* Two chips as the vendor's bring-up leaves them: locked at 60.48 GHz. */
static probe *brought_up(void)
{
    memset(memory, 0, sizeof memory);
    for (size_t k = 0; k < 2; k++) {
        memcpy(memory[k], (uint8_t[]){0x02, 0x73, 0x18, 0x03}, 4);
        memcpy(memory[k] + 0xB8, (uint8_t[]){0x7E, 0x01, 0x07, 0xFF}, 4);
        memory[k][0x41] = 188;
    }
    return probe_start(chip, NULL);
}

static br_array_config eder(br_end end)
{
    br_array_config config = br_array_defaults("eder60", end);
    config.bus = "ftdi";
    return config;
}

static void gathered_rows_share_transfers(void **state)
{
    static const size_t rows[] = {3, 4, 5, 6, 7, 8, 9, 10, 63};
    (void)state;
    probe *bus = brought_up();
    const br_array_config config = eder(BR_TX);
    br_array *array = probe_open(bus, &config, 80);
    probe_clear(bus);
    array->ops->gather_loads(array);
    for (size_t i = 0; i < BR_COUNT(rows); i++)
        assert_ok(array->ops->load(array, rows[i], (br_code[16]){[15] = (br_code)rows[i]}, err));
    assert_string_equal(bus->log, "");
    assert_ok(array->ops->select(array, 63, err));
    size_t transfers = 0;
    for (const char *at = bus->log; *at; at++)
        transfers += *at == '\n';
    assert_int_equal(transfers, 4); /* seven rows, one, one, and the pointer */
    for (size_t i = 0; i < BR_COUNT(rows); i++)
        assert_int_equal(memory[0][0x800 + 32 * rows[i] + 1], rows[i]);
    array->ops->close(array);
}

/* A bus that posts its writes. They reach the chip at once, unless it is losing them. */
static br_spi_ops posting;
static bool losing;

static br_status gather(br_spi *bus, unsigned select, const uint8_t *out, size_t count,
                        double timeout_s, br_error *err)
{
    return losing ? BR_OK : posting.transfer(bus, select, out, NULL, count, timeout_s, err);
}

static br_status flush(br_spi *bus, bool wait, double timeout_s, br_error *err)
{
    (void)bus, (void)timeout_s;
    return losing && wait ? br_fail(err, BR_TIMEOUT, "lost") : BR_OK;
}

static br_array *open_posting(probe *bus, size_t pin_queue)
{
    br_array_config config = eder(BR_TX);
    config.pins = INDICES(0, 1);
    posting = (br_spi_ops){bus->spi.ops->transfer, bus->spi.ops->close, gather, flush};
    bus->spi.ops = &posting;
    losing = false;
    return probe_open(bus, &config, pin_queue);
}

static void a_posted_table_has_every_pulse_timed_if_the_queue_holds_them(void **state)
{
    static const size_t rows[] = {2, 1, 0};
    (void)state;
    for (size_t queue = 7; queue <= 8; queue++) {
        probe *bus = brought_up();
        br_array *array = open_posting(bus, queue);
        bool posted;
        for (size_t row = 0; row < BR_COUNT(rows); row++)
            assert_ok(array->ops->load(array, row, (br_code[16]){0}, err));
        probe_clear(bus);
        array->ops->post_writes(array);
        assert_ok(array->ops->prepare(array, rows, 3, err));
        assert_ok(array->ops->schedule(array, (br_ticks[]){1000, 1100, 1200}, 3, err));
        assert_ok(array->ops->complete(array, &posted, err));
        assert_int_equal(posted, queue == 8);
        assert_int_equal(probe_timed_writes(bus), posted ? 8 : 4);
        assert_true(bus->changes[0].levels == 1u << 1 && bus->changes[2].levels == 1u << 0);
        assert_true(!posted || (bus->changes[0].at == 980 && bus->changes[2].at == 1000));
        array->ops->close(array);
    }
}

static void rows_that_a_posted_write_lost_are_written_again(void **state)
{
    (void)state;
    br_array *array = open_posting(brought_up(), 80);
    losing = true;
    array->ops->gather_loads(array);
    assert_ok(array->ops->load(array, 5, (br_code[16]){[15] = 77}, err));
    array->ops->post_writes(array);
    assert_ok(array->ops->select(array, 5, err));
    assert_fails(array->ops->complete(array, &(bool){false}, err), BR_TIMEOUT, "lost");
    losing = false;
    assert_ok(array->ops->select(array, 5, err));
    assert_true(memory[0][0x800 + 32 * 5 + 1] == 77 && memory[0][0x142] == 0x85);
    array->ops->close(array);
}

static void frames_match_the_published_ones(void **state)
{
    const char *const on[] = {"0: 0E 00 02 00\n", "0: 0E 00 01 00\n"};
    const char *const beam_32[] = {"0: 0A 10 A0 00\n", "0: 0D 10 A0 00\n"};
    const char *const row_0[] = {"0: 40 00 07 DF 00 00", "0: 80 00 07 DF 00 00"};
    const br_code codes[16] = {[15] = BR_CODE_OFF};
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        probe *bus = brought_up();
        const br_array_config config = eder(end);
        br_array *array = probe_open(bus, &config, 80);
        assert_contains(bus->log, "0: 00 04 00 00 00 00\n");
        assert_contains(bus->log, on[end]);
        assert_int_equal(array->info.max_steps, 0); /* USB alone */
        assert_null(array->ops->prepare);

        probe_clear(bus);
        assert_ok(array->ops->load(array, 0, codes, err));
        assert_memory_equal(bus->log, row_0[end], strlen(row_0[end]));
        assert_int_equal(strlen(bus->log), strlen("0:\n") + 35 * strlen(" 00"));
        assert_ok(array->ops->load(array, 32, codes, err));
        probe_clear(bus);
        assert_ok(array->ops->select(array, 32, err));
        assert_string_equal(bus->log, beam_32[end]);
        array->ops->close(array);
        assert_int_equal(memory[0][0x1C0], 0);
    }
}

/* Or one kit's calibration would fit another. */
static void a_kit_is_named_by_its_usb_serial_number(void **state)
{
    br_array_config config = eder(BR_TX);
    (void)state;
    config.bus = "ftdi:SNSP200001";
    br_array *array = probe_open(brought_up(), &config, 0);
    assert_string_equal(array->info.serial, "SNSP200001");
    array->ops->close(array);
}

static void the_28_ghz_map_is_shifted(void **state)
{
    probe *bus = brought_up();
    br_array_config config = br_array_defaults("eder28", BR_RX);
    (void)state;
    memcpy(memory[0], (uint8_t[]){0x02, 0x52, 0x19, 0x10}, 4);
    config.bus = "ftdi";
    config.own = &(br_eder_config){.vendor_beams = true, .step_config = BR_UNSET};
    br_array *array = probe_open(bus, &config, 0);
    assert_true(array->info.index_only && !array->ops->load);
    assert_ok(array->ops->select(array, 5, err));
    assert_int_equal(memory[0][0x1C2], 0x85);
    assert_int_equal(memory[0][0x1E0], 0x01);
    assert_int_equal(memory[0][0x1C0], 0);
    array->ops->close(array);
}

/* The 60.48 GHz book as codes by port, and each beam's azimuth in degrees. */
static void read_book(const char *name, br_code codes[64][16], double azimuths[64])
{
    char *text = test_read(test_data(name), NULL);
    for (size_t beam = 0; beam < 64; beam++) {
        text = strstr(text, "\n60480,");
        assert_non_null(text);
        text = strchr(strchr(text, ',') + 1, ',') + 1;
        azimuths[beam] = strtod(text, NULL);
        text = strchr(text, ',');
        for (size_t port = 16; port--;) {
            const long q = strtol(text + 1, &text, 10), i = strtol(text + 1, &text, 10);
            codes[beam][port] = (br_code)(q * 64 + i);
        }
    }
}

/* Where a beam points, taking the vendor's boresight beam as the elements' own phases. */
static double pointing(const br_array *array, const br_code *beam, const br_code *boresight)
{
    double best = 0, best_power = 0;
    for (int degrees = -60; degrees <= 60; degrees++) {
        br_cf ray[16], sum = 0;
        br_array_response(array->info.geometry, sin(br_radians(degrees)), 0, ray);
        for (size_t n = 0; n < 16; n++)
            sum += ray[n] * array->info.nominal[beam[n]] / array->info.nominal[boresight[n]];
        if (br_power(sum) > best_power)
            best_power = br_power(sum), best = degrees;
    }
    return best;
}

static void vendor_books_give_the_vendor_ram_and_point_the_same_way(void **state)
{
    const char *const books[] = {"arrays/sivers/bfm06010_tx_beambook.csv",
                                 "arrays/sivers/bfm06010_rx_beambook.csv"};
    const char *const images[] = {"arrays/sivers/aerpaw_tx_awv_ram.bin",
                                  "arrays/sivers/aerpaw_rx_awv_ram.bin"};
    (void)state;
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_code codes[64][16];
        double azimuths[64];
        read_book(books[end], codes, azimuths);
        const char *image = test_read(test_data(images[end]), NULL);
        const br_array_config config = eder(end);
        br_array *array = probe_open(brought_up(), &config, 0);
        for (size_t row = 0; row < 64; row++)
            assert_ok(array->ops->load(array, row, codes[row], err));
        assert_memory_equal(memory[0] + (end == BR_TX ? 0x800 : 0x1000), image, 2048);
        for (size_t row = 1; row < 64; row++)
            assert_near(pointing(array, codes[row], codes[32]), azimuths[row], 5);
        array->ops->close(array);
    }
}

static void a_sequence_costs_two_writes_a_step(void **state)
{
    const size_t rows[] = {9, 1, 2, 2, 3, 9};
    const br_ticks at[] = {1000, 1128, 1256, 1384, 1512, 1640};
    probe *bus = brought_up();
    br_array_config config = eder(BR_TX);
    (void)state;
    config.pins = INDICES(3, 5);
    config.own = &(br_eder_config){.vendor_beams = true, .first_entry = 1, .step_config = BR_UNSET};
    br_array *array = probe_open(bus, &config, 80);
    assert_int_equal(array->info.max_steps, 41);

    probe_clear(bus);
    assert_ok(array->ops->prepare(array, rows, 6, err));
    assert_ok(array->ops->schedule(array, at, 6, err));
    assert_string_equal(bus->log, "0: 08 08 09 01 02 03 09 00\n");
    const pin_change expected[] = {{-1, 0x20}, {-1, 0},   {-1, 8},   {-1, 0},
                                   {1128, 8},  {1138, 0}, {1256, 8}, {1266, 0},
                                   {1512, 8},  {1522, 0}, {1640, 8}, {1650, 0}};
    assert_int_equal(bus->change_count, BR_COUNT(expected));
    for (size_t i = 0; i < BR_COUNT(expected); i++)
        assert_true(bus->changes[i].at == expected[i].at &&
                    bus->changes[i].levels == expected[i].levels);

    probe_clear(bus);
    assert_ok(array->ops->prepare(array, (size_t[]){9, 1, 7, 3, 9}, 5, err));
    assert_string_equal(bus->log, "0: 08 18 07 00\n");
    assert_fails(array->ops->schedule(array, at, 6, err), BR_INPUT, "5 are prepared");
    assert_fails(array->ops->schedule(array, (br_ticks[]){1, 11, 21, 31, 41}, 5, err), BR_INPUT,
                 "pulse_width");
    assert_fails(array->ops->prepare(array, (size_t[42]){0}, 42, err), BR_INPUT, "1 to 41");
    array->ops->close(array);
}

static bool selecting_writes(probe *bus, br_array *array, size_t row)
{
    probe_clear(bus);
    assert_ok(array->ops->select(array, row, err));
    return *bus->log;
}

static void a_beam_that_is_on_show_is_not_selected_again(void **state)
{
    probe *bus = brought_up();
    br_array_config config = eder(BR_TX);
    (void)state;
    config.pins = INDICES(0, 1);
    br_array *array = probe_open(bus, &config, 80);
    for (size_t row = 0; row < 2; row++)
        assert_ok(array->ops->load(array, row, (br_code[16]){0}, err));
    assert_true(selecting_writes(bus, array, 0));
    assert_true(selecting_writes(bus, array, 1));
    assert_false(selecting_writes(bus, array, 1));
    assert_ok(array->ops->load(array, 1, (br_code[16]){1}, err));
    assert_true(selecting_writes(bus, array, 1));
    assert_ok(array->ops->prepare(array, (size_t[]){1, 0}, 2, err));
    assert_true(selecting_writes(bus, array, 1));
    array->ops->close(array);
}

static void the_return_pin_spares_the_bus_between_bursts(void **state)
{
    const br_ticks at[] = {100, 200, 300, 400};
    probe *bus = brought_up();
    br_array_config config = eder(BR_RX);
    char pulses[16] = "";
    (void)state;
    config.pins = INDICES(0, 1, 2);
    config.own = &(br_eder_config){.vendor_beams = true, .step_config = BR_UNSET};
    br_array *array = probe_open(bus, &config, 6);
    probe_clear(bus);
    assert_ok(array->ops->expect(array, (size_t[]){9, 1, 2, 9, 3}, 5, err));
    assert_ok(array->ops->prepare(array, (size_t[]){9, 1, 2, 9}, 4, err));
    assert_ok(array->ops->schedule(array, at, 4, err));
    assert_ok(array->ops->prepare(array, (size_t[]){9, 9, 3, 9}, 4, err));
    assert_ok(array->ops->schedule(array, at, 4, err));
    assert_string_equal(bus->log, "0: 0D 08 09 00\n0: 0B 00 01 02 03 00\n");

    assert_ok(array->ops->prepare(array, (size_t[]){9, 7}, 2, err)); /* not as it was told */
    assert_int_equal(memory[0][0x160], 7);
    for (size_t i = 0; i < bus->change_count; i += 2)
        pulses[i / 2] = "-IS-T"[bus->changes[i].levels]; /* INC, RST, RTN */
    assert_string_equal(pulses, "STIITTITST");
    array->ops->close(array);
}

static void chips_tile_through_the_element_map(void **state)
{
    size_t map[32];
    br_code codes[32];
    br_array_config config = eder(BR_RX);
    (void)state;
    for (size_t n = 0; n < 32; n++)
        map[n] = (n + 17) % 32, codes[n] = (br_code)(100 + n);
    config.geometry = (br_geometry){16, 2, 0.5};
    config.element_map = (br_sizes){32, map};
    br_array *array = probe_open(brought_up(), &config, 0);
    assert_ok(array->ops->load(array, 1, codes, err));
    assert_int_equal(memory[0][0x1000 + 32 + 31], 117); /* port 0 is the last word */
    assert_int_equal(memory[0][0x1000 + 32 + 1], 100);
    assert_int_equal(memory[1][0x1000 + 32 + 31], 101);
    assert_fails(array->ops->select(array, 2, err), BR_INPUT, "not been loaded");
    assert_fails(array->ops->load(array, 64, codes, err), BR_INPUT, "0 to 63");
    codes[3] = 4096;
    assert_fails(array->ops->load(array, 1, codes, err), BR_INPUT, "element 3");
    array->ops->close(array);
    assert_int_equal(memory[0][0x1C0] | memory[1][0x1C0], 0);
}

static void a_chip_that_is_absent_unlocked_or_mistuned_is_never_switched_on(void **state)
{
    static const struct {
        size_t address;
        uint8_t value;
        const char *message;
    } faults[] = {
        {0x01, 0x52, "tx chip 0 id: 0x02521803 is not"},
        {0xB8, 0x3E, "not locked"},
        {0xB9, 0, "not locked"},
        {0xBB, 0xF0, "not locked"},
        {0x41, 196, "62.64 GHz, far from the carrier"},
    };
    const br_array_config config = eder(BR_TX);
    br_array *array;
    (void)state;
    for (size_t i = 0; i < BR_COUNT(faults); i++) {
        probe *bus = brought_up();
        const br_array_wiring wiring = probe_wiring(bus, 0);
        memory[0][faults[i].address] = faults[i].value;
        assert_fails(br_array_open(&config, &wiring, &array, NULL, err), BR_DEVICE,
                     faults[i].message);
        assert_null(strstr(bus->log, "0E 00 02"));
    }

    br_health health = {0};
    probe *bus = brought_up();
    memory[0][0x1C0] = 0x09; /* receiving, and switched by a pin */
    array = probe_open(bus, &config, 0);
    assert_int_equal(memory[0][0x1C0], 0x02);
    memory[0][0xB8] = 0;
    assert_ok(array->ops->health(array, &health, err));
    assert_true(health.count == 2 && health.checks[0].ok && !health.checks[1].ok);
    array->ops->close(array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_posted_table_has_every_pulse_timed_if_the_queue_holds_them),
        cmocka_unit_test(rows_that_a_posted_write_lost_are_written_again),
        cmocka_unit_test(frames_match_the_published_ones),
        cmocka_unit_test(gathered_rows_share_transfers),
        cmocka_unit_test(a_kit_is_named_by_its_usb_serial_number),
        cmocka_unit_test(the_28_ghz_map_is_shifted),
        cmocka_unit_test(vendor_books_give_the_vendor_ram_and_point_the_same_way),
        cmocka_unit_test(a_sequence_costs_two_writes_a_step),
        cmocka_unit_test(a_beam_that_is_on_show_is_not_selected_again),
        cmocka_unit_test(the_return_pin_spares_the_bus_between_bursts),
        cmocka_unit_test(chips_tile_through_the_element_map),
        cmocka_unit_test(a_chip_that_is_absent_unlocked_or_mistuned_is_never_switched_on),
    };
    return run_tests_in(tests);
}
