#include "methods/onnx/beams.h"

#include <string.h>

#include "base/spelling.h"
#include "dsp/estimate/codebook.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"

#define MOST_WEIGHTS ((size_t)1 << 18)

static const struct {
    const char *array, *codebook, *probes;
} keys[] = {{"array", "codebook", "probes"}, {"rx_array", "rx_codebook", "rx_probes"}};

void br_set_detail(br_beam_model *model, const char *key, json_t *value)
{
    model->details = model->details ? model->details : json_object();
    json_object_set_new(model->details, key, value);
}

static const json_t *detail(const br_beam_model *model, const char *key)
{
    return json_object_get(model->details, key);
}

bool br_states_stored_beams(const br_beam_model *model)
{
    return !strcmp(br_json_string(model->details, keys[0].codebook, ""), "stored");
}

size_t br_stated_sides(const br_beam_model *model)
{
    return detail(model, br_states_stored_beams(model) ? keys[1].probes : keys[1].array) ? 2 : 1;
}

br_geometry br_stated_array(const br_beam_model *model, size_t side)
{
    br_geometry array = model->geometry;
    const char *shape = br_json_string(model->details, keys[1].array, "1x1");
    if (side && br_geometry_parse(shape, &array, &(br_error){0}))
        array.columns = array.rows = 1;
    array.spacing = model->geometry.spacing;
    return array;
}

static br_status read_beside(br_beam_model *model, const char *name, br_tensor *table,
                             br_error *err)
{
    const char *slash = strrchr(model->name, '/');
    const int folder = slash && *name != '/' ? (int)(slash + 1 - model->name) : 0;
    const char *path = br_arena_printf(&model->arena, "%.*s%s", folder, model->name, name);
    return br_arena_check(&model->arena, err) ? err->status : br_npy_read(path, table, err);
}

static br_status list_weights(const char *name, const br_tensor *book, size_t elements,
                              json_t *parts, br_error *err)
{
    if (!br_dtype_is_complex(book->dtype) || book->rank != 2 || book->shape[1] != elements ||
        br_tensor_count(book) > MOST_WEIGHTS)
        return br_fail(err, BR_INPUT,
                       "%s must hold complex weights [beams, %zu], at most 2^18 in all", name,
                       elements);
    for (size_t i = 0; i < br_tensor_count(book); i++) {
        json_array_append_new(parts, br_json_real(creal(br_tensor_at(book, i))));
        json_array_append_new(parts, br_json_real(cimag(br_tensor_at(book, i))));
    }
    return BR_OK;
}

static br_status parse_codebook(const char *name, size_t side, br_beam_model *model, br_error *err)
{
    const bool stored = br_same_name(name, "stored");
    if (stored && side)
        return br_fail(err, BR_INPUT, "codebook=stored holds for both ends; leave out rx_codebook");
    if (stored || br_same_name(name, "dft")) {
        br_set_detail(model, keys[side].codebook, json_string(stored ? "stored" : "dft"));
        return BR_OK;
    }
    br_tensor book = {0};
    json_t *parts = json_array();
    br_set_detail(model, keys[side].codebook, parts);
    const bool failed =
        read_beside(model, name, &book, err) ||
        list_weights(name, &book, br_elements(br_stated_array(model, side)), parts, err);
    br_tensor_free(&book);
    return failed ? err->status : BR_OK;
}

static json_t *start_probes(br_beam_model *model, size_t side, const char *form)
{
    json_t *list = json_array();
    br_set_detail(model, keys[side].probes, json_pack("{so}", form, list));
    return list;
}

static br_status load_probes(const char *name, size_t side, br_beam_model *model, br_error *err)
{
    br_tensor table = {0};
    br_status status = read_beside(model, name, &table, err);
    if (!status && table.dtype < BR_F32 && table.rank == 1 && table.shape[0] <= BR_MAX_PROBES) {
        json_t *numbers = start_probes(model, side, "numbers");
        for (size_t i = 0; i < table.shape[0]; i++)
            json_array_append_new(numbers, br_json_real(creal(br_tensor_at(&table, i))));
    } else if (!status) {
        status = list_weights(name, &table, br_elements(br_stated_array(model, side)),
                              start_probes(model, side, "weights"), err);
    }
    br_tensor_free(&table);
    return status;
}

static br_status parse_probes(br_spec *options, const char *text, size_t side, br_beam_model *model,
                              br_error *err)
{
    size_t first = 0, last = SIZE_MAX;
    if (br_has_suffix(text, ".npy"))
        return load_probes(text, side, model, err);
    if (br_spec_range(options, keys[side].probes, &first, &last, err) || first == last ||
        last > BR_MAX_PROBES)
        return br_fail(err, BR_INPUT,
                       "%s=%s must be FILE.npy, or beams A:B of the codebook, from A to B - 1",
                       keys[side].probes, text);
    json_t *numbers = start_probes(model, side, "numbers");
    for (size_t i = first; i < last; i++)
        json_array_append_new(numbers, json_real((double)i));
    return BR_OK;
}

