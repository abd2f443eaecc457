#include "experiments/hosts/keys.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "calibration/file.h"
#include "formats/file.h"
#include "formats/json.h"
#include "results/output_dir.h"

#define FORMAT "beamrig key"
#define VERSION 1
#define MOST_BYTES 4096

static br_status take_keys(const char *path, const json_t *json, br_end role, br_control_keys *keys,
                           br_error *err)
{
    const char *secret = br_json_string(json, "secret", ""),
               *peer = br_json_string(json, "peer", "");
    struct stat file;
    if (strcmp(br_json_string(json, "format", ""), FORMAT) != 0 ||
        br_json_number(json, "version", 0) != VERSION || !br_control_is_key(secret) ||
        !br_control_is_key(peer))
        return br_fail(err, BR_INPUT, "%s is not a key file from `beamrig keys`", path);
    if (strcmp(br_json_string(json, "role", ""), br_end_names[role]) != 0)
        return br_fail(err, BR_INPUT, "%s is the other host's key; this one needs %s.key", path,
                       br_end_names[role]);
    if (!stat(path, &file) && file.st_mode & (S_IRWXG | S_IRWXO))
        return br_fail(err, BR_INPUT, "%s is open to other users; run chmod 600 on it", path);
    memcpy(keys->secret, secret, BR_KEY_TEXT);
    memcpy(keys->peer, peer, BR_KEY_TEXT);
    return BR_OK;
}

static br_status read_keys(const char *path, br_end role, br_control_keys *keys, br_error *err)
{
    char *text;
    size_t size;
    if (br_file_read(path, MOST_BYTES, &text, &size, err))
        return err->status;
    json_t *json = json_loads(text, 0, NULL); /* a parser's message could quote the secret */
    const br_status status = take_keys(path, json, role, keys, err);
    json_decref(json);
    free(text);
    return status;
}

br_status br_hosts_open_control(br_job *job, const br_hosts_settings *settings, br_control **out,
                                br_error *err)
{
    br_control_config config = {.address = settings->address,
                                .listens = settings->role == BR_TX,
                                .monitor = job->monitor,
                                .lookup_timeout = settings->timeout};
    if (!settings->key)
        return br_fail(err, BR_INPUT,
                       "two hosts need keys: make them with `beamrig keys -o DIR`, and give this "
                       "one --key DIR/%s.key",
                       br_end_names[settings->role]);
    if (read_keys(settings->key, settings->role, &config.keys, err))
        return br_job_blame(job, "hosts.key", err);
    return br_control_open(&config, out, err) ? br_job_blame(job, "hosts.address", err) : BR_OK;
}

static br_status write_keys(const char *path, br_end role, const br_control_keys *keys,
                            br_error *err)
{
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    json_t *json = json_pack("{ss si ss ss ss}", "format", FORMAT, "version", VERSION, "role",
                             br_end_names[role], "secret", keys->secret, "peer", keys->peer);
    const bool failed = fchmod(fileno(output.stream), S_IRUSR | S_IWUSR) ||
                        json_dumpf(json, output.stream, JSON_INDENT(2)) ||
                        fputc('\n', output.stream) == EOF;
    json_decref(json);
    if (!failed)
        return br_output_commit(&output, err);
    br_error_set(err, BR_IO, "cannot write %s: %s", path, strerror(errno));
    br_output_discard(&output);
    return BR_IO;
}

static br_status make_keys(br_job *job, br_error *err)
{
    const char *folder = job->common.output, *paths[BR_ENDS];
    br_control_keys keys[BR_ENDS];
    if (br_job_require(job, "output", err))
        return err->status;
    for (br_end end = 0; end < BR_ENDS; end++) {
        paths[end] = br_arena_printf(&job->arena, "%s/%s.key", folder, br_end_names[end]);
        if (br_arena_check(&job->arena, err))
            return err->status;
        if (br_is_file(paths[end]) && !job->common.overwrite)
            return br_fail(err, BR_INPUT, "%s exists; --overwrite replaces both keys", paths[end]);
    }
    const bool is_new = !br_is_folder(folder);
    if (br_control_make_keys(&keys[BR_TX], &keys[BR_RX], err) || br_folder_create(folder, err))
        return err->status;
    if (is_new)
        chmod(folder, S_IRWXU);
    for (br_end end = 0; end < BR_ENDS; end++) {
        if (br_output_drop_link(paths[end], err) || write_keys(paths[end], end, &keys[end], err))
            return err->status;
        json_object_set_new(job->json, br_end_names[end], br_json_text(paths[end]));
        br_job_print(job, "%s\tfor the %s's host\n", paths[end],
                     end == BR_TX ? "transmitter" : "receiver");
    }
    return BR_OK;
}

BR_DEFINE_JOB(br_job_keys, "keys", make_keys)
