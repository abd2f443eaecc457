"""Python classes and callables as libbeamrig's method classes."""

import copy
import ctypes as c
import itertools
import json
from collections.abc import Callable
from typing import Any, Protocol

from . import _library as library
from ._library import InputError, call, lib
from .port import Beams, Measurement, Port


class Stepping(Protocol):
    """A method that may keep state. docs/guides/python.md lists the members that it may add."""

    def step(self, port: Port) -> Beams | None: ...


Method = Callable[[Port], Beams | None] | type[Stepping] | Stepping
"""A beam method: it sounds through the port and returns the beam to use, or None to keep it."""

# The br_option_type, and the member of br_option_value, for each type of default.
_OPTION_TYPES = {float: (0, "number"), int: (1, "count"), bool: (2, "on"), str: (3, "text")}


def is_method(value: object) -> bool:
    return callable(value) or hasattr(value, "step")


def _budget(declared: Any) -> tuple[int, int]:
    probes, rounds = declared if isinstance(declared, tuple) else (declared, declared)
    if not all(hasattr(count, "__index__") and count >= 0 for count in (probes, rounds)):
        raise InputError(f"a budget is a number of probes, or (probes, rounds), not {declared!r}")
    return probes, rounds


class _Function:
    """A plain callable as an instance."""

    def __init__(self, function: Callable[[Port], Beams | None]) -> None:
        self.step = function


class MethodClass:
    """The br_method_class of one method. It must outlive the settings that it is added to.

    An exception in the method goes to `failed`, and the method's next step then fails.
    """

    def __init__(self, name: str, method: Any, failed: Callable[[BaseException], None]) -> None:
        self._name, self._method, self._failed = name, method, failed
        is_class = isinstance(method, type) and hasattr(method, "step")
        self._is_function = callable(method) and not is_class
        declared = None if self._is_function else method
        metrics = getattr(declared, "metrics", ())
        self._metrics = [metrics] if isinstance(metrics, str) else list(metrics)
        self._options = dict(getattr(method, "options", {})) if is_class else {}
        self._flags = library.HIDDEN_STATE if self._is_function else 0
        self._flags |= library.NEEDS_SCAN if getattr(declared, "needs_scan", False) else 0
        self._flags |= library.NEEDS_PHASE if getattr(method, "needs_phase", False) else 0
        self._instances: dict[int, Any] = {}
        self._budgets: dict[int, tuple[int, int]] = {}
        self._numbers = itertools.count(1)
        self._beams: dict[int, list[Any]] = {}  # the library reads them after step() returns
        self._error: BaseException | None = None

    def add_to(self, settings: c.c_void_p | int) -> None:
        options = [self._option(key, default) for key, default in self._options.items()]
        metrics = [name.encode() for name in self._metrics]
        self._struct = library.MethodClass(
            abi=library.METHOD_ABI,
            name=self._name.encode(),
            flags=self._flags,
            options=(library.Option * (len(options) + 1))(*options),
            metrics=(c.c_char_p * (len(metrics) + 1))(*metrics),
            create=library.Create(self._create),
            budget=library.Budget(self._give_budget),
            reset=library.Notify(self._reset),
            step=library.Step(self._step),
            feedback=library.Feedback(self._feedback),
            destroy=library.Notify(self._destroy),
        )
        call(lib.br_settings_add_method_class, settings, self._struct)

    def _option(self, key: str, default: Any) -> library.Option:
        if type(default) not in _OPTION_TYPES:
            raise InputError(
                f"{self._name}.{key}: an option's default is a float, an int, a bool or a str"
            )
        text = default if isinstance(default, str) else json.dumps(default)
        return library.Option(key.encode(), _OPTION_TYPES[type(default)][0], text.encode())

    def _new_instance(self, setup: library.MethodSetup) -> Any:
        if self._is_function:
            return _Function(self._method)
        if not isinstance(self._method, type):
            return copy.deepcopy(self._method)
        options = {}
        for i, (key, default) in enumerate(self._options.items()):
            value = getattr(setup.options[i], _OPTION_TYPES[type(default)][1])
            options[key] = value.decode() if isinstance(value, bytes) else value
        return self._method(**options)

    def _guarded(self, work: Callable[[], object], error: Any = None) -> int:
        """ctypes would drop an exception that left a callback."""
        try:
            if self._error is None:
                work()
        except BaseException as exception:
            self._error = exception
            self._failed(exception)
        if self._error is None:
            return 0
        if error:
            error.contents.message = repr(self._error).encode(errors="replace")[:900]
        return library.STOPPED

    def _create(self, setup: Any, out: Any, error: Any) -> int:
        def work() -> None:
            instance = self._new_instance(setup.contents)
            allowed = setup.contents.probes or library.MAX_PROBES
            out[0] = number = next(self._numbers)
            self._instances[number] = instance
            self._budgets[number] = _budget(getattr(instance, "budget", allowed))

        return self._guarded(work, error)

    def _give_budget(self, number: int, budget: Any) -> None:
        budget.contents.probes, budget.contents.rounds = self._budgets.pop(number)

    def _reset(self, number: int) -> None:
        if reset := getattr(self._instances[number], "reset", None):
            self._guarded(reset)

    def _step(self, number: int, handle: int, beam: Any, error: Any) -> int:
        def work() -> None:
            port = Port(handle, self._metrics)
            try:
                chosen = self._instances[number].step(port)
            finally:
                port._handle = None
            if chosen is not None:
                self._beams[number] = port._fill(beam.contents, chosen)
            if beam.contents.count != 1:
                raise InputError(f"method {self._name} must return one beam")

        return self._guarded(work, error)

    def _feedback(self, number: int, payload: Any) -> None:
        if feedback := getattr(self._instances[number], "feedback", None):
            self._guarded(lambda: feedback(Measurement._of(payload.contents)))

    def _destroy(self, number: int) -> None:
        del self._instances[number]
        self._beams.pop(number, None)
