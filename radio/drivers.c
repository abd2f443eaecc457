/* The one list of drivers. A line gives the value of the `driver` key, and the object that the
 * driver's file defines. */
#include "radio/drivers.h"

#include <string.h>

// clang-format off
#define RADIOS(DRIVER) \
    DRIVER("usrp", br_usrp_driver) \
    DRIVER("none", br_no_radio_driver)

#define ARRAYS(DRIVER) \
    DRIVER("eder60", br_eder60_class) \
    DRIVER("eder28", br_eder28_class) \
    DRIVER("adar1000", br_adar1000_class) \
    DRIVER("adar1000-iio", br_adar1000_iio_class) \
    DRIVER("bbox", br_bbox_class) \
    DRIVER("gpio", br_gpio_index_class) \
    DRIVER("line", br_line_class) \
    DRIVER("ris", br_ris_class)
// clang-format on

#define DECLARE_RADIO(name, object) extern const br_radio_driver object;
#define DECLARE_ARRAY(name, object) extern const br_array_class object;
#define NAME(name, object) name,
#define ADDRESS(name, object) &(object),

RADIOS(DECLARE_RADIO)
ARRAYS(DECLARE_ARRAY)

const char *const br_radio_driver_names[] = {"twin", RADIOS(NAME) NULL};
const char *const br_array_driver_names[] = {ARRAYS(NAME) NULL};
static const br_radio_driver *const radios[] = {NULL, RADIOS(ADDRESS) NULL};
static const br_array_class *const arrays[] = {ARRAYS(ADDRESS) NULL};

#define S br_radio_config

static const br_field fields[] = {
    {"driver", BR_TEXT(S, name), "twin",
     "the emulated lab, real devices, or none to steer arrays alone",
     .choices = br_radio_driver_names},
    {"rehearse", BR_BOOL(S, rehearse), "false",
     "runs the rig's real drivers on the twin, and touches no device"},
    {"carrier", BR_NUMBER(S, carrier), NULL, "frequency on the air; needed with a USRP",
     .unit = "Hz", .low = 1e6, .high = 1e12},
    {"intermediate", BR_NUMBER(S, intermediate), NULL,
     "frequency at the USRP's connectors, behind a mixer; 0 is baseband", .unit = "Hz",
     .high = 1e11},
};
const br_section br_radio_section = BR_SECTION(S, fields);

/* The index of the name, or else of the NULL that ends the list. */
static size_t find(const char *const *names, const char *name)
{
    size_t index = 0;
    while (names[index] && !(name && !strcmp(names[index], name)))
        index++;
    return index;
}

const br_radio_driver *br_radio_driver_named(const char *name)
{
    return radios[find(br_radio_driver_names, name)];
}

const br_array_class *br_array_class_named(const char *name)
{
    return arrays[find(br_array_driver_names, name)];
}

static const br_section no_keys;

static const br_section *radio_keys(size_t index)
{
    if (!br_radio_driver_names[index])
        return NULL;
    return radios[index] ? &radios[index]->keys : &no_keys;
}

static const br_section *array_keys(size_t index)
{
    return arrays[index] ? &arrays[index]->keys : NULL;
}

const br_section br_radio_driver_keys = {.part = radio_keys};
const br_section br_array_driver_keys = {.part = array_keys};
