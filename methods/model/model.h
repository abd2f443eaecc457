/* A trained network with all that is needed to use it, and its file. docs/guides/models.md has the
 * format.
 */
#ifndef BR_METHODS_MODEL_MODEL_H
#define BR_METHODS_MODEL_MODEL_H

#include <jansson.h>

#include "formats/named.h"
#include "methods/method.h"
#include "nn/model.h"

/* One user of one of several sources. */
typedef struct {
    int64_t source; /* its place in a list of sources */
    int64_t station, index;
    int64_t fingerprint; /* the same however the source is named or cut */
} br_user_id;

/* How a network's input and output are to be read. */
typedef struct {
    const char *input_layout, *input_scaling, *input_conjugation, *output_kind;
} br_conventions;

#define BR_MODEL_TENSORS 16

struct br_beam_model {
    br_arena arena;
    const char *name; /* for messages: its file, or else its kind */
    const char *kind;
    br_model *network; /* owned; NULL for a kind that has plain tensors instead */
    size_t tensor_count;
    br_named_tensor tensors[BR_MODEL_TENSORS]; /* in the arena */
    br_conventions conventions;
    br_geometry geometry;
    size_t probes;
    size_t group; /* users served at once */
    double pnr_db;
    json_t *details;             /* owned: what else its kind needs to know, or NULL */
    br_model *position_baseline; /* owned, or NULL: for a LIDAR model, `position` trained on the
                                    same data */
    json_t *training; /* owned: the recipe, and `sources`, the list that `users` refers to */
    size_t user_count;
    br_user_id *users; /* those it was trained on */
};

/* An empty model of a kind, for a trainer to fill. */
br_status br_beam_model_create(const char *kind, br_beam_model **out, br_error *err);
void br_beam_model_destroy(br_beam_model *model);

/* Refuses a model that has plain tensors. */
br_status br_beam_model_need_network(const br_beam_model *model, br_error *err);

/* Adds a copy. */
br_status br_beam_model_add_tensor(br_beam_model *model, const char *name, const br_tensor *tensor,
                                   br_error *err);

/* NULL if the model has none of that name, type and rank. */
const br_tensor *br_beam_model_tensor(const br_beam_model *model, const char *name, br_dtype dtype,
                                      size_t rank);

/* A model of any kind. It may run on the executor of the settings, which may be NULL. A path that
 * ends in .onnx may have options after it; see methods/onnx/model.h. */
br_status br_beam_model_open(const br_settings *settings, const char *path, br_beam_model **out,
                             br_error *err);

/* The same with no executor. It refuses a model that has no network. */
br_status br_beam_model_load(const char *path, br_beam_model **out, br_error *err);
br_status br_beam_model_save(const br_beam_model *model, const char *path, br_error *err);

/* The part of a file that says what the network is for. */
json_t *br_beam_model_metadata(const br_beam_model *model);
br_status br_beam_model_read_metadata(br_beam_model *model, json_t *metadata, br_error *err);

/* Reads NAME or NAME=FILE. `name` is kept in the arena, and `model` is NULL without a file. */
br_status br_method_parse(const br_settings *settings, const char *text, br_arena *arena,
                          const char **name, br_beam_model **model, br_error *err);

/* Refuses a model of another kind, with other conventions, or for another array. */
br_status br_beam_model_check(const br_beam_model *model, const char *kind,
                              const br_conventions *conventions, br_geometry geometry,
                              br_error *err);

#endif
