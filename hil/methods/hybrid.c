/* `hybrid`: Zhu et al.'s network, from the least-squares estimate to weights. */
#include "hil/methods/learned.h"
#include "hil/methods/ls.h"
#include "nn/backend.h"

const br_conventions br_hybrid_conventions = {
    .input_layout = "channel estimate, real parts then imaginary parts",
    .input_scaling = "any",
    .input_conjugation = "none",
    .output_kind = "complex weights, real parts then imaginary parts",
};

typedef struct {
    br_method method;
    br_ls_sounding sounding;
    br_end end;
    br_predictor *predictor;
    bool in_one_launch;
    float *outputs[2]; /* the weights, and the estimate if the predictor makes it */
} hybrid;

/* The estimate is linear in the values, so the solver's answers to single ones are its matrix. */
static void fill_estimator(br_ls_sounding *sounding, size_t elements, float *matrix)
{
    const size_t probes = sounding->probes.beams.count;
    for (size_t k = 0; k < probes; k++) {
        sounding->values[k] = 1;
        br_least_squares_solve(sounding->solver, sounding->values, 1, sounding->estimate);
        sounding->values[k] = 0;
        for (size_t e = 0; e < elements; e++) {
            matrix[e * probes + k] = crealf(sounding->estimate[e]);
            matrix[(elements + e) * probes + k] = cimagf(sounding->estimate[e]);
        }
    }
}

/* For a GPU: one predictor from the probes' values to the codes. */
static br_status open_whole(hybrid *self, const br_method_config *config, br_error *err)
{
    const size_t probes = self->sounding.probes.beams.count, n = self->method.elements[self->end];
    br_model *whole;
    float *matrix;
    if (br_model_after_matrix(config->model->network, n, probes, &whole, &matrix, err))
        return br_error_prefix(err, "%s", config->model->name);
    fill_estimator(&self->sounding, n, matrix);
    const bool failed = br_learned_predictor(config, whole, (size_t[]){2 * probes, 0},
                                             (size_t[]){2 * n, 2 * n, 0}, &self->predictor, err) ||
                        br_predictor_steer(self->predictor, config->aperture.tables[self->end],
                                           &self->method.beam.beams.codes[self->end], err);
    br_model_destroy(whole);
    return failed ? err->status : BR_OK;
}

static br_status init(br_method *method, const br_method_config *config, br_error *err)
{
    hybrid *self = (hybrid *)method;
    if (br_learned_check(config, &br_hybrid_conventions, &self->end, err))
        return err->status;
    const size_t floats[] = {2 * method->elements[self->end], 0};
    for (size_t i = 0; i < 2; i++)
        self->outputs[i] = BR_NEW(&method->arena, float, floats[0]);
    if (br_ls_sounding_init(&self->sounding, method,
                            config->probes ? config->probes : config->model->probes, err))
        return err->status;
    self->in_one_launch = config->backend && !config->backend->on_host;
    if (self->in_one_launch)
        return open_whole(self, config, err);
    return br_learned_predictor(config, config->model->network, floats, floats, &self->predictor,
                                err);
}

static br_status run_in_one_launch(hybrid *self, const br_sounder *sounder, br_choice *choice,
                                   br_error *err)
{
    const br_ls_sounding *s = &self->sounding;
    if (sounder->sound(sounder->context, &s->probes.beams, s->values, err) ||
        br_predict(self->predictor, &(br_dataset){1, {{BR_C64, s->values}}}, self->outputs, err))
        return err->status;
    br_join_parts(self->outputs[1], self->method.elements[self->end], s->estimate);
    choice->estimate = s->estimate;
    choice->probes = s->probes.beams.count;
    return BR_OK;
}

static br_status run(br_method *method, const br_sounder *sounder, br_choice *choice, br_error *err)
{
    hybrid *self = (hybrid *)method;
    if (self->in_one_launch
            ? run_in_one_launch(self, sounder, choice, err)
            : br_ls_sounding_run(&self->sounding, sounder, choice, err) ||
                  br_predict(self->predictor, &(br_dataset){1, {{BR_C64, choice->estimate}}},
                             self->outputs, err))
        return err->status;
    br_join_parts(self->outputs[0], method->elements[self->end], method->beam.weights[self->end]);
    return BR_OK;
}

static void release(br_method *method)
{
    br_ls_sounding_release(&((hybrid *)method)->sounding);
    br_predictor_destroy(((hybrid *)method)->predictor);
}

const br_method_kind br_hybrid_kind = {
    .name = "hybrid",
    .size = sizeof(hybrid),
    .needs_model = true,
    .init = init,
    .run = run,
    .release = release,
};
