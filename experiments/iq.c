/* The `iq` job: what a capture holds, where a preamble is in it, and the capture as an array. It
 * reads a block at a time. */
#include "base/vector.h"
#include "dsp/frame/correction.h"
#include "dsp/frame/detector.h"
#include "experiments/job.h"
#include "formats/arrays.h"
#include "formats/axes.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "radio/capture.h"

#define BLOCK ((size_t)1 << 18)  /* samples */
#define CACHED_BLOCK (BLOCK / 8) /* stays in a core's cache from its reading to its writing */
#define LONGEST_PREAMBLE (BLOCK / 8)
#define MOST_DETECTIONS 100000

typedef struct {
    br_capture_options capture;
    size_t channel; /* SIZE_MAX for all */
    double sample_rate;
    const char *preamble;
    double max_offset, threshold;
} iq_settings;

static const br_field fields[] = {
    {"type", BR_TEXT(iq_settings, capture.type), NULL,
     "sample type of a plain file, such as cf32 or ci16"},
    {"var", BR_TEXT(iq_settings, capture.name), NULL,
     "the array, or the archive's recording, in a file of several; I+Q joins two arrays"},
    {"axes", BR_TEXT(iq_settings, capture.axes), NULL,
     "an array's axes, such as channels:samples or samples:iq"},
    {"channel", BR_SIZE(iq_settings, channel), NULL, "the one channel to take, from 0",
     .high = BR_MAX_CAPTURE_CHANNELS - 1},
    {"sample_rate", BR_NUMBER(iq_settings, sample_rate), NULL, "if the file does not say",
     .unit = "Hz", .low = 1, .high = 1e12},
    {"preamble", BR_PATH(iq_settings, preamble), NULL,
     ".npy or .mat file of complex samples to search for"},
    {"max_offset", BR_NUMBER(iq_settings, max_offset), "0.01",
     "largest carrier offset to search, over the sample rate", .high = 0.3},
    {"threshold", BR_NUMBER(iq_settings, threshold), "0.55",
     "normalised correlation that counts as a match", .low = 0.05, .high = 1},
};

const br_section br_iq_section = BR_SECTION(iq_settings, fields);

typedef struct {
    br_job *job;
    br_capture *capture;
    size_t samples, channel;
    br_cf *block;
    double power_db, peak; /* against full scale */
    br_cf dc;
    br_detection *detections;
    size_t detection_count;
} iq_analysis;

static br_status read_block(iq_analysis *self, const char *task, size_t first, size_t most,
                            size_t *count, br_error *err)
{
    *count = br_min_size(most, self->samples - first);
    if (br_progress(self->job->monitor, task, first, self->samples, err))
        return err->status;
    return br_capture_read(self->capture, self->channel, first, *count, self->block, err);
}

/* Copies the samples to `copy` as well, unless that is NULL. */
static br_status measure(iq_analysis *self, FILE *copy, br_error *err)
{
    br_cd sum = 0;
    double energy = 0, peak = 0;
    for (size_t first = 0, count = 0; first < self->samples; first += count) {
        if (read_block(self, "reading", first, CACHED_BLOCK, &count, err))
            return err->status;
        sum += br_mean(self->block, count) * (double)count;
        energy += br_energy(self->block, count);
        peak = fmax(peak, br_largest_part(self->block, count));
        if (copy) {
            fwrite(self->block, sizeof(br_cf), count, copy);
            br_start_writeback(copy);
        }
    }
    if (!isfinite(energy))
        return br_fail(err, BR_INPUT,
                       "%s holds NaN, infinity or numbers too large for float32; if the samples "
                       "are sound, their type, from --type or core:datatype, is wrong",
                       self->job->common.input);
    self->dc = (br_cf)(sum / (double)self->samples);
    self->power_db = br_db(energy / (double)self->samples);
    self->peak = peak;
    return BR_OK;
}

/* `origin` is the sample at which the detector began. */
static br_status add_detection(iq_analysis *self, br_detection found, size_t origin, br_error *err)
{
    if (self->detection_count == MOST_DETECTIONS)
        return br_fail(err, BR_INPUT, "more than %d matches; raise the threshold", MOST_DETECTIONS);
    found.sample += origin;
    self->detections[self->detection_count++] = found;
    return BR_OK;
}

