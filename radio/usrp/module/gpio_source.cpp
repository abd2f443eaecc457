#include "radio/usrp/module/gpio_source.h"

#include <uhd/exception.hpp>
#include <uhd/usrp/multi_usrp.hpp>

// UHD hands out one device for one address, so this is a second view of the open USRP.
struct br_gpio_source {
    uhd::usrp::multi_usrp::sptr usrp;
    std::vector<std::string> ports;
    std::string source;
};

br_status br_gpio_source_create(const char *args, const char *source, br_gpio_source **out,
                                br_error *err)
{
    *out = nullptr;
    try {
        const auto usrp = uhd::usrp::multi_usrp::make(uhd::device_addr_t(args));
        *out = new br_gpio_source{usrp, usrp->get_gpio_src_banks(0), source};
    } catch (const uhd::not_implemented_error &) {
        return BR_OK;
    } catch (const std::exception &failure) {
        return br_fail(err, BR_DEVICE, "%s", failure.what());
    }
    return BR_OK;
}

void br_gpio_source_destroy(br_gpio_source *self)
{
    delete self;
}

br_status br_gpio_source_route(br_gpio_source *self, uint32_t pins, br_error *err)
{
    try {
        for (const auto &port : self->ports) {
            auto sources = self->usrp->get_gpio_src(port, 0);
            for (auto &source : sources) {
                if (pins & 1)
                    source = self->source;
                pins >>= 1;
            }
            self->usrp->set_gpio_src(port, sources, 0);
            if (self->usrp->get_gpio_src(port, 0) != sources)
                return br_fail(err, BR_DEVICE, "gpio_source: %s did not take %s", port.c_str(),
                               self->source.c_str());
        }
    } catch (const std::exception &failure) {
        return br_fail(err, BR_DEVICE, "gpio_source: %s", failure.what());
    }
    return BR_OK;
}
