#include "experiments/run/codebooks.h"

#include <string.h>

#include "base/vector.h"
#include "calibration/shifter.h"
#include "config/settings.h"
#include "dsp/estimate/codebook.h"
#include "experiments/rig/hardware_settings.h"
#include "formats/codebook_file.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/number.h"
#include "formats/sivers_book.h"
#include "methods/codebook_source.h"
#include "methods/instance.h"
#include "results/notes.h"

typedef struct {
    const char *given[BR_ENDS];
} codebook_settings;

static const br_field fields[] = {
    {"tx", BR_SIZE_OR_PATH(codebook_settings, given[BR_TX]), NULL,
     "transmit beams of a full sweep: their number, a file of weights or a beam book; unset, a "
     "LIDAR model's or one for each element",
     .low = 1, .high = BR_MAX_PROBES},
    {"rx", BR_SIZE_OR_PATH(codebook_settings, given[BR_RX]), NULL,
     "receive beams of a full sweep, given as for codebook.tx", .low = 1, .high = BR_MAX_PROBES},
};
const br_section br_codebook_section = BR_SECTION(codebook_settings, fields);

static const char *const keys[BR_ENDS] = {"codebook.tx", "codebook.rx"};

/* 0 for a file's name, or for no text. */
static size_t count_in(const char *text)
{
    double count;
    return text && !br_quantity_parse(text, NULL, &count, &(br_error){0}) ? (size_t)count : 0;
}

/* A beam book is in the order of the chip's ports, and the driver takes that of the elements. */
static br_status order_by_element(br_job *job, br_end end, br_codebook *book, br_error *err)
{
    br_array_config config;
    if (br_array_settings_read(job, end, &config, err))
        return err->status;
    const br_sizes map = config.element_map;
    for (size_t beam = 0; beam < book->count && map.count == book->elements; beam++) {
        br_code by_port[BR_MAX_ELEMENTS], *codes = book->codes + beam * book->elements;
        memcpy(by_port, codes, book->elements * sizeof *codes);
        for (size_t port = 0; port < map.count; port++)
            codes[map.items[port]] = by_port[port];
    }
    return BR_OK;
}

static br_status check_settable(const br_codebook *book, const br_array_info *array, br_error *err)
{
    if (book->sivers && !(array->vector_modulator && array->states == BR_SIVERS_STATES))
        return br_fail(err, BR_INPUT, "it holds the codes of a Sivers Eder, and this array is a %s",
                       array->model);
    for (size_t i = 0; i < book->count * book->elements; i++) {
        const bool off = book->codes ? book->codes[i] == BR_CODE_OFF : book->weights[i] == 0;
        if (off && !array->can_mute)
            return br_fail(err, BR_INPUT, "beam %zu switches element %zu off, which a %s cannot do",
                           i / book->elements, i % book->elements, array->model);
        if (!off && book->codes && book->codes[i] >= array->states)
            return br_fail(err, BR_INPUT, "beam %zu has the code %u, and a %s has 0 to %zu",
                           i / book->elements, book->codes[i], array->model, array->states - 1);
    }
    return BR_OK;
}

/* Leaves phases and zeros, for shifters that set no amplitudes. True if that changes a beam. */
static bool drop_amplitudes(br_codebook *book)
{
    bool changed = false;
    for (size_t beam = 0; book->weights && beam < book->count; beam++) {
        br_cf *weights = book->weights + beam * book->elements, on[BR_MAX_ELEMENTS];
        size_t count = 0;
        for (size_t e = 0; e < book->elements; e++)
            if (weights[e] != 0)
                on[count++] = weights[e];
        if (!br_is_tapered(on, count))
            continue;
        changed = true;
        for (size_t e = 0; e < book->elements; e++)
            weights[e] = weights[e] == 0 ? 0 : br_phasor(cargf(weights[e]));
    }
    return changed;
}

static br_status load(br_job *job, const char *text, const br_devices *devices, br_end end,
                      br_codebook *book, br_error *err)
{
    if (!devices->arrays[end])
        return br_fail(err, BR_INPUT, "the rig has no array at that end");
    const br_array_info *array = &devices->arrays[end]->info;
    if (array->index_only)
        return br_fail(err, BR_INPUT,
                       "the %s only steers by beam index here, so no beams can be loaded into it",
                       array->model);
    const char *path;
    br_codebook_request request = {array->geometry, end, devices->radio->info.carrier,
                                   .monitor = job->monitor};
    if (br_codebook_source_parse(text, &job->arena, &path, &request, err) ||
        br_codebook_read(path, &request, &job->arena, book, err) ||
        check_settable(book, array, err))
        return err->status;
    return book->sivers ? order_by_element(job, end, book, err) : BR_OK;
}

