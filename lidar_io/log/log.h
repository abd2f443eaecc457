/* A log of views, frame by frame, in three .npy files that a killed writer leaves readable:
 * STEM-site.npy, STEM-frames.npy and STEM-points.npy. docs/guides/lidar-loop.md has the format. */
#ifndef BR_LIDAR_IO_LOG_LOG_H
#define BR_LIDAR_IO_LOG_LOG_H

#include "lidar_io/observer.h"

typedef struct {
    const char *stem; /* a path */
    br_site site;
    size_t capacity; /* the most points of a scan */
    bool patient;    /* wait for a slow disk, where otherwise frames are left out */
} br_log_config;

/* The caller's thread only copies; another thread writes. */
typedef struct br_log_writer br_log_writer;

br_status br_log_writer_create(const br_log_config *config, br_log_writer **out, br_error *err);
void br_log_writer_destroy(br_log_writer *writer);

/* Allocates nothing. Frames must come in rising order, and those that share a scan share its
 * points. Fails if an earlier frame could not be written. */
br_status br_log_add(br_log_writer *writer, size_t frame, const br_view *view,
                     const br_mounting *mounting, br_error *err);

/* Waits until all is on the disk. `dropped` frames were left out; it is set even on a failure. */
br_status br_log_finish(br_log_writer *writer, size_t *dropped, br_error *err);

typedef struct br_log_reader br_log_reader;

bool br_log_exists(const char *stem);

/* Gives the site that the views were made for. */
br_status br_log_reader_open(const char *stem, br_site *site, br_log_reader **out, br_error *err);
void br_log_reader_destroy(br_log_reader *reader);

/* Makes a frame's view again on any site, with `grid` as its grid; `view` is NULL if the frame is
 * not in the log. Frames must come in rising order. Allocates nothing. */
br_status br_log_read(br_log_reader *reader, size_t frame, const br_site *site, int8_t *grid,
                      const br_view **view, br_error *err);

#endif
