"""Sets beamrig's CUDA back end beside PyTorch: float32 without TF32, by the wall clock, in one run.

PyTorch replays each case as a CUDA graph, with and without torch.compile and channels-last
tensors, and its best time counts. Its training steps keep one batch and draw no noise.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import nn
from torch._inductor import config as inductor_config
from torch_networks import CLASSES, lidar_cnn, network, rate_loss
from torch_probenet import Probenet, phase_only

# `infer` is from the host's memory to the host's, and `pass` stays on the GPU.
GOALS = {
    "hybrid/infer-1": 2,
    "hybrid/pass-16384": 1.1,
    "hybrid/infer-16384": None,
    "hybrid/train-256": 2,
    "hybrid/sweep-256": 5,
    "lidar-cnn/infer-1": 2,
    "lidar-cnn/pass-1024": 2,
    "lidar-cnn/infer-1024": None,
    "lidar-cnn/train-16": 2,
    "lidar-cnn/sweep-16": None,
    "baseline/train-16": 2,
    "probenet/train-64": 2,
}
MOST_P99 = {"hybrid/infer-1": 25}
MEMBERS = {"hybrid": 110, "lidar-cnn": 20}
SECONDS, QUEUED_CALLS = 0.5, 20

Work = Callable[[], object]
Function = Callable[[torch.Tensor], torch.Tensor]


class Variant(NamedTuple):
    name: str
    compiled: bool = False
    channels_last: bool = False

    def prepare(self, model: nn.Module, function: Function) -> Function:
        for weight in model.parameters():
            if self.channels_last and weight.dim() == 4:
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)
        return torch.compile(function, dynamic=False) if self.compiled else function


VARIANTS = [
    Variant("CUDA graph"),
    Variant("CUDA graph, channels last", channels_last=True),
    Variant("torch.compile, CUDA graph", compiled=True),
]


class Stacked(nn.Module):
    """A dense layer for each member, on [members, rows, inputs]."""

    def __init__(self, members: int, inputs: int, units: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(members, inputs, units) / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(members, 1, units))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.baddbmm(self.bias, x, self.weight)


class StackedNorm(nn.Module):
    """A batch norm for each member. It is spared the running statistics."""

    def __init__(self, members: int, units: int) -> None:
        super().__init__()
        self.scale = nn.Parameter(torch.ones(members, 1, units))
        self.shift = nn.Parameter(torch.zeros(members, 1, units))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        variance, mean = torch.var_mean(x, 1, correction=0, keepdim=True)
        return torch.addcmul(self.shift, x - mean, self.scale * torch.rsqrt(variance + 1e-5))


class Regroup(nn.Module):
    """From [rows, members, height, width] to [members, rows, values]."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x.flatten(2).transpose(0, 1)


class UnitRows(nn.Module):
    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.normalize(x.flatten(0, 1))


def stacked_network(name: str, members: int, rows: int) -> tuple[nn.Module, torch.Tensor]:
    """All members as one network, by batched products and grouped convolutions."""
    layers: list[nn.Module] = []
    if name == "hybrid":
        for inputs, units in itertools.pairwise([128, 320, 320, 128]):
            layers += [Stacked(members, inputs, units), nn.ReLU()]
            layers += [StackedNorm(members, units), nn.Dropout(0.1)]
        return nn.Sequential(*layers, UnitRows()), torch.randn(members, rows, 128)
    for conv in lidar_cnn():
        if isinstance(conv, nn.Conv2d):
            inputs, filters = members * conv.in_channels, members * conv.out_channels
            stride = (conv.stride[0], conv.stride[1])
            layers += [nn.Conv2d(inputs, filters, 3, stride, 1, groups=members)]
            layers += [nn.BatchNorm2d(filters), nn.PReLU(filters)]
    layers += [Regroup(), Stacked(members, 125, 16), nn.ReLU(), Stacked(members, 16, CLASSES)]
    return nn.Sequential(*layers, nn.Flatten(0, 1)), torch.randn(rows, members, 20, 200)


def single_network(name: str, rows: int) -> tuple[nn.Module, torch.Tensor]:
    return (Probenet(), torch.randn(rows, 128)) if name == "probenet" else network(name, rows)


def recorded(work: Work, device: str) -> Work:
    """The work as a CUDA graph. The graph keeps its function alive, and so its tensors."""
    if device == "cpu":
        return work
    side = torch.cuda.Stream()  # type: ignore[no-untyped-call]
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        for _ in range(3):
            work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return lambda: (graph.replay(), work)


def inference(name: str, kind: str, rows: int, variant: Variant, device: str) -> Work:
    model, host_x = network(name, rows)
    model.eval().requires_grad_(False).to(device)
    x = host_x.to(device)
    y = model(x)
    host_y = y.cpu()
    function = variant.prepare(model, model)
    if kind == "pass":
        return recorded(lambda: function(x), device)
    if rows > 1:  # from ordinary memory, as beamrig's callers have it
        replay = recorded(lambda: y.copy_(function(x)), device)
        return lambda: (x.copy_(host_x), replay(), host_y.copy_(y))
    if device == "cuda":
        host_x, host_y = host_x.pin_memory(), host_y.pin_memory()
    return recorded(
        lambda: host_y.copy_(function(x.copy_(host_x, non_blocking=True)), non_blocking=True),
        device,
    )


