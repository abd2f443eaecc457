"""The `beamrig` command: the C program's own code, with a loader for --method FILE.py:NAME."""

import ctypes as c
import importlib.machinery
import importlib.util
import os
import signal
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _library as library
from ._library import InputError
from ._methods import MethodClass, is_method
from ._onnx import EXECUTOR

_Loader = c.CFUNCTYPE(c.c_int, c.c_void_p, c.c_char_p, c.c_char_p, c.POINTER(library.Error))


class _Methods:
    """The methods that the command line names."""

    def __init__(self) -> None:
        self.failed = False
        self._modules: dict[Path, ModuleType] = {}
        self._classes: dict[tuple[Path, str], MethodClass] = {}

    def load(self, settings: int, file: bytes, name: bytes, error: Any) -> int:
        try:
            self._add(settings, Path(os.fsdecode(file)).resolve(), name.decode())
            return 0
        except InputError as exception:
            message = str(exception)
        except BaseException as exception:
            self._show(exception)
            message = f"importing it raised {exception!r}"
        error.contents.status = library.BAD_INPUT
        error.contents.message = message.encode(errors="replace")[:900]
        return library.BAD_INPUT

    def _add(self, settings: int, path: Path, name: str) -> None:
        if (path, name) in self._classes:
            return
        method = getattr(self._import(path), name, None)
        if not is_method(method):
            raise InputError(f"the file defines no class or function named {name}")
        self._classes[path, name] = MethodClass(name, method, self._show)
        self._classes[path, name].add_to(settings)

    def _import(self, path: Path) -> ModuleType:
        if path not in self._modules:
            if not path.is_file():
                raise InputError("there is no such file")
            sys.path.insert(0, str(path.parent))  # its neighbours, as for `python FILE.py`
            name = f"{path.stem}_{len(self._modules)}" if path.stem in sys.modules else path.stem
            loader = importlib.machinery.SourceFileLoader(name, str(path))
            spec = importlib.util.spec_from_file_location(name, path, loader=loader)
            assert spec is not None
            sys.modules[name] = self._modules[path] = importlib.util.module_from_spec(spec)
            loader.exec_module(self._modules[path])
        return self._modules[path]

    def _show(self, exception: BaseException) -> None:
        self.failed = True
        traceback.print_exception(exception)


def main() -> int:
    # Ctrl-C must not raise inside a callback. While a job runs, the C code handles it and Ctrl-Z.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    command = c.CDLL(str(library.PATH.with_name("libbeamrig_command.so")))
    words = [b"beamrig", *map(os.fsencode, sys.argv[1:])]
    methods = _Methods()
    argv = (c.c_char_p * (len(words) + 1))(*words)
    code: int = command.cli_main(len(words), argv, _Loader(methods.load), c.byref(EXECUTOR))
    return code or int(methods.failed)


if __name__ == "__main__":
    sys.exit(main())
