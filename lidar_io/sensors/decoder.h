/* A sensor's packets to scans. The same decoder serves files and live sensors, and allocates
 * nothing once it is made. */
#ifndef BR_LIDAR_IO_DECODER_H
#define BR_LIDAR_IO_DECODER_H

#include "lidar_io/scan.h"
#include "transport/udp.h"

typedef struct {
    const char *name;
    const struct br_lidar_protocol *protocol;
    int variant; /* the protocol's own code for a model or packet format; 0 finds it out */
    int port;    /* the usual UDP port; 0 for a serial sensor */
    int baud;    /* 0 if it depends on the model */
} br_sensor;

/* In any letter case, with or without hyphens. The message lists the names. */
br_status br_sensor_find(const char *name, const br_sensor **out, br_error *err);

typedef struct {
    const char *sensor;
    const char *metadata;  /* Ouster: the sensor's JSON file */
    bool second_echo;      /* Ouster: the second return in place of the first */
    bool sensor_clock;     /* time scans by the sensor's stamps, not by when their packets came */
    const char *source;    /* the sensor's address; anything else takes the first sender */
    bool metadata_follows; /* Ouster: from the sensor, so `metadata` may be NULL */
    int port;              /* chooses among a capture's Velodynes; 0 or less if not stated */
    size_t fields;         /* floats in a point of a cloud with no header; 0 if not stated */
} br_decoder_config;

typedef struct br_decoder br_decoder;

br_status br_decoder_create(const br_decoder_config *config, br_scan_handler *handler, void *user,
                            br_decoder **out, br_error *err);
void br_decoder_destroy(br_decoder *decoder);

/* Takes one datagram, or any piece of a serial stream. The handler gets every turn that this ends,
 * full or not. Bad input is counted and skipped. */
void br_decoder_feed(br_decoder *decoder, const br_datagram *input);

/* The input has ended or was cut: hands over the turn in progress and starts afresh. */
void br_decoder_flush(br_decoder *decoder);

/* The model or packet format, as far as the packets have shown it. */
const br_sensor *br_decoder_sensor(const br_decoder *decoder);

/* The UDP port that the metadata names, or else the usual one. */
int br_decoder_port(const br_decoder *decoder);

/* The most points that a scan can have. */
size_t br_decoder_capacity(const br_decoder *decoder);

br_lidar_counts br_decoder_counts(const br_decoder *decoder);

/* Packets that were counted as lost, until their gap came again and proved to be the field of view.
 */
size_t br_decoder_excused(const br_decoder *decoder);

/* Why input was last skipped; empty if none was. */
#define BR_COMPLAINT_BYTES 400
const char *br_decoder_complaint(const br_decoder *decoder);

/* How surely a refused packet shows that the settings or the metadata are wrong. */
typedef enum {
    BR_MISFIT_NONE,   /* it is of another kind, such as an IMU's */
    BR_MISFIT_SENDER, /* it may be another sensor's */
    BR_MISFIT_CONTENT,
} br_misfit;

/* The most certain misfit since the last full scan. */
br_misfit br_decoder_misfit(const br_decoder *decoder);

#endif
