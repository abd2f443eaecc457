"""A user's own samples, on the plain twin and through the real USRP driver."""

import json

import numpy as np
import pytest
from namespace import only_loopback  # noqa: F401

import beamrig

DFT = np.fft.fft(np.eye(16))
EDER = {"driver": "eder28", "bus": "ftdi", "pins": [0, 1]}
USRP = {"driver": "usrp", "rehearse": True, "carrier": 28e9, "intermediate": 3.5e9}


def usrp(args, **radio):
    return {"radio": USRP | {"args": args} | radio, "link": {"max_tx_gain": 60}, "tx_array": EDER}


RIGS = {
    "twin": {"array": 16},
    "receiving twin": {"rx_array": {"shape": 16}},
    "x310": usrp("type=x300", tx={"invert": True}),
    "x410": usrp("type=x4xx", sample_rate=61.44e6, gpio_voltage=1.8),
}


@pytest.fixture
def one_ray(tmp_path):
    np.save(tmp_path / "h.npy", np.tile(np.exp(2j * np.pi * 3.3 * np.arange(16) / 16), (8, 1)))
    return {"data": str(tmp_path / "h.npy"), "snr": 15, "pnr": 30}


def noise(count, band=0.3):
    rng = np.random.default_rng(count)
    spectrum = rng.normal(size=count) + 1j * rng.normal(size=count)
    samples = np.fft.ifft(spectrum * (abs(np.fft.fftfreq(count)) < band))
    return 1e-3 * samples / samples.std()


