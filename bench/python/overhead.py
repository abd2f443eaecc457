"""What a frame costs from Python over the same four calls from C, on the twin."""

import time

import numpy as np
import table

import beamrig

FRAMES = 300
REPEATS = 5
GOAL = 0.91  # under 10% more


def from_c(elements: int) -> float:
    return float(table.output(table.BUILD / "bench/python/bench_frame", elements, FRAMES))


def from_python(elements: int) -> float:
    probes = np.fft.fft(np.eye(elements)).astype(np.complex64)
    with beamrig.Rig(array=elements) as rig:
        start = time.perf_counter()
        for _ in range(FRAMES):
            rig.next()
            rig.sound(probes)
            rig.set_weights(probes[0])
            rig.measure()
        return (time.perf_counter() - start) / FRAMES


for size in (16, 64):
    times = [(from_c(size), from_python(size)) for _ in range(REPEATS)]
    c, python = np.min(times, axis=0)
    table.row("a frame from Python", f"{size} elements", python, "the same from C", c, GOAL)
