#include <algorithm>
#include <functional>

#include <uhd/exception.hpp>
#include <uhd/types/ranges.hpp>
#include <uhd/types/sensors.hpp>
#include <uhd/usrp/dboard_eeprom.hpp>
#include <uhd/usrp/mboard_eeprom.hpp>
#include <uhd/usrp/subdev_spec.hpp>

#include "twin/uhd/shell.h"

namespace beamrig
{
namespace
{

using name_list = std::vector<std::string>;
using uhd::fs_path;
using uhd::property_tree;
using uhd::time_spec_t;
using uhd::usrp::subdev_spec_t;

void add_choice(property_tree &tree, const fs_path &path, const name_list &options)
{
    tree.create<name_list>(path / "options").set(options);
    tree.create<std::string>(path / "value")
        .set_coercer([options](const std::string &value) {
            if (std::find(options.begin(), options.end(), value) == options.end())
                throw uhd::value_error("the twin has no " + value);
            return value;
        })
        .set(options.front());
}

// A value out of range is clipped silently, as a USRP does.
void add_number(property_tree &tree, const fs_path &path, br_sim_range limits, double value)
{
    const uhd::meta_range_t range(limits.min, limits.max, limits.step);
    tree.create<uhd::meta_range_t>(path / "range").set(range);
    tree.create<double>(path / "value")
        .set_coercer([range](double wanted) { return range.clip(wanted, true); })
        .set(value);
}

void add_lock(property_tree &tree, const fs_path &path, const sim_ptr &sim)
{
    tree.create<uhd::sensor_value_t>(path).set_publisher([sim, name = path.leaf()] {
        return uhd::sensor_value_t(name, br_sim_locked(sim.get()), "locked", "unlocked");
    });
}

void add_reference_lock(property_tree &tree, const fs_path &board, const sim_ptr &sim)
{
    const auto *source = &tree.access<std::string>(board / "clock_source/value");
    tree.create<uhd::sensor_value_t>(board / "sensors/ref_locked").set_publisher([sim, source] {
        const bool idle = br_sim_describe(sim.get())->free_crystal && source->get() == "internal";
        return uhd::sensor_value_t("Ref", !idle && br_sim_locked(sim.get()), "locked", "unlocked");
    });
}

void add_time(property_tree &tree, const fs_path &path, const sim_ptr &sim)
{
    tree.create<time_spec_t>(path / "now")
        .set_publisher([sim] { return to_time(sim.get(), br_sim_time(sim.get())); })
        .add_coerced_subscriber(
            [sim](const time_spec_t &t) { br_sim_set_time(sim.get(), to_ticks(sim.get(), t)); });
    tree.create<time_spec_t>(path / "pps")
        .set_publisher([sim] { return to_time(sim.get(), br_sim_time_at_pps(sim.get())); })
        .add_coerced_subscriber([sim](const time_spec_t &t) {
            br_sim_set_time_at_pps(sim.get(), to_ticks(sim.get(), t));
        });
    // Time 0 is how UHD clears the command time.
    tree.create<time_spec_t>(path / "cmd").add_coerced_subscriber([sim](const time_spec_t &t) {
        br_sim_set_command_time(sim.get(), t == 0.0 ? BR_SIM_AT_ONCE : to_ticks(sim.get(), t));
    });
}

using gpio_writer = std::function<void(br_sim_gpio, uint32_t)>;

// multi_usrp keeps these two registers as a word for each pin.
void add_modes(property_tree &tree, const fs_path &path, const gpio_writer &write, br_sim_gpio name,
               const std::string &first, const std::string &set)
{
    tree.create<name_list>(path)
        .set(name_list(32, first))
        .add_coerced_subscriber([=](const name_list &modes) {
            uint32_t value = 0;
            for (size_t pin = 0; pin < modes.size() && pin < 32; pin++)
                value |= static_cast<uint32_t>(modes[pin] == set) << pin;
            write(name, value);
        });
}

// On an RFNoC device the pins take the command time of their radio's channel 0, and multi_usrp
// gives that time only to the channels in its two subdevice lists.
gpio_writer make_writer(property_tree &tree, const fs_path &board, const sim_ptr &sim,
                        const std::string &radio)
{
    const auto *rx = &tree.access<subdev_spec_t>(board / "rx_subdev_spec");
    const auto *tx = &tree.access<subdev_spec_t>(board / "tx_subdev_spec");
    return [=](br_sim_gpio name, uint32_t value) {
        bool timed = radio.empty();
        for (const subdev_spec_t &list : {rx->get(), tx->get()})
            for (const auto &channel : list)
                timed |= channel.db_name == radio && channel.sd_name == "0";
        br_sim_write_gpio(sim.get(), name, value, timed);
    };
}

void add_pins(property_tree &tree, const fs_path &board, const sim_ptr &sim,
              const std::string &radio)
{
    const fs_path bank = board / "gpio" / (br_sim_describe(sim.get())->bank + radio);
    const gpio_writer write = make_writer(tree, board, sim, radio);
    add_modes(tree, bank / "DDR", write, BR_SIM_DDR, "INPUT", "OUTPUT");
    // Pins start in ATR mode. UHD has the words the wrong way round, and stores that as "GPIO".
    add_modes(tree, bank / "CTRL", write, BR_SIM_CTRL, "GPIO", "GPIO");
    const std::pair<const char *, br_sim_gpio> levels[] = {
        {"OUT", BR_SIM_OUT},       {"ATR_0X", BR_SIM_ATR_IDLE}, {"ATR_RX", BR_SIM_ATR_RX},
        {"ATR_TX", BR_SIM_ATR_TX}, {"ATR_XX", BR_SIM_ATR_BOTH},
    };
    for (const auto &level : levels)
        tree.create<uint32_t>(bank / level.first)
            .set(0)
            .add_coerced_subscriber(
                [write, name = level.second](uint32_t value) { write(name, value); });
    tree.create<uint32_t>(bank / "READBACK").set_publisher([sim] {
        return br_sim_read_pins(sim.get());
    });
}

// The gain starts where the lab has it: opening one end's device must not change the other's.
void add_gain(property_tree &tree, const fs_path &gains, const sim_ptr &sim, bool receiver)
{
    const br_sim_range range = br_sim_describe(sim.get())->gain[receiver];
    tree.create<int>(gains);
    if (range.max == range.min)
        return;
    add_number(tree, gains / "PGA0", range, receiver ? (range.min + range.max) / 2 : range.min);
    tree.access<double>(gains / "PGA0/value").add_coerced_subscriber([sim, receiver](double db) {
        br_sim_set_gain(sim.get(), receiver, db);
    });
}

// It has the connectors' names of all the models, so that any rig's settings open it.
void add_front_end(property_tree &tree, const fs_path &path, const sim_ptr &sim, bool receiver)
{
    const br_sim_info *info = br_sim_describe(sim.get());
    tree.create<std::string>(path / "name").set(receiver ? "twin RX" : "twin TX");
    tree.create<std::string>(path / "connection").set("IQ");
    tree.create<bool>(path / "use_lo_offset").set(false);
    add_number(tree, path / "freq", info->frequency, 1e9);
    add_number(tree, path / "bandwidth", info->rate, info->rate.max);
    add_choice(tree, path / "antenna",
               receiver ? name_list{"RX2", "TX/RX", "RX1", "TX/RX0", "AB", "BA"}
                        : name_list{"TX/RX", "TX/RX0", "AB", "BA"});
    add_gain(tree, path / "gains", sim, receiver);
    add_lock(tree, path / "sensors/lo_locked", sim);
    if (receiver)
        tree.create<bool>(path / "gain/agc/enable").set(false);
    if (receiver && info->tracks_iq)
        tree.create<bool>(path / "iq_balance/enable")
            .add_coerced_subscriber([sim](bool on) { br_sim_track_iq(sim.get(), on); })
            .set(true);
}

// All front ends share one gain, and the transmitters share one cable.
void add_front_ends(property_tree &tree, const fs_path &board, const sim_ptr &sim, bool receiver)
{
    const br_sim_info *info = br_sim_describe(sim.get());
    const std::string side = receiver ? "rx" : "tx";
    const subdev_spec_t list(info->rfnoc           ? "A:0 A:1 B:0 B:1"
                             : *info->model == 'B' ? "A:A A:B"
                                                   : "A:0");
    tree.create<subdev_spec_t>(board / (side + "_subdev_spec")).set(list);
    tree.create<std::vector<size_t>>(board / (side + "_chan_dsp_mapping"))
        .set(std::vector<size_t>(list.size()));
    for (const auto &channel : list) {
        const fs_path slot = board / "dboards" / channel.db_name;
        const fs_path codec = board / (side + "_codecs") / channel.db_name;
        add_front_end(tree, slot / (side + "_frontends") / channel.sd_name, sim, receiver);
        if (tree.exists(codec))
            continue;
        tree.create<std::string>(codec / "name").set("twin");
        tree.create<int>(codec / "gains");
        tree.create<uhd::usrp::dboard_eeprom_t>(slot / (side + "_eeprom")).set({});
    }
}

void add_chain(property_tree &tree, const fs_path &board, const sim_ptr &sim, bool receiver)
{
    const br_sim_info *info = br_sim_describe(sim.get());
    const fs_path dsp = board / (receiver ? "rx_dsps/0" : "tx_dsps/0");
    add_front_ends(tree, board, sim, receiver);
    add_number(tree, dsp / "freq", {-info->rate.max / 2, info->rate.max / 2, 0}, 0);
    tree.create<uhd::meta_range_t>(dsp / "rate/range").set({info->rate.min, info->rate.max});
    tree.create<double>(dsp / "rate/value")
        .set_publisher([sim] { return br_sim_rate(sim.get()); })
        .add_coerced_subscriber([sim](double rate) { br_sim_set_rate(sim.get(), rate); });
    if (receiver)
        tree.create<uhd::stream_cmd_t>(dsp / "stream_cmd")
            .add_coerced_subscriber([sim](const uhd::stream_cmd_t &command) {
                issue_stream_command(sim.get(), command);
            });
}

} // namespace

void plant_tree(property_tree &tree, const sim_ptr &sim, const std::string &serial)
{
    const br_sim_info *info = br_sim_describe(sim.get());
    const fs_path board = "/mboards/0";
    uhd::usrp::mboard_eeprom_t eeprom;
    eeprom["serial"] = serial;
    tree.create<std::string>("/name").set("beamrig twin");
    tree.create<std::string>(board / "name").set(info->model);
    tree.create<uhd::usrp::mboard_eeprom_t>(board / "eeprom").set(eeprom);
    tree.create<double>(board / "tick_rate")
        .set_publisher([sim] { return br_sim_master_clock(sim.get()); })
        .add_coerced_subscriber([sim](double clock) { br_sim_set_master_clock(sim.get(), clock); });
    add_time(tree, board / "time", sim);
    add_choice(tree, board / "clock_source", {"internal", "external", "gpsdo"});
    add_choice(tree, board / "time_source", {"internal", "external", "gpsdo", "none"});
    add_reference_lock(tree, board, sim);
    tree.create<uhd::sensor_value_t>(board / "sensors/gps_locked")
        .set({"GPS lock status", br_sim_has_gps_fix(sim.get()), "locked", "unlocked"});
    tree.create<uhd::sensor_value_t>(board / "sensors/virtual_time")
        .set({"virtual_time", info->virtual_time, "virtual", "host"});
    tree.create<uhd::sensor_value_t>(board / "sensors/command_arrival").set_publisher([sim] {
        const double seconds = to_time(sim.get(), br_sim_arrival(sim.get())).get_real_secs();
        return uhd::sensor_value_t("command_arrival", seconds, "s", "%.9f");
    });
    add_chain(tree, board, sim, false);
    add_chain(tree, board, sim, true);
    for (const std::string &radio : info->rfnoc ? name_list{"A", "B"} : name_list{""})
        add_pins(tree, board, sim, radio);
}

} // namespace beamrig
