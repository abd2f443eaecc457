#include "lidar_io/sensors/ouster_metadata.h"

#include <stdlib.h>
#include <string.h>

#include "base/numeric.h"
#include "formats/json.h"

static const br_ouster_profile profiles[] = {
    {"LEGACY", BR_OUSTER_LEGACY, 12, 0xFFFFF, 1, false},
    {"RNG19_RFL8_SIG16_NIR16", BR_OUSTER_STANDARD, 12, 0x7FFFF, 1, false},
    {"RNG19_RFL8_SIG16_NIR16_DUAL", BR_OUSTER_STANDARD, 16, 0x7FFFF, 1, true},
    {"RNG15_RFL8_NIR8", BR_OUSTER_STANDARD, 4, 0x7FFF, 8, false},
    {"RNG15_RFL8_NIR8_DUAL", BR_OUSTER_STANDARD, 8, 0x7FFF, 8, true},
    {"FUSA_RNG15_RFL8_NIR8_DUAL", BR_OUSTER_FUSA, 8, 0x7FFF, 8, true},
};

/* The nested form's group, or the whole of a flat file. */
static const json_t *group(const json_t *root, const char *name)
{
    const json_t *member = json_object_get(root, name);
    return json_is_object(member) ? member : root;
}

/* Leaves `values` alone if the key is missing and need not be there. */
static br_status read_numbers(const json_t *object, const char *key, bool required, double *values,
                              size_t count, br_error *err)
{
    const json_t *array = json_object_get(object, key);
    if (!array && !required)
        return BR_OK;
    bool good = json_array_size(array) == count;
    for (size_t i = 0; good && i < count; i++) {
        values[i] = json_number_value(json_array_get(array, i));
        good = json_is_number(json_array_get(array, i)) && fabs(values[i]) < 1e6;
    }
    return good ? BR_OK : br_fail(err, BR_INPUT, "%s must be a list of %zu numbers", key, count);
}

static br_status read_count(const json_t *format, const char *key, double fallback, size_t most,
                            size_t *out, br_error *err)
{
    const double value = br_json_number(format, key, fallback);
    if (!(value >= 1 && value <= (double)most))
        return br_fail(err, BR_INPUT, "%s is missing or not in 1 to %zu", key, most);
    *out = (size_t)value;
    return BR_OK;
}

static br_status read_format(const json_t *root, size_t angles, br_ouster_metadata *out,
                             br_error *err)
{
    const json_t *format = group(group(root, "data_format"), "lidar_data_format");
    const json_t *config = group(root, "config_params");
    const double mode_columns = (double)strtol(br_json_string(config, "lidar_mode", ""), NULL, 10);
    if (read_count(format, "pixels_per_column", (double)angles, BR_OUSTER_MAX_BEAMS, &out->beams,
                   err) ||
        read_count(format, "columns_per_frame", mode_columns, BR_OUSTER_MAX_COLUMNS, &out->columns,
                   err) ||
        read_count(format, "columns_per_packet", 16, out->columns, &out->columns_per_packet, err))
        return err->status;

    double window[2] = {0, (double)out->columns - 1};
    if (read_numbers(format, "column_window", false, window, 2, err))
        return err->status;
    for (int i = 0; i < 2; i++) {
        if (window[i] < 0 || window[i] >= (double)out->columns)
            return br_fail(err, BR_INPUT, "column_window is outside the %zu columns", out->columns);
        out->window[i] = (size_t)window[i];
    }
    out->port = (int)br_clamp(br_json_number(config, "udp_port_lidar", 0), 0, UINT16_MAX);

    const char *name = br_json_string(format, "udp_profile_lidar",
                                      br_json_string(config, "udp_profile_lidar", "LEGACY"));
    for (size_t i = 0; i < BR_COUNT(profiles); i++)
        if (strcmp(name, profiles[i].name) == 0)
            out->profile = &profiles[i];
    return out->profile ? BR_OK
                        : br_fail(err, BR_INPUT, "udp_profile_lidar %s is not supported", name);
}

static double usual_beam_offset_mm(const char *product)
{
    static const struct {
        const char *prefix;
        double mm;
    } lines[] = {{"OS-0-", 27.67}, {"OS-1-", 15.806}, {"OS-2-", 13.762}};
    for (size_t i = 0; i < BR_COUNT(lines); i++)
        if (strncmp(product, lines[i].prefix, strlen(lines[i].prefix)) == 0)
            return lines[i].mm;
    return 12.163;
}

static br_status read_metadata(const json_t *root, br_ouster_metadata *out, br_error *err)
{
    const json_t *beams = group(root, "beam_intrinsics"), *info = group(root, "sensor_info");
    const size_t angles = json_array_size(json_object_get(beams, "beam_altitude_angles"));
    if (angles == 0)
        return br_fail(err, BR_INPUT, "no beam_altitude_angles: this is not an Ouster's metadata");
    double beam_to_lidar[16] = {
        [3] = br_json_number(beams, "lidar_origin_to_beam_origin_mm",
                             usual_beam_offset_mm(br_json_string(info, "prod_line", "")))};
    if (read_format(root, angles, out, err) ||
        read_numbers(beams, "beam_altitude_angles", true, out->altitude, out->beams, err) ||
        read_numbers(beams, "beam_azimuth_angles", true, out->azimuth, out->beams, err) ||
        read_numbers(beams, "beam_to_lidar_transform", false, beam_to_lidar, 16, err) ||
        read_numbers(group(root, "lidar_intrinsics"), "lidar_to_sensor_transform", false,
                     out->to_sensor, 16, err))
        return err->status;
    out->beam_x = br_clamp(beam_to_lidar[3], -1e6, 1e6);
    out->beam_z = beam_to_lidar[11];
    out->serial = strtoull(br_json_string(info, "prod_sn", ""), NULL, 10);
    return BR_OK;
}

br_status br_ouster_metadata_read(const char *path, br_ouster_metadata *out, br_error *err)
{
    json_t *root;
    if (br_json_read(path, &root, err))
        return err->status;
    *out =
        (br_ouster_metadata){.to_sensor = {-1, 0, 0, 0, 0, -1, 0, 0, 0, 0, 1, 36.18, 0, 0, 0, 1}};
    const br_status status = read_metadata(root, out, err);
    json_decref(root);
    return status ? br_error_prefix(err, "%s", path) : BR_OK;
}
