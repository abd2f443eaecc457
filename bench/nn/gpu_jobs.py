"""Runs whole jobs with --compute cpu and cuda, and fails unless they end alike.

    python bench/nn/gpu_jobs.py PROGRAM [FLAG...]

The flags go to each training.
"""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

STREET = ["--data", "scene:street"]
RIG = Path(__file__).resolve().parents[2] / "examples" / "street.yaml"


def beamrig(*arguments: str) -> Any:
    return json.loads(subprocess.check_output([PROGRAM, *arguments, "--json", "--quiet"]))


def compare(name: str, figure: str, tolerance: float, *arguments: str) -> bool:
    """Prints one row. In the arguments, {} stands for the back end."""
    figures, seconds = [], []
    for compute in ("cpu", "cuda"):
        start = time.perf_counter()
        result = beamrig(*(a.replace("{}", compute) for a in arguments), "--compute", compute)
        seconds.append(time.perf_counter() - start)
        if compute not in result["compute"].values():
            sys.exit(f"{name} did not run on {compute}")
        figures.append(functools.reduce(dict.__getitem__, figure.split("."), result))
    alike = bool(abs(figures[0] - figures[1]) <= tolerance)
    print(
        f"| {name} | {figure} | {figures[0]:.4f} | {figures[1]:.4f} | "
        f"{seconds[0]:.1f} | {seconds[1]:.1f} | {'alike' if alike else 'DIFFERENT'} |",
        flush=True,
    )
    return alike


def run_jobs(flags: list[str]) -> bool:
    """Two trainings part by rounding, so they get a wider tolerance than one model run twice."""
    print("| job | figure | cpu | cuda | cpu, s | cuda, s | |\n|---|---|---|---|---|---|---|")
    alike = []
    for kind in ("hybrid", "probenet"):
        train = [
            "train",
            kind,
            *STREET,
            "--users",
            "2000",
            *flags,
            "-o",
            f"{kind}-{{}}.safetensors",
        ]
        method = ["--method", f"{kind}={kind}-cuda.safetensors"]
        run = ["run", *STREET, *method, "--frames", "200", "-o", f"{kind}-run-{{}}"]
        alike += [
            compare(f"train {kind}", "held_out_share", 0.01, *train),
            compare(f"eval {kind}", f"methods.{kind}.share", 1e-3, "eval", *STREET, *method),
            compare(f"run {kind}", f"methods.{kind}.measured_rate", 0.1, *run),
        ]
    beamrig("collect", str(RIG), *STREET, "--frames", "1000", "-o", "sweeps")
    train = ["train", "lidar-cnn", "--data", "sweeps,range=0:700", *flags]
    train += ["--test", "sweeps,range=700:1000", "-o", "cnn-{}.safetensors"]
    score = [
        "eval",
        "--data",
        "sweeps,range=700:1000",
        "--method",
        "lidar-cnn=cnn-cuda.safetensors",
    ]
    alike += [
        compare("train lidar-cnn", "methods.lidar-cnn.top10", 0.05, *train),
        compare("eval lidar-cnn", "methods.lidar-cnn.top10", 0.005, *score),
    ]
    return all(alike)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    PROGRAM = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(0 if run_jobs(sys.argv[2:]) else 1)
