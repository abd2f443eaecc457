#!/usr/bin/env python3
"""Long runs on the twin, which fail if memory or the number of open files grows.

usage: bench/hil/soak.py [FRAMES [FRAMES_THROUGH_LIBUHD]]; 0 leaves a run out.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ.get("BUILD", "build")).resolve()
BEAMRIG = str(BUILD / "beamrig")
WARM_UP = 0.25  # of a run, in which threads and their heaps come into being
MOST_GROWTH_KB = 256  # a leak of one byte a frame passes this in a million frames
SAMPLE_S = 0.1

# Short payloads keep a frame cheap. The faults make the link start afresh.
SMALL = """
array: 2
methods: ls
link: {training_symbols: 4, data_symbols: 1}
run: {curve: []}
twin:
  faults:
    - {kind: overflow, first: 2000000, bursts: 3}
    - {kind: silent, first: 3000000, bursts: 200}
    - {kind: unlocked, first: 4000000, bursts: 50}
"""

RIG = """
radio: {driver: usrp, carrier: 60.48 GHz, intermediate: 3 GHz, rehearse: true}
link: {max_tx_gain: 31.5}
tx_array: {driver: eder60, bus: ftdi, pins: [0, 1, 2]}
"""

TROUBLE = """
run: {record: true, live: true}
twin:
  lidar: {outage: [1500, 1520]}
  faults:
    - {kind: late, first: 20000, bursts: 3}
    - {kind: silent, first: 30000, bursts: 200}
"""


@dataclass
class Sample:
    allocated_kb: int
    resident_kb: int
    files: int


def look_at(pid: int) -> Sample | None:
    """What is allocated is judged. The resident part of it creeps up to a bound, as the
    recording's fixed buffers meet longer frames."""
    status = Path(f"/proc/{pid}/status").read_text()
    sizes = dict(re.findall(r"(VmData|VmRSS):\s+(\d+)", status))
    if not sizes:
        return None
    return Sample(int(sizes["VmData"]), int(sizes["VmRSS"]), len(os.listdir(f"/proc/{pid}/fd")))


def fetch_page(log: Path) -> bool:
    address = re.search(r"http://127\.0\.0\.1:\d+", log.read_text())
    if not address:
        return False
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(address[0] + "/state.json", timeout=30) as reply:
            return "frames" in json.load(reply)
    except OSError:  # the run has just ended
        return False


def soak(name: str, folder: Path, yaml: str, frames: int, *flags: str) -> bool:
    config, log, out = folder / "run.yaml", folder / "log.txt", folder / "run"
    config.write_text(yaml)
    command = [BEAMRIG, "run", str(config), "--frames", str(frames), "-o", str(out), *flags]
    samples: list[tuple[int, Sample]] = []  # with the size of frames.csv
    pages, start = 0, time.monotonic()
    with log.open("w") as errors:
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
    while child.poll() is None:
        pages += fetch_page(log)
        if (out / "frames.csv").exists() and (sample := look_at(child.pid)):
            samples.append(((out / "frames.csv").stat().st_size, sample))
        time.sleep(SAMPLE_S)
    if child.returncode:
        sys.exit(f"{name}: {log.read_text()}")
    whole = (out / "frames.csv").stat().st_size
    steady = [sample for size, sample in samples if WARM_UP * whole <= size < whole]
    if len(steady) < 10:
        sys.exit(f"{name}: too short to judge; give it more frames")
    summary = json.loads((out / "summary.json").read_text())
    growth = max(s.allocated_kb for s in steady) - steady[0].allocated_kb
    half = len(steady) // 2  # a client's connection is open for a moment
    files = min(s.files for s in steady[half:]) - min(s.files for s in steady[:half])
    flat = growth <= MOST_GROWTH_KB and files <= 0
    faults = ", ".join(f"{kind} {count}" for kind, count in summary["faults"].items() if count)
    print(f"{name}: {summary['frames']} frames in {time.monotonic() - start:.0f} s")
    print(f"  allocated memory {growth:+} kB; open files {files:+}")
    print(f"  resident memory from {steady[0].resident_kb} to {steady[-1].resident_kb} kB")
    print(f"  faults: {faults or 'none'}; pages fetched: {pages}")
    print("  flat" if flat else "  GROWS", flush=True)
    return flat and summary["frames"] == frames and (pages > 0) == ("live: true" in yaml)


def through_libuhd(folder: Path, frames: int) -> bool:
    rig, labelled, model = folder / "rig.yaml", folder / "set", folder / "fusion.safetensors"
    rig.write_text(RIG)
    for words in (
        ["collect", rig, "--data", "scene:street,steps=10,drives=0:10", "-o", labelled],
        ["train", "fusion", "--data", labelled, "--set", "train.steps=50", "-o", model],
    ):
        subprocess.run([BEAMRIG, *map(str, words), "-q"], check=True, capture_output=True)
    flags = ["--data", "scene:street,drives=10:30", "--method", "ls", f"--method=fusion={model}"]
    return soak("libuhd, LIDAR, recording and live page", folder, RIG + TROUBLE, frames, *flags)


def main() -> int:
    if "BEAMRIG_SOAK_ALONE" not in os.environ:  # libuhd's search for devices broadcasts
        alone = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        environment = os.environ | {"BEAMRIG_SOAK_ALONE": "1"}
        os.execvpe(alone[0], [*alone, sys.executable, *sys.argv], environment)
    counts = [int(float(word)) for word in sys.argv[1:3]]
    frames, rig_frames = counts + [1_000_000, 4_000][len(counts) :]
    passed = True
    if frames:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            passed &= soak("in process", Path(folder), SMALL, frames)
    if rig_frames:
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            passed &= through_libuhd(Path(folder), rig_frames)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
