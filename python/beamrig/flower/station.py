"""The station: a SuperLink on loopback, a gate to it for the vehicles, and one run of the app.

A SuperLink serves vehicles and control on one port, and control has no log-in: whoever reaches it
can register a key or run code. So only the gate faces the network, and it passes the Fleet API.
"""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path

import click
from flwr.cli.app import app as flwr

from .. import BeamrigError, InputError, __version__
from .keys import LOOPBACK, check_name, read_address
from .processes import child, require_free

CONNECTION = """\
[superlink]
default = "station"

[superlink.station]
address = "{address}"
root-certificates = {certificate}
"""

APP = """\
[project]
name = "beamrig-fleet"
version = "{version}"
description = "Federated training of a beam selector"
license = "GPL-3.0-or-later"

[tool.flwr.app]
publisher = "beamrig"
components.serverapp = "beamrig.flower.server:app"
components.clientapp = "beamrig.flower.client:app"

[tool.flwr.app.config]
"""

GATE = """\
global
    maxconn 400

defaults
    mode http
    timeout connect 5s
    timeout http-request 20s
    timeout client 2m
    timeout server 2m

listen fleet
    bind {listen} ssl crt station.crt ssl-min-ver TLSv1.3
    http-request deny unless {{ path_reg ^/v1/fleet/[a-z-]+$ }}
    server superlink {superlink} ssl ca-file station.crt
"""


def vehicles(folder: Path) -> dict[str, Path]:
    """The public keys by name. Their order numbers the vehicles."""
    keys = dict(sorted((check_name(key.stem), key) for key in folder.glob("vehicles/*.pub")))
    if not keys:
        raise InputError(f"{folder} is not a station's folder: it has no vehicles/NAME.pub")
    return keys


def _toml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _flwr(*words: object) -> None:
    try:
        flwr([str(word) for word in words], standalone_mode=False)
    except click.ClickException as error:
        raise BeamrigError(f"flwr {words[0]}: {error.message}") from error


def _answers(host: str, port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(5)
        return probe.connect_ex((host, port)) == 0


def _await_port(process: subprocess.Popen[bytes], host: str, port: int, failure: str) -> None:
    while not _answers(host, port):
        if process.poll() is not None:
            raise BeamrigError(failure)
        time.sleep(0.2)


def serve(
    folder: Path, home: Path, listen: str | None, port: int, config: Mapping[str, object]
) -> None:
    """Returns when the run has ended, well or not. `home` is Flower's folder."""
    host, _, gate_port = read_address(folder).partition(":")
    host = listen or host
    if not shutil.which("haproxy"):
        raise BeamrigError("the station needs HAProxy: apt install haproxy")
    if port == int(gate_port):
        raise InputError(f"port {port} is the one for the vehicles; give another --local-port")
    require_free(host, int(gate_port), "stop the other station, or give --listen")
    require_free(LOOPBACK, port, "give another --local-port")
    certificate, log, app = folder / "station.crt", folder / "superlink.log", home / "beamrig-fleet"
    superlink = f"{LOOPBACK}:{port}"
    app.mkdir(parents=True, exist_ok=True)
    files = {
        home / "config.toml": CONNECTION.format(
            address=superlink, certificate=_toml(str(certificate))
        ),
        home / "gate.cfg": GATE.format(listen=f"{host}:{gate_port}", superlink=superlink),
        app / "pyproject.toml": APP.format(version=__version__)
        + "".join(f"{key} = {_toml(value)}\n" for key, value in config.items()),
    }
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    command = (
        "flower-superlink",
        "--enable-supernode-auth",
        f"--host={LOOPBACK}",
        f"--port={port}",
        f"--ssl-ca-certfile={certificate}",
        f"--ssl-certfile={certificate}",
        f"--ssl-keyfile={certificate}.key",
    )
    with log.open("wb") as file, child(*command, stdout=file, stderr=file) as link:
        _await_port(link, LOOPBACK, port, f"the SuperLink did not start; see {log}")
        for name, key in vehicles(folder).items():
            _flwr("supernode", "register", key, "station", "--name", name)
        with child("haproxy", "-db", "-f", home / "gate.cfg", cwd=folder) as gate:
            _await_port(gate, host, int(gate_port), "HAProxy did not start")
            print(f"listening on {host}:{gate_port}", flush=True)
            _flwr("run", app, "station", "--stream")
