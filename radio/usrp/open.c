#include "radio/usrp/open.h"

#include "radio/module.h"

const br_usrp_config br_usrp_defaults = {
    .carrier = NAN,
    .intermediate = NAN,
    .max_tx_gain = NAN,
    .lock_interval = 0.05,
    .timeout = 3,
};

/* If the address does not name the model, a missing voltage is refused on opening instead. */
static br_status check_voltage(const br_usrp_config *config, br_end end, br_faulty_key *key,
                               br_error *err)
{
    const double volts = br_usrp_gpio_voltage(config, end);
    if (br_usrp_is_shared(config) && volts != br_usrp_gpio_voltage(config, BR_RX))
        return br_fail_key(
            key, "gpio_voltage", err, BR_INPUT,
            "one USRP serves both ends, so state one voltage, as radio.gpio_voltage");
    if (volts == 0)
        return config->chains[end].uses_pins && strstr(br_usrp_args(config, end), "type=x4")
                   ? br_usrp_ask_for_voltage(key, err)
                   : BR_OK;
    if (!(fabs(volts - 1.8) < 1e-6 || fabs(volts - 2.5) < 1e-6 || fabs(volts - 3.3) < 1e-6))
        return br_fail_key(key, "gpio_voltage", err, BR_INPUT,
                           "it is %g V, but must be 1.8, 2.5 or 3.3", volts);
    return BR_OK;
}

static br_status check_channels(const br_usrp_chain_config *chain, br_end end, br_faulty_key *key,
                                br_error *err)
{
    const br_sizes list = chain->channels;
    if (list.count && chain->channel)
        return br_fail_key(key, "channels", err, BR_INPUT, "give this or `channel`, not both");
    if (list.count > (end == BR_RX ? BR_MAX_CHAINS : 1))
        return br_fail_key(key, "channels", err, BR_INPUT,
                           "a receiver may have up to %d chains, and a transmitter one",
                           BR_MAX_CHAINS);
    for (size_t i = 0; i < list.count; i++)
        for (size_t before = 0; before < i; before++)
            if (list.items[i] == list.items[before])
                return br_fail_key(key, "channels", err, BR_INPUT, "channel %zu comes twice",
                                   list.items[i]);
    return BR_OK;
}

br_status br_usrp_check(const br_usrp_config *config, br_faulty_key *key, br_error *err)
{
    const br_usrp_chain_config *tx = &config->chains[BR_TX], *rx = &config->chains[BR_RX];
    if (!(config->carrier > 0))
        return br_fail_key(key, "carrier", err, BR_INPUT,
                           "a run on a USRP needs the frequency on the air, such as 60.48 GHz");
    if (!tx->unused && !isfinite(config->max_tx_gain))
        return br_fail_key(key, "max_tx_gain", err, BR_INPUT,
                           "a run on a USRP needs a limit in dB that suits the array's "
                           "input and your licence");
    if (tx->unused && rx->unused)
        return br_fail_key(key, "args", err, BR_INPUT, "neither chain is in use");
    for (br_end end = 0; end < BR_ENDS; end++)
        if (check_channels(&config->chains[end], end, key, err))
            return br_usrp_blame_chain(key, end, err);
    /* With no address UHD takes the first USRP that answers, which may be someone else's. */
    for (br_end end = 0; end < BR_ENDS; end++)
        if (!config->chains[end].unused && !*br_usrp_args(config, end))
            return br_fail_key(key, "args", err, BR_INPUT,
                               "name each USRP, such as addr=192.168.40.2 or serial=3100001");
    for (br_end end = 0; end < BR_ENDS; end++)
        if (!config->chains[end].unused && check_voltage(config, end, key, err))
            return config->chains[end].args || config->chains[end].gpio_voltage != 0
                       ? br_usrp_blame_chain(key, end, err)
                       : err->status;
    return BR_OK;
}

br_status br_usrp_open(const br_usrp_config *config, br_radio **out, br_faulty_key *key,
                       br_error *err)
{
    const void *opener;
    if (br_usrp_check(config, key, err) || br_module_find("usrp", "br_usrp_module", &opener, err))
        return err->status;
    return (*(br_usrp_opener *const *)opener)(config, out, key, err);
}
