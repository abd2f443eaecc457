"""The analysis of a frame of `sound`, beside the same steps in NumPy and SciPy.

Both sides go from each beam's spectrum to the delay spread, the impulse responses and the fitted
taps. The peer takes all beams at once, and its tables are made beforehand. Each time is the best of
many. The transforms and the triangular solves are library calls on both sides, and set the floor.
"""

import timeit
from pathlib import Path

import numpy as np
import table
from numpy.typing import NDArray
from scipy import fft, linalg

Spectra = NDArray[np.complex64]
FFT, TAPS, HALF, ORIGIN = 256, 128, 104, -16.25
BINS = np.r_[-HALF:0, 1 : HALF + 1]
ANGLES = np.pi * np.arange(-HALF, HALF + 1) / (HALF + 1)
BLACKMAN = 0.42 + 0.5 * np.cos(ANGLES) + 0.08 * np.cos(2 * ANGLES)
SLOPES = (0.5 * np.sin(ANGLES) + 0.16 * np.sin(2 * ANGLES)) * np.pi / (HALF + 1)
WINDOW = (BLACKMAN / BLACKMAN.sum()).astype(np.float32)
WINDOW_VARIANCE = (SLOPES**2).sum() / (BLACKMAN**2).sum() * (FFT / (2 * np.pi)) ** 2
TURNED = np.exp(2j * np.pi * BINS * ORIGIN / FFT).astype(np.complex64)
WINDOWED = TURNED * WINDOW[BINS + HALF]
LAGS = np.abs(np.subtract.outer(np.arange(TAPS), np.arange(TAPS)))
OVERLAP = np.cos(2 * np.pi * np.outer(np.arange(TAPS), BINS) / FFT).sum(1)[LAGS]
DECAY = 0.4**LAGS


def transform(spectra: Spectra, factors: Spectra) -> tuple[Spectra, Spectra]:
    bins = np.zeros((len(spectra), FFT), np.complex64)
    np.multiply(spectra[:, :HALF], factors[:HALF], bins[:, -HALF:])
    np.multiply(spectra[:, HALF:], factors[HALF:], bins[:, 1 : HALF + 1])
    return bins, fft.ifft(bins, norm="forward")


def responses(spectra: Spectra) -> Spectra:
    bins, taps = transform(spectra, WINDOWED)
    one = np.exp(2j * np.pi / FFT * np.abs(taps).argmax(1))
    near = (bins[:, 1] * one + bins[:, -1] / one) / WINDOW[HALF + 1]
    far = (bins[:, 2] * one**2 + bins[:, -2] / one**2) / WINDOW[HALF + 2]
    taps += (WINDOW[HALF] * (4 * near - far) / 6).astype(np.complex64)[:, None]
    return taps


def profile_of(spectra: Spectra) -> tuple[NDArray[np.float32], float, float]:
    """The mean power of each tap, its floor, and the threshold of a path."""
    parts = responses(spectra).view(np.float32)
    profile = np.einsum("ij,ij->j", parts, parts).reshape(-1, 2).sum(1) / len(spectra)
    quiet = profile[profile <= 10 * np.median(profile)]
    return profile, quiet.mean(), max(quiet.mean() + 8 * quiet.std(), 1e-4 * profile.max())


def delay_spread(spectra: Spectra) -> float:
    profile, floor, threshold = profile_of(spectra)
    (taps,) = np.nonzero(profile > threshold)
    shares = (profile[taps] - floor) / (profile[taps] - floor).sum()
    return float(np.sqrt(shares @ (taps - shares @ taps) ** 2 - WINDOW_VARIANCE))


def fitted(spectra: Spectra) -> Spectra:
    profile, floor, _ = profile_of(spectra)
    priors = np.maximum((DECAY * (profile[:TAPS] - 2 * floor)).max(1), floor / 100)
    gram = OVERLAP + np.diag(floor / (WINDOW**2).sum() / priors)
    parts = np.ascontiguousarray(transform(spectra, TURNED)[1][:, :TAPS].T).view(np.float32)
    factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
    solved = linalg.cho_solve(factor, parts, check_finite=False)
    taps = np.ascontiguousarray(solved, np.float32).view(np.complex64).T
    return fft.fftshift(fft.fft(taps), 1)


def room(beams: int) -> Spectra:
    """Five paths, 50 dB over the noise."""
    rng = np.random.default_rng(beams)
    gains = rng.standard_normal((beams, 5, 2)) @ [1, 1j] * 0.5 ** np.arange(5)
    paths = np.exp(-2j * np.pi * np.outer(np.sort(rng.uniform(0, 60, 5)), BINS) / FFT)
    noise = rng.standard_normal((beams, len(BINS), 2)) @ [1, 1j]
    return np.asarray(gains @ paths + 0.04 * noise, np.complex64)


def compare(beams: int, folder: Path) -> None:
    spectra, program = room(beams), table.BUILD / "bench/dsp/bench_impulse"
    np.save(folder / "in.npy", spectra)
    printed = table.output(program, folder / "in.npy", ORIGIN, folder / "out.npy")
    ours, spread = map(float, printed.split())

    def analyse() -> tuple[float, Spectra, Spectra]:
        return delay_spread(spectra), responses(spectra)[:, :TAPS], fitted(spectra)

    for own, expected in zip((spread, *np.load(folder / "out.npy")), analyse(), strict=True):
        table.agree(f"sounding, {beams} beams", own, expected, 2e-3)
    theirs = min(timeit.repeat(analyse, number=1, repeat=30))
    if not table.row("sound, a frame's analysis", f"{beams} beams", ours, "NumPy", theirs, 10):
        factor, parts = linalg.cho_factor(OVERLAP + np.eye(TAPS)), np.ones((2 * beams, TAPS)).T
        floor = table.median_time(lambda: linalg.cho_solve(factor, parts, check_finite=False))
        table.floor("the triangular solves alone", floor)


with table.scratch() as scratch:
    for count in (16, 64, 640):
        compare(count, scratch)
