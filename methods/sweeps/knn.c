/* `knn`: probes a fixed set of beams, and averages the ten training sweeps that read most alike
 * once the mean level is taken off. */
#include <string.h>

#include "methods/sweeps/model.h"

#define NEIGHBOURS 10
#define MISSED_DB (-2.0f)

typedef struct {
    br_power_prober prober;
    size_t probes, rows;
    br_code *beams;            /* [probes] */
    float *sweeps;             /* [rows][beams] */
    float *known;              /* [rows][probes] less their mean */
    float *readings, *average; /* [beams] */
} knn;

static br_status train(const br_sweep_recipe *recipe, br_beam_model *model, br_error *err)
{
    const br_sweeps *set = recipe->measured;
    br_tensor sweeps;
    if (br_tensor_create(BR_F32, 2, (size_t[]){set->count, set->book.count}, &sweeps, err))
        return err->status;
    for (size_t i = 0; i < br_tensor_count(&sweeps); i++)
        ((float *)sweeps.data)[i] = isnan(set->power[i]) ? MISSED_DB : set->power[i];
    const br_status status = br_beam_model_add_tensor(model, "sweeps", &sweeps, err);
    br_tensor_free(&sweeps);
    return status;
}

static void remove_level(float *values, size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++)
        values[i] -= sum / (float)count;
}

/* Beams that cannot be chosen are there to be probed, so they come first. */
static size_t pick_probes(const br_sweep_book *book, size_t count, br_code *beams)
{
    size_t taken = 0;
    for (size_t beam = 0; beam < book->count && taken < count; beam++)
        if (!book->candidate[beam])
            beams[taken++] = (br_code)beam;
    return taken + br_spread_candidates(book, count - taken, beams + taken);
}

static br_status create(const br_method_setup *setup, void **out, br_error *err)
{
    br_method *method = setup->instance;
    const br_beam_model *model = method->config->model;
    knn *self = *out = br_method_allocate(method, sizeof *self, err);
    if (!self || br_power_prober_init(method, &self->prober, err))
        return err->status;
    const size_t beams = self->prober.book.count;
    const br_tensor *sweeps = br_beam_model_tensor(model, "sweeps", BR_F32, 2);
    if (!sweeps || !sweeps->shape[0] || sweeps->shape[1] != beams)
        return br_fail(err, BR_INPUT, "%s holds no sweeps of its beams", model->name);
    self->rows = sweeps->shape[0];
    self->probes = br_min_size(setup->probes ? setup->probes : model->probes, beams);
    self->beams = BR_NEW(&method->arena, br_code, beams);
    self->sweeps = BR_NEW(&method->arena, float, self->rows *beams);
    self->known = BR_NEW(&method->arena, float, self->rows * self->probes);
    self->readings = BR_NEW(&method->arena, float, beams);
    self->average = BR_NEW(&method->arena, float, beams);
    if (br_arena_check(&method->arena, err))
        return err->status;
    memcpy(self->sweeps, sweeps->data, br_tensor_bytes(sweeps));
    pick_probes(&self->prober.book, self->probes, self->beams);
    for (size_t row = 0; row < self->rows; row++) {
        float *known = self->known + row * self->probes;
        for (size_t i = 0; i < self->probes; i++)
            known[i] = self->sweeps[row * beams + self->beams[i]];
        remove_level(known, self->probes);
    }
    method->budget = (br_probe_budget){self->probes, 1};
    return BR_OK;
}

/* Returns how many rows it found. */
static size_t find_nearest(const knn *self, size_t rows[NEIGHBOURS + 1])
{
    float distances[NEIGHBOURS + 1];
    size_t found = 0;
    for (size_t row = 0; row < self->rows; row++) {
        float distance = 0;
        for (size_t i = 0; i < self->probes; i++) {
            const float apart = self->known[row * self->probes + i] - self->readings[i];
            distance += apart * apart;
        }
        size_t place = found;
        for (; place && distances[place - 1] > distance; place--) {
            distances[place] = distances[place - 1];
            rows[place] = rows[place - 1];
        }
        distances[place] = distance;
        rows[place] = row;
        found += found < NEIGHBOURS;
    }
    return found;
}

static br_status step(void *state, br_port *port, br_port_beams *beam, br_error *err)
{
    (void)beam;
    knn *self = state;
    const size_t beams = self->prober.book.count;
    if (br_power_prober_read(&self->prober, port, self->beams, self->probes, self->readings, err))
        return err->status;
    for (size_t i = 0; i < self->probes; i++)
        self->readings[i] = isinf(self->readings[i]) ? MISSED_DB : self->readings[i];
    remove_level(self->readings, self->probes);
    size_t rows[NEIGHBOURS + 1];
    memset(self->average, 0, beams * sizeof(float));
    for (size_t i = 0, found = find_nearest(self, rows); i < found; i++)
        for (size_t b = 0; b < beams; b++)
            self->average[b] += self->sweeps[rows[i] * beams + b];
    br_power_prober_choose(&self->prober, port, self->average);
    return BR_OK;
}

const br_method_class br_knn_class = {
    .abi = BR_METHOD_ABI,
    .name = "knn",
    .summary = "probes a few powers, and follows the most alike training sweeps",
    .flags = BR_NEEDS_MODEL | BR_STATELESS,
    .create = create,
    .step = step,
    .model = &(const br_model_ops){.sweeps = &(const br_sweep_ops){train, false}},
};
