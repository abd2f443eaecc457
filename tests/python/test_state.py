"""Methods that keep state, and loops that are driven by hand."""

import csv
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

import beamrig

DFT = np.exp(2j * np.pi * np.outer(np.arange(16), np.arange(16)) / 16)
DRIVES = {"array": "16x1", "data": "scene:street,steps=10,drives=0:3", "twin": {"profile": "ideal"}}
FAULTS = [{"kind": "overflow", "first": first, "bursts": 1} for first in range(51, 161, 13)]
FAULTS += [{"kind": "silent", "first": 171, "bursts": 30}]


def estimate(port):
    return (DFT.conj().T @ port.sound(DFT)).conj()


def column(folder, name):
    with open(folder / "frames.csv", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def logging_tracker():
    """Its beam depends on every step and payload since the last reset."""
    logs = []

    class Tracker:
        def __init__(self):
            self.log = []
            logs.append(self.log)

        def reset(self):
            self.log.append(("reset",))
            self.mean, self.rate = 0, 1.0

        def step(self, port):
            beam = estimate(port)
            self.log.append(("step", port.time, complex(beam[0])))
            self.mean = self.mean / (4 + self.rate) + beam * np.exp(-1j * np.angle(beam[0]))
            return self.mean

        def feedback(self, measurement):
            self.log.append(("feedback", measurement.rate, measurement.fault))
            self.rate = measurement.rate

    return Tracker, logs


def count(log, event):
    return sum(entry[0] == event for entry in log)


@pytest.mark.parametrize("record", [False, True])
def test_each_instance_steps_once_a_frame_and_is_reset_for_each_drive(tmp_path, record):
    tracker, logs = logging_tracker()
    beamrig.run(
        tmp_path / "o",
        methods=[tracker],
        frames=30,
        record=record,
        run={"in_order": True},
        **DRIVES,
    )
    assert len(logs) == 2
    for log in logs:
        assert [entry[0] for entry in log] == 3 * (["reset"] + 10 * ["step", "feedback"])
        times = [entry[1] for entry in log if entry[0] == "step"]
        assert times == sorted(set(times))


def test_a_replay_repeats_a_trackers_calls_around_faults_and_restarts(tmp_path):
    tracker, logs = logging_tracker()
    settings = DRIVES | {"twin": {"profile": "ideal", "faults": FAULTS}}
    result = beamrig.run(
        tmp_path / "o",
        methods=[tracker, "ls"],
        frames=30,
        record=True,
        run={"in_order": True},
        **settings,
    )
    assert count(logs[0], "reset") > 3, "the link restarted"
    assert count(logs[0], "step") > 30 - result["faulty_frames"], "it stepped in a faulty frame"
    beamrig.replay(tmp_path / "o", tmp_path / "again", methods=["auto", tracker])
    assert logs[2:] == logs[:2]
    for name in ("fault", "measured_rate", "simulated_rate"):
        assert column(tmp_path / "again", name) == column(tmp_path / "o", name)
    for name, methods in {"alone": [tracker], "swapped": ["ls", tracker]}.items():
        other = beamrig.replay(tmp_path / "o", tmp_path / name, methods=methods)
        assert logs[-2:] == logs[:2], name
        assert other["faults"] == result["faults"]
    unrecorded = beamrig.replay(tmp_path / "o", tmp_path / "new", methods={"new": tracker})
    assert unrecorded["faults"] == result["faults"]


def test_another_methods_nan_costs_a_tracker_no_step(tmp_path):
    class Broken:
        def step(self, port):
            return estimate(port) * np.nan

    tracker, logs = logging_tracker()
    settings = DRIVES | {"frames": 6, "record": True, "run": {"in_order": True}}
    with pytest.raises(beamrig.BeamrigError, match="no frame was free of faults"):
        beamrig.run(tmp_path / "o", methods=[Broken, tracker], **settings)
    assert [count(log, "step") for log in logs] == [6, 6]
    beamrig.replay(tmp_path / "o", tmp_path / "alone", methods=[tracker])
    assert logs[2:] == logs[:2]
    with pytest.raises(beamrig.BeamrigError, match="no frame was free of faults"):
        beamrig.replay(tmp_path / "o", tmp_path / "both", methods=[tracker, Broken])
    assert logs[4:] == logs[:2]


def test_a_replay_says_that_a_tracker_missed_frames(tmp_path):
    methods = [logging_tracker()[0], "ls"]
    beamrig.run(tmp_path / "o", methods=methods, frames=5, record=True, **DRIVES)

    def says_so(name, methods):
        notes = beamrig.replay(tmp_path / "o", tmp_path / name, methods=methods)["notes"]
        return any("lacks 2 frames" in note for note in notes)

    assert not says_so("whole", methods)
    journal = tmp_path / "o" / "iq-journal.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join(lines[:2] + lines[4:]))
    assert says_so("cut", methods)
    assert not says_so("stateless", ["ls"])


def test_eval_follows_each_drive_in_order():
    tracker, logs = logging_tracker()
    beamrig.evaluate("scene:street,steps=50,drives=0:4", [tracker], array="16x1", threads=2)
    events = "".join(entry[0][0] for log in logs for entry in log)
    assert events == 4 * ("r" + 50 * "sf")


@pytest.mark.parametrize("record", [False, True])
def test_a_function_that_hides_state_gets_its_true_rate(tmp_path, record):
    calls = []

    def every_other(port):
        calls.append(estimate(port))
        return calls[-1] if len(calls) % 2 else calls[-1] * np.resize([1, -1], 16)

    beamrig.run(tmp_path / "o", methods=[every_other], frames=8, record=record, **DRIVES)
    rates, bounds = (
        np.array(column(tmp_path / "o", n), float) for n in ("measured_rate", "bound_rate")
    )
    assert list(rates > 0.9 * bounds) == 4 * [True, False]
    assert len(calls) == 16
    assert not list((tmp_path / "o").glob(".*"))


def test_a_functions_late_simulation_sees_the_same_frames_and_scans(tmp_path):
    scans = []

    def function(port):
        scan = port.scan()
        scans.append((port.time, scan.points.tobytes(), scan.grid.tobytes(), scan.heading))
        return estimate(port)

    class Class:
        def step(self, port):
            return estimate(port)

    late = beamrig.run(
        tmp_path / "a", methods={"m": function}, frames=4, run={"lidar": True}, **DRIVES
    )
    prompt = beamrig.run(tmp_path / "b", methods={"m": Class}, frames=4, **DRIVES)
    assert scans[:4] == scans[4:] and len(set(scans)) == 4
    assert column(tmp_path / "a", "simulated_rate") == column(tmp_path / "b", "simulated_rate")
    assert late["methods"]["m"]["simulated_rate"] == prompt["methods"]["m"]["simulated_rate"]


def test_a_killed_run_leaves_a_functions_simulated_rate_empty(tmp_path):
    script = f"""
import os, numpy, beamrig
calls = []
def dies(port):
    calls.append(0)
    if len(calls) == 4:
        os.kill(os.getpid(), {signal.SIGKILL.value})
    return numpy.ones(16)
beamrig.run({os.fspath(tmp_path / "o")!r}, array="16x1", methods=[dies])
"""
    assert subprocess.run([sys.executable, "-B", "-c", script], check=False).returncode == -9
    assert column(tmp_path / "o", "simulated_rate") == 3 * [""]
    assert all(column(tmp_path / "o", "measured_rate"))
    assert not list((tmp_path / "o").glob(".*"))


def test_a_recording_grows_for_a_function_that_sends_ever_more(tmp_path):
    def greedy(port):
        for _ in range(int(port.time) * 150):
            port.sound(DFT[:1])
        return estimate(port)

    result = beamrig.run(tmp_path / "o", methods=[greedy], frames=4, record=True, **DRIVES)
    assert result["recording"]["frames"] == 4
    again = beamrig.replay(tmp_path / "o", tmp_path / "again", methods=[greedy])
    assert again["methods"]["greedy"]["made_probes"] == 0
    assert column(tmp_path / "again", "measured_rate") == column(tmp_path / "o", "measured_rate")


def test_a_replay_leaves_out_a_method_that_it_lacks(tmp_path):
    beamrig.run(tmp_path / "o", methods=["ls", estimate], frames=2, record=True, **DRIVES)
    result = beamrig.replay(tmp_path / "o", tmp_path / "again")
    assert list(result["methods"]) == ["ls"]
    assert any("estimate" in note and "--method" in note for note in result["notes"])
    beamrig.run(tmp_path / "alone", methods=[estimate], frames=2, record=True, **DRIVES)
    with pytest.raises(beamrig.InputError, match=r"estimate is not built in.*--method"):
        beamrig.replay(tmp_path / "alone", tmp_path / "none")


def drive(rig, frames):
    seen = []
    for number in range(frames):
        frame = rig.next()
        rig.set_weights(estimate(rig))
        seen.append((frame.bound_rate, [rig.measure() for _ in range(number % 3)]))
    return seen


def test_a_rig_leaves_a_run_folder_that_can_be_replayed(tmp_path):
    with beamrig.Rig(output=tmp_path / "o", record=True, **DRIVES) as rig:
        seen = drive(rig, 6)
    summary = json.loads((tmp_path / "o" / "summary.json").read_text())
    assert summary["complete"] and summary["frames"] == summary["recording"]["frames"] == 6
    last_rates = [payloads[-1].rate for _, payloads in seen if payloads]
    assert summary["methods"]["manual"]["measured_rate"] == pytest.approx(np.mean(last_rates), 1e-4)
    assert len(set(column(tmp_path / "o", "slots"))) == 1, "with and without a payload"
    bits = [sum(payload.bits_passed for payload in payloads) for _, payloads in seen]
    assert [int(text) for text in column(tmp_path / "o", "bits_passed")] == bits

    with beamrig.Rig(input=tmp_path / "o") as rig:
        assert rig.origin == "replay"
        assert drive(rig, 6) == seen
        with pytest.raises(beamrig.InputError, match="no more frames"):
            rig.next()
    assert json.loads((tmp_path / "o" / "summary.json").read_text()) == summary

    other = beamrig.replay(tmp_path / "o", tmp_path / "again", methods=["omp"])
    assert other["frames"] == 6 and other["methods"]["omp"]["share"] > 0.8


def test_a_rigs_keys_act_or_are_refused(tmp_path):
    with pytest.raises(beamrig.InputError, match="output"):
        beamrig.Rig(record=True, **DRIVES)
    (tmp_path / "rig.yaml").write_text("run:\n  record: true\n  frames: 3\n")
    with beamrig.Rig(tmp_path / "rig.yaml", **DRIVES) as rig:
        assert len(drive(rig, 4)) == 4
    with pytest.raises(beamrig.InputError, match=r"not empty|holds"):
        beamrig.Rig(output=tmp_path, **DRIVES)
    beamrig.Rig(output=tmp_path / "unused", **DRIVES).close()
    assert not (tmp_path / "unused").exists()
