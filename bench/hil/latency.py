"""From the last pilot sample to shifter codes: beamrig's loop beside NumPy and ONNX Runtime.

beamrig's figures are those of a run on the `lab` twin, with its caches as the twin leaves them. The
peer takes the same steps by the same algorithms, on one capture with warm caches. On both sides the
filters are made beforehand, and only the last burst of a sounding remains to be read. A further row
lets the peer round phases to codes, where beamrig still searches its calibration.
"""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime
import table
from numpy.typing import NDArray
from scipy.linalg import hadamard

Samples = NDArray[np.complex64]
Codes = NDArray[np.int32]
Step = Callable[[], Samples]
SLOT, FFT, WINDOW, GROUP, PILOTS, BURST_PROBES = 128, 64, 48, 4, 8, 255
DC, IMAGE, OFFSET = 0.01j, 0.02, 5e-4  # the offset in cycles a sample
STATES, SECTORS, TURNS, HIDDEN = 64, 512, 64, 320
WORK = "pilot to codes"
GOALS = {"ls": 10, "hybrid": 4}
LARGE, LARGE_GOAL = 1024, 3  # elements, at which both sides wait for memory
FRAMES = {16: 1000, 64: 1000, 128: 1000, 1024: 200}  # for each count of elements


def capture_of(values: Samples, pilots: Samples) -> Samples:
    """[slots, SLOT], with a reference around each group of probes."""
    gains = np.append(np.insert(values, np.arange(0, len(values), GROUP), 1), 1)
    x = gains[:, None] * np.tile(pilots, 2)[np.arange(len(gains)) % PILOTS]
    x *= np.exp(2j * np.pi * OFFSET * np.arange(x.size) + 1j).reshape(x.shape)
    return (x + IMAGE * x.conj() + DC).astype(np.complex64)


def reader(values: Samples) -> Step:
    """Gives `values` back from their capture."""
    pilots = np.exp(2j * np.pi * np.random.default_rng(1).random((PILOTS, FFT)))
    floats = capture_of(values, pilots).view(np.float32)
    windows, slots = floats[:, 2 * WINDOW : 2 * (WINDOW + FFT)], np.arange(len(floats))
    ramp = np.exp(2j * np.pi * OFFSET * np.arange(FFT))
    taps = (np.roll(pilots, -WINDOW, 1) * ramp).conj() / FFT
    by_part = np.stack([taps * (1 - IMAGE), 1j * taps * (1 + IMAGE)], 2).reshape(PILOTS, -1)
    filters = np.ascontiguousarray(by_part.T, np.complex64).view(np.float32)
    own = slots * PILOTS + slots % PILOTS
    bias = (taps.sum(1) * (DC - IMAGE * np.conj(DC)))[slots % PILOTS].astype(np.complex64)
    unturn = np.exp(-2j * np.pi * OFFSET * SLOT * (GROUP + 1)).astype(np.complex64)
    shares = np.arange(1, GROUP + 1, dtype=np.float32) / (GROUP + 1)
    advance = np.exp(-2j * np.pi * OFFSET * SLOT * np.arange(1, GROUP + 1)).astype(np.complex64)
    back = (-1j * shares).astype(np.complex64)

    def read() -> Samples:
        if floats.max() > 100 or floats.min() < -100:
            raise ValueError("clipped")
        outputs = (windows @ filters).view(np.complex64).take(own) - bias
        before = outputs[: -1 : GROUP + 1].conj()
        moved = outputs[GROUP + 1 :: GROUP + 1] * before * unturn
        turns = np.exp(np.arctan2(moved.imag, moved.real)[:, None] * back) * advance
        turns *= (before / np.abs(before))[:, None]
        return outputs[:-1].reshape(-1, GROUP + 1)[:, 1:] * turns

    return read


