"""beamrig's published networks in PyTorch."""

import itertools
import math

import torch
from torch import nn

CLASSES = 256
GRID = (20, 200)


class UnitPower(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.normalize(x)


def hybrid(elements: int) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, units in itertools.pairwise([2 * elements, 320, 320, 2 * elements]):
        layers += [nn.Linear(inputs, units), nn.ReLU(), nn.BatchNorm1d(units), nn.Dropout(0.1)]
    return nn.Sequential(*layers, UnitPower())


def lidar_cnn(grid: tuple[int, int] = GRID) -> nn.Sequential:
    """With symmetric padding, which is the same work as TensorFlow's and saves the peers a copy."""
    layers: list[nn.Module] = []
    strides = [(1, 1), (1, 1), (2, 2), (1, 1), (2, 2), (1, 2)]
    for (inputs, filters), stride in zip(
        itertools.pairwise([1, 5, 5, 5, 5, 5, 1]), strides, strict=False
    ):
        layers += [nn.Conv2d(inputs, filters, 3, stride, 1), nn.BatchNorm2d(filters)]
        layers += [nn.PReLU(filters)]
    head = nn.Linear(math.ceil(grid[0] / 4) * math.ceil(grid[1] / 8), 16)
    return nn.Sequential(*layers, nn.Flatten(), head, nn.ReLU(), nn.Linear(16, CLASSES))


def baseline() -> nn.Module:
    after: dict[int, list[nn.Module]] = {
        9: [nn.MaxPool2d((2, 1)), nn.Dropout(0.3)],
        7: [nn.MaxPool2d((1, 2))],
        5: [nn.Dropout(0.3)],
    }
    layers: list[nn.Module] = []
    widths = itertools.pairwise([10, 10, 30, 25, 20, 15, 10, 1])
    for (inputs, filters), kernel in zip(widths, range(13, 0, -2), strict=False):
        layers += [nn.Conv2d(inputs, filters, kernel, padding=kernel // 2), nn.ReLU()]
        layers += after.get(kernel, [])
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(1000, CLASSES))


def network(name: str, rows: int) -> tuple[nn.Module, torch.Tensor]:
    if name == "lidar-cnn":
        return lidar_cnn(), torch.randn(rows, 1, 20, 200)
    if name == "baseline":
        return baseline(), torch.randn(rows, 10, 20, 200)
    elements = int(name.partition("-")[2] or 64)
    return hybrid(elements), torch.randn(rows, 2 * elements)


def rate_loss(w: torch.Tensor, h: torch.Tensor) -> torch.Tensor:
    """`h` holds the two real vectors that give the real and imaginary part of the gain."""
    gain = torch.bmm(h, w.unsqueeze(2))
    return -torch.log2(1 + 10 * gain.square().sum((1, 2))).mean()
