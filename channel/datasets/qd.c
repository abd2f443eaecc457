/* A scenario of NIST's Q-D ray tracer: finds its files, and turns each step's rays into a user. */
#include "channel/datasets/qd.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "channel/motion/trace.h"
#include "formats/file.h"
#include "formats/number.h"
#include "formats/text.h"

#define RAY_FOLDER "Output/Ns3/QdFiles"
#define CONFIGURATION "Input/paraCfgCurrent.txt"
#define JSON_RAYS "qdOutput.json"
#define USUAL_CARRIER 60e9 /* the tracer's own default */

static bool holds_rays(const br_listing *folder)
{
    for (size_t i = 0; i < folder->count; i++) {
        int length = 0;
        sscanf(folder->names[i], "Tx%*[0-9]Rx%*[0-9].txt%n", &length);
        if (length && !folder->names[i][length])
            return true;
    }
    return br_listing_has(folder, JSON_RAYS);
}

bool br_is_qd(const br_listing *folder)
{
    char rays[PATH_MAX], configuration[PATH_MAX];
    snprintf(rays, sizeof rays, "%s/" RAY_FOLDER, folder->path);
    snprintf(configuration, sizeof configuration, "%s/" CONFIGURATION, folder->path);
    return br_is_folder(rays) || br_is_file(configuration) || holds_rays(folder);
}

static int by_falling_power(const void *a, const void *b)
{
    const double first = cabs(((const br_traced_ray *)a)->amplitude),
                 second = cabs(((const br_traced_ray *)b)->amplitude);
    return (first < second) - (first > second);
}

static br_traced_ray trace_of(br_qd *self, const double *ray)
{
    const double travel = 2 * BR_PI * self->source->info.carrier * ray[BR_QD_DELAY];
    const double phase = ray[BR_QD_PHASE] - (self->has_phase ? 0 : travel);
    if (self->has_phase) { /* doubled, since each bounce may add half a turn */
        self->likeness[0] += cexp(2 * I * (phase + travel));
        self->likeness[1] += cexp(2 * I * (phase - travel));
    }
    return (br_traced_ray){.amplitude = br_db_to_amplitude(ray[BR_QD_GAIN]) * cexp(I * phase),
                           .delay = ray[BR_QD_DELAY],
                           .departure = br_direction_of(br_radians(ray[BR_QD_DEPARTURE_AZIMUTH]),
                                                        br_radians(ray[BR_QD_DEPARTURE_ZENITH])),
                           .arrival =
                               br_direction_of(br_radians(ray[BR_QD_ARRIVAL_AZIMUTH]) - self->yaw,
                                               br_radians(ray[BR_QD_ARRIVAL_ZENITH]))};
}

br_status br_qd_add_step(br_qd *self, size_t count, br_error *err)
{
    br_source *source = self->source;
    br_user user = br_plain_user(source->offered++, self->nodes[BR_TX]);
    if (!br_store_wants(source, user.index))
        return BR_OK;
    user.step = (uint32_t)user.index;
    user.time = (float)((double)user.index * source->step_s);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) /* the tracer marks a ray that it removed in its gain */
        if (self->rays[i][BR_QD_GAIN] > -INFINITY)
            self->traced[kept++] = trace_of(self, self->rays[i]);
    if (kept > source->options.paths)
        qsort(self->traced, kept, sizeof *self->traced, by_falling_power);
    return br_store_rays(source, &user, self->traced, br_min_size(kept, source->options.paths),
                         err);
}

/* Each line is a name and a value, with a tab or what a spreadsheet puts between and around them. A
 * name that is absent leaves the value alone. */
static br_status take_parameter(const char *text, const char *name, double *value, br_error *err)
{
    static const char between[] = " \t,;|=\"\xC2\xA0";
    for (const char *line = text; *line; line = strchrnul(line, '\n'), line += *line != '\0') {
        const char *at = line + strspn(line, between);
        const size_t length = strlen(name);
        if (strncasecmp(at, name, length) != 0 || isalnum((unsigned char)at[length]))
            continue;
        at += length + strspn(at + length, between);
        int size = (int)strcspn(at, " \t\n;|\"\xC2");
        while (size && at[size - 1] == ',')
            size--;
        char word[64];
        snprintf(word, sizeof word, "%.*s", size, at);
        if (br_quantity_parse(word, NULL, value, err) || *value < 0 || *value > 1e15)
            return br_fail(err, BR_INPUT, "%s is '%s', which is not a number from 0 to 1e15", name,
                           word);
    }
    return BR_OK;
}

