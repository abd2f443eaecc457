/* Lines of text to poses: NMEA sentences, or "x y z heading_deg [time_s]" with spaces or commas. */
#ifndef BR_LIDAR_IO_POSE_READER_H
#define BR_LIDAR_IO_POSE_READER_H

#include "lidar_io/position/nmea.h"
#include "lidar_io/position/track.h"
#include "transport/udp.h"

typedef enum {
    BR_TIME_ON_ARRIVAL,
    BR_TIME_STATED,   /* a time of day lies within half a day of the arrival */
    BR_TIME_AND_DATE, /* as in a log: fixes are skipped until `dated_ns` is known */
} br_pose_timing;

/* Set the first four, and leave the rest zero. */
typedef struct {
    br_track *track;
    br_datum datum;
    br_pose_timing timing;
    double heading; /* rad; used until the receiver gives one. May be NaN */

    size_t poses, damaged;
    size_t lost, late, undated; /* sentences with no fix, a little out of order, or with no date */
    const char *complaint;      /* why a line last gave no pose, or NULL */

    enum { BR_HEADING_GIVEN, BR_HEADING_COMPASS, BR_HEADING_COURSE } heading_source;
    int64_t heading_ns;    /* when that last confirmed the heading */
    bool heading_undated;  /* a log's compass sentence has no time until the next fix */
    int64_t dated_ns;      /* the last time whose date is known */
    double days_behind;    /* of an old receiver's dates, after GPS's week number rolled over */
    bool has_gga, has_rmc; /* which make GLL, GNS and VTG needless */
    double epoch;          /* the time of day of the last fix */
    bool has_relayed;      /* a Velodyne has passed on a fix */
    double too_old;        /* the time of day of the first, if it may be old; else NaN */
    size_t length;
    char line[BR_MAX_SENTENCE];
} br_pose_reader;

/* Any piece of a stream. */
void br_pose_reader_feed(br_pose_reader *self, const br_datagram *input);

/* Whole lines, or a Velodyne's position packet. */
void br_pose_reader_datagram(br_pose_reader *self, const br_datagram *input);

#endif
