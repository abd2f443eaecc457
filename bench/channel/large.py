"""Time and peak memory of `beamrig channels` on a scenario the size of O1_60's first grid.

The rays are made up: 25 paths for each of 500,000 users, in DeepMIMO's v2, v3 and v4 layouts.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import savemat

PART, PARTS, PATHS = 5000, 100, 25
USERS = PART * PARTS
RANGES = {
    "phase": (-180, 180),
    "delay": (1e-7, 1e-6),
    "power": (-150, -90),
    "aoa_az": (-180, 180),
    "aoa_el": (60, 120),
    "aod_az": (-180, 180),
    "aod_el": (60, 120),
    "inter": (1, 1),
}
PARAMS = {"carrier_freq": 60e9, "transmit_power": 0.0, "user_grids": [[1.0, PARTS, PART]]}

Rays = dict[str, NDArray[np.float32]]


def write_v2(folder: Path, rays: Rays) -> None:
    savemat(folder / "big.params.mat", PARAMS)
    files = {
        "CIR": ("phase", "delay", "power"),
        "DoD": ("aod_az", "aod_el", "power"),
        "DoA": ("aoa_az", "aoa_el", "power"),
    }
    for kind, keys in files.items():
        paths = np.stack([rays[key] for key in ("inter", *keys)], -1).reshape(PART, -1)
        users = np.hstack([np.full((PART, 2), PATHS, np.float32), paths])
        vector = np.concatenate([[USERS], np.tile(users.ravel(), PARTS)])
        savemat(folder / f"big.1.{kind}.mat", {f"{kind}_array_full": vector})


def write_v3(folder: Path, rays: Rays) -> None:
    savemat(folder / "params.mat", PARAMS)
    cells = np.array([{"p": user} for user in np.stack(list(rays.values()), 1)], object)
    savemat(folder / "part.mat", {"channels": cells, "rx_locs": np.zeros((PART, 5), np.float32)})
    for first in range(0, USERS, PART):
        (folder / f"BS1_UE_{first}-{first + PART}.mat").symlink_to("part.mat")


def write_v4(folder: Path, rays: Rays) -> None:
    sets = {
        "txrx_set_0": {"name": "RX_1", "is_tx": False, "num_points": USERS},
        "txrx_set_1": {"name": "TX_1", "is_tx": True, "num_points": 1},
    }
    (folder / "params.json").write_text(json.dumps({"txrx_sets": sets}))
    for key, values in {**rays, "rx_pos": np.zeros((PART, 3), np.float32)}.items():
        np.save(folder / f"{key}_t001_tx000_r000.npy", np.tile(values, (PARTS, 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    program = parser.parse_args().build / "beamrig"
    rng = np.random.default_rng(1)
    rays = {key: rng.uniform(*ends, (PART, PATHS)).astype("f4") for key, ends in RANGES.items()}
    print("layout  subcarriers  output MB  CPU s  peak MB")
    for layout, write in (("v2", write_v2), ("v3", write_v3), ("v4", write_v4)):
        with tempfile.TemporaryDirectory() as folder:
            write(Path(folder), rays)
            for subcarriers in (1, 16):
                command = [str(program), "channels", folder, "--subcarriers", str(subcarriers)]
                timed = ["time", "-f", "%U %S %M", *command, "-q", "-o", "/dev/null"]
                report = subprocess.run(timed, check=True, capture_output=True, text=True).stderr
                user, system, peak = map(float, report.split())
                size = USERS * 64 * subcarriers * 8 / 1e6
                print(
                    f"{layout:>6}  {subcarriers:11}  {size:9.0f}  {user + system:5.1f}  "
                    f"{peak * 1024 / 1e6:7.0f}"
                )


if __name__ == "__main__":
    main()
