"""Rays to channels: beamrig beside DeepMIMO's generator, on one thread each.

From Python, which is one call of the C library, it is CPU time from the files to an array. As a
command it is a whole process by the wall clock, up to a synced file, on both sides.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
import table
from scipy.io import loadmat, savemat

import beamrig

# City, copies of its users, array, subcarriers
CASES = [
    ("oklahoma", 1, "16x1", 1),
    ("denver", 1, "64x1", 1),
    ("fortworth", 1, "32x32", 1),
    ("indianapolis", 1, "8x8", 16),
    ("oklahoma", 1, "64x1", 64),
    ("oklahoma", 10, "12x4", 2),
]
GOAL = 20
TOLERANCE = 1e-3  # of any user's channel; the generator rounds phases to single precision


def repeated(scenario: Path, copies: int, folder: Path) -> Path:
    """A scenario with the first base station's users so many times over."""
    params = {k: v for k, v in loadmat(scenario / "params.mat").items() if k[0] != "_"}
    params["user_grids"][0, 1] *= copies
    folder.mkdir()
    savemat(folder / "params.mat", params)
    (folder / "BS1_BS.mat").symlink_to(scenario / "BS1_BS.mat")
    (part,) = scenario.glob("BS1_UE_*.mat")
    users = int(part.stem.rpartition("-")[2])
    for first in range(0, copies * users, users):
        (folder / f"BS1_UE_{first}-{first + users}.mat").symlink_to(part)
    return folder


def disk_time(path: Path) -> float:
    """To write a file's bytes from memory and sync them."""
    content, start = path.read_bytes(), time.perf_counter()
    with path.with_suffix(".copy").open("wb", buffering=0) as file:
        file.write(content)
        os.fsync(file.fileno())
    return time.perf_counter() - start


def compare(scenario: Path, name: str, array: str, subcarriers: int, folder: Path) -> None:
    script, ours, theirs = Path(__file__).with_name("generator.py"), folder / "a.npy", folder / "b"
    runs = []
    while sum(whole for _, whole in runs) < 2:
        start = time.perf_counter()
        printed = table.output(sys.executable, script, scenario, array, subcarriers, theirs)
        runs.append((float(printed), time.perf_counter() - start))
    generator, process = np.min(runs, axis=0)

    keys = {"array": array, "channels": {"subcarriers": subcarriers, "keep_blocked": True}}
    call = table.median_time(lambda: beamrig.channels(scenario, threads=1, **keys))
    flags = ["--array", array, "--subcarriers", subcarriers, "--keep-blocked", "--threads=1", "-q"]
    command = table.wall_time(table.BEAMRIG, "channels", scenario, *flags, "-o", ours, repeats=5)

    expected = np.load(theirs)
    size = np.maximum(np.linalg.norm(expected, axis=(1, 2), keepdims=True), 1e-30)
    for found in (np.load(ours), beamrig.channels(scenario, **keys)):
        table.agree(name, found / size, expected / size, TOLERANCE)
    case = f"{len(expected):,} users, {array}, {subcarriers} subc."
    work = "rays to channels"
    if not table.row(work, f"Python, {case}", call, "DeepMIMOv3", generator, GOAL):
        table.floor("filling the output", table.fill_time(ours.stat().st_size))
    if not table.row(work, f"command, {case}", command, "DeepMIMOv3 script", process, GOAL):
        start_up = table.wall_time(table.BEAMRIG, "--version", repeats=5)
        table.floor("starting, and writing the output", start_up + disk_time(ours))


for city, copies, shape, count in CASES:
    with table.scratch() as scratch:
        source = repeated(table.data(f"deepmimo/v3/{city}_28ghz"), copies, scratch / city)
        compare(source, f"{city}, {shape}", shape, count, scratch)
