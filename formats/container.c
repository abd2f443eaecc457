#include "formats/container.h"

#include <ctype.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/file.h"

#define HEAD_BYTES 4096
#define SHORTEST_TEXT 16

#define AT(offset, magic) offset, magic, sizeof(magic) - 1

static const struct {
    size_t offset;
    const char *magic;
    size_t size;
    br_container container;
} signatures[] = {
    {AT(0, "\x93NUMPY"), {BR_HOLDS_NPY, "a NumPy file"}},
    {AT(0, "MATLAB "), {BR_HOLDS_MAT, "a MATLAB file"}},
    {AT(0, "\x89HDF\r\n"), {BR_HOLDS_HDF5, "an HDF5 file"}},
    {AT(512, "\x89HDF\r\n"), {BR_HOLDS_HDF5, "an HDF5 file"}},
    {AT(1024, "\x89HDF\r\n"), {BR_HOLDS_HDF5, "an HDF5 file"}},
    {AT(2048, "\x89HDF\r\n"), {BR_HOLDS_HDF5, "an HDF5 file"}},
    {AT(0, "PK\3\4"), {BR_HOLDS_ZIP, "a zip archive"}},
    {AT(257, "ustar"), {BR_HOLDS_ARCHIVE, "a tar archive"}},
    {AT(0, "\x1F\x8B\x08"), {BR_HOLDS_ARCHIVE, "compressed with gzip"}},
    {AT(0, "\3757zXZ"), {BR_HOLDS_ARCHIVE, "compressed with xz"}},
    {AT(4, "1AY&SY"), {BR_HOLDS_ARCHIVE, "compressed with bzip2"}},
    {AT(0, "\x28\xB5\x2F\xFD"), {BR_HOLDS_ARCHIVE, "compressed with zstd"}},
    {AT(0, "\x04\x22\x4D\x18"), {BR_HOLDS_OTHER, "compressed with LZ4"}},
    {AT(0, "7z\xBC\xAF\x27\x1C"), {BR_HOLDS_OTHER, "a 7-Zip archive"}},
    {AT(0, "Rar!\x1A\x07"), {BR_HOLDS_OTHER, "a RAR archive"}},
    {AT(8, "WAVE"), {BR_HOLDS_SOUND, "a WAV file"}},
    {AT(0, "riff\x2E\x91"), {BR_HOLDS_SOUND, "a Wave64 file"}},
    {AT(8, "AIFF"), {BR_HOLDS_SOUND, "an AIFF file"}},
    {AT(8, "AIFC"), {BR_HOLDS_SOUND, "an AIFF file"}},
    {AT(0, ".snd"), {BR_HOLDS_SOUND, "an AU file"}},
    {AT(0, "caff"), {BR_HOLDS_SOUND, "a CAF file"}},
    {AT(0, "OggS"), {BR_HOLDS_SOUND, "an Ogg file"}},
    {AT(0, "fLaC"), {BR_HOLDS_SOUND, "a FLAC file"}},
    {AT(0, "\xD4\xC3\xB2\xA1"), {BR_HOLDS_OTHER, "a capture of network packets"}},
    {AT(0, "\x4D\x3C\xB2\xA1"), {BR_HOLDS_OTHER, "a capture of network packets"}},
    {AT(0, "\xA1\xB2\xC3\xD4"), {BR_HOLDS_OTHER, "a capture of network packets"}},
    {AT(0, "\n\r\r\n"), {BR_HOLDS_OTHER, "a capture of network packets"}},
    {AT(0, "LASF"), {BR_HOLDS_OTHER, "a LAS or LAZ cloud"}},
    {AT(0, "ASTM-E57"), {BR_HOLDS_OTHER, "an E57 cloud"}},
    {AT(0, "#ROSBAG"), {BR_HOLDS_OTHER, "a ROS bag"}},
    {AT(0, "\x89MCAP"), {BR_HOLDS_OTHER, "an MCAP recording"}},
    {AT(0, "SQLite format"), {BR_HOLDS_OTHER, "an SQLite database, such as a ROS 2 bag"}},
    {AT(0, "livox_tech"), {BR_HOLDS_OTHER, "a Livox recording"}},
    {AT(0, "BLUE"), {BR_HOLDS_OTHER, "a MIDAS BLUE file"}},
    {AT(0, "TDSm"), {BR_HOLDS_OTHER, "a TDMS file"}},
    {AT(0, "{TYPE:"), {BR_HOLDS_OTHER, "a Rohde & Schwarz waveform"}},
    {AT(0, "RSASIQHT"), {BR_HOLDS_OTHER, "a Tektronix SIQ file"}},
    {AT(0, "\x09\x07\x02\0"), {BR_HOLDS_OTHER, "from GNU Radio's File Meta Sink"}},
    {AT(0, "PAR1"), {BR_HOLDS_OTHER, "a Parquet table"}},
    {AT(0, "ARROW1"), {BR_HOLDS_OTHER, "an Arrow table"}},
    {AT(0, "CDF\1"), {BR_HOLDS_OTHER, "a netCDF-3 file"}},
    {AT(0, "CDF\2"), {BR_HOLDS_OTHER, "a netCDF-3 file"}},
    {AT(3, "\0\0\0\0\0{\""), {BR_HOLDS_OTHER, "a safetensors file"}},
    {AT(0, "\x80\2cnumpy"), {BR_HOLDS_OTHER, "a Python pickle"}},
    {AT(0, "\x80\3cnumpy"), {BR_HOLDS_OTHER, "a Python pickle"}},
    {AT(0, "\x80\2}q\0"), {BR_HOLDS_OTHER, "a Python pickle"}},
    {AT(0, "\x80\3}q\0"), {BR_HOLDS_OTHER, "a Python pickle"}},
    {AT(0, "\x80\x04\x95"), {BR_HOLDS_OTHER, "a Python pickle"}},
    {AT(0, "\x80\x05\x95"), {BR_HOLDS_OTHER, "a Python pickle"}},
    {AT(0, "\x89PNG"), {BR_HOLDS_OTHER, "a PNG image"}},
    {AT(0, "# Created by Octave"), {BR_HOLDS_OTHER, "Octave's text, which `save -v7` avoids"}},
    {AT(0, "version https://git-lfs"), {BR_HOLDS_OTHER, "a pointer that `git lfs pull` fills"}},
};

