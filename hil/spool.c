#include "hil/spool.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "methods/lidar_frame.h"

struct br_spool {
    br_arena arena;
    br_survey *survey;
    const br_lidar_frame *source; /* or NULL */
    FILE *file;
    char buffer[BUFSIZ];
    int write_error; /* an errno */

    /* The LIDAR frame that was last read. */
    br_lidar_frame lidar;
    br_view view;
    br_scan scan;
    br_point *points;
    size_t capacity;
    int8_t *grid;
};

/* One of these is followed by the survey, and for a good view by its grid and its points. */
typedef struct {
    size_t number, episode, restarts, points;
    double time_s, snr_db, curve_db, probe_pnr_db;
    br_view view;
} frame_header;

static size_t grid_cells(const br_spool *self)
{
    return self->source->site.cells[0] * self->source->site.cells[1];
}

br_status br_spool_create(br_survey *survey, const br_lidar_frame *lidar, br_spool **out,
                          br_error *err)
{
    br_spool *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->survey = survey;
    self->source = lidar;
    if (lidar) {
        self->lidar = (br_lidar_frame){.site = lidar->site, .view = &self->view};
        self->grid = BR_NEW(&self->arena, int8_t, grid_cells(self));
    }
    if (br_arena_check(&self->arena, err)) {
        br_spool_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

void br_spool_destroy(br_spool *spool)
{
    if (!spool)
        return;
    if (spool->file)
        fclose(spool->file);
    free(spool->points);
    br_arena_free(&spool->arena);
}

br_status br_spool_open(br_spool *spool, const char *folder, br_error *err)
{
    char *path = br_arena_printf(&spool->arena, "%s/.spool-XXXXXX", folder);
    if (br_arena_check(&spool->arena, err))
        return err->status;
    const int descriptor = mkstemp(path);
    if (descriptor >= 0) {
        unlink(path);
        spool->file = fdopen(descriptor, "w+be");
    }
    if (!spool->file)
        return br_fail(err, BR_INPUT, "cannot make a file in %s: %s", folder, strerror(errno));
    setvbuf(spool->file, spool->buffer, _IOFBF, sizeof spool->buffer);
    return BR_OK;
}

const br_lidar_frame *br_spool_lidar_frame(const br_spool *spool)
{
    return spool->source ? &spool->lidar : NULL;
}

static bool put(br_spool *self, const void *items, size_t size, size_t count)
{
    return fwrite(items, size, count, self->file) == count;
}

static bool get(br_spool *self, void *items, size_t size, size_t count)
{
    return fread(items, size, count, self->file) == count;
}

void br_spool_write(br_spool *spool, const br_frame_state *state)
{
    if (spool->write_error)
        return;
    const br_survey *survey = spool->survey;
    const br_view *view = spool->source ? spool->source->view : NULL;
    const bool has_scan = view && view->verdict == BR_VIEW_OK;
    const frame_header header = {state->frame->number,
                                 state->frame->episode,
                                 state->frame->restarts,
                                 has_scan ? view->scan->count : 0,
                                 state->frame->time_s,
                                 state->frame->snr_db,
                                 state->curve_db,
                                 state->probe_pnr_db,
                                 view ? *view : (br_view){0}};
    if (put(spool, &header, sizeof header, 1) &&
        put(spool, &survey->delay, sizeof survey->delay, 1) &&
        put(spool, survey->narrow, sizeof(br_cf), survey->entries) &&
        put(spool, survey->channel, sizeof(br_cf), survey->entries * survey->subcarriers) &&
        (!has_scan || (put(spool, view->grid, 1, grid_cells(spool)) &&
                       put(spool, view->scan->points, sizeof(br_point), header.points))) &&
        !fflush(spool->file))
        return;
    spool->write_error = errno ? errno : EIO;
    fclose(spool->file);
    spool->file = NULL;
}

br_status br_spool_rewind(br_spool *spool, br_error *err)
{
    if (spool->write_error || fseeko(spool->file, 0, SEEK_SET))
        return br_fail(err, BR_INPUT, "the frames could not be kept on disk: %s",
                       strerror(spool->write_error ? spool->write_error : errno));
    return BR_OK;
}

/* Only what a port gives out is restored: the pose, the grid and the points. */
static bool get_view(br_spool *self, const frame_header *header)
{
    if (header->points >= self->capacity) {
        free(self->points);
        self->capacity = 2 * header->points + 1;
        self->points = calloc(self->capacity, sizeof *self->points);
    }
    self->scan = (br_scan){.points = self->points, .count = header->points};
    self->view = header->view;
    self->view.scan = &self->scan;
    self->view.grid = self->grid;
    self->view.obstacles = NULL;
    self->view.obstacle_count = 0;
    return self->view.verdict != BR_VIEW_OK ||
           (self->points && get(self, self->grid, 1, grid_cells(self)) &&
            get(self, self->points, sizeof(br_point), header->points));
}

br_status br_spool_read(br_spool *spool, br_frame_state *state, br_error *err)
{
    const br_survey *survey = spool->survey;
    br_frame *frame = state->frame;
    frame_header header;
    if (!get(spool, &header, sizeof header, 1) || header.number != frame->number ||
        !get(spool, &spool->survey->delay, sizeof survey->delay, 1) ||
        !get(spool, survey->narrow, sizeof(br_cf), survey->entries) ||
        !get(spool, survey->channel, sizeof(br_cf), survey->entries * survey->subcarriers) ||
        (spool->source && !get_view(spool, &header)))
        return br_fail(err, BR_INPUT, "frame %zu could not be read back for its simulation",
                       frame->number);
    frame->episode = header.episode;
    frame->restarts = header.restarts;
    frame->time_s = header.time_s;
    frame->snr_db = header.snr_db;
    state->curve_db = header.curve_db;
    state->probe_pnr_db = header.probe_pnr_db;
    return BR_OK;
}
