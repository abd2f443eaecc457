"""LIDAR decoding: beamrig beside velodyne-decoder and ouster-sdk, from packets in memory to XYZ.

One thread each, CPU time, best of 30. velodyne-decoder gets a whole capture in one call, and also
gives intensity, ring and time. ouster-sdk unpacks the range field alone and uses its float32 table;
it checks no CRC and keeps the pixels with no return, both of which beamrig does the work for.
"""

import struct
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import table
import velodyne_decoder as vd
from ouster.sdk import core

REPEATS = 30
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


def payloads(capture: Path) -> list[bytes]:
    """The LIDAR packets of a plain Ethernet capture."""
    data, at, found = capture.read_bytes(), 24, []
    while at < len(data):
        (size,) = struct.unpack_from("<I", data, at + 8)
        found.append(data[at + 16 + 42 : at + 16 + size])
        at += 16 + size
    return [packet for packet in found if len(packet) > 512]


def best_of(work: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.thread_time()
        work()
        times.append(time.thread_time() - start)
    return min(times)


def velodyne_decoder(capture: Path, model: str) -> float:
    packets = vd.PacketVector([vd.VelodynePacket(0.0, list(data)) for data in payloads(capture)])
    decoder = vd.ScanDecoder(vd.Config(model=getattr(vd.Model, model), max_range=300))
    return min(
        best_of(lambda: decoder.decode(packets, True)),
        best_of(lambda: decoder.decode(packets)),
    )


def ouster_sdk(capture: Path, metadata: Path) -> float:
    info = core.SensorInfo(metadata.read_text())
    layout = core.PacketFormat(info)
    packets = []
    for data in payloads(capture):
        packets.append(core.LidarPacket(layout))
        packets[-1].buf[:] = np.frombuffer(data, np.uint8)
        packets[-1].host_timestamp = 1
    frame = core.LidarFrame(info, [core.FieldType("RANGE", np.uint32)])
    batcher, to_xyz = core.FrameBatcher(info), core.XYZLutFloat(info, False)

    def work() -> None:
        batcher.reset()
        frames = 0
        for packet in packets:
            if batcher.batch(packet, frame):
                to_xyz(frame)
                frames += 1
        if frames != 1:
            raise RuntimeError(f"ouster-sdk made {frames} frames of {capture.name}")

    return best_of(work)


def report(peer: str, theirs: float, capture: Path, *arguments: str | Path) -> None:
    program = table.BUILD / "bench/lidar_io/bench_lidar_decode"
    ours = float(table.output(program, capture, *arguments).split()[0])
    table.row("LIDAR decoding", capture.stem, ours, peer, theirs, 2)


def main() -> None:
    for name, model in VELODYNE.items():
        capture = table.DATA / "lidar" / "velodyne" / f"{name}.pcap"
        report("velodyne-decoder", velodyne_decoder(capture, model), capture, model)
    for name in OUSTER:
        capture = table.DATA / "lidar" / "ouster" / f"{name}.pcap"
        metadata = next(capture.parent.glob(f"{name}*.json"))
        report("ouster-sdk", ouster_sdk(capture, metadata), capture, "ouster", metadata)


if __name__ == "__main__":
    main()
