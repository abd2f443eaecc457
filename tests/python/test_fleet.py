"""The jobs under the Flower app. tests/flower has the app itself."""

import numpy as np
import pytest
from fleet_support import (
    average,
    read_model,
    rounds,
    train_in_process,
    update,
    weights,
    write_samples,
)

import beamrig


@pytest.fixture
def shards(tmp_path):
    return [write_samples(tmp_path / f"{v}.npz", 48, v) for v in range(3)]


def start(path, kind="position-paper", **settings):
    beamrig.job("fleet start", output=path, **{"train.kind": kind}, **settings)
    return path


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("lidar-cnn", {"train": {"recipe": "paper"}}),
        ("fusion", {"seed": 2**63 - 5}),
        ("position-paper", {"federated": {"local_epochs": 2, "server_rate": 0.7}}),
        ("position", {"train": {"batch": 5, "rate": 0.03}}),
    ],
)
def test_the_steps_give_the_in_process_result(tmp_path, shards, kind, settings):
    model = start(tmp_path / "fleet", kind, data=shards, **settings)
    before = weights(model)
    for _ in range(2):
        average(model, [update(model, shard, v) for v, shard in enumerate(shards)])
    train_in_process(kind, tmp_path / "one", shards, 2, **settings)
    assert rounds(model) == 2
    assert weights(model) == weights(tmp_path / "one") != before


def test_vehicles_count_by_their_samples(tmp_path, shards):
    model = start(tmp_path / "fleet", data=shards[0])
    size = beamrig.job("fleet status", input=model)["weights"]
    average(model, [(np.full(size, 1.0), 30), (np.full(size, 5.0), 10)])
    assert np.frombuffer(b"".join(weights(model).values()), np.float32) == pytest.approx(2)


def test_the_model_gains_nothing_of_a_vehicle_but_weights_and_a_count(tmp_path, shards):
    model = start(tmp_path / "fleet", "fusion", data=shards[0])
    before, tensors_before = read_model(model)
    average(model, [update(model, shards[1], 0)])
    after, tensors = read_model(model)
    assert {key for key in after if after[key] != before[key]} == {"training"}
    assert ".npz" not in after["training"]
    assert tensors.keys() == tensors_before.keys()
    assert not tensors.get("training.users")


def test_a_trained_model_starts_a_fleet(tmp_path, shards):
    beamrig.train("position-paper", tmp_path / "old", shards[0], train={"epochs": 1})
    with pytest.raises(beamrig.InputError, match="not a fleet's model"):
        rounds(tmp_path / "old")
    with pytest.raises(beamrig.InputError, match="not a fusion model"):
        start(tmp_path / "fleet", "fusion", train={"from": tmp_path / "old"})
    model = start(tmp_path / "fleet", train={"from": tmp_path / "old"})
    assert rounds(model) == 0
    assert weights(model) == weights(tmp_path / "old")


def test_bad_steps_leave_the_model_alone(tmp_path, shards):
    model = start(tmp_path / "fleet", data=shards[0])
    before = model.read_bytes()
    good, count = update(model, shards[1], 0)
    with pytest.raises(beamrig.InputError, match="another station"):
        update(model, write_samples(tmp_path / "far.npz", 20, 0, station=(0, 30, 4)), 0)
    with pytest.raises(beamrig.InputError, match="not finite"):
        average(model, [(good, count), (good * np.nan, count)])
    with pytest.raises(beamrig.InputError, match="must have a row"):
        average(model, [(good[1:], count)])
    with pytest.raises(beamrig.InputError, match="beam selector"):
        start(model, "hybrid", data=shards[0], overwrite=True)
    assert model.read_bytes() == before
