"""Sounding the channel: what a beam method is given, and what a Rig is."""

import ctypes as c
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library
from ._library import (
    BeamrigError,
    InputError,
    MeasurementInfo,
    PortBeams,
    PortForecast,
    ScanInfo,
    call,
    lib,
)

Beams = ArrayLike | tuple[ArrayLike, ArrayLike]
"""Complex weights, or beam numbers at an array with stored beams; (tx, rx) with two arrays."""


@dataclass(frozen=True)
class Array:
    """The array at one end. Element `column + columns * row` is at y = column, z = row."""

    columns: int
    rows: int
    spacing: float
    """In wavelengths."""
    stored_beams: int
    """Above 0 if the array steers by beam number."""
    takes_weights: bool = False
    """An array with no timed steps takes both weights and beam numbers."""
    sets_off: bool = False
    """A probe's weight of 0 switches its element off."""
    sets_amplitudes: bool = False
    """The sizes of a probe's weights count too, against its largest."""

    @property
    def elements(self) -> int:
        return self.columns * self.rows


@dataclass(frozen=True)
class Link:
    """What probes cost and show. Outside `track` they cost no time, so its times are 0."""

    now_s: float
    """The frame's time, and after each sounding the time that its values came."""
    interval_s: float
    """Updates start on multiples of this."""
    probe_s: float
    """That each probe takes from the data."""
    latency_s: float
    """From a sounding's last probe to its values."""
    noise: float
    """The variance of a value."""
    snr: float
    """Of data through a beam whose value is 1, as a power ratio; or NaN."""
    phases: bool
    """False if the values are only magnitudes."""
    one_phase: bool
    """False if each sounding has an unknown phase of its own."""


@dataclass(frozen=True)
class Scan:
    points: NDArray[np.float32]
    """[points, 3] in metres, in the sensor's frame."""
    grid: NDArray[np.int8]
    """The site from above: 1 obstacle, -1 base station, -2 vehicle."""
    position: NDArray[np.float64]
    heading: float
    """In radians."""


@dataclass(frozen=True)
class Crossing:
    """Someone will stand in a path between the two ends."""

    start_s: float
    end_s: float
    """On the link's clock. The end may be only that of the forecast."""
    azimuth: float
    """In radians from the broadside of the base station's array, to its left."""
    bounces: int
    """0 for the direct path, 1 for one off a wall."""
    station: int
    """The end that is the base station: 0 for the transmitter, 1 for the receiver."""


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

    @staticmethod
    def _of(m: MeasurementInfo) -> "Measurement":
        fault = m.fault and m.fault.decode()
        return Measurement(m.rate, m.predicted_rate, m.snr_db, m.bits_sent, m.bits_passed, fault)


