"""`track --simulate` beside the same steps in NumPy, which crowd.py and matrices.py take.

The command is a whole process, beside the peer's steps alone. Python's call adds nothing to C's.
"""

import json
from collections.abc import Callable
from pathlib import Path

import crowd
import matrices
import numpy as np
import table

import beamrig

WORK, GOAL = "track --simulate", 10
EPISODES = {10: 0.04, 100: 0.02}  # and how far shares may differ, with other rooms and searches
FILES = [(16, 16, 4, 50), (16, 16, 40, 50), (64, 16, 8, 200)]  # tx, rx, seconds, period in ms


def compare(case: str, settings: Path, peer: Callable[[], float], tolerance: float) -> bool:
    (scores,) = beamrig.job("track", settings)["methods"].values()
    table.agree(f"the share, {case}", scores["share"], peer(), tolerance)
    theirs = table.median_time(peer)
    call = table.median_time(lambda: beamrig.job("track", settings))
    command = table.wall_time(table.BEAMRIG, "track", settings, "-q", repeats=3)
    table.row(WORK, f"command, {case}", command, "NumPy, in process", theirs)
    return table.row(WORK, f"Python, {case}", call, "NumPy", theirs, GOAL)


def in_the_crowd(episodes: int, tolerance: float, settings: Path) -> None:
    keys = {
        "methods": ["neighbour"],
        "neighbour": {"search": crowd.ELEMENTS**2},
        "track": {"simulate": True, "episodes": episodes},
        "seed": 270104,
        "threads": 1,
    }
    settings.write_text(json.dumps(keys))
    case = f"neighbour in the crowd, {episodes} episodes"
    if not compare(case, settings, lambda: crowd.share_of_neighbour(episodes), tolerance):
        passes = len(crowd.IMAGES) + 3  # over a matrix: each ray, one round of the bound, the score
        products = episodes * crowd.SAMPLES * passes * 4 * crowd.ELEMENTS**2
        table.floor("its products at the BLAS's best rate", table.product_time(products))


def on_a_file(tx: int, rx: int, seconds: int, period: int, settings: Path) -> None:
    file = settings.with_name("walk.npy")
    np.save(file, matrices.walk(tx, rx, seconds))
    keys = {
        "data": f"{file},axes=time:rx:tx,step=1ms",
        "tx_array": {"shape": f"{tx}x1"},
        "rx_array": {"shape": f"{rx}x1"},
        "methods": ["sweep"],
        "sweep": {"period": period / 1000, "interpolate": False},
        "track": {"simulate": True},
        "threads": 1,
    }
    settings.write_text(json.dumps(keys))
    case = f"sweep, {tx} x {rx} matrices, {seconds} s"
    if not compare(case, settings, lambda: matrices.share_of_sweep(file, period), 0.01):
        table.floor("reading the matrices alone", table.median_time(lambda: np.load(file)))


with table.scratch() as scratch:
    for count, allowed in EPISODES.items():
        in_the_crowd(count, allowed, scratch / "track.yaml")
    for each in FILES:
        on_a_file(*each, scratch / "track.yaml")
