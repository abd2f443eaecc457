#include "results/run/spectra.h"

#include <errno.h>
#include <string.h>

#include "formats/csv.h"

static br_status flush(br_spectra_log *self, br_error *err)
{
    if (!self->rounds || fflush(self->rounds))
        return br_fail(err, BR_IO, "cannot write spectra.csv: %s", strerror(errno));
    return BR_OK;
}

/* The spectra go first, so that no row of the table points past them. */
static br_status take(void *user, size_t frame, const char *method, const br_beams *probes,
                      br_error *err)
{
    br_spectra_log *self = user;
    if (br_npy_append(self->spectra, probes->spectra, probes->count, err))
        return err->status;
    br_csv_writer csv = {.stream = self->rounds};
    br_csv_put_integer(&csv, (long long)frame);
    br_csv_put_text(&csv, method ? method : "");
    br_csv_put_integer(&csv, (long long)self->rows);
    br_csv_put_integer(&csv, (long long)probes->count);
    br_csv_end_row(&csv);
    self->rows += probes->count;
    return flush(self, err);
}

br_status br_spectra_log_open(br_spectra_log *self, const char *folder, br_sounder *sounder,
                              br_arena *arena, br_error *err)
{
    const br_array_setup *arrays = br_sounder_arrays(sounder);
    const size_t subcarriers = arrays->subcarriers;
    if (!subcarriers)
        return br_fail(err, BR_INPUT, "an emulated array's probes have no spectra");
    const br_tensor hz = {BR_F64, 1, {subcarriers}, (void *)arrays->subcarrier_hz};
    const char *paths[] = {br_arena_printf(arena, "%s/spectra-hz.npy", folder),
                           br_arena_printf(arena, "%s/spectra.npy", folder),
                           br_arena_printf(arena, "%s/spectra.csv", folder)};
    br_cf *room = BR_NEW(arena, br_cf, subcarriers * BR_MAX_PROBES);
    if (br_arena_check(arena, err) || br_npy_write(paths[0], &hz, err) ||
        br_npy_appender_create(paths[1], BR_C64, 1, &subcarriers, &self->spectra, err))
        return err->status;
    if ((self->rounds = fopen(paths[2], "wxe")))
        fputs("frame,method,first_row,probes\n", self->rounds);
    sounder->sink = (br_spectra_sink){take, self, room};
    return flush(self, err);
}

void br_spectra_log_close(br_spectra_log *self)
{
    br_npy_appender_destroy(self->spectra);
    if (self->rounds)
        fclose(self->rounds);
    *self = (br_spectra_log){0};
}
