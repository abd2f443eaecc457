#include "methods/train/resume.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "formats/file.h"
#include "formats/safetensors.h"
#include "nn/backend.h"

#define FORMAT "beamrig-checkpoint 1"
#define FIRST_STEPS 16 /* between two readings of the clock */
#define SHORT_RUN 0.25 /* s; the steps between readings double until they take this long */

struct br_resume {
    const char *stem; /* of the files' paths */
    bool in_turn;
    size_t stages; /* opened so far, if they take turns */
    bool overwrite;
};

static br_status create(const char *output, const char *ending, bool in_turn, br_arena *arena,
                        br_resume **out, br_error *err)
{
    const char *stem = br_arena_printf(arena, "%s%s", output, ending);
    br_resume *self = BR_NEW(arena, br_resume, 1);
    if (br_arena_check(arena, err))
        return err->status;
    *self = (br_resume){.stem = stem, .in_turn = in_turn};
    *out = self;
    return BR_OK;
}

br_status br_resume_beside_model(const char *output, bool overwrite, br_arena *arena,
                                 br_resume **out, br_error *err)
{
    if (!access(output, F_OK) && !br_is_file(output))
        return BR_OK; /* a device or a pipe */
    if (create(output, ".checkpoint-", true, arena, out, err))
        return err->status;
    (*out)->overwrite = overwrite;
    return BR_OK;
}

br_status br_resume_in_folder(const char *output, br_arena *arena, br_resume **out, br_error *err)
{
    return create(output, "/checkpoint-", false, arena, out, err);
}

void br_resume_clear(const br_resume *resume)
{
    if (!resume)
        return;
    char path[PATH_MAX];
    const char *slash = strrchr(resume->stem, '/'), *lead = slash ? slash + 1 : resume->stem;
    snprintf(path, sizeof path, "%.*s.", (int)(lead - resume->stem), resume->stem);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    const size_t length = strlen(lead);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!strncmp(name, lead, length) && name[length] &&
            !name[length + strspn(name + length, "0123456789")])
            unlinkat(dirfd(folder), name, 0);
    }
    closedir(folder);
}

uint64_t br_digest_data(uint64_t digest, const br_graph *graph, const br_dataset *data)
{
    for (size_t i = 0; i < graph->input_count; i++) {
        const br_column column = data->inputs[i];
        const size_t size = br_graph_size(graph, graph->inputs[i]);
        if (column.values)
            digest =
                br_digest(digest, column.values, data->rows * br_column_row_bytes(column, size));
    }
    return digest;
}

uint64_t br_digest_training(br_compute compute, const br_training *training, const br_dataset *data,
                            const br_member *members, size_t count)
{
    const br_graph *graph = &members[0].model->graph;
    const char *backend = br_compute_backend(compute)->name;
    const size_t lengths[] = {training->batch, training->epochs, training->steps};
    uint64_t digest = br_digest(0, backend, strlen(backend));
    digest = br_digest(digest, lengths, sizeof lengths);
    digest = br_digest(digest, &training->optimiser, sizeof training->optimiser);
    for (const br_node *node = graph->nodes; node < graph->nodes + graph->count; node++) {
        const char *op = br_op_name(node->op);
        digest = br_digest(digest, op, strlen(op));
        digest = br_digest(digest, node->from, br_op_inputs(node->op) * sizeof *node->from);
        digest = br_digest(digest, node->ints, sizeof node->ints);
        digest = br_digest(digest, node->reals, sizeof node->reals);
        digest = br_digest(digest, &node->loss_weight, sizeof node->loss_weight);
    }
    for (const br_member *m = members; m < members + count; m++) {
        digest = br_digest(digest, &m->seed, sizeof m->seed);
        digest = br_digest(digest, m->rows, m->rows ? m->row_count * sizeof *m->rows : 0);
        digest = br_digest(digest, m->model->weights, br_graph_weights(graph) * sizeof(float));
    }
    return br_digest_data(digest, graph, data);
}

enum { MARK, STATE, FIGURES, PARTS };

/* `mark` is the digest and the step. */
static void list_parts(const br_stage *stage, int64_t mark[2], br_named_tensor parts[PARTS])
{
    parts[MARK] = (br_named_tensor){"mark", {BR_I64, 1, {2}, mark}};
    parts[STATE] = (br_named_tensor){"state", {BR_F32, 1, {stage->state_size}, stage->state}};
    parts[FIGURES] =
        (br_named_tensor){"figures", {BR_F64, 1, {stage->figure_count}, stage->figures}};
}

/* Leaves the stage as it is if the file is of other work. */
static bool copy_parts(const br_safetensors *file, br_stage *stage)
{
    int64_t mark[2] = {0};
    br_named_tensor parts[PARTS];
    const br_tensor *found[PARTS];
    list_parts(stage, mark, parts);
    for (size_t i = 0; i < PARTS; i++) {
        found[i] = br_safetensors_find(file, parts[i].name);
        if (!found[i] || found[i]->dtype != parts[i].tensor.dtype ||
            br_tensor_bytes(found[i]) != br_tensor_bytes(&parts[i].tensor))
            return false;
    }
    memcpy(mark, found[MARK]->data, sizeof mark);
    if ((uint64_t)mark[0] != stage->digest ||
        strcmp(br_json_string(file->metadata, "format", ""), FORMAT) != 0)
        return false;
    for (size_t i = STATE; i < PARTS; i++)
        if (br_tensor_bytes(found[i]))
            memcpy(parts[i].tensor.data, found[i]->data, br_tensor_bytes(found[i]));
    stage->step = (size_t)mark[1];
    return true;
}

