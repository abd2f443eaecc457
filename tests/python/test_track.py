"""`track` with no IQ: its rules of time, and scores that NumPy can repeat from the saved beams."""

import csv
import json

import numpy as np
import pytest

import beamrig

ARRAYS = {"tx_array": {"shape": "8x1"}, "rx_array": {"shape": "4x1"}}


def rows_of(folder, method=None):
    with open(folder / "updates.csv", newline="") as file:
        return [row for row in csv.DictReader(file) if method in (None, row["method"])]


def column(rows, name):
    return np.array([float(row[name] or "nan") for row in rows])


def line(elements, sine):
    return np.exp(1j * np.pi * np.arange(elements) * sine)


@pytest.fixture
def turning(tmp_path):
    channel = np.outer(line(4, 0), line(8, 0.2))
    np.save(tmp_path / "h.npy", channel.reshape(1, -1).astype(np.complex64))
    return str(tmp_path / "h.npy"), np.tile(channel, (501, 1, 1))


def test_the_saved_beams_give_the_scores(tmp_path, turning):
    data, channel = turning
    out = tmp_path / "out"
    result = beamrig.track(
        out, simulate=True, data=data, methods=["sweep"], snr=0, duration=0.5, **ARRAYS
    )
    beams = np.load(out / "beams-sweep.npz")
    times = np.arange(100, 500) * 1e-3
    used = np.searchsorted(beams["time_s"], times + 1e-12, "right") - 1
    value = np.einsum("nr,nrt,nt->n", beams["rx"][used], channel[100:500], beams["tx"][used])
    start, end = beams["probing_s"].T
    overlap = np.minimum(end, times[:, None] + 1e-3) - np.maximum(start, times[:, None])
    data_share = 1 - np.clip(overlap, 0, None).sum(1) / 1e-3
    bound = np.log2(1 + 32 * abs(channel[100:500, 0, 0]) ** 2)
    scores = result["methods"]["sweep"]
    share = (np.log2(1 + abs(value) ** 2) * data_share).sum() / bound.sum()
    assert scores["share"] == pytest.approx(share, abs=1e-4)
    assert scores["outage"] == pytest.approx(np.mean(abs(value) ** 2 < 10**0.3)) == 0
    assert scores["probing"] == pytest.approx(32 * 20e-6 / 5e-3)
    assert result["origin"] == "simulation"
    saved = json.loads((out / "summary.json").read_text())["methods"]["sweep"]
    assert saved["share"] == pytest.approx(scores["share"])

    rows = rows_of(out)[20:]
    assert np.dot(column(rows, "rate"), column(rows, "duration_s")) / 0.4 == pytest.approx(
        scores["rate"]
    )
    sines = np.sin(np.radians(column(rows, "tx_angle_deg")[:39]))
    assert abs(sines - 0.2).max() < 0.2


def test_soundings_take_time_and_have_their_own_phase(tmp_path, turning):
    seen = []
    beam = (line(8, -0.2), line(4, 0))

    class Twice:
        def step(self, port):
            probes = tuple(np.tile(weights, (100, 1)) for weights in beam)
            first = port.sound(probes)
            between = port.link.now_s
            port.steer(beam)
            seen.append((port.time, between, first, port.sound(probes), port.link))
            return np.ones(8), np.ones(4)

        def feedback(self, measurement):
            raise AssertionError("methods see only probes")

    settings = dict(simulate=True, data=turning[0], methods=[Twice], duration=0.2, **ARRAYS)
    beamrig.track(tmp_path / "out", **settings)
    time, between, first, _, link = seen[1]
    assert (time, between, link.now_s) == pytest.approx((0.01, 0.013, 0.016))
    assert np.var(first) == pytest.approx(link.noise, rel=0.3)
    assert link.noise == pytest.approx(10**-0.5)
    assert abs(first.mean()) == pytest.approx(32**0.5, rel=0.05)
    assert abs(np.mean([np.sign(a.mean() / b.mean()).real for _, _, a, b, _ in seen])) < 0.7
    times = np.load(next((tmp_path / "out").glob("beams-*.npz")))["time_s"]
    assert times[:4] == pytest.approx([0, 0.003, 0.006, 0.013])

    seen.clear()
    beamrig.track(**settings, track={"phases": False})
    assert not seen[0][4].phases
    assert not seen[0][2].imag.any()


def test_threads_and_other_methods_change_nothing(tmp_path):
    settings = dict(simulate=True, episodes=3, duration=0.3)
    one = beamrig.track(tmp_path / "one", methods=["omp"], threads=1, **settings)
    many = beamrig.track(tmp_path / "many", methods=["sweep", "omp"], threads=3, **settings)
    assert one["methods"]["omp"] == many["methods"]["omp"]
    assert rows_of(tmp_path / "one") == rows_of(tmp_path / "many", "omp")
    assert beamrig.track(methods=["omp"], seed=2, **settings)["methods"] != one["methods"]


def test_results_are_not_replaced_unasked(tmp_path):
    beamrig.track(tmp_path / "out", simulate=True, duration=0.2)
    with pytest.raises(beamrig.InputError):
        beamrig.track(tmp_path / "out", simulate=True, duration=0.2)
    beamrig.track(tmp_path / "out", simulate=True, duration=0.2, overwrite=True)
    with pytest.raises(beamrig.InputError, match="ends before its scores begin"):
        beamrig.track(simulate=True, duration=0.05)


def test_the_lidar_warns_before_the_link_fades(tmp_path, turning):
    seen = []

    class Listener:
        def step(self, port):
            seen.append((port.time, port.warnings()))
            return np.ones(16), np.ones(16)

    settings = dict(simulate=True, methods=[Listener], track={"lidar": True})
    result = beamrig.track(tmp_path / "out", **settings)
    assert result["lidar"] == {"origin": "twin", "scans": 40, "refused": 0}
    assert [warnings is None for _, warnings in seen[:16]] == [True] * 15 + [False]
    rows = rows_of(tmp_path / "out")
    times, bound = column(rows, "time_s"), column(rows, "bound_snr_db")
    early = [w for now, ws in seen for w in ws or [] if not w.bounces and w.start_s > now + 0.1]
    assert {w.station for w in early} == {0}
    during = np.any([(times > w.start_s) & (times < w.end_s) for w in early], axis=0)
    assert bound[during].mean() < np.median(bound[~during]) - 3

    with pytest.raises(beamrig.InputError, match="built-in scene"):
        beamrig.track(data=turning[0], **ARRAYS, **settings)
    with pytest.raises(beamrig.BeamrigError, match="--lidar"):
        beamrig.track(simulate=True, methods=[Listener])
