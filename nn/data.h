/* What a job reads, and where it runs. */
#ifndef BR_NN_DATA_H
#define BR_NN_DATA_H

#include "base/pool.h"
#include "base/tensor.h"
#include "nn/graph.h"

/* The samples of one graph input, [rows][its size]. BR_I8, BR_U8, BR_I32 and BR_F32 become floats
 * batch by batch. BR_C64 feeds a complex input, and has half as many entries. */
typedef struct {
    br_dtype dtype;
    const void *values;
} br_column;

typedef struct {
    size_t rows;
    br_column inputs[BR_NN_MAX_PORTS]; /* in the order of graph.inputs */
} br_dataset;

typedef struct br_backend br_backend;

/* All zeros is the CPU and the calling thread. No result depends on the pool. */
typedef struct {
    const br_backend *backend;
    br_pool *pool;
} br_compute;

/* Refuses types that do not fit the graph's inputs. */
br_status br_dataset_check(const br_dataset *data, const br_graph *graph, br_error *err);

/* The bytes of a row that gives `size` floats. */
size_t br_column_row_bytes(br_column column, size_t size);

/* Turns one row, in the host's memory, into `size` floats. */
void br_column_read(br_column column, size_t size, size_t row, float *out);

#endif
