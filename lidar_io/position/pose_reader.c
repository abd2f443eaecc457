#include "lidar_io/position/pose_reader.h"

#include <string.h>

#include "base/clock.h"
#include "base/numeric.h"
#include "formats/number.h"
#include "lidar_io/bytes.h"

#define DAY_NS (86400 * BR_NS_PER_S)
#define SLOWEST_FOR_COURSE 0.5 /* m/s; below it, a receiver's course is noise */
#define COMPASS_LIFE_NS (2 * BR_NS_PER_S)
#define LONGEST_GAP_NS (10 * BR_NS_PER_S) /* between fixes, in which no turn goes unseen */

enum { VELODYNE_PACKET_BYTES = 512, VELODYNE_SENTENCE_AT = 0xCE, VELODYNE_SENTENCE_BYTES = 128 };
enum { VELODYNE_CLOCK_AT = 0xC6, VELODYNE_PPS_AT = 0xCA, VELODYNE_PPS_LOCKED = 2 };

static void take_compass(br_pose_reader *self, double bearing, int64_t arrival_ns)
{
    if (isnan(bearing) && self->heading_source != BR_HEADING_COMPASS)
        return;
    self->heading = self->datum.bearing - bearing;
    self->heading_source = BR_HEADING_COMPASS;
    self->heading_ns = arrival_ns;
    self->heading_undated = self->timing == BR_TIME_AND_DATE;
}

/* A compass's heading lasts COMPASS_LIFE_NS. The course then takes over, and is kept through a halt
 * for as long as the receiver keeps reporting a speed. */
static void update_heading(br_pose_reader *self, const br_nmea *fix, int64_t now_ns)
{
    const br_pose *last = br_track_last(self->track);
    if (self->heading_undated)
        self->heading_ns = last && now_ns - last->time_ns > LONGEST_GAP_NS ? last->time_ns : now_ns;
    self->heading_undated = false;
    const bool compass = self->heading_source == BR_HEADING_COMPASS;
    if (self->heading_source != BR_HEADING_GIVEN &&
        now_ns - self->heading_ns > (compass ? COMPASS_LIFE_NS : LONGEST_GAP_NS))
        self->heading = NAN;
    if (compass && isfinite(self->heading))
        return;
    const bool moving = fix->speed >= SLOWEST_FOR_COURSE && isfinite(fix->bearing);
    if (moving) {
        self->heading = self->datum.bearing - fix->bearing;
        self->heading_source = BR_HEADING_COURSE;
    }
    if (moving || fix->speed < SLOWEST_FOR_COURSE)
        self->heading_ns = now_ns;
}

static void add_fix(br_pose_reader *self, const br_nmea *fix, int64_t arrival_ns)
{
    const int64_t of_day_ns = llround(fix->time_of_day * 1e9);
    if (isfinite(fix->day))
        self->dated_ns = (int64_t)fix->day * DAY_NS + of_day_ns;
    if (self->timing == BR_TIME_AND_DATE && !self->dated_ns) {
        self->undated++;
        return;
    }
    const int64_t near_ns = self->timing == BR_TIME_AND_DATE ? self->dated_ns : arrival_ns;
    br_pose pose = {.time_ns = arrival_ns};
    if (self->timing != BR_TIME_ON_ARRIVAL)
        pose.time_ns = near_ns + br_wrap_signed(of_day_ns - near_ns, DAY_NS);
    self->dated_ns = (int64_t)br_clamp((double)pose.time_ns, 1, 8e18);
    update_heading(self, fix, self->timing == BR_TIME_AND_DATE ? pose.time_ns : arrival_ns);
    pose.heading = self->heading;
    /* One fix comes in several sentences, and a Velodyne repeats the last for ever. */
    if (self->track->added && fix->time_of_day == self->epoch)
        pose.time_ns = br_track_last(self->track)->time_ns;
    else
        self->poses++;
    self->epoch = fix->time_of_day;
    br_datum_locate(&self->datum, fix->latitude, fix->longitude, &pose.x, &pose.y);
    self->late += !br_track_add(self->track, pose);
}

