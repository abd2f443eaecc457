"""The commands of `beamrig` as functions. Each returns what the command prints with --json."""

import csv
import ctypes as c
import json
import math
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._library import JOB_ARGUMENTS, Error, InputError, call, lib
from ._settings import Confirm, PathLike, Progress, Settings, arrays_as_files

Result = dict[str, Any]


class _Outcome:
    """A br_result, which lasts as long as anything refers to it."""

    def __init__(self) -> None:
        self.handle = c.c_void_p()
        weakref.finalize(self, lib.br_result_destroy, self.handle).atexit = False

    def json(self) -> Result:
        return dict(json.loads(lib.br_result_json(self.handle))) if self.handle else {}

    def array(self) -> NDArray[Any]:
        """The library's own memory, not a copy."""
        view = lib.br_result_array(self.handle)
        dtype = np.dtype(np.complex64 if view.is_complex else np.float32)
        shape = view.shape[: view.rank]
        memory: Any = (c.c_byte * (math.prod(shape) * dtype.itemsize)).from_address(view.values)
        memory.owner = self
        return np.ndarray(shape, dtype, memory)


def _execute(
    name: str, settings: Settings, progress: Progress | None, confirm: Confirm | None = None
) -> _Outcome:
    function = getattr(lib, "br_job_" + name.replace(" ", "_"), None)
    if function is None:
        raise InputError(f"there is no command {name!r}")
    function.argtypes = JOB_ARGUMENTS
    outcome, error = _Outcome(), Error()
    with settings.monitored(progress, confirm) as monitor:
        status = function(settings.handle, monitor, outcome.handle, error)
    if status:
        exception = error.exception()
        exception.result = outcome.json() or None
        raise exception
    return outcome


def job(
    name: str, config: PathLike | None = None, *, progress: Progress | None = None, **settings: Any
) -> Result:
    """Runs any command, such as "calibrate" or "lidar convert".

    Keywords are the keys of the YAML file and override `config`: `pnr=10`,
    `twin={"profile": "ideal"}`. `data` and `input` may be arrays, and `methods` may hold your own.
    `progress(task, done, total)` is called as the job goes, and notes go to the logger "beamrig".
    """
    with arrays_as_files(settings) as values:
        return _execute(name, Settings(config, values), progress).json()


def _array_job(
    name: str, config: PathLike | None = None, *, progress: Progress | None = None, **settings: Any
) -> NDArray[Any]:
    with arrays_as_files(settings) as values:
        known = Settings(config, values)
        call(lib.br_settings_set, known.handle, b"output", None, None)
        return _execute(name, known, progress).array()


def run(
    output: PathLike,
    config: PathLike | None = None,
    *,
    frames: int | None = None,
    profile: str | None = None,
    record: bool | None = None,
    **settings: Any,
) -> Result:
    """Closes the loop and writes a run folder."""
    flags: dict[str, Any] = {"run.frames": frames, "twin.profile": profile, "run.record": record}
    return job("run", config, output=output, **(flags | settings))


def track(
    output: PathLike | None = None,
    config: PathLike | None = None,
    *,
    simulate: bool | None = None,
    episodes: int | None = None,
    duration: float | None = None,
    record: bool | None = None,
    **settings: Any,
) -> Result:
    """Follows a moving user at fixed gains. Without `output` it gives only the scores."""
    flags: dict[str, Any] = {
        "track.simulate": simulate,
        "track.episodes": episodes,
        "track.duration": duration,
        "track.record": record,
    }
    return job("track", config, output=output, **(flags | settings))


def sound(
    output: PathLike, config: PathLike | None = None, *, frames: int | None = None, **settings: Any
) -> Result:
    """Measures each beam's impulse response. `output` is then a wideband source of channels."""
    settings.setdefault("sound.frames", frames)
    return job("sound", config, output=output, **settings)


def pattern(
    output: PathLike,
    config: PathLike | None = None,
    *,
    angles: str | None = None,
    elevations: str | None = None,
    confirm: Confirm | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Measures each beam's gain against angle. Angles are "FIRST:LAST:STEP" in degrees.

    `confirm(request)` asks a person to turn the array, and returns when that is done.
    """
    flags = {"pattern.angles": angles, "pattern.elevations": elevations, "output": output}
    known = Settings(config, flags | {"turntable.prompt": True if confirm else None} | settings)
    return _execute("pattern", known, progress, confirm).json()


def replay(
    recording: PathLike, output: PathLike, *, frames: int | None = None, **settings: Any
) -> Result:
    """Runs the loop on a recorded run or track."""
    settings.setdefault("run.frames", frames)
    return job("replay", input=recording, output=output, **settings)


def train(kind: str, output: PathLike, data: Any = None, **settings: Any) -> Result:
    """Trains a model on sources, complex channels [users, elements] or a codebook, and saves it."""
    settings["train.kind"] = kind
    return job("train", output=output, data=data, **settings)


def tune(
    model: PathLike, output: PathLike, recorded: Any, data: Any = None, **settings: Any
) -> Result:
    """Fine-tunes a network on run folders mixed with simulated channels, or `gmm` on sweeps."""
    settings.update({"train.from": model, "tune.recorded": recorded})
    return job("tune", output=output, data=data, **settings)


def evaluate(data: Any, methods: Any, **settings: Any) -> Result:
    """Scores methods offline, with no IQ."""
    return job("eval", data=data, methods=methods, **settings)


def infer(model: PathLike, inputs: ArrayLike, **settings: Any) -> NDArray[Any]:
    """A model's raw outputs for each row."""
    settings["infer.model"] = model
    return _array_job("infer", input=np.asarray(inputs), **settings)


def channels(source: PathLike, **settings: Any) -> NDArray[np.complex64]:
    """A source's channels, unscaled: [users, elements, subcarriers]."""
    settings["channels.source"] = source
    return _array_job("channels", **settings)


def read_scan(path: PathLike, **settings: Any) -> NDArray[np.float32]:
    """One scan of a LIDAR capture or cloud file: [points, 3] in metres."""
    return _array_job("lidar convert", input=path, **settings)


@dataclass(frozen=True)
class Run:
    summary: Result
    frames: NDArray[Any]
    """A structured array with the columns of frames.csv."""
    channels: NDArray[np.complex64]


def load_run(folder: PathLike) -> Run:
    """Reads a run folder. Of a run that was killed or is going on, it gives the finished frames."""
    figures = job("compare", compare={"runs": [Path(folder)], "labels": ["run"]})["runs"]["run"]
    summary = json.loads(Path(folder, "summary.json").read_text(encoding="utf-8")) | figures
    path = Path(folder, "frames.csv")
    with path.open(encoding="utf-8", newline="") as file:
        # An apostrophe guards a metric's name that a spreadsheet would take for a formula.
        names = [name.removeprefix("'") for name in next(csv.reader(file))]
    text = ("method", "fault_names", "fallback", "scheme")
    frames = np.loadtxt(
        path,
        dtype=[(name, "U64" if name in text else float) for name in names],
        converters={i: lambda x: float(x or "nan") for i, n in enumerate(names) if n not in text},
        delimiter=",",
        quotechar='"',
        skiprows=1,
        max_rows=summary["frames"] * len(summary["methods"]),
        encoding="utf-8",
        ndmin=1,
    )
    channels = np.load(Path(folder, "channels.npy"), mmap_mode="r")
    return Run(summary, frames, channels[: summary["frames"] - summary["faulty_frames"]])
