/* Gives a driver bytes as the whole of what its device says. */
#ifndef BR_TESTS_FUZZ_DEVICES_H
#define BR_TESTS_FUZZ_DEVICES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Marks a stand-in for a function that CMakeLists.txt has the linker wrap. */
#define REPLACES(name) __asm__("__wrap_" #name)

/* The device is "line", "ris", "rplidar", or the other host: "transmitter" or "receiver". A host's
 * bytes are messages, each after its length in one byte, which counts pairs of bytes. True if the
 * driver got through a short session. */
bool hear_device(const char *device, const uint8_t *data, size_t size);

#endif
