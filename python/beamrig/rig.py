"""A rig to drive step by step."""

import ctypes as c
import threading
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _ctrl_z
from ._library import FrameInfo, InputError, MeasurementInfo, PortBeams, WaveformInfo, call, lib
from ._settings import PathLike, Progress, Settings, arrays_as_files
from .port import Beams, Measurement, Port, Scan, _copy


@dataclass(frozen=True)
class Frame:
    number: int
    fault: str | None
    """Such as "no_sync". A frame with a fault cannot be used; start another."""
    pnr_db: float
    bound_rate: float
    channel: NDArray[np.complex64]
    """As surveyed: [elements], or [rx, tx] with two arrays. Stored beams stand for elements."""


class Capture(np.ndarray[Any, np.dtype[np.complex64]]):
    """The samples that `Rig.transceive` received: a NumPy array that also says how that went."""

    fault: str | None = None
    """Such as "underflow". Samples with a fault cannot be trusted."""
    snr_db: float = float("nan")
    """Reached by the samples that are not zero, before array gain."""

    def __array_finalize__(self, source: NDArray[Any] | None) -> None:
        if isinstance(source, Capture):
            self.fault, self.snr_db = source.fault, source.snr_db

    def __array_wrap__(self, result: NDArray[Any], *_details: Any) -> Any:
        """What is computed from a capture is a plain array, or a number."""
        return result.view(np.ndarray)[()]


def _starts(given: ArrayLike, beams: int) -> NDArray[np.uintp]:
    starts = np.atleast_1d(given)
    if starts.shape != (beams,):
        raise InputError(f"there are {beams} beams, so `starts` needs {beams} sample numbers")
    if starts.dtype.kind not in "iuf" or not np.all((starts >= 0) & (starts % 1 == 0)):
        raise InputError("`starts` holds sample numbers, which are whole and count from 0")
    return np.array(np.minimum(starts, 2.0**62), np.uintp)


class _Testbed:
    """A br_testbed that Ctrl-Z closes: at once, or as soon as the call in progress has returned."""

    def __init__(self, settings: Settings, progress: Progress | None) -> None:
        self.handle = c.c_void_p()
        self._settings = settings  # they must outlive the testbed
        self._busy = threading.Lock()
        self._suspended = False
        self._while_open = ExitStack()
        try:
            with self.in_use():
                closing = _ctrl_z.closing_first(settings.handle, self._make_way)
                self._while_open.enter_context(closing)
                with settings.monitored(progress) as monitor:
                    call(lib.br_testbed_open, settings.handle, monitor, self.handle)
        except BaseException:
            self.close()
            raise
        if not lib.br_amplifiers_on(settings.handle):
            self._while_open.close()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        try:
            with self._busy:
                if self._suspended:
                    raise _ctrl_z.error()
                yield
        finally:
            if self._suspended:
                self._make_way()

    def finish(self) -> None:
        with self._busy:
            if self.handle:
                call(lib.br_testbed_finish, self.handle)

    def close(self) -> None:
        handle, self.handle = self.handle, c.c_void_p()
        lib.br_testbed_close(handle)
        self._while_open.close()

    def _make_way(self) -> None:
        self._suspended = True
        if self._busy.acquire(blocking=False):
            try:
                self.close()
            finally:
                self._busy.release()


class Rig(Port):
    """The rig of a YAML file, or the twin. Keywords are settings, as for `beamrig.job`.

    With `output` the frames go to a run folder, and with `record=True` also their IQ. With `input`
    a recording takes the place of the rig. A file with arrays and no radio gives a rig that can
    only `set_weights`, while another program has the USRP.

    The transmitter goes off on `close()`, at the end of a `with` block, or when Python exits.
    Ctrl-Z closes a rig whose amplifiers are on.
    """

    def __init__(
        self,
        config: PathLike | None = None,
        *,
        profile: str | None = None,
        record: bool | None = None,
        progress: Progress | None = None,
        **settings: Any,
    ) -> None:
        with arrays_as_files({"twin.profile": profile, "run.record": record} | settings) as values:
            self._testbed = _Testbed(Settings(config, values), progress)
        self._closer = weakref.finalize(self, self._testbed.close)
        with self._testbed.in_use():
            super().__init__(lib.br_testbed_port(self._testbed.handle))
            origin = lib.br_testbed_origin(self._testbed.handle)
            self.sample_rate: float = lib.br_testbed_sample_rate(self._testbed.handle)
            """In Hz; 0 with no radio."""
        self.origin: str = origin.decode()
        """"twin", "hardware" or "replay"."""

    def next(self) -> Frame:
        """Starts a frame; on the twin, with the next user. Call it when the channel has changed."""
        info = FrameInfo()
        with self._testbed.in_use():
            self._call(lib.br_testbed_next, info)
            channel = _copy(info.channel, (info.rows, info.columns), np.complex64).squeeze()
        fault = info.fault and info.fault.decode()
        return Frame(info.number, fault, info.pnr_db, info.bound_rate, channel)

    def set_weights(self, beam: Beams) -> None:
        """Sets the codes that give the most gain on the channel `beam.conj()`, or a stored beam."""
        beams = PortBeams()
        _keep = self._fill(beams, beam)
        with self._testbed.in_use():
            self._call(lib.br_testbed_steer, beams)

    def measure(self) -> Measurement:
        """Sends a payload at the set SNR through the beam that was last set."""
        m = MeasurementInfo()
        with self._testbed.in_use():
            self._call(lib.br_testbed_measure, m)
        return Measurement._of(m)

    def transceive(self, iq: ArrayLike, beams: Beams, starts: ArrayLike = 0) -> Capture:
        """Sends up to 10 ms of samples at the set SNR, and returns as many received ones.

        Beam i begins at sample `starts[i]`. The capture is `(h @ w) * iq` plus noise, on the scale
        of `sound`, lined up on the strongest path and with the radio's faults corrected.
        """
        samples = np.ascontiguousarray(iq, np.complex64)
        if samples.size != max(samples.shape):
            raise InputError(f"`iq` must be one row of samples, but its shape is {samples.shape}")
        schedule, info = PortBeams(), WaveformInfo()
        _keep = self._fill(schedule, beams)
        first = _starts(starts, schedule.count)
        capture = np.empty(samples.size, np.complex64).view(Capture)
        sent = samples.ctypes.data, samples.size, schedule, first.ctypes.data
        with self._testbed.in_use():
            self._call(lib.br_testbed_transceive, *sent, capture.ctypes.data, info)
        capture.fault, capture.snr_db = info.fault and info.fault.decode(), info.snr_db
        return capture

    def sound(self, probes: Beams) -> NDArray[np.complex64]:
        with self._testbed.in_use():
            return super().sound(probes)

    def sound_chains(self, probes: Beams) -> NDArray[np.complex64]:
        with self._testbed.in_use():
            return super().sound_chains(probes)

    def sound_spectra(self, probes: Beams) -> NDArray[np.complex64]:
        with self._testbed.in_use():
            return super().sound_spectra(probes)

    def scan(self) -> Scan:
        with self._testbed.in_use():
            return super().scan()

    def close(self) -> None:
        """Switches the rig off, and completes the run folder if there is one."""
        self._handle = None
        try:
            self._testbed.finish()
        finally:
            self._closer()

    def __enter__(self) -> "Rig":
        return self

    def __exit__(self, raised: type[BaseException] | None, *_details: object) -> None:
        if raised:  # a failure to finish must not hide it
            self._closer()
        self.close()

    def _call(self, function: Any, *arguments: object) -> None:
        self._open_handle()
        call(function, self._testbed.handle, *arguments)
