#include "methods/sweeps/model.h"

#include <string.h>

#include "dsp/estimate/codebook.h"
#include "formats/json.h"

const br_sweep_ops *br_sweep_kind(const char *name)
{
    const br_method_class *kind = br_method_find(NULL, name);
    return kind && kind->model && !strcmp(kind->name, name) ? kind->model->sweeps : NULL;
}

static br_status store_book(const br_sweep_book *book, br_beam_model *model, br_error *err)
{
    const br_tensor marks = {BR_U8, 1, {book->count}, book->candidate};
    const br_tensor weights = {
        BR_F32, 3, {book->count, br_elements(book->geometry), 2}, book->weights};
    model->geometry = book->geometry;
    model->details = json_pack("{sI sI}", "tx_beams", (json_int_t)book->dft[BR_TX], "rx_beams",
                               (json_int_t)book->dft[BR_RX]);
    if (br_beam_model_add_tensor(model, "candidate", &marks, err))
        return err->status;
    return book->weights ? br_beam_model_add_tensor(model, "weights", &weights, err) : BR_OK;
}

static json_t *describe_training(const br_sweep_recipe *recipe)
{
    const json_t *before = recipe->start ? recipe->start->training : NULL;
    const br_sweeps *set = recipe->measured;
    json_t *groups = json_array();
    json_array_extend(groups, json_object_get(before, "groups"));
    for (size_t row = 0; set && row < set->count; row++)
        if (!row || set->fingerprint[row] != set->fingerprint[row - 1])
            json_array_append_new(groups, json_integer(set->fingerprint[row]));
    const double sweeps = br_clamp(br_json_number(before, "measured_sweeps", 0), 0, 1e12);
    return json_pack("{sI sb so}", "measured_sweeps",
                     (json_int_t)sweeps + (json_int_t)(set ? set->count : 0), "simulated",
                     recipe->codebook != NULL, "groups", groups);
}

/* The codebook's beams, of which the sweeps may allow fewer to be chosen. */
static br_status agree_on_book(const br_sweep_recipe *recipe, br_arena *arena, br_sweep_book *book,
                               br_error *err)
{
    const br_sweep_book *measured = recipe->measured ? &recipe->measured->book : NULL;
    const br_sweep_book *first = recipe->codebook ? recipe->codebook : measured;
    if (!first)
        return br_fail(err, BR_INPUT, "there are no sweeps to learn from");
    if (recipe->start && br_sweep_model_book(recipe->start, book, err))
        return err->status;
    *book = br_sweep_book_copy(recipe->start ? book : first, arena);
    if (br_arena_check(arena, err) || !measured)
        return br_arena_check(arena, err);
    for (size_t beam = 0; !recipe->start && beam < br_min_size(book->count, measured->count);
         beam++)
        book->candidate[beam] &= measured->candidate[beam];
    if (br_sweep_book_suits(book, measured, err))
        return br_error_prefix(err, "the sweeps are not of the %s beams",
                               recipe->start ? "model's" : "codebook's");
    return BR_OK;
}

br_status br_sweep_model_train(const char *kind, const br_sweep_recipe *recipe, br_beam_model **out,
                               br_error *err)
{
    br_beam_model *model;
    if (br_beam_model_create(kind, &model, err))
        return err->status;
    br_sweep_book book;
    model->conventions = (br_conventions){"powers", "db-above-noise", "none", "beam"};
    model->probes = recipe->probes ? recipe->probes : BR_USUAL_SWEEP_PROBES;
    model->pnr_db = recipe->pnr_db;
    model->training = describe_training(recipe);
    if (agree_on_book(recipe, &model->arena, &book, err) || store_book(&book, model, err) ||
        br_sweep_kind(kind)->train(recipe, model, err)) {
        br_beam_model_destroy(model);
        return err->status;
    }
    *out = model;
    return BR_OK;
}

br_status br_sweep_model_tune(const br_beam_model *start, br_sweep_recipe recipe,
                              br_beam_model **out, br_error *err)
{
    br_sweep_book book;
    if (br_sweep_model_book(start, &book, err))
        return err->status;
    recipe.start = start;
    recipe.codebook = br_sweep_model_is_simulated(start) ? &book : NULL;
    recipe.probes = recipe.probes ? recipe.probes : start->probes;
    recipe.history = br_sweep_model_count(start, "history");
    recipe.ahead = br_sweep_model_count(start, "ahead");
    recipe.position = br_sweep_model_count(start, "position");
    return br_sweep_model_train(start->kind, &recipe, out, err);
}

bool br_sweep_model_is_simulated(const br_beam_model *model)
{
    return br_beam_model_tensor(model, "weights", BR_F32, 3) &&
           json_is_true(json_object_get(model->training, "simulated"));
}

size_t br_sweep_model_count(const br_beam_model *model, const char *detail)
{
    return (size_t)br_clamp(br_json_number(model->details, detail, 0), 0, 1e6);
}

