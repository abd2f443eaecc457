/* NMEA 0183 sentences, and places on the Earth in site coordinates. */
#ifndef BR_LIDAR_IO_NMEA_H
#define BR_LIDAR_IO_NMEA_H

#include <stdbool.h>
#include <stdint.h>

#define BR_MAX_SENTENCE 256 /* bytes, with the NUL */

typedef enum {
    BR_NMEA_DAMAGED,
    BR_NMEA_OTHER,
    BR_NMEA_GGA,
    BR_NMEA_RMC,
    BR_NMEA_PLACE, /* GLL or GNS */
    BR_NMEA_HEADING,
    BR_NMEA_COURSE, /* VTG */
    BR_NMEA_DATE,   /* ZDA */
} br_nmea_kind;

/* What the sentence does not give is NaN. */
typedef struct {
    br_nmea_kind kind;
    bool fix;                   /* measured; a receiver without one may still send coordinates */
    double time_of_day;         /* s, UTC */
    double day;                 /* since 1970 */
    double latitude, longitude; /* rad; north and east are positive */
    double altitude;            /* m above sea level */
    double speed;               /* m/s */
    double bearing; /* rad clockwise from true north: a course, or HDT's or THS's heading */
} br_nmea;

/* Whether text starts as a sentence does, which a `$` in a binary message seldom does. */
bool br_nmea_starts(const char *text);

/* One sentence of any talker, from its `$` to its checksum. */
br_nmea br_nmea_parse(const char *sentence);

/* Where the site's coordinates lie on the Earth. */
typedef struct {
    double latitude, longitude; /* rad, of x = y = 0; NaN if not stated */
    double bearing;             /* rad clockwise from north, of the x axis */
} br_datum;

/* Takes the WGS 84 ellipsoid as flat around the datum, which suits a site of a kilometre or two. */
void br_datum_locate(const br_datum *datum, double latitude, double longitude, double *x,
                     double *y);

#endif
