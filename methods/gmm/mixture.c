#include "methods/gmm/mixture.h"

#include "formats/json.h"

#define LARGEST 1e6f /* of any stored number, so that sums of squares stay finite */

void br_mixture_allocate(br_mixture *mixture, size_t capacity, br_arena *arena)
{
    const size_t size = br_layout_size(mixture->layout);
    mixture->share = BR_NEW(arena, float, capacity);
    mixture->level = BR_NEW(arena, float, capacity);
    mixture->mean = BR_NEW(arena, float, capacity *size);
    mixture->noise = BR_NEW(arena, float, capacity *size);
    mixture->factors = BR_NEW(arena, float, capacity *size *BR_MIXTURE_RANK);
}

#define TENSORS 5
static const char *const names[TENSORS] = {"share", "level", "mean", "noise", "factors"};

static void list_tensors(const br_mixture *mixture, br_tensor tensors[TENSORS])
{
    const size_t count = mixture->count, size = br_layout_size(mixture->layout);
    tensors[0] = (br_tensor){BR_F32, 1, {count}, mixture->share};
    tensors[1] = (br_tensor){BR_F32, 1, {count}, mixture->level};
    tensors[2] = (br_tensor){BR_F32, 2, {count, size}, mixture->mean};
    tensors[3] = (br_tensor){BR_F32, 2, {count, size}, mixture->noise};
    tensors[4] = (br_tensor){BR_F32, 3, {count, BR_MIXTURE_RANK, size}, mixture->factors};
}

br_status br_mixture_store(const br_mixture *mixture, br_beam_model *model, br_error *err)
{
    const br_mixture_layout layout = mixture->layout;
    json_object_update_new(
        model->details,
        json_pack("{sI sI si sf sf sf sf sf}", "history", (json_int_t)layout.history, "ahead",
                  (json_int_t)layout.ahead, "position", layout.position, "floor_db",
                  mixture->floor_db, "centre_x", mixture->centre[0], "centre_y", mixture->centre[1],
                  "position_scale", mixture->scale[0], "motion_scale", mixture->scale[1]));
    br_tensor tensors[TENSORS];
    list_tensors(mixture, tensors);
    for (size_t i = 0; i < TENSORS; i++)
        if (br_beam_model_add_tensor(model, names[i], &tensors[i], err))
            return err->status;
    return BR_OK;
}

static bool fits(const br_tensor *stored, const br_tensor *wanted, bool positive)
{
    for (size_t axis = 0; axis < wanted->rank; axis++)
        if (!stored || stored->shape[axis] != wanted->shape[axis])
            return false;
    const float *values = stored->data, lowest = positive ? 1e-12f : -LARGEST;
    size_t faults = 0;
    for (size_t i = 0, count = br_tensor_count(stored); i < count; i++)
        faults += (values[i] < lowest) | (values[i] > LARGEST);
    return !faults;
}

br_status br_mixture_of(const br_beam_model *model, br_mixture *mixture, br_error *err)
{
    br_sweep_book book;
    if (br_sweep_model_book(model, &book, err))
        return err->status;
    const json_t *details = model->details;
    const br_tensor *shares = br_beam_model_tensor(model, "share", BR_F32, 1);
    *mixture = (br_mixture){
        {book.count, br_sweep_model_count(model, "history"), br_sweep_model_count(model, "ahead"),
         br_sweep_model_count(model, "position")},
        (float)br_clamp(br_json_number(details, "floor_db", 0), -1000, 1000),
        {br_json_number(details, "centre_x", 0), br_json_number(details, "centre_y", 0)},
        {br_json_number(details, "position_scale", 0), br_json_number(details, "motion_scale", 0)},
        .count = shares ? shares->shape[0] : 0};
    float **const arrays[TENSORS] = {&mixture->share, &mixture->level, &mixture->mean,
                                     &mixture->noise, &mixture->factors};
    br_tensor wanted[TENSORS];
    list_tensors(mixture, wanted);
    for (size_t i = 0; i < TENSORS; i++) {
        const br_tensor *stored = br_beam_model_tensor(model, names[i], BR_F32, wanted[i].rank);
        const bool positive = arrays[i] == &mixture->share || arrays[i] == &mixture->noise;
        if (!mixture->count || mixture->layout.history > BR_MOST_HISTORY || !stored ||
            !fits(stored, &wanted[i], positive))
            return br_fail(err, BR_INPUT, "%s: tensor %s is missing or impossible", model->name,
                           names[i]);
        *arrays[i] = stored->data;
    }
    return BR_OK;
}

void br_mixture_place(const br_mixture *mixture, const double now[2], const double from[2],
                      const double to[2], double samples, float entries[4])
{
    for (size_t axis = 0; axis < 2; axis++) {
        entries[axis] = (float)((now[axis] - mixture->centre[axis]) * mixture->scale[0]);
        entries[2 + axis] = (float)((to[axis] - from[axis]) / samples * mixture->scale[1]);
    }
}
