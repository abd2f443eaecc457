#include "channel/datasets/matrix_axes.h"

#include <string.h>
#include <strings.h>

#include "formats/axes.h"

#define FEW 4              /* the most antennas that a user's device is likely to have */
#define LONGEST_USUAL 64   /* elements */
#define LONGEST_LIKELY 256 /* if they are a power of two, in a file that is not from MATLAB */

/* The result's axes. Afterwards the steps join the users, and the receivers the elements. */
enum { USERS, STEPS, RECEIVERS, ELEMENTS, SUBCARRIERS, TARGETS };

static const br_named_axis known[] = {
    {"users", BR_AXIS_KEPT, USERS},
    {"samples", BR_AXIS_KEPT, USERS},
    {"elements", BR_AXIS_KEPT, ELEMENTS},
    {"tx", BR_AXIS_KEPT, ELEMENTS},
    {"subcarriers", BR_AXIS_KEPT, SUBCARRIERS},
    {"rx", BR_AXIS_PICKED, RECEIVERS},
    {"bs", BR_AXIS_PICKED, USERS},
    {"time", BR_AXIS_PICKED, STEPS},
    {"paths", BR_AXIS_SUMMED, 0},
    {"iq", BR_AXIS_PARTS, 0},
    {0},
};

void br_matrix_take_axis_options(br_spec *spec)
{
    br_spec_text(spec, "axes");
    for (const br_named_axis *axis = known; axis->name; axis++)
        if (axis->use == BR_AXIS_PICKED)
            br_spec_text(spec, axis->name);
}

/* Whether neighbours along the last axis are alike, as subcarriers are. */
static bool varies_smoothly(const br_tensor *tensor)
{
    const size_t length = tensor->shape[tensor->rank - 1];
    br_cd product = 0;
    double energy = 0;
    for (size_t i = 0, count = br_tensor_count(tensor); i < count; i++) {
        const br_cd value = br_tensor_at(tensor, i);
        energy += creal(value * conj(value));
        if (i % length)
            product += value * conj(br_tensor_at(tensor, i - 1));
    }
    return cabs(product) > 0.4 * energy;
}

static bool is_power_of_two(size_t n)
{
    return !(n & (n - 1));
}

/* The order to take if the user gives none, or NULL if there is no safe one. */
static const char *usual_order(const br_stored_array *array)
{
    const size_t *shape = array->tensor.shape;
    switch (array->tensor.rank) {
    case 2:
        return "users:elements";
    case 3:
        if (shape[1] == 1)
            return "users:rx:elements";
        if (array->stacked && shape[2] > 1)
            return NULL;
        if (array->from_matlab && shape[0] <= FEW && shape[2] > shape[0])
            return shape[0] == 1 && shape[2] > FEW && !varies_smoothly(&array->tensor)
                       ? "rx:elements:users"
                       : NULL;
        /* MATLAB's order, which stays when its array is saved again from Python. */
        if (shape[0] <= FEW && shape[2] > FEW * FEW && !is_power_of_two(shape[2]) &&
            !varies_smoothly(&array->tensor))
            return NULL;
        return "users:elements:subcarriers";
    case 4: /* DeepMIMO's generators */
        return "users:rx:elements:subcarriers";
    case 6: /* Sionna's ray tracer */
        return "users:rx:bs:elements:time:subcarriers";
    case 7: /* Sionna's batches */
        return "users:users:rx:bs:elements:time:subcarriers";
    default:
        return NULL;
    }
}

/* Another order that fits the shape as well as the usual one, or NULL. */
static const char *rival_order(const br_stored_array *array)
{
    const size_t rank = array->tensor.rank, *shape = array->tensor.shape, last = shape[rank - 1];
    const size_t likely =
        is_power_of_two(last) && !array->from_matlab ? LONGEST_LIKELY : LONGEST_USUAL;
    const bool users_last =
        !array->stacked && last > shape[0] && shape[0] > 1 &&
        (last > likely || (is_power_of_two(shape[0]) && !is_power_of_two(last)));
    if (rank == 2)
        return users_last ? "elements:users" : NULL;
    if (rank == 3 && shape[1] == 1)
        return users_last ? "elements:rx:users" : NULL;
    if (rank == 3 && shape[1] <= FEW && last > shape[1])
        return "users:rx:elements";
    if (rank <= 4 && array->from_matlab && users_last)
        return rank == 3 ? "elements:subcarriers:users" : "elements:rx:subcarriers:users";
    return NULL;
}

static br_status no_order(const br_stored_array *array, br_error *err)
{
    const br_tensor *tensor = &array->tensor;
    if (!br_dtype_is_complex(tensor->dtype))
        return br_fail(err, BR_INPUT,
                       "holds a real array %s, but channels are complex; if one axis holds both "
                       "parts, name it 'iq', as in axes=users:elements:iq",
                       br_axes_format(tensor, NULL).text);
    return br_fail(err, BR_INPUT,
                   "the axes of its array %s, of rank %zu, are not certain; name each with axes=, "
                   "as in axes=%s",
                   br_axes_format(tensor, NULL).text, tensor->rank,
                   tensor->rank < 2   ? "elements"
                   : tensor->rank > 3 ? "users:rx:elements:time:subcarriers"
                   : array->stacked   ? "users:rx:elements or axes=users:elements:subcarriers"
                                      : "rx:elements:users or axes=users:elements:subcarriers");
}

