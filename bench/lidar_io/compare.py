"""LIDAR decoding: beamrig beside velodyne-decoder and ouster-sdk, on one thread each.

From packets in memory to XYZ it is CPU time, best of 30. velodyne-decoder gets a whole capture in
one call, and also gives intensity, ring and time. ouster-sdk unpacks the range field alone and uses
its float32 table; it checks no CRC and keeps the pixels with no return, both of which beamrig does
the work for. From Python it is one scan of a file, and as a command a whole process that saves it.
"""

import struct
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import readers
import table
import velodyne_decoder as vd
from ouster.sdk import core
from readers import Points
from scipy.spatial import KDTree

import beamrig

WORK, GOAL = "LIDAR decoding", 2
VELODYNE = {
    "mrpt_vlp16_gps": "VLP16",
    "nebula_vlp16_dual": "VLP16",
    "nebula_vlp32c": "VLP32C",
    "rlu_vlp32": "HDL32E",
}
OUSTER = [
    "OS-0-32-U1_v2.2.0_1024x10",
    "OS-1-32-G_v2.1.1_1024x10",
    "OS-2-128-U1_v2.3.0_1024x10",
    "crc_test",
    "windowed_frame1",
]
FILE_HEAD, RECORD_HEAD = 24, 16 + 42  # of a plain Ethernet capture, up to a UDP payload


def records(capture: Path) -> Iterator[bytes]:
    """Those that hold LIDAR packets."""
    data, at = capture.read_bytes(), FILE_HEAD
    while at < len(data):
        size = 16 + struct.unpack_from("<I", data, at + 8)[0]
        if size > RECORD_HEAD + 512:
            yield data[at : at + size]
        at += size


def lengthened(capture: Path, copies: int, folder: Path) -> Path:
    """The capture over and over, a second apart, with an Ouster's frame numbers counted on."""
    content = bytearray(capture.read_bytes()[:FILE_HEAD])
    for copy in range(copies):
        for record in map(bytearray, records(capture)):
            np.frombuffer(record, "<u4", 1)[0] += copy
            if capture.stem in OUSTER:
                np.frombuffer(record, "<u2", 1, RECORD_HEAD + 2)[0] += copy
            content += record
    (folder / capture.name).write_bytes(content)
    return folder / capture.name


def best_of(work: Callable[[], object], repeats: int = 30) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeats))


def velodyne_decoder(capture: Path, model: str) -> tuple[float, Points]:
    packets = vd.PacketVector(
        [vd.VelodynePacket(0.0, list(record[RECORD_HEAD:])) for record in records(capture)]
    )
    decoder = vd.ScanDecoder(vd.Config(model=getattr(vd.Model, model), min_range=0, max_range=300))
    seconds = min(
        best_of(lambda: decoder.decode(packets, True)), best_of(lambda: decoder.decode(packets))
    )
    return seconds, decoder.decode(packets)[1][:, :3]


def ouster_sdk(capture: Path, metadata: str) -> tuple[float, Points]:
    info = core.SensorInfo(Path(metadata).read_text())
    layout = core.PacketFormat(info)
    packets = []
    for record in records(capture):
        packets.append(core.LidarPacket(layout))
        packets[-1].buf[:] = np.frombuffer(record, np.uint8, offset=RECORD_HEAD)
        packets[-1].host_timestamp = 1
    frame = core.LidarFrame(info, [core.FieldType("RANGE", np.uint32)])
    batcher, to_xyz = core.FrameBatcher(info), core.XYZLutFloat(info, False)

    def work() -> list[Points]:
        batcher.reset()
        return [to_xyz(frame) for packet in packets if batcher.batch(packet, frame)]

    (points,) = work()
    return best_of(work), points[points.any(axis=2)]


def check_points(name: str, ours: Points, theirs: Points) -> None:
    """Orders differ, and 1.2% of one capture differs on purpose: see docs/guides/lidar.md."""
    nearest = theirs[KDTree(theirs).query(ours)[1]]
    most = np.argsort(np.abs(ours - nearest).max(axis=1))[: len(ours) * 98 // 100]
    table.agree(name, ours[most], nearest[most], 1e-4)


def sensor_keys(sensor: str) -> dict[str, str]:
    is_ouster = sensor.endswith(".json")
    return {"sensor": "ouster", "metadata": sensor} if is_ouster else {"sensor": sensor}


def peer_name(sensor: str) -> str:
    return "ouster-sdk" if sensor.endswith(".json") else "velodyne-decoder"


def compare_packets(capture: Path, sensor: str) -> None:
    theirs, points = (ouster_sdk if capture.stem in OUSTER else velodyne_decoder)(capture, sensor)
    program, keys = table.BUILD / "bench/lidar_io/bench_lidar_decode", sensor_keys(sensor)
    ours, count = map(float, table.output(program, capture, *keys.values()).split())
    scan = beamrig.read_scan(capture, lidar=keys)
    count = len(scan) if capture.stem in OUSTER else count  # ouster-sdk leaves out part-frames
    table.agree(f"points in {capture.name}", count, len(points), 0.01)
    check_points(capture.name, scan, points)
    if not table.row(WORK, f"packets, {capture.stem}", ours, peer_name(sensor), theirs, GOAL):
        least = table.read_time(capture.stat().st_size) + best_of(lambda: scan.fill(0))
        table.floor("reading the packets, writing the points", least)


def compare_files(capture: Path, sensor: str, scan: int, folder: Path) -> None:
    keys, peer = {**sensor_keys(sensor), "scan": scan}, peer_name(sensor)
    case = f"scan {scan} of {capture.stem}"
    ours = best_of(lambda: beamrig.read_scan(capture, lidar=keys, threads=1), 9)
    theirs = best_of(lambda: readers.read(str(capture), scan, sensor), 5)
    table.row(WORK, f"Python, {case}", ours, peer, theirs, GOAL)

    a, b, flags = folder / "a.npy", folder / "b.npy", (f"--{k}={v}" for k, v in keys.items())
    command = [table.BEAMRIG, "lidar", "convert", capture, *flags, "--threads=1", "-q", "-o", a]
    ours = table.wall_time(*command, repeats=5)
    theirs = table.wall_time(sys.executable, readers.__file__, capture, scan, b, sensor, repeats=2)
    table.agree(f"points in {case}", len(np.load(a)), len(np.load(b)), 0.02)
    check_points(case, np.load(a), np.load(b))
    table.row(WORK, f"command, {case}", ours, f"{peer} script", theirs, GOAL)


warnings.simplefilter("ignore", DeprecationWarning)
data = table.data("lidar")
sensors = {data / f"velodyne/{name}.pcap": model for name, model in VELODYNE.items()}
sensors |= {data / f"ouster/{n}.pcap": str(next(data.glob(f"ouster/{n}*.json"))) for n in OUSTER}
for path, kind in sensors.items():
    compare_packets(path, kind)
with table.scratch() as scratch:
    for path in (data / "velodyne/nebula_vlp16_dual.pcap", data / f"ouster/{OUSTER[2]}.pcap"):
        compare_files(path, sensors[path], 0, scratch)
        compare_files(lengthened(path, 31, scratch), sensors[path], 30, scratch)
