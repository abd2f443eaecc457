"""Flower's programs as children that send nothing to third parties and end with this process."""

import ctypes
import os
import signal
import socket
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .. import InputError

PR_SET_PDEATHSIG = 1
_libc = ctypes.CDLL(None)


def prepare(home: Path) -> None:
    """Sets the environment. Flower reads it on import, so this comes first."""
    path = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath), "/usr/sbin"]
    os.environ.update(
        FLWR_HOME=str(home),
        FLWR_TELEMETRY_ENABLED="0",
        FLWR_DISABLE_UPDATE_CHECK="1",
        FLWR_DISABLE_RUNTIME_DEPENDENCY_INSTALLATION="1",
        PATH=os.pathsep.join(path),
        PYTHONUNBUFFERED="1",
        no_proxy=",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])),
    )


def require_free(host: str, port: int, remedy: str) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}; {remedy}") from error


def _end_with_parent() -> None:
    _libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def child(*command: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    arguments = [str(word) for word in command]
    with subprocess.Popen(arguments, preexec_fn=_end_with_parent, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
