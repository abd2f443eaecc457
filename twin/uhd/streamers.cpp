#include <algorithm>
#include <cmath>

#include <uhd/exception.hpp>
#include <uhd/version.hpp>

#include "twin/uhd/shell.h"

namespace beamrig
{
namespace
{

constexpr float full_scale = 32767;

// True for 16-bit integers, false for floats.
bool wants_integers(const uhd::stream_args_t &args)
{
    if (args.cpu_format != "fc32" && args.cpu_format != "sc16")
        throw uhd::value_error("the twin streams fc32 or sc16");
    return args.cpu_format == "sc16";
}

std::vector<size_t> claim(br_sim *sim, bool receiver, const uhd::stream_args_t &args)
{
    std::vector<size_t> channels = args.channels.empty() ? std::vector<size_t>{0} : args.channels;
    if (*std::max_element(channels.begin(), channels.end()) >= BR_SIM_CHANNELS)
        throw uhd::index_error("the twin has no such channel");
    if (const char *refusal = br_sim_claim(sim, receiver, channels.size()))
        throw uhd::runtime_error(refusal);
    return channels;
}

class receiver final : public uhd::rx_streamer
{
  public:
    receiver(sim_ptr owner, const uhd::stream_args_t &args)
        : sim(std::move(owner)), integers(wants_integers(args)),
          channels(claim(sim.get(), true, args))
    {
    }
    ~receiver() override
    {
        br_sim_stop(sim.get());
        br_sim_claim(sim.get(), true, 0);
    }

    size_t get_num_channels() const override
    {
        return channels.size();
    }
    size_t get_max_num_samps() const override
    {
        return BR_SIM_PACKET;
    }

    void issue_stream_cmd(const uhd::stream_cmd_t &command) override
    {
        issue_stream_command(sim.get(), command);
    }

    size_t recv(const buffs_type &buffers, size_t capacity, uhd::rx_metadata_t &metadata,
                double timeout, bool one_packet) override
    {
        capacity = one_packet ? std::min(capacity, get_max_num_samps()) : capacity;
        floats.resize(integers ? 2 * capacity * channels.size() : 0);
        float *samples[BR_SIM_CHANNELS] = {};
        for (size_t i = 0; i < channels.size(); i++)
            samples[channels[i]] =
                integers ? floats.data() + 2 * capacity * i : static_cast<float *>(buffers[i]);
        const br_sim_packet packet = br_sim_receive(sim.get(), samples, capacity, timeout);
        for (size_t i = 0; integers && i < channels.size(); i++)
            std::transform(samples[channels[i]], samples[channels[i]] + 2 * packet.count,
                           static_cast<int16_t *>(buffers[i]), [](float value) {
                               return static_cast<int16_t>(
                                   std::lrint(full_scale * std::clamp(value, -1.f, 1.f)));
                           });
        metadata.reset();
        metadata.error_code = static_cast<uhd::rx_metadata_t::error_code_t>(packet.outcome);
        metadata.has_time_spec = packet.outcome != BR_SIM_TIMEOUT;
        metadata.time_spec = to_time(sim.get(), packet.time);
        metadata.end_of_burst = packet.last;
        return packet.count;
    }

#if UHD_VERSION >= 4080000
    void post_input_action(const std::shared_ptr<uhd::rfnoc::action_info> &, size_t) override
    {
    }
#endif

  private:
    sim_ptr sim;
    bool integers;
    std::vector<size_t> channels;
    std::vector<float> floats;
};

// Only the first channel of its list has a cable.
class transmitter final : public uhd::tx_streamer
{
  public:
    transmitter(sim_ptr owner, const uhd::stream_args_t &args)
        : sim(std::move(owner)), integers(wants_integers(args)),
          channels(claim(sim.get(), false, args).size())
    {
    }
    ~transmitter() override
    {
        br_sim_claim(sim.get(), false, 0);
    }

    size_t get_num_channels() const override
    {
        return channels;
    }
    size_t get_max_num_samps() const override
    {
        return BR_SIM_PACKET;
    }

    size_t send(const buffs_type &buffers, size_t count, const uhd::tx_metadata_t &metadata,
                double timeout) override
    {
        floats.resize(integers ? 2 * count : 0);
        for (size_t i = 0; i < floats.size(); i++)
            floats[i] = static_cast<const int16_t *>(buffers[0])[i] / full_scale;
        // A start of burst with no samples sets the time of the next samples.
        if (metadata.has_time_spec)
            time = to_ticks(sim.get(), metadata.time_spec);
        const size_t sent = br_sim_send(
            sim.get(), time, integers ? floats.data() : static_cast<const float *>(buffers[0]),
            count, metadata.end_of_burst, timeout);
        if (count || metadata.end_of_burst)
            time = BR_SIM_AT_ONCE;
        return sent;
    }

    bool recv_async_msg(uhd::async_metadata_t &metadata, double timeout) override
    {
        return next_event(sim.get(), metadata, timeout);
    }

#if UHD_VERSION >= 4080000
    void post_output_action(const std::shared_ptr<uhd::rfnoc::action_info> &, size_t) override
    {
    }
#endif

  private:
    sim_ptr sim;
    bool integers;
    size_t channels;
    std::vector<float> floats;
    int64_t time = BR_SIM_AT_ONCE;
};

} // namespace

uhd::rx_streamer::sptr make_receiver(const sim_ptr &sim, const uhd::stream_args_t &args)
{
    return std::make_shared<receiver>(sim, args);
}

uhd::tx_streamer::sptr make_transmitter(const sim_ptr &sim, const uhd::stream_args_t &args)
{
    return std::make_shared<transmitter>(sim, args);
}

void issue_stream_command(br_sim *sim, const uhd::stream_cmd_t &command)
{
    const bool continuous = command.stream_mode == uhd::stream_cmd_t::STREAM_MODE_START_CONTINUOUS;
    const int64_t time = command.stream_now ? BR_SIM_AT_ONCE : to_ticks(sim, command.time_spec);
    if (command.stream_mode == uhd::stream_cmd_t::STREAM_MODE_STOP_CONTINUOUS)
        br_sim_stop(sim);
    else if ((continuous || command.num_samps) &&
             !br_sim_listen(sim, time, continuous ? 0 : command.num_samps))
        throw uhd::op_timeout("the queue of stream commands is full");
}

bool next_event(br_sim *sim, uhd::async_metadata_t &metadata, double timeout)
{
    br_sim_event event;
    if (!br_sim_next_event(sim, &event, timeout))
        return false;
    metadata.channel = 0;
    metadata.has_time_spec = true;
    metadata.time_spec = to_time(sim, event.time);
    metadata.event_code = static_cast<uhd::async_metadata_t::event_code_t>(event.code);
    return true;
}

} // namespace beamrig
