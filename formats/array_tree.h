/* The arrays in a file of several, as a tree, and the one rule for naming and choosing among them.
 *
 * A name is a path: `data.H`, `group/H`, `cells{2}` or `users(3).H`, with indices from 1. Cells
 * that get no index are stacked along new first axes. `I+Q` joins two real arrays into one. */
#ifndef BR_FORMATS_ARRAY_TREE_H
#define BR_FORMATS_ARRAY_TREE_H

#include <stdint.h>

#include "base/arena.h"
#include "base/tensor.h"

#define BR_MAX_TREE_DEPTH 32

typedef struct br_array_node {
    enum { BR_NODE_OTHER, BR_NODE_NUMBERS, BR_NODE_FIELDS, BR_NODE_CELLS } kind;
    const char *name; /* among its parent's fields */
    const char *what; /* BR_NODE_OTHER is this, such as "text" */
    br_dtype part;    /* the stored type of a real number, or of each part of a complex one */
    bool is_complex;
    size_t rank, shape[BR_MAX_RANK]; /* of the numbers or the cells */
    struct br_array_node *members;   /* fields, or cells in column-major order */
    size_t count;
    union { /* the reader's own */
        void *pointer;
        uint64_t number;
    };
} br_array_node;

typedef struct br_array_tree {
    br_arena arena;
    br_array_node root;
    bool from_matlab;
    size_t file_size, nodes;
    /* Gives row-major numbers. `variable` is the field of the root that holds them. */
    br_status (*load)(struct br_array_tree *self, const br_array_node *variable,
                      const br_array_node *numbers, br_tensor *out, br_error *err);
    void (*close)(struct br_array_tree *self);
} br_array_tree;

typedef struct {
    br_tensor tensor;
    char name[256];    /* as given or chosen; "" in an .npy file */
    br_dtype part;     /* as in the node, since complex whole numbers come as floats */
    bool from_matlab;  /* whose users often put samples last */
    bool stacked;      /* from cells */
    bool beside_parts; /* it was chosen as complex, but two real arrays are larger */
} br_stored_array;

/* A NULL name takes the only array, or the only complex one; single numbers do not count. If there
 * is a choice, the message names `option`, which is NULL if the user has none. Closes the tree. */
br_status br_array_tree_take(br_array_tree *tree, const char *name, const char *option,
                             br_stored_array *out, br_error *err);
br_status br_array_tree_take_tensor(br_array_tree *tree, const char *name, br_tensor *out,
                                    br_error *err);

/* For readers: gives a node its empty members. */
br_status br_array_tree_grow(br_array_tree *tree, br_array_node *node, size_t count, br_error *err);

/* For readers: false if `name` cannot lead into this field of the root, so its name is enough. */
bool br_array_tree_needs(const char *name, const char *variable);

/* Joins real and imaginary parts of one shape, and frees neither. */
br_status br_complex_from_parts(const br_tensor *real, const br_tensor *imaginary, br_tensor *out,
                                br_error *err);

#endif
