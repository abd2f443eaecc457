"""Writes fixtures/: made-up rays in WAIR-D's layout, and their channels by its published
equation."""

from pathlib import Path

import numpy as np
from PIL import Image

FOLDER = Path(__file__).parent / "fixtures"
FREQUENCIES = 28 + np.linspace(-0.025, 0.025, 4)  # GHz
COLUMNS, ROWS, PATHS, FFT = 4, 2, 5, 512
rng = np.random.default_rng(1)


def draw_link(paths):
    def angles():
        return rng.uniform([0.5, -np.pi], [2.5, np.pi], (paths, 2))

    gains = 1e-5 * (rng.normal(size=paths) + 1j * rng.normal(size=paths))
    return {"taud": rng.uniform(50, 900, paths), "dod": angles(), "doa": angles()}, gains


def channel(rays, gains):
    kept = np.argsort(rays["taud"])[:PATHS]
    zenith, azimuth = rays["dod"][kept].T
    z, y = np.divmod(np.arange(COLUMNS * ROWS), COLUMNS)
    turns = np.outer(y - y.mean(), np.sin(zenith) * np.sin(azimuth))
    turns += np.outer(z - z.mean(), np.cos(zenith))
    tones = np.exp(-2j * np.pi * np.outer(rays["taud"][kept], FREQUENCIES))
    return np.exp(1j * np.pi * turns) @ (gains[kept, None] * tones) / np.sqrt(FFT)


def write_map(name, path_counts):
    folder = FOLDER / name
    folder.mkdir(parents=True, exist_ok=True)
    links = {link: draw_link(count) for link, count in path_counts.items()}
    np.save(folder / "Path.npy", {link: links[link][0] for link in sorted(links)})
    np.save(folder / "H_28_0_G.npy", {link: links[link][1] for link in reversed(links)})
    return {link: channel(*rays) for link, rays in links.items()}


def write_csi(name, channels):
    for form in ("array", "image"):
        (FOLDER / name / form).mkdir(parents=True, exist_ok=True)
    for link, h in channels.items():
        np.save(FOLDER / name / "array" / f"{link}.npy", np.stack([h.real, h.imag]))
        pixels = np.stack([h.real, h.imag], -1) / abs(h).max() * 127.5 + 127.5
        Image.fromarray(pixels.round().astype("u1")).save(FOLDER / name / "image" / f"{link}.png")


first = write_map("scenario_1/00001", {"bs0_ue2": 3, "bs0_ue10": 9, "bs1_ue2": 1, "bs1_ue10": 0})
second = write_map("scenario_1/00007", {"bs0_ue0": 6, "bs1_ue0": 2})
dense = write_map("scenario_2/00032", {"bs0_ue00000": 7, "bs0_ue00001": 2})
np.save(FOLDER / "scenario_2/00032/Info.npy", np.array([100.0, 80, 10, 12, 20, 30, 41, 50]))
write_csi("generated/00032", dense)
for name, channels in (("1", [*first.values(), *second.values()]), ("2", [*dense.values()])):
    np.save(FOLDER / f"scenario_{name}_channels.npy", np.array(channels, "c8"))
