#include "tests/lidar_io/goldens.h"

#include <stdio.h>
#include <string.h>

#include "formats/npy.h"
#include "tests/support/support.h"

#define VELODYNE(name, sensor) "velodyne/" name ".pcap", name, sensor, 1e-3, 1e-4
#define OUSTER(name, golden) "ouster/" name ".pcap", name golden, "ouster", 2e-5, 0
#define PLANAR(degrees) 1e-6, (degrees)*BR_PI / 180
#define CLOUD(name, type) "clouds/" name "." type, name "_" type, type, 0, 0, .scan = 0

const golden goldens[] = {
    {VELODYNE("mrpt_vlp16_gps", "vlp16"), .scan = 0},
    {VELODYNE("nebula_vlp16_dual", "vlp16"), .scan = 0},
    /* One packet spans the gap in the field of view. The reference decoder takes that jump for the
     * spin rate and turns the packet's points by up to 10 degrees. */
    {VELODYNE("nebula_vlp32c", "vlp32c"), .spoilt_from = 12041, .spoilt_to = 12356},
    {VELODYNE("rlu_vlp16", "vlp16"), .partial = true},
    {VELODYNE("rlu_vlp32", "hdl32e"), .partial = true},
    {OUSTER("OS-0-32-U1_v2.2.0_1024x10", ""), .metadata = "OS-0-32-U1_v2.2.0_1024x10"},
    {OUSTER("OS-0-32-U1_v2.2.0_1024x10", "_return2"), .metadata = "OS-0-32-U1_v2.2.0_1024x10",
     .second_echo = true},
    {OUSTER("OS-1-32-G_v2.1.1_1024x10", ""), .metadata = "OS-1-32-G_v2.1.1_1024x10"},
    {OUSTER("OS-2-128-U1_v2.3.0_1024x10", ""), .metadata = "OS-2-128-U1_v2.3.0_1024x10"},
    {OUSTER("crc_test", ""), .metadata = "crc_test"},
    {OUSTER("windowed_frame1", ""), .metadata = "windowed_frame1_0"},
    {"ld06/ld06_1.bin", "ld06_1", "ld06", PLANAR(0.1), .scan = 1, .shuffled = true},
    {"ld06/ld06_2.bin", "ld06_2", "ld06", PLANAR(0.1), .scan = 1, .shuffled = true},
    {"rplidar/express_0x82.bin", "rplidar_express_0x82", "rplidar-express", PLANAR(0.03),
     .partial = true},
    {"rplidar/ultra_0x84.bin", "rplidar_ultra_0x84", "rplidar-ultra", PLANAR(0.03),
     .partial = true},
    {CLOUD("bunny", "pcd")},
    {CLOUD("car6", "pcd")},
    {CLOUD("colored_cloud", "pcd")},
    {CLOUD("cloud-ascii", "pcd")},
    {CLOUD("cloud-binary", "pcd")},
    {CLOUD("cloud-ascii", "ply")},
    {CLOUD("cloud-binary", "ply")},
    {CLOUD("cube", "ply")},
};
const size_t golden_count = BR_COUNT(goldens);

const golden *golden_named(const char *name)
{
    for (size_t i = 0; i < golden_count; i++)
        if (!strcmp(goldens[i].golden, name))
            return &goldens[i];
    test_fail(__FILE__, __LINE__, "no golden %s", name);
}

static const char *data_path(const char *folder, const char *name, const char *suffix)
{
    char relative[256];
    snprintf(relative, sizeof relative, "lidar/%s%s%s", folder, name, suffix);
    return test_data(relative);
}

const char *golden_file(const golden *self)
{
    return data_path("", self->file, "");
}

br_decoder_config golden_config(const golden *self)
{
    return (br_decoder_config){
        .sensor = self->sensor,
        .metadata = self->metadata ? data_path("ouster/", self->metadata, ".json") : NULL,
        .second_echo = self->second_echo};
}

static double distance(br_point a, br_point b)
{
    const double x = (double)a.x - b.x, y = (double)a.y - b.y, z = (double)a.z - b.z;
    return sqrt(x * x + y * y + z * z);
}

static br_point without_bearing(br_point point)
{
    return (br_point){hypotf(point.x, point.y), 0, point.z};
}

/* Moves the nearest of the wanted points to the front, so that each is matched once. */
static void bring_nearest(br_point point, br_point *wanted, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (distance(point, wanted[i]) < distance(point, wanted[0])) {
            const br_point nearer = wanted[i];
            wanted[i] = wanted[0];
            wanted[0] = nearer;
        }
}

double golden_check(const golden *self, const br_point *points, size_t count)
{
    br_tensor file;
    assert_ok(br_npy_read(data_path("golden/", self->golden, ".npy"), &file, err));
    if (count != file.shape[0])
        test_fail(__FILE__, __LINE__, "%s: %zu points, not %zu", self->golden, count,
                  file.shape[0]);
    br_point *wanted = file.data;
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        if (self->shuffled)
            bring_nearest(points[i], wanted + i, count - i);
        const bool spoilt = i >= self->spoilt_from && i < self->spoilt_to;
        const double error = spoilt
                                 ? distance(without_bearing(points[i]), without_bearing(wanted[i]))
                                 : distance(points[i], wanted[i]);
        const double allowed =
            self->within_m + self->within_radians * distance(wanted[i], (br_point){0});
        if (!(error <= allowed))
            test_fail(__FILE__, __LINE__, "%s: point %zu is off by %g m; %g is allowed",
                      self->golden, i, error, allowed);
        worst = error > 0 ? fmax(worst, error / allowed) : worst;
    }
    br_tensor_free(&file);
    return worst;
}
