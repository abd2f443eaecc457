/* Each file of a stored result, and each table that labs import, is read or refused when damaged.
 */
#include <string.h>

#include "calibration/import.h"
#include "channel/episodes.h"
#include "channel/labelled/open.h"
#include "formats/file.h"
#include "formats/touchstone.h"
#include "lidar_io/log/log.h"
#include "methods/gmm/mixture.h"
#include "radio/capture.h"
#include "radio/recording/player.h"
#include "results/run/folder.h"
#include "tests/support/damage.h"

#define STORED "tests/cli/fixtures/"

typedef br_status file_reader(const char *path, br_error *err);

/* Copies a fixture's files to the scratch folder. */
static void copy_in(const char *fixture)
{
    br_arena arena = {0};
    char **names = NULL;
    size_t count = 0, size;
    assert_ok(br_folder_list(test_source(fixture), &arena, &names, &count, err));
    for (size_t i = 0; i < count; i++) {
        const char *path = test_source(br_arena_printf(&arena, "%s/%s", fixture, names[i]));
        if (br_is_file(path)) {
            const char *bytes = test_read(path, &size);
            test_write(names[i], bytes, size);
        }
    }
    br_arena_free(&arena);
}

static void damage(const char *name, file_reader *read)
{
    assert_ok(read(test_scratch(name), err));
    read_damaged_copies(test_scratch(name), name, read);
}

static br_status read_run(const char *path, br_error *err)
{
    (void)path;
    json_t *summary = NULL;
    const br_status status = br_run_folder_read_summary(test_scratch(""), &summary, err);
    json_decref(summary);
    return status;
}

static void a_killed_run(void **state)
{
    (void)state;
    copy_in(STORED "run-v1");
    test_write_text("summary.json",
                    "{\"format\": \"beamrig-run\", \"format_version\": 1, \"complete\": false, "
                    "\"methods\": {\"ls\": {}}, \"curve\": {\"snr_db\": [0, 10]}}");
    damage("frames.csv", read_run);
    damage("summary.json", read_run);
}

static br_status play(const char *path, br_error *err)
{
    (void)path;
    br_player *player = NULL;
    br_status status = br_player_open(test_scratch(""), &player, err);
    for (bool found = true; !status && found;)
        status = br_player_next(player, &found, err);
    br_player_destroy(player);
    return status;
}

static br_status open_capture(const char *path, br_error *err)
{
    br_capture *capture = NULL;
    const br_status status = br_capture_open(path, &(br_capture_options){0}, &capture, err);
    br_capture_close(capture);
    return status;
}

static void a_recording(void **state)
{
    (void)state;
    copy_in(STORED "recording-v1");
    damage("iq-journal.jsonl", play);
    damage("iq-codes.npy", play);
    damage("iq.sigmf-meta", open_capture);
}

static void other_tools_iq(void **state)
{
    (void)state;
    copy_in(STORED "iq");
    damage("one.sigmf", open_capture);
    damage("one.wav", open_capture);
    damage("records.npy", open_capture);
    damage("two.mat", open_capture);
}

static br_status open_set(const char *name, br_error *err)
{
    br_labelled_set *set = NULL;
    const br_status status = br_labelled_open(name, NULL, NULL, &set, err);
    br_labelled_destroy(set);
    return status;
}

static br_status open_collected(const char *path, br_error *err)
{
    (void)path;
    return open_set(test_scratch(""), err);
}

static br_status read_scans(const char *path, br_error *err)
{
    (void)path;
    br_site site;
    br_log_reader *log = NULL;
    const br_view *view;
    int8_t grid[8 * 40];
    br_status status = br_log_reader_open(test_scratch("scans-0"), &site, &log, err);
    for (size_t frame = 0; !status && frame < 4 && br_site_cells(&site) <= sizeof grid; frame++)
        status = br_log_read(log, frame, &site, grid, &view, err);
    br_log_reader_destroy(log);
    return status;
}

static br_status open_raymobtime(const char *path, br_error *err)
{
    (void)path;
    return open_set(test_scratch("coordinates.csv,beams=labels.csv,order=tx*8+rx"), err);
}

static void labelled_sets(void **state)
{
    (void)state;
    copy_in(STORED "collected-v1");
    damage("coverage.npy", open_collected);
    damage("best.npy", open_collected);
    damage("scans-0-site.npy", read_scans);
    damage("scans-0-frames.npy", read_scans);
    copy_in("tests/channel/fixtures/raymobtime");
    damage("coordinates.csv", open_raymobtime);
    damage("labels.csv", open_raymobtime);
}

