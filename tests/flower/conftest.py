import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

PR_SET_CHILD_SUBREAPER = 36
PATIENCE = 300  # seconds; only a failure waits so long


class Lab:
    """Runs `beamrig-flower` in a folder, and adopts whatever those processes leave behind."""

    def __init__(self, folder):
        self.folder = folder
        self.processes = {}
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)

    def start(self, name, *words):
        with (self.folder / f"{name}.log").open("wb") as log:
            self.processes[name] = subprocess.Popen(
                [sys.executable, "-m", "beamrig.flower", *map(str, words)],
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        return self.processes[name]

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def orphans(self):
        """Those that still run. Flower takes a zombie for alive, so the others are reaped."""
        own = {process.pid for process in self.processes.values()}
        lists = Path("/proc/self/task").glob("*/children")
        children = {int(pid) for path in lists for pid in path.read_text().split()}
        return [pid for pid in children - own if os.waitpid(pid, os.WNOHANG)[0] == 0]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self.orphans()
            time.sleep(0.1)

    def finish(self, name):
        self.until(lambda: self.processes[name].poll() is not None)
        return self.processes[name].returncode

    def close(self):
        for name, process in self.processes.items():
            process.kill()
            process.wait()
            print(f"---- {name}\n{self.log(name)}")
        try:
            self.until(lambda: not self.orphans())
        finally:
            while left := self.orphans():
                os.kill(left[0], signal.SIGKILL)


@pytest.fixture
def lab(tmp_path):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("needs a network with only loopback: use scripts/check-federation")
    lab = Lab(tmp_path)
    yield lab
    lab.close()
