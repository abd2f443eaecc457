/* Sounds the beams of a model's codebook on a method's arrays, or in recorded sweeps. */
#include <string.h>

#include "methods/sweeps/model.h"

static br_status list_beams(br_method *method, br_end end, br_power_prober *self, br_error *err)
{
    const br_sweep_book *book = &self->book;
    br_beam_buffer *all = &self->pairs.all;
    self->pairs.values = BR_NEW(&method->arena, br_cf, book->count);
    if (br_beam_buffer_init(method, book->count, all, err))
        return err->status;
    for (size_t beam = 0; beam < book->count; beam++)
        all->index[end][beam] = (br_code)beam;
    if (!method->array_setup.stored_beams[end])
        memcpy(all->weights[end], book->weights,
               book->count * method->elements[end] * sizeof(br_cf));
    return BR_OK;
}

static br_status check_array(const br_sweep_book *book, br_geometry array, br_error *err)
{
    const br_geometry own = book->geometry;
    if (book->weights && (own.columns != array.columns || own.rows != array.rows))
        return br_fail(err, BR_INPUT, "its beams are for a %zux%zu array, and this one is %zux%zu",
                       own.columns, own.rows, array.columns, array.rows);
    return BR_OK;
}

/* True if the model's beams are those of the user's codebook, as far as either has weights. */
static bool is_codebook(const br_sweep_book *book, const br_codebook *codebook)
{
    br_sweep_book offered = *book;
    offered.weights = codebook->weights;
    return book->count == codebook->count && (!book->weights || codebook->weights) &&
           !br_sweep_book_suits(book, &offered, &(br_error){0});
}

static br_status place_pairs(br_method *method, br_power_prober *self, br_error *err)
{
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_codebook *codebook = method->array_setup.codebooks[end];
        if (codebook && codebook->count != self->book.dft[end])
            return br_fail(err, BR_INPUT, "its %zu beams are not the %zu of codebook.%s",
                           self->book.dft[end], codebook->count, br_end_names[end]);
    }
    return br_pairs_init(method, self->book.dft, &self->pairs, err);
}

static br_status place_beams(br_method *method, br_power_prober *self, br_error *err)
{
    const br_array_setup *arrays = &method->array_setup;
    const br_sweep_book *book = &self->book;
    if (arrays->recorded)
        return list_beams(method, BR_TX, self, err);
    const bool at[] = {method->elements[BR_TX] > 1 || arrays->stored_beams[BR_TX],
                       method->elements[BR_RX] > 1 || arrays->stored_beams[BR_RX]};
    const br_end end = at[BR_TX] ? BR_TX : BR_RX;
    if (book->dft[BR_TX] > 1 && book->dft[BR_RX] > 1)
        return place_pairs(method, self, err);
    if (at[BR_TX] && at[BR_RX])
        return br_fail(err, BR_INPUT, "its beams are for one array, and both ends have one here");
    if (check_array(book, arrays->geometry[end], err))
        return err->status;
    const br_codebook *codebook = arrays->codebooks[end];
    if (codebook && (!book->weights || is_codebook(book, codebook)))
        br_method_use_codebook(method, end);
    else if (codebook || !book->dft[BR_TX])
        br_method_use_weights(method, end);
    size_t beams[BR_ENDS] = {1, 1};
    beams[end] = book->count;
    if (book->dft[BR_TX] && !arrays->codebooks[end])
        return br_pairs_init(method, beams, &self->pairs, err);
    const size_t stored = arrays->stored_beams[end];
    if (!stored && !book->weights)
        return br_fail(err, BR_INPUT,
                       "it knows its beams only by number; give their file as codebook.%s",
                       br_end_names[end]);
    if (stored && stored != book->count)
        return br_fail(err, BR_INPUT, "its %zu beams are not the %zu that this array offers",
                       book->count, stored);
    if (list_beams(method, end, self, err))
        return err->status;
    return br_check_zeros(arrays, &self->pairs.all.beams, err);
}

br_status br_power_prober_init(br_method *method, br_power_prober *prober, br_error *err)
{
    const br_beam_model *model = method->config->model;
    br_sweep_book book;
    if (strcmp(model->kind, method->method_class->name) != 0)
        return br_fail(err, BR_INPUT, "%s is a %s model, not a %s model", model->name, model->kind,
                       method->method_class->name);
    if (br_sweep_model_book(model, &book, err))
        return err->status;
    prober->book = br_sweep_book_copy(&book, &method->arena);
    prober->pnr_db = (float)method->setup.pnr_db;
    if (place_beams(method, prober, err))
        return br_error_prefix(err, "%s", model->name);
    if (br_beam_buffer_init(method, book.count, &prober->round, err))
        return err->status;
    prober->round.beams.amplitudes = method->beam.beams.amplitudes = true;
    return BR_OK;
}

br_status br_power_prober_read(br_power_prober *prober, br_port *port, const br_code *beams,
                               size_t count, float *readings, br_error *err)
{
    for (size_t i = 0; i < count; i++)
        br_pairs_copy(port->method, &prober->pairs, beams[i], &prober->round, i);
    prober->round.beams.count = count;
    if (br_port_probe(port, &prober->round.beams, prober->pairs.values, err))
        return err->status;
    for (size_t i = 0; i < count; i++) {
        const float amplitude = cabsf(prober->pairs.values[i]);
        readings[i] = isnormal(amplitude) ? 20 * log10f(amplitude) + prober->pnr_db : -INFINITY;
    }
    return BR_OK;
}

size_t br_power_prober_choose(const br_power_prober *prober, br_port *port, const float *scores)
{
    br_choice *choice = port->choice;
    choice->ranked = 0;
    for (size_t beam = 0; beam < prober->book.count; beam++)
        if (prober->book.candidate[beam])
            br_rank_insert(choice->ranking, &choice->ranked, beam, scores);
    br_pairs_copy(port->method, &prober->pairs, choice->ranking[0], &port->method->beam, 0);
    return choice->ranking[0];
}
