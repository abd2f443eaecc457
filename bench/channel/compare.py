"""Rays to channels: beamrig beside DeepMIMO's generator, from the files to an array in memory.

Both get one thread, and CPU time is counted. The last column is the largest relative difference of
any user, between the generator's channels and the file that `beamrig channels` writes.
"""

import contextlib
import io
import subprocess
import tempfile
import time
from pathlib import Path

import DeepMIMOv3
import numpy as np
import table
from numpy.typing import NDArray
from scipy.io import loadmat

CASES = [(16, 1, 1), (64, 1, 1), (32, 32, 1), (8, 8, 16), (64, 1, 64)]  # columns, rows, subcarriers
FFT = 512
REPEATS = 2

Channels = NDArray[np.complex64]


def official(scenario: Path, columns: int, rows: int, subcarriers: int) -> tuple[float, Channels]:
    params = DeepMIMOv3.default_params()
    params["dataset_folder"], params["scenario"] = str(scenario.parent), scenario.name
    params["user_rows"] = np.arange(int(loadmat(scenario / "params.mat")["user_grids"][-1, 1]))
    params["enable_BS2BS"] = 0
    params["bs_antenna"]["shape"] = np.array([columns, rows])
    params["ue_antenna"]["shape"] = np.array([1, 1])
    params["OFDM"]["selected_subcarriers"] = np.arange(0, FFT, FFT // subcarriers)
    times = []
    for _ in range(REPEATS):
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            start = time.process_time()
            dataset = DeepMIMOv3.generate_data(params)
            times.append(time.process_time() - start)
    return min(times), dataset[0]["user"]["channel"][:, 0]


def worst_difference(command: list[str], expected: Channels) -> float:
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/h.npy"
        subprocess.run([*command, "--keep-blocked", "-o", output], check=True, capture_output=True)
        error = np.linalg.norm(np.load(output) - expected, axis=(1, 2))
    size = np.linalg.norm(expected, axis=(1, 2))
    return float(np.max(error / np.maximum(size, 1e-30)))


def main() -> None:
    scenario = table.DATA / "deepmimo/v3/oklahoma_28ghz"
    program = table.BUILD / "bench/channel/bench_channel"
    for columns, rows, subcarriers in CASES:
        array = f"{columns}x{rows}"
        theirs, expected = official(scenario, columns, rows, subcarriers)
        ours = float(subprocess.check_output([program, scenario, array, str(subcarriers)]))
        command = [str(table.BEAMRIG), "channels", str(scenario), "--array", array]
        difference = worst_difference([*command, "--subcarriers", str(subcarriers)], expected)
        table.row("rays to channels", f"{array}, {subcarriers}", ours, "DeepMIMOv3", theirs, 20)
        table.note(f"{array}, {subcarriers}: users differ by at most {difference:.1e}")


if __name__ == "__main__":
    main()