static br_status search(iq_analysis *self, br_detector *detector, size_t length, br_error *err)
{
    for (size_t first = 0, count = 0; first + length <= self->samples;) {
        if (read_block(self, "searching", first, BLOCK, &count, err))
            return err->status;
        br_correct(&(br_front_end){.dc = self->dc}, self->block, count);
        /* A match near the end may be only a part of the preamble; the next block has the whole. */
        const size_t end = first + count < self->samples ? count - 3 * length : count;
        size_t at = 0;
        for (br_detection found;
             at < end && br_detector_find(detector, self->block + at, count - at, &found) &&
             at + found.sample < end + length;
             at += found.sample + length)
            if (add_detection(self, found, first + at, err))
                return err->status;
        first += br_max_size(at, end);
    }
    return BR_OK;
}

/* Half its length if the preamble is one part sent twice, as training fields are; else 0. */
static size_t period_of(const br_cf *preamble, size_t length)
{
    const size_t half = length / 2;
    const float alike = crealf(br_dot_conj(preamble, preamble + half, half));
    return length % 2 == 0 && alike > 0.499f * br_energy(preamble, length) ? half : 0;
}

static br_status read_preamble(const char *path, br_tensor *preamble, br_error *err)
{
    if (br_array_read_as(path, NULL, BR_C64, preamble, err))
        return err->status;
    for (size_t axis = 0; axis < preamble->rank; axis++)
        if (preamble->shape[axis] != 1 && preamble->shape[axis] != br_tensor_count(preamble))
            return br_fail(err, BR_INPUT,
                           "%s: a preamble is one vector, and this is %s; `beamrig iq FILE -o "
                           "NEW.npy` joins I and Q",
                           path, br_axes_format(preamble, NULL).text);
    return BR_OK;
}

/* Comes after measure(), since it removes the DC. */
static br_status find_preamble(iq_analysis *self, const iq_settings *settings, br_error *err)
{
    self->detection_count = 0;
    br_tensor preamble = {0};
    br_detector *detector = NULL;
    br_status status = read_preamble(settings->preamble, &preamble, err);
    const size_t length = br_tensor_count(&preamble);
    if (!status && (length > LONGEST_PREAMBLE || !isnormal(br_energy(preamble.data, length))))
        status = br_fail(err, BR_INPUT, "%s: a preamble is at most %zu numbers, not all zero",
                         settings->preamble, LONGEST_PREAMBLE);
    if (!status)
        status = br_detector_create(
            &(br_detector_config){preamble.data, length, period_of(preamble.data, length),
                                  settings->max_offset, settings->threshold},
            &detector, err);
    if (!status)
        status = search(self, detector, length, err);
    br_detector_destroy(detector);
    br_tensor_free(&preamble);
    return status;
}

static void report_capture(br_job *job, const br_capture_info *info, double rate)
{
    json_object_update_new(
        job->json,
        json_pack("{ss sI sI so so sb so}", "type", info->type, "samples",
                  (json_int_t)info->samples, "channels", (json_int_t)info->channels,
                  "sample_rate_hz", br_json_real(rate), "carrier_hz", br_json_real(info->carrier),
                  "complete", !info->cut && !info->gaps, "read_as", br_json_text(info->read_as)));
    br_note_lines(job->monitor, info->notes);
    br_job_print(job, "read as\t%s\nsamples\t%zu, %s", info->read_as, info->samples, info->type);
    if (info->channels > 1)
        br_job_print(job, ", in each of %zu channels", info->channels);
    br_job_print(job, "%s\n",
                 info->cut    ? "; the file is cut short"
                 : info->gaps ? "; it has gaps"
                              : "");
    if (rate > 0)
        br_job_print(job, "length\t%.6g s at %.6g MS/s\n", (double)info->samples / rate,
                     rate / 1e6);
    if (info->carrier > 0)
        br_job_print(job, "carrier\t%.9g GHz\n", info->carrier / 1e9);
}

static void report_levels(br_job *job, const iq_analysis *analysis, json_t *json)
{
    const double dc_db = br_db(br_power(analysis->dc));
    json_object_update_new(json,
                           json_pack("{sI so so so}", "channel", (json_int_t)analysis->channel,
                                     "power_dbfs", br_json_real(analysis->power_db), "peak",
                                     br_json_real(analysis->peak), "dc_dbfs", br_json_real(dc_db)));
    if (br_capture_describe(analysis->capture)->channels > 1)
        br_job_print(job, "channel\t%zu\n", analysis->channel);
    br_job_print(job, "power\t%.1f dBFS\npeak\t%.3f of full scale\nDC\t%.1f dBFS\n",
                 analysis->power_db, analysis->peak, dc_db);
}

