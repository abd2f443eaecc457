/* Payloads through one beam: known symbols for the rate, coded data for the goodput. */
#include "hil/link/internal.h"

#include "base/vector.h"

#define AUDIBLE_RATE 2.0 /* bit/s/Hz, at which the symbols cannot be missed */

br_status br_link_send(br_link *link, const br_beam_codes *beam, double snr_db,
                       const br_cf *samples, br_burst *burst, br_usage *usage, br_error *err)
{
    burst->beams = 1;
    burst->posts = true;
    burst->drive = br_level_plan(&link->level, snr_db, 0);
    br_link_assign(link, 0, beam, 0);
    br_scale(link->tx, samples, burst->drive.amplitude, burst->samples);
    return br_link_burst(link, burst, usage, err);
}

static void read_rates(br_link *link, const br_burst *burst, br_quality *quality)
{
    br_known_symbols *training = link->training;
    br_known_symbols_read(training, burst->arrived);
    quality->rough_rate = br_known_symbols_rough_rate(training, 0);
    quality->leak_cost = 0;
    if (link->config.rough_rates) {
        quality->rate = quality->rough_rate;
        quality->clean_rate = br_known_symbols_rough_rate(training, burst->noise);
        return;
    }
    br_known_symbols_reread_if_faint(training, burst->arrived);
    quality->rate = br_known_symbols_rate(training);
    quality->clean_rate = br_known_symbols_clean_rate(training, burst->noise);
    const double left = br_link_leak_left(link, burst);
    if (left > 0)
        quality->leak_cost =
            quality->clean_rate - br_known_symbols_clean_rate(training, burst->noise + left);
}

br_status br_link_measure(br_link *link, const br_beam_codes *beam, double snr_db,
                          br_quality *quality, br_usage *usage, br_error *err)
{
    br_burst burst = {0};
    const br_cf *samples = br_known_symbols_samples(link->training, &burst.samples);
    if (br_link_send(link, beam, snr_db, samples, &burst, usage, err))
        return err->status;
    br_link_align_payload(link, &burst, usage);
    read_rates(link, &burst, quality);
    quality->snr_db = snr_db - burst.drive.shortfall_db;
    br_known_symbols_equalised(link->training, quality->symbols, BR_PAYLOAD_SHOWN);
    return BR_OK;
}

br_status br_link_deliver(br_link *link, const br_beam_codes *beam, double snr_db, double rate,
                          br_delivery *delivery, br_usage *usage, br_error *err)
{
    const size_t scheme = br_modem_scheme(rate);
    br_burst burst = {0};
    const br_cf *samples =
        br_modem_samples(link->modem, scheme, &burst.samples, &delivery->bits_sent);
    if (br_link_send(link, beam, snr_db, samples, &burst, usage, err))
        return err->status;
    if (!br_link_align_payload(link, &burst, usage) && rate > AUDIBLE_RATE)
        usage->faults |= BR_FAULT_UNSTEADY;
    delivery->scheme = br_modem_scheme_name(scheme);
    delivery->bits_passed = br_modem_read(link->modem, scheme, burst.arrived);
    return BR_OK;
}
