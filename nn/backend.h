/* The table behind which the CPU and the GPU sit. The trainer and the predictor touch tensor memory
 * through it alone. Its calls may only queue their work; the first failure is kept, later calls
 * then do nothing, and finish() reports it. */
#ifndef BR_NN_BACKEND_H
#define BR_NN_BACKEND_H

#include "nn/data.h"
#include "nn/step.h"

/* One node at work. Its tensors are [members][rows][size], or [members][size] where they are
 * shared, and lie in the back end's memory; br_call_member() picks out one member. */
typedef struct {
    const br_node *node; /* in the host's memory */
    size_t number;       /* of the node, for br_step_key() */
    size_t rows;         /* 1 for a shared node */
    size_t size;         /* of one row of y */

    br_shape x_shape[BR_NODE_INPUTS];
    size_t x_size[BR_NODE_INPUTS]; /* 0 past the last input */
    bool x_shared[BR_NODE_INPUTS];
    const float *x[BR_NODE_INPUTS];
    float *y;

    /* Gradients. Where one is NULL it is not wanted; without dy the node has no backward pass.
     * A later call reuses the memory of dy, and for some layers (br_layer.in_place) dx[0] is dy. */
    float *dy;
    float *dx[BR_NODE_INPUTS];     /* to overwrite */
    float *dx_sum[BR_NODE_INPUTS]; /* where x has other readers: dx is then added to this */

    float *w, *dw; /* its trained tensors, one after the other, and their gradients to overwrite */
    float *fixed;  /* its other tensors */
    float *kept;   /* [members][kept_size], from the forward pass for the backward pass */
    size_t kept_size;
    const br_step *step; /* [members] */
    void *own;           /* whatever the back end's prepare() keeps for this call */

    bool training;
    bool chained; /* the next call is the only reader of y, so a back end may fuse the two */
    bool fused;   /* prepare() has done so */
} br_call;

/* Values in one member's input k. */
BR_PORTABLE size_t br_call_x_count(const br_call *call, size_t k)
{
    return (call->x_shared[k] ? 1 : call->rows) * call->x_size[k];
}

/* The calls of a graph, in order, for several members in lockstep. Inputs and reshapes have none.
 */
typedef struct {
    const br_graph *graph;
    br_call *calls;
    size_t count;
    size_t rows, members;
    float *weights;   /* [members][br_graph_weights()] */
    float *gradients; /* [members][graph->parameters] */
    br_step *steps;   /* [members] */
} br_program;

br_call br_call_member(const br_program *program, const br_call *call, size_t member);

/* One queue of work, used by one thread at a time. A back end's own state follows this. */
typedef struct {
    const br_backend *table;
} br_device;

struct br_backend {
    const char *name;
    bool on_host;    /* it can read the host's memory, and a pool's threads may each run a device */
    size_t lockstep; /* the most members to put in one program */
    size_t work_bytes; /* inference cuts a batch into parts whose activations take about this */

    /* The device may spread its kernels over `pool`. */
    br_status (*open)(br_pool *pool, br_device **out, br_error *err);
    void (*close)(br_device *device);
    br_status (*finish)(br_device *device, br_error *err); /* waits for the queue */

    /* Zeroed memory that lasts until close(), which all devices of the back end can use. */
    void *(*alloc)(br_device *device, size_t bytes);
    /* The host's side is free for reuse, or filled, when these return. */
    void (*upload)(br_device *device, void *to, const void *host, size_t bytes);
    void (*download)(br_device *device, void *host, const void *from, size_t bytes);

    /* Called once, with the most rows and members that the program will have. It may allocate, and
     * refuses a layer that it lacks by name. br_net_settle() may later drop calls. */
    br_status (*prepare)(br_device *device, br_program *program, br_error *err);
    void (*forward)(br_device *device, const br_program *program);
    /* Sets dy of each loss to loss_weight / rows, then runs the calls in reverse. */
    void (*backward)(br_device *device, const br_program *program);

    /* Fills `out`, [members][rows][size], from column rows order[br_step_row()]. */
    void (*gather)(br_device *device, const br_program *program, br_column column, size_t size,
                   const uint32_t *order, float *out);
    /* Applies the gradients. `moments` is [members][2][graph->parameters]. */
    void (*update)(br_device *device, const br_program *program, const br_optimiser *optimiser,
                   float *moments);
    /* Adds the batch's loss to each active member's step, and counts the step. */
    void (*advance)(br_device *device, const br_program *program);

    /* Does `work` `count` times. The work is calls of the five kernels above, always with the same
     * arguments for the same `tag`, so a device may record it once and replay the record. */
    void (*repeat)(br_device *device, size_t tag, size_t count, void (*work)(void *context),
                   void *context);
};

extern const br_backend br_cpu_backend;

static inline const br_backend *br_compute_backend(br_compute compute)
{
    return compute.backend ? compute.backend : &br_cpu_backend;
}

#endif
