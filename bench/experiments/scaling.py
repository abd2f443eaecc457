"""Whether time and memory grow no faster than the job, and whether jobs use the cores.

A large job stands beside a small one times their ratio of work, on one thread. What the program
needs to print its version is taken off both. A full sounding is elements x elements weights, so
four times the elements are sixteen times the work. Then all cores stand beside one, and must give
the same result.
"""

import filecmp
import os
import time
from pathlib import Path

import numpy as np
import s010
import table
from numpy.typing import NDArray

IDEAL = "--profile ideal --method ls --method omp --method sweep --method hierarchical"
STREET = "--data scene:street,users="

# What grows, its two sizes, their ratio of work, and the command. Some read what others wrote.
GROWTH = [
    ("frames", 100, 1000, 10, "run --frames {0} --record -o run{0} " + IDEAL),
    ("frames", 100, 1000, 10, "replay run{0} --frames {0} -o replay{0}"),
    ("frames", 100, 1000, 10, "compare run{0} replay{0} -o compare{0}"),
    ("frames", 100, 1000, 10, "report run{0}"),
    ("elements", 256, 1024, 16, "run --array {0} --frames 20 -o wide{0} " + IDEAL),
    ("elements", 256, 1024, 16, "calibrate --array {0} -o array{0}.json"),
    ("users", 2000, 20000, 10, "channels scene:street,users={0} --subcarriers 16 -o h{0}.npy"),
    ("users", 2000, 20000, 10, "eval " + STREET + "{0}"),
    ("elements", 256, 1024, 16, "eval --array {0} " + STREET + "200"),
    ("users", 2000, 20000, 10, "train hybrid --epochs 5 -o users{0} " + STREET + "{0}"),
    ("elements", 256, 1024, 16, "train hybrid --array {0} --steps 50 -o a{0} " + STREET + "500"),
    ("elements", 256, 1024, 16, "train probenet --array {0} --steps 9 -o b{0} " + STREET + "500"),
    ("samples", 200, 2000, 10, "train lidar-cnn --epochs 10 -o cnn{0} --data s{0}.npz"),
    ("scans", 40, 400, 10, "lidar convert long.pcap --scan {0} -o scan{0}.npy"),
]
LAST_CHANNELS = "runs/visit007-point000/channels.npy"  # the tables hold the host's times too
# The command, and the file to compare if it writes a folder.
THREADS = [
    ("train hybrid --steps 1000 -o {} " + STREET + "2000", ""),
    ("train probenet --steps 100 -o {} " + STREET + "2000", ""),
    ("train lidar-cnn --epochs 10 -o {} --data s2000.npz", ""),
    ("train fusion --epochs 30 -o {} --data s2000.npz", ""),
    ("study rate-pnr --seeds 2 --steps 20 -o {} " + STREET + "1000", "trials.npy"),
    ("campaign --frames 200 --method ls --set campaign.repeats=8 -o {}", LAST_CHANNELS),
    ("eval --array 256 --method omp --weights-out {} " + STREET + "20000", ""),
]
NOISE = 0.9  # a job that grows exactly in proportion may be timed this much too slow
SPEED_UP = 1.5
LEAST = np.array([1e-2, 1e6])  # s and bytes: smaller differences from the idle program are noise


def usage(command: str, threads: int = 1) -> NDArray[np.float64]:
    """Seconds and peak bytes. GNU time starts it: a child of Python counts Python's memory too."""
    words = [*command.split(), "-q", f"--threads={threads}"]
    start = time.perf_counter()
    table.output("time", "-f", "%M", "-o", "peak", table.BEAMRIG, *words)
    return np.array([time.perf_counter() - start, 1024 * int(Path("peak").read_text())])


def name_of(command: str) -> str:
    words = command.split()
    return " ".join(words[: 2 if words[0] in ("train", "lidar", "study") else 1])


def compare_sizes() -> None:
    idle = np.min([usage("--version") for _ in range(5)], axis=0)
    for what, small, large, factor, command in GROWTH:
        few, many = (np.maximum(usage(command.format(n)) - idle, LEAST) for n in (small, large))
        case, peer = f"{name_of(command)}, {large:,} {what}", f"{factor} x {small:,} {what}"
        table.row("growth of time", case, many[0], peer, factor * few[0], NOISE)
        table.row("growth of memory", case, many[1], peer, factor * few[1], NOISE, "B")


def compare_threads(cores: int) -> None:
    for number, (command, file) in enumerate(THREADS):
        outputs = {threads: Path(f"threads{number}-{threads}") for threads in (1, cores)}
        one, every = (usage(command.format(path), n)[0] for n, path in outputs.items())
        case = f"{name_of(command)}, {cores} threads"
        if not filecmp.cmp(outputs[1] / file, outputs[cores] / file, shallow=False):
            raise SystemExit(f"{case}: the result differs from that of one thread")
        if not table.row("threads", case, every, "1 thread", one, SPEED_UP):
            table.floor("an even share of one thread's time", one / cores)


capture = table.data("lidar/velodyne/nebula_vlp16_dual.pcap").read_bytes()
with table.scratch() as folder:
    os.chdir(folder)
    s010.save_parts({Path(f"s{count}.npz"): slice(count) for count in (200, 2000)})
    Path("long.pcap").write_bytes(capture + capture[24:] * 200)
    compare_sizes()
    if (available := len(os.sched_getaffinity(0))) > 1:
        compare_threads(available)
