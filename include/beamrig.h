/* beamrig: a hardware-in-the-loop mmWave testbed.
 *
 * Each command of the `beamrig` program is one function here. A job takes settings and gives a
 * result:
 *
 *     br_error err;
 *     br_settings *settings = NULL;
 *     br_result *result = NULL;
 *     if (br_settings_create(&settings, &err) ||
 *         br_settings_set(settings, "pnr", "10 dB", NULL, &err) ||
 *         br_settings_set(settings, "output", "runs/first", NULL, &err) ||
 *         br_job_run(settings, NULL, &result, &err))
 *         fprintf(stderr, "%s\n", err.message);
 *     else
 *         printf("%.2f\n", br_result_number(result, "methods.ls.measured_rate"));
 *     br_result_destroy(result);
 *     br_settings_destroy(settings);
 *
 * The library never prints or exits, and keeps no global state. One object serves one thread at a
 * time. Every destroy function accepts NULL. */
#ifndef BEAMRIG_H
#define BEAMRIG_H

#include "beamrig/executor.h"
#include "beamrig/method.h"
#include "beamrig/monitor.h"
#include "beamrig/port.h"
#include "beamrig/status.h"
#include "beamrig/testbed.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.2.0". */
BR_API const char *br_version(void);

/* ---- Settings ----
 * Values under dotted keys, such as "twin.profile"; `beamrig settings` lists them all. One object
 * serves every job, and each job reads the keys that concern it. A value is checked when it is
 * set, and a later one replaces an earlier one. Once `plugins` is set, a key NAME.option that is
 * unknown may be a plug-in's, so it is checked when a job starts and loads them. */
typedef struct br_settings br_settings;

BR_API br_status br_settings_create(br_settings **out, br_error *err);
BR_API void br_settings_destroy(br_settings *settings);

/* Sets the keys of a YAML file. Its relative paths start from the file's folder. */
BR_API br_status br_settings_load(br_settings *settings, const char *path, br_error *err);

/* `value` is text as on a command line: "60 GHz", "runs/a", or "[ls, omp]" for a list. NULL
 * restores the default. `origin`, such as a flag's name, heads any message about this value, and
 * may be NULL. */
BR_API br_status br_settings_set(br_settings *settings, const char *key, const char *value,
                                 const char *origin, br_error *err);

/* Adds to a list. The first value added replaces the default. */
BR_API br_status br_settings_append(br_settings *settings, const char *key, const char *value,
                                    const char *origin, br_error *err);

/* Makes a beam method of your own known under a name, which `methods` may then list for the jobs
 * run, replay and eval. They call it on the thread that started them. */
BR_API br_status br_settings_add_method(br_settings *settings, const char *name,
                                        br_method_function *function, void *user, br_error *err);

/* The same for a class, whose options become keys. The class is copied, but what it points to must
 * outlive the settings. */
BR_API br_status br_settings_add_method_class(br_settings *settings,
                                              const br_method_class *method_class, br_error *err);

/* The executor, which is copied, runs the ONNX models that beamrig cannot import. */
BR_API void br_settings_set_executor(br_settings *settings, const br_executor *executor);

/* The command line after the program's name, with a space before each word, for messages that give
 * a command to run instead. The text must outlive the settings. */
BR_API void br_settings_set_arguments(br_settings *settings, const char *arguments);

/* While `expect` is true, an unknown key NAME.option is kept for a method that is still to be
 * added. Turning it off refuses such a key if no method has taken it and `plugins` is unset. */
BR_API br_status br_settings_expect_methods(br_settings *settings, bool expect, br_error *err);

typedef struct {
    const char *help;
    const char *values;   /* the choices, or the kind of value with its unit and range */
    const char *fallback; /* the default, or NULL */
    bool is_list, is_switch, is_set;
} br_key_info;

/* `job`, such as "run", picks that job's default, and may be NULL. The texts live as long as the
 * settings. */
BR_API br_status br_settings_describe(const br_settings *settings, const char *key, const char *job,
                                      br_key_info *info, br_error *err);

