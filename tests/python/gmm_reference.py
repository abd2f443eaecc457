"""The steps of methods/gmm/posterior.c and decision.c in plain NumPy, for a model with no history.

The tests hold the C code to it, and bench/methods/gmm.py times the two side by side.
"""

import json
from pathlib import Path

import numpy as np

F = np.float32
SCALE_PRIOR = 4
CONFIRMING = {1: 0.7, 2: 0.5, 3: 0.25}  # by the probes that are left; else 0.06


def read_model(path):
    content = Path(path).read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    card = json.loads(header.pop("__metadata__")["card"])
    tensors = {
        name: np.frombuffer(
            content[end + about["data_offsets"][0] : end + about["data_offsets"][1]],
            {"F32": F, "U8": bool}[about["dtype"]],
        ).reshape(about["shape"])
        for name, about in header.items()
        if about["dtype"] in ("F32", "U8")
    }
    return tensors, F(card["details"]["floor_db"])


def student_cdf(t):
    x = t / np.sqrt(4 + t * t)
    return 0.5 + 0.75 * x * (1 - x * x / 3)


class Mixture:
    def __init__(self, path):
        tensors, self.floor = read_model(path)
        self.barred = np.where(tensors["candidate"], F(0), F(-1e6))
        order = np.argsort((tensors["mean"] + self.barred).argmax(1), kind="stable")
        self.mean, self.noise = tensors["mean"][order], tensors["noise"][order]
        self.prior = tensors["share"][order]
        level = np.repeat(tensors["level"][order, None, None], len(self.barred), 2)
        self.factors = np.concatenate([tensors["factors"][order], level], 1)  # [K, latents, beams]
        self.by_beam = np.ascontiguousarray(self.factors.transpose(2, 1, 0))

    def reset(self):
        self.weight, self.misfit = self.prior.copy(), np.zeros_like(self.prior)
        self.updates = []
        self.readings = np.full_like(self.barred, np.nan)

    def observe(self, beam, reading):
        factors, mean = self.by_beam[beam], self.mean[:, beam]
        for direction, shrink, shift in self.updates:
            along = np.einsum("rk,rk->k", direction, factors)
            mean = mean + along * shift
            factors = factors - along * shrink * direction
        known = np.einsum("rk,rk->k", factors, factors)
        variance = known + self.noise[:, beam]
        spread = np.sqrt(variance * (SCALE_PRIOR + self.misfit) / (SCALE_PRIOR + len(self.updates)))
        t = (max(reading, self.floor) - mean) / spread
        if reading < self.floor:
            density = student_cdf(t)
            likelihood, learned = density + 0.02, 1 - 0.9 * density
            t = 0.5 * (t - np.sqrt(t * t + 2.5))
        else:
            tail = 1 / (1 + 0.2 * t * t)
            density = 0.38 * tail * tail * tail / spread
            likelihood, learned = density + 2e-4, 1
        trust, error = density / likelihood, t * spread
        gain, shift = trust / variance * learned, trust / variance * error
        self.updates.append((factors, gain / (1 + np.sqrt(np.maximum(1 - gain * known, 0))), shift))
        self.misfit += shift * error + 1 - trust
        self.weight *= likelihood
        self.weight /= self.weight.sum()
        self.readings[beam] = reading

    def hypotheses(self, most):
        """Weights [H], and means and variances [H, beams], of components that stand for all."""
        picked = np.unique(np.searchsorted(self.weight.cumsum(), (np.arange(most) + 0.5) / most))
        weights = np.maximum(self.weight[picked], 1 / most)
        factors, mean = self.factors[picked], self.mean[picked]
        for directions, shrink, shift in self.updates:
            direction = directions[:, picked].T
            along = (direction[:, None] @ factors)[:, 0]
            mean += along * shift[picked, None]
            factors -= direction[:, :, None] * (along * shrink[picked, None])[:, None]
        scale = (SCALE_PRIOR + self.misfit[picked, None]) / (SCALE_PRIOR + len(self.updates))
        variance = scale * (self.noise[picked] + np.einsum("hrb,hrb->hb", factors, factors))
        probed = ~np.isnan(self.readings)
        mean[:, probed], variance[:, probed] = self.readings[probed], 1e-4
        return weights / weights.sum(), np.maximum(mean, self.floor - 1), variance

    def chances(self, mean, variance, margin):
        """Of each beam being within the margin of its strongest rival, and its gap to the peak."""
        power, rows = mean + self.barred, np.arange(len(mean))
        best = power.argmax(1)
        gap = power - power[rows, best, None]
        peak_variance = variance[rows, best]
        chance = student_cdf((gap + margin) / np.sqrt(variance + peak_variance[:, None]))
        power[rows, best] = -1e6
        second = power.argmax(1)
        lead = margin - gap[rows, second]
        chance[rows, best] = student_cdf(lead / np.sqrt(peak_variance + variance[rows, second]))
        return chance, gap, best

    def next_probe(self, left):
        weights, mean, variance = self.hypotheses(36)
        chance, gap, best = self.chances(mean, variance, 0.5)
        i, j = np.tril_indices(len(best), -1)
        loss = -0.5 * (gap[i, best[j]] + gap[j, best[i]])
        cost = 2 * weights[i] * weights[j] * loss**2 / (loss**2 + 1) * (1 + 0.08 * loss)
        i, j, cost = i[cost >= 1e-4], j[cost >= 1e-4], cost[cost >= 1e-4]
        root, both = (2 * variance) ** 0.25, variance[i] + variance[j]
        alike = np.square(np.square(np.maximum(1 - 0.075 * (mean[i] - mean[j]) ** 2 / both, 0)))
        confusion = cost @ (alike * (0.5 + 0.5 * root[i] * root[j] / np.sqrt(both)))
        scores = CONFIRMING.get(left, 0.06) * (weights @ chance) - confusion
        return np.where(np.isnan(self.readings), scores, -np.inf).argmax()

    def choice(self):
        weights, mean, variance = self.hypotheses(48)
        chance, gap, _ = self.chances(mean, variance, 1)
        return (weights @ (chance + 0.03 * gap + 0.15 * gap / (1 - gap / 4))).argmax()

    def decide(self, sweep, probed):
        """What it would do after each of the given probes: the next probes, and then the choice."""
        self.reset()
        decisions = []
        for count, beam in enumerate(probed, 1):
            self.observe(beam, sweep[beam])
            left = len(probed) - count
            decisions.append(self.next_probe(left) if left else self.choice())
        return decisions
