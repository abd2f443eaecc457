"""What a frame costs from Python over the same four calls from C, on the twin.

Usage: overhead.py BUILD_FOLDER, with the package and its library on their paths.
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import beamrig

FRAMES = 300
REPEATS = 7


def from_c(build: Path, elements: int) -> float:
    command = [str(build / "bench/python/bench_frame"), str(elements), str(FRAMES)]
    return float(subprocess.check_output(command))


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


print("elements  C, us  Python, us  extra")
for size in (16, 64):
    times = [(from_c(Path(sys.argv[1]), size), from_python(size)) for _ in range(REPEATS)]
    c, python = np.min(times, axis=0)
    print(f"{size:8} {1e6 * c:6.0f} {1e6 * python:11.0f} {python / c - 1:6.1%}")
