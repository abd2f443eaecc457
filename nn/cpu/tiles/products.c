/* The products of dense layers: of one row, and of matrices. */
#include "base/numeric.h"
#include "nn/cpu/tiles/vector.h"

/* More weights than NEAR come from the last cache, and are asked for AHEAD rows early. */
enum { NEAR = 1 << 17, AHEAD = 3 };

TILE vector_tile(size_t vectors, bool far, const float *x, br_rows b, const float *bias, float *y)
{
    vec sum[WIDE];
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        sum[v] = ((const vec *)bias)[v];
    for (size_t k = 0; k < b.count; k++) {
        const vec *row = (const vec *)(b.base + b.offsets[k]);
        const vec *later = (const vec *)(b.base + b.offsets[k + AHEAD < b.count ? k + AHEAD : k]);
        UNROLLED
        for (size_t v = 0; v < vectors; v++) {
            if (far && v * LANES % BR_MOST_LANES == 0)
                __builtin_prefetch(later + v);
            sum[v] += x[k] * row[v];
        }
    }
    UNROLLED
    for (size_t v = 0; v < vectors; v++)
        ((vec *)y)[v] = sum[v];
}

static void vector_product(const float *x, br_rows b, size_t n, const float *bias, float *y)
{
    const bool far = b.count * n > NEAR;
    while (n >= LANES) {
        size_t vectors = n / LANES;
        if (vectors >= WIDE && far)
            vector_tile(vectors = WIDE, true, x, b, bias, y);
        else if (vectors >= WIDE)
            vector_tile(vectors = WIDE, false, x, b, bias, y);
        else if (vectors >= 8)
            vector_tile(vectors = 8, far, x, b, bias, y);
        else if (vectors >= 4)
            vector_tile(vectors = 4, false, x, b, bias, y);
        else
            vector_tile(vectors = 1, false, x, b, bias, y);
        const size_t done = vectors * LANES;
        b.base += done, bias += done, y += done, n -= done;
    }
    for (size_t j = 0; j < n; j++) {
        float sum = bias[j];
        for (size_t k = 0; k < b.count; k++)
            sum += x[k] * (b.base + b.offsets[k])[j];
        y[j] = sum;
    }
}

/* A panel is a part of b that stays in the first cache while all of a passes it, TALL rows at a
 * time. */
enum { TALL = 6, DEPTH = 160, PANEL = VECTORS * LANES };

typedef struct {
    _Alignas(64) vec values[DEPTH][VECTORS]; /* zeros fill the last vector in use */
    size_t k, depth, column, columns;        /* which part */
} panel;

/* Interleaving the two halves of a square, once for each bit of an index, transposes it. */
static void pack_square(const float *in, size_t stride, float scale, vec *out)
{
    const lanes lane = lane_numbers(), low = lane / 2 + (lane & 1) * LANES;
    vec rows[LANES], mixed[LANES];
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        rows[i] = scale * *(const vec *)(in + i * stride);
    UNROLLED
    for (size_t bit = 1; bit < LANES; bit *= 2) {
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            mixed[i] = shuffle(rows[i / 2], rows[i / 2 + LANES / 2], i % 2 ? low + LANES / 2 : low);
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
    UNROLLED
    for (size_t i = 0; i < LANES; i++)
        out[i * VECTORS] = rows[i];
}

static void pack(br_operand b, float scale, panel *to)
{
    const size_t down = b.transposed ? 1 : b.stride, across = b.transposed ? b.stride : 1;
    const size_t depth = to->depth, columns = to->columns;
    const float *in = b.values + to->k * down + to->column * across;
    for (size_t v = 0; v * LANES < columns; v++, in += LANES * across) {
        const size_t count = br_min_size(LANES, columns - v * LANES);
        size_t k = 0;
        for (; count == LANES && !b.transposed && k < depth; k++)
            to->values[k][v] = scale * *(const vec *)(in + k * down);
        for (; count == LANES && k + LANES <= depth; k += LANES)
            pack_square(in + k, across, scale, &to->values[k][v]);
        for (; k < depth; k++) {
            to->values[k][v] = (vec){0};
            for (size_t i = 0; i < count; i++)
                to->values[k][v][i] = scale * in[k * down + i * across];
        }
    }
}

static void store_part(vec sum, size_t count, bool add, float *c)
{
    for (size_t i = 0; i < count; i++)
        c[i] = add ? c[i] + sum[i] : sum[i];
}

/* Rows of a from `first`, against vectors of the panel from `from`. Past the last row of a it
 * repeats that one. */
TILE panel_tile(size_t rows, size_t vectors, const br_product *p, const panel *b, size_t first,
                size_t from)
{
    const size_t down = p->a.transposed ? 1 : p->a.stride, step = p->a.transposed ? p->a.stride : 1;
    const size_t real = br_min_size(rows, p->m - first), columns = b->columns - from * LANES;
    const size_t c_stride = p->c_stride;
    const bool add = p->add || b->k > 0;
    const float *a[TALL];
    float *c = p->c + first * c_stride + b->column + from * LANES;
    vec sum[TALL][VECTORS];
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        a[i] = p->a.values + (first + br_min_size(i, real - 1)) * down + b->k * step;
        UNROLLED
        for (size_t v = 0; v < vectors; v++)
            sum[i][v] = (vec){0};
    }
    for (size_t k = 0; k < b->depth; k++) {
        UNROLLED
        for (size_t i = 0; i < rows; i++) {
            UNROLLED
            for (size_t v = 0; v < vectors; v++)
                sum[i][v] += a[i][k * step] * b->values[k][from + v];
        }
    }
    UNROLLED
    for (size_t i = 0; i < rows; i++) {
        UNROLLED
        for (size_t v = 0; v < vectors && i < real; v++) {
            vec *out = (vec *)(c + i * c_stride) + v;
            if (vectors == 1 && columns < LANES)
                store_part(sum[i][v], columns, add, (float *)out);
            else if (add)
                *out += sum[i][v];
            else
                *out = sum[i][v];
        }
    }
}

TILE panel_rows(size_t rows, const br_product *p, const panel *b, size_t first)
{
    if (b->columns == PANEL)
        panel_tile(rows, VECTORS, p, b, first, 0);
    else
        for (size_t v = 0; v * LANES < b->columns; v++)
            panel_tile(rows, 1, p, b, first, v);
}

static void multiply(const br_product *p)
{
    panel b;
    for (b.k = 0; b.k < p->k; b.k += DEPTH) {
        b.depth = br_min_size(DEPTH, p->k - b.k);
        for (b.column = 0; b.column < p->n; b.column += PANEL) {
            b.columns = br_min_size(PANEL, p->n - b.column);
            pack(p->b, p->scale, &b);
            size_t row = 0;
            for (; row + 2 < p->m; row += TALL)
                panel_rows(TALL, p, &b, row);
            for (; row < p->m; row++)
                panel_rows(1, p, &b, row);
        }
    }
}

const br_product_tiles PRODUCTS = {vector_product, multiply};
