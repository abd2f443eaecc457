"""beamrig track --simulate --method monopulse.py:Monopulse --method kalman --episodes 10"""

from typing import Any

import numpy as np

import beamrig


class Monopulse:
    """Steers by the ratio of two probes beside the beam, and sweeps when the power falls."""

    def reset(self) -> None:
        self.at, self.usual, self.swept = np.zeros(2), 0.0, -np.inf

    def step(self, port: beamrig.Port) -> Any:
        sizes = np.array([port.tx.columns, port.rx.columns])  # a line at each end

        def beams(at: Any) -> Any:  # directions are counted in DFT beams
            turns = [np.outer(at[..., e], np.arange(n)) / n for e, n in enumerate(sizes)]
            return tuple(np.exp(-2j * np.pi * t) for t in turns)

        sides = abs(port.sound(beams(self.at + np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]) / 2)))
        self.at += 0.4 * (sides[:2] - sides[2:]) / (sides[:2] + sides[2:])
        self.usual = max(0.999 * self.usual, sides.mean())
        if port.time - self.swept > (0.05 if sides.mean() < self.usual / 2 else 0.25):
            pairs = np.indices(tuple(sizes), float).reshape(2, -1).T
            self.at, self.swept = pairs[np.argmax(abs(port.sound(beams(pairs))))], port.time
        return beams(self.at)
