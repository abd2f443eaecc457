/* UHD takes any setting without complaint and does what it can: 28 GHz becomes 6 GHz. So nothing
 * here is believed until it has been read back. */
#include "radio/usrp/module/chain.h"

#include <stdio.h>

#define FASTEST_DEFAULT_RATE 62.5e6 /* Hz */

typedef struct {
    uhd_error (*set)(uhd_usrp_handle, double, size_t);
    uhd_error (*get)(uhd_usrp_handle, size_t, double *);
} number;

// NOLINTBEGIN(bugprone-macro-parentheses): `d` is pasted into names
#define DIRECTION(d)                                                                               \
    {                                                                                              \
        .set_subdev = uhd_usrp_set_##d##_subdev_spec, .channels = uhd_usrp_get_##d##_num_channels, \
        .rate = {uhd_usrp_set_##d##_rate, uhd_usrp_get_##d##_rate},                                \
        .bandwidth = {uhd_usrp_set_##d##_bandwidth, uhd_usrp_get_##d##_bandwidth},                 \
        .tune = uhd_usrp_set_##d##_freq, .frequency = uhd_usrp_get_##d##_freq,                     \
        .antenna = {uhd_usrp_get_##d##_antennas, uhd_usrp_set_##d##_antenna,                       \
                    uhd_usrp_get_##d##_antenna},                                                   \
        .gain_names = uhd_usrp_get_##d##_gain_names, .gain_range = uhd_usrp_get_##d##_gain_range,  \
        .set_gain = uhd_usrp_set_##d##_gain, .gain = uhd_usrp_get_##d##_gain,                      \
        .sensor_names = uhd_usrp_get_##d##_sensor_names, .sensor = uhd_usrp_get_##d##_sensor,      \
    }
// NOLINTEND(bugprone-macro-parentheses)

/* UHD has each of these twice, as uhd_usrp_set_tx_rate and uhd_usrp_set_rx_rate. */
static const struct {
    uhd_error (*set_subdev)(uhd_usrp_handle, uhd_subdev_spec_handle, size_t);
    uhd_error (*channels)(uhd_usrp_handle, size_t *);
    number rate, bandwidth;
    uhd_error (*tune)(uhd_usrp_handle, uhd_tune_request_t *, size_t, uhd_tune_result_t *);
    uhd_error (*frequency)(uhd_usrp_handle, size_t, double *);
    br_uhd_choice antenna;
    br_uhd_lister *gain_names, *sensor_names;
    uhd_error (*gain_range)(uhd_usrp_handle, const char *, size_t, uhd_meta_range_handle);
    uhd_error (*set_gain)(uhd_usrp_handle, double, size_t, const char *);
    uhd_error (*gain)(uhd_usrp_handle, size_t, const char *, double *);
    br_uhd_sensor *sensor;
} calls[BR_ENDS] = {[BR_TX] = DIRECTION(tx), [BR_RX] = DIRECTION(rx)};

static br_status set_subdevs(const br_chain *chain, const char *list, br_error *err)
{
    const br_board *board = chain->board;
    uhd_subdev_spec_handle spec = NULL;
    const bool failed =
        br_uhd(board, uhd_subdev_spec_make(&spec, list), "subdev", err) ||
        br_uhd(board, calls[chain->end].set_subdev(board->usrp, spec, 0), "subdev", err);
    uhd_subdev_spec_free(&spec);
    return failed ? (err->status = BR_INPUT) : BR_OK;
}

/* UHD gives a command time only to the channels in its lists, and the pins take that of one
 * channel. Left out, it would make every pin write run at once. So it ends the receive list, and
 * does not stream. */
static br_status keep_timing_channel(const br_chain *chain, br_error *err)
{
    const char *timing = chain->board->timing_channel;
    char list[256] = "", longer[sizeof list + BR_NAME_BYTES + 2], word[BR_NAME_BYTES + 2];
    if (chain->end != BR_RX || !*timing)
        return BR_OK;
    if (br_board_rx_subdevs(chain->board, list, sizeof list, err))
        return err->status;
    snprintf(word, sizeof word, "%s ", timing);
    snprintf(longer, sizeof longer, "%s ", list);
    if (strstr(longer, word))
        return BR_OK;
    snprintf(longer, sizeof longer, "%s %s", list, timing);
    return set_subdevs(chain, longer, err);
}

/* A B210 cannot receive on two channels and send on one, so its other transmitter sends zeros. */
static void list_channels(br_chain *chain, const br_usrp_config *config)
{
    const br_usrp_chain_config *own = &config->chains[chain->end];
    chain->streamed = br_max_size(own->channels.count, 1);
    for (size_t i = 0; i < chain->streamed; i++)
        chain->channels[i] = own->channels.count ? own->channels.items[i] : own->channel;
    chain->channel = chain->channels[0];
    if (chain->end == BR_TX && chain->board->model->has_ad9361 && br_usrp_is_shared(config) &&
        config->chains[BR_RX].channels.count > 1)
        chain->channels[chain->streamed++] = !chain->channel;
}

static br_status choose_channels(const br_chain *chain, const br_usrp_chain_config *own,
                                 br_error *err)
{
    const br_board *board = chain->board;
    size_t offered = 0;
    if ((own->subdev && set_subdevs(chain, own->subdev, err)) ||
        br_uhd(board, calls[chain->end].channels(board->usrp, &offered), "channel", err))
        return err->status;
    if (chain->end == BR_TX && chain->streamed > offered)
        return br_fail_key(board->faulty_key, "subdev", err, BR_INPUT,
                           "to receive on two channels, the %s must send on two; leave this unset",
                           board->name);
    for (size_t i = 0; i < chain->streamed; i++)
        if (chain->channels[i] >= offered)
            return br_fail_key(board->faulty_key, own->channels.count ? "channels" : "channel", err,
                               BR_INPUT, "the %s has %zu, counted from 0", board->name, offered);
    return keep_timing_channel(chain, err);
}

static br_status set_number(const br_chain *chain, number call, const char *key, double wanted,
                            double tolerance, double *taken, br_error *err)
{
    const br_board *board = chain->board;
    if (br_uhd(board, call.set(board->usrp, wanted, chain->channel), key, err) ||
        br_uhd(board, call.get(board->usrp, chain->channel, taken), key, err))
        return err->status;
    if (fabs(*taken - wanted) > tolerance * wanted)
        return br_fail_key(board->faulty_key, key, err, BR_INPUT,
                           "the %s cannot do %.9g MHz; its nearest is %.9g MHz", board->name,
                           wanted / 1e6, *taken / 1e6);
    return BR_OK;
}

/* Even ratios to the master clock use the half-band filters. */
static br_status set_rate(const br_chain *chain, double wanted, br_error *err)
{
    br_board *board = chain->board;
    double master = 0;
    if (br_uhd(board, uhd_usrp_get_master_clock_rate(board->usrp, 0, &master), "sample_rate", err))
        return err->status;
    if (wanted == 0)
        wanted = board->model->sample_rate;
    if (wanted == 0)
        wanted = master / (2 * ceil(master / (2 * FASTEST_DEFAULT_RATE)));
    return set_number(chain, calls[chain->end].rate, "sample_rate", wanted, 1e-7,
                      &board->sample_rate, err);
}

/* The one tuning of a run: another would change the phase, and a timed one can jam the queue. */
static br_status tune(const br_chain *chain, const br_usrp_config *config, br_error *err)
{
    const br_board *board = chain->board;
    const bool direct = isnan(config->intermediate);
    const double wanted = direct ? config->carrier : config->intermediate;
    const double offset = config->chains[chain->end].lo_offset;
    uhd_tune_request_t request = {
        .target_freq = wanted,
        .rf_freq_policy =
            offset != 0 ? UHD_TUNE_REQUEST_POLICY_MANUAL : UHD_TUNE_REQUEST_POLICY_AUTO,
        .rf_freq = wanted + offset,
        .dsp_freq_policy = UHD_TUNE_REQUEST_POLICY_AUTO,
    };
    uhd_tune_result_t result;
    double taken = 0;
    if (br_uhd(board, calls[chain->end].tune(board->usrp, &request, chain->channel, &result),
               "tuning", err) ||
        br_uhd(board, calls[chain->end].frequency(board->usrp, chain->channel, &taken), "tuning",
               err))
        return err->status;
    if (fabs(taken - wanted) > 100)
        return br_fail_key(board->faulty_key, direct ? "carrier" : "intermediate", err, BR_INPUT,
                           "the %s cannot tune to %.9g GHz, and took %.9g GHz%s", board->name,
                           wanted / 1e9, taken / 1e9,
                           direct ? "; behind a mixer, set the intermediate frequency" : "");
    return BR_OK;
}

static br_status read_gain_range(br_chain *chain, br_error *err)
{
    const br_board *board = chain->board;
    br_names stages;
    uhd_meta_range_handle range;
    if (br_board_list(board, calls[chain->end].gain_names, chain->channel, &stages, err))
        return err->status;
    if (!stages.count)
        return BR_OK;
    if (br_uhd(board, uhd_meta_range_make(&range), "gain", err))
        return err->status;
    const bool failed =
        br_uhd(board, calls[chain->end].gain_range(board->usrp, "", chain->channel, range), "gain",
               err) ||
        br_uhd(board, uhd_meta_range_start(range, &chain->gain.min), "gain", err) ||
        br_uhd(board, uhd_meta_range_stop(range, &chain->gain.max), "gain", err) ||
        br_uhd(board, uhd_meta_range_step(range, &chain->gain.step), "gain", err);
    uhd_meta_range_free(&range);
    return failed ? err->status : BR_OK;
}

static br_status set_gain(const br_chain *chain, double db, double *actual, br_error *err)
{
    const br_board *board = chain->board;
    const br_gain_range *range = &chain->gain;
    *actual = 0;
    if (range->min == 0 && range->max == 0 && range->step == 0)
        return BR_OK;
    db = br_clamp(db, range->min, range->max);
    if (br_uhd(board, calls[chain->end].set_gain(board->usrp, db, chain->channel, ""), "gain",
               err) ||
        br_uhd(board, calls[chain->end].gain(board->usrp, chain->channel, "", actual), "gain", err))
        return err->status;
    if (*actual > range->max + 1e-6)
        return br_fail(err, BR_DEVICE, "%s: took a gain of %g dB, past %g", board->name, *actual,
                       range->max);
    return BR_OK;
}

/* The range ends at the last step that does not pass the limit. */
static br_status limit_gain(br_chain *chain, double limit, br_error *err)
{
    br_gain_range *range = &chain->gain;
    double taken;
    if (set_gain(chain, range->min, &taken, err))
        return err->status;
    if (limit < range->min)
        return br_fail_key(chain->board->faulty_key, "max_tx_gain", err, BR_INPUT,
                           "the %s cannot go below %g dB; add an attenuator", chain->board->name,
                           range->min);
    if (range->step > 0)
        limit = range->min + range->step * floor((limit - range->min) / range->step + 1e-9);
    range->max = fmin(range->max, limit);
    return BR_OK;
}

/* The link measures the receiver's gain and image once, so the chip must not move them. Ending IQ
 * tracking runs one calibration, which is why it comes after tuning. DC tracking stays on: it acts
 * on the empty centre subcarrier, and ending it clears the correction. */
static br_status freeze_ad9361(const br_chain *chain, br_error *err)
{
    const br_board *board = chain->board;
    if (br_uhd(board, uhd_usrp_set_rx_agc(board->usrp, false, chain->channel), "AGC", err))
        return err->status;
    return br_uhd(board, uhd_usrp_set_rx_iq_balance_enabled(board->usrp, false, chain->channel),
                  "IQ tracking", err);
}

static br_chain one_channel(const br_chain *chain, size_t index)
{
    br_chain one = *chain;
    one.channel = chain->channels[index];
    return one;
}

br_status br_chain_set_gain(const br_chain *chain, double db, double *actual, br_error *err)
{
    for (size_t i = chain->end == BR_RX ? chain->streamed : 1; i--;) {
        const br_chain one = one_channel(chain, i);
        if (set_gain(&one, db, actual, err))
            return err->status;
    }
    return BR_OK;
}

br_status br_chain_locked(const br_chain *chain, bool *locked, br_error *err)
{
    *locked = true;
    for (size_t i = 0; i < chain->streamed && *locked; i++)
        if (br_board_flag(chain->board, calls[chain->end].sensor, "lo_locked", chain->channels[i],
                          locked, err))
            return err->status;
    return BR_OK;
}

static br_status configure_channel(br_chain *chain, const br_usrp_config *config, br_error *err)
{
    const br_usrp_chain_config *own = &config->chains[chain->end];
    const br_board *board = chain->board;
    br_names sensors;
    double bandwidth;
    if (read_gain_range(chain, err) ||
        (chain->end == BR_TX && limit_gain(chain, config->max_tx_gain, err)) ||
        set_rate(chain, config->sample_rate, err) ||
        br_board_choose(board, &calls[chain->end].antenna, chain->channel, "antenna", own->antenna,
                        err) ||
        tune(chain, config, err) ||
        (own->bandwidth > 0 && set_number(chain, calls[chain->end].bandwidth, "bandwidth",
                                          own->bandwidth, 0.05, &bandwidth, err)) ||
        (chain->end == BR_RX && board->model->has_ad9361 && freeze_ad9361(chain, err)) ||
        br_board_list(board, calls[chain->end].sensor_names, chain->channel, &sensors, err))
        return err->status;
    chain->has_oscillator_lock = br_names_hold(&sensors, "lo_locked");
    return BR_OK;
}

/* The first channel comes last, so that the chain keeps its gains and sensors. */
br_status br_chain_configure(br_chain *chain, const br_usrp_config *config, br_error *err)
{
    const br_usrp_chain_config *own = &config->chains[chain->end];
    chain->invert = own->invert;
    list_channels(chain, config);
    if (choose_channels(chain, own, err))
        return err->status;
    for (size_t i = chain->streamed; i--;) {
        chain->channel = chain->channels[i];
        if (configure_channel(chain, config, err))
            return err->status;
    }
    return BR_OK;
}
