#include "lidar_io/position/nmea.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/numeric.h"
#include "formats/number.h"

enum { MOST_FIELDS = 13 };
#define KNOT (1852.0 / 3600) /* m/s */

static double number(const char *field, double most)
{
    double value;
    br_error ignored;
    return br_quantity_parse(field, NULL, &value, &ignored) || fabs(value) > most ? NAN : value;
}

/* Degrees and minutes run together, as in 4552.654. */
static double angle(const char *field, const char *side, const char *sides, double most_degrees)
{
    const double packed = number(field, 100 * most_degrees), degrees = floor(packed / 100);
    const double sign = *side == sides[0] ? 1 : *side == sides[1] ? -1 : NAN;
    return sign * br_radians(degrees + (packed - 100 * degrees) / 60);
}

static double time_of_day(const char *field)
{
    const double packed = number(field, 240000), hours = floor(packed / 1e4);
    const double minutes = floor(packed / 100) - 100 * hours;
    return 3600 * hours + 60 * minutes + fmod(packed, 100);
}

static double day(const char *field)
{
    const double packed = number(field, 311299);
    if (!(packed >= 10100))
        return NAN;
    const int ddmmyy = (int)packed, year = ddmmyy % 100;
    struct tm date = {.tm_mday = ddmmyy / 10000,
                      .tm_mon = ddmmyy / 100 % 100 - 1,
                      .tm_year = year < 80 ? year + 100 : year};
    return (double)timegm(&date) / 86400;
}

static double calendar_day(const char *const *fields)
{
    const double of_month = number(fields[0], 31), month = number(fields[1], 12),
                 year = number(fields[2], 2200);
    if (!(of_month >= 1 && month >= 1 && year >= 1980))
        return NAN;
    struct tm date = {
        .tm_mday = (int)of_month, .tm_mon = (int)month - 1, .tm_year = (int)year - 1900};
    return (double)timegm(&date) / 86400;
}

bool br_nmea_starts(const char *text)
{
    if (text[0] != '$')
        return false;
    const size_t letters = strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return letters == 5 && text[6] == ',';
}

/* Checks the sum, and cuts a copy of the sentence at its commas. */
static bool split(const char *sentence, char *copy, const char **fields)
{
    const char *star = memchr(sentence, '*', strnlen(sentence, BR_MAX_SENTENCE));
    if (sentence[0] != '$' || !star || !isxdigit((unsigned char)star[1]) ||
        !isxdigit((unsigned char)star[2]))
        return false;
    const size_t length = (size_t)(star - sentence) - 1;
    memcpy(copy, sentence + 1, length);
    copy[length] = '\0';
    unsigned long sum = strtoul((const char[]){star[1], star[2], '\0'}, NULL, 16);
    for (size_t i = 0; i < length; i++)
        sum ^= (unsigned char)copy[i];
    for (size_t i = 0; i < MOST_FIELDS; i++)
        fields[i] = copy ? strsep(&copy, ",") : "";
    return sum == 0;
}

/* Not estimated, entered by hand, simulated or invalid. Before NMEA 2.3 there is no such field. */
static bool mode_is_measured(const char *field)
{
    return !*field || !strchr("EMSNV", *field);
}

/* 6 to 8 are estimated, entered by hand and simulated. */
static bool quality_is_measured(const char *field)
{
    const double quality = number(field, 9);
    return quality > 0 && (quality < 6 || quality > 8);
}

/* A receiver that has lost its fix may send 0, 0 as if it were one. */
static void read_fix(const char *time, const char *const *place, bool measured, br_nmea *out)
{
    out->time_of_day = time_of_day(time);
    out->latitude = angle(place[0], place[1], "NS", 90);
    out->longitude = angle(place[2], place[3], "EW", 180);
    out->fix = measured && isfinite(out->time_of_day + out->latitude + out->longitude) &&
               (out->latitude != 0 || out->longitude != 0);
}

static br_nmea_kind read_fields(const char *type, const char *const *field, br_nmea *out)
{
    if (!strcmp(type, "GGA")) {
        read_fix(field[1], field + 2, quality_is_measured(field[6]), out);
        out->altitude = number(field[9], 1e6);
        return BR_NMEA_GGA;
    }
    if (!strcmp(type, "RMC")) {
        read_fix(field[1], field + 3, field[2][0] == 'A' && mode_is_measured(field[12]), out);
        out->speed = number(field[7], 1e4) * KNOT;
        out->bearing = br_radians(number(field[8], 360));
        out->day = day(field[9]);
        return BR_NMEA_RMC;
    }
    if (!strcmp(type, "GNS")) { /* with a mode for each constellation */
        read_fix(field[1], field + 2, strpbrk(field[6], "ADFPR"), out);
        return BR_NMEA_PLACE;
    }
    if (!strcmp(type, "GLL")) {
        read_fix(field[5], field + 1, field[6][0] == 'A' && mode_is_measured(field[7]), out);
        return BR_NMEA_PLACE;
    }
    if (!strcmp(type, "VTG") && field[2][0] == 'T' && mode_is_measured(field[9])) {
        out->bearing = br_radians(number(field[1], 360));
        out->speed = number(field[5], 1e4) * KNOT;
        return BR_NMEA_COURSE;
    }
    if (!strcmp(type, "ZDA")) {
        out->time_of_day = time_of_day(field[1]);
        out->day = calendar_day(field + 2);
        return BR_NMEA_DATE;
    }
    const bool hdt = !strcmp(type, "HDT"), ths = !strcmp(type, "THS");
    if (hdt || (ths && mode_is_measured(field[2])))
        out->bearing = br_radians(number(field[1], 360));
    return hdt || ths ? BR_NMEA_HEADING : BR_NMEA_OTHER;
}

br_nmea br_nmea_parse(const char *sentence)
{
    char copy[BR_MAX_SENTENCE];
    const char *field[MOST_FIELDS];
    br_nmea out = {BR_NMEA_DAMAGED, false, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (!split(sentence, copy, field))
        return out;
    /* P starts a maker's own sentence, such as Garmin's PGRMC. */
    const char *type = strlen(field[0]) == 5 && field[0][0] != 'P' ? field[0] + 2 : "";
    out.kind = read_fields(type, field, &out);
    return out;
}

void br_datum_locate(const br_datum *datum, double latitude, double longitude, double *x, double *y)
{
    const double equator_m = 6378137, eccentricity2 = 6.69437999014e-3;
    const double middle = (latitude + datum->latitude) / 2;
    const double w = 1 - eccentricity2 * sin(middle) * sin(middle);
    const double north =
        (latitude - datum->latitude) * equator_m * (1 - eccentricity2) / pow(w, 1.5);
    const double east =
        remainder(longitude - datum->longitude, 2 * BR_PI) * cos(middle) * equator_m / sqrt(w);
    *x = east * sin(datum->bearing) + north * cos(datum->bearing);
    *y = north * sin(datum->bearing) - east * cos(datum->bearing);
}
