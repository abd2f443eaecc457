/* Finding drivers by the names that settings use. */
#ifndef BR_RADIO_DRIVERS_H
#define BR_RADIO_DRIVERS_H

#include "radio/array/driver.h"
#include "radio/driver.h"

/* Each list ends with NULL. The first radio is "twin", which needs no driver. */
extern const char *const br_radio_driver_names[], *const br_array_driver_names[];

/* NULL for an unknown name, and for NULL. */
const br_radio_driver *br_radio_driver_named(const char *name);
const br_array_class *br_array_class_named(const char *name);

/* The keys under `radio.` that every driver has. */
extern const br_section br_radio_section;

/* The keys of all drivers, to mount beside br_radio_section and br_array_section. */
extern const br_section br_radio_driver_keys, br_array_driver_keys;

extern const br_radio_driver br_no_radio_driver;

#endif
