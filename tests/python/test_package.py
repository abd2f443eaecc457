import gc
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import beamrig

SMALL = {"array": "16x1", "data": "scene:block,users=200"}
DFT = np.fft.fft(np.eye(16)) / 4


def my_ls(port):
    return (DFT.conj().T @ port.sound(DFT)).conj()


def test_the_example_closes_the_loop():
    script = Path(__file__).parents[2] / "examples" / "closed_loop.py"
    lines = subprocess.check_output([sys.executable, script], text=True).splitlines()
    assert len(lines) == 5
    for words in map(str.split, lines):
        assert float(words[0]) > 0.95 * float(words[2])


def test_a_rig_sounds_at_its_pnr_and_measures_what_it_predicts():
    with beamrig.Rig(**SMALL, pnr=10, twin={"profile": "ideal"}) as rig:
        with pytest.raises(beamrig.InputError, match="no frame"):
            rig.sound(DFT)
        frame = rig.next()
        values = rig.sound(np.tile(frame.channel.conj(), (2000, 1)))
        assert np.mean(abs(values)) == pytest.approx(abs(frame.channel).sum() / 4, rel=0.05)
        assert 2 * np.var(abs(values)) == pytest.approx(0.1, rel=0.15)
        rig.set_weights(frame.channel.conj())
        good = rig.measure()
        assert good.rate == pytest.approx(frame.bound_rate, abs=0.15)
        assert good.bits_passed > 0
        rig.set_weights(frame.channel.conj() * DFT[5])
        poor = rig.measure()
        assert poor.rate == pytest.approx(poor.predicted_rate, abs=0.15)
        assert poor.rate < good.rate - 2
        with pytest.raises(beamrig.InputError, match=r"\[16\]"):
            rig.sound(np.ones(15))
        with pytest.raises(beamrig.InputError, match="every weight"):
            rig.sound(np.zeros(16))
        with pytest.raises(beamrig.InputError, match="finite"):
            rig.set_weights(np.full(16, np.nan))
    with pytest.raises(beamrig.BeamrigError, match="closed"):
        rig.next()


def test_stored_beams_and_two_arrays():
    twin = {"profile": "ideal", "tx_array": {"index_only": True, "rows": 8}}
    with beamrig.Rig(tx_array={"shape": 8}, rx_array={"shape": 4}, twin=twin) as rig:
        assert (rig.tx.stored_beams, rig.rx.elements) == (8, 4)
        frame = rig.next()
        best = abs(frame.channel).sum(axis=0).argmax()
        rig.set_weights((best, frame.channel[:, best].conj()))
        assert rig.measure().rate == pytest.approx(frame.bound_rate, abs=0.2)
        with pytest.raises(beamrig.InputError, match="no beam 8"):
            rig.sound((8, np.ones(4)))


def test_a_scan_belongs_to_its_frame():
    with beamrig.Rig(array=4, data="scene:street,users=100", twin={"profile": "ideal"}) as rig:
        scans = []
        for _ in range(2):
            rig.next()
            scans.append(rig.scan())
    assert scans[0].points.shape[0] > 1000
    assert scans[0].grid.shape == (20, 200)
    assert (scans[0].grid == -2).sum() == 1
    assert not np.array_equal(scans[0].position, scans[1].position)


def test_a_callable_is_a_method_in_the_loop_a_replay_and_offline(tmp_path):
    result = beamrig.run(
        tmp_path / "a", frames=20, methods=["ls", my_ls], run={"record": True}, **SMALL
    )
    mine = result["methods"]["my_ls"]
    assert mine["probes"] == 16
    assert mine["measured_rate"] == pytest.approx(result["methods"]["ls"]["measured_rate"], abs=0.1)
    again = beamrig.replay(tmp_path / "a", tmp_path / "b", methods=my_ls)
    assert again["methods"]["my_ls"]["measured_rate"] == mine["measured_rate"]

    run = beamrig.load_run(tmp_path / "a")
    rows = run.frames[run.frames["method"] == "my_ls"]
    assert rows["measured_rate"].mean() == pytest.approx(mine["measured_rate"])
    offline = beamrig.evaluate(np.array(run.channels), {"mine": my_ls, "sweep": None})
    assert offline["methods"]["mine"]["share"] > 0.99 > offline["methods"]["sweep"]["share"]


def test_a_method_that_fails_stops_the_run_and_nan_marks_a_frame(tmp_path):
    def broken(port):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        beamrig.run(tmp_path / "a", methods=broken, **SMALL)
    with pytest.raises(beamrig.InputError, match="more than the 8 probes"):
        beamrig.run(tmp_path / "b", methods=my_ls, probes=8, **SMALL)
    with pytest.raises(beamrig.BeamrigError, match="no frame") as failure:
        beamrig.run(tmp_path / "c", frames=3, methods=lambda port: np.full(16, np.nan), **SMALL)
    assert failure.value.result["faults"]["not_a_number"] == 3


