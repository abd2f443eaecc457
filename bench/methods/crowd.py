"""`track --simulate` as it is mostly used, in NumPy: a tracker in the room of `scene:crowd`.

The room, the channels, the bounds and the scores of an episode are each worked out for all samples
at once. Only the tracker goes from update to update, as it must. It is `neighbour`, except that it
searches by one plain sweep. The peer draws its own rooms.
"""

from itertools import pairwise

import numpy as np
from matrices import NOISE, SNR, Channels, bound_rates
from numpy.typing import NDArray

Points = NDArray[np.complex128]  # x + jy
LENGTH, HALF_WIDTH, RADIUS, PACE, BODY, WAVELENGTH = 10, 3, 1.5, 2.5, 0.4, 0.005
IMAGES = [(0, 0), (0, 1), (0, -1), (1, 0), (0, 2), (0, -2), (1, 1), (1, -1)]  # far, left
ELEMENTS, GRID, SAMPLES, UNSCORED = 16, 64, 4000, 100  # times are in ms
INTERVAL, PROBE, LATENCY, PERIOD, RETRY, TIMER = 5, 0.02, 1, 10, 171, 1707
BEAMS = np.exp(-2j * np.pi * np.outer(np.arange(GRID), np.arange(ELEMENTS)) / GRID)
BEAMS = (BEAMS / np.sqrt(ELEMENTS)).astype(np.complex64)
AROUND = np.array([[0, 0, 0, 1, -1], [0, 1, -1, 0, 0]])  # rx and tx steps of the five probes


def image(points: Points, far: int | NDArray[np.int_], left: int | NDArray[np.int_]) -> Points:
    x = np.where(far, 2 * LENGTH - points.real, points.real)
    return x + 1j * (np.where(left % 2, -points.imag, points.imag) + 2 * HALF_WIDTH * left)


def shadow(user: Points, people: Points, far: int, left: int) -> NDArray[np.float32]:
    """Two knife edges for each person beside each leg of the unfolded ray."""
    length = abs(user)
    way, side = user / length, -1 if left < 0 else 1
    walls = [(2 * k + 1) * side * HALF_WIDTH / way.imag for k in range(abs(left))]
    ends = np.sort([0 * length, *walls, *([LENGTH / way.real] if far else []), length], 0)
    factor = np.ones(SAMPLES, np.float32)
    for start, end in pairwise(ends):
        middle = way * (start + end) / 2
        cell = (middle.real > LENGTH).astype(int), np.rint(middle.imag / 6).astype(int)
        seen = image(people, *cell) * way.conj()
        before, after = np.float32(abs(seen.real)), np.float32(abs(length - seen.real))
        aside = np.float32(seen.imag) + np.float32([[[BODY / 2]], [[-BODY / 2]]])
        squares = aside**2
        extra = sum(squares / (np.sqrt(d * d + squares) + d) for d in (before, after))
        edges = np.copysign(np.arctan(np.pi / 2 * np.sqrt(np.pi / WAVELENGTH * extra)), aside)
        beside = (seen.real > start) & (seen.real < end)
        factor *= np.where(beside, 1 - (edges[0] - edges[1]) / np.pi, 1).prod(0)
    return factor


def responses(sines: NDArray[np.float64]) -> Channels:
    phases = np.float32(np.pi * sines)[..., None] * np.arange(ELEMENTS, dtype=np.float32)
    out = np.empty(phases.shape, np.complex64)
    np.cos(phases, out.real), np.sin(phases, out.imag)
    return out


