/* The keys under `link.`. */
#include "config/value.h"
#include "hil/link.h"
#include "hil/link/internal.h"

#define S br_link_config

static const br_field fields[] = {
    {"level", BR_CHOICE(S, level), "auto",
     "how PNR and SNR are held: analog gain and digital amplitude, amplitude alone, or added noise",
     .choices = BR_CHOICES("auto", "amplitude", "noise")},
    {"max_tx_gain", BR_NUMBER(S, max_tx_gain_db), NULL,
     "transmit gain that level control never passes; needed on hardware", .unit = "dB", .low = -100,
     .high = 200},
    {"rx_gain", BR_NUMBER(S, rx_gain_db), NULL,
     "receive gain, which is frozen; unset, mid range, or up to 7 dB less for a strong payload",
     .unit = "dB", .low = -100, .high = 200},
    {"max_offset", BR_NUMBER(S, max_offset_ppm), "30", "largest carrier offset to search for",
     .unit = "ppm", .high = 200},
    {"step_delay", BR_NUMBER(S, step_delay), "0",
     "time between a sample's timestamp and its antenna; the link measures it, and overrides this",
     .unit = "s", .low = -1e-3, .high = 1e-3},
    {"lead_in", BR_NUMBER(S, lead_in), "20 us",
     "zeros sent before each burst, while the transmitter turns on", .unit = "s", .high = 1e-3},
    {"cabled", BR_BOOL(S, cabled), "false",
     "a cable takes the signal past the arrays, to try the drivers; beams need not act"},
    {"slot_fft", BR_SIZE(S, sounding.fft), "64", "FFT of a probe slot", .low = 32,
     .high = BR_LONGEST_SLOT_FFT},
    {"slot_guard", BR_SIZE(S, sounding.guard), "64",
     "guard of a probe slot, for beam settling and late paths", .unit = "samples", .low = 8,
     .high = BR_LONGEST_SLOT_FFT},
    {"random_pilots", BR_BOOL(S, random_pilots), "false",
     "probes are random symbols, and not chirps, on which phase noise looks like further paths"},
    {"probes_per_reference", BR_SIZE(S, probes_per_reference), "4",
     "probe slots between two phase references", .low = 1, .high = 256},
    {"reference_boost", BR_NUMBER(S, reference_boost_db), "10",
     "power of sync and reference slots over that of probes", .unit = "dB", .high = 10},
    {"payload_fft", BR_SIZE(S, payload.fft), "256", "FFT of the payload", .low = 256, .high = 4096},
    {"payload_guard", BR_SIZE(S, payload.guard), "64", "cyclic prefix of the payload",
     .unit = "samples", .low = 8, .high = 4096},
    {"training_symbols", BR_SIZE(S, training_symbols), "12", "known symbols that measure the SINR",
     .low = 4, .high = 1024},
    {"data_symbols", BR_SIZE(S, data_symbols), "16", "coded symbols that measure the goodput",
     .low = 1, .high = 4096},
};

const br_section br_link_section = BR_SECTION(S, fields);

br_link_config br_link_defaults(void)
{
    br_link_config config = {.max_tx_gain_db = INFINITY, .rx_gain_db = NAN, .payload_snr_db = NAN};
    const br_field record = {.member.type = BR_FIELD_RECORD, .section = &br_link_section};
    br_arena arena = {0};
    /* An empty record takes every default. If memory fails, br_link_create() refuses the result. */
    br_value_read(&record, "link", &(br_yaml){.kind = BR_YAML_MAP}, NULL, &arena, &config,
                  &(br_error){0});
    br_arena_free(&arena);
    return config;
}
