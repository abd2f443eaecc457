"""A federated study through the command, beside a PyTorch FedAvg loop: CPU time on one thread.

Both read parts of Raymobtime s010, train lidar-cnn with the same shard sizes, optimiser and rounds,
and score it after each round. beamrig's time is the whole process, which also trains the
position-only yardstick and writes the report; a second row takes off what `train position` needs
for that yardstick, which the peer does not make. PyTorch is already imported, and takes its faster
memory layout.
"""

import copy
import json
import time
from pathlib import Path

import numpy as np
import s010
import table
import torch
import torch_training
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode
from torch_networks import CLASSES, GRID, lidar_cnn

# Samples, vehicles, local epochs, and how far accuracies may differ. Each side draws its own random
# numbers, and on 256 samples beamrig's seeds alone give 51 to 69%.
CASES = [(256, 4, 2, 0.3), (2560, 10, 1, 0.06)]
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


def load(path: Path) -> Samples:
    """Top views, in which a marker, being negative, wins over obstacles; and the best pairs."""
    with np.load(path) as file:
        levels, best = torch.from_numpy(file["LIDAR"]), file["Y"].argmax(axis=1)
    lowest, highest = levels.aminmax(dim=3)
    return torch.where(lowest < 0, lowest, highest)[:, None].float(), torch.from_numpy(best)


def faster_network() -> nn.Module:
    x, y = torch.randn(BATCH, 1, *GRID), torch.randint(CLASSES, (BATCH,))

    def step_time(model: nn.Module) -> float:
        trial = copy.deepcopy(model)
        optimiser = torch.optim.SGD(trial.parameters(), RATE, fused=True)
        return table.median_time(lambda: torch_training.take_step(trial, optimiser, x, y))

    return min(lidar_cnn(), torch_training.channels_last(lidar_cnn()), key=step_time)


def compare(samples: int, vehicles: int, epochs: int, tolerance: float, folder: Path) -> None:
    train, test, out = folder / "train.npz", folder / "test.npz", folder / "study"
    tested = slice(FIRST_TEST, FIRST_TEST + max(samples // 4, 256))
    s010.save_parts({train: slice(samples), test: tested})
    common = ["-q", "--data", train, "--threads=1", "--compute=cpu"]
    fleet = [f"--vehicles={vehicles}", f"--local-epochs={epochs}", f"--rounds={ROUNDS}"]
    study = ["study", "lidar-table2", *fleet, "--seeds=1", "--test", test, "-o", out]
    ours = table.cpu_time(table.BEAMRIG, *study, *common)
    rows = json.loads((out / "summary.json").read_text())["tables"]["federated"]
    reached = rows[f"V={vehicles} E={epochs}"]["top10"]["mean"]

    model, start = faster_network(), time.process_time()
    peers = fed_avg(model, load(train), load(test), vehicles, epochs)
    theirs = time.process_time() - start

    case = f"{samples:,} samples, {vehicles} vehicles, {ROUNDS} rounds"
    yardstick = table.cpu_time(table.BEAMRIG, "train", "position", "-o", folder / "m", *common)
    table.note(f"Study, {case}: top-10 accuracy {reached:.1%}, and {peers:.1%} with PyTorch.")
    table.agree(case, reached, peers, tolerance)
    met = table.row("a federated study", case, ours, "PyTorch FedAvg loop", theirs, GOAL)
    met &= table.row("the same, less position", case, ours - yardstick, "the same", theirs, GOAL)
    if not met:
        with FlopCounterMode(display=False) as counter:
            model(torch.zeros(1, 1, *GRID))
        passes = ROUNDS * (3 * epochs * samples + tested.stop - tested.start)
        floor = table.product_time(passes * counter.get_total_flops() / 2)
        table.floor("its products at the BLAS's best rate", floor)


torch_training.prepare()
for each in CASES:
    with table.scratch() as scratch:
        compare(*each, scratch)
