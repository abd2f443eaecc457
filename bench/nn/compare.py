"""Sets beamrig's networks beside ONNX Runtime and PyTorch: one thread, float32, in one run.

Each peer gets the best of its variants, and the two sides take turns. PyTorch is faster on some
CPUs when built on OpenBLAS (conda-forge's pytorch-cpu, build cpu_generic) than on MKL.
"""

import copy
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable

import onnxruntime  # type: ignore[import-untyped]
import table
import torch
from torch import nn
from torch_networks import CLASSES, network, rate_loss

# The libraries read these as they load, so main() starts Python again with them.
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    "MALLOC_TRIM_THRESHOLD_": "2000000000",
}
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
GOALS = {
    "hybrid/infer-1": 2,
    "hybrid/infer-1024": None,
    "hybrid/train-256": 2,
    "hybrid/train-1000": 2,
    "hybrid-16/infer-1": 2,
    "hybrid-1024/infer-1": 2,
    "lidar-cnn/infer-1": 3,
    "lidar-cnn/infer-1024": 4,
    "lidar-cnn/train-16": 8,
    "lidar-cnn/round-16": 8,
    "baseline/infer-1": None,
    "baseline/train-16": None,
}
ROUNDS, SECONDS = 3, 0.25
CLIENTS, ROWS = 8, 1024

Timer = Callable[[], float]


def median_time(work: Callable[[], object], calls: int = 1) -> float:
    """Microseconds of this thread's time for one call."""
    work()
    samples: list[float] = []
    end = time.thread_time() + SECONDS
    while not samples or time.thread_time() < end:
        start = time.thread_time()
        for _ in range(calls):
            work()
        samples.append((time.thread_time() - start) / calls * 1e6)
    return statistics.median(samples)


def runtime_call(model: nn.Module, x: torch.Tensor, part: int) -> Callable[[], object]:
    """Inference on `part` rows at a time, with bound tensors: the cheapest way from Python."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        example = (x[:part],)
        torch.onnx.export(
            model.eval(), example, file.name, input_names=["x"], output_names=["y"], dynamo=False
        )
        session = onnxruntime.InferenceSession(file.name, options, ["CPUExecutionProvider"])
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


def inference(name: str, rows: int) -> dict[str, Timer]:
    model, x = network(name, rows)
    if rows == 1:
        # Taking off the time of an empty model removes Python's share, and a little of the
        # runtime's own, so this is no more than its C interface would take.
        run, empty = runtime_call(model, x, 1), runtime_call(nn.ReLU(), torch.zeros(1, 1), 1)
        return {"ONNX Runtime": lambda: median_time(run, 16) - median_time(empty, 16)}
    part = 4 if x.dim() > 2 else 128  # small enough to stay in cache
    whole, parts = runtime_call(model, x, rows), runtime_call(model, x, part)
    return {
        "ONNX Runtime": lambda: median_time(whole),
        f"ONNX Runtime, {part} at a time": lambda: median_time(parts),
    }


def take_step(
    model: nn.Module, optimiser: torch.optim.Optimizer, x: torch.Tensor, y: torch.Tensor
) -> None:
    optimiser.zero_grad()
    loss = rate_loss(model(x), y) if x.dim() == 2 else nn.functional.cross_entropy(model(x), y)
    torch.autograd.backward(loss)
    optimiser.step()


def training(name: str, rows: int) -> dict[str, Timer]:
    """On a fixed batch: unlike beamrig's, this step neither gathers rows nor draws noise."""
    model, x = network(name, rows)
    y = torch.randn(rows, 2, x.shape[1]) if x.dim() == 2 else torch.randint(CLASSES, (rows,))

    def timer(net: nn.Module) -> Timer:
        optimiser = torch.optim.Adam(net.parameters(), fused=True)
        return lambda: median_time(lambda: take_step(net, optimiser, x, y))

    timers = {"PyTorch": timer(model)}
    if x.dim() > 2:
        last = copy.deepcopy(model)
        for weight in last.parameters():
            if weight.dim() == 4:
                weight.data = weight.data.contiguous(memory_format=torch.channels_last)
        timers["PyTorch, channels last"] = timer(last)
    return timers


def federated_round(name: str, batch: int) -> dict[str, Timer]:
    server, x = network(name, ROWS)
    client, y = copy.deepcopy(server), torch.randint(CLASSES, (ROWS,))

    def run() -> None:
        results = []
        for shard in torch.randperm(ROWS).chunk(CLIENTS):
            client.load_state_dict(server.state_dict())
            optimiser = torch.optim.SGD(client.parameters(), 0.01, fused=True)
            for rows in torch.split(shard, batch):
                take_step(client, optimiser, x[rows], y[rows])
            results.append(copy.deepcopy(client.state_dict()))
        server.load_state_dict({k: sum(r[k] for r in results) / CLIENTS for k in results[0]})

    return {"PyTorch": lambda: median_time(run)}


def compare(program: str, case: str) -> dict[str, str]:
    """Prints one row of the table and returns what beamrig's program said."""
    name, _, work = case.partition("/")
    kind, _, rows = work.partition("-")
    timers = {"infer": inference, "train": training, "round": federated_round}[kind](
        name, int(rows)
    )
    ours, theirs = [], []
    for _ in range(ROUNDS):
        result: dict[str, str] = json.loads(subprocess.check_output([program, case, str(SECONDS)]))
        ours.append(float(result["median"]))
        theirs.append([timer() for timer in timers.values()])
    own = statistics.median(ours)
    best, peer = min(zip(map(statistics.median, zip(*theirs, strict=False)), timers, strict=False))
    table.row(name, work, own / 1e6, peer, best / 1e6, GOALS[case])
    return result


def main() -> None:
    wanted = {k: v for k, v in os.environ.items() if k not in UNSET} | ENVIRONMENT
    if any(os.environ.get(k) != wanted.get(k) for k in (*ENVIRONMENT, *UNSET)):
        os.execve(sys.executable, [sys.executable, *sys.argv], wanted)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(1)
    results = [compare(str(table.BUILD / "bench/nn/bench_nn"), c) for c in GOALS]
    if results:
        print(f"beamrig: {results[0]['vectors']}, {results[0]['blas']}")
    blas = torch.__config__.show().partition("BLAS_INFO=")[2].partition(",")[0]
    print(f"PyTorch {torch.__version__} (BLAS: {blas}), ONNX Runtime {onnxruntime.__version__}")


if __name__ == "__main__":
    main()