/* Lines of ASCII, in UTF-8 or UTF-16, with at most a few other signs, as of units in a heading. */
static bool is_text(const unsigned char *head, size_t size)
{
    const bool low_first = !memcmp(head, "\xFF\xFE", 2);
    const size_t step = low_first || !memcmp(head, "\xFE\xFF", 2) ? 2 : 1;
    const size_t start = step == 2 ? 2 : memcmp(head, "\xEF\xBB\xBF", 3) ? 0 : 3;
    size_t others = 0;
    for (size_t i = start; i + step <= size; i += step) {
        const int code = step == 1 ? head[i] : head[i + !low_first] | head[i + low_first] << 8;
        if (code < ' ' && !isspace(code))
            return false;
        others += code > '~';
    }
    return size >= SHORTEST_TEXT && others <= size / step / 16 &&
           (memchr(head, '\n', size) || memchr(head, ',', size));
}

br_status br_container_identify(const char *path, br_container *out, br_error *err)
{
    FILE *stream;
    size_t size;
    unsigned char head[HEAD_BYTES] = {0};
    if (br_file_open(path, &stream, &size, err))
        return err->status;
    size = fread(head, 1, sizeof head, stream);
    fclose(stream);
    *out = is_text(head, size) ? (br_container){BR_HOLDS_OTHER, "text"}
                               : (br_container){BR_HOLDS_UNKNOWN, "of no known format"};
    for (size_t i = BR_COUNT(signatures); i-- > 0;) /* so the first that fits counts */
        if (!memcmp(head + signatures[i].offset, signatures[i].magic, signatures[i].size))
            *out = signatures[i].container;
    return BR_OK;
}