def training(name: str, members: int, rows: int, variant: Variant, device: str) -> Work:
    model, x = stacked_network(name, members, rows) if members > 1 else single_network(name, rows)
    model, x = model.to(device), x.to(device)
    channels = torch.randn(members * rows, 2, 128, device=device)
    labels = torch.randint(CLASSES, (members * rows,), device=device)

    def loss_of(batch: torch.Tensor) -> torch.Tensor:
        y = model(batch)
        if name == "probenet":
            return rate_loss(phase_only(y), channels)
        return (
            rate_loss(y, channels) if name == "hybrid" else nn.functional.cross_entropy(y, labels)
        )

    loss = variant.prepare(model, loss_of)
    optimiser = torch.optim.Adam(model.parameters(), fused=True, capturable=device == "cuda")

    def step() -> None:
        optimiser.zero_grad()
        torch.autograd.backward(loss(x))
        optimiser.step()

    return recorded(step, device)


def peer_time(case: str, variant: Variant, device: str) -> float:
    """The median, in microseconds a call. On the CPU the sizes are tiny."""
    name, _, rest = case.partition("/")
    kind, _, size = rest.partition("-")
    rows = int(size) if device == "cuda" else min(int(size), 2)
    members = 1 if kind != "sweep" else MEMBERS[name] if device == "cuda" else 2
    torch.compiler.reset()
    with torch.set_grad_enabled(kind in ("train", "sweep")):
        if torch.is_grad_enabled():
            work = training(name, members, rows, variant, device)
        else:
            work = inference(name, kind, rows, variant, device)
        wait = torch.cuda.current_stream().synchronize if device == "cuda" else int
        calls = 1 if kind == "infer" or device == "cpu" else QUEUED_CALLS
        samples: list[float] = []
        end = time.perf_counter() + (SECONDS if device == "cuda" else 0)
        while len(samples) < 3 or time.perf_counter() < end:
            start = time.perf_counter()
            for _ in range(calls):
                work()
            wait()
            samples.append((time.perf_counter() - start) / calls * 1e6)
    return statistics.median(samples)


def compare(program: str, case: str, variants: list[Variant], device: str) -> bool:
    """Prints one row of the table, and returns whether it meets its goal."""
    command = [program, case, *([str(SECONDS)] if device == "cuda" else ["0", "cpu"])]
    ours = json.loads(subprocess.check_output(command))
    model, x = single_network(case.partition("/")[0], 1)
    if ours["parameters"] != sum(weight.numel() for weight in model.parameters()):
        sys.exit(f"{case}: the two sides have different networks")
    times = []
    for variant in (v for v in variants if x.dim() > 2 or not v.channels_last):
        try:
            times.append((peer_time(case, variant, device), variant.name))
        except RuntimeError:
            traceback.print_exc()
            print(f"| {case} | FAILED in PyTorch: {variant.name} |", flush=True)
            return False
    best, peer = min(times)
    ratio, goal = best / ours["median"], GOALS[case]
    met = bool(ratio >= (goal or 0) and ours["p99"] < MOST_P99.get(case, float("inf")))
    verdict = f"{goal}x: {'met' if met else 'MISSED'}" if goal else ""
    figures = f"{ours['median']:.1f} | {ours['p99']:.1f} | {peer} | {best:.1f} | {ratio:.2f}x"
    row = f"| {case} | {figures} | {verdict} |" if device == "cuda" else f"| {case} | both ran |"
    print(row, flush=True)
    return met or device == "cpu"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="bench_nn_gpu")
    parser.add_argument("--cases", default="", help="only those that start with this")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    parser.add_argument("--warm", action="store_true", help="only fill torch.compile's cache")
    parser.add_argument("--cpu", action="store_true", help="try the script without a GPU")
    args = parser.parse_args()
    cases = [case for case in GOALS if case.startswith(args.cases)]
    device = "cpu" if args.cpu else "cuda"
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    inductor_config.freezing = True  # folds the batch norms for inference
    torch.manual_seed(1)
    if args.warm and args.cases in GOALS:
        peer_time(args.cases, VARIANTS[-1], device)
    elif args.warm:
        command = [sys.executable, *sys.argv, "--cases"]
        sys.exit(max([p.wait() for p in [subprocess.Popen([*command, case]) for case in cases]]))
    else:
        variants = [v for v in VARIANTS if not (v.compiled and args.no_compile)]
        hardware = "the CPU, at tiny sizes" if args.cpu else torch.cuda.get_device_name()
        print(f"PyTorch {torch.__version__} on {hardware}\n")
        print("| case | beamrig, µs | p99 | PyTorch at its best | µs | ratio | goal |")
        print("|---|---|---|---|---|---|---|")
        met = [compare(args.program, case, variants, device) for case in cases]
        sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
