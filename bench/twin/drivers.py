#!/usr/bin/env python3
"""Each array driver through libuhd, beside the in-process twin with the same array.

Usage: unshare -rn bench/twin/drivers.py BEAMRIG [FRAMES]

The namespace keeps UHD's search for devices off the network. Exits with 1 if a measured rate
differs by more than 0.2 bit/s/Hz.
"""

import fcntl
import json
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

LIMIT = 0.2  # bit/s/Hz
CARRIER = 60.48e9
Settings = dict[str, Any]


class Rig(NamedTuple):
    shape: str
    methods: list[str]
    driver: Settings  # the real driver's keys
    generic: Settings  # the generic array with that chip's shifters, memory and steps


ALL = ["sweep", "ls", "omp"]
EDER = {"vector_modulator": True, "bits": 6, "rows": 64, "max_steps": 41}
RIGS = [
    Rig("16x1", ALL, {"driver": "eder60", "bus": "ftdi", "pins": [0, 1]}, EDER),
    Rig("16x2", ALL, {"driver": "eder28", "bus": "usrp", "pins": [0, 1]}, EDER),
    Rig(
        "8x1",
        ALL,
        {"driver": "adar1000", "bus": "ftdi", "pins": [0]},
        {"bits": 7, "rows": 121, "max_steps": 2},
    ),
    Rig(
        "8x1",
        ["sweep"],
        {"driver": "adar1000-iio", "bus": "ip:127.0.0.1"},
        {"bits": 7, "max_steps": 0},
    ),
    Rig("4x4", ["sweep"], {"driver": "bbox"}, {"index_only": True, "rows": 64, "max_steps": 0}),
    Rig("16x1", ["sweep"], {"driver": "gpio"}, {"index_only": True, "rows": 64, "max_steps": 80}),
    Rig("16x1", ALL, {"driver": "line", "bus": "tcp:127.0.0.1:1", "pins": [0]}, {"max_steps": 81}),
    Rig(
        "8x4",
        ["sweep"],
        {"driver": "ris", "bus": "tcp:127.0.0.1:1"},
        {"bits": 1, "mute": False, "max_steps": 0},
    ),
]


def raise_loopback() -> None:
    set_flags, up = 0x8914, 0x41
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sh22x", b"lo", up))


def rates(beamrig: str, frames: str, settings: Settings) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rig.yaml")
        file.write_text(json.dumps(settings))
        command = [beamrig, "run", str(file), "-o", f"{folder}/run", "--frames", frames, "--json"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(run.stderr)
    return {name: m["measured_rate"] for name, m in json.loads(run.stdout)["methods"].items()}


def both_ways(rig: Rig) -> tuple[Settings, Settings]:
    # Power alone cannot calibrate 1-bit elements, so the surface has no element errors.
    errors = {"element_phase": 0} if rig.driver["driver"] == "ris" else {}
    common = {"methods": rig.methods, "calibrate": {"first": not errors}}
    in_process = {
        "tx_array": {"shape": rig.shape},
        "twin": {"model": "x310", "carrier": CARRIER, "array": rig.generic | errors},
    }
    through_libuhd = {
        "radio": {"driver": "usrp", "rehearse": True, "carrier": CARRIER, "intermediate": 3e9},
        "link": {"max_tx_gain": 31.5},
        "tx_array": {"shape": rig.shape} | rig.driver,
        "twin": {"model": "x310", "array": errors},
    }
    return common | in_process, common | through_libuhd


def main() -> int:
    if len(sys.argv) < 2 or [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit(__doc__)
    raise_loopback()
    frames = sys.argv[2] if len(sys.argv) > 2 else "100"
    worst = 0.0
    print(f"{'driver':14}{'shape':7}{'method':8}{'in process':>11}{'libuhd':>8}{'difference':>12}")
    for rig in RIGS:
        direct, driven = (rates(sys.argv[1], frames, settings) for settings in both_ways(rig))
        for method in rig.methods:
            difference = driven[method] - direct[method]
            worst = max(worst, abs(difference))
            print(
                f"{rig.driver['driver']:14}{rig.shape:7}{method:8}"
                f"{direct[method]:11.3f}{driven[method]:8.3f}{difference:+12.3f}"
            )
    return int(worst > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
