/* The layers of nn/directions, with plain sums and an explicit inverse. */
#include "base/numeric.h"
#include "nn/directions/arithmetic.h"
#include "tests/nn/reference.h"

#define MOST_PROBES 8
#define MOST_DIRECTIONS 128

static br_cd response(const br_node *node, size_t direction, size_t element)
{
    const size_t columns = node->ints[0], grid_columns = node->ints[2];
    const size_t along = direction % grid_columns * (element % columns);
    const size_t up = direction / grid_columns * (element / columns);
    return cexp(2 * BR_PI * I *
                ((double)along / (double)grid_columns + (double)up / (double)node->ints[3]));
}

static br_cd entry(const double *tensor, size_t count, size_t i)
{
    return tensor[i] + I * tensor[count + i];
}

static void steer(const br_node *node, const double *const *x, double *y)
{
    const size_t beams = node->shape.dim[1], n = node->shape.dim[2],
                 g = node->ints[2] * node->ints[3];
    for (size_t i = 0; i < beams * n; i++) {
        br_cd sum = 0;
        for (size_t d = 0; d < g; d++)
            sum += x[0][d] * entry(x[1], beams * g, i / n * g + d) * conj(response(node, d, i % n));
        y[i] = creal(sum);
        y[beams * n + i] = cimag(sum);
    }
}

/* Gauss and Jordan's method, in place. A positive definite matrix needs no pivoting. */
static void invert(br_cd c[][MOST_PROBES], size_t m)
{
    for (size_t k = 0; k < m; k++) {
        const br_cd pivot = c[k][k];
        c[k][k] = 1;
        for (size_t j = 0; j < m; j++)
            c[k][j] /= pivot;
        for (size_t i = 0; i < m; i++) {
            if (i == k)
                continue;
            const br_cd factor = c[i][k];
            c[i][k] = 0;
            for (size_t j = 0; j < m; j++)
                c[i][j] -= factor * c[k][j];
        }
    }
}

/* a^H c b */
static br_cd form(const br_cd *a, br_cd c[][MOST_PROBES], const br_cd *b, size_t m)
{
    br_cd sum = 0;
    for (size_t i = 0; i < m; i++)
        for (size_t j = 0; j < m; j++)
            sum += conj(a[i]) * c[i][j] * b[j];
    return sum;
}

static void evidence(const br_node *node, size_t m, const double *const *x, double *y)
{
    const size_t n = node->ints[0] * node->ints[1], g = node->shape.dim[1];
    br_cd atoms[MOST_DIRECTIONS][MOST_PROBES] = {0}, c[MOST_PROBES][MOST_PROBES] = {0},
          values[MOST_PROBES] = {0};
    for (size_t i = 0; i < m; i++) {
        values[i] = entry(x[1], m, i);
        c[i][i] = node->reals[0] + BR_LEAST_NOISE;
    }
    for (size_t d = 0; d < g; d++) {
        for (size_t k = 0; k < n; k++) {
            const br_cd ray = response(node, d, k);
            for (size_t i = 0; i < m; i++)
                atoms[d][i] += entry(x[0], m * n, i * n + k) * ray;
        }
        const double power = BR_FAINT_RAYS / (double)g + node->reals[1] * x[2][d];
        for (size_t i = 0; i < m; i++)
            for (size_t j = 0; j < m; j++)
                c[i][j] += power * atoms[d][i] * conj(atoms[d][j]);
    }
    invert(c, m);
    const double total = creal(form(values, c, values, m));
    for (size_t d = 0; d < g; d++) {
        const br_cd matched = form(atoms[d], c, values, m);
        const double seen = creal(form(atoms[d], c, atoms[d], m));
        const double explained = creal(matched * conj(matched)) / (1 + seen);
        const double rows[] = {2 * explained / (1 + total),
                               -log(1 + total - explained),
                               0.5 * log(1 + seen) - 1,
                               2 * sqrt(explained / (1 + seen) + 1e-3) - 1,
                               0.5 * log(1 + total) - 2,
                               0.3 * log((double)g * x[2][d] + 0.01),
                               creal(matched),
                               -cimag(matched)};
        for (size_t row = 0; row < BR_COUNT(rows); row++)
            y[row * g + d] = rows[row];
    }
}

bool reference_directions(const reference *r, const br_node *node, size_t row, double *y)
{
    const double *x[BR_NODE_INPUTS];
    for (size_t k = 0; k < BR_NODE_INPUTS; k++)
        x[k] = r->values[node->from[k]] + row * br_graph_size(r->graph, node->from[k]);
    switch (node->op) {
    case BR_OP_EVIDENCE:
        evidence(node, br_graph_size(r->graph, node->from[1]) / 2, x, y);
        return true;
    case BR_OP_STEER:
        steer(node, x, y);
        return true;
    case BR_OP_ARGUMENT:
        for (size_t i = 0, count = br_shape_size(node->shape); i < count; i++)
            y[i] = carg(entry(x[0], count, i));
        return true;
    default:
        return false;
    }
}
