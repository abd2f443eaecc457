/* The Point Cloud Library's PCD files: ascii, binary and binary_compressed. */
#include <ctype.h>
#include <lzf.h>
#include <stdlib.h>
#include <strings.h>

#include "base/spelling.h"
#include "lidar_io/bytes.h"
#include "lidar_io/files/cloud.h"

enum { MOST_FIELDS = 256, MOST_VALUES = 1 << 16, LZF_MOST_GROWTH = 88 };

typedef struct {
    size_t axis; /* 3 if it is not a coordinate */
    bool padding;
    br_scalar type;
    size_t count;
} field;

typedef struct {
    field fields[MOST_FIELDS];
    size_t field_count, width, height, points;
    char encoding[BR_WORD_BYTES];
    char unused[sizeof(br_cloud){0}.unused];
} header;

static br_status read_names(br_cursor *cursor, header *out, br_error *err)
{
    char word[BR_WORD_BYTES];
    for (out->field_count = 0; br_cursor_word(cursor, word); out->field_count++) {
        if (out->field_count == MOST_FIELDS)
            return br_fail(err, BR_INPUT, "line %zu: more than %d fields", cursor->line,
                           MOST_FIELDS);
        out->fields[out->field_count] = (field){br_axis_of(word), !strcmp(word, "_"), {'F', 4}, 1};
        if (br_axis_of(word) == 3 && strcmp(word, "_") != 0)
            br_list_name(out->unused, sizeof out->unused, word);
    }
    return BR_OK;
}

/* The sensor's pose, as a translation and a quaternion. Like PCL, this does not move the points. */
static void read_viewpoint(br_cursor *cursor, header *out)
{
    bool moved = false;
    double value;
    for (int i = 0; i < 7 && !br_cursor_number(cursor, &value, &(br_error){0}); i++)
        moved |= value != (i == 3);
    if (moved)
        br_list_name(out->unused, sizeof out->unused, "the header's VIEWPOINT");
}

static br_status read_entry(br_cursor *cursor, const char *key, header *out, br_error *err)
{
    char word[BR_WORD_BYTES];
    if (!strcasecmp(key, "FIELDS") || !strcasecmp(key, "COLUMNS"))
        return read_names(cursor, out, err);
    if (!strcasecmp(key, "WIDTH"))
        return br_cursor_count(cursor, &out->width, err);
    if (!strcasecmp(key, "HEIGHT"))
        return br_cursor_count(cursor, &out->height, err);
    if (!strcasecmp(key, "POINTS"))
        return br_cursor_count(cursor, &out->points, err);
    if (!strcasecmp(key, "VIEWPOINT"))
        read_viewpoint(cursor, out);
    if (!strcasecmp(key, "DATA") && !br_cursor_word(cursor, out->encoding))
        return br_fail(err, BR_INPUT, "line %zu: DATA names no encoding", cursor->line);
    for (field *each = out->fields; each < out->fields + out->field_count; each++) {
        if ((!strcasecmp(key, "SIZE") && br_cursor_count(cursor, &each->type.size, err)) ||
            (!strcasecmp(key, "COUNT") && br_cursor_count(cursor, &each->count, err)))
            return err->status;
        if (!strcasecmp(key, "TYPE")) {
            br_cursor_word(cursor, word);
            each->type.kind = (char)toupper((unsigned char)word[0]);
        }
    }
    return BR_OK;
}

static br_status read_header(br_cursor *cursor, header *out, br_error *err)
{
    char key[BR_WORD_BYTES];
    *out = (header){.height = 1, .points = SIZE_MAX};
    for (; !out->encoding[0]; br_cursor_next_line(cursor)) {
        if (!br_cursor_find_record(cursor))
            return br_fail(err, BR_INPUT, "no DATA line: this is not a PCD file");
        br_cursor_word(cursor, key);
        if (read_entry(cursor, key, out, err))
            return err->status;
    }
    if (out->points == SIZE_MAX)
        out->points = out->width * out->height;
    size_t named[4] = {0};
    for (size_t i = 0; i < out->field_count; i++) {
        const field *each = &out->fields[i];
        if (!br_scalar_is_valid(each->type) || each->count > MOST_VALUES)
            return br_fail(err, BR_INPUT, "field %zu has a bad TYPE, SIZE or COUNT", i + 1);
        named[each->axis] += each->count;
    }
    if (named[0] != 1 || named[1] != 1 || named[2] != 1)
        return br_fail(err, BR_INPUT, "FIELDS must have x, y and z, once each");
    return BR_OK;
}

