#include "results/track/beams.h"

#include <errno.h>
#include <string.h>

#include "formats/npy.h"
#include "formats/npz.h"
#include "hil/track/tally.h"

enum { NUMBERS = BR_ENDS, TIMES = 2 * BR_ENDS, PROBES };

static const char *const names[] = {
    "tx", "rx", "tx_beam", "rx_beam", [TIMES] = "time_s", [PROBES] = "probing_s"};

static void write_header(br_beam_log *self, size_t array)
{
    char header[BR_NPY_HEADER_BYTES];
    br_npy_format_header(&self->arrays[array], header);
    fseek(self->streams[array], 0, SEEK_SET);
    fwrite(header, 1, sizeof header, self->streams[array]);
}

br_status br_beam_log_open(br_beam_log *self, const br_array_setup *arrays, br_error *err)
{
    *self = (br_beam_log){.arrays = {[TIMES] = {.dtype = BR_F64, .rank = 1},
                                     [PROBES] = {.dtype = BR_F64, .rank = 2, .shape = {0, 2}}},
                          .setup = arrays,
                          .last_s = NAN};
    for (br_end end = 0; end < BR_ENDS; end++) {
        self->arrays[end] =
            (br_tensor){.dtype = BR_C64, .rank = 2, .shape[1] = br_elements(arrays->geometry[end])};
        self->arrays[NUMBERS + end] = (br_tensor){.dtype = BR_I32, .rank = 1};
    }
    for (size_t i = 0; i < BR_BEAM_LOG_ARRAYS; i++) {
        self->streams[i] = tmpfile();
        if (!self->streams[i])
            return br_fail(err, BR_IO, "cannot make a temporary file: %s", strerror(errno));
        write_header(self, i);
    }
    return BR_OK;
}

void br_beam_log_close(br_beam_log *self)
{
    for (size_t i = 0; i < BR_BEAM_LOG_ARRAYS; i++)
        if (self->streams[i])
            fclose(self->streams[i]);
    *self = (br_beam_log){0};
}

static void put_row(br_beam_log *self, size_t array, const void *row, bool replaces)
{
    br_tensor *tensor = &self->arrays[array];
    const size_t bytes = br_dtype_size(tensor->dtype) * (tensor->rank > 1 ? tensor->shape[1] : 1);
    if (replaces)
        fseek(self->streams[array], -(long)bytes, SEEK_CUR);
    fwrite(row, 1, bytes, self->streams[array]);
    tensor->shape[0] += !replaces;
}

/* A beam that is replaced at once was never used. */
void br_beam_log_beam(br_beam_log *self, double time_s, const br_beams *beam)
{
    if (!self->streams[TIMES])
        return;
    const bool replaces = time_s == self->last_s;
    self->last_s = time_s;
    put_row(self, TIMES, &time_s, replaces);
    for (br_end end = 0; end < BR_ENDS; end++) {
        br_cf weights[BR_MAX_ELEMENTS];
        br_track_beam_weights(self->setup, beam, end, weights);
        put_row(self, end, weights, replaces);
        put_row(self, NUMBERS + end, &(int32_t){beam->index[end] ? *beam->index[end] : -1},
                replaces);
    }
}

void br_beam_log_probes(br_beam_log *self, double start_s, double end_s)
{
    if (self->streams[PROBES])
        put_row(self, PROBES, (double[]){start_s, end_s}, false);
}

br_status br_beam_log_save(br_beam_log *self, const char *path, br_error *err)
{
    for (size_t i = 0; i < BR_BEAM_LOG_ARRAYS; i++)
        write_header(self, i);
    const br_status status = br_npz_pack(path, names, self->streams, BR_BEAM_LOG_ARRAYS, err);
    *self = (br_beam_log){0};
    return status;
}
