/* What the readers of the two formats of NIST's Q-D ray traces share. */
#ifndef BR_CHANNEL_DATASETS_QD_H
#define BR_CHANNEL_DATASETS_QD_H

#include "channel/readers.h"

/* The numbers of one ray, in the order of the text format's rows: s, dB, rad, and then degrees. */
enum {
    BR_QD_DELAY,
    BR_QD_GAIN,
    BR_QD_PHASE,
    BR_QD_DEPARTURE_ZENITH,
    BR_QD_DEPARTURE_AZIMUTH,
    BR_QD_ARRIVAL_ZENITH,
    BR_QD_ARRIVAL_AZIMUTH,
    BR_QD_FIELDS
};

#define BR_QD_MAX_RAYS 100000 /* of one step in a file */

typedef struct {
    br_source *source;
    size_t nodes[BR_ENDS];
    size_t pair;                  /* of the two nodes' arrays */
    size_t divisions;             /* the steps that the configuration states; 0 if it does not */
    double yaw;                   /* rad, of the user's array */
    bool has_phase;               /* the phases include the propagation */
    br_cd likeness[2];            /* of those phases to falling, and to growing, with the delay */
    double (*rays)[BR_QD_FIELDS]; /* [BR_QD_MAX_RAYS], for the step being read */
    br_traced_ray *traced;        /* as many */
} br_qd;

/* Stores the first `count` of `rays` as the next step. */
br_status br_qd_add_step(br_qd *self, size_t count, br_error *err);

/* Both take the file's text. Their messages do not name the file. */
br_status br_qd_parse_json(br_qd *self, const char *text, br_error *err);
br_status br_qd_parse_text(br_qd *self, const char *text, br_error *err);

#endif
