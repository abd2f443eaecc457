"""beamrig's networks beside ONNX Runtime and PyTorch: CPU time on one thread, in float32.

Each peer gets the best of its variants, and the two sides take turns. For each case beamrig's
network must have as many parameters as the peer's and, given the peer's weights, its outputs.
"""

import copy
import functools
import json
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
import table
import torch
import torch_training
from torch import nn
from torch.utils.flop_counter import FlopCounterMode
from torch_networks import CLASSES, baseline, hybrid, lidar_cnn

import beamrig


class Case(NamedTuple):
    network: str
    size: tuple[int, ...]  # elements, or levels and cells
    work: str
    batch: int
    goal: float | None


PAPER, SQUARE, SMALL = (1, 20, 200), (1, 96, 96), (1, 14, 50)
CASES = [
    *(Case("hybrid", (n,), "infer", 1, 2) for n in (16, 64, 200, 1024)),
    Case("hybrid", (64,), "infer", 1024, None),
    *(Case("hybrid", (n,), "train", 256, 2) for n in (16, 64, 1024)),
    Case("hybrid", (200,), "train", 1000, 2),
    *(Case("lidar-cnn", grid, "infer", 1, 3) for grid in (PAPER, SQUARE, SMALL)),
    *(Case("lidar-cnn", grid, "infer", 1024, 4) for grid in (PAPER, SQUARE, SMALL)),
    *(Case("lidar-cnn", grid, "train", 16, 8) for grid in (PAPER, SQUARE, SMALL)),
    Case("lidar-cnn", PAPER, "train", 160, 8),
    Case("lidar-baseline", (10, 20, 200), "infer", 1, None),
    Case("lidar-baseline", (10, 20, 200), "train", 16, None),
]
ROUNDS, SECONDS = 3, 0.2

Timer = Callable[[], float]
median_time = functools.partial(table.median_time, seconds=SECONDS)


def peer_network(case: Case) -> tuple[nn.Module, torch.Tensor]:
    if case.network == "hybrid":
        return hybrid(case.size[0]), torch.randn(case.batch, 2 * case.size[0])
    model = lidar_cnn((case.size[1], case.size[2])) if case.network == "lidar-cnn" else baseline()
    return model, torch.randn(case.batch, *case.size)


def export(model: nn.Module, x: torch.Tensor, path: Path) -> onnxruntime.InferenceSession:
    torch.onnx.export(model.eval(), (x,), path, input_names=["x"], output_names=["y"], dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def check_outputs(name: str, model: nn.Module, x: torch.Tensor, path: Path) -> None:
    session = export(model, x[:1], path)
    ours = beamrig.infer(path, x.numpy())
    theirs = [session.run(None, {"x": row[None].numpy()})[0][0] for row in x]
    table.agree(f"{name}, ONNX Runtime", ours, np.array(theirs), 1e-4)
    table.agree(f"{name}, PyTorch", ours, model(x).detach().numpy(), 1e-4)


def runtime_call(model: nn.Module, x: torch.Tensor, part: int, path: Path) -> Callable[[], object]:
    """Inference on `part` rows at a time, with bound tensors: the cheapest way from Python."""
    session = export(model, x[:part], path)
    output = session.run(None, {"x": x[:part].numpy()})[0]
    bindings = []
    for rows in torch.split(x, part):
        values = [
            onnxruntime.OrtValue.ortvalue_from_numpy(a) for a in (rows.numpy(), output.copy())
        ]
        binding = session.io_binding()
        binding.bind_ortvalue_input("x", values[0])
        binding.bind_ortvalue_output("y", values[1])
        bindings.append((binding, values))
    return lambda: [session.run_with_iobinding(binding) for binding, _ in bindings]


def inference(model: nn.Module, x: torch.Tensor, path: Path) -> list[Timer]:
    if len(x) == 1:
        # Taking off the time of an empty model removes Python's share, and a little of the
        # runtime's own, so this is no more than its C interface would take.
        run = runtime_call(model, x, 1, path)
        empty = runtime_call(nn.ReLU(), torch.zeros(1, 1), 1, path)
        return [lambda: median_time(run, calls=16) - median_time(empty, calls=16)]
    parts = (len(x), 4 if x.dim() > 2 else 128)  # the second is small enough to stay in cache
    return [functools.partial(median_time, runtime_call(model, x, part, path)) for part in parts]


def training(model: nn.Module, x: torch.Tensor) -> list[Timer]:
    """On a fixed batch: unlike beamrig's, this step neither gathers rows nor draws noise."""
    rows = len(x)
    y = torch.randn(rows, 2, x.shape[1]) if x.dim() == 2 else torch.randint(CLASSES, (rows,))

    def timer(net: nn.Module) -> Timer:
        optimiser = torch.optim.Adam(net.train().parameters(), fused=True)
        return lambda: median_time(lambda: torch_training.take_step(net, optimiser, x, y))

    others = [torch_training.channels_last(copy.deepcopy(model))] if x.dim() > 2 else []
    return [timer(net) for net in (model, *others)]


def product_time(model: nn.Module, x: torch.Tensor, with_gradients: bool) -> float:
    with FlopCounterMode(display=False) as counter:
        y = model(x)
        if with_gradients:
            y.sum().backward()
    return table.product_time(counter.get_total_flops() / 2)


def compare(case: Case, path: Path) -> dict[str, str]:
    """Prints one row of the table and returns what beamrig's program said."""
    size = (
        "x".join(map(str, case.size[1:])) + " cells"
        if case.size[1:]
        else f"{case.size[0]} elements"
    )
    name, is_step = f"{size}, batch {case.batch}", case.work == "train"
    model, x = peer_network(case)
    check_outputs(name, model, x[:8], path)
    timers = training(model, x) if is_step else inference(model, x, path)
    command = [table.BUILD / "bench/nn/bench_nn", case.network, case.work, case.batch, SECONDS]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        result: dict[str, str] = json.loads(table.output(*command, *case.size))
        ours.append(float(result["seconds"]))
        theirs.append([timer() for timer in timers])
    parameters = sum(weight.numel() for weight in model.parameters())
    table.agree(f"{name}, parameters", int(result["parameters"]), parameters, 0)
    work, peer = ("training step", "PyTorch") if is_step else ("inference", "ONNX Runtime")
    own, best = statistics.median(ours), np.median(theirs, axis=0).min()
    if not table.row(f"{case.network} {work}", name, own, peer, best, case.goal):
        if case.batch == 1:
            table.floor("reading the weights in use", table.read_time(3 * parameters))
        else:
            table.floor("its products at the BLAS's best rate", product_time(model, x, is_step))
    return result


torch_training.prepare()
with table.scratch() as folder:
    *_, last = (compare(each, folder / "peer.onnx") for each in CASES)
blas = torch.__config__.show().partition("BLAS_INFO=")[2].partition(",")[0]
table.note(f"beamrig: {last['vectors']}, {last['blas']}")
table.note(f"PyTorch {torch.__version__} (BLAS: {blas}), ONNX Runtime {onnxruntime.__version__}")
if blas == "mkl":
    table.note(
        "On some processors, AMD's among them, PyTorch is faster on OpenBLAS. Run this part with "
        "conda-forge's `pytorch=*=cpu_generic*` too, and take the lower ratios."
    )
