"""A federated study through the command, beside a PyTorch FedAvg loop, on one thread each.

Both train lidar-cnn on Raymobtime s010 with the same shard sizes, optimiser and rounds, and score
it after each round. beamrig's time is the whole process, which also trains the position-only
yardstick and writes the report. PyTorch's starts with the samples in memory, in its faster layout.
"""

import copy
import json
import time

import numpy as np
import table
import torch
import torch_training
from numpy.typing import NDArray
from torch import Tensor, nn
from torch_networks import lidar_cnn

CASES = [(256, 4, 2), (2560, 10, 1)]  # samples, vehicles, local epochs
ROUNDS, BATCH, RATE, DECAY = 30, 16, 0.2, 1e-3
FIRST_TEST = 5822
GOAL = 8

Samples = tuple[Tensor, Tensor]


def top10(model: nn.Module, test: Samples) -> float:
    with torch.inference_mode():
        scores = torch.cat([model.eval()(x) for x in torch.split(test[0], BATCH)])
        return float((scores.topk(10).indices == test[1][:, None]).any(1).float().mean())


def fed_avg(server: nn.Module, train: Samples, test: Samples, vehicles: int, epochs: int) -> float:
    client, (x, y) = copy.deepcopy(server).train(), train
    shards, curve = torch.randperm(len(x)).chunk(vehicles), [top10(server, test)]
    for _ in range(ROUNDS):
        results = []
        for shard in shards:
            client.load_state_dict(server.state_dict())
            optimiser = torch.optim.SGD(client.parameters(), RATE, fused=True)
            order = torch.cat([shard[torch.randperm(len(shard))] for _ in range(epochs)])
            for step, rows in enumerate(torch.split(order, BATCH)):
                optimiser.param_groups[0]["lr"] = RATE / (1 + DECAY * step)
                torch_training.take_step(client, optimiser, x[rows], y[rows])
            results.append({key: value.clone() for key, value in client.state_dict().items()})
        server.load_state_dict({k: sum(r[k] for r in results) / vehicles for k in results[0]})
        curve.append(top10(server, test))
    return curve[-1]


def faster_network(x: Tensor, y: Tensor) -> nn.Module:
    def step_time(model: nn.Module) -> float:
        trial = copy.deepcopy(model)
        optimiser = torch.optim.SGD(trial.parameters(), RATE, fused=True)
        return table.median_time(lambda: torch_training.take_step(trial, optimiser, x, y))

    return min(lidar_cnn(), torch_training.channels_last(lidar_cnn()), key=step_time)


def compare(everything: Samples, samples: int, vehicles: int, epochs: int) -> None:
    x, y = everything
    tested = slice(FIRST_TEST, FIRST_TEST + max(samples // 4, 256))
    with table.scratch() as folder:
        command = [table.BEAMRIG, "study", "lidar-table2", "-q", "-o", folder]
        command += [f"--data={source},range=0:{samples}", f"--vehicles={vehicles}"]
        command += [f"--test={source},range={tested.start}:{tested.stop}", f"--rounds={ROUNDS}"]
        command += [f"--local-epochs={epochs}", "--seeds=1", "--threads=1", "--compute=cpu"]
        ours = table.wall_time(*command)
        rows = json.loads((folder / "summary.json").read_text())["tables"]["federated"]
    reached = rows[f"V={vehicles} E={epochs}"]["top10"]["mean"]

    model, start = faster_network(x[:BATCH], y[:BATCH]), time.perf_counter()
    peers = fed_avg(model, (x[:samples], y[:samples]), (x[tested], y[tested]), vehicles, epochs)
    theirs = time.perf_counter() - start

    case = f"{samples:,} samples, {vehicles} vehicles, {ROUNDS} rounds"
    table.note(f"Study, {case}: top-10 accuracy {reached:.1%}, and {peers:.1%} with PyTorch.")
    table.agree(case, reached, peers, 0.15)  # the two draw their own random numbers
    table.row("a federated study", case, ours, "PyTorch FedAvg loop", theirs, GOAL)


def top_view(levels: NDArray[np.int8]) -> Tensor:
    """A marker, which is negative, wins over obstacles."""
    lowest = levels.min(axis=3)
    return torch.from_numpy(np.where(lowest < 0, lowest, levels.max(axis=3))[:, None]).float()


source = table.data("raymobtime/s010.npz")
torch_training.prepare()
with np.load(source) as file:
    s010 = top_view(file["LIDAR"]), torch.from_numpy(file["Y"].argmax(axis=1))
for each in CASES:
    compare(s010, *each)
