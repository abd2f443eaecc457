"""From the last pilot sample to shifter codes: beamrig's loop beside NumPy and ONNX Runtime.

beamrig's figures are those of a run on the twin, with its caches as the twin leaves them. The peer
repeats the same steps on one capture, with warm caches and all tables made beforehand;
it rounds phases to codes, where beamrig searches a calibration table.
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import scipy.fft
import table
from numpy.typing import NDArray

Samples = NDArray[np.complex64]
SLOT, FFT, WINDOW, GROUP = 128, 64, 48, 4
GOALS = {"ls": 10, "hybrid": 4}


def noise(*shape: int) -> Samples:
    return (
        np.random.default_rng(1).standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]
    )


def receiver(elements: int) -> tuple[Samples, Callable[[Samples], Samples]]:
    """A capture, and the steps from it to the least-squares estimate."""
    slots = elements + elements // GROUP + 1
    references = np.arange(0, slots, GROUP + 1)
    probes = np.setdiff1d(np.arange(slots), references)
    within = np.arange(WINDOW, WINDOW + FFT, dtype=np.float32)
    starts = np.arange(slots, dtype=np.float32) * SLOT
    taps, inverse = noise(slots, FFT), noise(elements, elements)
    dc, image, offset = np.complex64(0.01j), np.complex64(0.02), np.complex64(-2j * np.pi * 5e-4)

    def estimate(capture: Samples) -> Samples:
        if np.abs(capture.view(np.float32)).max() > 100:
            raise ValueError("clipped")
        x = capture.reshape(slots, SLOT)[:, WINDOW : WINDOW + FFT] - dc
        x -= image * x.conj()
        x *= np.exp(offset * within)
        values = np.einsum("sk,sk->s", scipy.fft.fft(x, overwrite_x=True), taps)
        values *= np.exp(offset * starts)
        seen = values[references]
        turns = np.cumsum(np.angle(seen[1:] * seen[:-1].conj()))
        phases = np.interp(probes, references[1:], turns).astype(np.float32)
        return inverse @ (values[probes] * np.exp(-1j * phases))

    return noise(slots * SLOT), estimate


def codes(weights: Samples) -> NDArray[np.int64]:
    return np.rint(np.angle(weights) * (32 / np.pi)).astype(np.int64) & 63


def percentiles(step: Callable[[], object]) -> NDArray[np.float64]:
    times = np.empty(3000)
    for i in range(len(times)):
        start = time.perf_counter()
        step()
        times[i] = time.perf_counter() - start
    return np.percentile(times, [50, 99])


def compare(beamrig: str, elements: int, folder: Path) -> None:
    command = [beamrig, "run", f"--array={elements}", "--method=ls", "--method=hybrid"]
    command += ["--set=train.steps=20", "--frames=1000", "-q", "--json", "-o", str(folder)]
    ours = json.loads(subprocess.check_output(command))["methods"]
    network = str(folder / "hybrid.onnx")
    subprocess.run(
        [beamrig, "export", folder / "trained-hybrid.safetensors", "-o", network],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network, options)
    (entry,) = session.get_inputs()
    capture, estimate = receiver(elements)

    def hybrid() -> object:
        h = estimate(capture)
        x = np.concatenate([h.real, h.imag]).reshape(1, *entry.shape[1:])
        w = session.run(None, {entry.name: x})[0].reshape(2, -1)
        return codes(w[0] + 1j * w[1])

    for name, step in (("ls", lambda: codes(estimate(capture).conj())), ("hybrid", hybrid)):
        for key, peer in zip(("p50", "p99"), percentiles(step), strict=True):
            mine = ours[name]["latency"][f"{key}_s"]
            case = f"{name}, {elements} elements, {key}"
            table.row("pilot to codes", case, mine, "NumPy, ONNX Runtime", peer, GOALS[name])


for size in (16, 64, 128):
    with tempfile.TemporaryDirectory() as scratch:
        compare(str(table.BEAMRIG), size, Path(scratch))
