"""PyTorch at its best on one core."""

import ctypes
import warnings

import torch
from torch import nn
from torch_networks import rate_loss

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def prepare() -> None:
    warnings.simplefilter("ignore")
    libc = ctypes.CDLL(None)  # so that freed tensors are kept for the next step
    libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 2_000_000_000)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)


def channels_last(model: nn.Module) -> nn.Module:
    for weight in model.parameters():
        if weight.dim() == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)
    return model


def take_step(
    model: nn.Module, optimiser: torch.optim.Optimizer, x: torch.Tensor, y: torch.Tensor
) -> None:
    optimiser.zero_grad()
    loss = rate_loss(model(x), y) if x.dim() == 2 else nn.functional.cross_entropy(model(x), y)
    torch.autograd.backward(loss)
    optimiser.step()
