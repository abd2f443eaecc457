"""A real SuperLink and real SuperNodes, set up as docs/guides/federation.md says."""

import shutil
import signal
import ssl
from http.client import HTTPSConnection

import pytest
from fleet_support import average, rounds, train_in_process, update, weights, write_samples

pytest.importorskip("flwr")

VEHICLES = ["a", "b", "c"]
GATE, SUPERLINK = 9092, 9093


def control_status(lab, port):
    trust = ssl.create_default_context(cafile=lab.folder / "fleet/a/station.crt")
    trust.verify_flags |= ssl.VERIFY_X509_STRICT  # the default from Python 3.13
    connection = HTTPSConnection("127.0.0.1", port, context=trust, timeout=60)
    connection.request(
        "POST", "/v1/control/list-runs", b"", {"Content-Type": "application/protobuf"}
    )
    with connection.getresponse() as response:
        return response.status


def set_up(lab):
    lab.start("keys", "keys", "fleet", *VEHICLES, "unknown", f"--station=127.0.0.1:{GATE}")
    assert lab.finish("keys") == 0
    (lab.folder / "fleet/station/vehicles/unknown.pub").unlink()
    shards = [
        write_samples(lab.folder / "fleet" / name / "samples.npz", 64, seed)
        for seed, name in enumerate(VEHICLES)
    ]
    lab.start("start", "start", "lidar-cnn", "-o", "model", *(f"--data={s}" for s in shards))
    assert lab.finish("start") == 0
    return shards


def test_a_fleet_trains_through_kills_and_refuses_a_stranger(lab):
    shards = set_up(lab)
    model, expected = lab.folder / "model", lab.folder / "expected"
    station = lab.start("first", "station", "fleet/station", model, "--rounds=50", "--quorum=3")
    lab.until(lambda: "listening" in lab.log("first"))
    for port, name in enumerate([*VEHICLES, "unknown"], 9100):
        lab.start(name, "vehicle", f"fleet/{name}", f"--local-port={port}")

    # Neither an unknown key nor a control request gets in.
    lab.until(lambda: "the SuperNode has ended" in lab.log("unknown"))
    lab.processes["unknown"].terminate()
    assert "Failed to activate SuperNode" in lab.log("unknown")
    assert "SuperNode ID" not in lab.log("unknown")
    assert (control_status(lab, SUPERLINK), control_status(lab, GATE)) == (200, 403)

    # A station that is killed leaves the in-process result, to the bit.
    lab.until(lambda: "round 2 saved" in lab.log("first"))
    station.kill()
    station.wait()
    done = rounds(model)
    train_in_process("lidar-cnn", expected, shards, done)
    assert weights(model) == weights(expected)

    # It resumes, and the round survives a vehicle that is killed with the model in its hands.
    shutil.copy(model, expected)
    average(expected, [update(expected, shards[v], v) for v in (0, 2)])
    sessions = lab.log("b").count("SuperNode ID")
    lab.start("second", "station", "fleet/station", model, f"--rounds={done + 1}", "--grace=2")
    lab.until(lambda: lab.log("b").count("SuperNode ID") > sessions)
    lab.processes["b"].send_signal(signal.SIGSTOP)  # its SuperNode goes on
    lab.until(lambda: "Received successfully" in lab.log("b").rpartition("SuperNode ID")[2])
    lab.processes["b"].kill()
    assert lab.finish("second") == 0
    assert "b is left out" in lab.log("second")
    assert rounds(model) == done + 1
    assert weights(model) == weights(expected)

    # The code that a station sends is never unpacked on a vehicle.
    assert list(lab.folder.glob("fleet/*/flower/apps")) == [
        lab.folder / "fleet/station/flower/apps"
    ]
