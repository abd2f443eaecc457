/* The arrays, codebooks and probes of a statement. Side 0 is the model's array, and side 1 the
 * receiver's, for a model that serves both ends. The weights of files go into the model's details,
 * so that a recording's copy of it is whole. */
#ifndef BR_METHODS_ONNX_BEAMS_H
#define BR_METHODS_ONNX_BEAMS_H

#include "channel/spec.h"
#include "methods/model/model.h"

br_status br_stated_beams_parse(br_spec *options, br_beam_model *model, br_error *err);

size_t br_stated_sides(const br_beam_model *model);
br_geometry br_stated_array(const br_beam_model *model, size_t side);

/* Whether its beams are the arrays' own, which it knows only by number. */
bool br_states_stored_beams(const br_beam_model *model);

/* How many beams a side's codebook has if it is a file; else 0. */
size_t br_stated_codebook_size(const br_beam_model *model, size_t side);

/* The beams that the scores are of, [beams][elements]. */
br_status br_stated_codebook(const br_beam_model *model, size_t side, size_t beams, br_cf *codebook,
                             br_error *err);

/* 0 for a model that reads the channel estimate. */
size_t br_stated_probe_count(const br_beam_model *model, size_t side);

/* Fills `numbers` if the probes are stated by number, which must be below `beams`; else `weights`,
 * [probes][elements]. */
br_status br_stated_probes(const br_beam_model *model, size_t side, size_t beams, br_code *numbers,
                           br_cf *weights, bool *by_number, br_error *err);

void br_set_detail(br_beam_model *model, const char *key, json_t *value);

#endif
