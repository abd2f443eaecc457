"""The ServerApp. It trains a fleet's model file in place, and saves it after each round."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from flwr.app import ConfigRecord, Context, Message, RecordDict
from flwr.serverapp import Grid, ServerApp
from numpy.typing import NDArray

from .. import BeamrigError, evaluate, job

POLL_SECONDS = 0.5
MOST_TRIES = 3  # of one round

app = ServerApp()


@dataclass(frozen=True)
class Update:
    weights: NDArray[Any]
    samples: int


def read_update(reply: Message, status: Mapping[str, Any]) -> Update:
    """Raises ValueError for a reply that must stay out of the average."""
    if reply.has_error():
        raise ValueError(ascii(reply.error.reason)[:200])
    try:
        weights = reply.content.array_records["arrays"]["weights"].numpy()
        samples = reply.content.metric_records["metrics"]["num-examples"]
    except (KeyError, TypeError, EOFError, MemoryError) as error:
        raise ValueError("its reply lacks weights or a count of samples") from error
    if weights.dtype != np.float32 or weights.shape != (status["weights"],):
        raise ValueError("its weights do not fit the model")
    if not np.isfinite(weights).all():
        raise ValueError("its weights are not finite")
    if type(samples) is not int or not 0 < samples <= status["most_samples"]:
        raise ValueError("its count of samples is impossible")
    return Update(weights, samples)


class Fleet:
    def __init__(self, grid: Grid, config: Mapping[str, Any]) -> None:
        self.grid = grid
        self.model = Path(config["model"])
        self.names: list[str] = config["vehicles"].split(",")
        self.quorum: int = config["quorum"]
        self.grace: float = config["grace"]
        self.timeout: float = config["timeout"]

    def online(self, wanted: int) -> dict[str, int]:
        """Node numbers by name, once there are so many."""
        said = -1
        while True:
            nodes = {node.name: node.node_id for node in self.grid.get_nodes()}
            nodes = {name: nodes[name] for name in self.names if name in nodes}
            if len(nodes) >= wanted:
                return nodes
            if len(nodes) != said:
                print(f"waiting for {wanted} vehicles; connected: {', '.join(nodes) or 'none'}")
            said = len(nodes)
            time.sleep(POLL_SECONDS)

    def ask(self, nodes: Mapping[str, int], number: int) -> dict[str, str]:
        """Sends the model. Returns the vehicles' names by the identity of their messages."""
        model = self.model.read_bytes()
        messages = [
            Message(
                RecordDict(
                    {"round": ConfigRecord({"model": model, "vehicle": self.names.index(name)})}
                ),
                node,
                "train",
                ttl=self.timeout,
                group_id=str(number),
            )
            for name, node in nodes.items()
        ]
        sent = zip(self.grid.push_messages(messages), nodes, strict=True)
        return {identity: name for identity, name in sent if identity}

    def gather(self, waiting: dict[str, str], status: Mapping[str, Any]) -> dict[str, Update]:
        """Waits for all, for `grace` past the quorum, or for `timeout`, whichever is first."""
        updates = {}
        deadline = time.monotonic() + self.timeout
        while waiting and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            for reply in self.grid.pull_messages(list(waiting)):
                name = waiting.pop(reply.metadata.reply_to_message_id)
                try:
                    updates[name] = read_update(reply, status)
                except ValueError as error:
                    print(f"{name} is left out: {error}")
            if len(updates) >= self.quorum:
                deadline = min(deadline, time.monotonic() + self.grace)
        for name in waiting.values():
            print(f"{name} is left out: it did not answer in time")
        return {name: updates[name] for name in self.names if name in updates}

    def round(self, status: Mapping[str, Any]) -> dict[str, Any]:
        number = status["rounds"] + 1
        for _ in range(MOST_TRIES):
            updates = self.gather(self.ask(self.online(self.quorum), number), status)
            if len(updates) >= self.quorum:
                break
        else:
            raise BeamrigError(
                f"round {number}: fewer than {self.quorum} vehicles answered, {MOST_TRIES} times"
            )
        samples = [update.samples for update in updates.values()]
        with TemporaryDirectory() as folder:
            path = Path(folder, "updates.npy")
            np.save(path, np.stack([update.weights for update in updates.values()]))
            federated = {"updates": path, "samples": samples}
            result = job("fleet average", input=self.model, output=self.model, federated=federated)
        print(f"round {number} saved: {sum(samples)} samples from {', '.join(updates)}")
        return result


@app.main()
def main(grid: Grid, context: Context) -> None:
    config: Mapping[str, Any] = context.run_config
    fleet = Fleet(grid, config)
    status = job("fleet status", input=fleet.model)
    fleet.online(config["wait-for"])
    while status["rounds"] < config["rounds"]:
        status = fleet.round(status)
        if config["test"]:
            kind = status["kind"]
            score = evaluate(config["test"], {kind: fleet.model})["methods"][kind]
            print(f"test: top-1 {score['top1']:.3f}, top-10 {score['top10']:.3f}")
