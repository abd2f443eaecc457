"""Parts of Raymobtime s010 as files of their own, so that a small job has a small input."""

from pathlib import Path

import numpy as np
import table


def save_parts(parts: dict[Path, slice]) -> None:
    with np.load(table.data("raymobtime/s010.npz")) as file:
        arrays = dict(file)
    for path, rows in parts.items():
        np.savez_compressed(path, **{name: array[rows] for name, array in arrays.items()})
