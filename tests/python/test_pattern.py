"""`pattern` on the field twin, with its turntables and after a stop."""

import json
import os
import socketserver
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from program import EXAMPLES, command

import beamrig

TALON = Path(os.environ.get("BEAMRIG_TEST_DATA", "")) / "arrays/talon/array_factor_planar.csv"
RIG = """
radio: {driver: usrp, args: type=x300, carrier: 60 GHz, intermediate: 2.2 GHz}
link: {max_tx_gain: 25}
rx_array: {driver: adar1000, shape: 32x1, bus: ftdi, pins: [0]}
twin: {gain_drift: -3}
"""
SMALL = {"array": 8, "pattern": {"repeats": 8}}
QUICK = {"settle": 0, "wake": 0}


def db(values):
    return 20 * np.log10(abs(values))


def rms_error(measured_db, true_db):
    """Over the top 20 dB."""
    return np.sqrt(np.mean((measured_db - true_db)[true_db > true_db.max() - 20] ** 2))


def error_from_a_line(folder):
    stored = np.load(folder / "pattern.npz")
    assert np.isfinite(stored["gain_db"]).all()
    return rms_error(stored["gain_db"], stored["predicted_db"])


@pytest.mark.skipif(not TALON.exists(), reason="BEAMRIG_TEST_DATA has no Talon patterns")
def test_the_talons_patterns_are_recovered_through_the_real_drivers(tmp_path):
    (tmp_path / "rig.yaml").write_text(RIG)
    flags = ("--rehearse", "--set", f"twin.array.patterns={TALON}", "--angles", "-150:150:6")
    result = command("pattern", tmp_path / "rig.yaml", *flags, "-o", tmp_path / "out")
    assert (result["profile"], result["measured_angles"]) == ("field", 51)
    assert result["drift_db"] > 2
    rows = np.genfromtxt(TALON, delimiter=",", skip_header=1)
    rows = rows[np.isfinite(rows).all(1)]
    stored = np.load(tmp_path / "out" / "pattern.npz")
    nearest = abs(rows[:, 0] - stored["azimuth_deg"][:, None]).argmin(1)
    truth = (rows[nearest, 1::2] + 1j * rows[nearest, 2::2]).T
    truth /= np.sqrt(np.mean(abs(truth[:, stored["azimuth_deg"] == 0]) ** 2))
    beams = rms_error(stored["gain_db"], db(stored["weights"] @ truth))
    elements = rms_error(db(stored["elements"].T), db(truth))
    print(f"beams {beams:.2f} dB, elements {elements:.2f} dB, drift {result['drift_db']:.2f} dB")
    assert max(beams, elements) < 0.5


def test_a_lines_figures_are_those_of_the_textbook(tmp_path):
    result = beamrig.pattern(
        tmp_path / "out", angles="-60:60:2", twin={"profile": "ideal"}, **SMALL
    )
    broadside, next_one = result["beams"][:2]
    assert broadside["gain_db"] == pytest.approx(10 * np.log10(8), abs=0.1)
    assert broadside["azimuth_width_deg"] == pytest.approx(12.8, abs=0.2)
    assert broadside["azimuth_sidelobe_db"] == pytest.approx(-12.8, abs=0.3)
    assert next_one["azimuth_deg"] == pytest.approx(np.degrees(np.arcsin(0.25)), abs=0.1)
    assert result["pointing_error_deg"] < 0.1
    assert (tmp_path / "out" / "figure-beam-0-azimuth.pdf").exists()


def test_a_slope_of_phase_shows_as_a_pointing_error(tmp_path):
    np.savetxt(tmp_path / "slope.csv", -np.pi * np.sin(np.radians(4)) * np.arange(8))
    twin = {"profile": "ideal", "array": {"offsets": tmp_path / "slope.csv"}}
    result = beamrig.pattern(
        tmp_path / "out", angles="20:-20:2", twin=twin, calibrate={"first": False}, **SMALL
    )
    assert result["beams"][0]["azimuth_error_deg"] == pytest.approx(4, abs=0.1)


def test_the_twin_wears_a_result_in_azimuth_and_elevation(tmp_path):
    grid = {"angles": "-40:40:20", "elevations": "-30:30:15", "array": "4x2"}
    plain = {"state_phase": 0, "state_gain": 0}
    raw = {"calibrate": {"first": False}, "pattern": {"repeats": 8}}
    first = beamrig.pattern(tmp_path / "first", twin={"array": plain}, **grid, **raw)
    assert "elevation_width_deg" in first["beams"][0]
    twin = {"array_seed": 9, "array": plain | {"patterns": tmp_path / "first"}}
    beamrig.pattern(tmp_path / "again", twin=twin, seed=2, **grid, **raw)
    first, again = (np.load(tmp_path / name / "pattern.npz") for name in ("first", "again"))
    assert rms_error(again["gain_db"], first["gain_db"]) < 0.3
    assert rms_error(first["gain_db"], first["predicted_db"]) > 3
    with pytest.raises(beamrig.InputError, match="8 elements, but the array has 16"):
        beamrig.pattern(tmp_path / "other", array=16, twin=twin)


def test_a_codebook_at_the_receiver_with_an_array_at_each_end(tmp_path):
    arrays = {"tx_array": {"shape": "8x1"}, "rx_array": {"shape": "4x1"}, "codebook": {"rx": 8}}
    beamrig.pattern(tmp_path / "out", angles="-60:60:10", pattern={"end": "rx"}, **arrays)
    assert np.load(tmp_path / "out" / "pattern.npz")["gain_db"].shape == (8, 13)
    assert error_from_a_line(tmp_path / "out") < 0.3


