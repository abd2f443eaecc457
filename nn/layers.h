/* The kinds of node. Each function appends one to the graph and returns its number; `x`, `a` and
 * `b` are such numbers. A `name` may be NULL. Axes count from 0 and leave out the batch.
 * Settings go to the node's `ints` and `reals` in the order of the arguments; a shape goes as its
 * axes, followed by zeros. */
#ifndef BR_NN_LAYERS_H
#define BR_NN_LAYERS_H

#include "nn/graph.h"
#include "nn/window.h"

size_t br_nn_input(br_graph *graph, const char *name, br_shape shape);
void br_nn_output(br_graph *graph, size_t x);

/* Adds `weight` times the batch mean of x, which has one value a sample, to the training loss. */
void br_nn_minimise(br_graph *graph, size_t x, float weight);

/* Tensors of the model, NAME.value. A parameter starts uniform in centre +- spread. A constant
 * starts at zero: fill it through br_model_tensor(). */
size_t br_nn_parameter(br_graph *graph, const char *name, br_shape shape, float centre,
                       float spread);
size_t br_nn_constant(br_graph *graph, const char *name, br_shape shape);

/* On the last axis, with NAME.weight [inputs, units] and NAME.bias. */
size_t br_nn_dense(br_graph *graph, const char *name, size_t x, size_t units);
/* a [..., k] times b [k, n]. Either may be shared, which is how layers share weights. */
size_t br_nn_matmul(br_graph *graph, size_t a, size_t b);

/* On [channels, height, width] or [channels, length], with NAME.weight [filters, channels, kernel
 * height, kernel width] and NAME.bias. */
size_t br_nn_conv(br_graph *graph, const char *name, size_t x, size_t filters, br_window window);
size_t br_nn_max_pool(br_graph *graph, size_t x, br_window window);
size_t br_nn_average_pool(br_graph *graph, size_t x, bool count_padding, br_window window);

/* For each index of axis 0, with NAME.scale, .shift, .mean and .variance. Each training step moves
 * the last two by `momentum` of the way to the batch's. */
size_t br_nn_batch_norm(br_graph *graph, const char *name, size_t x, float epsilon, float momentum);

/* Value by value. `op` is BR_OP_RELU, _SIGMOID, _TANH, _SIN, _COS, _EXP, _LOG, _SQRT,
 * _ATAN, _ERF or _SOFTPLUS. */
size_t br_nn_apply(br_graph *graph, br_op op, size_t x);
size_t br_nn_relu(br_graph *graph, size_t x);
size_t br_nn_leaky_relu(br_graph *graph, size_t x, float slope);
size_t br_nn_affine(br_graph *graph, size_t x, float scale, float shift);
/* With NAME.slope, one for each index of axis 0. */
size_t br_nn_prelu(br_graph *graph, const char *name, size_t x);

/* With NumPy's broadcasting; either may be shared. `op` is BR_OP_ADD, _SUBTRACT, _MULTIPLY,
 * _DIVIDE, _POWER or _MAXIMUM; _GREATER or _EQUAL, which give 1 or 0; or _MASK, which gives b where
 * a is not 0, and else minus infinity. */
size_t br_nn_combine(br_graph *graph, br_op op, size_t a, size_t b);
size_t br_nn_add(br_graph *graph, size_t a, size_t b);
size_t br_nn_multiply(br_graph *graph, size_t a, size_t b);
/* The axis stays, with length 1. */
size_t br_nn_sum(br_graph *graph, size_t x, size_t axis);

size_t br_nn_reshape(br_graph *graph, size_t x, br_shape shape);
size_t br_nn_flatten(br_graph *graph, size_t x);
/* Indices start..start+count-1 of an axis. They wrap round at its end. */
size_t br_nn_slice(br_graph *graph, size_t x, size_t axis, size_t start, size_t count);
size_t br_nn_concat(br_graph *graph, size_t a, size_t b, size_t axis);
/* Axis i of the result is axis order[i] of x. `order` has one entry for each axis. */
size_t br_nn_transpose(br_graph *graph, size_t x, const size_t *order);

/* Scales the values of axes `axis` and later, together, to a sum of squares of `power`. */
size_t br_nn_normalise(br_graph *graph, size_t x, size_t axis, float power);
/* On the last axis. */
size_t br_nn_softmax(br_graph *graph, size_t x);

/* Complex x to the unit-norm weights with its phases; a zero gets phase 0. */
size_t br_nn_phase_only(br_graph *graph, size_t x);
/* Radians [...] to complex [2, ...] of this modulus. Unless `levels` is 0, phases are rounded to
 * that many a turn, and the gradient passes straight through the rounding. */
size_t br_nn_phasor(br_graph *graph, size_t x, size_t levels, float modulus);
/* A x, or with `adjoint` A^H x, for complex A [2, rows, columns] and x [2, n]. With probes as the
 * rows of A and a channel as x, it gives the probe values. A may be shared or differ by sample. */
size_t br_nn_complex_product(br_graph *graph, const char *name, size_t a, size_t x, bool adjoint);

/* These three act in training only. Noise is circular Gaussian on complex x, with a variance of
 * 10^(-PNR/10) and a PNR drawn for each sample. The random phase is common to a sample. */
size_t br_nn_dropout(br_graph *graph, size_t x, float rate);
size_t br_nn_noise(br_graph *graph, const char *name, size_t x, float low_pnr_db,
                   float high_pnr_db);
size_t br_nn_random_phase(br_graph *graph, size_t x);

/* Losses have one value a sample; pass them to br_nn_minimise(). */
#define BR_NN_MAX_USERS 16
/* Minus the users' mean of log2(1 + |h_k w_k|^2 / (1/snr + sum over j != k of |h_k w_j|^2)), for
 * complex channels and weights of one shape, user by user. There is no conjugate; `snr` is linear.
 */
size_t br_nn_rate_loss(br_graph *graph, size_t channel, size_t weights, size_t users, float snr);
/* Of softmax(logits) against `labels`: a share for each class, or one value, the class. */
size_t br_nn_cross_entropy(br_graph *graph, size_t logits, size_t labels);
/* The mean of (a - b)^2. */
size_t br_nn_squared_error(br_graph *graph, size_t a, size_t b);

#endif
