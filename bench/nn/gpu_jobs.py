"""Runs whole jobs with --compute cpu and cuda, and fails unless they end alike.

    python bench/nn/gpu_jobs.py PROGRAM [--small]

With --small they are short enough for the stand-in of tests/cuda.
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


def run_jobs(small: bool) -> bool:
    """Two trainings part by rounding, so they get a wider tolerance than one model run twice."""
    street = ["--data", "scene:street,users=100" if small else "scene:street"]
    brief = ["--steps", "2", "--set", "train.batch=4"] if small else []
    users, frames, samples, split = ("50", "5", 20, 10) if small else ("2000", "200", 3000, 2000)
    print("| job | figure | cpu | cuda | cpu, s | cuda, s | |\n|---|---|---|---|---|---|---|")
    alike = []
    for kind in ("hybrid", "probenet"):
        train = ["train", kind, *street, "--users", users, *brief, "-o", f"{kind}-{{}}.safetensors"]
        method = ["--method", f"{kind}={kind}-cuda.safetensors"]
        run = ["run", *street, *method, "--frames", frames, "-o", f"{kind}-run-{{}}"]
        alike += [
            compare(f"train {kind}", "held_out_share", 0.01, *train),
            compare(f"eval {kind}", f"methods.{kind}.share", 1e-3, "eval", *street, *method),
            compare(f"run {kind}", f"methods.{kind}.measured_rate", 0.1, *run),
        ]
    beamrig("collect", str(RIG), *street, "--frames", str(samples), "-o", "sweeps")
    first, rest = f"sweeps,range=0:{split}", f"sweeps,range={split}:{samples}"
    train = ["train", "lidar-cnn", "--data", first, "--test", rest, *brief]
    score = ["eval", "--data", rest, "--method", "lidar-cnn=cnn-cuda.safetensors"]
    top10 = "methods.lidar-cnn.top10"
    alike += [
        compare("train lidar-cnn", top10, 0.05, *train, "-o", "cnn-{}.safetensors"),
        compare("eval lidar-cnn", top10, 0.005, *score),
    ]
    return all(alike)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    PROGRAM = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(0 if run_jobs("--small" in sys.argv) else 1)
