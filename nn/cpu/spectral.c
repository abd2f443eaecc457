/* Down a column, a convolution is a product in each bin of a DFT. A complex product is three real
 * ones, since cos(a + b + c) is 4/3 of the sum of cos(a + t) cos(b + t) cos(c + t) over the three
 * thirds t of a turn. So x, the weights and y each have a real matrix from their rows to some
 * *terms*, and each term is a convolution one row high:
 *
 *     y = of_y' ((of_w w) * (of_x x))
 *
 * An 11 by 11 window on 20 rows has 37 terms, where the direct way takes 220 rows of taps. */
#include "nn/cpu/spectral.h"

#include <string.h>

#include "nn/arithmetic.h"
#include "nn/layer.h"
#include "nn/window.h"

#define CHUNK 4                       /* samples at a time, whose terms stay in the last cache */
#define MOST_WORK ((double)(1 << 26)) /* floats */

/* One of x and y. A channel's rows are padded to the pitch, and a chunk's samples lie side by side
 * in one line. */
typedef struct {
    size_t channels, height, width;
    size_t lead;  /* zeros before each row */
    float *basis; /* [terms][height] */
} side;

struct br_spectral {
    side x, y;
    size_t terms, pitch;
    size_t kernel[2], dilation; /* the dilation is along the rows */
    size_t weights;             /* of one term */
    float *of_w;                /* [terms][kernel[0]] */
    float *zeros;               /* the terms have no bias */
};

/* The buffers of one chunk, in the device's shared memory. */
typedef struct {
    const br_spectral *self;
    size_t samples, span, line; /* `span` of a line's floats are results; taps reach past them */
    float *rows;                /* [height][channels][line] of either side */
    float *x, *y;               /* [terms][channels][line] */
    float *window;              /* [kernel[0]][weights] */
    float *w, *dw;              /* [terms][weights] */
    int32_t *into_x, *into_y;   /* [channels][kernel[1]] */
    bool wants_dx;
} chunk;

static size_t reach(const br_spectral *self)
{
    return (self->kernel[1] - 1) * self->dilation;
}

/* Lays a chunk out in `memory`, unless that is NULL, and returns its size. */
static size_t lay_out(const br_spectral *self, size_t samples, float *memory, chunk *c)
{
    const size_t span = br_whole_vectors(samples * self->pitch);
    const size_t line = span + br_whole_vectors(reach(self));
    const side *x = &self->x, *y = &self->y;
    *c = (chunk){self, samples, span, line, .wants_dx = false};
    float *offsets[2] = {0};
    const struct {
        float **start;
        size_t size;
    } parts[] = {
        {&c->w, self->terms * self->weights}, /* these first, so that no chunk moves them */
        {&c->dw, self->terms * self->weights},
        {&c->window, self->kernel[0] * self->weights},
        {&c->rows, br_max_size(x->height * x->channels, y->height * y->channels) * line},
        {&c->x, self->terms * x->channels * line},
        {&c->y, self->terms * y->channels * line},
        {&offsets[0], x->channels * self->kernel[1]},
        {&offsets[1], y->channels * self->kernel[1]},
    };
    size_t size = 0;
    for (size_t i = 0; i < BR_COUNT(parts); size += br_whole_vectors(parts[i++].size))
        *parts[i].start = memory ? memory + size : NULL;
    c->into_x = (int32_t *)offsets[0], c->into_y = (int32_t *)offsets[1];
    return size;
}

/* Term 0 is bin 0, and each later bin has three. Row i is at `first + i step` of the period. */
static float *new_basis(br_cpu *cpu, size_t terms, size_t period, size_t rows, double first,
                        double step, bool scaled)
{
    float *basis = BR_NEW(&cpu->arena, float, terms *rows);
    for (size_t term = 0; basis && term < terms; term++) {
        const size_t bin = (term + 2) / 3, third = term ? (term + 2) % 3 : 0;
        const double scale = (2 * bin % period ? 8.0 / 3 : 1) / (double)period;
        for (size_t i = 0; i < rows; i++) {
            const double turns = (double)bin * (first + (double)i * step) / (double)period;
            basis[term * rows + i] =
                (float)((scaled ? scale : 1) * cos(2 * BR_PI * (turns + (double)third / 3)));
        }
    }
    return basis;
}

/* It counts multiply-adds for each column. A term's transform runs at about half their speed. */
static bool is_faster(const br_spectral *s)
{
    const double terms = (double)s->terms, weights = (double)s->weights;
    const double rows = (double)(s->x.channels * s->x.height + s->y.channels * s->y.height);
    const double direct = (double)(s->y.height * s->kernel[0]) * weights;
    const double lines = (double)(s->x.channels + s->y.channels) * CHUNK * (double)s->pitch;
    return terms * (weights + 2 * rows) < 0.7 * direct &&
           terms * (weights + lines + rows) < MOST_WORK && s->y.width >= BR_MOST_LANES;
}

