"""`track --simulate` beside the same steps in NumPy.

Both sides read a channel matrix for each millisecond, find its bound, sweep all pairs of DFT beams
now and then, and score every sample. A sweep suits NumPy best, since the peer can then take many
samples at once. The command is a whole process, beside the peer's steps alone.
"""

import json
from pathlib import Path

import numpy as np
import table
from numpy.typing import NDArray

import beamrig

Channels = NDArray[np.complex64]
SNR, NOISE = 10**-0.5, 10**-0.5
PROBE_MS, LATENCY_MS, UNSCORED_MS, PART = 0.02, 1, 100, 500
CASES = [(16, 16, 4, 50), (16, 16, 40, 50), (64, 16, 8, 200)]  # tx, rx, seconds, period in ms
GOAL = 10


def walk(tx: int, rx: int, seconds: int) -> Channels:
    """Four rays that turn slowly. The median of the entries' rms is 1, as beamrig scales it."""
    rng, time = np.random.default_rng(seconds), np.arange(1000 * seconds)[:, None] / 1000
    sines = np.sin(rng.uniform(0, 6, (2, 1, 4)) + rng.uniform(-0.3, 0.3, (2, 1, 4)) * time)
    gains = 0.5 ** np.arange(4) * np.exp(2j * np.pi * rng.uniform(-200, 200, 4) * time)
    ends = (
        np.exp(1j * np.pi * s[..., None] * np.arange(n))
        for s, n in zip(sines, (rx, tx), strict=True)
    )
    channels = np.einsum("np,npr,npt->nrt", gains, *ends, optimize=True)
    scale = np.median(np.sqrt(np.mean(abs(channels) ** 2, (1, 2))))
    return np.ascontiguousarray(channels / scale, np.complex64)


def matched(heard: Channels) -> Channels:
    return heard.conj() * (np.float32(heard[0].size ** -0.5) / np.abs(heard))


def best_gains(channels: Channels) -> NDArray[np.float32]:
    """Alternates between the ends, for each sample until its gain has settled."""
    parts, gains = channels.view(np.float32), np.empty(len(channels), np.float32)
    active = np.arange(len(channels))
    tx = matched(channels[active, np.einsum("nrt,nrt->nr", parts, parts).argmax(1)])
    for _ in range(12):
        at_rx = (channels @ tx[:, :, None])[:, :, 0]
        at_tx = (matched(at_rx)[:, None] @ channels)[:, 0]
        before, gains[active] = (np.abs(x).sum(1) ** 2 / x.shape[1] for x in (at_rx, at_tx))
        grows = gains[active] > 1.001 * before
        if not grows.any():
            break
        active, channels, tx = active[grows], channels[grows], matched(at_tx[grows])
    return gains


def share_of_sweep(file: Path, period: int) -> float:
    channels, rng = np.load(file), np.random.default_rng(1)
    count, *sizes = channels.shape
    rx, tx = (np.fft.fft(np.eye(n), norm="ortho").astype(np.complex64) for n in sizes)
    values = rx @ channels[::period] @ tx.T
    noise = rng.standard_normal((*values.shape, 2), np.float32).view(np.complex64)[..., 0]
    best = (
        np.abs(values + np.float32(np.sqrt(NOISE / 2)) * noise).reshape(len(values), -1).argmax(1)
    )
    probing, time = PROBE_MS * values[0].size, np.arange(UNSCORED_MS, count)
    pairs = best[((time - probing - LATENCY_MS) // period).clip(0).astype(int)]
    scored, (rows, columns) = channels[UNSCORED_MS:], np.divmod(pairs, sizes[1])
    gains = np.abs(rx[rows][:, None] @ scored @ tx[columns][:, :, None]).ravel() ** 2
    rates = np.log2(1 + SNR * gains) * (time % period + 1 - probing).clip(0, 1)
    bounds = np.concatenate([best_gains(scored[i : i + PART]) for i in range(0, len(time), PART)])
    return float(rates.sum() / np.log2(1 + SNR * bounds).sum())


def compare(tx: int, rx: int, seconds: int, period: int, folder: Path) -> None:
    file, settings = folder / "walk.npy", folder / "track.yaml"
    np.save(file, walk(tx, rx, seconds))
    keys = {
        "data": f"{file},axes=time:rx:tx,step=1ms",
        "tx_array": {"shape": f"{tx}x1"},
        "rx_array": {"shape": f"{rx}x1"},
        "methods": ["sweep"],
        "sweep": {"period": period / 1000, "interpolate": False},
        "track": {"simulate": True},
        "threads": 1,
    }
    settings.write_text(json.dumps(keys))
    case = f"{tx} x {rx} elements, {seconds} s"
    share = beamrig.job("track", settings)["methods"]["sweep"]["share"]
    table.agree(f"the share, {case}", share, share_of_sweep(file, period), 0.01)
    theirs = table.median_time(lambda: share_of_sweep(file, period))
    call = table.median_time(lambda: beamrig.job("track", settings))
    command = table.wall_time(table.BEAMRIG, "track", settings, "-q", repeats=3)
    if not table.row("track --simulate", f"Python, {case}", call, "NumPy", theirs, GOAL):
        table.floor("reading the matrices alone", table.median_time(lambda: np.load(file)))
    table.row("track --simulate", f"command, {case}", command, "NumPy, in process", theirs)


with table.scratch() as scratch:
    for each in CASES:
        compare(*each, scratch)
