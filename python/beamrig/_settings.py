"""Keyword arguments as libbeamrig's settings, with their Python methods and monitor."""

import ctypes as c
import json
import logging
import os
import signal
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from . import _ctrl_z
from . import _library as library
from ._library import InputError, call, lib
from ._methods import Method, MethodClass, is_method
from ._onnx import EXECUTOR

PathLike = str | os.PathLike[str]
Confirm = Callable[[str], object]
Progress = Callable[[str, int, int], object]

_log = logging.getLogger("beamrig")


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(f"a setting cannot be {value!r}")


@contextmanager
def arrays_as_files(settings: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The settings with a temporary .npy file in place of each array under `data` and `input`."""
    values = dict(settings)
    with ExitStack() as stack:

        def as_file(value: Any, name: str) -> Any:
            if not isinstance(value, np.ndarray):
                return value
            path = Path(stack.enter_context(TemporaryDirectory()), name)
            np.save(path, value)
            return path

        if (data := values.get("data")) is not None:
            values["data"] = [
                as_file(source, f"data{i}.npy")
                for i, source in enumerate(data if isinstance(data, list | tuple) else [data])
            ]
        values["input"] = as_file(values.get("input"), "input.npy")
        yield values


class Settings:
    """A br_settings. An exception in a callback stops the job, and is raised again afterwards."""

    def __init__(self, config: PathLike | None, values: Mapping[str, Any]) -> None:
        self.handle = c.c_void_p()
        self._raised: BaseException | None = None
        self._classes: list[MethodClass] = []
        call(lib.br_settings_create, self.handle)
        weakref.finalize(self, lib.br_settings_destroy, self.handle)
        lib.br_settings_set_executor(self.handle, EXECUTOR)
        call(lib.br_settings_expect_methods, self.handle, True)  # keywords come in any order
        if config is not None:
            call(lib.br_settings_load, self.handle, os.fsencode(config))
        for key, value in values.items():
            self._set(key, self._name_methods(value) if key == "methods" else value)
        call(lib.br_settings_expect_methods, self.handle, False)

    def _set(self, key: str, value: Any) -> None:
        if isinstance(value, Mapping):
            for inner, item in value.items():
                self._set(f"{key}.{inner}", item)
        elif value is not None:
            is_text = isinstance(value, str | os.PathLike)
            text = value if is_text else json.dumps(value, default=_plain, ensure_ascii=False)
            call(lib.br_settings_set, self.handle, key.encode(), os.fsencode(text), None)

    def _name_methods(self, methods: Any) -> Any:
        if isinstance(methods, Mapping):
            return [self._add(name, method) for name, method in methods.items()]
        if is_method(methods):
            methods = [methods]
        if not isinstance(methods, list | tuple):
            return methods
        seen: Counter[str] = Counter()

        def add(method: Method) -> str:
            name = getattr(method, "__name__", type(method).__name__).strip("<>")
            seen[name] += 1
            return self._add(name if seen[name] == 1 else f"{name}_{seen[name]}", method)

        return [add(method) if is_method(method) else method for method in methods]

    def _add(self, name: str, method: Any) -> str:
        if not is_method(method):
            return name if method is None else f"{name}={os.fspath(method)}"
        self._classes.append(MethodClass(name, method, self._stop))
        self._classes[-1].add_to(self.handle)
        return name

    def _stop(self, exception: BaseException) -> None:
        self._raised = exception

    @contextmanager
    def monitored(
        self, progress: Progress | None, confirm: Confirm | None = None
    ) -> Iterator[library.Monitor]:
        """A monitor for one call. Ctrl-C stops it cleanly, as Ctrl-Z does with amplifiers on."""

        def report(_user: object, task: bytes, done: int, total: int) -> None:
            try:
                if progress:
                    progress(task.decode(), done, total)
            except BaseException as exception:
                self._raised = exception

        def ask(_user: object, request: bytes) -> bool:
            try:
                if confirm:
                    confirm(request.decode())
            except BaseException as exception:
                self._raised = exception
            return self._raised is None

        def interrupt(_number: int, _frame: object) -> None:
            self._raised = KeyboardInterrupt()

        def make_way() -> None:
            self._raised = _ctrl_z.error()

        # Python's own handler would raise inside a callback, where ctypes drops the exception.
        takes_over = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if takes_over:
            signal.signal(signal.SIGINT, interrupt)
        try:
            with _ctrl_z.closing_first(self.handle, make_way):
                yield library.Monitor(
                    library.Note(lambda _user, text: _log.info(text.decode(errors="replace"))),
                    library.Progress(report),
                    library.ShouldStop(lambda _user: self._raised is not None),
                    confirm=library.Confirm(ask) if confirm else library.Confirm(),
                )
        finally:
            if takes_over:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            raised, self._raised = self._raised, None
            if raised is not None:
                raise raised from raised.__cause__