static br_status play_trace(const char *path, br_error *err)
{
    (void)path;
    br_source *source;
    br_episode episode;
    if (br_episodes_open(test_scratch("qd,carrier=60GHz,step=1s"), NULL, 0, &source, err))
        return err->status;
    const br_link_shape single = {{{1, 1, 0.5}, {1, 1, 0.5}}, BR_TX};
    const br_status status = br_episode_init(source, 0, &single, &episode, err);
    if (!status)
        br_episode_channel(&episode, 0.5, &(br_cf){0});
    br_source_destroy(source);
    return status;
}

static void qd_traces(void **state)
{
    (void)state;
    assert_ok(br_folder_create(test_scratch("qd"), err));
    test_write_text("qd/Tx0Rx1.txt", "2\n1e-8,2e-8\n-80,-90\n0,3\n90,80\n0,10\n90,70\n0,20\n"
                                     "1\n1.1e-8\n-80\n0\n90\n0\n90\n0\n0\n");
    damage("qd/Tx0Rx1.txt", play_trace);
    test_write_text("qd/qdOutput.json",
                    "{\"TX\":0,\"RX\":1,\"Delay\":[[1e-8],[2e-8]],\"Gain\":[[-80],[-81]],"
                    "\"Phase\":[[0],[0]],\"AODEL\":[[90],[90]],\"AODAZ\":[[0],[1]],"
                    "\"AOAEL\":[[90],[90]],\"AOAAZ\":[[0],[1]]}\n");
    damage("qd/qdOutput.json", play_trace);
}

static br_status read_calibration(const char *path, br_error *err)
{
    br_calibrations all = {0};
    const br_import_config config = {.frequency_count = 1, .frequencies = &(double){28e9}};
    const br_status status = br_has_suffix(path, ".json") ? br_calibrations_read(path, &all, err)
                                                          : br_import(path, &config, &all, err);
    br_calibrations_free(&all);
    return status;
}

static br_status read_touchstone(const char *path, br_error *err)
{
    br_cf s21 = 0;
    const br_status status = br_touchstone_s21(path, &(double){1.5e9}, 1, &s21, err);
    assert_true(status || isfinite(cabsf(s21)));
    return status;
}

static void calibrations(void **state)
{
    (void)state;
    copy_in("tests/calibration/fixtures");
    damage("version1.json", read_calibration);
    test_write_text("table.csv", "element,state,gain_db,phase_deg\n"
                                 "0,0,0.5,3\n0,1,-0.25,181\n1,0,1.5,40\n1,1,1.25,219\n");
    damage("table.csv", read_calibration);
    test_write_text("a.s2p", "# GHz S DB R 50\n1 0 0 -300 10 0 0 0 0\n2 0 0 -400 20 0 0 0 0\n");
    damage("a.s2p", read_touchstone);
}

static br_status read_sweeps(const char *path, br_error *err)
{
    br_sweeps *set = NULL;
    const br_status status = br_sweeps_load((br_texts){1, &path}, 20, NULL, &set, err);
    br_sweeps_destroy(set);
    return status;
}

static br_status read_mixture(const char *path, br_error *err)
{
    br_beam_model *model = NULL;
    const bool failed =
        br_beam_model_open(NULL, path, &model, err) || br_mixture_of(model, &(br_mixture){0}, err);
    br_beam_model_destroy(model);
    return failed ? err->status : BR_OK;
}

static void sweeps_and_their_mixture(void **state)
{
    (void)state;
    test_write_text("sweeps.csv", "group,x,y,beam0,beam1,beam2\n"
                                  "0,1,2,-60,-70.5,NaN\n1,2,2,-75,-61,-80\n");
    damage("sweeps.csv", read_sweeps);
    br_sweeps *set;
    br_beam_model *model;
    const char *path = test_scratch("sweeps.csv");
    assert_ok(br_sweeps_load((br_texts){1, &path}, 20, NULL, &set, err));
    assert_ok(br_sweep_model_train("gmm", &(br_sweep_recipe){set, .pnr_db = 20}, &model, err));
    assert_ok(br_beam_model_save(model, test_scratch("gmm.safetensors"), err));
    br_beam_model_destroy(model);
    br_sweeps_destroy(set);
    damage("gmm.safetensors", read_mixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_run),
        cmocka_unit_test(a_recording),
        cmocka_unit_test(labelled_sets),
        cmocka_unit_test(qd_traces),
        cmocka_unit_test(calibrations),
        cmocka_unit_test(other_tools_iq),
        cmocka_unit_test(sweeps_and_their_mixture),
    };
    return run_tests_in(tests);
}
