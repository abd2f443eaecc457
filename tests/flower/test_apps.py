"""The two apps and the command, without a network."""

import numpy as np
import pytest
from fleet_support import rounds, update, write_samples

import beamrig

pytest.importorskip("flwr")

from flwr.app import Array, ArrayRecord, ConfigRecord, Context, Message, MetricRecord, RecordDict
from flwr.proto.node_pb2 import NodeInfo
from flwr.supercore.task_identity import TaskIdentity

from beamrig.flower import client, keys, server


@pytest.fixture
def model(tmp_path):
    TaskIdentity.run_id = TaskIdentity.node_id = TaskIdentity.task_id = 1
    survey = write_samples(tmp_path / "survey.npz", 40, 0)
    beamrig.job("fleet start", output=tmp_path / "model", data=survey, train={"kind": "position"})
    return tmp_path / "model"


def ask(model, node_config, **extra):
    record = ConfigRecord({"model": model.read_bytes(), "vehicle": 1, **extra})
    message = Message(RecordDict({"round": record}), 2, "train")
    return client.app(message, Context(1, 2, node_config, RecordDict(), extra))


def test_a_vehicle_trains_on_its_own_data_and_sends_only_weights_and_a_count(tmp_path, model):
    own = [write_samples(tmp_path / f"{name}.npz", 15, ord(name)) for name in "ab"]
    other = write_samples(tmp_path / "other.npz", 50, 2)
    reply = ask(model, {"data.b": own[1], "data.a": own[0]}, data=other).content
    assert {name: list(record) for name, record in reply.items()} == {
        "arrays": ["weights"],
        "metrics": ["num-examples"],
    }
    assert reply["metrics"]["num-examples"] == 30
    assert np.array_equal(reply["arrays"]["weights"].numpy(), update(model, own, 1)[0])
    assert ask(model, {}, data=other).has_error()


def test_the_cause_of_a_failure_stays_on_the_vehicle(model, caplog):
    reply = ask(model, {"data": "private-street.npz"})
    assert "private-street" in caplog.text
    assert "private-street" not in reply.error.reason


class Vehicles:
    """A grid whose vehicles answer with these weights and counts."""

    def __init__(self, *answers):
        self.answers = answers

    def get_nodes(self):
        return [NodeInfo(node_id=v, name=f"v{v}") for v in range(len(self.answers))]

    def push_messages(self, messages):
        self.replies = []
        for message, (weights, count) in zip(messages, self.answers, strict=True):
            message.metadata.__dict__["_message_id"] = str(message.metadata.dst_node_id)
            content = {
                "arrays": ArrayRecord({"weights": Array(weights)}),
                "metrics": MetricRecord({"num-examples": count}),
            }
            self.replies.append(Message(RecordDict(content), reply_to=message))
        return [message.metadata.message_id for message in messages]

    def pull_messages(self, _identities):
        return self.replies


def test_bad_updates_are_left_out_and_a_round_needs_its_quorum(tmp_path, model, capsys):
    good, count = update(model, tmp_path / "survey.npz", 0)
    grid = Vehicles((good * np.nan, count), (good[1:], count), (good, count), (good, -1))
    config = {"model": str(model), "vehicles": "v0,v1,v2,v3", "rounds": 1, "wait-for": 4}
    config |= {"grace": 60, "timeout": 60, "test": str(tmp_path / "survey.npz")}
    with pytest.raises(beamrig.BeamrigError, match="fewer than 2 vehicles"):
        server.main(grid, Context(1, 1, {}, RecordDict(), config | {"quorum": 2}))
    assert rounds(model) == 0
    server.main(grid, Context(1, 1, {}, RecordDict(), config | {"quorum": 1}))
    assert "round 1 saved: 40 samples from v2\ntest: top-1" in capsys.readouterr().out


def test_keys_are_private_and_never_replaced(tmp_path):
    keys.make(tmp_path, "station.example:9092", ["a"])
    files = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    assert not any(path.stat().st_mode & 0o077 for path in files)
    for address, names in [(None, ["b", "a"]), (None, ["../b"]), ("other.example:9092", ["b"])]:
        with pytest.raises(beamrig.InputError):
            keys.make(tmp_path, address, names)
    keys.make(tmp_path, None, ["b"])
    assert all(path.read_bytes() == content for path, content in files.items())
    assert (tmp_path / "b/station.crt").read_bytes() == files[tmp_path / "a/station.crt"]
