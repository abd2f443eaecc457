/* cuBLAS's products, by the BLAS routine that defines them. */
#include <cblas.h>

#include "cublas_v2.h"
#include "standin.h"

struct cublasContext {
    cudaStream_t stream;
};

const char *cublasGetStatusString(cublasStatus_t status)
{
    return status ? "invalid value" : "success";
}

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    if (standin_recording)
        return CUBLAS_STATUS_INVALID_VALUE;
    *handle = new cublasContext();
    standin_count_live(1);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    delete handle;
    standin_count_live(-1);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream)
{
    handle->stream = stream;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t, void *workspace, size_t)
{
    return (size_t)workspace % 256 ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_SUCCESS;
}

/* Whether a stack of column-major matrices lies in one allocation. */
static bool fits(const float *values, int rows, int columns, int pitch, long long step, int count)
{
    const long long floats = (count - 1) * step + (long long)(columns - 1) * pitch + rows;
    return pitch >= rows && standin_holds(values, (size_t)floats * sizeof(float));
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t of_a,
                                         cublasOperation_t of_b, int m, int n, int k,
                                         const float *alpha, const float *a, int lda,
                                         long long a_step, const float *b, int ldb,
                                         long long b_step, const float *beta, float *c, int ldc,
                                         long long c_step, int count)
{
    if (m < 1 || n < 1 || k < 1 || (count > 1 && c_step < (long long)m * n))
        return CUBLAS_STATUS_INVALID_VALUE;
    standin_enqueue(handle->stream, [=, scale = *alpha, keep = *beta] {
        if (!fits(a, of_a ? k : m, of_a ? m : k, lda, a_step, count) ||
            !fits(b, of_b ? n : k, of_b ? k : n, ldb, b_step, count) ||
            !fits(c, m, n, ldc, c_step, count))
            return cudaErrorIllegalAddress;
        for (int i = 0; i < count; i++)
            cblas_sgemm(CblasColMajor, of_a ? CblasTrans : CblasNoTrans,
                        of_b ? CblasTrans : CblasNoTrans, m, n, k, scale, a + i * a_step, lda,
                        b + i * b_step, ldb, keep, c + i * c_step, ldc);
        return cudaSuccess;
    });
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t of_a, cublasOperation_t of_b,
                           int m, int n, int k, const float *alpha, const float *a, int lda,
                           const float *b, int ldb, const float *beta, float *c, int ldc)
{
    return cublasSgemmStridedBatched(handle, of_a, of_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta,
                                     c, ldc, 0, 1);
}
