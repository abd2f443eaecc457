"""The `beamrig-flower` command."""

import argparse
import logging
import signal
import sys
from importlib.util import find_spec
from pathlib import Path

from .. import BeamrigError, InputError, evaluate, job
from . import processes


def _keys(args: argparse.Namespace) -> None:
    from . import keys

    keys.make(args.folder, args.station, args.vehicles)
    for name in args.vehicles:
        print(f"move {args.folder / name} to that vehicle, and name its data in node.toml")


def _start(args: argparse.Namespace) -> None:
    if args.output.exists():
        raise InputError(f"{args.output} exists; `station` trains it further")
    settings = {"train.kind": args.kind, "train.from": args.start, "seed": args.seed}
    for text in args.set:
        key, _, settings[key] = text.partition("=")
    result = job("fleet start", **{"output": args.output, "data": args.data, **settings})
    print(f"{args.output}: {result['kind']} with {result['weights']} weights, at round 0")


def _station(args: argparse.Namespace) -> None:
    folder, model = args.folder.resolve(), args.model.resolve()
    processes.prepare(folder / "flower")
    from . import station

    names = list(station.vehicles(folder))
    status = job("fleet status", input=model)
    rounds = args.rounds or status["usual_rounds"]
    quorum = args.quorum or len(names) // 2 + 1
    wait_for = args.wait_for or len(names)
    if max(quorum, wait_for) > len(names):
        raise InputError(f"{folder} has only {len(names)} vehicles to wait for")
    if args.test:  # a bad source fails now, not after a round
        evaluate(args.test, {status["kind"]: model})
    if status["rounds"] < rounds:
        config = {"model": str(model), "rounds": rounds, "vehicles": ",".join(names)}
        config |= {"quorum": quorum, "grace": args.grace, "timeout": args.timeout}
        config |= {"wait-for": wait_for, "test": args.test}
        station.serve(folder, folder / "flower", args.listen, args.local_port, config)
    done = job("fleet status", input=model)["rounds"]
    if done < rounds:
        raise BeamrigError(f"stopped after round {done} of {rounds}; the same command goes on")
    print(f"{args.model} has had {done} rounds")


def _vehicle(args: argparse.Namespace) -> None:
    folder = args.folder.resolve()
    processes.prepare(folder / "flower")
    from . import vehicle

    vehicle.serve(folder, folder / "flower", args.local_port)


def positive(text: str) -> int:
    if not 0 < int(text) < 65536:
        raise ValueError(text)
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "beamrig-flower", description="Train a beam selector across vehicles, on Flower."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    keys = commands.add_parser("keys", help="make the certificate and keys, or add vehicles")
    keys.set_defaults(run=_keys)
    add = keys.add_argument
    add("folder", type=Path, help="gets a folder for the station and one for each vehicle")
    add("vehicles", nargs="+", metavar="vehicle", help="a name")
    add("--station", metavar="HOST:PORT", help="where the vehicles reach the station")

    start = commands.add_parser("start", help="make the model that the fleet starts from")
    start.set_defaults(run=_start)
    add = start.add_argument
    add("kind", help="a beam selector, such as lidar-cnn or fusion")
    add("-o", "--output", type=Path, required=True, metavar="MODEL")
    add("--data", action="append", metavar="SOURCE", help="the station's own samples of the site")
    add("--from", dest="start", metavar="MODEL", help="or a model that was trained there")
    add("--seed", type=int)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a key of the training")

    station = commands.add_parser("station", help="run rounds, and save the model after each")
    station.set_defaults(run=_station)
    add = station.add_argument
    add("folder", type=Path, help="the station's")
    add("model", type=Path, help="from `start`; it is trained in place")
    add("--rounds", type=positive, metavar="N", help="in all (default: as `beamrig train`)")
    add("--wait-for", type=positive, metavar="N", help="vehicles to begin with (all)")
    add("--quorum", type=positive, metavar="N", help="vehicles that a round needs (over half)")
    add("--grace", type=positive, default=60, metavar="S", help="wait for the others (60 s)")
    add("--timeout", type=positive, default=1800, metavar="S", help="of a round (1800 s)")
    add("--test", default="", metavar="SOURCE", help="samples to score on after each round")
    add("--listen", metavar="HOST", help="interface to listen on (the station's address)")
    add("--local-port", type=positive, default=9093, metavar="N", help="on loopback (9093)")

    vehicle = commands.add_parser("vehicle", help="train whenever the station asks")
    vehicle.set_defaults(run=_vehicle)
    add = vehicle.add_argument
    add("folder", type=Path, help="this vehicle's")
    add("--local-port", type=positive, default=9094, metavar="N", help="on loopback (9094)")
    return parser


def main() -> None:
    args = _parser().parse_args()
    log = logging.getLogger("beamrig")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not find_spec("flwr"):
            raise BeamrigError("Flower is missing: install beamrig[flower] on Python 3.11 or later")
        args.run(args)
    except (BeamrigError, OSError) as error:
        print(f"beamrig-flower: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
