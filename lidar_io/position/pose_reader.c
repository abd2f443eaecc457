#include "lidar_io/position/pose_reader.h"

#include <string.h>

#include "base/clock.h"
#include "base/numeric.h"
#include "formats/number.h"
#include "lidar_io/bytes.h"

#define DAY_NS (86400 * BR_NS_PER_S)
#define SLOWEST_FOR_COURSE 0.5 /* m/s; below it, a receiver's course is noise */

enum { VELODYNE_PACKET_BYTES = 512, VELODYNE_SENTENCE_AT = 0xCE, VELODYNE_SENTENCE_BYTES = 128 };

static void add_fix(br_pose_reader *self, const br_nmea *fix, int64_t arrival_ns)
{
    const int64_t of_day_ns = llround(fix->time_of_day * 1e9);
    if (isfinite(fix->day))
        self->dated_ns = (int64_t)fix->day * DAY_NS + of_day_ns;
    if (self->timing == BR_TIME_AND_DATE && !self->dated_ns) {
        self->complaint = "no RMC sentence gives the date";
        return;
    }
    if (!self->has_compass && fix->speed >= SLOWEST_FOR_COURSE && isfinite(fix->bearing))
        self->heading = self->datum.bearing - fix->bearing;

    const int64_t near_ns = self->timing == BR_TIME_AND_DATE ? self->dated_ns : arrival_ns;
    br_pose pose = {arrival_ns, .heading = self->heading};
    if (self->timing != BR_TIME_ON_ARRIVAL)
        pose.time_ns = near_ns + br_wrap_signed(of_day_ns - near_ns, DAY_NS);
    /* One fix comes in several sentences, and a Velodyne repeats the last for ever. */
    if (self->track->added && fix->time_of_day == self->epoch)
        pose.time_ns = br_track_last(self->track)->time_ns;
    else
        self->poses++;
    self->epoch = fix->time_of_day;
    br_datum_locate(&self->datum, fix->latitude, fix->longitude, &pose.x, &pose.y);
    br_track_add(self->track, pose);
}

static void read_sentence(br_pose_reader *self, const char *sentence, int64_t arrival_ns)
{
    const br_nmea parsed = br_nmea_parse(sentence);
    if (parsed.kind == BR_NMEA_DAMAGED) {
        self->damaged++;
        self->complaint = "NMEA sentences fail their checksum";
    } else if (parsed.kind == BR_NMEA_HDT && isfinite(parsed.bearing)) {
        self->has_compass = true;
        self->heading = self->datum.bearing - parsed.bearing;
    } else if (parsed.fix && isnan(self->datum.latitude + self->datum.longitude)) {
        self->complaint = "NMEA needs site.latitude and site.longitude";
    } else if (parsed.fix) {
        add_fix(self, &parsed, arrival_ns);
    } else if (parsed.kind == BR_NMEA_GGA || parsed.kind == BR_NMEA_RMC) {
        self->complaint = "the receiver has no fix";
    }
}

static void read_numbers(br_pose_reader *self, char *line, int64_t arrival_ns)
{
    double value[5];
    size_t count = 0;
    br_error ignored;
    char *word = strtok_r(line, " ,\t", &line);
    for (; word && count < 5 && !br_quantity_parse(word, NULL, &value[count], &ignored) &&
           fabs(value[count]) < 4e9;
         count++)
        word = strtok_r(NULL, " ,\t", &line);
    const bool stated = self->timing != BR_TIME_ON_ARRIVAL;
    if (word || count < (stated ? 5 : 4)) {
        self->damaged++;
        self->complaint = stated ? "lines are neither NMEA nor 'x y z heading_deg time_s'"
                                 : "lines are neither NMEA nor 'x y z heading_deg'";
        return;
    }
    self->poses +=
        br_track_add(self->track, (br_pose){stated ? llround(value[4] * 1e9) : arrival_ns, value[0],
                                            value[1], value[2], br_radians(value[3])});
}

static void end_line(br_pose_reader *self, int64_t arrival_ns)
{
    self->line[self->length] = '\0';
    if (self->line[0] == '$')
        read_sentence(self, self->line, arrival_ns);
    else if (self->length && self->line[0] != '#' && self->timing != BR_TIME_AND_DATE)
        read_numbers(self, self->line, arrival_ns);
    self->length = 0;
}

void br_pose_reader_feed(br_pose_reader *self, const br_datagram *input)
{
    for (size_t i = 0; i < input->size; i++) {
        const char c = (char)input->bytes[i];
        /* A sentence may follow noise, or a receiver's binary messages, on the same line. */
        if (c == '$')
            self->length = 0;
        if (c == '\r' || c == '\n' || c == '\0')
            end_line(self, input->utc_ns);
        else if (self->length < sizeof self->line - 1)
            self->line[self->length++] = c;
    }
}

void br_pose_reader_datagram(br_pose_reader *self, const br_datagram *input)
{
    br_datagram text = *input;
    if (input->size == VELODYNE_PACKET_BYTES && memchr(input->bytes, 0, VELODYNE_SENTENCE_AT)) {
        text.bytes += VELODYNE_SENTENCE_AT;
        text.size = VELODYNE_SENTENCE_BYTES;
    }
    br_pose_reader_feed(self, &text);
    end_line(self, input->utc_ns);
}
