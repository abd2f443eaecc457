"""libbeamrig through ctypes: the types and functions of its public header."""

import ctypes as c
import os
from pathlib import Path
from typing import Any

PATH = Path(os.environ.get("BEAMRIG_LIBRARY", Path(__file__).parent / "lib" / "libbeamrig.so"))
lib = c.CDLL(str(PATH))

BAD_INPUT = 1
STOPPED = 6

METHOD_ABI = 1
NEEDS_SCAN = 4
NEEDS_PHASE = 32
SETS_PHASES, SETS_OFF, SETS_AMPLITUDES = 1, 2, 4
HIDDEN_STATE = 16
MAX_PROBES = 16384


class BeamrigError(Exception):
    """A device, the disk or memory failed. `result` holds what a job had found by then, if any."""

    result: dict[str, Any] | None = None


class InputError(BeamrigError, ValueError):
    """A setting, file or argument is wrong."""


class Error(c.Structure):
    _fields_ = (("status", c.c_int), ("message", c.c_char * 1024))

    def exception(self) -> BeamrigError:
        kind = InputError if self.status == BAD_INPUT else BeamrigError
        return kind(self.message.decode(errors="replace"))


class PortArray(c.Structure):
    _fields_ = (
        ("columns", c.c_size_t),
        ("rows", c.c_size_t),
        ("spacing", c.c_double),
        ("stored_beams", c.c_size_t),
    )


class PortBeams(c.Structure):
    _fields_ = (("count", c.c_size_t), ("weights", c.c_void_p * 2), ("index", c.c_void_p * 2))


class PortLink(c.Structure):
    _fields_ = (
        *((name, c.c_double) for name in ("now_s", "interval_s", "probe_s", "latency_s")),
        ("noise", c.c_double),
        ("snr", c.c_double),
        ("phases", c.c_bool),
        ("one_phase", c.c_bool),
    )


class FrameInfo(c.Structure):
    _fields_ = (
        ("number", c.c_size_t),
        ("fault", c.c_char_p),
        ("pnr_db", c.c_double),
        ("bound_rate", c.c_double),
        ("channel", c.c_void_p),
        ("rows", c.c_size_t),
        ("columns", c.c_size_t),
    )


class MeasurementInfo(c.Structure):
    _fields_ = (
        ("fault", c.c_char_p),
        ("rate", c.c_double),
        ("predicted_rate", c.c_double),
        ("snr_db", c.c_double),
        ("bits_sent", c.c_size_t),
        ("bits_passed", c.c_size_t),
    )


class WaveformInfo(c.Structure):
    _fields_ = (("fault", c.c_char_p), ("snr_db", c.c_double))


class ScanInfo(c.Structure):
    _fields_ = (
        ("problem", c.c_char_p),
        ("points", c.c_void_p),
        ("count", c.c_size_t),
        ("grid", c.c_void_p),
        ("cells", c.c_size_t * 2),
        ("position", c.c_double * 3),
        ("heading", c.c_double),
    )


class PortWarning(c.Structure):
    _fields_ = (
        *((name, c.c_double) for name in ("start_s", "end_s", "azimuth")),
        ("bounces", c.c_size_t),
    )


class PortForecast(c.Structure):
    _fields_ = (
        ("problem", c.c_char_p),
        ("warnings", c.POINTER(PortWarning)),
        ("count", c.c_size_t),
        ("station", c.c_int),
    )


class ArrayView(c.Structure):
    _fields_ = (
        ("values", c.c_void_p),
        ("is_complex", c.c_bool),
        ("rank", c.c_size_t),
        ("shape", c.c_size_t * 3),
    )


Note = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
Progress = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p, c.c_size_t, c.c_size_t)
ShouldStop = c.CFUNCTYPE(c.c_bool, c.c_void_p)
Confirm = c.CFUNCTYPE(c.c_bool, c.c_void_p, c.c_char_p)


class Option(c.Structure):
    _fields_ = (
        ("key", c.c_char_p),
        ("type", c.c_int),
        ("fallback", c.c_char_p),
        ("help", c.c_char_p),
        ("unit", c.c_char_p),
        ("low", c.c_double),
        ("high", c.c_double),
    )


class OptionValue(c.Union):
    _fields_ = (
        ("number", c.c_double),
        ("count", c.c_size_t),
        ("on", c.c_bool),
        ("text", c.c_char_p),
    )


class ProbeBudget(c.Structure):
    _fields_ = (("probes", c.c_size_t), ("rounds", c.c_size_t))


class MethodSetup(c.Structure):
    _fields_ = (
        ("user", c.c_void_p),
        ("arrays", PortArray * 2),
        ("probes", c.c_size_t),
        ("pnr_db", c.c_double),
        ("seed", c.c_uint64),
        ("options", c.POINTER(OptionValue)),
    )


Create = c.CFUNCTYPE(c.c_int, c.POINTER(MethodSetup), c.POINTER(c.c_void_p), c.POINTER(Error))
Budget = c.CFUNCTYPE(None, c.c_void_p, c.POINTER(ProbeBudget))
Notify = c.CFUNCTYPE(None, c.c_void_p)
Step = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_void_p, c.POINTER(PortBeams), c.POINTER(Error))
Feedback = c.CFUNCTYPE(None, c.c_void_p, c.POINTER(MeasurementInfo))


