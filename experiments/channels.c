/* Writes a source's channels a block of users at a time, so memory does not grow with the file. */
#include "channel/source.h"
#include "channel/spec.h"
#include "experiments/job.h"
#include "formats/csv.h"
#include "formats/file.h"
#include "formats/json.h"
#include "formats/npy.h"

#define BLOCK_BYTES (2 * BR_MIB)

typedef struct {
    const char *source;
    const char *users_path; /* NULL if unset */
    br_source_options options;
    size_t subcarriers;
    bool scaled;
} br_channels_settings;

#define S br_channels_settings

static const br_field fields[] = {
    {"source", BR_MEMBER(BR_FIELD_SOURCE, false, const char *, S, source), NULL,
     "a dataset, a run folder, a .npy, .mat or HDF5 file, or scene:NAME; options follow, as in "
     "PATH,bs=3,rows=1000:1300"},
    {"paths", BR_SIZE(S, options.paths), NULL,
     "paths to keep for each user; unset, 5, or all of a Q-D trace", .low = 1,
     .high = BR_MAX_PATHS},
    {"bandwidth", BR_NUMBER(S, options.bandwidth), "50e6", "width of the OFDM band", .unit = "Hz",
     .low = 1e3, .high = 1e11},
    {"fft", BR_SIZE(S, options.fft), "512", "subcarriers that the band holds", .low = 1,
     .high = BR_MAX_FFT},
    {"subcarriers", BR_SIZE(S, subcarriers), "1",
     "subcarriers to write, spread evenly over the band from subcarrier 0", .low = 1,
     .high = BR_MAX_SUBCARRIERS},
    {"keep_blocked", BR_BOOL(S, options.keep_blocked), "false",
     "keep users with no path, as zeros, so that rows follow the dataset's order"},
    {"scaled", BR_BOOL(S, scaled), "false", "scale each user to a mean power of 1 for each entry"},
    {"users_out", BR_PATH(S, users_path), NULL,
     "CSV file for each row's user: index, base station, position and line of sight",
     .transient = true},
};

const br_section br_channels_section = BR_SECTION(S, fields);

#undef S

/* Into the stream or, with none, the job's array. */
static br_status make_channels(br_job *job, const br_source *source, const br_channel_form *form,
                               FILE *stream, br_error *err)
{
    const size_t users = br_source_describe(source)->users;
    const br_tensor whole = {BR_C64, 3, {users, br_elements(form->array), form->subcarriers}, NULL};
    const size_t size = whole.shape[1] * whole.shape[2];
    const size_t block =
        br_max_size(BLOCK_BYTES / sizeof(br_cf) / size, br_pool_threads(job->pool));
    br_cf *buffer = stream ? BR_NEW(&job->arena, br_cf, block * size) : NULL;
    if (stream ? br_arena_check(&job->arena, err)
               : br_tensor_create(BR_C64, 3, whole.shape, &job->array, err))
        return err->status;
    if (stream)
        br_npy_write_stream(stream, &whole);
    for (size_t first = 0; first < users && !(stream && ferror(stream)); first += block) {
        const size_t count = br_min_size(block, users - first);
        br_source_fill(source, form, first, count, job->pool,
                       stream ? buffer : (br_cf *)job->array.data + first * size);
        if (stream) {
            fwrite(buffer, size * sizeof *buffer, count, stream);
            br_start_writeback(stream);
        }
        if (br_progress(job->monitor, "writing channels", first + count, users, err))
            return err->status;
    }
    return BR_OK;
}

static void write_users(const br_source *source, FILE *stream)
{
    const bool moving = br_source_describe(source)->scene != NULL;
    const bool stepped = br_source_describe(source)->stepped;
    br_csv_writer csv = {.stream = stream};
    fprintf(stream, "index,bs,x_m,y_m,z_m,los%s\n",
            moving    ? ",drive,time_s,heading_deg"
            : stepped ? ",step"
                      : "");
    for (size_t row = 0; row < br_source_describe(source)->users; row++) {
        const br_user *user = br_source_user(source, row);
        br_csv_put_integer(&csv, (long long)user->index);
        br_csv_put_integer(&csv, user->station);
        for (size_t axis = 0; axis < 3; axis++)
            br_csv_put_number(&csv, user->position[axis]);
        br_csv_put_number(&csv, user->sight ? (double)(user->sight == BR_SIGHT_CLEAR) : NAN);
        if (moving) {
            br_csv_put_integer(&csv, user->drive);
            br_csv_put_number(&csv, user->time);
            br_csv_put_number(&csv, br_degrees(user->heading));
        }
        if (stepped)
            br_csv_put_integer(&csv, user->step);
        br_csv_end_row(&csv);
    }
}

