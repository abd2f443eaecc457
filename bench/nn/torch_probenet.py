"""`probenet` of one round in PyTorch, on a line of elements.

A complex vector is its real parts, then its imaginary parts, since torch.compile generates no code
for complex tensors. Unlike beamrig's, its sounding draws no noise.
"""

import math

import torch
from torch import nn

LEVELS, NOISE, FAINT_RAYS = 64, 0.01 + 2e-3, 0.05
PROBE_GAIN, LOGIT_GAIN = 5, 3


def times_j(x: torch.Tensor, axis: int) -> torch.Tensor:
    re, im = x.chunk(2, axis)
    return torch.cat([-im, re], axis)


def phase_only(w: torch.Tensor) -> torch.Tensor:
    parts = w.unflatten(1, (2, -1))
    return (parts * torch.rsqrt(parts.square().sum(1, keepdim=True) * parts.shape[2])).flatten(1)


def evidence(
    atoms: torch.Tensor, values: torch.Tensor, belief: torch.Tensor, trust: int
) -> tuple[torch.Tensor, torch.Tensor]:
    """The features [rows, G, 6] and the matched filter [rows, 2, G]. One belief may serve all."""
    directions = atoms.shape[1]
    half = (atoms * (FAINT_RAYS / directions + trust * belief).unsqueeze(1)) @ atoms.T
    eye = torch.eye(len(atoms), device=atoms.device)
    factor, _ = torch.linalg.cholesky_ex(NOISE * eye + half + times_j(times_j(half, 1), 2))
    inverse = torch.linalg.solve_triangular(factor, eye, upper=False)
    whitened = inverse @ atoms
    z = torch.stack([values, -times_j(values, 1)], 1) @ inverse.mT
    matched = z @ whitened
    seen, total = 1 + whitened.square().sum(1), z[:, 0].square().sum(1, keepdim=True)
    explained = matched.square().sum(1) / seen
    features = [
        2 * explained / (1 + total),
        -torch.log1p((total - explained).abs()),
        0.5 * seen.log() - 1,
        2 * (explained / seen + 1e-3).sqrt() - 1,
        0.5 * total.log1p() - 2,
        0.3 * (directions * belief + 0.01).log(),
    ]
    return torch.stack([f.expand_as(explained) for f in features], 2), matched


class Probenet(nn.Module):
    rays: torch.Tensor

    def __init__(self, elements: int = 64, probes: int = 8, directions: int = 256) -> None:
        super().__init__()
        self.phases = nn.Parameter(torch.randn(probes, elements))
        self.prior = nn.Parameter(torch.zeros(1, directions))
        self.judges = nn.ModuleList(
            nn.Sequential(nn.Linear(6, 16), nn.ReLU(), nn.Linear(16, 1)) for _ in range(3)
        )
        steps = torch.outer(torch.arange(elements), torch.arange(directions)) % directions
        angles = 2 * math.pi / directions * steps
        self.register_buffer("rays", torch.cat([angles.cos(), angles.sin()]))

    def forward(self, channel: torch.Tensor) -> torch.Tensor:
        phases, step = PROBE_GAIN * self.phases, 2 * math.pi / LEVELS
        phases = phases + ((phases / step).round() * step - phases).detach()
        real_part = torch.cat([phases.cos(), -phases.sin()], 1) / phases.shape[1] ** 0.5
        probes = torch.cat([real_part, times_j(real_part, 1)])
        atoms, values = probes @ self.rays, channel @ probes.T
        belief = self.prior.softmax(1)
        for number, judge in enumerate(self.judges):
            features, matched = evidence(atoms, values, belief, min(number, 1))
            belief = (LOGIT_GAIN * judge(features).squeeze(2)).softmax(1)
        parts = (belief.unsqueeze(1) * matched) @ self.rays.T
        re, im = (parts[:, 0] + times_j(parts[:, 1], 1)).chunk(2, 1)
        return nn.functional.normalize(torch.cat([re, -im], 1))