br_spectral *br_spectral_create(br_cpu *cpu, const br_call *call)
{
    const br_sweep s = br_node_sweep(call->node, call->x_shape[0]);
    const br_window *w = &s.window;
    const size_t period = s.in[0] + br_max_size(w->before[0], w->after[0]); /* so nothing wraps */
    br_spectral plan = {
        .x = {s.channels, s.in[0], s.in[1], .lead = w->before[1]},
        .y = {call->node->ints[0], s.out[0], s.out[1], .lead = 0},
        .terms = 1 + 3 * ((period - 1) / 2) + (period % 2 == 0),
        .pitch = w->before[1] + s.in[1] + w->after[1],
        .kernel = {w->kernel[0], w->kernel[1]},
        .dilation = w->dilation[1],
        .weights = call->node->ints[0] * s.channels * w->kernel[1],
    };
    br_spectral *self =
        w->stride[1] == 1 && is_faster(&plan) ? BR_NEW(&cpu->arena, br_spectral, 1) : NULL;
    if (!self)
        return NULL;
    *self = plan;
    self->y.lead = reach(self);
    self->x.basis = new_basis(cpu, self->terms, period, s.in[0], 0, -1, false);
    self->of_w =
        new_basis(cpu, self->terms, period, w->kernel[0], 0, (double)w->dilation[0], false);
    self->y.basis = new_basis(cpu, self->terms, period, s.out[0], -(double)w->before[0],
                              (double)w->stride[0], true);
    const size_t most = br_max_size(self->x.channels, self->y.channels);
    self->zeros = BR_NEW(&cpu->arena, float, most);
    cpu->work_size = br_max_size(cpu->work_size, lay_out(self, CHUNK, NULL, &(chunk){0}));
    return self;
}

static chunk chunk_at(const br_spectral *self, const br_cpu *cpu, const br_call *call, size_t row)
{
    chunk c;
    lay_out(self, br_min_size(CHUNK, call->rows - row), cpu->work, &c);
    const size_t across = self->kernel[1];
    for (size_t i = 0; i < self->x.channels * across; i++)
        c.into_x[i] = (int32_t)(i / across * c.line + i % across * self->dilation);
    for (size_t i = 0; i < self->y.channels * across; i++)
        c.into_y[i] = (int32_t)(i / across * c.line + reach(self) - i % across * self->dilation);
    c.wants_dx = call->dx[0] != NULL;
    return c;
}

/* terms = basis rows, or `back`, rows = basis' terms; both are `length` wide. */
static void transform(br_cpu *cpu, const br_spectral *self, const float *basis, size_t height,
                      size_t length, float *rows, float *terms, bool back)
{
    br_cpu_multiply(cpu, &(br_product){.m = back ? height : self->terms,
                                       .n = length,
                                       .k = back ? self->terms : height,
                                       .a = {basis, height, back},
                                       .b = {back ? terms : rows, length, false},
                                       .c = back ? rows : terms,
                                       .c_stride = length,
                                       .scale = 1});
}

/* Where row `down` of a filter's window on a channel lies in chunk.window. */
static size_t window_at(const br_spectral *self, size_t pair, size_t down, bool turned)
{
    const size_t filter = pair / self->x.channels, channel = pair % self->x.channels;
    return down * self->weights +
           (turned ? channel * self->y.channels + filter : pair) * self->kernel[1];
}

/* A term's weights are [filters][channels][kernel[1]], or `turned`, with the channels first. */
static void transform_weights(br_cpu *cpu, const chunk *c, const float *w, bool turned)
{
    const br_spectral *self = c->self;
    for (size_t pair = 0; pair < self->y.channels * self->x.channels; pair++)
        for (size_t down = 0; down < self->kernel[0]; down++, w += self->kernel[1])
            memcpy(c->window + window_at(self, pair, down, turned), w, self->kernel[1] * sizeof *w);
    transform(cpu, self, self->of_w, self->kernel[0], self->weights, c->window, c->w, false);
}

static void to_terms(br_cpu *cpu, const chunk *c, const side *s, const float *images, float *terms)
{
    const size_t length = s->channels * c->line;
    const br_block image = {s->height, s->width, s->width, 1, length};
    memset(c->rows, 0, s->height * length * sizeof *c->rows);
    for (size_t i = 0; i < c->samples * s->channels; i++)
        cpu->tiles->gather(image, images + i * s->height * s->width,
                           c->rows + i % s->channels * c->line + i / s->channels * c->self->pitch +
                               s->lead);
    transform(cpu, c->self, s->basis, s->height, length, c->rows, terms, false);
}

