"""Made-up labelled samples, and model files as NumPy sees them."""

import json

import numpy as np

import beamrig


def write_samples(path, count, seed, station=(0, 0, 4)):
    """A road past a station with 16 x 2 beams, where the best beam points at the vehicle."""
    rng = np.random.default_rng(seed)
    position = rng.uniform([5, -49, 1.5], [15, 49, 2], (count, 3))
    sine = position[:, 1] / np.hypot(position[:, 0], position[:, 1])
    grid = (rng.random((count, 20, 100)) < 0.02).astype(np.int8)
    grid[np.arange(count), position[:, 0].astype(int), (position[:, 1] + 50).astype(int)] = -2
    np.savez(
        path,
        labelled_version=[1],
        coverage=[16, 2, *station, 20, 100, 0, 0.5, -49.5, 0, 1, 1, 1, *[0] * 8],
        origin=np.frombuffer(b"simulation", np.uint8),
        position=position,
        best=2 * (8 + 8 * sine).astype(int) + (sine > 0),
        grid=grid,
    )
    return str(path)


def read_model(path):
    """The file's metadata, and its tensors' bytes by name."""
    data = path.read_bytes()
    body = 8 + int.from_bytes(data[:8], "little")
    header = json.loads(data[8:body])
    metadata = header.pop("__metadata__")
    return metadata, {k: data[body:][slice(*v["data_offsets"])] for k, v in header.items()}


def weights(path):
    tensors = read_model(path)[1].items()
    return {k: v for k, v in tensors if not k.startswith(("training.", "yardstick."))}


def rounds(path):
    return beamrig.job("fleet status", input=path)["rounds"]


def update(model, source, number):
    """A vehicle's weights and its count of samples."""
    path = model.with_name("update.npy")
    federated = {"vehicle": number}
    result = beamrig.job("fleet update", input=model, data=source, output=path, federated=federated)
    return np.load(path), result["samples"]


def average(model, updates):
    rows, samples = zip(*updates, strict=True)
    np.save(model.with_name("updates.npy"), rows)
    federated = {"updates": model.with_name("updates.npy"), "samples": samples}
    beamrig.job("fleet average", input=model, output=model, federated=federated)


def train_in_process(kind, path, shards, count, federated=None, **settings):
    federated = {"vehicles": len(shards), "shards": "order", **(federated or {})}
    beamrig.train(kind, path, shards, federated=federated, **{"train.rounds": count}, **settings)