def _copy(address: int, shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    c.memmove(array.ctypes.data, address, array.nbytes)
    return array


def _describe(handle: int, end: int) -> Array:
    a, controls = lib.br_port_describe(handle, end), lib.br_port_controls(handle, end)
    flags = (_library.SETS_PHASES, _library.SETS_OFF, _library.SETS_AMPLITUDES)
    return Array(a.columns, a.rows, a.spacing, a.stored_beams, *(bool(controls & f) for f in flags))


class Port:
    """Sounds the channel of the current frame."""

    def __init__(self, handle: int, metrics: Sequence[str] = ()) -> None:
        self._metrics = metrics
        self._handle: int | None = handle
        self.tx, self.rx = (_describe(handle, end) for end in (0, 1))
        self._arrays = [
            (end, array)
            for end, array in enumerate((self.tx, self.rx))
            if array.elements > 1 or array.stored_beams
        ]

    @property
    def elements(self) -> int:
        """Those of the rig's array; with two arrays, their product."""
        return self.tx.elements * self.rx.elements

    @property
    def time(self) -> float:
        """The frame's time in the scenario, in seconds."""
        return float(lib.br_port_time(self._open_handle()))

    @property
    def link(self) -> Link:
        link = lib.br_port_describe_link(self._open_handle())
        return Link(**{name: getattr(link, name) for name, _ in link._fields_})

    def steer(self, beam: Beams) -> None:
        """In `track`, moves the data to a beam at once, before the step sounds again."""
        beams = PortBeams()
        _keep = self._fill(beams, beam)
        call(lib.br_port_steer, self._open_handle(), beams)

    def report(self, metric: str, value: float) -> None:
        """Gives this frame's value of one of the names in the method's `metrics`."""
        if metric not in self._metrics:
            raise InputError(f"{metric!r} is not among the `metrics` of the method's class")
        lib.br_port_report(self._open_handle(), self._metrics.index(metric), float(value))

    def sound(self, probes: Beams) -> NDArray[np.complex64]:
        """Sends each row of `probes` at the set PNR, and returns one complex value for each.

        A value is `h @ w` plus noise, where the mean `abs(h)**2` is 1. `w` is the row as the
        array sets it, with unit norm while every element is at full strength. Values share one
        phase within a frame, if `link.phases` is true.
        """
        beams = PortBeams()
        _keep = self._fill(beams, probes)
        values = np.empty(beams.count, np.complex64)
        call(lib.br_port_sound, self._open_handle(), beams, values.ctypes.data)
        return values

    def sound_chains(self, probes: Beams) -> NDArray[np.complex64]:
        """As `sound`, with a column for each receive chain and so for each run of the elements."""
        beams = PortBeams()
        _keep = self._fill(beams, probes)
        handle = self._open_handle()
        values = np.empty((beams.count, lib.br_port_chains(handle, 1)), np.complex64)
        call(lib.br_port_sound_chains, handle, beams, values.ctypes.data)
        return values

    @property
    def subcarriers_hz(self) -> NDArray[np.float64]:
        """The distance from the carrier of each column of `sound_spectra`."""
        hz = np.empty(lib.br_port_subcarriers(self._open_handle(), None))
        lib.br_port_subcarriers(self._open_handle(), hz.ctypes.data)
        return hz

    def sound_spectra(self, probes: Beams) -> NDArray[np.complex64]:
        """As `sound`, with a column for each subcarrier, lined up on the strongest path."""
        beams = PortBeams()
        _keep = self._fill(beams, probes)
        handle = self._open_handle()
        values = np.empty(beams.count, np.complex64)
        spectra = np.zeros((beams.count, lib.br_port_subcarriers(handle, None)), np.complex64)
        call(lib.br_port_sound_spectra, handle, beams, values.ctypes.data, spectra.ctypes.data)
        return spectra

    def scan(self) -> Scan:
        """The LIDAR scan of a method's frame, or a Rig's newest.

        Raises BeamrigError if it is missing, stale or without a pose.
        """
        info = ScanInfo()
        call(lib.br_port_scan, self._open_handle(), info)
        if info.problem is not None:
            raise BeamrigError(info.problem.decode(errors="replace"))
        points = _copy(info.points, (info.count, 3), np.float32)
        grid = _copy(info.grid, tuple(info.cells), np.int8)
        return Scan(points, grid, np.array(info.position), info.heading)

    def warnings(self) -> list[Crossing] | None:
        """In `track` with `lidar`, the crossings that have begun or will soon.

        None while there is no fresh scan.
        """
        info = PortForecast()
        call(lib.br_port_warnings, self._open_handle(), info)
        if info.problem is not None:
            return None
        return [
            Crossing(w.start_s, w.end_s, w.azimuth, w.bounces, info.station)
            for w in info.warnings[: info.count]
        ]

    def _open_handle(self) -> int:
        if self._handle is None:
            raise BeamrigError("the rig is closed, or this method's turn is over")
        return self._handle

    def _fill(self, beams: PortBeams, given: Beams) -> list[NDArray[Any]]:
        """Points `beams` at arrays, which the caller must keep for as long as it uses them."""
        parts: Any = [given] if len(self._arrays) == 1 else given
        if len(self._arrays) == 2 and not (isinstance(parts, tuple) and len(parts) == 2):
            raise InputError("with an array at each end, give a tuple (tx, rx)")
        kept = []
        for (end, array), part in zip(self._arrays, parts, strict=True):
            numbered = array.stored_beams and not (array.takes_weights and _are_weights(part))
            data = _indices(part) if numbered else _weights(part, array.elements)
            beams.index[end] = beams.weights[end] = None
            (beams.index if numbered else beams.weights)[end] = data.ctypes.data
            kept.append(data)
        if len(kept[0]) != len(kept[-1]):
            raise InputError("the two ends need the same number of beams")
        beams.count = len(kept[0])
        return kept


def _are_weights(given: ArrayLike) -> bool:
    """Beam numbers are whole numbers, alone or in a list."""
    data = np.asarray(given)
    return data.ndim > 1 or (data.ndim == 1 and data.dtype.kind not in "iu")


def _weights(given: ArrayLike, elements: int) -> NDArray[Any]:
    data = np.ascontiguousarray(given, np.complex64)
    if data.ndim > 2 or data.shape[-1] != elements:
        raise InputError(f"weights must be [{elements}] or [beams, {elements}], not {data.shape}")
    return data.reshape(-1, elements)


def _indices(given: ArrayLike) -> NDArray[Any]:
    data = np.atleast_1d(given)
    if data.ndim > 1 or data.dtype.kind not in "iu" or np.any(data.astype(np.uint16) != data):
        raise InputError("this array steers by beam number: give whole numbers from 0")
    return data.astype(np.uint16)
