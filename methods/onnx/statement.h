/* What the user states of a network from elsewhere: how an estimate or powers go in, and how a
 * beam comes out. A model of kind `onnx` keeps it in its conventions and details. */
#ifndef BR_METHODS_ONNX_STATEMENT_H
#define BR_METHODS_ONNX_STATEMENT_H

#include "methods/onnx/beams.h"

#define BR_ONNX_KIND "onnx"

typedef enum { BR_LAYOUT, BR_SCALING, BR_CONJUGATE, BR_OUTPUT, BR_PHASE, BR_TERMS } br_term;

enum {
    BR_LAYOUT_BLOCKS,
    BR_LAYOUT_PAIRS,
    BR_LAYOUT_POLAR,
    BR_LAYOUT_POWERS,
    BR_LAYOUT_AMPLITUDES,
    BR_LAYOUT_DB
};
enum { BR_UNIT_POWER, BR_UNIT_NORM, BR_UNIT_PEAK, BR_UNSCALED };
enum { BR_CONJUGATE_INPUT = 1, BR_CONJUGATE_OUTPUT = 2 }; /* bits */
enum { BR_WEIGHT_BLOCKS, BR_WEIGHT_PAIRS, BR_RADIANS, BR_TURNS, BR_SCORES };
enum { BR_ANY_PHASE, BR_FIRST_REAL };

typedef struct {
    size_t choice[BR_TERMS];
    double gain; /* on the input, after its scaling */
} br_statement;

size_t br_term_choices(br_term term);

/* Refuses a model for which something is not stated, and says how to state it. */
br_status br_statement_read(const br_beam_model *model, br_statement *statement, br_error *err);
void br_statement_write(const br_statement *statement, br_beam_model *model);

/* Takes the options that follow a model's path. They replace what the model says. */
br_status br_statement_parse(br_spec *options, br_beam_model *model, br_error *err);

/* As those options, with no leading comma. */
void br_statement_text(const br_statement *statement, char *text, size_t size);

#endif