br_status br_codebooks_load(br_job *job, const br_devices *devices, json_t *summary,
                            const br_codebook *codebooks[BR_ENDS], br_error *err)
{
    codebook_settings settings = {0};
    br_codebook *books = BR_NEW(&job->arena, br_codebook, BR_ENDS);
    if (br_arena_check(&job->arena, err) ||
        br_job_read(job, "codebook", &br_codebook_section, &settings, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const char *text = settings.given[end];
        codebooks[end] = text && !count_in(text) ? &books[end] : NULL;
        if (!codebooks[end])
            continue;
        if (load(job, text, devices, end, &books[end], err))
            return br_job_blame(job, keys[end], err);
        const br_array_info *array = &devices->arrays[end]->info;
        br_summary_note(summary, "The %s codebook is %s, with %zu beams%s.", br_end_names[end],
                        text, books[end].count,
                        books[end].codes ? " as codes, which no calibration corrects" : "");
        if (!array->vector_modulator && drop_amplitudes(&books[end]))
            br_summary_note(summary, "The %s sets no amplitudes, so only its phases are used.",
                            array->model);
    }
    return BR_OK;
}

static br_status make_grid(br_job *job, const br_array *array, size_t count, br_codebook *book,
                           br_error *err)
{
    if (!array || array->info.index_only)
        return br_fail(err, BR_INPUT, "that end has no array that takes weights");
    const br_geometry geometry = array->info.geometry;
    size_t grid[2];
    const size_t made =
        br_share_probes(count, 2, (size_t[]){geometry.columns, geometry.rows}, grid);
    if (made != count)
        return br_fail(err, BR_INPUT, "no grid has %zu beams; the next smaller one has %zu", count,
                       made);
    if (br_codebook_allocate(count, br_elements(geometry), false, &job->arena, book, err))
        return err->status;
    br_dft_codebook(geometry, grid[0], grid[1], book->weights);
    return BR_OK;
}

br_status br_codebooks_make_grids(br_job *job, const br_devices *devices,
                                  const br_codebook *codebooks[BR_ENDS], br_error *err)
{
    codebook_settings settings = {0};
    br_codebook *books = BR_NEW(&job->arena, br_codebook, BR_ENDS);
    if (br_arena_check(&job->arena, err) ||
        br_job_read(job, "codebook", &br_codebook_section, &settings, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const size_t count = count_in(settings.given[end]);
        /* A rig's file may give the number of an array's stored beams, or a plain antenna's one. */
        const br_array *array = devices->arrays[end];
        if (!count || (array ? array->info.index_only && array->info.rows == count : count == 1))
            continue;
        if (make_grid(job, array, count, &books[end], err))
            return br_job_blame(job, keys[end], err);
        codebooks[end] = &books[end];
    }
    return BR_OK;
}

br_status br_codebooks_count(br_job *job, const br_array_setup *arrays, size_t beams[BR_ENDS],
                             br_error *err)
{
    codebook_settings settings = {0};
    if (br_job_read(job, "codebook", &br_codebook_section, &settings, err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_codebook *book = arrays->codebooks[end];
        beams[end] = book ? book->count : count_in(settings.given[end]);
        if (beams[end] || !settings.given[end])
            continue;
        br_error_set(err, BR_INPUT,
                     "a file's beams are loaded into an array of the rig or the twin, and these "
                     "arrays are simulated or emulated; give a number of DFT beams");
        return br_job_blame(job, keys[end], err);
    }
    return BR_OK;
}

static const char *copy_in(br_job *job, const char *folder, br_end end, bool codes)
{
    return br_arena_printf(&job->arena, "%s/codebook-%s.%s", folder, br_end_names[end],
                           codes ? "csv" : "npy");
}

br_status br_codebooks_save(br_job *job, const br_array_setup *arrays, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_codebook *book = arrays->codebooks[end];
        const char *path = book ? copy_in(job, job->common.output, end, book->codes) : NULL;
        if (br_arena_check(&job->arena, err) || (book && br_codebook_write(book, path, err)))
            return err->status;
    }
    return BR_OK;
}

static bool names_file(const br_settings *settings, br_end end)
{
    const br_yaml *node = br_settings_find(settings, keys[end])->node;
    return node && node->text && !count_in(node->text);
}

static bool has_timed_steps(br_player *player)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (br_player_array(player, end) && !br_player_array(player, end)->info.max_steps)
            return false;
    return true;
}

static br_status replay_end(br_job *job, br_player *player, br_end end, br_settings *recorded,
                            br_error *err)
{
    const bool from_file = names_file(recorded, end);
    if ((from_file || names_file(job->settings, end)) && !has_timed_steps(player) &&
        br_settings_find(job->settings, keys[end])->node) {
        br_error_set(err, BR_INPUT,
                     "the array had no timed steps, so the recording holds only the beams of its "
                     "own codebook");
        return br_job_blame(job, keys[end], err);
    }
    /* A recorded sweep may have had its size from a model that the replay leaves out. */
    const json_t *sizes = json_object_get(br_player_header(player), "codebook");
    const json_int_t beams = json_integer_value(json_object_get(sizes, br_end_names[end]));
    const char *codes = copy_in(job, job->common.input, end, true);
    const char *weights = copy_in(job, job->common.input, end, false);
    const char *count = br_arena_printf(&job->arena, "%" JSON_INTEGER_FORMAT, beams);
    if (br_arena_check(&job->arena, err))
        return err->status;
    const char *text = !from_file ? count : br_is_file(codes) ? codes : weights;
    return from_file || beams
               ? br_settings_set(recorded, keys[end], text, BR_RECORDING_JOURNAL, err)
               : BR_OK;
}

br_status br_codebooks_replay(br_job *job, br_player *player, br_settings *recorded, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++)
        if (replay_end(job, player, end, recorded, err))
            return err->status;
    return BR_OK;
}