def gains(iq, capture, block):
    """Of each block, whatever its phase and its delay within a sample."""
    sent, heard = (
        np.fft.fft(x[: len(x) // block * block].reshape(-1, block)) for x in (iq, capture)
    )
    delays = np.exp(2j * np.pi * np.outer(np.fft.fftfreq(block), np.linspace(-1, 1, 41)))
    return abs((heard * sent.conj()) @ delays).max(1) / (abs(sent) ** 2).sum(1)


@pytest.mark.parametrize("name", RIGS)
@pytest.mark.parametrize("duration", [0.2e-3, 10e-3])
def test_each_beam_acts_from_its_start(name, duration, one_ray):
    with beamrig.Rig(**RIGS[name], **one_ray) as rig:
        iq = noise(round(duration * rig.sample_rate))
        blocks = len(iq) // 256
        edges = np.array([0, blocks // 5, blocks // 2, blocks - 3])
        beams = DFT[[3, 4, 2, 3]]
        rig.next()
        # One probe's own noise is about as large as the tolerance below.
        sounded = np.mean([abs(rig.sound(beams)) for _ in range(16)], axis=0)
        expected = np.repeat(sounded, np.diff(edges, append=blocks))
        capture = rig.transceive(iq, beams, 256 * edges)
        assert capture.fault is None
        assert capture.shape == iq.shape
        assert capture.snr_db == pytest.approx(15, abs=0.5)
        assert expected.max() > 3 * expected.min()
        settled = ~np.isin(np.arange(blocks), edges)
        found = gains(iq, capture, 256)
        assert found[settled] == pytest.approx(expected[settled], rel=0.08, abs=0.08)
        assert rig.next().fault is None


def test_a_b210_streams_through_its_small_buffer(one_ray):
    with beamrig.Rig(**usrp("type=b200"), **one_ray) as rig:
        iq = noise(round(10e-3 * rig.sample_rate))
        capture = rig.transceive(iq, DFT[[3, 3]], [0, 1000])
        assert capture.fault is None
        assert gains(iq, capture, 256) == pytest.approx(abs(rig.sound(DFT[3])[0]), rel=0.1)
        with pytest.raises(beamrig.InputError, match=r"pin_queue.* allow 2 "):
            rig.transceive(iq, DFT[:3], [0, 1000, 2000])


@pytest.mark.parametrize("name", ["twin", "x410"])
def test_a_host_that_falls_behind_is_an_underflow(name, one_ray, tmp_path):
    fault = {"twin": {"faults": [{"kind": "underflow", "first": 100}]}}
    settings = RIGS[name] | one_ray | fault | {"calibrate": {"first": False}}
    with beamrig.Rig(**settings, output=tmp_path / "run") as rig:
        assert (rig.next().fault, rig.next().fault) == (None, None)
        iq = noise(140_000)
        marks = (rig.transceive(iq, DFT[3]).fault for _ in range(100))
        assert next(marks) is None
        assert next(filter(None, marks)) == "underflow"
    assert beamrig.load_run(tmp_path / "run").summary["faults"]["underflow"] == 1


@pytest.mark.parametrize("name", RIGS)
def test_a_step_falls_on_its_sample(name, one_ray):
    tone = np.exp(2j * np.pi * 0.1 * np.arange(200_000))
    with beamrig.Rig(**RIGS[name], **one_ray) as rig:
        size = abs(rig.transceive(tone, DFT[[3, 9, 3]], [0, 777, 190_001]))
    strong = np.flatnonzero(np.diff(size[20:-20] > size[100] / 2)) + 21
    assert strong == pytest.approx([777 + 3, 190_001 + 3], abs=4)  # they settle in 5 samples


def test_peaks_lower_the_level_and_are_never_clipped(one_ray):
    iq = noise(4096)
    iq[2000:2032] += 0.3 * np.hanning(32)
    with beamrig.Rig(array=16, profile="ideal", link={"max_tx_gain": 20}, **one_ray) as rig:
        capture = rig.transceive(iq, DFT[3])
        assert capture.snr_db < 10
        assert abs(capture).max() / abs(iq).max() == pytest.approx(abs(rig.sound(DFT[3])[0]), 0.1)


@pytest.mark.parametrize(
    ("iq", "beams", "starts", "message"),
    [
        (np.ones(500_001), DFT[0], 0, "at most 10 ms"),
        (np.zeros(100), DFT[0], 0, "not all zero"),
        (np.ones(0), DFT[0], 0, "not all zero"),
        ([1, np.nan], DFT[0], 0, "finite"),
        (np.ones((2, 100)), DFT[0], 0, "one row"),
        (np.ones(100), DFT[:2], [0], "needs 2 sample numbers"),
        (np.ones(100), DFT[:2], [0, 0.5], "whole"),
        (np.ones(100), DFT[:2], [0, -1], "count from 0"),
        (np.ones(100), DFT[:2], [50, 50], "must rise"),
        (np.ones(100), DFT[:2], [0, 100], "past the waveform"),
        (np.ones(100), np.nan * DFT[0], 0, "not finite"),
        (np.ones(9000), np.tile(DFT, (6, 1)), 90 * np.arange(96), "pin_queue"),
    ],
)
def test_what_cannot_be_sent_is_refused(iq, beams, starts, message):
    with beamrig.Rig(array=16, calibrate={"first": False}) as rig:
        with pytest.raises(beamrig.InputError, match=message):
            rig.transceive(iq, beams, starts)
        assert rig.transceive(np.ones(100), DFT[0]).fault is None


def test_steps_that_the_array_refuses_leave_the_radio_usable(one_ray):
    with beamrig.Rig(**RIGS["x310"], **one_ray) as rig:
        with pytest.raises(beamrig.InputError, match="pulse_width"):
            rig.transceive(noise(100_000), DFT[:2], [0, 1])
        assert rig.transceive(noise(100_000), DFT[3]).fault is None


def test_a_recording_keeps_the_schedule_and_replays_the_capture(tmp_path):
    def steps(rig):
        captures = []
        for count in (3000, 200_000):
            rig.next()
            captures.append(rig.transceive(noise(count), DFT[:2], [0, 1500]))
            rig.sound(DFT)
            rig.set_weights(DFT[5])
            rig.measure()
            captures.append(rig.transceive(noise(count), DFT[7]))
        return np.concatenate(captures)

    with beamrig.Rig(array=16, output=tmp_path / "run", record=True) as rig:
        live = steps(rig)
    with beamrig.Rig(input=tmp_path / "run") as rig:
        assert np.array_equal(steps(rig), live)
        with pytest.raises(beamrig.InputError, match="no further waveform"):
            rig.transceive(noise(3000), DFT[7])
    notes = json.loads((tmp_path / "run/iq.sigmf-meta").read_text())["annotations"]
    starts = [note["beamrig:starts"] for note in notes if note["core:label"] == "waveform"]
    assert starts == [[0, 1500], [0]] * 2
