import numpy as np
import pytest

import beamrig

SMALL = {"array": "8x1", "data": "scene:block,users=50", "profile": "ideal"}
DFT = np.fft.fft(np.eye(8)) / np.sqrt(8)


def planted(kind, first, bursts):
    return {"twin.faults": [{"kind": kind, "first": first, "bursts": bursts}]}


@pytest.mark.parametrize("kind", ["overflow", "silent"])
def test_a_step_is_marked_or_right(kind):
    marked = 0
    for first in range(56, 72):  # each burst of two frames
        with beamrig.Rig(**SMALL, **planted(kind, first, 1)) as rig:
            for _ in range(7):
                frame = rig.next()
                if not frame.fault:
                    rig.set_weights((DFT.conj().T @ rig.sound(DFT)).conj())
                    result = rig.measure()
                if frame.fault or result.fault:
                    marked += 1
                else:
                    assert result.rate == pytest.approx(frame.bound_rate, abs=0.3)
                    assert result.bits_passed > 0
    assert marked >= 8  # a spoiled survey is simply tried again


def test_a_rig_that_stays_silent_raises():
    with beamrig.Rig(**SMALL, **planted("silent", 40, 0)) as rig:
        with pytest.raises(beamrig.BeamrigError, match="the link is lost"):
            for _ in range(40):
                rig.next()


def test_a_bad_beam_counts_and_a_nan_does_not(tmp_path):
    calls = []

    def worst(port):
        channel = DFT.conj().T @ port.sound(DFT)
        calls.append(None)
        return channel.conj() * DFT[4] * (np.nan if len(calls) == 5 else 1)

    run = beamrig.run(**SMALL, methods=[worst], frames=10, output=tmp_path / "run")
    assert run["faulty_frames"] == run["faults"]["not_a_number"] == 1
    assert run["methods"]["worst"]["share"] < 0.3
