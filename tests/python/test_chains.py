"""Several receive chains, each behind a part of the array, on the field twin."""

import csv
import json

import numpy as np
import pytest
from namespace import only_loopback  # noqa: F401
from program import EXAMPLES, command

import beamrig

PHASER = EXAMPLES / "b210-phaser.yaml"
LINE = {"shape": "16x1"}
TWO_CHIPS = """
radio: {driver: usrp, args: type=x300, carrier: 10.5 GHz, intermediate: 2.2 GHz,
        rx: {channels: [0, 2]}}
link: {max_tx_gain: 25}
rx_array: {driver: adar1000, shape: 8x1, bus: ftdi, pins: [0]}
methods: [ls]
"""


def run(folder, chains, frames=40, **settings):
    twin = {"rx_chains": chains} | settings.pop("twin", {})
    settings = {"methods": ["ls"], "data": "scene:street", "snr": 0, "rx_array": LINE} | settings
    return beamrig.run(folder, frames=frames, twin=twin, **settings)


def column(folder, name):
    with open(folder / "frames.csv") as file:
        return [row[name] for row in csv.DictReader(file)]


def estimate_error_db(folder):
    return np.mean([float(cell) for cell in column(folder, "estimate_error_db") if cell])


def test_ls_needs_half_the_probes_with_two_chains_and_a_quarter_with_four(tmp_path):
    results = {
        n: run(tmp_path / str(n), n, pnr=10, rx_array={"shape": "64x1"})["methods"]["ls"]
        for n in (1, 2, 4)
    }
    assert [result["probes"] for result in results.values()] == [64, 32, 16]
    for chains in (2, 4):
        assert results[chains]["share"] == pytest.approx(results[1]["share"], abs=0.005)
        assert estimate_error_db(tmp_path / str(chains)) < estimate_error_db(tmp_path / "1") + 0.5


@pytest.mark.parametrize(
    "settings",
    [
        {"twin": {"leak": 10}},
        {"twin": {"direct": 10}},
        {"twin": {"clock_drift": 20}},
        {"link": {"level": "noise"}},
        {"tx_array": {"shape": "4x1"}, "rx_array": {"shape": "4x4"}},
    ],
    ids=str,
)
def test_the_estimate_is_as_good_as_with_one_chain(tmp_path, settings):
    one, two = (run(tmp_path / str(n), n, 30, **settings) for n in (1, 2))
    assert two["faulty_frames"] == 0
    assert two["methods"]["ls"]["share"] > one["methods"]["ls"]["share"] - 0.01
    assert estimate_error_db(tmp_path / "2") < estimate_error_db(tmp_path / "1") + 1.5


def test_a_calibration_finds_the_phase_between_the_chains(tmp_path):
    twin = {"rx_chains": 2, "array": {"element_phase": 0}}
    beamrig.job("calibrate", output=tmp_path / "array.json", rx_array=LINE, twin=twin)
    same = {"twin": twin, "methods": ["sweep-interpolated"]}
    raw = run(tmp_path / "raw", 2, calibrate={"first": False}, **same)
    mended = run(tmp_path / "mended", 2, calibration=tmp_path / "array.json", **same)
    assert raw["methods"]["sweep-interpolated"]["share"] < 0.92
    assert mended["methods"]["sweep-interpolated"]["share"] > 0.93
    with pytest.raises(beamrig.BeamrigError, match="phase between the receive chains has changed"):
        same["twin"] = twin | {"chain_phase": 0}
        run(tmp_path / "moved", 2, calibration=tmp_path / "array.json", **same)


def test_a_method_gets_each_chains_value(tmp_path):
    errors = []

    def compare(port):
        probes = np.exp(2j * np.pi * np.random.default_rng(len(errors)).random((8, 16)))
        parts, whole = port.sound_chains(probes), port.sound(probes)
        errors.append(np.mean(abs(parts.sum(1) / np.sqrt(2) - whole) ** 2))
        assert abs(parts[:, 0] - parts[:, 1]).max() > 0.5
        return probes[0]

    run(tmp_path / "out", 2, 10, methods={"compare": compare}, pnr=30)
    assert 0 < np.mean(errors) < 0.02


