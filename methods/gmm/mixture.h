/* A mixture of Gaussians over powers in dB. Each component's covariance is a few factors, a level
 * that all powers share, and noise of each entry's own. docs/guides/gmm.md describes the method. */
#ifndef BR_METHODS_GMM_MIXTURE_H
#define BR_METHODS_GMM_MIXTURE_H

#include "base/rng.h"
#include "methods/sweeps/model.h"

#define BR_MIXTURE_RANK 8
#define BR_MOST_HISTORY 8
#define BR_VELOCITY_SPAN 3 /* samples over which a velocity is taken */

/* A vector holds the present sweep, the later one if it looks ahead, each earlier one, and then the
 * position. With a later or an earlier sweep, the velocity follows. */
typedef struct {
    size_t beams, history, ahead;
    bool position;
} br_mixture_layout;

/* Where the sweep starts in which a beam is chosen. */
static inline size_t br_layout_target(br_mixture_layout layout)
{
    return layout.ahead ? layout.beams : 0;
}

/* Where the sweep of `lag` samples ago starts, from 1. */
static inline size_t br_layout_earlier(br_mixture_layout layout, size_t lag)
{
    return br_layout_target(layout) + lag * layout.beams;
}

static inline size_t br_layout_powers(br_mixture_layout layout)
{
    return br_layout_earlier(layout, layout.history + 1);
}

/* Whether it uses what it saw in earlier samples. */
static inline bool br_layout_remembers(br_mixture_layout layout)
{
    return layout.history || (layout.position && layout.ahead);
}

static inline size_t br_layout_size(br_mixture_layout layout)
{
    return br_layout_powers(layout) + (!layout.position ? 0 : br_layout_remembers(layout) ? 4 : 2);
}

typedef struct {
    br_mixture_layout layout;
    float floor_db;   /* a reading below it says only that the beam is that weak */
    double centre[2]; /* m: positions count from here */
    double scale[2];  /* entries for a metre of position, and for a metre a sample */
    size_t count;
    float *share, *level; /* [count] the prior weight, and the level's deviation in dB */
    float *mean, *noise;  /* [count][size]; the noise is a variance */
    float *factors;       /* [count][rank][size] */
} br_mixture;

/* Room for `capacity` components, in an arena that the caller checks. */
void br_mixture_allocate(br_mixture *mixture, size_t capacity, br_arena *arena);

br_status br_mixture_store(const br_mixture *mixture, br_beam_model *model, br_error *err);

/* The mixture points into the model. */
br_status br_mixture_of(const br_beam_model *model, br_mixture *mixture, br_error *err);

/* The entries of a position, and of the velocity that goes from `from` to `to` in so many samples.
 */
void br_mixture_place(const br_mixture *mixture, const double now[2], const double from[2],
                      const double to[2], double samples, float entries[4]);

/* fit.c */
typedef struct {
    const float *vectors; /* [count][size] */
    size_t count;
    size_t components; /* the most to add */
    size_t members;    /* of a cluster, on average */
    size_t neighbours; /* that give a component its covariance */
    float share;       /* of all the added components together */
    float level_db;    /* how far levels may differ from those of the vectors */
} br_mixture_samples;

/* Clusters the samples as often as there is room for, and adds a component for each cluster. */
br_status br_mixture_add(br_mixture *mixture, const br_mixture_samples *samples, br_rng rng,
                         const br_sweep_recipe *recipe, br_error *err);

/* train.c */
br_status br_mixture_train(const br_sweep_recipe *recipe, br_beam_model *model, br_error *err);

/* opening.c: the beams that together best tell apart components with different best beams. */
br_status br_mixture_opening(const br_mixture *mixture, const br_sweep_book *book, size_t count,
                             br_code *beams, br_error *err);

/* What it costs to lose so many dB: most of 1 past a dB, and a little more for each further one. */
static inline float br_loss_cost(float loss_db)
{
    const float square = loss_db * loss_db;
    return square / (square + 1) * (1 + 0.08f * loss_db);
}

#endif
