#include "experiments/validate/conventions.h"

#include <string.h>

#include "base/log.h"
#include "base/vector.h"
#include "hil/sounders/simulated.h"

#define NEAREST_DEG 8.0
#define FARTHEST_DEG 60.0
#define CLEAN_PNR_DB 40.0 /* what the method is told */
#define LEAST_SKILL 0.15  /* a model may have learned only some of the directions */
#define CLEARLY_BETTER 1.25
#define LEAST_LEAD 0.1    /* of skill; the best of so many statements gains less by luck */
#define CHANGE_COST 0.02  /* in gain: of two statements that work, the nearer one wins */
#define SETTLING_FRAMES 4 /* that a recurrent model gets on each ray */
#define DECADES 8         /* of input gain to try each way, where nothing else works */

/* From 0 for a beam that ignores the channel to 1 for the best. */
static double skill(const br_conventions_check *check, double gain)
{
    return (gain - check->chance) / (1 - check->chance);
}

static double angle(size_t index)
{
    const size_t step = index % BR_KNOWN_RAYS / 2, steps = BR_KNOWN_RAYS / 2 - 1;
    const double degrees =
        NEAREST_DEG + (FARTHEST_DEG - NEAREST_DEG) * (double)step / (double)steps;
    return br_radians(index % 2 ? -degrees : degrees);
}

/* [rx elements][tx elements], with a random common phase. */
static void make_ray(const br_geometry arrays[BR_ENDS], size_t ray, br_rng *rng, br_cf *channel)
{
    br_cf responses[BR_ENDS][BR_MAX_ELEMENTS];
    for (br_end end = 0; end < BR_ENDS; end++) {
        const br_geometry array = arrays[end];
        const size_t own = end == BR_TX ? ray : 11 * ray + ray / 4;
        const double up = array.columns == 1 ? angle(own) : angle(7 * own + own / 2) / 2;
        br_array_response(array, sin(angle(own)) * (array.rows > 1 ? cos(up) : 1), sin(up),
                          responses[end]);
    }
    const size_t n = br_elements(arrays[BR_TX]);
    const br_cf common = br_phasor(2 * BR_PI * br_rng_uniform(rng));
    for (size_t r = 0; r < br_elements(arrays[BR_RX]); r++)
        br_scale(channel + r * n, responses[BR_TX], common * responses[BR_RX][r], n);
}

static size_t channel_size(const br_beam_model *model)
{
    return br_elements(model->geometry) * br_elements(br_stated_array(model, 1));
}

static br_status mean_gain(const br_beam_model *model, double *gain, br_error *err)
{
    const size_t n = channel_size(model);
    br_cf tx[BR_MAX_ELEMENTS], rx[BR_MAX_ELEMENTS];
    br_simulation air = {{.geometry = {model->geometry, br_stated_array(model, 1)}},
                         .rng = br_rng_stream(0, "rays")};
    const br_probe_callback sounder = br_simulated_sounder(&air);
    const br_method_config config = {model->kind, air.array_setup, .pnr_db = CLEAN_PNR_DB,
                                     .model = model};
    br_method *method;
    if (br_method_create(&config, &method, err))
        return err->status;
    const size_t frames = br_method_class_of(method)->flags & BR_STATELESS ? 1 : SETTLING_FRAMES;
    br_arena scratch = {0};
    br_cf *channel = BR_NEW(&scratch, br_cf, n);
    br_status status = br_arena_check(&scratch, err);
    air.channel = channel;
    *gain = 0;
    for (size_t ray = 0; ray < BR_KNOWN_RAYS && !status; ray++) {
        br_choice choice;
        make_ray(air.array_setup.geometry, ray, &air.rng, channel);
        br_method_reset(method);
        for (size_t frame = 0; frame < frames && !status; frame++)
            status = br_method_step(method, &sounder, 0, &choice, err);
        if (!status && br_beams_finite(&air.array_setup, &choice.beam))
            *gain += br_simulated_gain(&air, &choice.beam, (br_cf *[]){tx, rx}) /
                     (double)(n * BR_KNOWN_RAYS);
    }
    br_arena_free(&scratch);
    br_method_destroy(method);
    return status;
}

