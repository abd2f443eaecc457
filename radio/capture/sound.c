/* IQ in WAV and other sound files, on libsndfile. Each pair of tracks is a channel. */
#include <sndfile.h>
#include <stdint.h>
#include <string.h>

#include "base/on_demand.h"
#include "formats/file.h"
#include "radio/capture/readers.h"

#define LONGEST_TAG 128 /* bytes that a player may add after the end */
#define SOUND(name) BR_CALL(self->sound_library, sf_##name)

static br_status read_sound(br_capture *self, size_t channel, size_t first, size_t count,
                            br_cf *samples, br_error *err)
{
    const size_t channels = self->info.channels;
    const br_cf *block = self->block;
    bool read = SOUND(seek)(self->sound, (sf_count_t)first, SEEK_SET) >= 0;
    for (size_t done = 0, part; read && done < count; done += part) {
        part = br_min_size(count - done, BR_CAPTURE_BLOCK / channels);
        read = SOUND(readf_float)(self->sound, self->block, (sf_count_t)part) == (sf_count_t)part &&
               !SOUND(error)(self->sound);
        for (size_t i = 0; i < part; i++)
            samples[done + i] = block[i * channels + channel];
    }
    return read ? BR_OK : br_fail(err, BR_INPUT, "%s is damaged or cut short", self->path);
}

/* The length of the whole file by its header, or 0 if this format's header has none. */
static uint64_t stated_size(const unsigned char *head)
{
    uint32_t narrow;
    uint64_t wide;
    memcpy(&narrow, head + 4, sizeof narrow);
    memcpy(&wide, head + (*head == 'R' ? 20 : 16), sizeof wide);
    if (!memcmp(head, "RIFF", 4))
        return narrow + UINT64_C(8);
    if (!memcmp(head, "RIFX", 4) || !memcmp(head, "FORM", 4))
        return __builtin_bswap32(narrow) + UINT64_C(8);
    if (!memcmp(head, ".snd", 4)) { /* an offset, then a length that may be left open */
        memcpy(&wide, head + 4, sizeof wide);
        wide = __builtin_bswap64(wide);
        return (uint32_t)wide == UINT32_MAX ? 0 : (wide >> 32) + (uint32_t)wide;
    }
    return !memcmp(head, "RF64", 4) ? wide + 8 : !memcmp(head, "riff", 4) ? wide : 0;
}

/* A CAF file states only its chunks' lengths. libsndfile logs one that is too long. */
static bool is_cut_caf(br_capture *self, const unsigned char *head)
{
    char log[2048] = "";
    SOUND(command)(self->sound, SFC_GET_LOG_INFO, log, sizeof log);
    return !memcmp(head, "caff", 4) && strstr(log, "(should be");
}

/* libsndfile takes a cut file for a shorter one, and stops where the header of a recorder that was
 * killed says. */
static br_status check_length(br_capture *self, br_error *err)
{
    FILE *stream;
    size_t size;
    unsigned char head[28] = {0};
    if (br_file_open(self->path, &stream, &size, err))
        return err->status;
    const uint64_t stated = fread(head, sizeof head, 1, stream) ? stated_size(head) : 0;
    fclose(stream);
    const size_t unread = stated && stated < size ? size - stated : 0;
    if (unread > LONGEST_TAG && !self->info.samples)
        return br_fail(err, BR_INPUT,
                       "%s was never finished: its header counts no samples. Mend it with "
                       "`sox --ignore-length OLD NEW`",
                       self->path);
    if (unread > LONGEST_TAG)
        br_capture_note(self,
                        "%zu bytes lie past the end that its header gives, and are not read. If "
                        "its recorder was stopped, mend it with `sox --ignore-length OLD NEW`",
                        unread);
    /* Its last pad byte may be absent. */
    const bool is_short = stated > size + 1 || is_cut_caf(self, head);
    if (is_short)
        br_capture_note(self,
                        "it is shorter than its header says, so it was cut or never finished");
    self->info.cut = is_short || unread > LONGEST_TAG;
    return BR_OK;
}

static br_status set_type(br_capture *self, int format, br_error *err)
{
    static const char *const types[] = {
        [SF_FORMAT_PCM_S8] = "ci8",  [SF_FORMAT_PCM_U8] = "cu8",  [SF_FORMAT_PCM_16] = "ci16",
        [SF_FORMAT_PCM_24] = "ci32", [SF_FORMAT_PCM_32] = "ci32", [SF_FORMAT_FLOAT] = "cf32",
        [SF_FORMAT_DOUBLE] = "cf64",
    };
    const size_t coding = (size_t)(format & SF_FORMAT_SUBMASK);
    if (coding >= BR_COUNT(types) || !types[coding])
        return br_fail(err, BR_INPUT, "%s is coded for sound, with loss; IQ needs PCM or floats",
                       self->path);
    if (br_capture_set_type(self, types[coding], err))
        return err->status;
    if (coding == SF_FORMAT_PCM_24)
        snprintf(self->info.type, sizeof self->info.type, "ci24_le");
    return BR_OK;
}

br_status br_capture_open_sound(br_capture *self, br_error *err)
{
    SF_INFO info = {0};
    self->sound_library = br_load_library("libsndfile.so.1", err);
    if (!self->sound_library)
        return err->status;
    self->sound = SOUND(open)(self->path, SFM_READ, &info);
    if (!self->sound)
        return br_fail(err, BR_INPUT, "%s: not a whole sound file: %s", self->path,
                       SOUND(strerror)(NULL));
    if (info.channels % 2 || info.channels > 2 * BR_MAX_CAPTURE_CHANNELS)
        return br_fail(err, BR_INPUT,
                       "%s has %d track%s, but IQ needs a pair for each channel: I, then Q",
                       self->path, info.channels, info.channels == 1 ? "" : "s");
    self->info.channels = (size_t)info.channels / 2;
    self->info.samples = (size_t)info.frames;
    self->info.sample_rate = info.samplerate;
    self->info.read_as = br_arena_printf(&self->arena, "%s, with I before Q", self->info.read_as);
    self->read = read_sound;
    return set_type(self, info.format, err) ? err->status : check_length(self, err);
}

void br_capture_close_sound(br_capture *self)
{
    if (self->sound)
        SOUND(close)(self->sound);
}
