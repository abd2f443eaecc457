"""`track` through the link, on the twin and from its recordings."""

import csv
import os
import subprocess

import numpy as np
import pytest
from program import BEAMRIG

import beamrig

SMALL = {"array": 8, "calibrate": {"slots": 600}}
BOTH = {"tx_array": {"shape": "8x1"}, "rx_array": {"shape": "4x1"}, "calibrate": {"slots": 600}}


def updates_of(folder):
    with open(folder / "updates.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    texts = ("method", "fault")
    return {
        name: np.array([row[name] if name in texts else float(row[name] or "nan") for row in rows])
        for name in rows[0]
    }


def steps(folder, levels_db, sines, step="100ms"):
    """One path to a line of 8, with a level and a direction for each step."""
    phases = np.exp(1j * np.pi * np.outer(sines, np.arange(8)))
    np.save(folder / "h.npy", phases * 10 ** (np.array(levels_db)[:, None] / 20))
    return f"{folder}/h.npy,step={step}"


@pytest.mark.parametrize("array", [{}, {"max_steps": 0}, {"index_only": True}])
def test_a_fade_of_15_db_reads_15_db(tmp_path, array):
    data = steps(tmp_path, [0, 0, 0, -15, -15, 0, 0], [0.25] * 7)
    result = beamrig.track(
        tmp_path / "out",
        data=data,
        methods=["sweep"],
        snr=5,
        pnr=30,
        twin={"array": array},
        **SMALL,
    )
    updates = updates_of(tmp_path / "out")
    time, rsrp = updates["time_s"], updates["rsrp_db"]
    clear = np.nanmedian(rsrp[(time > 0.1) & (time < 0.25)])
    assert clear == pytest.approx(9.03, abs=0.6)
    assert clear - np.nanmedian(rsrp[(time > 0.31) & (time < 0.45)]) == pytest.approx(15, abs=0.5)
    scores = result["methods"]["sweep"]
    assert scores["longest_outage_s"] == pytest.approx(0.2, abs=0.01)
    assert scores["faulty_s"] < 0.01
    assert result["origin"] == "twin"


@pytest.mark.parametrize("method", ["sweep", "kalman", "multitrack"])
def test_the_link_is_back_after_an_outage_of_10_s(tmp_path, method):
    levels = [0] + [-np.inf] * 20 + [0, 0]
    data = steps(tmp_path, levels, [0.3] * 10 + [-0.5] * 13, "500ms")
    track = {"interval": "10 ms", "payload_period": "10 ms"}
    twin = {"carrier": "60 GHz", "clock_drift": 2}
    result = beamrig.track(
        tmp_path / "out",
        data=data,
        methods=[method],
        snr=5,
        pnr=15,
        track=track,
        twin=twin,
        **SMALL,
    )
    updates = updates_of(tmp_path / "out")
    time = updates["time_s"]
    dark = (time > 0.52) & (time < 10.48) & (updates["fault"] == "")
    assert dark.sum() > 900
    assert (updates["outage"][dark] == 1).all()
    assert updates["rate"][dark].mean() < 0.02
    assert (updates["snr_db"][time >= 10.5][3:] > 10).mean() > 0.98
    assert updates["snr_db"][time >= 10.5][3] > 10
    assert result["methods"][method]["longest_outage_s"] == pytest.approx(10, abs=0.05)


def test_an_x310_changes_its_beam_1000_times_a_second(tmp_path):
    beams = np.exp(-2j * np.pi * np.outer(np.arange(8), np.arange(8)) / 8)

    class Busy:
        updates = 0

        def step(self, port):
            self.updates += 1
            port.sound(np.roll(beams, self.updates, 0)[:4])
            return beams[self.updates % 2]

    track = {"interval": "1 ms"}
    beamrig.track(tmp_path / "out", methods=[Busy], duration=0.5, track=track, **SMALL)
    updates = updates_of(tmp_path / "out")
    assert len(updates["time_s"]) >= 495  # a stall of the host costs a few
    assert (updates["probes"] >= 4).all()
    assert np.diff(updates["tx_angle_deg"]).all()
    assert (updates["fault"] == "").mean() > 0.99


def test_a_device_fault_is_marked_and_is_no_outage(tmp_path):
    data = steps(tmp_path, [0] * 6, [0.25] * 6)
    faults = [{"kind": "overflow", "first": 300, "bursts": 20}]
    twin = {"profile": "ideal", "faults": faults}
    result = beamrig.track(
        tmp_path / "out", data=data, methods=["kalman"], snr=5, twin=twin, array=8
    )
    scores = result["methods"]["kalman"]
    assert scores["outage"] == 0
    assert 0.005 < scores["faulty_s"] < 0.025
    assert (
        scores["faults"]["overflow"] == (updates_of(tmp_path / "out")["fault"] == "overflow").sum()
    )
    assert scores["faults"]["overflow"] > 0

    del faults[0]["bursts"]
    faults[0]["first"] = 100
    with pytest.raises(beamrig.BeamrigError, match="no update was free of faults"):
        beamrig.track(data=data, twin=twin, array=8, track={"unscored": 0.3})


def test_a_flawless_twin_agrees_with_a_simulation_of_its_timing():
    settings = dict(methods=["kalman", "multitrack"], duration=2, twin={"profile": "ideal"})
    result = beamrig.track(**settings)
    simulated = beamrig.track(simulate=True, **settings)
    for name, scores in result["methods"].items():
        budget = scores["budget"]
        assert budget["simulated"] == simulated["methods"][name]["share"]
        assert budget["rf"] == scores["share"]
        assert budget["probes"] == pytest.approx(budget["timing"], abs=0.03)
        assert budget["rf"] == pytest.approx(budget["probes"], abs=0.01)


def test_the_budget_names_the_cause():
    def steps_of(**twin):
        twin = {"profile": "ideal", **twin}
        result = beamrig.track(methods=["kalman"], duration=0.5, snr=10, twin=twin, **BOTH)
        budget = result["methods"]["kalman"]["budget"]
        return -np.diff([budget[key] for key in ("probes", "quantisation", "array", "rf")])

    assert (steps_of(array={"bits": 2}) > 0.03).tolist() == [True, False, False]
    assert (steps_of(phase_noise=True, carrier="60 GHz") > 0.03).tolist() == [False, False, True]


@pytest.mark.parametrize("array", [{}, {"max_steps": 0}])
def test_a_codebooks_beams_are_logged_with_their_weights(tmp_path, array):
    book = np.exp(-1j * np.pi * np.outer(np.linspace(-0.75, 0.75, 7), np.arange(8)))
    np.save(tmp_path / "book.npy", book)
    result = beamrig.track(
        tmp_path / "out",
        data=steps(tmp_path, [0] * 4, [0.25] * 4),
        methods=["sweep"],
        twin={"profile": "ideal", "array": array},
        codebook={"tx": tmp_path / "book.npy"},
        **SMALL,
    )
    beams = np.load(tmp_path / "out/beams-sweep.npz")
    np.testing.assert_allclose(beams["tx"][-1], book[beams["tx_beam"][-1]] / 8**0.5, atol=1e-6)
    budget = result["methods"]["sweep"]["budget"]
    assert budget["simulated"] is None
    assert array or budget["probes"] == pytest.approx(budget["rf"], abs=0.03)


@pytest.mark.parametrize(
    "twin", [{"late_share": 0.02}, {"array": {"max_steps": 0}}, {"direct": -5}]
)
def test_a_recorded_track_replays_exactly(tmp_path, twin):
    first, again = tmp_path / "first", tmp_path / "again"
    settings = dict(methods=["sweep", "multitrack"], episodes=2, duration=0.25, twin=twin, **BOTH)
    recorded = beamrig.track(first, record=True, **settings)
    replayed = beamrig.replay(first, again)
    assert (recorded["origin"], replayed["origin"]) == ("twin", "replay")
    assert replayed["methods"] == recorded["methods"] == beamrig.track(**settings)["methods"]
    assert (again / "updates.csv").read_text() == (first / "updates.csv").read_text()
    one = beamrig.replay(first, tmp_path / "one", methods=["multitrack"])
    assert one["methods"] == {"multitrack": recorded["methods"]["multitrack"]}


def test_a_replay_refuses_what_was_not_recorded(tmp_path):
    first = tmp_path / "first"
    beamrig.track(first, record=True, methods=["kalman"], duration=0.2, **SMALL)
    for settings, cause in [
        ({"methods": ["omp"]}, "omp was not recorded"),
        ({"pnr": 0}, "cannot change"),
        ({"kalman": {"step": 1}}, "other beams than were recorded"),
    ]:
        with pytest.raises(beamrig.InputError, match=cause):
            beamrig.replay(first, tmp_path / "again", overwrite=True, **settings)
    with pytest.raises(beamrig.InputError, match="needs a folder"):
        beamrig.track(record=True)

    journal = (first / "iq-journal.jsonl").read_text().splitlines(keepends=True)
    (first / "iq-journal.jsonl").write_text("".join(journal[:31] + journal[32:]))
    result = beamrig.replay(first, tmp_path / "again", overwrite=True)
    assert any("1 pass ends early" in note for note in result["notes"])
    assert len(updates_of(tmp_path / "again")["time_s"]) == 30


def test_without_a_scenario_surveys_give_the_bound(tmp_path):
    data = steps(tmp_path, [0, 0, 0, -10, -10], [0.25] * 5)
    settings = dict(data=data, methods=["sweep"], pnr=15, track={"survey_period": "50 ms"}, **SMALL)
    beamrig.track(tmp_path / "first", record=True, **settings)
    (tmp_path / "h.npy").unlink()
    result = beamrig.replay(tmp_path / "first", tmp_path / "again")
    assert "a survey every 0.05 s" in result["bound"]
    true, surveyed = (updates_of(tmp_path / name)["bound_snr_db"] for name in ("first", "again"))
    assert np.nanpercentile(abs(true - surveyed), 80) < 0.5
    assert np.nanmax(surveyed) - np.nanmin(surveyed) > 9


def test_a_lidar_warns_the_methods_on_the_air():
    warned = []

    class Listener:
        def step(self, port):
            warned.append(bool(port.warnings()))
            return np.ones(8)

    track = {"lidar": True, "interval": "50 ms", "payload_period": "50 ms"}
    result = beamrig.track(methods=[Listener], track=track, twin={"profile": "ideal"}, array=8)
    assert any(warned[:80])
    assert 35 < result["lidar"]["scans"] <= 40


def test_memory_does_not_grow_with_time(tmp_path):
    def peak_kb(seconds):
        command = [
            BEAMRIG,
            "track",
            "--array=4",
            "--profile=ideal",
            "--method=kalman",
            "--threads=1",
        ]
        command += [f"--duration={seconds}", "--interval=20ms", "--set=track.payload_period=20ms"]
        command += ["--set=link.training_symbols=4", "-o", tmp_path / str(seconds)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        assert status == 0
        return usage.ru_maxrss

    assert peak_kb(150) < peak_kb(25) + 1000
