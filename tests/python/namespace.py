"""UHD's discovery broadcasts, so tests that open a USRP import this fixture."""

import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

import pytest


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    new_net, new_user, set_flags, up = 0x40000000, 0x10000000, 0x8914, 1
    unshare, user, group = ctypes.CDLL(None).unshare, os.getuid(), os.getgid()
    if unshare(new_net):
        if unshare(new_net | new_user):
            pytest.skip("no network namespace")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))
