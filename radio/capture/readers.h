/* The state of an open capture, and the reader of each format that fills it. */
#ifndef BR_RADIO_CAPTURE_READERS_H
#define BR_RADIO_CAPTURE_READERS_H

#include <jansson.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/tensor.h"
#include "radio/capture.h"

#define BR_CAPTURE_BLOCK 8192 /* samples of all channels that are read at once */

typedef struct {
    const char *name;
    br_dtype dtype;
    double middle, full_scale;
} br_sample_type;

/* Samples from `first` on lie from byte `offset` on, up to the next segment. */
typedef struct {
    size_t first, offset;
} br_capture_segment;

struct br_capture {
    br_arena arena;
    br_capture_info info;
    br_capture_options options; /* a reader clears `name` once it has used it */
    const char *path;           /* of the samples */
    br_sample_type type;
    bool big_endian;
    br_status (*read)(br_capture *self, size_t channel, size_t first, size_t count, br_cf *samples,
                      br_error *err);
    void *block; /* BR_CAPTURE_BLOCK samples of any type */

    FILE *stream;       /* of interleaved samples */
    size_t start, size; /* of their part of it, in bytes */
    br_capture_segment *segments;
    size_t segment_count;

    br_tensor array; /* BR_C64 [channels, samples], not yet scaled */

    void *sound_library, *sound;
};

void br_capture_note(br_capture *self, const char *format, ...) BR_PRINTF(2, 3);

/* raw.c: by any tool's name for it, or by the type of its parts. */
br_status br_capture_set_type(br_capture *self, const char *text, br_error *err);
br_status br_capture_set_parts(br_capture *self, br_dtype part, br_error *err);

/* Counts the samples in `stream`, once the type and any segments are set. */
br_status br_capture_begin_stream(br_capture *self, size_t trailer, br_error *err);

/* plain.c: fails if the file's first numbers do not fit its type. */
br_status br_capture_open_plain(br_capture *self, br_error *err);

/* sigmf.c: the metadata that belongs to a file, or NULL. */
const char *br_capture_find_meta(br_capture *self, const char *path);
br_status br_capture_open_sigmf(br_capture *self, const char *meta_path, br_error *err);

/* The same with `stream` open already. */
br_status br_capture_apply_meta(br_capture *self, const json_t *meta, br_error *err);

/* archive.c, sound.c and array.c open `path`. */
br_status br_capture_open_archive(br_capture *self, br_error *err);
br_status br_capture_open_sound(br_capture *self, br_error *err);
void br_capture_close_sound(br_capture *self);
br_status br_capture_open_array(br_capture *self, br_error *err);

#endif
