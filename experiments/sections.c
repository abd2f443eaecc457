/* Every section with its prefix, and the defaults that differ from job to job. */
#include "base/spelling.h"
#include "config/settings.h"
#include "hil/link.h"
#include "methods/method.h"
#include "radio/drivers.h"

extern const br_section br_channels_section;
extern const br_section br_common_section;
extern const br_section br_train_section, br_eval_section, br_infer_section;
extern const br_section br_selection_section, br_fleet_section, br_k_rule_section;
extern const br_section br_sweep_training_section;
extern const br_section br_campaign_section;
extern const br_section br_study_section, br_lidar_study_section;
extern const br_section br_beam_study_section, br_tune_section;
extern const br_section br_round_section;
extern const br_section br_iq_section;
extern const br_section br_doctor_section, br_beam_section;
extern const br_section br_hosts_section, br_twin_control_section;
extern const br_section br_run_section, br_validate_section;
extern const br_section br_compare_section;
extern const br_section br_track_section, br_lookahead_section;
extern const br_section br_sound_section, br_pattern_section, br_turntable_section;
extern const br_section br_twin_section, br_twin_array_section;
extern const br_section br_calibration_section, br_procedure_section, br_calibrate_section;
extern const br_section br_book_section;
extern const br_section br_lidar_section, br_lidar_file_section, br_twin_lidar_section;
extern const br_section br_position_section, br_site_section;
extern const br_section br_codebook_section, br_collect_section;

static const br_mount mounts[] = {
    {"", &br_common_section},
    {"train", &br_train_section},
    {"eval", &br_eval_section},
    {"infer", &br_infer_section},
    {"train", &br_selection_section},
    {"train", &br_sweep_training_section},
    {"federated", &br_fleet_section},
    {"federated", &br_round_section},
    {"eval", &br_k_rule_section},
    {"campaign", &br_campaign_section},
    {"tune", &br_tune_section},
    {"study", &br_study_section},
    {"study", &br_beam_study_section},
    {"study", &br_lidar_study_section},
    {"channels", &br_channels_section},
    {"run", &br_run_section},
    {"track", &br_track_section},
    {"track", &br_lookahead_section},
    {"validate", &br_validate_section},
    {"iq", &br_iq_section},
    {"hosts", &br_hosts_section},
    {"twin.control", &br_twin_control_section},
    {"doctor", &br_doctor_section},
    {"beam", &br_beam_section},
    {"sound", &br_sound_section},
    {"pattern", &br_pattern_section},
    {"turntable", &br_turntable_section},
    {"link", &br_link_section},
    {"radio", &br_radio_section},
    {"radio", &br_radio_driver_keys},
    {"tx_array", &br_array_section},
    {"tx_array", &br_array_driver_keys},
    {"rx_array", &br_array_section},
    {"rx_array", &br_array_driver_keys},
    {"compare", &br_compare_section},
    {"twin", &br_twin_section},
    {"twin.array", &br_twin_array_section},
    {"twin.tx_array", &br_twin_array_section},
    {"", &br_calibration_section},
    {"calibrate", &br_procedure_section},
    {"calibrate", &br_calibrate_section},
    {"book", &br_book_section},
    {"lidar", &br_lidar_section},
    {"lidar", &br_lidar_file_section},
    {"position", &br_position_section},
    {"site", &br_site_section},
    {"codebook", &br_codebook_section},
    {"collect", &br_collect_section},
    {"twin.lidar", &br_twin_lidar_section},
    {NULL, NULL},
};

static const br_job_default job_defaults[] = {
    {"run", "snr", "0"},
    {"testbed", "snr", "0"},
    {"track", "snr", "-5"},
    {"track", "pnr", "5"},
    {"track", "twin.lidar.height", "0.3"}, /* under the heads of people */
    {"track", "methods", "[sweep]"},
    {"validate", "snr", "0"},
    {"pattern", "pnr", "30"},
    {"sound", "pnr", "50"},
    {"sound", "link.random_pilots", "true"},
    {"sound", "link.slot_fft", "256"},
    {"sound", "link.slot_guard", "128"},
    {"campaign", "snr", "0"},
    {"campaign", "methods", "[auto]"},
    {"run", "methods", "[auto]"},
    {"replay", "methods", "[auto]"},
    {"study", "methods", "[sweep, hierarchical, ls, omp, bayes, hybrid, probenet]"},
    {NULL, NULL, NULL},
};

/* Makes the help of `train.kind` the registry's kinds of model, as "a, b or c". */
static br_status list_model_kinds(br_settings *settings, br_error *err)
{
    char names[512] = "";
    const char *last = NULL;
    for (const br_method_class *const *kind = br_builtin_methods; *kind; kind++) {
        if ((*kind)->model && last)
            br_list_name(names, sizeof names, last);
        last = (*kind)->model ? (*kind)->name : last;
    }
    br_setting *setting = br_settings_find(settings, "train.kind");
    br_field *field = BR_NEW(&settings->arena, br_field, 1);
    if (br_arena_check(&settings->arena, err))
        return err->status;
    *field = *setting->field;
    field->help = br_arena_printf(&settings->arena, "%s or %s", names, last);
    setting->field = field;
    return br_arena_check(&settings->arena, err);
}

br_status br_settings_create(br_settings **out, br_error *err)
{
    br_settings *settings;
    if (br_settings_create_from(mounts, job_defaults, &settings, err))
        return err->status;
    if (br_declare_builtin_options(settings, err) || list_model_kinds(settings, err)) {
        br_settings_destroy(settings);
        return err->status;
    }
    *out = settings;
    return BR_OK;
}
