"""ONNX Runtime as libbeamrig's executor. It is imported only when a model needs it."""

import ctypes as c
import itertools
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _library as library
from ._library import InputError

_TYPES = {"float": "float32", "double": "float64"}


def _type_of(port: Any) -> np.dtype[Any]:
    name = port.type.removeprefix("tensor(").removesuffix(")")
    if name not in np.sctypeDict:
        raise InputError(f"'{port.name}' is a {port.type}, and only tensors of numbers are fed")
    return np.dtype(_TYPES.get(name, name))


def _shape_of(port: Any, values: int = 0) -> list[int]:
    """An open axis has length 1, unless it is the only one after the batch and must hold more."""
    fixed = [isinstance(length, int) and length > 0 for length in port.shape]
    shape = [length if known else 1 for length, known in zip(port.shape, fixed, strict=True)]
    first = int(len(shape) > 1)
    if fixed[first:].count(False) == 1:
        shape[fixed.index(False, first)] = max(values // math.prod(shape[first:]), 1)
    return shape


def _start(file: bytes) -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise InputError(
            f"it needs ONNX Runtime ({error}); run `pip install '.[onnx]'` in beamrig's source "
            "folder"
        ) from error
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # beamrig has threads of its own
    options.log_severity_level = 4  # a failure comes back as an exception
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


class _Session:
    """The first input and output are the data. Each later output feeds the input in its place."""

    def __init__(self, file: bytes, values: int) -> None:
        self._session = _start(file)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if not inputs or (len(inputs) > 1 and len(inputs) != len(outputs)):
            raise InputError(
                f"it has {len(inputs)} inputs and {len(outputs)} outputs. The first of each is the "
                "data, and any others are recurrent state, in the same order on both sides"
            )
        self._inputs = [port.name for port in inputs]
        self._outputs = [port.name for port in outputs[: len(inputs)]]
        self._types = [_type_of(port) for port in inputs]
        self._shapes = [_shape_of(inputs[0], values), *map(_shape_of, inputs[1:])]
        self._ends = list(itertools.accumulate(map(math.prod, self._shapes[1:]), initial=0))
        self.state = self._ends[-1]

        trial = np.random.default_rng(0).random(self._shapes[0])
        first, *state = self._compute(trial, np.zeros(self.state))
        for i, value in enumerate(state, 1):
            if list(value.shape) != self._shapes[i]:
                raise InputError(
                    f"output '{self._outputs[i]}' is {list(value.shape)}, so it is not the state "
                    f"for input '{self._inputs[i]}', which is {self._shapes[i]}"
                )
        batched = trial.ndim > 1 and (len(trial) == 1 or self._has_batch(trial, first))
        self._batch = len(trial) if batched else 1
        self.row = trial.shape[batched:]
        self.outputs: int = first.size // self._batch
        if values and batched and not self.state and self._is_open_time(inputs[0]):
            self._fit_time(values)

    def _is_open_time(self, port: Any) -> bool:
        """Whether the first axis has no fixed length, and its entries affect each other."""
        if isinstance(port.shape[0], int) and port.shape[0] > 0:
            return False
        pair = np.random.default_rng(1).random((2, *self.row)).astype(self._types[0])
        try:
            together, *alone = (
                self._session.run(self._outputs, {self._inputs[0]: part})[0]
                for part in (pair, pair[:1], pair[1:])
            )
        except Exception:  # it takes only one entry, so that entry is the whole input
            return False
        return together.size == 2 * alone[0].size and not any(
            np.allclose(together, np.concatenate(alone, axis), 1e-3, 1e-5, equal_nan=True)
            for axis in range(together.ndim)
            if together.shape[axis] == 2 * alone[0].shape[axis]
        )

    def _fit_time(self, values: int) -> None:
        steps = values // math.prod(self.row)
        if steps < 2:
            warnings.warn(
                "the entries of the model's first axis affect each other, and each row is run "
                "alone. If that axis is time, give each whole sequence as one row, as in x[None]",
                stacklevel=1,
            )
            return
        self.row = (steps, *self.row)
        self._shapes[0] = list(self.row)
        self.outputs = self._compute(np.ones(self.row), np.zeros(0))[0].size

    def _has_batch(self, trial: NDArray[Any], output: NDArray[Any]) -> bool:
        """A fixed first axis may be time instead, and then its entries affect each other."""
        alone = self._compute(np.broadcast_to(trial[-1], trial.shape), np.zeros(self.state))[0]
        return output.shape[:1] == trial.shape[:1] and np.allclose(
            alone[0], output[-1], rtol=1e-4, atol=1e-6, equal_nan=True
        )

    def _compute(self, data: NDArray[Any], state: NDArray[Any]) -> list[NDArray[Any]]:
        parts = [data, *(state[a:b] for a, b in itertools.pairwise(self._ends))]
        feed = {
            name: np.asarray(part, dtype, order="C").reshape(shape)
            for name, part, dtype, shape in zip(
                self._inputs, parts, self._types, self._shapes, strict=True
            )
        }
        return list(self._session.run(self._outputs, feed))

    def run(self, data: int, state: int | None, output: int) -> None:
        row, kept = _floats(data, math.prod(self.row)), _floats(state, self.state)
        first, *after = self._compute(np.tile(row, self._batch) if self._batch > 1 else row, kept)
        if first.size != self._batch * self.outputs:
            raise InputError("the size of its output depends on the data")
        _floats(output, self.outputs)[:] = first.ravel()[: self.outputs]
        if after:
            kept[:] = np.concatenate([part.ravel() for part in after])


def _floats(address: int | None, count: int) -> NDArray[np.float32]:
    return np.asarray((c.c_float * count).from_address(address or 0), np.float32)


_sessions: dict[int, _Session] = {}
_numbers = itertools.count(1)


def _guarded(work: Callable[[], None], error: Any) -> int:
    """ctypes would drop an exception that left a callback."""
    try:
        work()
        return 0
    except BaseException as exception:
        source = "" if isinstance(exception, InputError) else "ONNX Runtime cannot run it: "
        error.contents.status = library.BAD_INPUT
        error.contents.message = f"{source}{exception}".strip().encode(errors="replace")[:700]
        return library.BAD_INPUT


def _open(_user: int, file: int, size: int, values: int, out: Any, sizes: Any, error: Any) -> int:
    def work() -> None:
        session, found = _Session(c.string_at(file, size), values), sizes.contents
        shape = session.row if 0 < len(session.row) <= 4 else (math.prod(session.row),)
        found.rank, found.outputs, found.state = len(shape), session.outputs, session.state
        found.shape[: len(shape)] = shape
        out[0] = number = next(_numbers)
        _sessions[number] = session

    return _guarded(work, error)


def _run(number: int, data: int, state: int | None, output: int, error: Any) -> int:
    return _guarded(lambda: _sessions[number].run(data, state, output), error)


def _close(number: int) -> None:
    del _sessions[number]


EXECUTOR = library.Executor(None, library.Open(_open), library.Run(_run), library.Notify(_close))
