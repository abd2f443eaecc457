"""`sound` on the field twin, against rooms whose paths are known."""

import csv
import json

import numpy as np
import pytest
from program import EXAMPLES, command

import beamrig

SIVERS = (EXAMPLES / "x310-sivers.yaml", "--rehearse")
PATHS = [(0, 0, 0.25), (200e-9, -0.9, -0.5), (507e-9, -30, 0.25)]  # delay, dB, sine


def line(elements, sine):
    return np.exp(1j * np.pi * np.arange(elements) * sine)


def room(path, responses, paths=PATHS):
    frequency = (np.arange(512) - 256) * 50e6 / 512
    channel = sum(
        10 ** (db / 20) * np.outer(response, np.exp(1j * i - 2j * np.pi * frequency * delay))
        for i, ((delay, db, _), response) in enumerate(zip(paths, responses, strict=True))
    )
    np.save(path, channel[None].astype(np.complex64))
    return str(path)


def line_room(path, paths=PATHS):
    return room(path, [line(16, sine) for *_, sine in paths], paths)


def table(folder, name):
    with open(folder / f"table-{name}.csv", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def sounded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    data = line_room(folder / "h.npy")
    return data, folder / "room", command("sound", *SIVERS, "--data", data, "-o", folder / "room")


def test_the_paths_are_found_through_the_real_drivers(sounded):
    _, folder, result = sounded
    assert (result["origin"], result["profile"], result["faulty_frames"]) == ("twin", "field", 0)
    stored = np.load(folder / "cir.npz")
    assert stored["cir"].shape == (10, 16, 128)
    profile = 10 * np.log10(np.mean(abs(stored["cir"]) ** 2, axis=(0, 1)))
    profile -= profile.max()
    inner = profile[1:-1]
    peaks = 1 + np.flatnonzero((inner > profile[:-2]) & (inner > profile[2:]) & (inner > -38))
    assert stored["delay_s"][peaks] == pytest.approx([p[0] for p in PATHS], abs=20e-9)
    assert profile[peaks[:2]] == pytest.approx([0, -0.9], abs=0.5)
    assert profile[peaks[2]] == pytest.approx(-30, abs=1.5)
    assert [p["tx_beam"] for p in result["paths"]] == [2, 12, 2]
    assert [p["delay_s"] for p in result["paths"]] == pytest.approx([0, 200e-9, 507e-9], abs=8e-9)
    assert [row["paths"] for row in table(folder, "frames")] == ["3"] * 10
    delay, power = np.array([(d, 10 ** (db / 10)) for d, db, _ in PATHS]).T
    spread = np.sqrt(np.cov(delay, aweights=power, bias=True))
    assert result["delay_spread_s"] == pytest.approx(spread, rel=0.02)


def test_the_room_played_back_gives_the_first_rate(sounded, tmp_path):
    data, folder, _ = sounded
    flags = ("--frames", 60, "--method", "ls", "--method", "sweep")
    first, again = (
        command("run", *SIVERS, *flags, "--data", source, "-o", tmp_path / name)["methods"]
        for name, source in (("first", data), ("again", folder))
    )
    for name in first:
        assert again[name]["measured_rate"] == pytest.approx(first[name]["measured_rate"], abs=0.1)


def test_the_source_keeps_its_delays_at_another_sample_rate(sounded, tmp_path):
    twin = {"sample_rate": 25e6, "profile": "ideal"}
    paths = beamrig.sound(tmp_path / "again", frames=1, data=str(sounded[1]), twin=twin)["paths"]
    assert (paths[1]["delay_s"], paths[1]["power_db"]) == (
        pytest.approx(200e-9, abs=4e-9),
        pytest.approx(-0.9, abs=0.5),
    )


def test_a_model_trains_on_the_channel_at_the_carrier(sounded, tmp_path):
    data, folder, _ = sounded
    truth = np.load(data)[0, :, 256]
    for channel in beamrig.channels(folder)[:, :, 0]:
        match = abs(np.vdot(truth, channel)) / np.linalg.norm(truth) / np.linalg.norm(channel)
        assert match > 0.98
    beamrig.train("hybrid", tmp_path / "m.safetensors", str(folder), train={"epochs": 1})
    assert (tmp_path / "m.safetensors").stat().st_size


def test_pairs_have_the_transmitter_fastest_and_the_first_path_comes_first(tmp_path):
    paths = [(0, -6, 0), (300e-9, 0, 0)]
    ends = [np.kron(line(4, 0.5), line(8, 0.25)), np.kron(line(4, -0.5), line(8, 0.75))]
    arrays = {"tx_array": {"shape": "8x1"}, "rx_array": {"shape": "4x1"}}
    data = room(tmp_path / "h.npy", ends, paths)
    result = beamrig.sound(tmp_path / "out", frames=2, data=data, **arrays)
    found = [(round(p["delay_s"] * 1e8), p["tx_beam"], p["rx_beam"]) for p in result["paths"]]
    assert found == [(0, 1, 1), (30, 3, 3)]
    assert result["paths"][0]["rx_azimuth_deg"] == pytest.approx(30, abs=2)
    cir = np.load(tmp_path / "out" / "cir.npz")["cir"]
    assert np.argmax(abs(cir[0]).max(1)) == 3 * 8 + 3
    assert abs(cir[0]).max() ** 2 == pytest.approx(32 * 0.8, rel=0.15)
    assert (tmp_path / "out" / "figure-pairs.pdf").exists()


def test_a_channel_that_moves_is_not_averaged(tmp_path):
    repeats = {}
    for speed in (0, 3):
        settings = {"data": "scene:block,range=5:6", "array": 16, "twin": {"speed": speed}}
        beamrig.sound(tmp_path / str(speed), frames=3, **settings)
        repeats[speed] = [int(row["repeats"]) for row in table(tmp_path / str(speed), "frames")]
    assert repeats[0] == [8] * 3
    assert max(repeats[3]) < 8


def test_a_stop_keeps_the_frames_so_far(tmp_path):
    def stop(task, done, total):
        if task == "sounding frames" and done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        beamrig.sound(tmp_path / "out", array=8, progress=stop)
    assert not json.loads((tmp_path / "out" / "summary.json").read_text())["complete"]
    assert len(np.load(tmp_path / "out" / "cir.npz")["cir"]) == 2


def test_too_many_frames_and_a_failing_radio_leave_no_folder(tmp_path):
    with pytest.raises(beamrig.InputError, match="1 GiB"):
        beamrig.sound(tmp_path / "out", frames=100000)
    with pytest.raises(beamrig.BeamrigError, match="lost received samples"):
        beamrig.sound(tmp_path / "out", array=8, twin={"faults": [{"kind": "overflow"}]})
    assert not (tmp_path / "out").exists()


def test_a_method_and_its_run_get_each_probes_spectrum(tmp_path):
    paths, errors = [(0, 0, 0.25), (200e-9, -6, -0.5)], []
    probe = line(16, -0.25) + line(16, 0.5)
    probe = np.exp(1j * np.angle(probe + 1e-3))

    def wide(port):
        spectra, hz = port.sound_spectra(np.tile(probe, (8, 1))), port.subcarriers_hz
        true = sum(
            10 ** (db / 20) * (line(16, sine) @ probe) * np.exp(1j * i - 2j * np.pi * hz * delay)
            for i, (delay, db, sine) in enumerate(paths)
        ) / np.sqrt(16 * 1.25)
        errors.append(np.std(abs(spectra.mean(0)) - abs(true)) / np.std(abs(true)))
        return probe

    methods, twin = {"wide": wide, "ls": None}, {"profile": "ideal"}
    data, keys = line_room(tmp_path / "h.npy", paths), {"array": 16, "pnr": 35, "frames": 3}
    out = tmp_path / "run"
    beamrig.run(
        out, data=data, methods=methods, twin=twin, record=True, run={"spectra": True}, **keys
    )
    assert len(errors) == 6  # on the air, and for the simulated rate
    assert max(errors) < 0.2
    rounds = np.genfromtxt(
        out / "spectra.csv", delimiter=",", names=True, dtype=None, encoding=None
    )
    spectra = np.load(out / "spectra.npy")
    assert (
        spectra.shape == (rounds["probes"].sum(), len(np.load(out / "spectra-hz.npy"))) == (72, 52)
    )
    beamrig.replay(out, tmp_path / "again", methods=methods, run={"spectra": True})
    np.testing.assert_allclose(np.load(tmp_path / "again/spectra.npy"), spectra, atol=1e-5)
    with pytest.raises(beamrig.InputError, match="has no spectra"):
        beamrig.replay(out, tmp_path / "louder", methods={"wide": wide}, pnr=38)
    beamrig.replay(out, tmp_path / "other", methods={"other": wide})
    beamrig.replay(out, tmp_path / "new", methods=["omp"])


@pytest.mark.parametrize("twin", [{}, {"clock_drift": 20}, {"profile": "lab"}], ids=str)
def test_the_mean_of_a_spectrum_is_the_probes_value(tmp_path, twin):
    errors, probes = [], np.fft.fft(np.eye(16))

    def both(port):
        values, spectra = port.sound(probes), port.sound_spectra(probes)
        errors.append(np.linalg.norm(spectra.mean(1) - values) / np.linalg.norm(values))
        return probes[abs(values).argmax()]

    beamrig.run(tmp_path / "a", methods=[both], array=16, pnr=30, frames=4, twin=twin, record=True)
    beamrig.replay(tmp_path / "a", tmp_path / "b", methods=[both])
    assert len(errors) == 16  # each run's frames, and their simulated rates
    assert max(errors) < 0.3


def test_without_a_band_a_spectrum_is_its_value():
    def flat(port):
        assert port.subcarriers_hz.tolist() == [0]
        probes = np.fft.fft(np.eye(8))
        return probes[abs(port.sound_spectra(probes)[:, 0]).argmax()]

    result = beamrig.evaluate("scene:street", {"flat": flat, "sweep": None}, array=8, pnr=40)
    assert result["methods"]["flat"]["share"] > result["methods"]["sweep"]["share"] - 0.01
