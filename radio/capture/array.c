/* IQ as an array in a NumPy, MATLAB or HDF5 file. It is held in memory. */
#include <string.h>

#include "formats/arrays.h"
#include "formats/axes.h"
#include "radio/capture/readers.h"

#define FEW_CHANNELS 16

enum { CHANNELS, SAMPLES, PARTS };

static const br_named_axis known[] = {
    [CHANNELS] = {"channels", BR_AXIS_KEPT, CHANNELS},
    [SAMPLES] = {"samples", BR_AXIS_KEPT, SAMPLES},
    [PARTS] = {"iq", BR_AXIS_PARTS, 0},
    {0},
};

static br_status read_array(br_capture *self, size_t channel, size_t first, size_t count,
                            br_cf *samples, br_error *err)
{
    (void)err;
    const float *in = (const float *)self->array.data + 2 * (channel * self->info.samples + first);
    const float middle = (float)self->type.middle, scale = (float)(1 / self->type.full_scale);
    for (size_t i = 0; i < 2 * count; i++)
        ((float *)samples)[i] = (in[i] - middle) * scale;
    return BR_OK;
}

/* Takes one long axis for the samples, the only axis of 2 of a real array for I and Q, and one
 * short axis for the channels. False if the shape is not of that form. */
static bool find_axes(const br_tensor *tensor, br_named_axis *axes)
{
    size_t longest = 0, parts = 0, others = 0, channels = 1;
    const bool real = !br_dtype_is_complex(tensor->dtype);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        longest = tensor->shape[axis] > tensor->shape[longest] ? axis : longest;
    for (size_t axis = 0; axis < tensor->rank; axis++) {
        const size_t length = tensor->shape[axis];
        const size_t role = axis == longest ? SAMPLES : real && length == 2 ? PARTS : CHANNELS;
        axes[axis] = known[role];
        parts += role == PARTS;
        others += role == CHANNELS && length > 1;
        channels *= role == CHANNELS ? length : 1;
    }
    return parts == real && (!others || (others == 1 && channels <= FEW_CHANNELS &&
                                         tensor->shape[longest] > FEW_CHANNELS));
}

static br_status choose_axes(br_capture *self, br_tensor *tensor, br_named_axis *axes,
                             br_error *err)
{
    const bool real = !br_dtype_is_complex(tensor->dtype);
    size_t long_axes = 0;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        long_axes += tensor->shape[axis] > 1;
    const bool interleaved = real && long_axes == 1;
    if (interleaved && !self->options.type && !self->options.axes)
        return br_fail(
            err, BR_INPUT,
            "it holds a real vector. If I and Q take turns in it, say so with --type %s; if "
            "they are two arrays, give --var I+Q",
            self->type.name);
    if (interleaved && br_tensor_count(tensor) % 2)
        return br_fail(err, BR_INPUT,
                       "its count of numbers is odd, so they are not pairs of I and Q");
    if (interleaved)
        *tensor = (br_tensor){tensor->dtype, 2, {br_tensor_count(tensor) / 2, 2}, tensor->data};
    const char *order = self->options.axes || !interleaved ? self->options.axes : "samples:iq";
    if (order)
        return br_axes_parse(order, known, tensor, axes, err) ? br_error_prefix(err, "--axes")
                                                              : BR_OK;
    if (find_axes(tensor, axes))
        return BR_OK;
    return br_fail(
        err, BR_INPUT,
        "the axes of its %s array %s are not certain; name each with --axes as channels, "
        "samples or iq, as in channels:samples%s",
        real ? "real" : "complex", br_axes_format(tensor, NULL).text, real ? ":iq" : "");
}

static br_status arrange(br_capture *self, const br_stored_array *stored, br_error *err)
{
    br_named_axis axes[BR_MAX_RANK];
    if (br_capture_set_parts(self, stored->part, err) || choose_axes(self, &self->array, axes, err))
        return err->status;
    self->info.read_as =
        br_arena_printf(&self->arena, "%s%s%s", stored->name, *stored->name ? " " : "",
                        br_axes_format(&self->array, axes).text);
    if (br_axes_arrange(&self->array, axes, 2, err))
        return err->status;
    self->info.channels = self->array.shape[CHANNELS];
    self->info.samples = self->array.shape[SAMPLES];
    if (self->info.channels > BR_MAX_CAPTURE_CHANNELS)
        return br_fail(err, BR_INPUT, "--axes gives it over %d channels", BR_MAX_CAPTURE_CHANNELS);
    return BR_OK;
}

br_status br_capture_open_array(br_capture *self, br_error *err)
{
    br_stored_array stored;
    if (br_stored_array_read(self->path, self->options.name, "--var", &stored, err))
        return err->status;
    self->options.name = NULL;
    self->array = stored.tensor;
    self->read = read_array;
    if (stored.beside_parts) /* as a short preamble is, beside the capture's I and Q */
        return br_fail(err, BR_INPUT,
                       "%s: two real arrays are larger than the complex '%s'; --var must name one "
                       "array, or two as REAL+IMAGINARY",
                       self->path, stored.name);
    return arrange(self, &stored, err) ? br_error_prefix(err, "%s", self->path) : BR_OK;
}