def test_ctrl_c_ends_a_run_cleanly(tmp_path):
    def press(task, done, total):
        if task == "running frames" and done == 3:
            os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        beamrig.run(tmp_path, frames=10**6, methods="ls", progress=press, **SMALL)
    assert beamrig.load_run(tmp_path).summary["frames"] in (3, 4)


def test_a_killed_run_gives_its_finished_frames(tmp_path):
    script = f"""
import os, sys, beamrig
def die(task, done, total):
    if task == "running frames" and done == 5:
        os.kill(os.getpid(), 9)
beamrig.run(sys.argv[1], frames=99, methods=["ls", "omp"], progress=die, **{SMALL})
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == -9
    table = tmp_path / "frames.csv"
    table.write_bytes(table.read_bytes()[:-40])
    run = beamrig.load_run(tmp_path)
    assert (run.summary["frames"], len(run.frames), len(run.channels)) == (4, 8, 4)
    assert run.frames["fallback"].dtype.kind == "U"
    assert run.frames["measured_rate"][1::2].mean() == pytest.approx(
        run.summary["methods"]["omp"]["measured_rate"]
    )


def test_a_stopped_training_on_an_array_resumes(tmp_path, caplog):
    data = beamrig.channels(SMALL["data"], array=SMALL["array"])
    short = {"train": {"steps": 40, "batch": 8}}

    def press(task, done, total):
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        beamrig.train("hybrid", tmp_path / "net", data, progress=press, **short)
    with caplog.at_level("INFO", "beamrig"):
        beamrig.train("hybrid", tmp_path / "net", data, **short)
    assert "resuming" in caplog.text
    assert os.listdir(tmp_path) == ["net"]


def test_arrays_go_in_and_out_of_training(tmp_path):
    channels = beamrig.channels("scene:block,users=200", array=16)[:, :, 0]
    model = tmp_path / "my, model: 1.safetensors"
    trained = beamrig.train("hybrid", model, channels, train={"steps": 100})
    assert trained["users"] == len(channels)
    unit = channels / np.sqrt(np.mean(abs(channels) ** 2, axis=1, keepdims=True))
    assert beamrig.infer(model, np.hstack([unit.real, unit.imag])).shape[0] == len(channels)
    assert beamrig.evaluate(channels, {"hybrid": model})["methods"]["hybrid"]["share"] > 0.8


def test_returned_arrays_equal_the_files_and_outlive_their_result(tmp_path):
    source = {"channels.source": "scene:block,users=300", "channels.subcarriers": 32}
    beamrig.job("channels", output=tmp_path / "h.npy", **source)  # of several blocks
    config = tmp_path / "settings.yaml"
    config.write_text("output: unwanted.npy\n")
    view = beamrig.channels(source.pop("channels.source"), config=config, **source)[1:]
    gc.collect()
    assert view.flags.writeable
    np.testing.assert_array_equal(view, np.load(tmp_path / "h.npy")[1:], strict=True)
    assert not (tmp_path / "unwanted.npy").exists()
    np.float32([[1, 2, 3, 0], [4, 5, 6, 0]]).tofile(tmp_path / "cloud.bin")
    assert beamrig.read_scan(tmp_path / "cloud.bin").tolist() == [[1, 2, 3], [4, 5, 6]]


def test_own_channels_flags_and_nameless_methods(tmp_path):
    own = np.exp(1j * np.arange(12) ** 2)[None]
    with beamrig.Rig(data=own, profile="ideal") as rig:
        assert abs(np.vdot(rig.next().channel, own)) == pytest.approx(12, rel=0.01)
    methods = [lambda port: own[0].conj(), lambda port: np.ones(12)]
    result = beamrig.run(
        tmp_path / "a", data=own, methods=methods, frames=3, profile="ideal", record=True
    )
    assert result["methods"]["lambda"]["share"] > 0.95 > result["methods"]["lambda_2"]["share"]
    assert beamrig.replay(tmp_path / "a", tmp_path / "b", methods="ls", frames=2)["frames"] == 2


def test_bad_settings_name_their_key():
    with pytest.raises(beamrig.InputError, match=r"twin\.profil"):
        beamrig.Rig(twin={"profil": "lab"})
    with pytest.raises(beamrig.InputError, match="no command"):
        beamrig.job("fly")


def test_a_callable_gets_its_frames_scan_live_and_in_a_replay(tmp_path):
    seen = []

    def looking(port):
        scan = port.scan()
        seen.append((len(scan.points), scan.grid.sum(), *scan.position))
        return np.ones(port.elements)

    street = {"array": 4, "data": "scene:street,users=50", "frames": 3, "methods": looking}
    with pytest.raises(beamrig.InputError, match=r"run\.lidar"):
        beamrig.run(tmp_path / "blind", **street)
    beamrig.run(tmp_path / "a", run={"lidar": True, "record": True}, **street)
    live = seen[-6:]
    assert len(set(live)) == 3
    seen.clear()
    beamrig.replay(tmp_path / "a", tmp_path / "b", methods=looking)
    assert seen == live
