/* The loss budget of a track: a method's share of the bound as the rig's faults come in, one by
 * one. */
#include "experiments/track/passes.h"
#include "formats/json.h"

static br_status simulate_shares(br_track_job *track, const br_track_rules *rules, double *shares,
                                 br_error *err)
{
    br_track_results *results = BR_NEW(&track->job->arena, br_track_results, 1);
    if (br_arena_check(&track->job->arena, err))
        return err->status;
    results->methods = track->results.methods;
    if (br_track_simulate(track, rules, results, err))
        return err->status;
    for (size_t i = 0; i < track->methods.count; i++)
        shares[i] = results->totals[i].sums.rate / results->totals[i].sums.bound_rate;
    return BR_OK;
}

br_status br_track_add_budget(br_track_job *track, const br_track_timing *timings, bool simulate,
                              br_error *err)
{
    const size_t count = track->methods.count;
    br_track_rules set[BR_MAX_METHODS], measured[BR_MAX_METHODS];
    double simulated[BR_MAX_METHODS], timed[BR_MAX_METHODS];
    for (size_t i = 0; i < count; i++) {
        const br_track_sums *sums = &track->results.totals[i].sums;
        set[i] = measured[i] = br_track_rules_of(track);
        simulated[i] = timed[i] = NAN;
        if (sums->probes)
            measured[i].probe = br_ns_of(sums->probing / (double)sums->probes);
        if (timings[i].soundings)
            measured[i].latency =
                br_ns_of(fmax(timings[i].waiting, 0) / (double)timings[i].soundings);
    }
    const bool failed = simulate && (simulate_shares(track, set, simulated, err) ||
                                     simulate_shares(track, measured, timed, err));
    json_t *methods = json_object();
    json_object_set_new(track->summary, "methods", methods);
    for (size_t i = 0; i < count; i++) {
        const br_track_sums *sums = &track->results.totals[i].sums;
        const double bound = sums->bound_rate;
        json_t *budget = json_pack(
            "{so so so so so so}", "simulated", br_json_real(simulated[i]), "timing",
            br_json_real(timed[i]), "probes", br_json_real(sums->steps[BR_TRACK_CHOSEN] / bound),
            "quantisation", br_json_real(sums->steps[BR_TRACK_QUANTISED] / bound), "array",
            br_json_real(sums->steps[BR_TRACK_RECEIVED] / bound), "rf",
            br_json_real(sums->rate / bound));
        json_object_set_new(
            methods, track->methods.specs[i].label,
            json_pack(
                "{so so so}", "budget", budget, "probe_s",
                br_json_real(sums->probes ? br_seconds_of(measured[i].probe) : NAN), "latency_s",
                br_json_real(timings[i].soundings ? br_seconds_of(measured[i].latency) : NAN)));
    }
    return failed ? err->status : BR_OK;
}
