/* A network as plain data: a list of nodes, each of which reads earlier ones. The training-time
 * sounding and the losses are nodes too. nn/layers.h has one function for each kind:
 *
 *     br_graph graph = {0};
 *     size_t x = br_nn_input(&graph, "x", BR_SHAPE(128));
 *     br_nn_output(&graph, br_nn_relu(&graph, br_nn_dense(&graph, "fc", x, 64)));
 *     if (br_model_create(&graph, seed, &model, err)) ...
 *
 * The first mistake stays in `graph.error`, and later calls do nothing. */
#ifndef BR_NN_GRAPH_H
#define BR_NN_GRAPH_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define BR_NN_MAX_NODES 512
#define BR_NN_MAX_PORTS 8                /* inputs of a graph, and outputs */
#define BR_NN_MAX_SIZE ((size_t)1 << 28) /* values in a sample's tensor, or in a model */
#define BR_NN_MAX_RANK 4
#define BR_NODE_INPUTS 3
#define BR_NODE_INTS 12
#define BR_NODE_REALS 2
#define BR_NODE_TENSORS 4
#define BR_NODE_NAME 48

/* The shape of one sample, row-major. Images are [channels, height, width]. Complex values are
 * [2, ...]: all real parts, then all imaginary parts. */
typedef struct {
    size_t rank;
    size_t dim[BR_NN_MAX_RANK];
} br_shape;

#define BR_SHAPE(...) ((br_shape){sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), {__VA_ARGS__}})

/* Files store br_op_name(), not these numbers. */
typedef enum {
    BR_OP_INPUT,
    BR_OP_PARAMETER,
    BR_OP_CONSTANT,
    BR_OP_DENSE,
    BR_OP_MATMUL,
    BR_OP_CONV,
    BR_OP_MAX_POOL,
    BR_OP_AVERAGE_POOL,
    BR_OP_BATCH_NORM,
    BR_OP_PRELU,
    BR_OP_RELU,
    BR_OP_LEAKY_RELU,
    BR_OP_SIGMOID,
    BR_OP_TANH,
    BR_OP_SIN,
    BR_OP_COS,
    BR_OP_EXP,
    BR_OP_LOG,
    BR_OP_SQRT,
    BR_OP_ATAN,
    BR_OP_ERF,
    BR_OP_SOFTPLUS,
    BR_OP_AFFINE,
    BR_OP_ADD,
    BR_OP_SUBTRACT,
    BR_OP_MULTIPLY,
    BR_OP_DIVIDE,
    BR_OP_POWER,
    BR_OP_MAXIMUM,
    BR_OP_GREATER,
    BR_OP_EQUAL,
    BR_OP_MASK,
    BR_OP_SUM,
    BR_OP_RESHAPE,
    BR_OP_SLICE,
    BR_OP_CONCAT,
    BR_OP_TRANSPOSE,
    BR_OP_NORMALISE,
    BR_OP_SOFTMAX,
    BR_OP_PHASE_ONLY,
    BR_OP_PHASOR,
    BR_OP_COMPLEX_PRODUCT,
    BR_OP_DROPOUT,
    BR_OP_NOISE,
    BR_OP_RANDOM_PHASE,
    BR_OP_RATE_LOSS,
    BR_OP_CROSS_ENTROPY,
    BR_OP_SQUARED_ERROR,
    BR_OP_EVIDENCE,
    BR_OP_STEER,
    BR_OP_ARGUMENT,
    BR_OPS
} br_op;

typedef struct {
    /* What a file stores. br_graph_add() checks it and works out the rest. */
    br_op op;
    char name[BR_NODE_NAME];     /* unique; if empty, one is made up */
    size_t from[BR_NODE_INPUTS]; /* earlier nodes, br_op_inputs() of them */
    size_t ints[BR_NODE_INTS];   /* settings, as nn/layers.h lists them */
    float reals[BR_NODE_REALS];
    float loss_weight; /* unless 0, training minimises this times the node's mean */

    br_shape shape;
    bool shared;       /* reads no input, so one value serves the whole batch */
    size_t parameters; /* where its trained values start in the weights */
    size_t fixed;      /* where its other values start, counted from graph.parameters */
} br_node;

/* All zeros is an empty graph. It holds no pointers. */
typedef struct {
    size_t count;
    br_node nodes[BR_NN_MAX_NODES];
    size_t input_count, inputs[BR_NN_MAX_PORTS];
    size_t output_count, outputs[BR_NN_MAX_PORTS];
    size_t parameters;    /* trained values */
    size_t fixed;         /* batch-norm statistics and constants */
    size_t multiply_adds; /* of the products and convolutions, for one sample; FLOPs are twice it */
    br_error error;
} br_graph;

/* One named part of a model's weights. */
typedef struct {
    char name[BR_NODE_NAME + 16]; /* such as "fc0.weight" */
    br_shape shape;
    size_t offset;
    bool trained;
    float centre, spread; /* it starts uniform in centre +- spread */
} br_weight_tensor;

/* The product of axes first..last-1, or more than BR_NN_MAX_SIZE where it would overflow. */
size_t br_shape_span(br_shape shape, size_t first, size_t last);
size_t br_shape_size(br_shape shape);
bool br_shape_equal(br_shape a, br_shape b);

const char *br_op_name(br_op op);
br_op br_op_named(const char *name); /* BR_OPS if there is none */
size_t br_op_inputs(br_op op);

/* Appends a node, which may come from an untrusted file, and returns its number. `name`, unless
 * NULL, replaces the node's own. */
size_t br_graph_add(br_graph *graph, const char *name, br_node node);

/* The node of this name, or graph->count. */
size_t br_graph_find(const br_graph *graph, const char *name);

/* Lists a node's parts of the weights and returns how many there are. */
size_t br_graph_tensors(const br_graph *graph, size_t node,
                        br_weight_tensor tensors[BR_NODE_TENSORS]);

static inline size_t br_graph_weights(const br_graph *graph)
{
    return graph->parameters + graph->fixed;
}

/* Values in one sample of a node. */
static inline size_t br_graph_size(const br_graph *graph, size_t node)
{
    return br_shape_size(graph->nodes[node].shape);
}

#endif
