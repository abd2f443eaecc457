"""`track --simulate` on a file of channel matrices, with a periodic sweep, in NumPy.

It reads a matrix for each millisecond, finds its bound, sweeps all pairs of DFT beams now and then,
and scores every sample. That suits NumPy best, since nothing depends on an earlier step.
"""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Channels = NDArray[np.complex64]
SNR, NOISE = 10**-0.5, 10**-0.5
PROBE_MS, LATENCY_MS, UNSCORED_MS, PART = 0.02, 1, 100, 500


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


def bound_rates(channels: Channels) -> NDArray[np.float32]:
    parts = [best_gains(channels[i : i + PART]) for i in range(0, len(channels), PART)]
    return np.log2(1 + SNR * np.concatenate(parts))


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
    return float(rates.sum() / bound_rates(scored).sum())
