#include "formats/npy.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "formats/file.h"
#include "formats/layout.h"

#define MAGIC "\x93NUMPY"
#define PREAMBLE_BYTES 12      /* magic, version and the longer form of the header's length */
#define MAX_HEADER_BYTES 10000 /* NumPy's own limit */

/* Where the header ends, or 0 if these are not the first bytes of an .npy file. */
static size_t header_end(const char *preamble)
{
    const size_t width = preamble[6] == 1 ? 2 : 4;
    uint32_t length = 0;
    memcpy(&length, preamble + 8, width);
    const size_t end = 8 + width + length;
    const bool known = !memcmp(preamble, MAGIC, 6) && preamble[6] >= 1 && preamble[6] <= 3;
    return known && end > PREAMBLE_BYTES && end < MAX_HEADER_BYTES ? end : 0;
}

/* The text after a key of the header's dictionary, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static br_status parse_shape(const char *text, br_layout *layout, br_error *err)
{
    if (*text++ != '(')
        return br_fail(err, BR_INPUT, "the header has no shape");
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (!isdigit((unsigned char)*text))
            return br_fail(err, BR_INPUT, "the header's shape is malformed");
        if (layout->rank == BR_MAX_RANK)
            return br_fail(err, BR_INPUT, "the array has more than %d axes", BR_MAX_RANK);
        char *end;
        layout->shape[layout->rank++] = strtoull(text, &end, 10);
        text = end;
    }
    return BR_OK;
}

/* Records of a real and an imaginary part, as UHD's whole numbers come, become a last axis of 2. */
static br_status parse_records(const char *header, br_layout *layout, br_error *err)
{
    char names[2][16], codes[2][8], end = 0;
    sscanf(value_of(header, "descr"), "[('%15[^']', '%7[^']'), ('%15[^']', '%7[^']')%c", names[0],
           codes[0], names[1], codes[1], &end);
    layout->not_numbers = end != ']' || !br_names_parts(names[0], names[1]) ||
                          strcmp(codes[0], codes[1]) != 0 ||
                          *value_of(header, "fortran_order") != 'F';
    if (layout->not_numbers)
        return br_fail(err, BR_INPUT,
                       "the array holds records; save the field that is meant alone, or the fields "
                       "as columns");
    if (br_layout_set_type(layout, codes[0], err) ||
        parse_shape(value_of(header, "shape"), layout, err))
        return err->status;
    if (layout->rank == BR_MAX_RANK)
        return br_fail(err, BR_INPUT, "the array has more than %d axes", BR_MAX_RANK);
    layout->shape[layout->rank++] = 2;
    return BR_OK;
}

static br_status parse_header(const char *header, br_layout *layout, br_error *err)
{
    char code[24];
    if (*value_of(header, "descr") == '[')
        return parse_records(header, layout, err);
    const char *order = value_of(header, "fortran_order");
    if (sscanf(value_of(header, "descr"), "%23[^'\"]", code) != 1 ||
        (*order != 'T' && *order != 'F'))
        return br_fail(err, BR_INPUT, "the header is malformed");
    layout->column_major = *order == 'T';
    if (br_layout_set_type(layout, code, err))
        return err->status;
    return parse_shape(value_of(header, "shape"), layout, err);
}

br_status br_npy_read_header(FILE *stream, size_t size, br_layout *layout, br_error *err)
{
    char header[MAX_HEADER_BYTES] = "";
    const size_t end = fread(header, PREAMBLE_BYTES, 1, stream) ? header_end(header) : 0;
    if (!end)
        return br_fail(err, BR_INPUT, "not a NumPy .npy file");
    if (end > size || !fread(header + PREAMBLE_BYTES, end - PREAMBLE_BYTES, 1, stream))
        return br_fail(err, BR_INPUT, "the file ends inside its header");
    *layout = (br_layout){0};
    if (parse_header(header + (header[6] == 1 ? 10 : 12), layout, err))
        return err->status;
    const size_t bytes = br_layout_bytes(layout);
    if (bytes > size - end)
        return br_fail(err, BR_INPUT, "the header promises %zu bytes of data, but only %zu follow",
                       bytes, size - end);
    return BR_OK;
}

br_status br_npy_read_stream(FILE *stream, size_t size, br_tensor *out, br_error *err)
{
    br_layout layout = {0};
    if (br_npy_read_header(stream, size, &layout, err))
        return err->status;
    const size_t bytes = br_layout_bytes(&layout);
    if (br_tensor_create(layout.dtype, layout.rank, layout.shape, out, err))
        return err->status;
    if (fread(out->data, 1, bytes, stream) != bytes) {
        br_tensor_free(out);
        return br_fail(err, BR_INPUT, "the array's data is damaged or cut short");
    }
    char rest[sizeof MAGIC] = "";
    if (fread(rest, sizeof rest - 1, 1, stream) && !strcmp(rest, MAGIC)) {
        br_tensor_free(out);
        return br_fail(err, BR_INPUT, "several arrays were saved into it; stack them into one");
    }
    return br_layout_normalize(&layout, out, err);
}

br_status br_npy_read(const char *path, br_tensor *out, br_error *err)
{
    FILE *stream;
    size_t size;
    *out = (br_tensor){0};
    if (br_file_open(path, &stream, &size, err))
        return err->status;
    const br_status status = br_npy_read_stream(stream, size, out, err);
    fclose(stream);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}

size_t br_npy_pickle_offset(const char *data, size_t size)
{
    const size_t end = size >= PREAMBLE_BYTES ? header_end(data) : 0;
    return end <= size && memmem(data, end, "'|O'", 4) ? end : 0;
}

void br_npy_format_header(const br_tensor *tensor, char header[BR_NPY_HEADER_BYTES])
{
    memcpy(header, MAGIC "\1\0\0", 10);
    header[8] = (char)(BR_NPY_HEADER_BYTES - 10);
    char *next = header + 10, *const end = header + BR_NPY_HEADER_BYTES;
    next += sprintf(next, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                    br_numpy_code(tensor->dtype));
    for (size_t axis = 0; axis < tensor->rank; axis++)
        next += sprintf(next, "%zu, ", tensor->shape[axis]);
    next += sprintf(next, "), }");
    memset(next, ' ', (size_t)(end - next));
    end[-1] = '\n';
}

void br_npy_write_stream(FILE *stream, const br_tensor *tensor)
{
    char header[BR_NPY_HEADER_BYTES];
    br_npy_format_header(tensor, header);
    fwrite(header, sizeof header, 1, stream);
    if (tensor->data)
        fwrite(tensor->data, 1, br_tensor_bytes(tensor), stream);
}

br_status br_npy_write(const char *path, const br_tensor *tensor, br_error *err)
{
    br_output output;
    if (br_output_open(path, &output, err))
        return err->status;
    br_npy_write_stream(output.stream, tensor);
    return br_output_commit(&output, err);
}
