#include "experiments/calibrate/checkpoint.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "formats/file.h"
#include "formats/json.h"

#define FORMAT "beamrig calibration journal"
#define VERSION 1
#define WRITE_EVERY 1.0 /* s */

static br_status read_journal(br_job *job, const json_t *json, br_checkpoint *self, br_error *err)
{
    const char *format = "", *configuration = "";
    json_int_t version = 0, end = 0, reference = 0, far_beam = 0, slots = 0;
    json_t *values = NULL;
    const bool whole =
        json_unpack((json_t *)json, "{ss sI ss sI sF sI sI sI so}", "format", &format, "version",
                    &version, "configuration", &configuration, "end", &end, "frequency_hz",
                    &self->frequency, "reference", &reference, "far_beam", &far_beam, "slots",
                    &slots, "values", &values) == 0;
    const size_t count = json_array_size(json_object_get(values, "re"));
    br_cf *kept = BR_NEW(&job->arena, br_cf, count + 1);
    if (br_arena_check(&job->arena, err))
        return err->status;
    if (!whole || strcmp(format, FORMAT) != 0 || version != VERSION || slots < 0 || count == 0 ||
        !br_complexes_from_json(values, kept, count))
        return br_fail(err, BR_INPUT, "%s is not a journal that this beamrig reads",
                       self->journal_path);
    if (strcmp(configuration, self->configuration) != 0)
        return br_fail(err, BR_INPUT,
                       "%s was made with other settings: repeat the interrupted command, or leave "
                       "out --resume",
                       self->journal_path);
    self->end = end ? BR_RX : BR_TX;
    self->resumed = (br_journal){(size_t)reference, (size_t)far_beam, (size_t)slots, count, kept};
    return BR_OK;
}

br_status br_checkpoint_open(br_job *job, bool resume, br_checkpoint *self, br_calibrations *done,
                             br_error *err)
{
    self->journal_path = br_arena_printf(&job->arena, "%s.journal", job->common.output);
    self->partial_path = br_arena_printf(&job->arena, "%s.partial", job->common.output);
    self->written_ns = br_clock_ns();
    if (br_arena_check(&job->arena, err) || br_job_configuration(job, &self->configuration, err))
        return err->status;
    const bool interrupted = br_is_file(self->journal_path);
    if (interrupted && !resume && !job->common.overwrite && br_is_file(self->partial_path))
        return br_fail(err, BR_INPUT,
                       "%s holds the finished parts of an interrupted calibration: go on with "
                       "--resume, or drop them with --overwrite",
                       self->partial_path);
    if (interrupted != resume)
        br_note(job->monitor,
                resume ? "there is nothing to resume; starting from the beginning"
                       : "an interrupted calibration is dropped; --resume would go on with it");
    if (!interrupted || !resume) {
        br_checkpoint_clear(self);
        return BR_OK;
    }
    json_t *json;
    if (br_json_read(self->journal_path, &json, err))
        return err->status;
    const br_status status = read_journal(job, json, self, err);
    json_decref(json);
    if (status || !br_is_file(self->partial_path))
        return status;
    return br_calibrations_read(self->partial_path, done, err);
}

br_status br_checkpoint_flush(br_checkpoint *self, br_error *err)
{
    const br_journal *journal = &self->journal;
    if (journal->count == 0)
        return BR_OK;
    json_t *json =
        json_pack("{ss si so si sf sI sI sI so}", "format", FORMAT, "version", VERSION,
                  "configuration", br_json_text(self->configuration), "end", (int)self->end,
                  "frequency_hz", self->frequency, "reference", (json_int_t)journal->reference,
                  "far_beam", (json_int_t)journal->far_beam, "slots", (json_int_t)journal->slots,
                  "values", br_complexes_json(journal->values, journal->count));
    const br_status status = br_json_write(self->journal_path, json, err);
    json_decref(json);
    self->written_ns = br_clock_ns();
    return status;
}

static br_status keep(void *user, const br_journal *journal, br_error *err)
{
    br_checkpoint *self = user;
    br_cf *values = realloc(self->values, journal->count * sizeof *values);
    if (!values)
        return br_fail(err, BR_MEMORY, "out of memory");
    self->journal = *journal;
    self->journal.values = self->values =
        memcpy(values, journal->values, journal->count * sizeof *values);
    return br_seconds_since(self->written_ns) < WRITE_EVERY ? BR_OK
                                                            : br_checkpoint_flush(self, err);
}

void br_checkpoint_attach(br_checkpoint *self, br_end end, double frequency,
                          br_calibrate_config *config)
{
    if (self->end != end || fabs(self->frequency - frequency) > 1)
        self->resumed.count = 0;
    self->end = end;
    self->frequency = frequency;
    self->journal.count = 0;
    config->resume = self->resumed.count ? &self->resumed : NULL;
    config->keep = keep;
    config->user = self;
}

void br_checkpoint_clear(const br_checkpoint *self)
{
    remove(self->journal_path);
    remove(self->partial_path);
}

void br_checkpoint_free(br_checkpoint *self)
{
    free(self->values);
    *self = (br_checkpoint){0};
}
