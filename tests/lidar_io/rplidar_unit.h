/* An RPLIDAR in a room: its streams in every format, and the device on a pseudo-terminal. */
#ifndef BR_TESTS_LIDAR_IO_RPLIDAR_UNIT_H
#define BR_TESTS_LIDAR_IO_RPLIDAR_UNIT_H

#include <pthread.h>
#include <stdatomic.h>

#include "lidar_io/scan.h"
#include "transport/stream.h"

typedef struct {
    const char *sensor;
    uint8_t type;
    size_t bytes, per_turn; /* of a packet; packets */
} rplidar_format;

enum { STANDARD, EXPRESS, DENSE, ULTRA_DENSE, RPLIDAR_FORMATS };
extern const rplidar_format rplidar_formats[RPLIDAR_FORMATS];

/* Writes packets from half a turn in, with no descriptor. Returns the bytes. */
size_t rplidar_stream(const rplidar_format *format, size_t packets, uint8_t *out);
size_t rplidar_descriptor(const rplidar_format *format, uint8_t *out);

/* The room is round, and off to the sensor's left, so a mirrored scan fails. */
void check_room(const br_point *points, size_t count);

/* Set the first three. The device starts out streaming, as after an unclean exit. */
typedef struct {
    uint8_t model, health;
    uint16_t firmware;

    br_stream *pty;
    pthread_t thread;
    atomic_bool ending;
    atomic_uint motor_command, motor_value; /* the last that the model obeys */
    const rplidar_format *_Atomic streaming;
} rplidar_unit;

void rplidar_plug(rplidar_unit *unit, const char *link);
void rplidar_unplug(rplidar_unit *unit, const char *link);

#endif