static void report_detections(br_job *job, const iq_analysis *analysis, double rate, json_t *json)
{
    const br_detection *first = analysis->detections;
    json_t *list = json_array();
    for (const br_detection *d = first; d < first + analysis->detection_count; d++)
        json_array_append_new(list, json_pack("{sI sf sf so}", "sample", (json_int_t)d->sample,
                                              "match", d->match, "offset", d->offset, "offset_hz",
                                              br_json_real(d->offset * rate)));
    json_object_set_new(json, "detections", list);
    br_job_print(job, "preambles\t%zu\n", analysis->detection_count);
    if (analysis->detection_count)
        br_job_print(job, "the first\tsample %zu, carrier offset %.3g of the sample rate\n",
                     first->sample, first->offset);
}

static br_status check_settings(const br_job *job, const iq_settings *settings,
                                const br_capture_info *info, br_error *err)
{
    if (fabs(settings->sample_rate / info->sample_rate - 1) > 1e-6) {
        br_error_set(err, BR_INPUT, "%s states %.9g Hz; leave this out, or correct the file",
                     job->common.input, info->sample_rate);
        return br_job_blame(job, "iq.sample_rate", err);
    }
    if (settings->channel != SIZE_MAX && settings->channel >= info->channels) {
        br_error_set(err, BR_INPUT, "%s has channels 0 to %zu", job->common.input,
                     info->channels - 1);
        return br_job_blame(job, "iq.channel", err);
    }
    if (job->common.output && !br_has_suffix(job->common.output, ".npy"))
        return br_fail(err, BR_INPUT, "%s: the output must be an .npy file", job->common.output);
    return BR_OK;
}

/* The figures of several channels go into a list. `copy` may be NULL. */
static br_status analyse(iq_analysis *self, const iq_settings *settings, FILE *copy, br_error *err)
{
    br_job *job = self->job;
    const br_capture_info *info = br_capture_describe(self->capture);
    const double rate = isnan(settings->sample_rate) ? info->sample_rate : settings->sample_rate;
    const bool all = settings->channel == SIZE_MAX;
    const size_t first = all ? 0 : settings->channel, count = all ? info->channels : 1;
    self->samples = info->samples;
    report_capture(job, info, rate);
    if (copy)
        br_npy_write_stream(copy, count > 1 ? &(br_tensor){BR_C64, 2, {count, info->samples}, NULL}
                                            : &(br_tensor){BR_C64, 1, {info->samples}, NULL});
    if (count > 1)
        json_object_set_new(job->json, "per_channel", json_array());
    for (self->channel = first; self->channel < first + count; self->channel++) {
        if (measure(self, copy, err) || (settings->preamble && find_preamble(self, settings, err)))
            return err->status;
        json_t *json = count > 1 ? json_object() : job->json;
        report_levels(job, self, json);
        if (settings->preamble)
            report_detections(job, self, rate, json);
        if (count > 1)
            json_array_append_new(json_object_get(job->json, "per_channel"), json);
    }
    return BR_OK;
}

static br_status iq(br_job *job, br_error *err)
{
    iq_settings settings = {.sample_rate = NAN, .channel = SIZE_MAX};
    if (br_job_require(job, "input", err) || br_job_read(job, "iq", &br_iq_section, &settings, err))
        return err->status;
    iq_analysis analysis = {
        job, .block = BR_NEW(&job->arena, br_cf, BLOCK),
        .detections = BR_NEW(&job->arena, br_detection, settings.preamble ? MOST_DETECTIONS : 1)};
    if (br_arena_check(&job->arena, err) ||
        br_capture_open(job->common.input, &settings.capture, &analysis.capture, err))
        return err->status;
    br_output output = {0};
    const bool failed =
        check_settings(job, &settings, br_capture_describe(analysis.capture), err) ||
        (job->common.output && br_output_open(job->common.output, &output, err)) ||
        analyse(&analysis, &settings, output.stream, err) ||
        (output.stream && br_output_commit(&output, err));
    br_output_discard(&output);
    br_capture_close(analysis.capture);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_iq, "iq", iq)
