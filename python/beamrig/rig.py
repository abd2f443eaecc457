"""A rig to drive step by step."""

import ctypes as c
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._library import FrameInfo, MeasurementInfo, PortBeams, call, lib
from ._settings import PathLike, Progress, Settings, arrays_as_files
from .port import Beams, Port, _copy


@dataclass(frozen=True)
class Frame:
    number: int
    fault: str | None
    """Such as "no_sync". A frame with a fault cannot be used; start another."""
    pnr_db: float
    bound_rate: float
    channel: NDArray[np.complex64]
    """As surveyed: [elements], or [rx, tx] with two arrays. Stored beams stand for elements."""


@dataclass(frozen=True)
class Measurement:
    rate: float
    """log2(1 + SINR) in bit/s/Hz."""
    predicted_rate: float
    """From the frame's survey."""
    snr_db: float
    bits_sent: int
    bits_passed: int
    fault: str | None
    """The first fault of this frame's soundings and payloads."""


def _close(testbed: c.c_void_p, _settings: Settings) -> None:
    """It holds the settings, which must outlive the testbed."""
    lib.br_testbed_close(testbed)


class Rig(Port):
    """The rig of a YAML file, or the twin. Keywords are settings, as for `beamrig.job`.

    The transmitter goes off on `close()`, at the end of a `with` block, or when Python exits.
    """

    def __init__(
        self,
        config: PathLike | None = None,
        *,
        profile: str | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        self._testbed = c.c_void_p()
        with arrays_as_files({"twin.profile": profile} | settings) as values:
            known = Settings(config, values)
            self._closer = weakref.finalize(self, _close, self._testbed, known)
            with known.monitored(progress) as monitor:
                call(lib.br_testbed_open, known.handle, monitor, self._testbed)
        super().__init__(lib.br_testbed_port(self._testbed))
        self.origin: str = lib.br_testbed_origin(self._testbed).decode()
        """"twin" or "hardware"."""

    def next(self) -> Frame:
        """Starts a frame; on the twin, with the next user. Call it when the channel has changed."""
        info = FrameInfo()
        self._call(lib.br_testbed_next, info)
        channel = _copy(info.channel, (info.rows, info.columns), np.complex64).squeeze()
        fault = info.fault and info.fault.decode()
        return Frame(info.number, fault, info.pnr_db, info.bound_rate, channel)

    def set_weights(self, beam: Beams) -> None:
        """Sets the codes that give the most gain on the channel `beam.conj()`, or a stored beam."""
        beams = PortBeams()
        _keep = self._fill(beams, beam)
        self._call(lib.br_testbed_steer, beams)

    def measure(self) -> Measurement:
        """Sends a payload at the set SNR through the beam that was last set."""
        m = MeasurementInfo()
        self._call(lib.br_testbed_measure, m)
        fault = m.fault and m.fault.decode()
        return Measurement(m.rate, m.predicted_rate, m.snr_db, m.bits_sent, m.bits_passed, fault)

    def close(self) -> None:
        self._handle = None
        self._closer()

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _call(self, function: Any, argument: object) -> None:
        self._open_handle()
        call(function, self._testbed, argument)
