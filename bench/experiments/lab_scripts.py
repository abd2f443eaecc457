"""Inputs for features.py, and the scripts that a lab would write for them in NumPy and SciPy.

Each function writes an input of some size into the working folder. It returns the job's settings,
and the script. A script that saves a file also syncs it, as beamrig does.
"""

import os
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import onnxruntime
import torch
from numpy.typing import NDArray
from scipy import io
from scipy.io import wavfile

Keys = dict[str, Any]
Case = tuple[Keys, Callable[[], Any]]
BEAMS, PROBES = 64, 8


def saved(array: NDArray[Any]) -> NDArray[Any]:
    with open("theirs.npy", "wb") as file:
        np.save(file, array)
        file.flush()
        os.fsync(file.fileno())
    return array


def sweeps(count: int, seed: int = 0) -> NDArray[np.float32]:
    """Two paths through the fan of a line of 16 elements, in dB."""
    rng, elements = np.random.default_rng([count, seed]), np.arange(16)
    gains = rng.standard_normal((count, 2, 2)) @ [1, 1j] * [1, 0.3]
    rays = np.exp(1j * np.pi * rng.uniform(-0.8, 0.8, (count, 2, 1)) * elements)
    fan = np.exp(-1j * np.pi * np.outer(elements, np.linspace(-0.8, 0.8, BEAMS)))
    heard = np.einsum("np,npe->ne", gains, rays) @ fan + 0.2 * rng.standard_normal((count, BEAMS))
    return np.float32(np.round(20 * np.log10(abs(heard) + 0.1) - 70, 1))


def scored(powers: NDArray[np.float32]) -> NDArray[np.float32]:
    """Reads every beam, and ranks and scores as `eval` does. Returns the powers, for a check."""
    ranked = np.take_along_axis(powers, np.argsort(-powers, 1)[:, :5], 1)
    best = powers.max(1)
    losses = best - ranked[:, 0]
    np.percentile(losses, 90), [(ranked[:, :k].max(1) == best).mean() for k in (1, 3, 5)]
    return powers


def sweeps_in_npz(count: int) -> Case:
    np.savez_compressed("in.npz", power_db=sweeps(count))
    keys = {"data": "in.npz", "methods": ["sweep"], "probes": BEAMS}
    return keys, lambda: scored(np.load("in.npz")["power_db"])


def sweeps_in_csv(count: int) -> Case:
    np.savetxt("in.csv", sweeps(count), "%.1f", ",")
    keys = {"data": "in.csv", "methods": ["sweep"], "probes": BEAMS}
    return keys, lambda: scored(np.loadtxt("in.csv", np.float32, delimiter=","))


def channels(users: int) -> NDArray[np.complex128]:
    return np.random.default_rng(users).standard_normal((users, 64, 4, 2)) @ [1, 1j]


def checked(array: NDArray[Any]) -> NDArray[np.complex64]:
    array = np.ascontiguousarray(array, np.complex64)
    if not np.isfinite(array).all():
        raise ValueError("not finite")
    return saved(array)


def matlab_struct(users: int) -> Case:
    io.savemat("in.mat", {"data": {"H": channels(users)}}, do_compression=True)
    keys = {"channels": {"source": "in.mat,var=data.H", "subcarriers": 4}}
    return keys, lambda: checked(io.loadmat("in.mat")["data"]["H"][0, 0])


def hdf5_group(users: int) -> Case:
    with h5py.File("in.h5", "w") as file:
        file["site/H"] = channels(users)

    def script() -> NDArray[np.complex64]:
        with h5py.File("in.h5") as file:
            return checked(file["site/H"][()])

    return {"channels": {"source": "in.h5,var=site/H", "subcarriers": 4}}, script


def wav_capture(samples: int) -> Case:
    counts = np.random.default_rng(samples).integers(-9000, 9000, (samples, 2), np.int16)
    wavfile.write("in.wav", 2_000_000, counts)

    def script() -> NDArray[np.complex64]:
        parts = np.multiply(wavfile.read("in.wav")[1], 2**-15, dtype=np.float32).ravel()
        parts.view(np.complex64).mean(), parts @ parts, parts.max(), parts.min()
        return saved(parts.view(np.complex64))

    return {"input": "in.wav"}, script


def onnx_model(rows: int) -> Case:
    """A network that beamrig has no code of its own for."""
    nn = torch.nn
    layers = [nn.Linear(128, 256), nn.LayerNorm(256), nn.GELU(), nn.Linear(256, 256), nn.SiLU()]
    network, axes = nn.Sequential(*layers, nn.Linear(256, 128)), {"x": {0: "rows"}}
    example = (torch.ones(1, 128),)
    torch.onnx.export(
        network, example, "in.onnx", input_names=["x"], dynamic_axes=axes, dynamo=False
    )
    np.save("in.npy", np.random.default_rng(rows).standard_normal((rows, 128), np.float32))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def script() -> NDArray[np.float32]:
        session = onnxruntime.InferenceSession("in.onnx", options)
        return saved(session.run(None, {"x": np.load("in.npy")})[0])

    return {"infer": {"model": "in.onnx"}, "input": "in.npy", "compute": "cpu"}, script