/* An axis that the user named and chose nothing from. Only a link has room for an array at each
 * end, and elsewhere the two would be scored as one long array. */
static bool is_kept_unasked(br_source *source, const br_named_axis *axis)
{
    return br_spec_text(&source->spec, "axes") &&
           (axis->index == STEPS || (axis->index == RECEIVERS && source->options.over_time));
}

/* `rx=all` keeps each pair of antennas, and any other `all` makes more users. */
static br_status pick(br_source *source, const br_tensor *tensor, br_named_axis *axes, size_t at,
                      br_error *err)
{
    br_named_axis *axis = &axes[at];
    const char *text = br_spec_text(&source->spec, axis->name);
    if (text ? !strcasecmp(text, "all") : is_kept_unasked(source, axis)) {
        axis->use = BR_AXIS_KEPT;
        return BR_OK;
    }
    if (!text && tensor->shape[at] > 1)
        return br_fail(err, BR_INPUT,
                       "its array is taken as %s; choose with %s=N, from 0, or %s=all, or name "
                       "other axes with axes=%s",
                       br_axes_format(tensor, axes).text, axis->name, axis->name,
                       tensor->rank >= 6 && at == tensor->rank - 2
                           ? " (the gains of Sionna's cir() end in :paths:time)"
                           : "");
    axis->index = 0;
    return br_spec_size(&source->spec, axis->name, 0, tensor->shape[at] - 1, &axis->index, err);
}

static br_status pick_all(br_source *source, const br_tensor *tensor, br_named_axis *axes,
                          br_error *err)
{
    for (const br_named_axis *option = known; option->name; option++) {
        size_t found = 0;
        if (option->use != BR_AXIS_PICKED)
            continue;
        for (size_t at = 0; at < tensor->rank; at++) {
            found += axes[at].name == option->name;
            if (axes[at].name == option->name && pick(source, tensor, axes, at, err))
                return err->status;
        }
        if (!found && br_spec_text(&source->spec, option->name))
            return br_fail(err, BR_INPUT,
                           "%s= has no axis to choose from in %s; see axes=", option->name,
                           br_axes_format(tensor, axes).text);
    }
    return BR_OK;
}

static void tell(br_source *source, const br_stored_array *array, const br_named_axis *axes,
                 const char *assumed)
{
    const char *rival = assumed && axes->use == BR_AXIS_KEPT ? rival_order(array) : NULL;
    const br_tensor *tensor = &array->tensor;
    source->info.read_as =
        br_arena_printf(&source->arena, "%s%s%s", array->name, *array->name ? " " : "",
                        br_axes_format(tensor, axes).text);
    if (rival)
        source->doubt = br_arena_printf(
            &source->arena,
            "its array %s may be in either of two orders; give axes=%s or axes=%s after its name",
            br_axes_format(tensor, NULL).text, assumed, rival);
    br_source_note(source, "%s: read %s%s", source->spec.path, source->info.read_as,
                   assumed ? "; axes= gives another order" : "");
}

/* The length of the kept axis of this name, or 0. */
static size_t kept_length(const br_tensor *tensor, const br_named_axis *axes, const char *name)
{
    for (size_t at = 0; at < tensor->rank; at++)
        if (axes[at].use == BR_AXIS_KEPT && !strcmp(axes[at].name, name))
            return tensor->shape[at];
    return 0;
}

br_status br_matrix_arrange(br_source *source, br_stored_array *array, bool own, size_t *steps,
                            br_error *err)
{
    br_tensor *tensor = &array->tensor;
    br_named_axis axes[BR_MAX_RANK];
    const char *given = br_spec_text(&source->spec, "axes");
    const char *order = given                                ? given
                        : br_dtype_is_complex(tensor->dtype) ? usual_order(array)
                                                             : NULL;
    if (!order)
        return no_order(array, err);
    if (br_axes_parse(order, known, tensor, axes, err))
        return br_error_prefix(err, "axes=%s", order);
    if (source->step_s > 0 && given && !strcasestr(given, "time"))
        return br_fail(err, BR_INPUT, "step= has no effect, since axes=%s has no time", given);
    if (pick_all(source, tensor, axes, err))
        return err->status;
    if (!own)
        tell(source, array, axes, given ? NULL : order);
    const bool timed = kept_length(tensor, axes, "time");
    if (source->step_s > 0 && !timed && strcasestr(order, "time"))
        return br_fail(err, BR_INPUT, "step= has no effect on one instant; give time=all");
    source->info.ends[BR_RX] = kept_length(tensor, axes, "rx");
    if (source->info.ends[BR_RX] || timed)
        source->info.ends[BR_TX] = kept_length(tensor, axes, "tx");
    if (br_axes_arrange(tensor, axes, TARGETS, err))
        return err->status;
    const size_t *shape = tensor->shape;
    *steps = timed ? shape[STEPS] : source->step_s > 0 ? shape[USERS] : 0;
    *tensor = (br_tensor){
        BR_C64,
        3,
        {shape[USERS] * shape[STEPS], shape[RECEIVERS] * shape[ELEMENTS], shape[SUBCARRIERS]},
        tensor->data};
    return BR_OK;
}