static br_status parse_arrays(br_spec *options, br_beam_model *model, br_error *err)
{
    const char *shape = br_spec_text(options, "array"), *far = br_spec_text(options, "rx_array");
    const char *codebook = br_spec_text(options, "codebook");
    const bool first_probes = br_spec_text(options, "probes") && !detail(model, "probes");
    const bool stored = codebook && br_same_name(codebook, "stored");
    br_geometry receiver = model->geometry;
    if (!shape && ((first_probes && !stored) || (far && !detail(model, "rx_array"))))
        return br_fail(err, BR_INPUT, "with %s its sizes do not show its array; add ,array=CxR",
                       far ? "rx_array" : "probes");
    if ((shape && br_geometry_parse(shape, &model->geometry, err)) ||
        (far && br_geometry_parse(far, &receiver, err)))
        return err->status;
    if (far && (br_elements(receiver) == 1 || br_elements(model->geometry) == 1))
        return br_fail(err, BR_INPUT, "rx_array is for arrays at both ends; give one as array");
    if (far)
        br_set_detail(model, "rx_array", json_string(far));
    return br_spec_number(options, "spacing", "wavelengths", 0.01, 100, &model->geometry.spacing,
                          err);
}

br_status br_stated_beams_parse(br_spec *options, br_beam_model *model, br_error *err)
{
    if (parse_arrays(options, model, err))
        return err->status;
    for (size_t side = 0; side < BR_COUNT(keys); side++) {
        const char *codebook = br_spec_text(options, keys[side].codebook);
        const char *probes = br_spec_text(options, keys[side].probes);
        if (side && (codebook || probes) && !detail(model, "rx_array") &&
            (codebook || !br_states_stored_beams(model)))
            return br_fail(err, BR_INPUT, "%s needs the receiver's array; add ,rx_array=CxR",
                           codebook ? keys[side].codebook : keys[side].probes);
        if ((codebook && parse_codebook(codebook, side, model, err)) ||
            (probes && parse_probes(options, probes, side, model, err)))
            return err->status;
    }
    return BR_OK;
}

static br_status fill_dft(br_geometry array, size_t beams, br_cf *codebook, br_error *err)
{
    const bool line = array.columns == 1 || array.rows == 1;
    const size_t elements = br_elements(array), width = line ? elements : array.columns;
    if (!line && beams != elements)
        return br_fail(err, BR_INPUT,
                       "a panel's DFT has %zu beams, and there are %zu scores; give the codebook "
                       "as a file",
                       elements, beams);
    for (size_t beam = 0; beam < beams; beam++)
        for (size_t i = 0; i < elements; i++) {
            const size_t row = i / width, column = i % width;
            const br_steps steps = br_grid_steps(line ? beams : width, array.rows, beam);
            const double turns = steps.column * (double)column + steps.row * (double)row;
            codebook[beam * elements + i] = br_phasor(-2 * BR_PI * turns);
        }
    return BR_OK;
}

static br_status read_weights(const json_t *parts, const char *key, size_t count, br_cf *weights,
                              br_error *err)
{
    for (size_t i = 0; i < 2 * count; i++) {
        if (!json_is_number(json_array_get(parts, i)))
            return br_fail(err, BR_INPUT, "the file of its %s holds a NaN or an infinity", key);
        ((float *)weights)[i] = (float)json_number_value(json_array_get(parts, i));
    }
    return BR_OK;
}

static size_t count_rows(const br_beam_model *model, size_t side, const json_t *parts)
{
    return json_array_size(parts) / 2 / br_elements(br_stated_array(model, side));
}

size_t br_stated_codebook_size(const br_beam_model *model, size_t side)
{
    return count_rows(model, side, detail(model, keys[side].codebook));
}

br_status br_stated_codebook(const br_beam_model *model, size_t side, size_t beams, br_cf *codebook,
                             br_error *err)
{
    const char *key = keys[side].codebook;
    const json_t *stated = detail(model, key);
    const br_geometry array = br_stated_array(model, side);
    if (json_is_string(stated))
        return fill_dft(array, beams, codebook, err);
    if (!stated)
        return br_fail(err, BR_INPUT, "scores need their beams: add ,%s=dft or ,%s=FILE.npy", key,
                       key);
    if (json_array_size(stated) != 2 * beams * br_elements(array))
        return br_fail(err, BR_INPUT, "it gives %zu scores, and its %s has %zu beams", beams, key,
                       br_stated_codebook_size(model, side));
    return read_weights(stated, key, beams * br_elements(array), codebook, err);
}

size_t br_stated_probe_count(const br_beam_model *model, size_t side)
{
    const json_t *stated = detail(model, keys[side].probes);
    const json_t *numbers = json_object_get(stated, "numbers");
    return numbers ? json_array_size(numbers)
                   : count_rows(model, side, json_object_get(stated, "weights"));
}

br_status br_stated_probes(const br_beam_model *model, size_t side, size_t beams, br_code *numbers,
                           br_cf *weights, bool *by_number, br_error *err)
{
    const char *key = keys[side].probes;
    const json_t *stated = detail(model, key), *listed = json_object_get(stated, "numbers");
    const size_t count = br_stated_probe_count(model, side);
    *by_number = listed;
    if (!listed && br_states_stored_beams(model))
        return br_fail(err, BR_INPUT, "with codebook=stored, %s are beam numbers", key);
    if (!listed)
        return read_weights(json_object_get(stated, "weights"), key,
                            count * br_elements(br_stated_array(model, side)), weights, err);
    if (!beams)
        return br_fail(err, BR_INPUT, "with no codebook to number them, give %s as weights", key);
    for (size_t i = 0; i < count; i++) {
        const double number = json_number_value(json_array_get(listed, i));
        if (number < 0 || number >= (double)beams)
            return br_fail(err, BR_INPUT, "its %s name beam %g, and the beams are 0 to %zu", key,
                           number, beams - 1);
        numbers[i] = (br_code)number;
    }
    return BR_OK;
}