/* VTG has no time, and follows the fix that it belongs to. */
static void take_course(br_pose_reader *self, const br_nmea *course, int64_t arrival_ns)
{
    if (self->has_rmc || !self->track->added || self->heading_undated)
        return;
    br_pose last = *br_track_last(self->track);
    update_heading(self, course, self->timing == BR_TIME_AND_DATE ? last.time_ns : arrival_ns);
    last.heading = self->heading;
    br_track_add(self->track, last);
}

static void read_sentence(br_pose_reader *self, const char *sentence, int64_t arrival_ns)
{
    br_nmea parsed = br_nmea_parse(sentence);
    parsed.day += self->days_behind;
    self->has_gga |= parsed.kind == BR_NMEA_GGA;
    self->has_rmc |= parsed.kind == BR_NMEA_RMC;
    if (parsed.kind == BR_NMEA_OTHER ||
        (parsed.kind == BR_NMEA_PLACE && (self->has_gga || self->has_rmc)) ||
        (parsed.kind == BR_NMEA_DAMAGED && !br_nmea_starts(sentence)))
        return;
    if (parsed.kind == BR_NMEA_DAMAGED) {
        self->damaged++;
        self->complaint = "NMEA sentences lack their checksum, or fail it";
    } else if (parsed.kind == BR_NMEA_DATE) {
        if (self->track->added && isfinite(parsed.day + parsed.time_of_day))
            self->dated_ns = (int64_t)parsed.day * DAY_NS + llround(parsed.time_of_day * 1e9);
    } else if (parsed.kind == BR_NMEA_COURSE) {
        take_course(self, &parsed, arrival_ns);
    } else if (parsed.kind == BR_NMEA_HEADING) {
        take_compass(self, parsed.bearing, arrival_ns);
    } else if (parsed.fix && isnan(self->datum.latitude + self->datum.longitude)) {
        self->complaint = "NMEA needs site.latitude and site.longitude";
    } else if (parsed.fix) {
        add_fix(self, &parsed, arrival_ns);
    } else {
        self->lost++;
        self->complaint = "the receiver has no fix, or only an estimated or simulated one";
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
        if (c == '$' && self->line[0] == '$')
            end_line(self, input->utc_ns);
        if (c == '$')
            self->length = 0;
        if (c == '\r' || c == '\n' || c == '\0')
            end_line(self, input->utc_ns);
        else if (self->length < sizeof self->line - 1)
            self->line[self->length++] = c;
    }
}

/* A Velodyne repeats its last sentence for ever, so the first that arrives may be of any age. Only
 * the sensor's own clock, when that is locked to the receiver's pulse, shows that it is new. */
static bool may_be_old(br_pose_reader *self, const uint8_t *packet)
{
    char sentence[VELODYNE_SENTENCE_BYTES + 1] = "";
    memcpy(sentence, packet + VELODYNE_SENTENCE_AT, VELODYNE_SENTENCE_BYTES);
    const br_nmea fix = br_nmea_parse(sentence);
    if (!fix.fix || self->timing != BR_TIME_ON_ARRIVAL)
        return false;
    if (!self->has_relayed) {
        const double age_s =
            remainder(br_le32(packet + VELODYNE_CLOCK_AT) * 1e-6 - fix.time_of_day, 3600);
        const bool is_new = packet[VELODYNE_PPS_AT] == VELODYNE_PPS_LOCKED && fabs(age_s) < 1;
        self->too_old = is_new ? NAN : fix.time_of_day;
    }
    self->has_relayed = true;
    if (fix.time_of_day != self->too_old)
        self->too_old = NAN;
    return !isnan(self->too_old);
}

void br_pose_reader_datagram(br_pose_reader *self, const br_datagram *input)
{
    br_datagram text = *input;
    if (input->size == VELODYNE_PACKET_BYTES && memchr(input->bytes, 0, VELODYNE_SENTENCE_AT)) {
        if (may_be_old(self, input->bytes)) {
            self->complaint = "the Velodyne repeats one old NMEA sentence; check its receiver";
            return;
        }
        text.bytes += VELODYNE_SENTENCE_AT;
        text.size = VELODYNE_SENTENCE_BYTES;
    }
    br_pose_reader_feed(self, &text);
    end_line(self, input->utc_ns);
}
