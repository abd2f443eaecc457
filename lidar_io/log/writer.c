#include "lidar_io/log/log.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "formats/npy.h"
#include "lidar_io/log/format.h"

enum { WAITING_FRAMES = 1024, WAITING_SCANS = 8 };

typedef struct {
    br_log_row row;
    const br_point *points; /* of a scan that no earlier frame had, or NULL */
} entry;

struct br_log_writer {
    br_arena arena;
    br_log_config config;
    br_npy_appender *frames, *points;
    entry *entries;   /* [WAITING_FRAMES], a ring */
    br_point *scans;  /* [WAITING_SCANS][capacity], a ring */
    size_t last_scan; /* 1 + the number of the last that was added */
    size_t points_added, dropped;

    pthread_t thread;
    bool running;
    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    size_t added, written, scans_added, scans_written;
    bool closing;
    br_error failure;
};

/* The points go first, so that no row points past them. */
static br_status write_entry(br_log_writer *self, const entry *next, br_error *err)
{
    if (next->points && br_npy_append(self->points, next->points, (size_t)next->row.count, err))
        return err->status;
    return br_npy_append(self->frames, &next->row, 1, err);
}

static void *write_entries(void *argument)
{
    br_log_writer *self = argument;
    br_error failure = {0};
    pthread_mutex_lock(&self->lock);
    while (self->written < self->added || !self->closing) {
        if (self->written == self->added) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const entry *next = &self->entries[self->written % WAITING_FRAMES];
        pthread_mutex_unlock(&self->lock);
        if (!failure.status)
            write_entry(self, next, &failure);
        pthread_mutex_lock(&self->lock);
        self->failure = failure;
        self->scans_written += next->points != NULL;
        self->written++;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static br_status start(br_log_writer *self, br_error *err)
{
    const br_site *s = &self->config.site;
    const char *stem = self->config.stem;
    br_log_site site = {BR_LOG_VERSION,
                        {s->origin[0], s->origin[1]},
                        {s->cell[0], s->cell[1]},
                        {(double)s->cells[0], (double)s->cells[1]},
                        {s->station[0], s->station[1], s->station[2]},
                        s->floor,
                        s->ceiling,
                        s->reach,
                        s->drop_outside};
    char path[PATH_MAX];
    self->entries = BR_NEW(&self->arena, entry, WAITING_FRAMES);
    self->scans = BR_NEW(&self->arena, br_point, WAITING_SCANS * self->config.capacity);
    if (br_arena_check(&self->arena, err) ||
        br_npy_appender_create(br_log_file(path, stem, "points"), BR_F32, 1, (size_t[]){3},
                               &self->points, err) ||
        br_npy_appender_create(br_log_file(path, stem, "frames"), BR_F64, 1,
                               (size_t[]){BR_LOG_ROW_NUMBERS}, &self->frames, err) ||
        br_npy_write(br_log_file(path, stem, "site"),
                     &(br_tensor){BR_F64, 1, {BR_LOG_SITE_NUMBERS}, &site}, err))
        return err->status;
    const int code = pthread_create(&self->thread, NULL, write_entries, self);
    self->running = code == 0;
    return code ? br_fail(err, BR_MEMORY, "cannot start a thread: %s", strerror(code)) : BR_OK;
}

br_status br_log_writer_create(const br_log_config *config, br_log_writer **out, br_error *err)
{
    br_log_writer *self = br_arena_object(sizeof *self, err);
    if (!self)
        return err->status;
    self->config = *config;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    if (start(self, err)) {
        br_log_writer_destroy(self);
        return err->status;
    }
    *out = self;
    return BR_OK;
}

static void stop(br_log_writer *self)
{
    if (!self->running)
        return;
    pthread_mutex_lock(&self->lock);
    self->closing = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    self->running = false;
}

void br_log_writer_destroy(br_log_writer *writer)
{
    if (!writer)
        return;
    stop(writer);
    br_npy_appender_destroy(writer->frames);
    br_npy_appender_destroy(writer->points);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    br_arena_free(&writer->arena);
}

static br_log_pose pose_row(bool known, const br_pose *pose)
{
    if (!known)
        return (br_log_pose){NAN, NAN, NAN, NAN, NAN};
    return (br_log_pose){(double)pose->time_ns * 1e-9, pose->x, pose->y, pose->z, pose->heading};
}

static bool is_full(const br_log_writer *self, bool with_scan)
{
    return self->added - self->written == WAITING_FRAMES ||
           (with_scan && self->scans_added - self->scans_written == WAITING_SCANS);
}

static br_status find_room(br_log_writer *self, bool with_scan, bool *found, br_error *err)
{
    pthread_mutex_lock(&self->lock);
    while (self->config.patient && is_full(self, with_scan))
        pthread_cond_wait(&self->changed, &self->lock);
    *found = !is_full(self, with_scan);
    const br_status status = self->failure.status;
    if (status)
        *err = self->failure;
    pthread_mutex_unlock(&self->lock);
    return status;
}

br_status br_log_add(br_log_writer *writer, size_t frame, const br_view *view,
                     const br_mounting *mounting, br_error *err)
{
    const br_scan *scan = view->scan;
    const size_t count = scan ? scan->count : 0;
    const bool fresh = scan && scan->number + 1 != writer->last_scan;
    bool room;
    if (find_room(writer, fresh, &room, err))
        return err->status;
    writer->dropped += !room;
    if (!room)
        return BR_OK;

    entry *next = &writer->entries[writer->added % WAITING_FRAMES];
    next->points = NULL;
    if (fresh) {
        br_point *copy =
            writer->scans + writer->scans_added % WAITING_SCANS * writer->config.capacity;
        next->points = memcpy(copy, scan->points, count * sizeof *copy);
        writer->last_scan = scan->number + 1;
        writer->points_added += count;
    }
    next->row = (br_log_row){(double)frame,
                             view->verdict,
                             view->age_s,
                             (double)(writer->points_added - count),
                             (double)count,
                             pose_row(view->has_pose, &view->pose),
                             pose_row(scan, &view->scan_pose),
                             *mounting};
    pthread_mutex_lock(&writer->lock);
    writer->scans_added += fresh;
    writer->added++;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return BR_OK;
}

br_status br_log_finish(br_log_writer *writer, size_t *dropped, br_error *err)
{
    stop(writer);
    *dropped = writer->dropped;
    if (writer->failure.status) {
        *err = writer->failure;
        return err->status;
    }
    if (br_npy_appender_sync(writer->points, err))
        return err->status;
    return br_npy_appender_sync(writer->frames, err);
}