bool br_sweep_model_remembers(const br_beam_model *model)
{
    return br_sweep_model_count(model, "history") ||
           (br_sweep_model_count(model, "position") && br_sweep_model_count(model, "ahead"));
}

br_status br_sweep_model_book(const br_beam_model *model, br_sweep_book *book, br_error *err)
{
    const br_tensor *marks = br_beam_model_tensor(model, "candidate", BR_U8, 1);
    const br_tensor *weights = br_beam_model_tensor(model, "weights", BR_F32, 3);
    *book = (br_sweep_book){
        marks ? marks->shape[0] : 0,
        marks ? marks->data : NULL,
        weights ? weights->data : NULL,
        model->geometry,
        {br_sweep_model_count(model, "tx_beams"), br_sweep_model_count(model, "rx_beams")}};
    const size_t pairs = book->dft[BR_TX] * book->dft[BR_RX];
    const size_t shape[] = {book->count, br_elements(model->geometry), 2};
    if (book->count < 2 || book->count > BR_MAX_SWEEP_BEAMS || !br_sweep_candidates(book) ||
        (pairs && pairs != book->count) ||
        (weights && memcmp(weights->shape, shape, sizeof shape) != 0))
        return br_fail(err, BR_INPUT, "%s holds no whole codebook", model->name);
    return BR_OK;
}

bool br_sweep_model_saw(const br_beam_model *model, const br_sweeps *set, size_t row)
{
    const json_t *groups = json_object_get(model->training, "groups");
    for (size_t i = 0; i < json_array_size(groups); i++)
        if (json_integer_value(json_array_get(groups, i)) == set->fingerprint[row])
            return true;
    return false;
}

br_status br_sweep_book_make(br_geometry geometry, bool extras, uint64_t seed, br_arena *arena,
                             br_sweep_book *book, br_error *err)
{
    const size_t n = br_elements(geometry);
    const size_t columns = geometry.columns * (extras && geometry.rows == 1 && n <= 256 ? 2 : 1);
    const size_t candidates = columns * geometry.rows, random = extras ? 24 : 0;
    const size_t wide_columns = (geometry.columns + 3) / 4, wide_rows = (geometry.rows + 3) / 4;
    const size_t wide = extras ? wide_columns * wide_rows : 0, count = candidates + wide + random;
    if (n < 2 || count > BR_MAX_SWEEP_BEAMS)
        return br_fail(err, BR_INPUT, "a codebook has 2 to %d beams, and this array's has %zu",
                       BR_MAX_SWEEP_BEAMS, n < 2 ? n : count);
    *book = (br_sweep_book){count, BR_NEW(arena, uint8_t, count), BR_NEW(arena, br_cf, count * n),
                            geometry, .dft = {extras ? 0 : n, !extras}};
    if (br_arena_check(arena, err))
        return err->status;
    memset(book->candidate, 1, candidates);
    br_dft_codebook(geometry, columns, geometry.rows, book->weights);
    if (extras) {
        br_dft_codebook(geometry, wide_columns, wide_rows, book->weights + candidates * n);
        br_random_probes(n, random, br_rng_stream(seed, "codebook"),
                         book->weights + (candidates + wide) * n);
    }
    return BR_OK;
}

br_status br_sweep_model_for_array(const char *kind, const br_array_setup *arrays,
                                   br_sweep_recipe recipe, br_beam_model **out, br_error *err)
{
    const br_end end = br_elements(arrays->geometry[BR_TX]) > 1 ? BR_TX : BR_RX;
    const br_codebook *codebook = arrays->codebooks[end];
    if (!br_sweep_kind(kind)->simulates || br_elements(arrays->geometry[!end]) > 1 ||
        (arrays->stored_beams[end] && !arrays->untimed[end]))
        return br_fail(err, BR_INPUT, "%s needs its model here, as %s=FILE; see `beamrig train`",
                       kind, kind);
    br_arena arena = {0};
    br_sweep_book book;
    recipe.codebook = &book;
    bool failed =
        codebook ? br_sweep_book_of(codebook, &arena, &book, err)
                 : br_sweep_book_make(arrays->geometry[end], true, recipe.seed, &arena, &book, err);
    book.geometry = arrays->geometry[end];
    failed = failed || br_sweep_model_train(kind, &recipe, out, err);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}

size_t br_spread_candidates(const br_sweep_book *book, size_t count, br_code *beams)
{
    const size_t candidates = br_sweep_candidates(book);
    size_t taken = 0;
    count = br_min_size(count, candidates);
    for (size_t beam = 0, place = 0; beam < book->count && taken < count; beam++)
        if (book->candidate[beam] && place++ == (2 * taken + 1) * candidates / (2 * count))
            beams[taken++] = (br_code)beam;
    return taken;
}