static br_status read_stage(void *stage, const char *path, bool *matches, br_error *err)
{
    br_safetensors file = {0};
    if (br_safetensors_read(path, &file, err))
        return br_error_prefix(err, "cannot resume, so add --overwrite to start again");
    *matches = copy_parts(&file, stage);
    br_safetensors_free(&file);
    return BR_OK;
}

static br_status write_stage(const void *state, const char *path, br_error *err)
{
    const br_stage *stage = state;
    int64_t mark[2] = {(int64_t)stage->digest, (int64_t)stage->step};
    br_named_tensor parts[PARTS];
    list_parts(stage, mark, parts);
    json_t *metadata = json_pack("{ss}", "format", FORMAT);
    const br_status status = br_safetensors_write(path, parts, PARTS, metadata, err);
    json_decref(metadata);
    return status;
}

static const br_checkpoint_format stage_format = {
    .read = read_stage,
    .write = write_stage,
    .mismatch = "is of an interrupted training with other settings or data; repeat that command, "
                "or add --overwrite to start again",
    .interval = 1,
    .slack = 100, /* saving takes at most 1% of the time */
};

br_status br_stage_open(br_resume *resume, uint64_t digest, br_stage *stage, br_error *err)
{
    if (resume)
        snprintf(stage->path, sizeof stage->path, "%s%" PRIu64, resume->stem,
                 resume->in_turn ? ++resume->stages : digest);
    stage->digest = digest;
    stage->checkpoint = br_checkpoint_at(resume ? stage->path : NULL, &stage_format, stage);
    if (!resume || !resume->overwrite)
        return br_checkpoint_load(&stage->checkpoint, err);
    if (br_checkpoint_load(&stage->checkpoint, &(br_error){0}))
        br_checkpoint_remove(&stage->checkpoint);
    return BR_OK;
}

/* A stage that is done is saved too if it has a checkpoint, which would otherwise be behind. */
static bool must_save(const br_stage *stage, br_status status)
{
    return stage->checkpoint.path &&
           (status == BR_STOPPED || (!status && stage->checkpoint.on_disk));
}

br_status br_stage_close(br_stage *stage, br_status status, br_error *err)
{
    if (status == BR_INPUT && stage->checkpoint.on_disk) /* it diverged, and would do so again */
        br_checkpoint_remove(&stage->checkpoint);
    if (!must_save(stage, status))
        return status;
    if (br_checkpoint_save(&stage->checkpoint, err))
        return err->status;
    return status ? br_fail(err, BR_STOPPED, "stopped; the same command goes on from here") : BR_OK;
}

static br_status run_steps(br_trainer *trainer, br_stage *stage, const br_monitor *monitor,
                           br_error *err)
{
    br_status status = BR_OK;
    size_t steps = FIRST_STEPS;
    do {
        const int64_t began = br_clock_ns();
        status = br_trainer_run(trainer, steps, monitor, err);
        steps *= br_seconds_since(began) < SHORT_RUN ? 2 : 1;
        stage->step = br_trainer_step(trainer);
        if (!status && br_checkpoint_is_due(&stage->checkpoint) &&
            (br_trainer_save(trainer, stage->state, err) ||
             br_checkpoint_save(&stage->checkpoint, err)))
            return err->status;
    } while (!status && stage->step < br_trainer_steps(trainer));
    if (must_save(stage, status) && br_trainer_save(trainer, stage->state, err))
        return err->status;
    return br_stage_close(stage, status, err);
}

static br_status restore_trainer(br_trainer *trainer, const br_stage *stage,
                                 const br_monitor *monitor, br_error *err)
{
    if (br_trainer_resume(trainer, stage->step, stage->state, stage->state_size, err))
        return br_error_prefix(err, "%s", stage->path);
    br_note(monitor, "resuming with %zu of %zu steps done", stage->step, br_trainer_steps(trainer));
    return BR_OK;
}

br_status br_resume_train(br_resume *resume, br_compute compute, const br_training *training,
                          const br_dataset *data, const br_member *members, size_t count,
                          const br_monitor *monitor, br_error *err)
{
    if (!resume)
        return br_train(compute, training, data, members, count, monitor, err);
    br_trainer *trainer;
    if (br_trainer_create(compute, training, data, members, count, &trainer, err))
        return err->status;
    br_arena arena = {0};
    br_stage stage = {.state_size = br_trainer_state_size(trainer)};
    stage.state = BR_NEW(&arena, float, stage.state_size);
    const uint64_t digest = br_digest_training(compute, training, data, members, count);
    const bool failed =
        br_arena_check(&arena, err) || br_stage_open(resume, digest, &stage, err) ||
        (stage.checkpoint.on_disk && restore_trainer(trainer, &stage, monitor, err)) ||
        run_steps(trainer, &stage, monitor, err);
    br_trainer_destroy(trainer);
    br_arena_free(&arena);
    return failed ? err->status : BR_OK;
}
