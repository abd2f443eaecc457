/* What the import's files share. The file is run once on a batch of one: what depends only on
 * constants and shapes is computed there and then, and the rest appends layers to the graph.
 *
 * The first mistake stays in `graph->error`. Later calls are harmless and give junk. */
#ifndef BR_METHODS_ONNX_IMPORTER_H
#define BR_METHODS_ONNX_IMPORTER_H

#include <stdint.h>

#include "formats/onnx/onnx.h"
#include "nn/layers.h"

/* A constant, or else a node that has these values in this order, in whatever shape. */
typedef struct {
    br_onnx_shape shape;
    const double *constant;
    size_t node;
    bool integer;
    bool sole; /* it comes straight from a dense layer, and only one operator reads it */
} br_value;

typedef struct br_operator br_operator;

typedef struct {
    br_arena arena;
    br_graph *graph;
    const double *tensors[BR_NN_MAX_NODES][BR_NODE_TENSORS]; /* of each node; NULL is zeros */
    long opset;
    size_t batch; /* that the file's shapes were written for; 1 if it is left open */
    bool open_batch;
    size_t work_left; /* values that folding may still make or read */

    /* The node that is being imported. */
    const br_onnx_node *node;
    const br_operator *op;
    const br_value **inputs; /* NULL where one is left out */
    size_t output;           /* which of its outputs is wanted */
} br_importer;

struct br_operator {
    const char *name;
    size_t inputs;                     /* that must be there */
    br_value (*build)(br_importer *m); /* NULL if it takes only constants */
    int variant;                       /* for a `build` that serves several operators */
    double (*fold)(const double *x);   /* value by value, where all inputs are constants */
};

/* Each ends with an empty row. */
extern const br_operator br_layout_operators[], br_index_operators[], br_pointwise_operators[],
    br_activation_operators[], br_layer_operators[], br_reduce_operators[];

/* values.c */
br_value br_refuse(br_importer *m, const char *format, ...) BR_PRINTF(2, 3);

/* Counts against the limit on folding; false if it is past that. */
bool br_charge(br_importer *m, size_t values);

/* Makes `value` a constant of its shape and gives its zeros to fill, or NULL after a mistake. */
double *br_fill(br_importer *m, br_value *value);
br_value br_scalar(br_importer *m, double x);

/* A node with the values in this shape. */
size_t br_view(br_importer *m, br_value x, br_shape shape);
size_t br_node_of(br_importer *m, br_value x);

/* A view as [all before the axis, the axis, all after it]. */
size_t br_view_along(br_importer *m, br_value x, size_t axis);

static inline br_value br_result_of(size_t node, br_onnx_shape shape)
{
    return (br_value){.shape = shape, .node = node};
}

/* The current node's inputs and attributes. br_input() is for inputs that the operator requires. */
static inline br_value br_input(const br_importer *m, size_t index)
{
    return *m->inputs[index];
}
const br_value *br_optional_input(const br_importer *m, size_t index);
const br_onnx_tensor *br_attribute(const br_importer *m, const char *name);
double br_number(const br_importer *m, const char *name, double fallback);
bool br_text_is(const br_importer *m, const char *name, const char *fallback, const char *text);

/* Integers, from the attribute if there is one, and else from a constant input. */
typedef struct {
    bool given;
    size_t count;
    long at[2 * BR_MAX_RANK];
} br_list;

#define BR_NO_INPUT SIZE_MAX
br_list br_read_list(br_importer *m, const char *attribute, size_t input);

/* An integer, held to a size at which arithmetic on lengths cannot overflow. */
long br_whole(double x);

/* Counts a negative axis from the end. */
size_t br_axis(br_importer *m, long axis, size_t rank);

/* A bit for each listed axis. */
unsigned br_axis_set(br_importer *m, br_list axes, size_t rank);

/* arithmetic.c: with NumPy's broadcasting. */
br_onnx_shape br_broadcast(br_importer *m, br_onnx_shape a, br_onnx_shape b);
br_value br_fold(br_importer *m, double (*fold)(const double *x), const br_value *x, size_t count);
br_value br_combine(br_importer *m, br_op op, br_value a, br_value b);
br_value br_apply(br_importer *m, br_op op, br_value x);
br_value br_affine(br_importer *m, br_value x, double scale, double shift);
br_value br_absolute(br_importer *m, br_value x);
br_value br_limit(br_importer *m, br_value x, double low, double high);

/* ONNX Runtime's pools start from the lowest float, so they never give minus infinity. */
br_value br_pooled_maximum(br_importer *m, br_value largest);

br_value br_select(br_importer *m, br_value condition, br_value yes, br_value no);

/* Makes `bias` that of the dense layer that gives x, if it can be. */
bool br_takes_as_bias(br_importer *m, br_value x, br_value bias);

/* A constant that was written out for each sample of a fixed batch, cut to one. */
br_value br_one_sample(const br_importer *m, br_value x, size_t rank);

/* layout.c and index.c */
br_value br_swapped(br_importer *m, br_value x, size_t a, size_t b);
br_value br_joined(br_importer *m, br_value a, br_value b, size_t axis);

#endif