/* The images start `lead` into their rows. */
static void from_terms(br_cpu *cpu, const chunk *c, const side *s, float *terms, size_t lead,
                       float *images)
{
    const size_t length = s->channels * c->line;
    const br_block image = {s->height, s->width, s->width, 1, length};
    transform(cpu, c->self, s->basis, s->height, length, c->rows, terms, true);
    for (size_t i = 0; i < c->samples * s->channels; i++)
        cpu->tiles->scatter(
            image, c->rows + i % s->channels * c->line + i / s->channels * c->self->pitch + lead,
            images + i * s->height * s->width);
}

static void convolve_term(const br_tiles *tiles, const chunk *c, size_t term, br_rows taps,
                          size_t channels, float *out)
{
    tiles->convolve(&(br_convolution){channels, c->w + term * c->self->weights, c->self->zeros,
                                      NULL, taps, .block = {1, c->span, 0, 1, 0}, .out = out,
                                      .out_stride = c->line});
}

static void forward_piece(const void *context, const br_piece *piece)
{
    const chunk *c = context;
    const size_t channels = c->self->x.channels, filters = c->self->y.channels;
    for (size_t term = piece->first; term < piece->last; term++) {
        const br_rows x = {c->x + term * channels * c->line, c->into_x,
                           channels * c->self->kernel[1]};
        convolve_term(piece->cpu->tiles, c, term, x, filters, c->y + term * filters * c->line);
    }
}

/* Adds to the weights' gradient, and then puts dx in the place of x. */
static void backward_piece(const void *context, const br_piece *piece)
{
    const chunk *c = context;
    const br_spectral *self = c->self;
    const br_tiles *tiles = piece->cpu->tiles;
    const size_t channels = self->x.channels, filters = self->y.channels;
    for (size_t term = piece->first; term < piece->last; term++) {
        float *x = c->x + term * channels * c->line;
        const br_rows dy = {c->y + term * filters * c->line, c->into_y, filters * self->kernel[1]};
        tiles->correlate(dy.base + self->y.lead, c->line, filters,
                         (br_rows){x, c->into_x, channels * self->kernel[1]}, c->span,
                         c->dw + term * self->weights, NULL);
        if (c->wants_dx)
            convolve_term(tiles, c, term, dy, channels, x);
    }
}

static void split_terms(br_cpu *cpu, const chunk *c, br_piece_task *task)
{
    br_cpu_split(cpu, c->self->terms, c->span * c->self->weights / 16, task, c);
}

BR_VECTORIZED static void finish(float *y, size_t count, float bias, float slope)
{
    for (size_t i = 0; i < count; i++)
        y[i] = br_rectify(y[i] + bias, slope);
}

void br_spectral_forward(const br_spectral *self, br_cpu *cpu, const br_call *call)
{
    const size_t filters = self->y.channels, area = call->size / filters;
    const float *bias = call->w + self->kernel[0] * self->weights;
    for (size_t row = 0; row < call->rows; row += CHUNK) {
        const chunk c = chunk_at(self, cpu, call, row);
        float *y = call[call->fused].y + row * call->size;
        if (row == 0)
            transform_weights(cpu, &c, call->w, false);
        to_terms(cpu, &c, &self->x, call->x[0] + row * call->x_size[0], c.x);
        split_terms(cpu, &c, forward_piece);
        from_terms(cpu, &c, &self->y, c.y, 0, y);
        for (size_t i = 0; i < c.samples * filters; i++)
            finish(y + i * area, area, bias[i % filters], br_fused_slope(call, i % filters));
    }
}

void br_spectral_backward(const br_spectral *self, br_cpu *cpu, const br_call *call)
{
    const size_t filters = self->y.channels, area = call->size / filters;
    chunk c = chunk_at(self, cpu, call, 0);
    transform_weights(cpu, &c, call->w, true);
    memset(c.dw, 0, self->terms * self->weights * sizeof *c.dw);
    for (size_t row = 0; row < call->rows; row += CHUNK) {
        c = chunk_at(self, cpu, call, row);
        to_terms(cpu, &c, &self->x, call->x[0] + row * call->x_size[0], c.x);
        to_terms(cpu, &c, &self->y, call->dy + row * call->size, c.y);
        split_terms(cpu, &c, backward_piece);
        if (c.wants_dx)
            from_terms(cpu, &c, &self->x, c.x, self->x.lead, call->dx[0] + row * call->x_size[0]);
    }
    transform(cpu, self, self->of_w, self->kernel[0], self->weights, c.window, c.dw, true);
    float *dw = call->dw;
    for (size_t pair = 0; pair < filters * self->x.channels; pair++)
        for (size_t down = 0; down < self->kernel[0]; down++, dw += self->kernel[1])
            memcpy(dw, c.window + window_at(self, pair, down, false), self->kernel[1] * sizeof *dw);
    memset(dw, 0, filters * sizeof *dw);
    for (size_t i = 0; i < call->rows * filters; i++)
        dw[i % filters] += br_cpu_sum(call->dy + i * area, area);
}
