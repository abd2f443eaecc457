/* Measured sweeps: the power of every beam of a codebook, once for each sample.
 * docs/guides/sweeps.md lists the files that hold them. */
#ifndef BR_METHODS_SWEEPS_SET_H
#define BR_METHODS_SWEEPS_SET_H

#include <stdint.h>

#include "base/arena.h"
#include "base/beam.h"
#include "base/geometry.h"
#include "beamrig/monitor.h"
#include "config/schema.h"
#include "formats/codebook.h"

#define BR_MAX_SWEEP_BEAMS 1024
#define BR_MISSED_DB (-8.0f) /* what a missed probe counts as in a score */

/* The beams of a sweep. Any may be probed, and the candidates (Set A) may be chosen. */
typedef struct {
    size_t count;
    uint8_t *candidate;   /* [count] */
    br_cf *weights;       /* [count][elements] nominal; NULL if unknown */
    br_geometry geometry; /* with weights */
    size_t dft[BR_ENDS];  /* each end's beams, if these are the pairs that `sweep` sounds; or 0 */
} br_sweep_book;

typedef struct {
    br_arena arena;
    const char *origin; /* for reports */
    br_sweep_book book;
    size_t count;
    float *power;          /* [count][beams] dB above the noise floor; NaN for a missed probe */
    int32_t *group;        /* [count] a day, a set-up or a pass */
    uint32_t *fingerprint; /* [count] of the whole group, however the source is named or cut */
    double *position;      /* [count][2] m; NaN if unknown */
} br_sweeps;

size_t br_sweep_candidates(const br_sweep_book *book);

/* A copy in the arena, which the caller checks. */
br_sweep_book br_sweep_book_copy(const br_sweep_book *book, br_arena *arena);

/* Refuses sweeps whose first beams are not those of `known`. */
br_status br_sweep_book_suits(const br_sweep_book *known, const br_sweep_book *found,
                              br_error *err);

/* Every beam is a candidate, and every sample is of group 0 with no position. */
br_status br_sweeps_create(size_t count, size_t beams, br_sweeps **out, br_error *err);
void br_sweeps_destroy(br_sweeps *set);

/* Keeps the samples that are marked, in place. */
void br_sweeps_keep(br_sweeps *set, const bool *marks);

/* Whether two samples, and all between them, are of one group. */
bool br_sweeps_joined(const br_sweeps *set, size_t first, size_t last);

/* One set after another; they must have the same beams. */
br_status br_sweeps_join(br_sweeps *const *sets, size_t count, br_sweeps **out, br_error *err);

/* True for a SOURCE that holds sweeps and no channels, or that asks for them with `as=sweeps`. */
bool br_names_sweeps(const char *source);

/* Opens the SOURCEs, at least one, as one set. beamrig's own data has its floor `pnr_db` down. */
br_status br_sweeps_load(br_texts sources, double pnr_db, const br_monitor *monitor,
                         br_sweeps **out, br_error *err);

/* Every beam of a codebook as a candidate, with its largest weight at full strength. The geometry
 * is a line. */
br_status br_sweep_book_of(const br_codebook *codebook, br_arena *arena, br_sweep_book *book,
                           br_error *err);

/* The weights and candidates of a file, and none of its powers. The geometry is a line. */
br_status br_sweep_book_read(const char *text, br_codebook_request request, br_arena *arena,
                             br_sweep_book *book, br_error *err);

/* csv.c: powers as the file has them. */
br_status br_sweeps_read_csv(const char *path, const br_monitor *monitor, br_sweeps **out,
                             br_error *err);

#endif