def test_a_recording_has_a_channel_for_each_chain_and_replays_exactly(tmp_path):
    methods = ["ls", "sweep"]
    run(tmp_path / "a", 2, 6, methods=methods, record=True, twin={"leak": 0})
    meta = json.loads((tmp_path / "a" / "iq.sigmf-meta").read_text())
    last = meta["annotations"][-1]
    samples = np.fromfile(tmp_path / "a" / "iq.sigmf-data", np.complex64).reshape(-1, 2)
    assert meta["global"]["core:num_channels"] == 2
    assert len(samples) == last["core:sample_start"] + last["core:sample_count"]
    beamrig.replay(tmp_path / "a", tmp_path / "b")
    for name in ("measured_rate", "estimate_error_db"):
        assert column(tmp_path / "a", name) == column(tmp_path / "b", name)
    weaker = beamrig.replay(tmp_path / "a", tmp_path / "c", pnr=5, methods=["ls"], probes=16)
    assert 0.85 < weaker["methods"]["ls"]["share"] < 0.99


def test_a_waveform_and_a_track_use_the_sum(tmp_path):
    with beamrig.Rig(rx_array=LINE, twin={"rx_chains": 2}, snr=10) as rig:
        rig.next()
        sent = np.exp(2j * np.pi * 0.05 * np.arange(100_000))
        book = np.fft.fft(np.eye(16))
        heard = abs(rig.sound(book))
        capture = rig.transceive(sent, book[heard.argmax()])
        assert abs(capture).mean() == pytest.approx(heard.max(), rel=0.15)
    track = beamrig.track(None, methods=["ls", "kalman"], duration=0.3, twin={"rx_chains": 2})
    assert track["methods"]["kalman"]["share"] > 0.8


def test_the_phaser_uses_all_eight_elements(tmp_path):
    table = tmp_path / "phaser.json"
    assert command("calibrate", PHASER, "--rehearse", "-o", table)["dead"] == []
    flags = ("--rehearse", "--calibration", table, "--frames", 20, "--snr", 0)
    result = command("run", PHASER, *flags, "-o", tmp_path / "run")
    assert result["faulty_frames"] == 0
    assert result["methods"]["sweep"]["measured_rate"] > np.log2(1 + 4.5)


@pytest.mark.parametrize("wiring", ["[0, 1, 2, 3, 4, 5, 6, 7]", "[6, 7, 4, 5, 2, 3, 0, 1]"])
def test_the_cables_may_be_in_either_order(tmp_path, wiring):
    (tmp_path / "rig.yaml").write_text(TWO_CHIPS)
    flags = ("--rehearse", "--frames", 20, "--snr", 0, "--set", f"rx_array.element_map={wiring}")
    ls = command("run", tmp_path / "rig.yaml", *flags, "-o", tmp_path / "run")["methods"]["ls"]
    assert (ls["probes"], ls["share"] > 0.93) == (4, True)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("rx_array.element_map=[0, 2, 4, 6, 1, 3, 5, 7]", "reach more than one receive chain"),
        ("radio.rx.channels=[0, 0]", "channel 0 comes twice"),
        ("radio.rx.channels=[0, 1, 2]", "cannot be shared equally among 3"),
        ("radio.tx.channels=[0, 1]", "a transmitter one"),
    ],
)
def test_wiring_that_cannot_work_is_refused(tmp_path, setting, message):
    (tmp_path / "rig.yaml").write_text(TWO_CHIPS)
    with pytest.raises(AssertionError, match=message):
        command("run", tmp_path / "rig.yaml", "--rehearse", "--set", setting, "-o", tmp_path / "x")


@pytest.mark.parametrize("phase", range(4))
def test_an_echo_is_not_taken_for_a_step_between_the_chains(tmp_path, phase):
    twin = {"rx_chains": 2}
    beamrig.job("calibrate", output=tmp_path / "array.json", rx_array=LINE, twin=twin)
    rays = np.exp(1j * np.pi * np.outer([0.2, -0.6], np.arange(16)))
    np.save(tmp_path / "room.npy", np.tile([1, 0.4 * 1j**phase] @ rays, (4, 1)))
    settings = {"data": str(tmp_path / "room.npy"), "calibration": tmp_path / "array.json"}
    assert run(tmp_path / "out", 2, 4, **settings)["methods"]["ls"]["share"] > 0.9


def test_a_chain_that_hears_nothing_is_named(tmp_path):
    faults = [{"kind": "dead", "end": "rx", "element": element} for element in range(8, 16)]
    notes = run(tmp_path / "out", 2, 4, twin={"faults": faults}, calibrate={"first": False})[
        "notes"
    ]
    assert any("receive chain 1 heard none" in note for note in notes)
