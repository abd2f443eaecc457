"""How closely the loop measures what it should, on the twin with real rays. Not a timing.

Usage: agreement.py BEAMRIG SOURCE
"""

import json
import subprocess
import sys
import tempfile
from typing import Any


def run(*flags: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.argv[1], "run", "--data", sys.argv[2], "-q", "--json", "-o", folder]
        return json.loads(subprocess.check_output([*command, *flags]))


def ideal() -> None:
    names = ("auto", "bayes", "probenet")
    result = run("--profile=ideal", "--frames=2000", *(f"--method={name}" for name in names))
    print(f"ideal, {result['frames']} frames, {result['faulty_frames']} with a fault")
    print("method        measured less simulated at SNR", *result["curve"]["snr_db"])
    for name, method in result["methods"].items():
        curve = method["curve"]
        gaps = zip(curve["measured_rate"], curve["simulated_rate"], strict=True)
        print(f"{name:13}", *(f"{measured - simulated:6.3f}" for measured, simulated in gaps))
    print(f"ls errs by {result['methods']['ls']['estimate_error_db']:.2f} dB at PNR 20\n")


def lab() -> None:
    result = run(
        "--profile=lab", "--frames=2000", "--method=ls", "--set=run.curve=[-10, 0, 10, 20, 30]"
    )
    ls, curve = result["methods"]["ls"], result["curve"]
    print(f"lab: ls measures {ls['share']:.1%} of the bound at SNR 0")
    for snr, bound, rate in zip(
        curve["snr_db"], curve["bound_rate"], ls["curve"]["measured_rate"], strict=True
    ):
        print(f"SNR {snr:3.0f} dB: bound {bound:5.2f}, measured", rate and f"{rate:5.2f}")
    print(f"ls errs by {ls['estimate_error_db']:.2f} dB at PNR 20")


ideal()
lab()
