/* The CSI that WAIR-D's generator writes, a file for each link: an array [real or imaginary, pairs,
 * subcarriers], or an image with those as grey and alpha. In a pair the user's antenna is fastest.
 */
#include <stdlib.h>
#include <string.h>

#include "channel/datasets/waird.h"
#include "formats/file.h"
#include "formats/image.h"
#include "formats/npy.h"

static br_cf entry(const br_tensor *file, bool image, size_t i)
{
    if (image) {
        const uint8_t *pixel = (const uint8_t *)file->data + 2 * i;
        return br_complex((float)pixel[0] / 127.5f - 1, (float)pixel[1] / 127.5f - 1);
    }
    return br_complex((float)creal(br_tensor_at(file, i)),
                      (float)creal(br_tensor_at(file, br_tensor_count(file) / 2 + i)));
}

/* Gives the source's matrix one more row; the first link sets its shape. */
static br_status add_row(br_waird *self, size_t elements, size_t subcarriers, br_error *err)
{
    br_tensor *matrix = &self->source->matrix;
    if (!self->row_room) {
        *matrix = (br_tensor){BR_C64, 3, {0, elements, subcarriers}, NULL};
        if (br_adopt_matrix(self->source, err))
            return err->status;
    }
    if (matrix->shape[1] != elements || matrix->shape[2] != subcarriers)
        return br_fail(err, BR_INPUT, "its shape is not that of the links before it");
    if (matrix->shape[0] == self->row_room) {
        self->row_room += self->row_room / 2 + 1;
        void *grown =
            reallocarray(matrix->data, self->row_room, elements * subcarriers * sizeof(br_cf));
        if (!grown)
            return br_fail(err, BR_MEMORY, "out of memory; select fewer users with range=");
        matrix->data = grown;
    }
    matrix->shape[0]++;
    return BR_OK;
}

/* Keeps the user's first antenna. */
static br_status add_link(br_waird *self, const br_tensor *file, bool image, const br_user *user,
                          br_error *err)
{
    const size_t pairs = file->shape[image ? 0 : 1], subcarriers = file->shape[image ? 1 : 2];
    if (file->rank != 3 || file->shape[image ? 2 : 0] != 2 || br_dtype_is_complex(file->dtype))
        return br_fail(err, BR_INPUT, "not %s",
                       image ? "an image of grey and alpha"
                             : "a real array [2, antennas, subcarriers]");
    if (pairs % self->antennas)
        return br_fail(err, BR_INPUT, "antennas=%zu does not divide its %zu rows", self->antennas,
                       pairs);
    const size_t elements = pairs / self->antennas, row = self->source->matrix.shape[0];
    if (add_row(self, elements, subcarriers, err))
        return err->status;
    br_cf *out = (br_cf *)self->source->matrix.data + row * elements * subcarriers;
    for (size_t element = 0; element < elements; element++)
        for (size_t k = 0; k < subcarriers; k++)
            *out++ = entry(file, image, element * self->antennas * subcarriers + k);
    return br_store_row(self->source, user, row, err);
}

static br_status read_link(br_waird *self, const char *folder, const char *name, br_error *err)
{
    br_waird_link link;
    const size_t length = br_waird_parse_link(name, strlen(name), &link);
    const bool image = !strcmp(name + length, ".png");
    if (!length || (!image && strcmp(name + length, ".npy") != 0) || !br_waird_wants(self, link))
        return BR_OK;
    br_waird_count_link(self, link);
    const br_user user = br_plain_user(self->source->offered++, link.station);
    if (!br_store_wants(self->source, user.index))
        return BR_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    br_tensor file;
    br_status status = (image ? br_png_read : br_npy_read)(path, &file, err);
    if (!status && add_link(self, &file, image, &user, err))
        status = br_error_prefix(err, "%s", path);
    br_tensor_free(&file);
    return status;
}

br_status br_waird_read_csi(br_waird *self, const char *folder, br_error *err)
{
    br_arena arena = {0};
    char **names;
    size_t count = 0;
    br_status status = br_folder_list(folder, &arena, &names, &count, err);
    for (size_t i = 0; !status && i < count; i++)
        status = read_link(self, folder, names[i], err);
    br_arena_free(&arena);
    return status;
}