def room(rng: np.random.Generator) -> Channels:
    time, draw = np.arange(SAMPLES) / 1000, rng.uniform
    left_db, right_db, far_db = draw(5, 10, 3)
    turned = draw(0, 2 * np.pi) + rng.choice([-1.2, 1.2]) / RADIUS * time
    user = draw(6, 8) + 1j * draw(-1, 1) + RADIUS * np.exp(1j * turned)
    swings = 2 * np.pi * draw(0.3, 1)
    yaw = draw(-np.pi, np.pi) + np.pi / swings * np.sin(draw(0, 2 * np.pi) + swings * time)
    walked = (draw(0, 4 * PACE, (3, 1)) + draw(0.8, 1.6, (3, 1)) * time) % (4 * PACE)
    people = draw(1, 4, (3, 1)) + 1j * (PACE - abs(walked - 2 * PACE))
    gains, departures, arrivals = [], [], []
    for far, left in IMAGES:
        seen = image(user, far, left)
        length, azimuth = abs(seen), np.angle(seen)
        loss = (left in (1, 2, -2)) * left_db + (left in (-1, 2, -2)) * right_db + far * far_db
        size = (-1) ** (far + left) * 5 / length * 10 ** (-loss / 20)
        size *= shadow(seen, people, far, left)
        gains.append(size * np.exp(-2j * np.pi * length / WAVELENGTH))
        departures.append(seen.imag / length)
        arrivals.append((-1) ** left * (np.pi - azimuth if far else azimuth) + np.pi - yaw)
    at_user = responses(np.sin(arrivals).T) * np.array(gains, np.complex64).T[..., None]
    return at_user.transpose(0, 2, 1) @ responses(np.array(departures).T)


def neighbour(channels: Channels, rng: np.random.Generator) -> float:
    """The sum of the rates over the scored samples."""
    pairs, data = np.zeros((2, SAMPLES), int), np.ones(SAMPLES)
    sweep = BEAMS[:: GRID // ELEMENTS]
    noises = rng.standard_normal((SAMPLES, 5, 2), np.float32).view(np.complex64)[..., 0]
    noises *= np.float32(np.sqrt(NOISE / 2))
    pair, amplitude, usual, probed, searched, now = (0, 0), 0.0, 0.0, -np.inf, -np.inf, 0.0
    while (start := int(now)) < SAMPLES:
        held = pair
        if amplitude and now - probed >= PERIOD:
            rx, tx = (AROUND + np.array(pair)[:, None]) % GRID
            heard = abs((BEAMS[rx] @ channels[start] * BEAMS[tx]).sum(1) + noises[start]).tolist()
            steps = (max((0, *sides), key=heard.__getitem__) for sides in ((3, 4), (1, 2)))
            pair = tuple(int(end[step]) for end, step in zip((rx, tx), steps, strict=True))
            amplitude, probed, now = heard[0], now, now + 5 * PROBE + LATENCY
            data[start] -= 5 * PROBE
        usual = max(amplitude, usual * (1 - INTERVAL / 5000))
        if now - searched >= (RETRY if amplitude < usual * 10 ** (-5 / 20) else TIMER):
            at, length = min(int(now), SAMPLES - 1), ELEMENTS**2 * PROBE
            noise = rng.standard_normal((ELEMENTS, ELEMENTS, 2)) @ [1, 1j] * np.sqrt(NOISE / 2)
            swept = abs(sweep @ channels[at] @ sweep.T + noise)
            if swept.max() > 1.1 * amplitude + 1.5 * np.sqrt(NOISE):
                best = np.unravel_index(swept.argmax(), swept.shape)
                pair, amplitude = tuple(int(i) * GRID // ELEMENTS for i in best), swept.max()
            data[at : at + round(length)] = 0
            searched, now = now, now + length + LATENCY
        changed, now = int(np.ceil(now)), (now // INTERVAL + 1) * INTERVAL
        pairs[0, start:changed], pairs[1, start:changed] = held
        pairs[0, changed : int(now)], pairs[1, changed : int(now)] = pair
    rx, tx = BEAMS[pairs[:, UNSCORED:]]
    gains = abs(rx[:, None] @ channels[UNSCORED:] @ tx[:, :, None]).ravel() ** 2
    return float(data[UNSCORED:] @ np.log2(1 + SNR * gains))


def share_of_neighbour(episodes: int) -> float:
    rng, rates, bounds = np.random.default_rng(episodes), 0.0, 0.0
    for _ in range(episodes):
        channels = room(rng)
        rates += neighbour(channels, rng)
        bounds += bound_rates(channels[UNSCORED:]).sum()
    return rates / bounds
