/* Matrix products on OpenBLAS, one thread a call. Plain loops serve a host that builds nn/ alone
 * and has no BLAS. */
#include "nn/cpu/cpu.h"

#define BAND 128 /* least rows or columns of c in a piece, which repacks the other operand */

#ifdef BR_NN_OPENBLAS
#include <cblas.h>
#include <string.h>

void br_cpu_blas_setup(void)
{
    if (openblas_get_num_threads() != 1)
        openblas_set_num_threads(1);
}

const char *br_cpu_blas_name(void)
{
    return openblas_get_config();
}

static void multiply(const br_product *p)
{
    if (p->m == 1) { /* sgemm would first repack all of b */
        const bool turned = p->b.transposed;
        if (!p->add)
            memset(p->c, 0, p->n * sizeof *p->c);
        cblas_sgemv(CblasRowMajor, turned ? CblasNoTrans : CblasTrans, (int)(turned ? p->n : p->k),
                    (int)(turned ? p->k : p->n), p->scale, p->b.values, (int)p->b.stride,
                    p->a.values, p->a.transposed ? (int)p->a.stride : 1, 1, p->c, 1);
        return;
    }
    cblas_sgemm(CblasRowMajor, p->a.transposed ? CblasTrans : CblasNoTrans,
                p->b.transposed ? CblasTrans : CblasNoTrans, (int)p->m, (int)p->n, (int)p->k,
                p->scale, p->a.values, (int)p->a.stride, p->b.values, (int)p->b.stride,
                p->add ? 1.f : 0.f, p->c, (int)p->c_stride);
}
#else
void br_cpu_blas_setup(void)
{
}

const char *br_cpu_blas_name(void)
{
    return "no BLAS";
}

static inline float entry(br_operand x, size_t row, size_t column)
{
    return x.transposed ? x.values[column * x.stride + row] : x.values[row * x.stride + column];
}

BR_VECTORIZED static void multiply(const br_product *p)
{
    for (size_t i = 0; i < p->m; i++) {
        float *restrict c = p->c + i * p->c_stride;
        for (size_t j = 0; j < p->n && !p->add; j++)
            c[j] = 0;
        for (size_t k = 0; k < p->k; k++) {
            const float a = p->scale * entry(p->a, i, k);
            for (size_t j = 0; j < p->n; j++)
                c[j] += a * entry(p->b, k, j);
        }
    }
}
#endif

static size_t bands(const br_product *p)
{
    const size_t length = br_max_size(p->m, p->n);
    return br_max_size(1, br_min_size(length / BAND, 1 + length / BAND / 2));
}

static void multiply_band(const void *context, const br_piece *piece)
{
    br_product p = *(const br_product *)context;
    const size_t length = br_max_size(p.m, p.n), count = bands(&p);
    const size_t first = length * piece->first / count / 16 * 16;
    const size_t last = piece->last == count ? length : length * piece->last / count / 16 * 16;
    if (p.m >= p.n) {
        p.m = last - first;
        p.a.values += p.a.transposed ? first : first * p.a.stride;
        p.c += first * p.c_stride;
    } else {
        p.n = last - first;
        p.b.values += p.b.transposed ? first * p.b.stride : first;
        p.c += first;
    }
    multiply(&p);
}

void br_cpu_multiply(br_cpu *cpu, const br_product *product)
{
    const size_t cost = BAND * br_min_size(product->m, product->n) * product->k / 32;
    br_cpu_split(cpu, bands(product), cost, multiply_band, product);
}
