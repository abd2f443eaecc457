/* A graph laid out on one device: its activations, their gradients and its calls. */
#ifndef BR_NN_NET_H
#define BR_NN_NET_H

#include "base/arena.h"
#include "nn/backend.h"

typedef enum { BR_NO_GRADIENTS, BR_WEIGHT_GRADIENTS, BR_ALL_GRADIENTS } br_net_gradients;

typedef struct {
    br_arena arena;
    br_device *device;
    br_program program;
    float *value[BR_NN_MAX_NODES];
    float *gradient[BR_NN_MAX_NODES]; /* NULL if none arrives; only an input's outlasts the pass */
    bool mapped[BR_NN_MAX_NODES];     /* the host reaches the value, though it is not on_host */
} br_net;

/* Opens a device with room for this many rows and members. The graph must outlive the net. */
br_status br_net_create(br_compute compute, const br_graph *graph, size_t rows, size_t members,
                        br_net_gradients wanted, br_net **out, br_error *err);
void br_net_destroy(br_net *net);

/* Points the calls at the rows, members, weights, gradients and steps that net->program now has. */
void br_net_bind(br_net *net, bool training);

/* For weights that no longer change: computes the shared nodes once and drops their calls. */
void br_net_settle(br_net *net);

/* Memory on the net's device, with a copy of `host` unless that is NULL. */
void *br_net_place(br_net *net, const void *host, size_t bytes);

/* Sets the graph's inputs to program.rows rows of the host's data. `staging` is from the second
 * function, and belongs to the net. */
void br_net_feed(br_net *net, const br_dataset *data, size_t first_row, float *staging);
float *br_net_staging(br_net *net);

/* Copies program.rows rows of a node's value or gradient to the host. */
void br_net_fetch(br_net *net, size_t node, const float *from, float *host);

#endif
