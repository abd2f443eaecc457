#include "formats/image.h"

#include <png.h>

#define MAX_PIXELS ((size_t)1 << 26)

br_status br_png_read(const char *path, br_tensor *out, br_error *err)
{
    png_image image = {.version = PNG_IMAGE_VERSION};
    *out = (br_tensor){0};
    if (!png_image_begin_read_from_file(&image, path))
        return br_fail(err, BR_INPUT, "%s: %s", path, image.message);
    image.format &= PNG_FORMAT_FLAG_COLOR | PNG_FORMAT_FLAG_ALPHA;
    const size_t shape[] = {image.height, image.width, PNG_IMAGE_PIXEL_CHANNELS(image.format)};
    br_status status = BR_OK;
    if (shape[0] * shape[1] > MAX_PIXELS)
        status = br_fail(err, BR_INPUT, "%s: more than %zu pixels", path, MAX_PIXELS);
    if (!status)
        status = br_tensor_create(BR_U8, 3, shape, out, err);
    if (!status && !png_image_finish_read(&image, NULL, out->data, 0, NULL)) {
        br_tensor_free(out);
        status = br_fail(err, BR_INPUT, "%s: %s", path, image.message);
    }
    png_image_free(&image);
    return status;
}