class MethodClass(c.Structure):
    _fields_ = (
        ("abi", c.c_uint32),
        ("name", c.c_char_p),
        ("summary", c.c_char_p),
        ("flags", c.c_uint),
        ("options", c.POINTER(Option)),
        ("option_prefix", c.c_char_p),
        ("metrics", c.POINTER(c.c_char_p)),
        ("user", c.c_void_p),
        ("create", Create),
        ("budget", Budget),
        ("reset", Notify),
        ("step", Step),
        ("feedback", Feedback),
        ("destroy", Notify),
        ("model", c.c_void_p),
    )


class Monitor(c.Structure):
    _fields_ = (
        ("note", Note),
        ("progress", Progress),
        ("should_stop", ShouldStop),
        ("user", c.c_void_p),
        ("confirm", Confirm),
    )


class ExecutorSizes(c.Structure):
    _fields_ = (
        ("rank", c.c_size_t),
        ("shape", c.c_size_t * 4),
        ("outputs", c.c_size_t),
        ("state", c.c_size_t),
    )


_POINTER, _TEXT, _ERROR = c.c_void_p, c.c_char_p, c.POINTER(Error)
_OUT, _MONITOR, _BEAMS = c.POINTER(_POINTER), c.POINTER(Monitor), c.POINTER(PortBeams)

Open = c.CFUNCTYPE(
    c.c_int, _POINTER, _POINTER, c.c_size_t, c.c_size_t, _OUT, c.POINTER(ExecutorSizes), _ERROR
)
Run = c.CFUNCTYPE(c.c_int, _POINTER, _POINTER, _POINTER, _POINTER, _ERROR)


class Executor(c.Structure):
    _fields_ = (("user", _POINTER), ("open", Open), ("run", Run), ("close", Notify))


JOB_ARGUMENTS = (_POINTER, _MONITOR, _OUT, _ERROR)

_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "version": (_TEXT,),
    "amplifiers_on": (c.c_bool, _POINTER),
    "settings_create": (c.c_int, _OUT, _ERROR),
    "settings_destroy": (None, _POINTER),
    "settings_load": (c.c_int, _POINTER, _TEXT, _ERROR),
    "settings_set": (c.c_int, _POINTER, _TEXT, _TEXT, _TEXT, _ERROR),
    "settings_add_method_class": (c.c_int, _POINTER, c.POINTER(MethodClass), _ERROR),
    "settings_set_executor": (None, _POINTER, c.POINTER(Executor)),
    "settings_expect_methods": (c.c_int, _POINTER, c.c_bool, _ERROR),
    "result_destroy": (None, _POINTER),
    "result_json": (_TEXT, _POINTER),
    "result_array": (ArrayView, _POINTER),
    "port_describe": (PortArray, _POINTER, c.c_int),
    "port_controls": (c.c_uint, _POINTER, c.c_int),
    "port_describe_link": (PortLink, _POINTER),
    "port_steer": (c.c_int, _POINTER, _BEAMS, _ERROR),
    "port_time": (c.c_double, _POINTER),
    "port_report": (None, _POINTER, c.c_size_t, c.c_double),
    "port_sound": (c.c_int, _POINTER, _BEAMS, _POINTER, _ERROR),
    "port_chains": (c.c_size_t, _POINTER, c.c_int),
    "port_sound_chains": (c.c_int, _POINTER, _BEAMS, _POINTER, _ERROR),
    "port_subcarriers": (c.c_size_t, _POINTER, _POINTER),
    "port_sound_spectra": (c.c_int, _POINTER, _BEAMS, _POINTER, _POINTER, _ERROR),
    "port_scan": (c.c_int, _POINTER, c.POINTER(ScanInfo), _ERROR),
    "port_warnings": (c.c_int, _POINTER, c.POINTER(PortForecast), _ERROR),
    "testbed_open": (c.c_int, _POINTER, _MONITOR, _OUT, _ERROR),
    "testbed_close": (None, _POINTER),
    "testbed_finish": (c.c_int, _POINTER, _ERROR),
    "testbed_origin": (_TEXT, _POINTER),
    "testbed_port": (_POINTER, _POINTER),
    "testbed_next": (c.c_int, _POINTER, c.POINTER(FrameInfo), _ERROR),
    "testbed_steer": (c.c_int, _POINTER, _BEAMS, _ERROR),
    "testbed_sample_rate": (c.c_double, _POINTER),
    "testbed_transceive": (
        c.c_int,
        _POINTER,
        _POINTER,
        c.c_size_t,
        _BEAMS,
        _POINTER,
        _POINTER,
        c.POINTER(WaveformInfo),
        _ERROR,
    ),
    "testbed_measure": (c.c_int, _POINTER, c.POINTER(MeasurementInfo), _ERROR),
}
for _name, (_result, *_arguments) in _FUNCTIONS.items():
    _function = getattr(lib, f"br_{_name}")
    _function.restype, _function.argtypes = _result, _arguments


def call(function: Any, *arguments: object) -> None:
    """Calls a function whose last argument is a br_error, and raises what it reports."""
    error = Error()
    if function(*arguments, error):
        raise error.exception()
