"""Arrays that are steered with no radio. Stand-ins for the buses note every write."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from namespace import only_loopback  # noqa: F401
from program import BEAMRIG

import beamrig

EDER = "tx_array: {driver: eder60, bus: 'spidev:/dev/null', read_back: false, pins: [0, 1]}\n"
RADIO = """
radio: {driver: usrp, args: 'type=beamrig,clock=virtual', carrier: 60 GHz, intermediate: 3 GHz}
link: {max_tx_gain: 30}
"""
EDER_OFF = "0e010b00"
WEIGHTS = np.exp(2j * np.pi * np.random.default_rng(0).uniform(size=16))
BEAM = [BEAMRIG, "beam", "rig.yaml", "--weights=w.npy", "--duration=0.01"]
PYTHON = """
import beamrig, numpy
with beamrig.Rig("rig.yaml") as rig:
    rig.set_weights(numpy.load("w.npy"))
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("w.npy", WEIGHTS)
    (tmp_path / "bus").touch()
    return tmp_path


def environment(**more):
    return os.environ | {"LD_PRELOAD": os.environ["STANDIN_BUSES"], "BUS_LOG": "bus"} | more


def writes(folder):
    return [line.split()[1] for line in (folder / "bus").read_text().splitlines()]


def last_beam(folder, text, command):
    """The last row that was written to the chip's beam memory, and whether UHD was loaded."""
    (folder / "rig.yaml").write_text(text)
    (folder / "bus").write_text("")
    twin = str(BEAMRIG.parent / "modules/twin.so")
    env = environment(UHD_MODULE_PATH=twin, LD_DEBUG="files")
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert EDER_OFF in writes(folder)[-4:]
    return [data[4:] for data in writes(folder) if len(data) > 64][-1], "libuhd" in done.stderr


def calibrate(folder):
    """On the twin, and then relabelled, since the stand-in bus passes for hardware."""
    (folder / "rig.yaml").write_text(RADIO + EDER.replace(", read_back: false", ""))
    beamrig.job("calibrate", "rig.yaml", output="array.json", radio={"rehearse": True})
    table = folder / "array.json"
    table.write_text(table.read_text().replace('"twin"', '"hardware"'))
    return "calibration: array.json\n"


def test_the_codes_are_those_of_the_full_rig_and_uhd_is_not_loaded(folder):
    beams = []
    for calibration in ("", calibrate(folder)):
        beam, has_uhd = last_beam(folder, RADIO + EDER + calibration, BEAM)
        assert has_uhd
        for command in (BEAM, [sys.executable, "-c", PYTHON]):
            assert last_beam(folder, EDER + calibration, command) == (beam, False)
        whole_file = RADIO + EDER + calibration
        assert last_beam(folder, whole_file, [*BEAM, "--set=radio.driver=none"]) == (beam, False)
        beams.append(beam)
    assert beams[0] != beams[1]


def test_the_watchdog_switches_the_array_off(folder):
    (folder / "rig.yaml").write_text(EDER)
    command = [*BEAM[:-1], "--duration=100"]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True) as holder:
        next(line for line in holder.stderr if "Holding" in line)
        before = len(writes(folder))
        holder.send_signal(signal.SIGKILL)
    deadline = time.monotonic() + 60
    while EDER_OFF not in writes(folder)[before:]:
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_rehearsal_steers_and_refuses_to_measure():
    array = {"driver": "eder60", "bus": "ftdi"}
    with beamrig.Rig(tx_array=array, radio={"rehearse": True}) as rig:
        assert (rig.origin, rig.elements, rig.sample_rate) == ("twin", 16, 0)
        for turn in range(200):  # more beams than the memory holds
            rig.set_weights(WEIGHTS ** (turn + 1))
        calls = (rig.next, rig.measure, rig.scan, lambda: rig.sound(WEIGHTS))
        for call in (*calls, lambda: rig.transceive([1], WEIGHTS)):
            with pytest.raises(beamrig.InputError, match="has no radio"):
                call()
    with pytest.raises(beamrig.InputError, match="has no radio"):
        beamrig.run("run", tx_array=array, radio={"driver": "none"})


@pytest.mark.parametrize(
    ("array", "key"),
    [
        ({"driver": "bbox"}, "driver"),
        ({"driver": "eder60", "bus": "usrp"}, "bus"),
        ({"driver": "eder60", "bus": "ftdi", "enable_pin": 3}, "enable_pin"),
    ],
)
def test_an_array_on_the_usrps_pins_is_refused(array, key):
    with pytest.raises(beamrig.InputError, match=f"tx_array.{key}.*needs a USRP's pins"):
        beamrig.Rig(tx_array=array)
