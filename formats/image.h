/* PNG images as data, on libpng. */
#ifndef BR_FORMATS_IMAGE_H
#define BR_FORMATS_IMAGE_H

#include "base/tensor.h"

/* BR_U8 [height, width, channels], with the file's own channels: grey, grey and alpha, RGB or RGBA.
 * At most 64 megapixels. */
br_status br_png_read(const char *path, br_tensor *out, br_error *err);

#endif
