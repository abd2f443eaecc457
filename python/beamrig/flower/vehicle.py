"""A vehicle: a SuperNode, and the process that does its tasks.

Flower's own executor runs whatever app the station sends, and such an app can read any file. This
one takes its place (`--isolation process`) and runs only the ClientApp that is installed here.
"""

import logging
import os
import subprocess
import time
from pathlib import Path

import httpx
import tomli
from flwr.common.constant import SubStatus
from flwr.proto.runtime_pb2 import AcquireTaskRequest
from flwr.supercore.constant import TaskType
from flwr.supercore.heartbeat import HeartbeatSender, make_task_heartbeat_fn_http
from flwr.supercore.interceptors import RuntimeTokenHttpInterceptor
from flwr.supercore.runtime import RuntimeHttpClient
from flwr.supernode.runtime.run_clientapp import pull_task_input, push_message, push_task_output

from .. import InputError
from . import client
from .keys import LOOPBACK, read_address
from .processes import child, require_free

POLL_SECONDS = 0.5
RETRY_SECONDS = 2

log = logging.getLogger("beamrig")


def _connect(address: str, *tokens: str) -> RuntimeHttpClient:
    interceptors = [RuntimeTokenHttpInterceptor(token) for token in tokens]
    return RuntimeHttpClient.from_server_address(address, True, None, interceptors=interceptors)


def _do_task(runtime: RuntimeHttpClient) -> None:
    heartbeat = HeartbeatSender(make_task_heartbeat_fn_http(runtime))
    heartbeat.start()
    try:
        message, context, _run, _foreign_code = pull_task_input(runtime)
        if message.metadata.message_type == "train":
            reply = client.app(message, context)
        else:
            reply = client.failure(message)
        push_message(runtime, reply, context)
    finally:
        if heartbeat.is_running:
            heartbeat.stop()
    push_task_output(runtime, context, SubStatus.COMPLETED, "")


def _do_tasks(node: subprocess.Popen[bytes], address: str) -> None:
    request = AcquireTaskRequest(supported_task_types=[TaskType.CLIENT_APP])
    with _connect(address) as queue:
        while node.poll() is None:
            time.sleep(POLL_SECONDS)
            try:
                token = queue.AcquireTask(request).token
            except httpx.TransportError:  # the SuperNode is starting or ending
                continue
            if token:
                with _connect(address, token) as runtime:
                    _do_task(runtime)


def _clean_config(folder: Path, home: Path) -> Path:
    """A checked copy of node.toml, without the byte-order mark that Flower refuses."""
    path = folder / "node.toml"
    try:
        text = path.read_text(encoding="utf-8-sig")
        keys = tomli.loads(text).keys()
    except FileNotFoundError:
        raise InputError(f"{folder} is not a vehicle's folder: it has no node.toml") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    if "data" not in keys or keys - {"data", "threads", "compute"}:
        raise InputError(f"{path} must set data, and may set only threads and compute besides")
    home.mkdir(exist_ok=True)
    (home / path.name).write_text(text, encoding="utf-8")
    return home / path.name


def serve(folder: Path, home: Path, port: int) -> None:
    """Runs until it is stopped, with a new SuperNode each time that the station restarts."""
    command = (
        "flower-supernode",
        f"--superlink={read_address(folder)}",
        f"--root-certificates={folder / 'station.crt'}",
        f"--auth-supernode-private-key={folder / 'vehicle.key'}",
        f"--node-config={_clean_config(folder, home)}",
        "--isolation=process",
        f"--host={LOOPBACK}",
        f"--port={port}",
    )
    os.chdir(folder)  # for relative sources
    while True:
        require_free(LOOPBACK, port, "give each vehicle on a computer its own --local-port")
        with child(*command) as node:
            try:
                _do_tasks(node, f"{LOOPBACK}:{port}")
            except httpx.HTTPError as error:
                log.error("a task failed: %s", error)
        log.warning("the SuperNode has ended; a new one starts in %d s", RETRY_SECONDS)
        time.sleep(RETRY_SECONDS)
