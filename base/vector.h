/* Kernels on complex vectors. */
#ifndef BR_BASE_VECTOR_H
#define BR_BASE_VECTOR_H

#include "base/numeric.h"

/* sum of a b: a channel seen through weights */
br_cf br_dot(const br_cf *a, const br_cf *b, size_t count);

/* sum of a conj(b) */
br_cf br_dot_conj(const br_cf *a, const br_cf *b, size_t count);

/* sum of |x|^2 */
float br_energy(const br_cf *x, size_t count);

/* out = gain x; may work in place */
void br_scale(br_cf *out, const br_cf *x, br_cf gain, size_t count);

/* out += gain x */
void br_add_scaled(br_cf *out, const br_cf *x, br_cf gain, size_t count);

/* out = a b, entry by entry; may work in place */
void br_multiply(br_cf *out, const br_cf *a, const br_cf *b, size_t count);

/* out = conj(x); may work in place */
void br_conjugate(br_cf *out, const br_cf *x, size_t count);

/* Which of `count` values has the most power. */
size_t br_strongest(const br_cf *values, size_t count);

/* Where the first of the largest entries is; 0 if all are NaN. */
size_t br_argmax(const float *x, size_t count);

/* The unit-norm, phase-only weights with the phases of x; a zero gets phase 0. May work in place.
 */
void br_phase_only(br_cf *out, const br_cf *x, size_t count);

/* The largest magnitude of any I or Q; NaN if one is. */
float br_largest_part(const br_cf *samples, size_t count);

#endif