def estimators(channel: Samples) -> list[Step]:
    """Least squares by one matrix, and by the two small factors of the Walsh transform."""
    elements = len(channel)
    values = (hadamard(elements) @ channel / np.sqrt(elements)).astype(np.complex64)
    last = values[(elements - 1) // BURST_PROBES * BURST_PROBES :]
    read, groups = reader(last.copy()), last.reshape(-1, GROUP)
    last[:] = 0
    side = 1 << elements.bit_length() // 2
    sizes = (elements, side, elements // side)
    whole, left, right = ((hadamard(n) / np.sqrt(n)).astype(np.complex64) for n in sizes)

    def by_matrix() -> Samples:
        groups[:] = read()
        return whole @ values

    def by_factors() -> Samples:
        groups[:] = read()
        return (left @ values.reshape(side, -1) @ right).ravel()

    return [by_matrix, by_factors]


def rounded(weights: Samples) -> Codes:
    turns = np.arctan2(weights.imag, weights.real) * np.float32(STATES / (2 * np.pi))
    return np.rint(turns).astype(np.int32) & (STATES - 1)


def searcher(elements: int) -> Callable[[Samples], Codes]:
    """The codes with the most gain on a calibrated array."""
    rng, each = np.random.default_rng(3), np.arange(elements)
    errors = 0.03 * rng.standard_normal((elements, STATES)) + 2j * np.pi * rng.random((elements, 1))
    response = np.exp(errors + 2j * np.pi * np.arange(STATES) / STATES).astype(np.complex64)
    centres = np.exp(-2j * np.pi * (np.arange(SECTORS) + 0.5) / SECTORS).astype(np.complex64)
    projections = (response[:, None, :] * centres[:, None]).real
    best = np.tile(projections.argmax(2).astype(np.int32), 3)  # so that no index wraps
    reach = np.tile(projections.max(2).reshape(elements, TURNS, -1).transpose(0, 2, 1), 2)
    rows = np.lib.stride_tricks.sliding_window_view(reach.ravel(), TURNS)
    step, scale = SECTORS // TURNS, np.float32(SECTORS / (2 * np.pi))
    row_of = np.arange(SECTORS) % step * 2 * TURNS + np.arange(SECTORS) // step
    first_row, first_sector = each * 2 * SECTORS, each * 3 * SECTORS

    def search(weights: Samples) -> Codes:
        sectors = (np.arctan2(weights.imag, weights.real) * scale + SECTORS).astype(np.intp)
        gains = np.abs(weights) @ rows[row_of.take(sectors, mode="wrap") + first_row]
        return best.take(sectors + first_sector + int(gains.argmax()) * step)

    wanted = np.exp(2j * np.pi * rng.random(elements)).astype(np.complex64)
    gain = abs(np.vdot(wanted, response[each, search(wanted)])) / elements
    table.agree("the peer's gain", gain, 1.0, 0.05)
    return search


def percentiles(step: Callable[[], object]) -> NDArray[np.float64]:
    times = np.empty(2000)
    for i in range(len(times)):
        start = time.perf_counter()
        step()
        times[i] = time.perf_counter() - start
    return np.percentile(times, [50, 99])


def beamformers(elements: int, network: Path) -> dict[str, Step]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network, options)
    (entry,) = session.get_inputs()
    shape, name = (1, *entry.shape[1:]), entry.name
    channel = np.exp(2j * np.pi * np.random.default_rng(2).random(elements))
    estimate = min(estimators(channel), key=lambda step: percentiles(step)[0])
    table.agree("the peer's estimate", estimate(), channel, 2e-3)

    def hybrid() -> Samples:
        parts = estimate().view(np.float32).reshape(-1, 2).T.reshape(shape)
        return session.run(None, {name: parts})[0].reshape(2, -1).T.ravel().view(np.complex64)

    return {"ls": lambda: estimate().conj(), "hybrid": hybrid}


def bytes_read(method: str, elements: int) -> int:
    """The last capture, three cache lines of tables for each element, and the weights in use."""
    probes = (elements - 1) % BURST_PROBES + 1
    weights = HIDDEN * (2 * elements + HIDDEN // 2 + elements) if method == "hybrid" else 0
    size = 2 if elements > 64 else 4  # bytes of a weight
    return 8 * SLOT * (probes + probes // GROUP + 1) + 192 * elements + size * weights


def compare(elements: int, folder: Path) -> None:
    flags = [f"--array={elements}", f"--frames={FRAMES[elements]}", "--set=train.steps=20"]
    flags += ["--method=ls", "--method=hybrid", "--threads=1", "--profile=lab"]
    result = json.loads(table.output(table.BEAMRIG, "run", *flags, "-q", "--json", "-o", folder))
    network, search = folder / "hybrid.onnx", searcher(elements)
    table.output(table.BEAMRIG, "export", folder / "trained-hybrid.safetensors", "-o", network)
    for name, weights in beamformers(elements, network).items():
        ours, case = result["methods"][name]["latency"], f"{name}, {elements} elements"
        peer = "NumPy" if name == "ls" else "NumPy, ONNX Runtime"
        times = percentiles(lambda weights=weights: search(weights()))
        goal = LARGE_GOAL if elements >= LARGE else GOALS[name]
        met = [
            table.row(WORK, f"{case}, {key}", ours[f"{key}_s"], peer, theirs, goal)
            for key, theirs in zip(("p50", "p99"), times, strict=True)
        ]
        if not all(met):
            table.floor("reading its data once, warm", table.read_time(bytes_read(name, elements)))
        theirs = percentiles(lambda weights=weights: rounded(weights()))[0]
        table.row(WORK, f"{case}, p50", ours["p50_s"], "the same, but rounding", theirs)


for size in FRAMES:
    with tempfile.TemporaryDirectory() as scratch:
        compare(size, Path(scratch))
