"""Keyword arguments as libbeamrig's settings, and Python callables as its methods and monitor."""

import ctypes as c
import json
import logging
import os
import signal
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _library as library
from ._library import InputError, call, lib
from .port import Beams, Port

Method = Callable[[Port], Beams]
"""A beam method: it sounds through the port and returns the beam to use."""

PathLike = str | os.PathLike[str]
Progress = Callable[[str, int, int], object]

_log = logging.getLogger("beamrig")


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(f"a setting cannot be {value!r}")


class Settings:
    """A br_settings. An exception in a callback stops the job, and is raised again afterwards."""

    def __init__(self, config: PathLike | None, values: Mapping[str, Any]) -> None:
        self.handle = c.c_void_p()
        self._raised: BaseException | None = None
        self._callbacks: list[object] = []
        call(lib.br_settings_create, self.handle)
        weakref.finalize(self, lib.br_settings_destroy, self.handle)
        if config is not None:
            call(lib.br_settings_load, self.handle, os.fsencode(config))
        for key, value in values.items():
            self._set(key, self._name_methods(value) if key == "methods" else value)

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
        if callable(methods):
            methods = [methods]
        if not isinstance(methods, list | tuple):
            return methods
        return [
            self._add(getattr(m, "__name__", type(m).__name__).strip("<>"), m) if callable(m) else m
            for m in methods
        ]

    def _add(self, name: str, method: Method | PathLike | None) -> str:
        if not callable(method):
            return name if method is None else f"{name}={os.fspath(method)}"
        chosen: list[Any] = []  # the library reads the beam after the call returns

        def choose(_user: object, handle: int, beam: Any, _error: object) -> int:
            port = Port(handle)
            try:
                chosen[:] = port._fill(beam.contents, method(port))
                if beam.contents.count != 1:
                    raise InputError(f"method {name} must return one beam")
            except BaseException as exception:
                self._raised = exception
                return library.STOPPED
            finally:
                port._handle = None
            return 0

        function = library.MethodFunction(choose)
        self._callbacks.append(function)
        call(lib.br_settings_add_method, self.handle, name.encode(), function, None)
        return name

    @contextmanager
    def monitored(self, progress: Progress | None) -> Iterator[library.Monitor]:
        """A monitor for one call. Ctrl-C stops that call cleanly, with the transmitter off."""

        def report(_user: object, task: bytes, done: int, total: int) -> None:
            try:
                if progress:
                    progress(task.decode(), done, total)
            except BaseException as exception:
                self._raised = exception

        def interrupt(_number: int, _frame: object) -> None:
            self._raised = KeyboardInterrupt()

        # Python's own handler would raise inside a callback, where ctypes drops the exception.
        takes_over = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        if takes_over:
            signal.signal(signal.SIGINT, interrupt)
        try:
            yield library.Monitor(
                library.Note(lambda _user, text: _log.info("%s", text.decode(errors="replace"))),
                library.Progress(report),
                library.ShouldStop(lambda _user: self._raised is not None),
            )
        finally:
            if takes_over:
                signal.signal(signal.SIGINT, signal.default_int_handler)
            raised, self._raised = self._raised, None
            if raised is not None:
                raise raised from raised.__cause__