/* True while a job or testbed that was given these settings has amplifiers on, or is about to. Any
 * thread may call it, and so may a handler of SIGTSTP, to close the rig before it is suspended. */
BR_API bool br_amplifiers_on(const br_settings *settings);

/* ---- Results ----
 * Texts live as long as the result. */
typedef struct br_result br_result;

BR_API void br_result_destroy(br_result *result);

/* One JSON object, as --json prints it. */
BR_API const char *br_result_json(const br_result *result);

/* A few lines for a person to read. */
BR_API const char *br_result_table(const br_result *result);

/* The JSON's value at a path such as "methods.ls.share" or "curve.0.snr_db". NaN or NULL if there
 * is none. True and false are 1 and 0. */
BR_API double br_result_number(const br_result *result, const char *path);
BR_API const char *br_result_text(const br_result *result, const char *path);

/* With no `output` set, the jobs channels, infer and lidar convert write no file and leave their
 * array in the result. Its values are in row-major order, and live as long as the result. */
typedef struct {
    float *values;   /* NULL if there is no array */
    bool is_complex; /* then each entry is two floats, real and imaginary */
    size_t rank, shape[3];
} br_array_view;

BR_API br_array_view br_result_array(const br_result *result);

/* ---- Jobs ----
 * `monitor` may be NULL. A job that fails leaves NULL in `*result`, unless it has findings to show,
 * as a run that was stopped does: destroy the result in either case. */
typedef br_status br_job_function(const br_settings *settings, const br_monitor *monitor,
                                  br_result **result, br_error *err);

BR_API br_job_function br_job_calibrate; /* calibrates arrays, checks or imports a calibration */
BR_API br_job_function br_job_export;    /* writes a stored result in another format */
BR_API br_job_function br_job_run;       /* closes the loop */
BR_API br_job_function br_job_track;     /* follows a moving user at fixed gains */
BR_API br_job_function br_job_replay;    /* runs the loop on a recording */
BR_API br_job_function br_job_doctor;    /* checks a rig, part by part */
BR_API br_job_function br_job_keys;      /* makes the keys of two hosts */
BR_API br_job_function br_job_beam;      /* holds one beam and shows the power */
BR_API br_job_function br_job_sound;     /* measures each beam's impulse response */
BR_API br_job_function br_job_pattern;   /* measures each beam's gain against angle */
BR_API br_job_function br_job_collect;   /* stores full sweeps with their LIDAR scans */
BR_API br_job_function br_job_compare;   /* sets run folders side by side */
BR_API br_job_function br_job_report;    /* writes a run's report again, even after a kill */
BR_API br_job_function br_job_train;     /* trains a model and saves it */
BR_API br_job_function br_job_tune;      /* fine-tunes a model on recorded channels */
BR_API br_job_function br_job_eval;      /* scores methods offline */
BR_API br_job_function br_job_infer;     /* writes a model's raw outputs */
BR_API br_job_function br_job_validate;  /* checks a model, from simulation to rig */
BR_API br_job_function br_job_campaign;  /* runs over a grid of settings */
BR_API br_job_function br_job_study;     /* a paper's table or figure, over seeds */
BR_API br_job_function br_job_channels;  /* rays to channels */
BR_API br_job_function br_job_iq;        /* opens any capture */
BR_API br_job_function br_job_lidar_convert; /* one scan of a capture or cloud file */
BR_API br_job_function br_job_lidar_view;    /* a scan and its grid from above */
BR_API br_job_function br_job_settings;      /* lists every key */

/* The steps of federated training across machines, which have no command. See
 * docs/guides/federation.md.
 */
BR_API br_job_function br_job_fleet_start;   /* a model with its plan of training, at round 0 */
BR_API br_job_function br_job_fleet_status;  /* the rounds that it has had */
BR_API br_job_function br_job_fleet_update;  /* its weights after a round on a vehicle's samples */
BR_API br_job_function br_job_fleet_average; /* the next model, from the vehicles' weights */

#ifdef __cplusplus
}
#endif

#endif
