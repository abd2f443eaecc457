"""Networks as researchers write them in PyTorch, and their export by both of its exporters."""

import warnings
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn


class Hybrid(nn.Module):
    """Zhu et al.: three blocks of dense, ReLU, batch norm and dropout, then unit power."""

    def __init__(self, elements, width):
        super().__init__()
        sizes = [2 * elements, width, width, 2 * elements]
        self.blocks = nn.Sequential(
            *[
                nn.Sequential(nn.Linear(a, b), nn.ReLU(), nn.BatchNorm1d(b), nn.Dropout(0.1))
                for a, b in pairwise(sizes)
            ]
        )

    def forward(self, x):
        return F.normalize(self.blocks(x), dim=1)


class Lidar(nn.Module):
    """Mashhadi et al.: six convolutions with batch norm and PReLU, then two dense layers."""

    def __init__(self, height, width, beams):
        super().__init__()
        strides, sizes = [1, 1, 2, 1, 2, (1, 2)], [1, 5, 5, 5, 5, 5, 1]
        self.blocks = nn.Sequential(
            *[
                nn.Sequential(nn.Conv2d(a, b, 3, s, 1), nn.BatchNorm2d(b), nn.PReLU(b))
                for a, b, s in zip(sizes, sizes[1:], strides, strict=False)
            ]
        )
        self.hidden = nn.Linear(height // 4 * (width // 8), 16)
        self.scores = nn.Linear(16, beams)

    def forward(self, x):
        x = self.blocks(x)
        return self.scores(F.relu(self.hidden(x.view(x.size(0), -1))))


class Phases(nn.Module):
    """Lin and Zhu: dense layers between batch norms give phases, and those the weights."""

    def __init__(self, elements, width):
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(1),
            nn.Flatten(),
            nn.BatchNorm1d(2 * elements),
            nn.Linear(2 * elements, width),
            nn.ReLU(),
            nn.BatchNorm1d(width),
            nn.Linear(width, width // 2),
            nn.ReLU(),
            nn.Linear(width // 2, elements),
        )

    def forward(self, x):
        phases = self.layers(x)
        return torch.cat([torch.cos(phases), torch.sin(phases)], dim=-1)


class Residual(nn.Module):
    def __init__(self, width, depth, beams):
        super().__init__()
        self.stem = nn.Conv2d(2, width, 3, padding="same")
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, width, 3, padding=1, bias=False),
                nn.BatchNorm2d(width),
                nn.ReLU(),
                nn.Conv2d(width, width, 3, padding=1, bias=False),
                nn.BatchNorm2d(width),
            )
            for _ in range(depth)
        )
        self.scores = nn.Linear(width, beams)

    def forward(self, x):
        x = F.max_pool2d(self.stem(x), 3, 2, 1)
        for block in self.blocks:
            x = F.relu(x + block(x))
        return self.scores(torch.flatten(F.adaptive_avg_pool2d(x, 1), 1))


class Activations(nn.Module):
    def forward(self, x):
        x = 3 * x
        kinds = [F.gelu, F.silu, F.elu, F.selu, F.softplus, F.mish, F.relu6, F.leaky_relu]
        kinds += [F.hardswish, F.hardsigmoid, F.softsign, torch.tanh, torch.atan, torch.abs]
        more = [F.gelu(x, approximate="tanh"), F.log_softmax(9 * x, 1), x.clamp(-1e6, 0.5), x**3]
        more += [torch.maximum(x, 1 - x), torch.rsqrt(x * x + 1), (x * x + 1) ** 0.3, 2 / x.exp()]
        return torch.cat([kind(x) for kind in kinds] + more, 1)


class Layouts(nn.Module):
    """Takes [batch, 8, 2]: pairs of a real and an imaginary part."""

    def __init__(self):
        super().__init__()
        self.ring = nn.Conv1d(2, 4, 3, padding=1, padding_mode="circular")
        self.groups = nn.Conv1d(4, 4, 3, padding=2, dilation=2, groups=2, padding_mode="reflect")
        self.group_norm, self.layer_norm = nn.GroupNorm(2, 4), nn.LayerNorm(8)
        self.mix = nn.Linear(8, 8)
        self.register_buffer("offset", torch.randn(1, 1, 8))

    def forward(self, x):
        batch, length, _ = x.shape
        x = x / x.abs().amax((1, 2), keepdim=True)
        x = torch.stack([x[..., 0], -x[..., 1]], 1)
        x = self.layer_norm(self.mix(self.group_norm(self.groups(self.ring(x)))))
        a, b = x.chunk(2, dim=1)
        x = torch.cat(
            [torch.softmax(a @ b.transpose(1, 2), 1) @ b, self.offset.expand(batch, -1, -1)], 1
        )
        parts = [
            x.reshape(batch, 3 * length)[:, 1::2],
            x.flip(2).permute(0, 2, 1),
            F.avg_pool1d(F.pad(x, (1, 2), value=0.5), 2),
            F.max_pool1d(x, 3, 2, ceil_mode=True),
            x[:, [2, 0], -3:].repeat(1, 2, 1),
            x.std(2) + x.norm(dim=2) - x.mean(1).sum(1, keepdim=True),
        ]
        return torch.cat([part.flatten(1) for part in parts], 1)


def settled(network):
    """In inference mode, with every batch norm and slope moved off its starting values."""
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.running_mean.normal_(0, 0.2)
                layer.running_var.uniform_(0.1, 0.6)
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d | nn.LayerNorm | nn.GroupNorm):
                layer.weight.uniform_(0.5, 1.5)
                layer.bias.normal_(0, 0.2)
            if isinstance(layer, nn.PReLU):
                layer.weight.uniform_(0.05, 0.5)
    return network.eval()


def export(network, x, path, dynamo, dynamic=True, opset=None):
    options = {}
    if dynamic and dynamo:
        options["dynamic_shapes"] = ({0: torch.export.Dim("batch")},)
    elif dynamic:
        options["dynamic_axes"] = {"x": {0: "batch"}}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (x,),
            path,
            input_names=["x"],
            dynamo=dynamo,
            opset_version=opset,
            verbose=False,
            **options,
        )
