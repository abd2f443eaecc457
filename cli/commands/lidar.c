/* The flags and help of `beamrig lidar convert` and `beamrig lidar view`. */
#include "cli/command.h"

const cli_command cli_lidar_convert = {
    .name = "lidar convert",
    .summary = "take one scan from a LIDAR capture or point cloud",
    .details =
        "Writes float32 [points, 3] in metres, in the sensor's frame. FILE is a pcap or pcapng "
        "capture, a dump of a serial port, or a PCD, PLY, .npy or KITTI cloud. Full scans count "
        "from "
        "0; the part-turns at a file's start and end do not count. A file with no full turn "
        "has one scan, 0, which is all its points. An Ouster's metadata is looked for beside "
        "the capture.",
    .example = "beamrig lidar convert drive.pcap --scan 12 -o scan.npy",
    .job = br_job_lidar_convert,
    .operands = {{"FILE", .key = "input", .help = "capture, dump or cloud"}},
    .flags =
        {
            {"output", "OUT.npy", .key = "output", .help = "the points", .letter = 'o',
             .required = true},
            {"scan", "N", .key = "lidar.scan", .help = "which full scan, from 0"},
            {"sensor", "NAME", .key = "lidar.sensor"},
            {"fields", "N", .key = "lidar.fields"},
            {"metadata", "FILE", .key = "lidar.metadata"},
            {"echo", "1|2", .key = "lidar.echo"},
            {"overwrite", .key = "overwrite"},
        },
};

const cli_command cli_lidar_view = {
    .name = "lidar view",
    .summary = "draw a scan and its occupancy grid from above",
    .details =
        "The scan comes from FILE, from the twin's LIDAR in a scene, or with neither from the "
        "live sensor of the settings. The keys under lidar., position. and site. place it, crop "
        "it and grid it, as they do in the loop.",
    .example = "beamrig lidar view drive.pcap --set 'lidar.offset=[0,0,1.8]' -o top.png\n"
               "beamrig lidar view --data scene:street --scan 20 -o street.png\n"
               "beamrig lidar view -c cart.yaml -o now.png",
    .job = br_job_lidar_view,
    .operands = {{"FILE", .key = "input", .help = "capture, dump or cloud", .optional = true}},
    .flags =
        {
            {"output", "PICTURE", .key = "output", .help = ".png, .svg or .pdf", .letter = 'o',
             .required = true},
            {"grid", "OUT.npy", .key = "lidar.grid_output"},
            {"data", "scene:NAME", .key = "data", .help = "a built-in scene"},
            {"scan", "N", .key = "lidar.scan"},
            {"sensor", "NAME", .key = "lidar.sensor"},
            {"fields", "N", .key = "lidar.fields"},
            {"metadata", "FILE", .key = "lidar.metadata"},
            {"overwrite", .key = "overwrite"},
        },
};