static br_status read_configuration(br_qd *self, const char *path, br_error *err)
{
    br_source *source = self->source;
    double carrier = USUAL_CARRIER, divisions = 0, duration = 0, has_phase = 0;
    char *text;
    if (br_text_read(path, BR_MIB, &text, err))
        return err->status;
    const bool failed = take_parameter(text, "carrierFrequency", &carrier, err) ||
                        take_parameter(text, "numberOfTimeDivisions", &divisions, err) ||
                        take_parameter(text, "totalTimeDuration", &duration, err) ||
                        take_parameter(text, "enablePhaseOutput", &has_phase, err);
    free(text);
    if (failed)
        return br_error_prefix(err, "%s", path);
    source->info.carrier = carrier;
    source->step_s = divisions >= 1 ? duration / divisions : 0;
    self->divisions = (size_t)divisions;
    self->has_phase = has_phase != 0;
    return BR_OK;
}

static br_status take_options(br_qd *self, br_error *err)
{
    br_source *source = self->source;
    br_spec *spec = &source->spec;
    double yaw = 0;
    if (br_trace_take_step(source, err) || br_store_rotation(source, err) ||
        br_spec_number(spec, "yaw", "deg", -360, 360, &yaw, err) ||
        br_spec_number(spec, "carrier", "Hz", 1e8, 1e12, &source->info.carrier, err) ||
        br_spec_size(spec, "tx", 0, UINT32_MAX, &self->nodes[BR_TX], err) ||
        br_spec_size(spec, "rx", 0, UINT32_MAX, &self->nodes[BR_RX], err) ||
        br_spec_size(spec, "pair", 0, UINT32_MAX, &self->pair, err) || br_spec_finish(spec, err))
        return err->status;
    self->yaw = br_radians(yaw);
    if (source->info.carrier == 0)
        return br_fail(err, BR_INPUT,
                       "no " CONFIGURATION " gives the carrier; add it, as in carrier=60GHz");
    return BR_OK;
}

static br_status read_rays(br_qd *self, const char *folder, br_error *err)
{
    br_source *source = self->source;
    char name[64], *text;
    snprintf(name, sizeof name, "Tx%zuRx%zu.txt", self->nodes[BR_TX], self->nodes[BR_RX]);
    const bool json = br_is_file(br_source_join(source, folder, JSON_RAYS));
    const char *path = br_source_join(source, folder, json ? JSON_RAYS : name);
    if (!br_is_file(path))
        return br_fail(err, BR_INPUT,
                       "%s holds neither " JSON_RAYS " nor %s; tx= and rx= choose the nodes",
                       folder, name);
    if (br_text_read(path, 2 * BR_GIB - 1, &text, err))
        return err->status;
    self->rays = malloc(BR_QD_MAX_RAYS * sizeof *self->rays);
    self->traced = malloc(BR_QD_MAX_RAYS * sizeof *self->traced);
    br_status status;
    if (!self->rays || !self->traced)
        status = br_fail(err, BR_MEMORY, "out of memory");
    else
        status = json ? br_qd_parse_json(self, text, err) : br_qd_parse_text(self, text, err);
    free(self->traced);
    free(self->rays);
    free(text);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}

br_status br_read_qd(br_source *source, const br_listing *folder, br_error *err)
{
    br_qd self = {.source = source, .nodes = {0, 1}};
    const bool inner = holds_rays(folder);
    const char *configuration =
        br_source_join(source, folder->path, inner ? "../../../" CONFIGURATION : CONFIGURATION);
    source->info.kind = "NIST Q-D ray trace";
    source->convention.keeps_late_rays = source->convention.keeps_power = true;
    if (!source->limits_paths)
        source->options.paths = BR_MAX_RAYS;
    br_trace_begin(source);
    if ((br_is_file(configuration) && read_configuration(&self, configuration, err)) ||
        take_options(&self, err) ||
        read_rays(&self, inner ? folder->path : br_source_join(source, folder->path, RAY_FOLDER),
                  err))
        return err->status;
    source->convention.phase_grows = cabs(self.likeness[1]) > cabs(self.likeness[0]);
    return BR_OK;
}
