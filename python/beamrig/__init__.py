"""beamrig, a hardware-in-the-loop mmWave testbed: a thin layer over its C library."""

from ._library import BeamrigError, InputError, lib
from ._methods import Method
from .jobs import (
    Run,
    channels,
    evaluate,
    infer,
    job,
    load_run,
    pattern,
    read_scan,
    replay,
    run,
    sound,
    track,
    train,
    tune,
)
from .port import Array, Crossing, Link, Measurement, Port, Scan
from .rig import Capture, Frame, Rig

__version__: str = lib.br_version().decode()

__all__ = [
    "Array",
    "BeamrigError",
    "Capture",
    "Crossing",
    "Frame",
    "InputError",
    "Link",
    "Measurement",
    "Method",
    "Port",
    "Rig",
    "Run",
    "Scan",
    "channels",
    "evaluate",
    "infer",
    "job",
    "load_run",
    "pattern",
    "read_scan",
    "replay",
    "run",
    "sound",
    "track",
    "train",
    "tune",
]
