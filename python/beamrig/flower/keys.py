"""The folders of a federation: one for the station and one for each vehicle."""

import datetime
import ipaddress
import os
import re
from collections.abc import Sequence
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

from .. import InputError

VALID_DAYS = 5 * 365
LOOPBACK = "127.0.0.1"

NODE_CONFIG = """\
# This vehicle's samples, as for `beamrig train --data`. A relative path starts from this folder.
# For several sources, write data.a = "...", data.b = "..." in its place.
data = "samples.npz"
"""


def _write(path: Path, content: bytes) -> None:
    """Only for its owner to read, and never over another file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)


def _address(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.IPv4Address(host))
    except ValueError:
        return x509.DNSName(host)


def _make_station(folder: Path, address: str) -> None:
    """The certificate signs itself, and each vehicle trusts it alone."""
    key = ec.generate_private_key(ec.SECP384R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "beamrig station")])
    hosts = sorted({address.partition(":")[0], LOOPBACK})
    now = datetime.datetime.now(datetime.timezone.utc)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - datetime.timedelta(days=1))
        .not_valid_after(now + datetime.timedelta(days=VALID_DAYS))
        .add_extension(x509.SubjectAlternativeName(map(_address, hosts)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .sign(key, hashes.SHA384())
    )
    _write(
        folder / "station.crt.key",  # where HAProxy looks for it
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    )
    _write(folder / "station.crt", certificate.public_bytes(Encoding.PEM))
    _write(folder / "address", f"{address}\n".encode())


def _make_vehicle(folder: Path, station: Path) -> None:
    key = ec.generate_private_key(ec.SECP384R1())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    _write(folder / "vehicle.key", private)
    _write(folder / "node.toml", NODE_CONFIG.encode())
    for name in ("station.crt", "address"):
        _write(folder / name, (station / name).read_bytes())
    _write(station / "vehicles" / f"{folder.name}.pub", public + b"\n")


def check_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,62}", name, re.ASCII) or name == "station":
        raise InputError(f"{name!r} cannot name a vehicle: use letters, digits, - and _")
    return name


def check_address(address: str) -> str:
    match = re.fullmatch(r"[a-zA-Z0-9][a-zA-Z0-9.-]*:([0-9]{1,5})", address)
    if not match or not 0 < int(match[1]) < 65536:
        raise InputError(f"{address!r} is not HOST:PORT, such as 10.0.0.5:9092")
    return address


def read_address(folder: Path) -> str:
    try:
        return check_address((folder / "address").read_text(encoding="utf-8-sig").strip())
    except FileNotFoundError:
        raise InputError(f"{folder} was not made by `beamrig-flower keys`") from None


def make(folder: Path, address: str | None, vehicles: Sequence[str]) -> None:
    """Makes the station's folder unless it is there, and adds the vehicles."""
    station = folder / "station"
    for name in map(check_name, vehicles):
        taken = (folder / name).exists() or (station / "vehicles" / f"{name}.pub").exists()
        if taken or vehicles.count(name) > 1:
            raise InputError(f"there is already a vehicle {name} in {folder}")
    if not station.exists():
        if address is None:
            raise InputError("a new federation needs --station HOST:PORT")
        _make_station(station, check_address(address))
    elif address not in (None, read_address(station)):
        raise InputError(f"{station} is for {read_address(station)}; use a new folder")
    for name in vehicles:
        _make_vehicle(folder / name, station)
