#include "experiments/learning/settings.h"

#include "nn/layers.h"

#define T br_train_settings

static const br_field train_fields[] = {
    {"kind", BR_TEXT(T, recipe.kind), NULL, ""}, /* sections.c fills the help from the registry */
    {"users", BR_SIZE(T, users), NULL, "train on so many random users; unset, all", .low = 1,
     .high = 1e9},
    {"mix", BR_TEXTS(T, mix), NULL,
     "proportion of each source among the users, as in 0.3,0.7, or auto"},
    {"from", BR_PATH(T, start), NULL, "model file to go on training"},
    {"recipe", BR_CHOICE(T, recipe.style), "quick",
     "beamrig's own optimiser and schedule, or the paper's",
     .choices = BR_CHOICES("quick", "paper")},
    {"steps", BR_SIZE(T, recipe.steps), NULL, "training steps; unset, the kind's own", .low = 1,
     .high = 1e9},
    {"epochs", BR_SIZE(T, recipe.epochs), NULL, "passes over the data, in place of steps", .low = 1,
     .high = 1e7},
    {"batch", BR_SIZE(T, recipe.batch), NULL, "samples in a step; unset, the kind's own", .low = 2,
     .high = 65536},
    {"rate", BR_NUMBER(T, recipe.rate), NULL, "learning rate; unset, the kind's own", .low = 1e-9,
     .high = 100},
    {"group", BR_SIZE(T, recipe.group), "1", "hybrid: users served at once, for eval only",
     .low = 1, .high = BR_NN_MAX_USERS},
    {"rounds", BR_SIZE(T, recipe.rounds), NULL,
     "probenet: rounds of probes; unset, 2 where the probes together have under 20 dB of PNR. A "
     "fleet: rounds of averaging; unset, 30, or the paper's 100",
     .low = 1, .high = 100000},
    {"shifter_bits", BR_SIZE(T, recipe.shifter_bits), "6",
     "probenet: bits of phase that its probes are rounded to", .low = 1, .high = 16},
};

static const br_field selection_fields[] = {
    {"labels", BR_CHOICE(T, recipe.labels), "auto",
     "selectors: the best pair, those within 6 dB of it, or in between",
     .choices = BR_CHOICES("auto", "hard", "soft", "sharp")},
    {"test", BR_SOURCES(T, test), NULL,
     "selectors: samples to score on, with no say in the training; --mix auto: data to aim at"},
    {"weights", BR_PATH(T, weights), NULL,
     "lidar-cnn: import these Keras .h5 or .npz weights, in place of training"},
    {"order", BR_TEXT(T, order), NULL,
     "class order of the imported weights, such as rx*32+tx or tx*8+rx"},
};

static const br_field fleet_fields[] = {
    {"vehicles", BR_SIZE(br_fleet, vehicles), NULL,
     "selectors: train by federated averaging among so many", .low = 1, .high = 1000},
    {"local_epochs", BR_SIZE(br_fleet, local_epochs), NULL,
     "a vehicle's passes over its samples in a round; unset, 1", .low = 1, .high = 1000},
    {"server_rate", BR_NUMBER(br_fleet, server_rate), NULL,
     "share of the mean update that the station applies; unset, 1, or 0.2 with the paper's recipe",
     .low = 1e-6, .high = 10},
    {"shards", BR_CHOICE(br_fleet, shards), "even",
     "deal the samples at random, by stretch of road, by each vehicle's own draw, or in order",
     .choices = BR_CHOICES("even", "location", "drawn", "order")},
    {"target", BR_NUMBER(br_fleet, target), "0.88", "top-10 test accuracy to count the rounds to",
     .low = 0, .high = 1},
};

static const br_field rule_fields[] = {
    {"confidence", BR_NUMBER(br_k_rule, confidence), "0.95",
     "a selector tries pairs until their probabilities reach this", .low = 0, .high = 1},
    {"most_pairs", BR_SIZE(br_k_rule, most), "10", "pairs that a selector may try in a frame",
     .low = 1, .high = BR_MOST_K},
};

static const br_field eval_fields[] = {
    {"weights_out", BR_PATH(br_eval_settings, weights_out), NULL,
     ".npy file for one method's weights, complex64 [users, elements]", .transient = true},
    {"choices_out", BR_PATH(br_eval_settings, choices_out), NULL,
     "sweeps: .npy file for one method's probes and choice, [samples, probes + 1]",
     .transient = true},
    {"in_order", BR_BOOL(br_eval_settings, in_order), "false",
     "sweeps: play each group in order, and let methods keep their state"},
    {"ahead", BR_SIZE(br_eval_settings, ahead), NULL,
     "sweeps: judge a choice so many samples later; unset, as the models were trained",
     .high = 1000},
    {"unseen", BR_BOOL(br_eval_settings, unseen), "false",
     "leave out the users that any of the models was trained on"},
    {"group", BR_SIZE(br_eval_settings, group), NULL,
     "users served at once; unset, as the models were trained", .low = 1, .high = BR_NN_MAX_USERS},
};

const br_section br_train_section = BR_SECTION(br_train_settings, train_fields);
const br_section br_eval_section = BR_SECTION(br_eval_settings, eval_fields);
const br_section br_selection_section = BR_SECTION(br_train_settings, selection_fields);
const br_section br_fleet_section = BR_SECTION(br_fleet, fleet_fields);
const br_section br_k_rule_section = BR_SECTION(br_k_rule, rule_fields);

br_status br_train_settings_read(br_job *job, br_train_settings *settings, br_error *err)
{
    br_recipe *recipe = &settings->recipe;
    if (br_job_read(job, "train", &br_train_section, settings, err))
        return err->status;
    if (recipe->steps && recipe->epochs)
        return br_fail(err, BR_INPUT, "give steps or epochs, not both");
    recipe->probes = job->common.probes;
    recipe->pnr_db = job->common.pnr_db;
    recipe->snr_db = job->common.snr_db;
    recipe->seed = job->common.seed;
    recipe->resume = job->resume;
    return BR_OK;
}

br_status br_train_settings_read_selector(br_job *job, br_train_settings *settings, br_error *err)
{
    if (br_job_read(job, "train", &br_selection_section, settings, err))
        return err->status;
    return br_job_read(job, "federated", &br_fleet_section, &settings->fleet, err);
}
