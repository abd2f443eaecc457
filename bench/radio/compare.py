"""Writing and reading a recording beside copying its files, by the wall clock.

The source is in the page cache on both sides. Where beamrig syncs what it writes, so does the copy.
Like a copy, the writer also reads its frames from a recording. What `--record` adds to a run
includes the twin's work on the spare soundings.
"""

import filecmp
import itertools
import json
import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import table

CASES = [("16x1", 100), ("64x1", 1000), ("32x32", 20)]  # array, frames
GOAL, ROUNDS = 0.5, 3
PROGRAM = table.BUILD / "bench/radio/bench_recording"
RUN = ["run", "--method=ls", "--method=omp", "--profile=ideal", "-q"]


def copy(files: list[Path], folder: Path, sync: bool) -> float:
    start = time.perf_counter()
    for file in files:
        shutil.copyfile(file, folder / file.name)
        if sync:
            with (folder / file.name).open("rb") as written:
                os.fsync(written.fileno())
    return time.perf_counter() - start


def compare(array: str, frames: int, scratch: Path) -> None:
    source, to = scratch / "source", scratch / "to"
    run = [table.BEAMRIG, *RUN, f"--array={array}", f"--frames={frames}"]
    table.output(*run, "--record", "-o", source)
    files, samples = list(source.glob("iq*")), source / "iq.sigmf-data"
    iq = np.memmap(samples, np.complex64, "r")

    def write() -> float:
        seconds = float(table.output(PROGRAM, source, to).split()[0])
        for name in (samples.name, "iq-journal.jsonl", "iq-codes.npy", "iq.sigmf-meta"):
            table.agree(name, int(filecmp.cmp(source / name, to / name, shallow=False)), 1, 0)
        return seconds

    def read() -> float:
        seconds, count = map(float, table.output(PROGRAM, source).split())
        table.agree("samples read", count, len(iq), 0)
        return seconds

    def replay() -> float:
        seconds = table.wall_time(
            table.BEAMRIG, "replay", source, f"--frames={frames}", "-q", "-o", to
        )
        both = (json.loads((run / "summary.json").read_text()) for run in (to, source))
        again, recorded = ([run["frames"], run["methods"]["ls"]["measured_rate"]] for run in both)
        table.agree("the replay", again, recorded, 1e-9)
        return seconds

    def convert() -> float:
        seconds = table.wall_time(table.BEAMRIG, "iq", samples, "-q", "-o", to / "iq.npy")
        table.agree("iq.npy", np.load(to / "iq.npy", mmap_mode="r")[::97], iq[::97], 0)
        return seconds

    timers: dict[str, Callable[[], float]] = {
        "copy": lambda: copy(files, to, False),
        "copy and sync": lambda: copy(files, to, True),
        "copy of the IQ, synced": lambda: copy([samples], to, True),
        "write": write,
        "read": read,
        "run": lambda: table.wall_time(*run, "-o", to),
        "run --record": lambda: table.wall_time(*run, "--record", "-o", to),
        "replay": replay,
        "iq -o": convert,
    }
    best = dict.fromkeys(timers, np.inf)
    for _, name in itertools.product(range(ROUNDS), timers):
        to.mkdir()
        best[name] = min(best[name], timers[name]())
        shutil.rmtree(to)

    size = f"{array}, {table.quantity(sum(f.stat().st_size for f in files), 'B')}"
    for work, door, ours, peer, goal in (
        ("writing", "the writer", best["write"], "copy and sync", GOAL),
        (
            "writing",
            "what --record adds",
            best["run --record"] - best["run"],
            "copy and sync",
            GOAL,
        ),
        ("reading", "the reader", best["read"], "copy", GOAL),
        ("reading", "iq -o, to a synced file", best["iq -o"], "copy of the IQ, synced", GOAL),
        ("replaying", "with all the loop's work", best["replay"], "copy", None),
    ):
        if not table.row(f"{work} a recording", f"{door}, {size}", ours, peer, best[peer], goal):
            table.floor("moving the bytes, which is all that the peer does", best[peer])


for case in CASES:
    with table.scratch() as folder:
        compare(*case, folder)
