#include "transport/ftdi_search.h"

#include <stdio.h>
#include <string.h>

#include "base/numeric.h"

#define VENDOR 0x0403

typedef struct {
    struct libusb_device *device; /* the last adapter that matches */
    size_t count;                 /* that fit */
    char serials[160];            /* of all adapters, for a message */
} adapter_search;

/* libftdi's own search gives up at the first adapter that it may not open, or that has no serial
 * number. */
static void search_adapters(struct ftdi_context *context, const struct ftdi_device_list *list,
                            const char *wanted, adapter_search *found)
{
    for (; list; list = list->next) {
        char serial[64];
        if (ftdi_usb_get_strings(context, list->dev, NULL, 0, NULL, 0, serial, sizeof serial))
            snprintf(serial, sizeof serial, "(unreadable)");
        const size_t used = strlen(found->serials);
        snprintf(found->serials + used, sizeof found->serials - used, "%s%s", used ? ", " : "",
                 serial);
        if (!wanted || !strcmp(serial, wanted)) {
            found->device = list->dev;
            found->count++;
        }
    }
}

/* Boards such as FPGA kits have the same adapters for JTAG, so none is taken on a guess. */
static br_status open_found(struct ftdi_context *context, const adapter_search *found,
                            const char *serial, br_error *err)
{
    const char *name = serial ? serial : "adapter";
    if (!found->count)
        return br_fail(err, BR_DEVICE, "FTDI %s: not found%s%s; check the cable and the udev rules",
                       name, *found->serials ? " among " : "", found->serials);
    if (found->count > 1)
        return br_fail(err, BR_DEVICE,
                       "FTDI: there are several adapters (%s); name one by a serial "
                       "number of its own, as in ftdi:SERIAL",
                       found->serials);
    if (ftdi_usb_open_dev(context, found->device))
        return br_fail(err, BR_DEVICE,
                       "FTDI %s: %s; check the udev rules, and that the vendor's software has let "
                       "go of it",
                       name, ftdi_get_error_string(context));
    return BR_OK;
}

br_status br_ftdi_open(const char *serial, enum ftdi_interface interface, struct ftdi_context **out,
                       br_error *err)
{
    static const int products[] = {0x6011, 0x6010, 0x6014}; /* FT4232H, FT2232H, FT232H */
    struct ftdi_device_list *lists[BR_COUNT(products)] = {0};
    adapter_search found = {0};
    *out = ftdi_new();
    if (!*out)
        return br_fail(err, BR_DEVICE, "FTDI: USB is not available");
    ftdi_set_interface(*out, interface);
    for (size_t i = 0; i < BR_COUNT(products); i++)
        if (ftdi_usb_find_all(*out, &lists[i], VENDOR, products[i]) > 0)
            search_adapters(*out, lists[i], serial, &found);
    const br_status status = open_found(*out, &found, serial, err);
    for (size_t i = 0; i < BR_COUNT(products); i++)
        ftdi_list_free(&lists[i]);
    return status;
}
