#include "lidar_io/position/nmea_log.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/numeric.h"
#include "lidar_io/position/pose_reader.h"

#define ROLLOVER_DAYS (1024 * 7) /* after which GPS's week number starts again */
#define PAUSE_S 10
#define SENTENCES_TO_A_DATE 100

/* A part of the log runs forward in time, from one step back to the next. */
typedef struct {
    br_pose pose;
    size_t part; /* the line on which it starts; 0 for the first */
    bool ends_part;
} logged_fix;

typedef struct {
    const br_pose_file *file;
    const char *bytes, *end;
    logged_fix *fixes;
    size_t count, steps_back, first_step; /* the last is a line */
} nmea_log;

static const char *next_sentence(const char *at, const char *end)
{
    while ((at = memchr(at, '$', (size_t)(end - at))) && !br_nmea_starts(at))
        at++;
    return at ? at : end;
}

bool br_is_nmea_log(const char *bytes, size_t size)
{
    return next_sentence(bytes, bytes + size) < bytes + size;
}

/* Before its first fix a receiver may send any date. */
static bool gives_date(const br_nmea *sentence)
{
    return !isnan(sentence->day + sentence->time_of_day) &&
           (sentence->fix || sentence->kind == BR_NMEA_DATE);
}

static void set_date(br_pose_reader *reader, double day, double time_of_day)
{
    reader->dated_ns =
        llround(time_of_day * 1e9) + (int64_t)(day + reader->days_behind) * 86400 * BR_NS_PER_S;
}

/* Sets a time within half a day of the first fix, which may come before the first date. */
static br_status find_date(const nmea_log *self, br_pose_reader *reader, br_error *err)
{
    const double stated = self->file->day;
    double first_time = NAN;
    for (const char *at = next_sentence(self->bytes, self->end); at < self->end;
         at = next_sentence(at + 1, self->end)) {
        const br_nmea sentence = br_nmea_parse(at);
        first_time = sentence.fix && isnan(first_time) ? sentence.time_of_day : first_time;
        if (isnan(first_time) || !gives_date(&sentence))
            continue;
        const double behind =
            stated > 0 ? round(stated - sentence.day + (first_time - sentence.time_of_day) / 86400)
                       : 0;
        if (behind < 0 || fmod(behind, ROLLOVER_DAYS) != 0)
            return br_fail(err, BR_INPUT,
                           "%s gives another date than position.date; remove that key",
                           self->file->path);
        reader->days_behind = behind;
        set_date(reader, sentence.day, sentence.time_of_day);
        return BR_OK;
    }
    if (stated > 0 && !isnan(first_time))
        set_date(reader, stated, first_time);
    return BR_OK;
}

/* After a pause a log may go on on another day, and its first fixes come before their date. */
static void date_after_pause(const nmea_log *self, const char *at, br_pose_reader *reader)
{
    const br_nmea fix = br_nmea_parse(at);
    if (!fix.fix || (fix.time_of_day >= reader->epoch && fix.time_of_day < reader->epoch + PAUSE_S))
        return;
    for (size_t i = 0; i < SENTENCES_TO_A_DATE && at < self->end; i++) {
        const br_nmea next = br_nmea_parse(at);
        if (gives_date(&next)) {
            if (next.time_of_day >= fix.time_of_day && next.time_of_day < fix.time_of_day + PAUSE_S)
                set_date(reader, next.day, next.time_of_day);
            return;
        }
        at = next_sentence(at + 1, self->end);
    }
}

static void keep(nmea_log *self, const br_pose *pose, size_t line)
{
    logged_fix *last = self->count ? &self->fixes[self->count - 1] : NULL;
    if (last && pose->time_ns == last->pose.time_ns) {
        last->pose = *pose;
        return;
    }
    const bool back = last && pose->time_ns < last->pose.time_ns;
    if (back && !self->steps_back++)
        self->first_step = line;
    if (last)
        last->ends_part = back;
    self->fixes[self->count++] = (logged_fix){*pose, back ? line : last ? last->part : 0, true};
}

static void read_sentences(nmea_log *self, br_pose_reader *reader)
{
    size_t line = 1;
    const char *counted = self->bytes;
    for (const char *at = next_sentence(self->bytes, self->end); at < self->end;) {
        const char *next = next_sentence(at + 1, self->end);
        for (; counted < at; counted++)
            line += *counted == '\n';
        date_after_pause(self, at, reader);
        br_pose_reader_feed(reader,
                            &(br_datagram){(const uint8_t *)at, .size = (size_t)(next - at)});
        br_pose_reader_feed(reader, &(br_datagram){(const uint8_t *)"\n", .size = 1});
        if (reader->track->added)
            keep(self, br_track_last(reader->track), line);
        at = next;
    }
}

static int by_time(const void *a, const void *b)
{
    const int64_t x = ((const logged_fix *)a)->pose.time_ns,
                  y = ((const logged_fix *)b)->pose.time_ns;
    return (x > y) - (x < y);
}

/* Parts that cover different times are put in order. Of two that cover the same, one is wrong. */
static br_status order_parts(nmea_log *self, br_error *err)
{
    qsort(self->fixes, self->count, sizeof *self->fixes, by_time);
    for (const logged_fix *fix = self->fixes; fix + 1 < self->fixes + self->count; fix++)
        if (fix->part != fix[1].part &&
            (!fix->ends_part || fix->pose.time_ns == fix[1].pose.time_ns))
            return br_fail(
                err, BR_INPUT,
                "%s:%zu: the time steps back, to times that the log has already; cut the log "
                "at this line, and give the part that you need",
                self->file->path, br_max_size(fix->part, fix[1].part));
    br_note(self->file->monitor,
            "%s:%zu: the time steps back (%zu in all); the log's parts are put in order of time",
            self->file->path, self->first_step, self->steps_back);
    return BR_OK;
}

br_status br_nmea_log_read(const br_pose_file *file, const char *bytes, size_t size,
                           br_arena *arena, br_track *out, br_error *err)
{
    nmea_log self = {file, bytes, .end = bytes + size};
    size_t sentences = 0;
    for (const char *at = next_sentence(bytes, self.end); at < self.end;
         at = next_sentence(at + 1, self.end))
        sentences++;
    self.fixes = BR_NEW(arena, logged_fix, sentences);
    br_track latest = {&(br_pose){0}, .capacity = 1};
    br_pose_reader reader = {&latest, file->datum, BR_TIME_AND_DATE, .heading = file->heading};
    if (br_arena_check(arena, err) || find_date(&self, &reader, err))
        return err->status;
    read_sentences(&self, &reader);
    if (!self.count)
        return br_fail(err, BR_INPUT, "%s gives no position: %s", file->path,
                       reader.undated ? "no RMC or ZDA sentence gives the date; set position.date"
                       : reader.complaint ? reader.complaint
                                          : "it has no GGA, RMC, GLL or GNS sentence");
    *out = (br_track){BR_NEW(arena, br_pose, self.count), self.count, self.count};
    if (br_arena_check(arena, err) || (self.steps_back && order_parts(&self, err)))
        return err->status;
    for (size_t i = 0; i < self.count; i++)
        out->poses[i] = self.fixes[i].pose;
    if (reader.damaged + reader.lost + reader.late)
        br_note(file->monitor,
                "%s: %zu fixes; left out are %zu sentences with no measured fix, %zu that are cut "
                "or fail their checksum, and %zu that come out of order",
                file->path, self.count, reader.lost, reader.damaged, reader.late);
    return BR_OK;
}