static br_status read_text(br_cursor *cursor, const header *head, br_cloud *cloud, br_error *err)
{
    for (size_t i = 0; i < head->points; i++) {
        if (!br_cursor_find_record(cursor))
            return br_fail(err, BR_INPUT, "the file ends after %zu of %zu points", i, head->points);
        double values[4] = {0};
        for (const field *each = head->fields; each < head->fields + head->field_count; each++)
            for (size_t k = 0; k < each->count && !each->padding; k++)
                if (br_cursor_number(cursor, &values[each->axis], err))
                    return err->status;
        if (br_cursor_end_record(cursor, err))
            return err->status;
        br_points_add(cloud, values);
    }
    cloud->open_end = head->points && br_cursor_ends_in_word(cursor);
    return br_cursor_find_record(cursor)
               ? br_fail(err, BR_INPUT, "line %zu: more points than the %zu that the header lists",
                         cursor->line, head->points)
               : BR_OK;
}

/* Compressed data lies field by field, and without padding. */
static br_status read_bytes(const char *data, size_t size, const header *head, bool by_field,
                            br_cloud *cloud, br_error *err)
{
    size_t record = 0, offsets[4] = {0};
    br_scalar types[4] = {0};
    for (const field *each = head->fields; each < head->fields + head->field_count; each++) {
        if (each->count == 0 || (by_field && each->padding))
            continue;
        offsets[each->axis] = record;
        types[each->axis] = each->type;
        record += each->count * each->type.size;
    }
    if (record * head->points > size)
        return br_fail(err, BR_INPUT, "%zu points take %zu bytes, but there are %zu", head->points,
                       record * head->points, size);
    if (size - record * head->points >= record &&
        br_has_more_data(data + record * head->points, data + size))
        return br_fail(err, BR_INPUT, "there is more data than the header's %zu points",
                       head->points);
    for (size_t i = 0; i < head->points; i++) {
        double xyz[3];
        for (int axis = 0; axis < 3; axis++) {
            const size_t at = by_field ? offsets[axis] * head->points + i * types[axis].size
                                       : offsets[axis] + i * record;
            xyz[axis] = br_scalar_read(types[axis], data + at, false);
        }
        br_points_add(cloud, xyz);
    }
    return BR_OK;
}

static br_status read_compressed(const char *data, size_t size, const header *head, br_cloud *cloud,
                                 br_error *err)
{
    const uint32_t packed = size >= 8 ? br_le32((const uint8_t *)data) : 0;
    const uint32_t plain = size >= 8 ? br_le32((const uint8_t *)data + 4) : 0;
    if ((size_t)packed + 8 > size || plain > (size_t)packed * LZF_MOST_GROWTH ||
        plain > BR_CLOUD_MAX_BYTES)
        return br_fail(err, BR_INPUT, "the compressed data is cut short, or inflates past 2 GiB");
    char *bytes = malloc((size_t)plain + 1);
    if (!bytes)
        return br_fail(err, BR_MEMORY, "out of memory");
    br_status status = BR_OK;
    if (plain && lzf_decompress(data + 8, packed, bytes, plain) != plain)
        status = br_fail(err, BR_INPUT, "the compressed data is damaged");
    else if (br_points_reserve(head->points, plain, cloud, err) ||
             read_bytes(bytes, plain, head, true, cloud, err))
        status = err->status;
    free(bytes);
    return status;
}

static br_status read_body(br_cursor *cursor, const header *head, br_cloud *cloud, br_error *err)
{
    const size_t size = (size_t)(cursor->end - cursor->at);
    if (!strcasecmp(head->encoding, "binary_compressed"))
        return read_compressed(cursor->at, size, head, cloud, err);
    if (br_points_reserve(head->points, size, cloud, err))
        return err->status;
    if (!strcasecmp(head->encoding, "binary"))
        return read_bytes(cursor->at, size, head, false, cloud, err);
    if (!strcasecmp(head->encoding, "ascii"))
        return read_text(cursor, head, cloud, err);
    return br_fail(err, BR_INPUT, "DATA %s is not ascii, binary or binary_compressed",
                   head->encoding);
}

br_status br_pcd_parse(const char *data, size_t size, br_cloud *cloud, br_error *err)
{
    br_cursor cursor = br_cursor_start(data, size);
    header head;
    if (read_header(&cursor, &head, err))
        return err->status;
    memcpy(cloud->unused, head.unused, sizeof head.unused);
    return read_body(&cursor, &head, cloud, err);
}
