/* The `iq` job: what a capture holds, where a preamble is in it, and the capture as an array. */
#include "base/vector.h"
#include "dsp/frame/correction.h"
#include "dsp/frame/detector.h"
#include "experiments/job.h"
#include "formats/arrays.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"
#include "radio/capture.h"

#define BLOCK ((size_t)1 << 18) /* samples */
#define LONGEST_PREAMBLE (BLOCK / 8)
#define MOST_DETECTIONS 100000

typedef struct {
    const char *type, *preamble;
    double sample_rate, max_offset, threshold;
} iq_settings;

static const br_field fields[] = {
    {"type", BR_TEXT(iq_settings, type), NULL, "sample type of a plain file, such as cf32 or ci16"},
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
    iq_settings settings;
    br_capture *capture;
    size_t samples;
    br_cf *block; /* [BLOCK] */
    br_cf dc;
} inspection;

static br_status read_block(inspection *self, const char *task, size_t first, size_t *count,
                            br_error *err)
{
    *count = br_min_size(BLOCK, self->samples - first);
    if (br_progress(self->job->monitor, task, first, self->samples, err))
        return err->status;
    return br_capture_read(self->capture, first, *count, self->block, err);
}

/* Copies the samples to `copy` as well, unless that is NULL. */
static br_status measure(inspection *self, FILE *copy, br_error *err)
{
    br_cd sum = 0;
    double energy = 0, peak = 0;
    for (size_t first = 0, count = 0; first < self->samples; first += count) {
        if (read_block(self, "reading", first, &count, err))
            return err->status;
        sum += br_mean(self->block, count) * (double)count;
        energy += br_energy(self->block, count);
        peak = fmax(peak, br_peak(self->block, count));
        if (copy) {
            fwrite(self->block, sizeof(br_cf), count, copy);
            br_start_writeback(copy);
        }
    }
    if (!isfinite(energy))
        return br_fail(err, BR_INPUT,
                       "%s holds values that are not numbers; is its sample type right?",
                       self->job->common.input);
    self->dc = (br_cf)(sum / (double)self->samples);
    const double power_db = br_db(energy / (double)self->samples),
                 dc_db = br_db(br_power(self->dc));
    json_object_update_new(self->job->json,
                           json_pack("{so so so}", "power_dbfs", br_json_real(power_db), "peak",
                                     br_json_real(peak), "dc_dbfs", br_json_real(dc_db)));
    br_job_print(self->job, "power\t%.1f dBFS\npeak\t%.3f of full scale\nDC\t%.1f dBFS\n", power_db,
                 peak, dc_db);
    return BR_OK;
}

static br_status measure_and_copy(inspection *self, br_error *err)
{
    const char *path = self->job->common.output;
    br_output output;
    char header[BR_NPY_HEADER_BYTES];
    if (!path)
        return measure(self, NULL, err);
    if (!br_has_suffix(path, ".npy"))
        return br_fail(err, BR_INPUT, "%s: the output must be an .npy file", path);
    if (br_output_open(path, &output, err))
        return err->status;
    br_npy_format_header(&(br_tensor){BR_C64, 1, {self->samples}, NULL}, header);
    fwrite(header, 1, sizeof header, output.stream);
    if (measure(self, output.stream, err)) {
        br_output_discard(&output);
        return err->status;
    }
    return br_output_commit(&output, err);
}

static br_status search(inspection *self, br_detector *detector, size_t length, json_t *list,
                        br_error *err)
{
    for (size_t first = 0, count = 0; first + length <= self->samples;) {
        if (read_block(self, "searching", first, &count, err))
            return err->status;
        br_correct(&(br_front_end){.dc = self->dc}, self->block, count);
        /* A match near the end may be only a part of the preamble; the next block has the whole. */
        const size_t end = first + count < self->samples ? count - 3 * length : count;
        size_t at = 0;
        for (br_detection found;
             at < end && br_detector_find(detector, self->block + at, count - at, &found) &&
             at + found.sample < end + length;
             at += found.sample + length)
            json_array_append_new(
                list, json_pack("{sI sf sf so}", "sample",
                                (json_int_t)first + (json_int_t)found.sample + (json_int_t)at,
                                "match", found.match, "offset", found.offset, "offset_hz",
                                br_json_real(found.offset * self->settings.sample_rate)));
        if (json_array_size(list) > MOST_DETECTIONS)
            return br_fail(err, BR_INPUT, "more than %d matches; raise the threshold",
                           MOST_DETECTIONS);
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

static br_status find_preamble(inspection *self, br_error *err)
{
    const iq_settings *settings = &self->settings;
    br_tensor preamble = {0};
    br_detector *detector = NULL;
    json_t *list = json_array();
    json_object_set_new(self->job->json, "detections", list);
    br_status status = br_array_read_as(settings->preamble, NULL, BR_C64, &preamble, err);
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
        status = search(self, detector, length, list, err);
    br_detector_destroy(detector);
    br_tensor_free(&preamble);
    const json_t *first = json_array_get(list, 0);
    br_job_print(self->job, "preambles\t%zu\n", json_array_size(list));
    if (first)
        br_job_print(self->job, "the first\tsample %.0f, carrier offset %.3g of the sample rate\n",
                     br_json_number(first, "sample", 0), br_json_number(first, "offset", 0));
    return status;
}

static br_status inspect(inspection *self, br_error *err)
{
    const br_capture_info *info = br_capture_describe(self->capture);
    self->samples = info->samples;
    if (isnan(self->settings.sample_rate))
        self->settings.sample_rate = info->sample_rate;
    const double rate = self->settings.sample_rate;
    json_object_update_new(self->job->json, json_pack("{ss sI so so}", "type", info->type,
                                                      "samples", (json_int_t)info->samples,
                                                      "sample_rate_hz", br_json_real(rate),
                                                      "carrier_hz", br_json_real(info->carrier)));
    br_job_print(self->job, "samples\t%zu, %s\n", info->samples, info->type);
    if (rate > 0)
        br_job_print(self->job, "length\t%.6g s at %.6g MS/s\n", (double)info->samples / rate,
                     rate / 1e6);
    if (measure_and_copy(self, err))
        return err->status;
    return self->settings.preamble ? find_preamble(self, err) : BR_OK;
}

static br_status iq(br_job *job, br_error *err)
{
    inspection self = {job, {.sample_rate = NAN}, .block = BR_NEW(&job->arena, br_cf, BLOCK)};
    if (br_arena_check(&job->arena, err) || br_job_require(job, "input", err) ||
        br_job_read(job, "iq", &br_iq_section, &self.settings, err) ||
        br_capture_open(job->common.input, self.settings.type, &self.capture, err))
        return err->status;
    const br_status status = inspect(&self, err);
    br_capture_close(self.capture);
    return status;
}

BR_DEFINE_JOB(br_job_iq, "iq", iq)