/* Tries every statement with this input gain. Those that do not fit the network's sizes drop out.
 */
static br_status search(br_beam_model *model, const br_statement *stated, double input_gain,
                        const br_monitor *monitor, br_conventions_check *check, double *merit,
                        br_error *err)
{
    size_t total = 1;
    for (br_term term = 0; term < BR_TERMS; term++)
        total *= br_term_choices(term);
    for (size_t number = 0; number < total; number++) {
        br_statement other = {.gain = input_gain};
        double gain, changes = fabs(log10(input_gain / stated->gain));
        size_t rest = number;
        for (br_term term = 0; term < BR_TERMS; rest /= br_term_choices(term++)) {
            other.choice[term] = rest % br_term_choices(term);
            changes += other.choice[term] != stated->choice[term];
        }
        /* Rays cannot tell two conjugates from none, which is far more common. */
        changes += 0.5 * (other.choice[BR_CONJUGATE] == (BR_CONJUGATE_INPUT | BR_CONJUGATE_OUTPUT));
        if (input_gain != stated->gain && other.choice[BR_SCALING] != stated->choice[BR_SCALING])
            continue;
        if (br_progress(monitor, "trying other conventions", number, total, err))
            return err->status;
        br_statement_write(&other, model);
        if (!mean_gain(model, &gain, &(br_error){0}) && gain - CHANGE_COST * changes > *merit) {
            *merit = gain - CHANGE_COST * changes;
            check->best = other;
            check->best_gain = gain;
        }
    }
    return BR_OK;
}

static br_status try_others(br_beam_model *model, const br_monitor *monitor,
                            br_conventions_check *check, br_error *err)
{
    br_statement stated;
    double merit = check->gain;
    if (br_statement_read(model, &stated, err))
        return err->status;
    br_status status = search(model, &stated, stated.gain, monitor, check, &merit, err);
    const bool lost = skill(check, check->best_gain) < LEAST_SKILL;
    for (int decade = -DECADES; lost && decade <= DECADES && !status; decade++)
        status = search(model, &stated, stated.gain * pow(10, decade), monitor, check, &merit, err);
    br_statement_write(&stated, model);
    return status;
}

br_status br_check_conventions(br_beam_model *model, const br_monitor *monitor,
                               br_conventions_check *check, br_error *err)
{
    *check = (br_conventions_check){.chance = 1 / (double)channel_size(model)};
    if (mean_gain(model, &check->gain, err))
        return err->status;
    check->best_gain = check->gain;
    const double stated = skill(check, check->gain);
    if (br_has_statement(model) && stated * CLEARLY_BETTER < 1 &&
        try_others(model, monitor, check, err))
        return err->status;
    const double best = skill(check, check->best_gain);
    const bool beaten = best > fmax(CLEARLY_BETTER * stated, stated + LEAST_LEAD);
    check->verdict = best >= LEAST_SKILL && beaten ? BR_CONVENTIONS_WRONG
                     : stated >= LEAST_SKILL       ? BR_CONVENTIONS_HOLD
                                                   : BR_CONVENTIONS_UNCONFIRMED;
    return BR_OK;
}

br_status br_refuse_conventions(const br_beam_model *model, const br_conventions_check *check,
                                br_error *err)
{
    char better[128];
    br_statement_text(&check->best, better, sizeof better);
    return br_fail(err, BR_INPUT,
                   "%s does not work as stated: on known rays its beams have %.0f%% of the array's "
                   "gain. With %s its beams have %.0f%%; check that against its training code",
                   model->name, 100 * check->gain, better, 100 * check->best_gain);
}

bool br_has_statement(const br_beam_model *model)
{
    return model && !strcmp(model->kind, BR_ONNX_KIND);
}
