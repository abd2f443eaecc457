#include "results/sound/results.h"

#include <string.h>

#include "formats/file.h"
#include "formats/json.h"
#include "results/report/publish.h"

#define MOST_BYTES BR_GIB

const char *const br_sound_files[] = {
    "sound.yaml", "summary.json", BR_REPORT_FILES, "channels.npy",     "cir.npz",
    "cir.mat",    "figure-*",     "table-*",       "calibration.json", NULL,
};

br_status br_sound_results_check(size_t frames, size_t beams, br_numerology shape, br_error *err)
{
    const size_t each = beams * (shape.guard + br_subcarriers(shape)) * sizeof(br_cf);
    if (frames > MOST_BYTES / each)
        return br_fail(err, BR_INPUT, "with %zu beams, the limit of 1 GiB holds %zu frames", beams,
                       MOST_BYTES / each);
    return BR_OK;
}

static void describe(const br_sound_results *self, json_t *summary)
{
    const br_array_setup *setup = &self->sounder->steering.array_setup;
    json_t *arrays = json_object();
    for (br_end end = 0; end < BR_ENDS; end++)
        json_object_set_new(arrays, br_end_names[end],
                            json_pack("{sI sI sf sI sI}", "columns",
                                      (json_int_t)setup->geometry[end].columns, "rows",
                                      (json_int_t)setup->geometry[end].rows, "spacing",
                                      setup->geometry[end].spacing, "stored_beams",
                                      (json_int_t)setup->stored_beams[end], "beams",
                                      (json_int_t)self->sounder->sweep.ends[end].count));
    json_object_update_new(summary, json_pack("{sb sf sI so}", "complete", false, "bandwidth_hz",
                                              self->sample_rate, "taps",
                                              (json_int_t)self->sounder->taps, "arrays", arrays));
}

static const char *file(br_sound_results *self, const char *name)
{
    return br_output_dir_file(&self->dir, &self->arena, "%s", name);
}

br_status br_sound_results_open(br_sound_results *self, br_output_dir dir,
                                const br_wideband *sounder, size_t frames,
                                const char *configuration, json_t *summary, br_error *err)
{
    br_arena *arena = &self->arena;
    const size_t beams = sounder->sweep.pairs.count;
    self->dir = dir;
    self->sounder = sounder;
    self->shape = br_link_configuration(sounder->link)->sounding;
    self->sample_rate = br_link_devices(sounder->link)->radio->info.sample_rate;
    self->one_room = true;
    self->cir = BR_NEW(arena, br_cf, frames * beams * sounder->taps);
    self->spectra = BR_NEW(arena, br_cf, frames * beams * br_subcarriers(self->shape));
    self->figures = BR_NEW(arena, br_delay_figures, frames);
    self->frame = BR_NEW(arena, int64_t, frames);
    self->position = BR_NEW(arena, int64_t, frames);
    self->repeats = BR_NEW(arena, int64_t, frames);
    self->time_s = BR_NEW(arena, double, frames);
    self->pnr_db = BR_NEW(arena, double, frames);
    self->path_gain_db = BR_NEW(arena, double, frames);
    describe(self, summary);
    if (br_arena_check(arena, err) || br_output_dir_open(&self->dir, err) ||
        br_file_write(file(self, br_sound_files[0]), configuration, strlen(configuration), err) ||
        br_output_dir_lock(&self->dir, "another sounding is being written", err) ||
        br_json_write(file(self, "summary.json"), summary, err))
        return err->status;
    return br_npy_appender_create(file(self, "channels.npy"), BR_C64, 2,
                                  (size_t[]){sounder->survey.entries, sounder->taps},
                                  &self->channels, err);
}

void br_sound_results_close(br_sound_results *self)
{
    br_npy_appender_destroy(self->channels);
    if (!self->frames)
        br_output_dir_roll_back(&self->dir);
    br_output_dir_unlock(&self->dir);
    br_arena_free(&self->arena);
}

