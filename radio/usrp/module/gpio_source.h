/* Which part of a USRP drives its front-panel pins. An X4x0 starts with none of them on a radio,
 * and UHD's C interface cannot change that. */
#ifndef BR_RADIO_USRP_GPIO_SOURCE_H
#define BR_RADIO_USRP_GPIO_SOURCE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "base/error.h"

typedef struct br_gpio_source br_gpio_source;

/* Call straight after opening the USRP with the same `args`. `*out` is NULL if the device has no
 * choice of sources. */
br_status br_gpio_source_create(const char *args, const char *source, br_gpio_source **out,
                                br_error *err);
void br_gpio_source_destroy(br_gpio_source *self);

/* Gives these pins to the source. They count on through the device's ports. */
br_status br_gpio_source_route(br_gpio_source *self, uint32_t pins, br_error *err);

#ifdef __cplusplus
}
#endif

#endif
