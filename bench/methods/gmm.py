"""The time that `gmm` takes for a probe on 120 beams, beside the same steps in NumPy.

Both sides take eight adaptive probes of measured sweeps, with a model from simulation and with one
from simulation and measurements. beamrig's time includes its port and reading the recorded power.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import table

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/python"))
from gmm_reference import Mixture

PROBES = 8
NOISE_FLOOR_DB = -92


def compare(case: str, file: Path, folder: Path, *training: str) -> None:
    model, saved = folder / f"{case}.safetensors", folder / f"{case}.npy"
    simulation = ("--codebook", file, "--set", "spacing=0.57")
    table.output(table.BEAMRIG, "train", "gmm", *simulation, *training, "-o", model, "-q")
    test = ("--data", f"{file},groups=4:5", "--probes", PROBES, "--choices-out", saved)
    result = table.output(table.BEAMRIG, "eval", *test, "--method", f"gmm={model}", "--json", "-q")
    arrays = np.load(file)
    sweeps = arrays["power_db"][arrays["group"] == 4].astype(np.float32) - NOISE_FLOOR_DB
    sweeps, choices = np.nan_to_num(sweeps, nan=-np.inf)[::20], np.load(saved)[::20]
    peer = Mixture(model)

    def decide() -> list[list[int]]:
        return [peer.decide(sweep, row[:-1]) for sweep, row in zip(sweeps, choices, strict=True)]

    table.agree("the share of equal decisions", np.mean(decide() == choices[:, 1:]), 1, 0.1)
    ours = json.loads(result)["methods"]["gmm"]["seconds_a_probe"]
    theirs = table.median_time(decide, clock=time.perf_counter) / (len(sweeps) * PROBES)
    table.row("gmm, a probe", f"120 beams, {case}", ours, "NumPy", theirs, 10)


def main() -> None:
    file = table.data("sweeps/multipath.npz")
    with table.scratch() as folder:
        compare("simulated", file, folder)
        compare("simulated and measured", file, folder, "--data", f"{file},groups=0:4")


if __name__ == "__main__":
    main()
