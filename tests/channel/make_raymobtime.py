"""Writes fixtures/raymobtime/: five made-up samples in each of Raymobtime's layouts, with beams
by its published equations and grids by its published rules."""

import zipfile
from pathlib import Path

import h5py
import numpy as np

FOLDER = Path(__file__).parent / "fixtures" / "raymobtime"
STATION, ORIGIN, CELL = np.array([746, 560, 4]), np.array([744, 429, 0]), np.array([1.15, 1.25, 1])
SHAPE = (20, 200, 10)
VALID = np.array([[1, 0, 1], [1, 1, 1]], bool)  # episodes by receivers
rng = np.random.default_rng(1)


def cell(points):
    return np.clip(np.round((points - ORIGIN) / CELL), 0, np.array(SHAPE) - 1).astype(int)


def grid(cloud, position):
    kept = cloud[(cloud[:, 2] > 0.2) & (np.linalg.norm(cloud - position, axis=1) < 100)]
    levels = np.zeros(SHAPE, np.int8)
    levels[tuple(cell(kept).T)] = 1
    levels[tuple(cell(STATION))] = -1
    levels[tuple(cell(position))] = -2
    return levels


def beams(rays):
    def steering(degrees, count):
        return (
            np.exp(-1j * np.pi * np.outer(np.cos(np.radians(degrees)), range(count))) / count**0.5
        )

    gains = 10 ** (rays[:, 0] / 20) * np.exp(1j * np.radians(rays[:, 7]))
    h = (steering(rays[:, 5] - rays[:, 8] - 90, 8).conj().T * gains) @ steering(rays[:, 3], 32)
    return abs(np.fft.fft(np.eye(8)).conj().T @ h @ np.fft.fft(np.eye(32)))


def pcd(cloud):
    header = "VERSION .7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
    header += f"WIDTH {len(cloud)}\nHEIGHT 1\nPOINTS {len(cloud)}\nDATA ascii\n"
    return header + "".join(f"{x} {y} {z}\n" for x, y, z in cloud)


for name in ("episodes", "baseline"):
    (FOLDER / name).mkdir(parents=True, exist_ok=True)
lines = ["Val,EpisodeID,SceneID,VehicleArrayID,VehicleName,x,y,z,rays,LOS"]
samples = []
for episode, valid in enumerate(VALID):
    rays = np.full((1, 3, 4, 9), np.nan, np.float32)
    grids = np.zeros((3, *SHAPE), np.int8)
    with zipfile.ZipFile(FOLDER / f"episodes/scans_run{episode:05d}.zip", "w", 8) as scans:
        for receiver in range(3):
            position = rng.uniform([748, 480, 1.5], [764, 640, 4.3]).round(2)
            los = receiver % 2
            place = ",".join(map(str, position))
            lines.append(
                f"{'IV'[int(valid[receiver])]},{episode},0,{receiver},flow{receiver + 10}.0,"
                f"{place},3,LOS={los}"
            )
            if not valid[receiver]:
                continue
            low, high = (
                [-100, 1e-7, 80, -180, 80, -180, 0, -180],
                [-90, 1e-6, 99, 180, 99, 180, 0, 180],
            )
            rays[0, receiver, :3] = np.c_[rng.uniform(low, high, (3, 8)), [93, 93, 93]]
            rays[0, receiver, 0, 6] = los
            cloud = rng.uniform([735, 400, -1], [775, 700, 12], (40, 3)).round(3)
            scans.writestr(f"flow{receiver + 10}.000000.pcd", pcd(cloud))
            grids[receiver] = grid(cloud, position)
            samples.append((position, grids[receiver], beams(rays[0, receiver, :3]), los))
    with h5py.File(FOLDER / f"episodes/street_60GHz_e{episode}.hdf5", "w") as file:
        file["allEpisodeData"] = rays
    np.savez_compressed(FOLDER / f"episodes/obstacles_e_{episode}", obstacles_matrix_array=grids)

positions, grids, gains, los = map(np.array, zip(*samples, strict=True))
flat = gains.transpose(0, 2, 1).reshape(-1, 256)
(FOLDER / "coordinates.csv").write_text("\n".join(lines) + "\n")
np.savetxt(FOLDER / "labels.csv", flat.argmax(1), "%d")
np.savez_compressed(FOLDER / "packed", POS=positions, LIDAR=grids, Y=flat, LOS=los)
np.savez(FOLDER / "baseline/coord_train", coordinates=positions[:, :2])
np.savez_compressed(FOLDER / "baseline/lidar_train", input=grids)
np.savez_compressed(FOLDER / "baseline/beams_output_train", output_classification=gains + 0j)
