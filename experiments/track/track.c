#include "experiments/track/track.h"

#include "experiments/output.h"
#include "formats/json.h"
#include "results/notes.h"

#define USUAL_DURATION_S 10.0 /* where the air is real */

static br_status check_duration(const br_track_job *self, br_error *err)
{
    const br_track_settings *settings = &self->settings;
    for (size_t i = 0; i < br_min_size(settings->episodes, br_episode_count(self->source)); i++) {
        br_episode episode;
        if (br_episode_init(self->source, i, &self->shape, &episode, err))
            return br_job_blame(self->job, "data", err);
        if (settings->duration > episode.longest_s * (1 + 1e-9)) {
            br_summary_note(self->summary,
                            "An episode ends with its data, which for episode %zu is after %g s.",
                            i, episode.longest_s);
            break;
        }
    }
    return BR_OK;
}

br_status br_track_open_source(br_track_job *self, const br_geometry arrays[BR_ENDS], br_error *err)
{
    br_job *job = self->job;
    const br_texts data = job->common.data;
    const char *name = data.count ? *data.items : "scene:crowd";
    const bool rx_larger = br_elements(arrays[BR_RX]) > br_elements(arrays[BR_TX]);
    self->shape = (br_link_shape){{arrays[BR_TX], arrays[BR_RX]}, rx_larger ? BR_RX : BR_TX};
    if (data.count > 1) {
        br_error_set(err, BR_INPUT, "a track plays one source, not %zu", data.count);
        return br_job_blame(job, "data", err);
    }
    if (br_episodes_open(name, NULL, job->common.seed, &self->source, err) ||
        br_episode_init(self->source, 0, &self->shape, &self->first, err))
        return br_job_blame(job, "data", err);
    json_object_set_new(self->summary, "data", br_json_text(name));
    const size_t count = br_episode_count(self->source);
    if (self->settings.episodes > count)
        br_summary_note(self->summary,
                        "The data has %zu episode%s; later ones repeat the channel with new noise.",
                        count, count == 1 ? "" : "s");
    return check_duration(self, err);
}

br_status br_track_open_methods(br_track_job *self, const br_array_setup *arrays, br_error *err)
{
    br_job *job = self->job;
    const br_track_tally tally = br_track_new_tally(self, self->source ? &self->first : NULL);
    if (tally.end <= tally.scored_from) {
        br_error_set(err, BR_INPUT, "an episode of %g s ends before its scores begin, at %g s",
                     br_seconds_of(tally.end), self->settings.unscored);
        return br_job_blame(job, "track.unscored", err);
    }
    if (br_method_set_open(job, arrays, false, &self->methods, err))
        return err->status;
    self->results.arrays = *arrays;
    for (size_t i = 0; i < self->methods.count; i++) {
        const br_method_spec *spec = &self->methods.specs[i];
        if (spec->method_class->flags & BR_NEEDS_SCAN) {
            br_error_set(err, BR_INPUT,
                         "%s ranks beams from a LIDAR's scan, which only `run` reads", spec->name);
            return br_job_blame(job, "methods", err);
        }
        if (br_track_methods_add(&self->results.methods, spec->label, spec->method_class->metrics,
                                 err))
            return br_job_blame(job, "methods", err);
    }
    if (br_method_set_check(&self->methods, job, arrays, err))
        return err->status;
    return br_method_set_check_conventions(&self->methods, job, arrays, self->summary, err);
}

static br_status open_page(br_track_job *self, br_error *err)
{
    br_track_results *results = &self->results;
    if (br_track_page_create(results, br_json_string(self->summary, "origin", ""),
                             self->settings.live_port, &self->page, err))
        return br_job_blame(self->job, "track.live_port", err);
    results->viewer = br_track_page_viewer(self->page);
    br_note(self->job->monitor, "The live page is at http://127.0.0.1:%zu/",
            br_track_page_port(self->page));
    return BR_OK;
}

br_status br_track_open_outputs(br_track_job *self, br_error *err)
{
    br_job *job = self->job;
    const char *configuration;
    if (self->settings.live && open_page(self, err))
        return err->status;
    if (!job->common.output)
        return BR_OK;
    if (br_job_configuration(job, &configuration, err))
        return err->status;
    json_object_set_new(self->summary, "configuration", br_json_text(configuration));
    return br_track_results_open(&self->results, br_job_output_dir(job, br_track_files),
                                 configuration, err);
}

br_track_tally br_track_new_tally(const br_track_job *self, const br_episode *episode)
{
    const double usual = episode ? episode->usual_s : USUAL_DURATION_S;
    const double asked = self->settings.duration > 0 ? self->settings.duration : usual;
    return (br_track_tally){.scored_from = br_ns_of(self->settings.unscored),
                            .end = br_ns_of(episode ? fmin(asked, episode->longest_s) : asked)};
}

br_track_rules br_track_rules_of(const br_track_job *self)
{
    const br_track_settings *settings = &self->settings;
    return (br_track_rules){br_ns_of(settings->interval), br_ns_of(settings->probe_time),
                            br_ns_of(settings->latency), settings->phases,
                            self->job->common.pnr_db};
}
