"""Prints the tables of docs/reference/trackers.md: every method in every case, by simulation.

Usage: python3 bench/methods/tracking.py [--traces FOLDER] [--episodes N] [--seed N] [CASE ...]
"""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CASES = ["turn", "crowd", "fast", "power", "weak", "slow", "rare", "one"]
TRACES = {"Indoor1": "", "L-Room": ",step=100ms"}


def track(args: argparse.Namespace, case: str, *flags: str) -> Any:
    settings = ROOT / "examples" / "tracking" / f"{case}.yaml"
    command = [args.beamrig, "track", settings, "--simulate", "--seed", str(args.seed), "--json"]
    command += [word for name in args.method for word in ("--method", name)]
    output = subprocess.run([*command, "-q", *flags], check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output)["methods"]


def print_table(results: dict[str, Any], score: str) -> None:
    print(f"| {score}, % | " + " | ".join(results) + " |")
    print("|---" * (len(results) + 1) + "|")
    for name in next(iter(results.values())):
        cells = (f"{100 * methods[name][score]:.1f}" for methods in results.values())
        print(f"| `{name}` | " + " | ".join(cells) + " |")
    widest = max(
        m.get(f"{score}_ci") or 0 for methods in results.values() for m in methods.values()
    )
    print(f"\nThe widest 95% interval is ±{100 * widest:.1f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--traces", type=Path, help="the folder that holds Indoor1 and L-Room")
    parser.add_argument("--episodes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=2027, help="nothing was tuned on this one")
    parser.add_argument("--method", action="append", default=[], help="unset, all five")
    parser.add_argument("--beamrig", default=ROOT / "build" / "beamrig")
    args = parser.parse_args()
    results = {case: track(args, case, "--episodes", str(args.episodes)) for case in args.cases}
    for name, options in TRACES.items() if args.traces else ():
        results[name] = track(args, "crowd", "--data", f"{args.traces / name}{options}")
    for score in ("share", "outage"):
        print_table(results, score)


if __name__ == "__main__":
    main()
