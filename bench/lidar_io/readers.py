"""The peers of `beamrig lidar convert`. Each imports only its own library.

Usage: readers.py CAPTURE SCAN OUTPUT.npy MODEL_OR_METADATA
"""

import itertools
import os
import sys

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]


def read_velodyne(capture: str, scan: int, model: str) -> Points:
    import velodyne_decoder as vd

    config = vd.Config(model=getattr(vd.Model, model), min_range=0, max_range=300, cut_angle=0)
    scans = vd.read_pcap(capture, config)  # the first is a part of a turn
    return np.asarray(next(itertools.islice(scans, scan + 1, None)).points[:, :3])


def read_ouster(capture: str, scan: int, metadata: str) -> Points:
    from ouster.sdk import core, pcap

    source = pcap.PcapFrameSetSource(capture, meta=[metadata], field_names=["RANGE"])
    (frame,) = next(itertools.islice(source, scan, None))
    points = core.XYZLutFloat(source.sensor_info[0], False)(frame)
    source.close()
    return np.compress(frame.field("RANGE").ravel() != 0, points.reshape(-1, 3), axis=0)


def read(capture: str, scan: int, sensor: str) -> Points:
    return (read_ouster if sensor.endswith(".json") else read_velodyne)(capture, scan, sensor)


if __name__ == "__main__":
    with open(sys.argv[3], "wb") as file:
        np.save(file, read(sys.argv[1], int(sys.argv[2]), sys.argv[4]))
        file.flush()
        os.fsync(file.fileno())
