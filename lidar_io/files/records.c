#include "lidar_io/files/records.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "formats/layout.h"

br_cursor br_cursor_start(const char *data, size_t size)
{
    return (br_cursor){data + (strncmp(data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0), data + size, 1};
}

static bool ends_line(char c)
{
    return c == '\n' || c == '\r';
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

/* Moves to the next word, and says whether the line has one. */
static bool find_word(br_cursor *cursor)
{
    while (is_blank(*cursor->at))
        cursor->at++;
    return cursor->at < cursor->end && !ends_line(*cursor->at);
}

bool br_cursor_word(br_cursor *cursor, char word[BR_WORD_BYTES])
{
    size_t length = 0;
    const bool found = find_word(cursor);
    for (; cursor->at < cursor->end && !is_blank(*cursor->at) && !ends_line(*cursor->at);
         cursor->at++)
        if (length < BR_WORD_BYTES - 1)
            word[length++] = *cursor->at >= ' ' && *cursor->at <= '~' ? *cursor->at : '?';
    word[length] = '\0';
    return found;
}

br_status br_cursor_count(br_cursor *cursor, size_t *count, br_error *err)
{
    char word[BR_WORD_BYTES], *end;
    br_cursor_word(cursor, word);
    *count = strtoull(word, &end, 10);
    if (end == word || *end || *count > UINT32_MAX || word[0] == '-')
        return br_fail(err, BR_INPUT, "line %zu: '%s' is not a count below 2^32", cursor->line,
                       word);
    return BR_OK;
}

void br_cursor_next_line(br_cursor *cursor)
{
    while (cursor->at < cursor->end && !ends_line(*cursor->at))
        cursor->at++;
    if (cursor->at < cursor->end)
        cursor->at += cursor->at[0] == '\r' && cursor->at[1] == '\n' ? 2 : 1;
    cursor->line++;
}

bool br_cursor_find_record(br_cursor *cursor)
{
    while (!find_word(cursor) && cursor->at < cursor->end)
        br_cursor_next_line(cursor);
    return cursor->at < cursor->end;
}

br_status br_cursor_number(br_cursor *cursor, double *value, br_error *err)
{
    char word[BR_WORD_BYTES], *end;
    if (!br_cursor_word(cursor, word))
        return br_fail(err, BR_INPUT, "line %zu has fewer values than the header lists",
                       cursor->line);
    *value = strtod(word, &end);
    return *end ? br_fail(err, BR_INPUT, "line %zu: '%s' is not a number", cursor->line, word)
                : BR_OK;
}

br_status br_cursor_end_record(br_cursor *cursor, br_error *err)
{
    if (find_word(cursor))
        return br_fail(err, BR_INPUT, "line %zu has more values than the header lists",
                       cursor->line);
    br_cursor_next_line(cursor);
    return BR_OK;
}

bool br_cursor_ends_in_word(const br_cursor *cursor)
{
    return cursor->at == cursor->end && !is_blank(cursor->end[-1]) && !ends_line(cursor->end[-1]);
}

bool br_has_more_data(const char *at, const char *end)
{
    while (at < end && (!*at || is_blank(*at) || ends_line(*at)))
        at++;
    return at < end;
}

bool br_scalar_is_valid(br_scalar type)
{
    const bool wide = type.size == 4 || type.size == 8;
    return type.kind == 'F' ? wide
                            : (type.kind == 'I' || type.kind == 'U') &&
                                  (wide || type.size == 1 || type.size == 2);
}

double br_scalar_read(br_scalar type, const char *bytes, bool big_endian)
{
    union {
        uint64_t bits;
        float single;
        double wide;
    } value = {0};
    if (type.size == 4) /* a move, not a call */
        memcpy(&value, bytes, 4);
    else
        memcpy(&value, bytes, type.size);
    if (big_endian)
        br_swap_bytes(&value, type.size, type.size);
    if (type.kind == 'F')
        return type.size == 4 ? value.single : value.wide;
    const uint64_t sign = UINT64_C(1) << (8 * type.size - 1);
    return type.kind == 'U' ? (double)value.bits : (double)(int64_t)((value.bits ^ sign) - sign);
}

size_t br_axis_of(const char *field)
{
    static const char *const axes[] = {"x", "y", "z"};
    size_t axis = 0;
    while (axis < 3 && strcasecmp(field, axes[axis]) != 0)
        axis++;
    return axis;
}

br_status br_points_reserve(size_t count, size_t bytes, br_cloud *cloud, br_error *err)
{
    if (count > bytes / 3)
        return br_fail(err, BR_INPUT, "the header lists %zu points, but only %zu bytes follow",
                       count, bytes);
    if (br_tensor_create(BR_F32, 2, (const size_t[]){count, 3}, &cloud->points, err))
        return err->status;
    cloud->points.shape[0] = 0;
    return BR_OK;
}

void br_points_add(br_cloud *cloud, const double xyz[3])
{
    if (!(fabs(xyz[0]) <= FLT_MAX && fabs(xyz[1]) <= FLT_MAX && fabs(xyz[2]) <= FLT_MAX)) {
        cloud->dropped++;
        return;
    }
    float *point = (float *)cloud->points.data + 3 * cloud->points.shape[0]++;
    for (int axis = 0; axis < 3; axis++) {
        const double value = xyz[axis] - cloud->origin[axis];
        point[axis] = (float)value;
        if (fabs(point[axis] - value) > cloud->rounding) {
            cloud->rounding = fabs(point[axis] - value);
            memcpy(cloud->worst, xyz, sizeof cloud->worst);
        }
    }
}
