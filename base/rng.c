#include "base/rng.h"

#include "base/rng_core.h"

br_rng br_rng_stream(uint64_t seed, const char *purpose)
{
    br_rng rng = {br_rng_bits_at(seed, 0), 0};
    for (; *purpose; purpose++)
        rng = br_rng_fork(rng, (unsigned char)*purpose);
    return rng;
}

br_rng br_rng_fork(br_rng parent, uint64_t index)
{
    /* The complement keeps a child's key apart from the parent's own draws. */
    return (br_rng){br_rng_bits_at(~parent.key, index), 0};
}

uint64_t br_rng_bits(br_rng *rng)
{
    return br_rng_bits_at(rng->key, rng->counter++);
}

double br_rng_uniform(br_rng *rng)
{
    return (double)(br_rng_bits(rng) >> 11) * 0x1p-53;
}

size_t br_rng_below(br_rng *rng, size_t bound)
{
    return (size_t)(br_rng_uniform(rng) * (double)bound);
}

float br_rng_normal(br_rng *rng)
{
    float a, b;
    br_rng_normal_pair(br_rng_bits(rng), &a, &b);
    return a;
}

BR_VECTORIZED static void add_normal_pairs(br_rng *rng, float *x, size_t pairs, float deviation)
{
    const br_rng start = *rng;
    for (size_t i = 0; i < pairs; i++) {
        float a, b;
        br_rng_normal_pair(br_rng_bits_at(start.key, start.counter + i), &a, &b);
        x[2 * i] += deviation * a;
        x[2 * i + 1] += deviation * b;
    }
    rng->counter += pairs;
}

void br_rng_normals(br_rng *rng, float *out, size_t count)
{
    memset(out, 0, count * sizeof *out);
    add_normal_pairs(rng, out, count / 2, 1);
    if (count % 2)
        out[count - 1] = br_rng_normal(rng);
}

void br_rng_add_noise(br_rng *rng, br_cf *x, size_t count, float variance)
{
    add_normal_pairs(rng, (float *)x, count, sqrtf(variance / 2));
}

void br_rng_permutation(br_rng *rng, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const size_t other = br_rng_below(rng, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}