br_status br_sound_results_add(br_sound_results *self, size_t position, br_error *err)
{
    const br_wideband *sounder = self->sounder;
    const size_t row = self->frames, beams = sounder->sweep.pairs.count;
    const size_t taps = beams * sounder->taps, bins = beams * br_subcarriers(self->shape);
    if (sounder->faults) {
        br_count_faults(sounder->faults, self->faults);
        self->faulty++;
        return BR_OK;
    }
    if (br_npy_append(self->channels, sounder->channel, 1, err))
        return err->status;
    self->start = row ? self->start : sounder->time;
    memcpy(self->cir + row * taps, sounder->cir, taps * sizeof(br_cf));
    memcpy(self->spectra + row * bins, sounder->spectra, bins * sizeof(br_cf));
    self->figures[row] = sounder->figures;
    self->frame[row] = (int64_t)(row + self->faulty);
    self->position[row] = (int64_t)position;
    self->repeats[row] = (int64_t)sounder->repeats;
    self->time_s[row] = (double)(sounder->time - self->start) / self->sample_rate;
    self->pnr_db[row] = sounder->pnr_db;
    self->path_gain_db[row] = sounder->path_gain_db;
    self->one_room &= self->position[row] == self->position[0];
    self->frames++;
    return BR_OK;
}

static size_t list_beams(const br_sound_results *self, br_named_tensor *arrays)
{
    static const char *const names[BR_ENDS][3] = {
        {"tx_azimuth_deg", "tx_elevation_deg", "tx_weights"},
        {"rx_azimuth_deg", "rx_elevation_deg", "rx_weights"}};
    size_t count = 0;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_swept_end *at = &self->sounder->sweep.ends[end];
        if (!at->weights)
            continue;
        arrays[count++] =
            (br_named_tensor){names[end][0], {BR_F64, 1, {at->count}, at->azimuth_deg}};
        arrays[count++] =
            (br_named_tensor){names[end][1], {BR_F64, 1, {at->count}, at->elevation_deg}};
        arrays[count++] =
            (br_named_tensor){names[end][2], {BR_C64, 2, {at->count, at->width}, at->weights}};
    }
    return count;
}

br_status br_sound_results_save(br_sound_results *self, br_error *err)
{
    const size_t frames = self->frames, beams = self->sounder->sweep.pairs.count;
    const size_t taps = self->sounder->taps, subcarriers = br_subcarriers(self->shape);
    double *delay_s = BR_NEW(&self->arena, double, taps);
    double *frequency_hz = BR_NEW(&self->arena, double, subcarriers);
    if (br_arena_check(&self->arena, err) || br_npy_appender_sync(self->channels, err))
        return err->status;
    for (size_t tap = 0; tap < taps; tap++)
        delay_s[tap] = ((double)tap - (double)self->sounder->early) / self->sample_rate;
    br_subcarrier_frequencies(self->shape, self->sample_rate, frequency_hz);
    enum { ALWAYS = 8 };
    br_named_tensor arrays[ALWAYS + 3 * BR_ENDS] = {
        {"delay_s", {BR_F64, 1, {taps}, delay_s}},
        {"cir", {BR_C64, 3, {frames, beams, taps}, self->cir}},
        {"frequency_hz", {BR_F64, 1, {subcarriers}, frequency_hz}},
        {"spectra", {BR_C64, 3, {frames, beams, subcarriers}, self->spectra}},
        {"frame", {BR_I64, 1, {frames}, self->frame}},
        {"position", {BR_I64, 1, {frames}, self->position}},
        {"time_s", {BR_F64, 1, {frames}, self->time_s}},
        {"path_gain_db", {BR_F64, 1, {frames}, self->path_gain_db}},
    };
    const br_report report = {.arena = &self->arena, .dir = &self->dir};
    return br_report_arrays(&report, "cir", arrays, ALWAYS + list_beams(self, arrays + ALWAYS),
                            err);
}