def test_it_goes_on_after_a_stop_with_the_drift_taken_out(tmp_path):
    out, asked = tmp_path / "out", []
    settings = {"angles": "-60:60:4", "twin": {"gain_drift": -12, "warm_up": 100}, **SMALL}

    def tire(request):
        asked.append(request)
        if request == "Turn the array to 32°.":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        beamrig.pattern(out, confirm=tire, **settings)
    partial = json.loads((out / "summary.json").read_text())
    assert (partial["complete"], partial["measured_angles"]) == (False, 23)
    with pytest.raises(beamrig.InputError, match="other settings"):
        beamrig.pattern(out, **settings | {"angles": "-60:60:2"})
    asked.clear()
    result = beamrig.pattern(out, confirm=asked.append, **settings)
    angles = [int(request.split()[-1][:-2]) for request in asked]
    assert [angle for angle in angles if angle] == list(range(32, 61, 4))
    assert result["complete"] and result["drift_db"] > 1.5
    assert error_from_a_line(out) < 0.3
    with pytest.raises(beamrig.InputError, match="not empty"):
        beamrig.pattern(out, **settings)


def test_the_example_program_turns_a_rotator(tmp_path):
    arrived = []

    class Rotator(socketserver.StreamRequestHandler):
        def handle(self):
            target = self.rfile.readline().split()[1:]
            self.wfile.write(b"RPRT 0\n")
            for position in ([b"99", b"0"], target):
                assert self.rfile.readline() == b"p\n"
                self.wfile.write(b"\n".join(position) + b"\n")
            arrived.append(float(target[0]))

    with socketserver.TCPServer(("127.0.0.1", 0), Rotator) as server:
        threading.Thread(target=server.serve_forever).start()
        words = [sys.executable, EXAMPLES / "turntable.py", f"--port={server.server_address[1]}"]
        settings = SMALL | {"turntable": QUICK | {"command": words}, "pattern.reverse": True}
        try:
            beamrig.pattern(tmp_path / "out", angles="-10:20:15", **settings)
        finally:
            server.shutdown()
    assert arrived == [0, 10, -5, -20, 0]


@pytest.fixture
def grbl():
    """A board on a pseudo-terminal, whose travel ends at 25 degrees."""
    board, port = os.openpty()
    heard = []

    def serve():
        with os.fdopen(board, "r+b", buffering=0) as stream:
            while (line := stream.readline().decode().strip()) != "end":
                heard.append(line)
                too_far = "X" in line and float(line.split("X")[1]) > 25
                stream.write(b"[MSG:chatter]\r\n" + (b"ALARM:2\r\n" if too_far else b"ok\r\n"))

    thread = threading.Thread(target=serve)
    thread.start()
    yield QUICK | {"port": os.ttyname(port)}, heard
    os.write(port, b"end\n")
    thread.join()
    os.close(port)


def test_the_example_serial_line_and_its_alarm(tmp_path, grbl):
    turntable, heard = grbl
    settings = {"config": EXAMPLES / "turntable.yaml", "turntable": turntable, **SMALL}
    with pytest.raises(beamrig.BeamrigError, match=r"turning to 30°.*ALARM:2") as failure:
        beamrig.pattern(tmp_path / "out", angles="-1.5:30:15.75", **settings)
    assert heard[:5] == ["G90 G0 X0", "G4 P0", "G90 G0 X-1.5", "G4 P0", "G90 G0 X14.25"]
    assert failure.value.result["measured_angles"] == 2
    with pytest.raises(beamrig.InputError, match="elevation"):
        beamrig.pattern(tmp_path / "tilted", elevations="0:10:5", **settings)


def test_a_rehearsal_moves_no_turntable(tmp_path):
    flags = ("--rehearse", "--angles", "0:10:10", "--set", "turntable.command=[false]")
    assert command("pattern", EXAMPLES / "x410-bbox.yaml", *flags, "-o", tmp_path / "out")[
        "complete"
    ]
    assert "elements" not in np.load(tmp_path / "out" / "pattern.npz")


@pytest.mark.parametrize(
    ("angles", "message"),
    [
        ("0:90", "FIRST:LAST:STEP"),
        ("-90:2:100", "order"),
        ("0:90:0", "limit"),
        ("0:400:1", "within"),
        ("a:b:c", "number"),
    ],
)
def test_bad_angles_are_refused(tmp_path, angles, message):
    with pytest.raises(beamrig.InputError, match=message):
        beamrig.pattern(tmp_path / "out", angles=angles)
    assert not (tmp_path / "out").exists()


def test_a_grating_lobe_within_the_angles_counts(tmp_path):
    np.save(tmp_path / "book.npy", np.exp(-1.4j * np.pi * np.outer([0.2, 0.8], np.arange(8))))
    settings = SMALL | {"pattern": {"angles": "0:70:2", "repeats": 2}, "spacing": 0.7}
    result = beamrig.job(
        "pattern", output=tmp_path / "out", codebook={"tx": tmp_path / "book.npy"}, **settings
    )
    assert [beam["azimuth_deg"] for beam in result["beams"]] == pytest.approx([11.5, 53], abs=3)


def test_a_beam_that_points_outside_the_angles_has_no_figures(tmp_path):
    settings = SMALL | {"pattern": {"angles": "-10:40:2", "repeats": 2}}
    result = beamrig.job("pattern", output=tmp_path / "out", **settings)
    found = [beam["azimuth_deg"] for beam in result["beams"] if beam["azimuth_deg"] is not None]
    assert sorted(found) == pytest.approx([0, 14.5, 30], abs=2)
    assert any("5 beams point outside" in note for note in result["notes"])