static void report(br_job *job, const br_source_info *info, const br_channel_form *form,
                   bool kept_blocked)
{
    const size_t elements = br_elements(form->array);
    json_object_update_new(
        job->json, json_pack("{s:o, s:s, s:o, s:I, s:I, s:I, s:I, s:b}", "source",
                             br_json_text(info->name), "kind", info->kind, "output",
                             br_json_text(job->common.output), "users", (json_int_t)info->users,
                             "blocked", (json_int_t)info->blocked, "elements", (json_int_t)elements,
                             "subcarriers", (json_int_t)form->subcarriers, "scaled", form->scaled));
    br_job_print(job, "source\t%s (%s)\n", info->name, info->kind);
    json_object_update_new(job->json,
                           json_pack("{sI so}", "late_users", (json_int_t)info->late_users,
                                     "read_as", br_json_text(info->read_as)));
    if (info->read_as)
        br_job_print(job, "read as\t%s\n", info->read_as);
    const char *fate = kept_blocked ? "kept as zeros" : "dropped";
    br_job_print(job, "users with no path\t%zu, %s\n", info->blocked, fate);
    if (info->late_users)
        br_job_print(job, "users with only late paths\t%zu, %s\n", info->late_users, fate);
    if (job->common.output)
        br_job_print(job, "wrote\t%s: complex64 [%zu users, %zu elements, %zu subcarriers]\n",
                     job->common.output, info->users, elements, form->subcarriers);
}

static br_status check_outputs(br_job *job, const br_channels_settings *settings, br_error *err)
{
    const char *output = job->common.output ? job->common.output : "",
               *users = settings->users_path;
    if (br_has_suffix(output, ".mat") || br_has_suffix(output, ".npz"))
        return br_fail(err, BR_INPUT, "%s: channels are written as .npy; name the file so", output);
    if (users && br_same_file(users, output))
        return br_fail(err, BR_INPUT, "each output needs a file of its own");
    return BR_OK;
}

static br_status convert(br_job *job, const br_channels_settings *settings, FILE *channel_stream,
                         FILE *user_stream, br_error *err)
{
    br_source *source;
    if (br_source_open(settings->source, &settings->options, &source, err))
        return err->status;
    br_note_lines(job->monitor, br_source_describe(source)->notes);
    const br_geometry array = br_job_is_set(job, "array")
                                  ? job->common.array
                                  : br_sources_array(&source, 1, job->common.array);
    const br_channel_form form = {array, settings->subcarriers, settings->scaled};
    br_status status = br_job_is_set(job, "array") ? BR_OK : br_sources_check_axes(&source, 1, err);
    if (!status)
        status = br_source_check_form(source, &form, err);
    if (!status)
        status = make_channels(job, source, &form, channel_stream, err);
    if (!status && user_stream)
        write_users(source, user_stream);
    if (!status)
        report(job, br_source_describe(source), &form, settings->options.keep_blocked);
    br_source_destroy(source);
    return status;
}

static br_status channels(br_job *job, br_error *err)
{
    br_channels_settings settings = {0};
    if (br_job_read(job, "channels", &br_channels_section, &settings, err) ||
        br_job_require(job, "channels.source", err) || check_outputs(job, &settings, err))
        return err->status;
    br_output matrix = {0}, users = {0};
    const bool failed = (job->common.output && br_output_open(job->common.output, &matrix, err)) ||
                        (settings.users_path && br_output_open(settings.users_path, &users, err)) ||
                        convert(job, &settings, matrix.stream, users.stream, err) ||
                        (matrix.stream && br_output_commit(&matrix, err)) ||
                        (users.stream && br_output_commit(&users, err));
    br_output_discard(&matrix);
    br_output_discard(&users);
    return failed ? err->status : BR_OK;
}

BR_DEFINE_JOB(br_job_channels, "channels", channels)
