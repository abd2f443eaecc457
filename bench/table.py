"""What the parts of bench/run share: rows of the one table, timing, and checks of agreement.

A part is a script that calls row() for each case. Run as a script, this prints the table's head.
"""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
DATA = Path(os.environ.get("BEAMRIG_TEST_DATA", "../shared/data")).resolve()
BEAMRIG = BUILD / "beamrig"

COLUMNS = (
    ("work", "<28"),
    ("case", "<46"),
    ("beamrig", ">9"),
    ("peer", "<24"),
    ("its figure", ">10"),
    ("ratio", ">6"),
    ("goal", ">5"),
    ("verdict", "<7"),
)
PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def line(*cells: str) -> None:
    padded = (format(cell, form) for cell, (_, form) in zip(cells, COLUMNS, strict=True))
    print("|", " | ".join(padded), "|", flush=True)


def digits(value: float) -> str:
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def quantity(value: float, unit: str) -> str:
    scale, prefix = next((each for each in PREFIXES if value >= each[0]), PREFIXES[-1])
    return f"{digits(value / scale)} {prefix}{unit}"


def row(
    work: str,
    case: str,
    ours: float,
    peer: str,
    theirs: float,
    goal: float | None = None,
    unit: str = "s",
) -> bool:
    """Less is better on both sides, and the goal is the least `theirs / ours`. False on a miss."""
    ratio = theirs / ours
    aim = (f"{goal:g}", "met" if ratio >= goal else "MISSED") if goal else ("", "")
    line(work, case, quantity(ours, unit), peer, quantity(theirs, unit), digits(ratio), *aim)
    return not goal or ratio >= goal


def floor(what: str, seconds: float) -> None:
    """A row under a miss, with the time of a part that the work cannot do without."""
    line("", f"floor: {what}", quantity(seconds, "s"), "", "", "", "", "")


def note(text: str) -> None:
    """bench/run prints it under the table."""
    print(text, flush=True)


def agree(what: str, ours: ArrayLike, theirs: ArrayLike, tolerance: float) -> None:
    """Ends the part unless the largest difference, over the peer's largest value, is in bounds."""
    a, b = np.asarray(ours), np.asarray(theirs)
    if a.shape != b.shape:
        raise SystemExit(f"{what}: beamrig gives the shape {a.shape} and its peer {b.shape}")
    difference = np.abs(a - b).max() / np.abs(b).max()
    if not difference <= tolerance:
        raise SystemExit(f"{what}: the two sides differ by {difference:.2g}, over {tolerance:g}")


def data(name: str) -> Path:
    """A path in the test data. Without that folder the part ends here, with a note."""
    if not DATA.exists():
        note(f"SKIPPED: there is no {DATA}; set BEAMRIG_TEST_DATA.")
        raise SystemExit
    if not (DATA / name).exists():
        raise SystemExit(f"the data folder is there, but {DATA / name} is missing")
    return DATA / name


@contextmanager
def scratch() -> Iterator[Path]:
    """In the build folder, since /tmp may be memory and not a disk."""
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        yield Path(folder)


def median_time(
    work: Callable[[], object],
    seconds: float = 0.25,
    calls: int = 1,
    clock: Callable[[], float] = time.thread_time,
) -> float:
    """Seconds for one call, after one to warm up. `calls` are timed together."""
    work()
    samples: list[float] = []
    end = clock() + seconds
    while not samples or clock() < end:
        start = clock()
        for _ in range(calls):
            work()
        samples.append((clock() - start) / calls)
    return statistics.median(samples)


def read_time(size: int) -> float:
    """To read so many bytes once, from the nearest cache that holds them."""
    words, one = np.ones(size // 4, np.int32), np.ones(1, np.int32)
    return median_time(words.max, calls=8) - median_time(one.max, calls=8)


def fill_time(size: int) -> float:
    """To fill so many bytes of new memory."""
    return median_time(lambda: np.ones(size // 4, np.int32))


def product_time(multiply_adds: float) -> float:
    """For so many, at the rate of a large product of float32 matrices."""
    square = np.ones((768, 768), np.float32)
    return multiply_adds * median_time(lambda: square @ square) / 768**3


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def cpu_time(*command: object) -> float:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    output(*command)
    return spent() - start


def wall_time(*command: object, repeats: int = 1) -> float:
    """The least of some runs of a command."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        output(*command)
        times.append(time.perf_counter() - start)
    return min(times)


if __name__ == "__main__":
    line(*(name for name, _ in COLUMNS))
    line(*(format("", "-" + form) for _, form in COLUMNS))
