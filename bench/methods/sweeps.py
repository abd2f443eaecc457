"""The figures of docs/guides/gmm.md: `gmm` and its baselines on measured sweeps, five seeds.

With --validation it scores only groups that the table trains on, for choosing settings.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import table

FIRST_TEST_PASS = {1: 21, 6: 9, 7: 44}  # of each DeepSense scenario
VALIDATION_SET_UPS = (1, 3)  # the multipath data has no group that is only trained on


@dataclass(frozen=True)
class Fold:
    test: str
    measured: tuple[str, ...] = ()
    codebook: str = ""
    tuned: bool = False  # the sweeps adapt a simulated model
    flags: tuple[str, ...] = ()


@dataclass(frozen=True)
class Case:
    data: str
    training: str
    probes: int
    folds: list[Fold]
    least_share: float = 0
    most_loss_db: float = np.inf
    rounds: int = 0


def mmrapid_cases(validation: bool) -> Iterator[Case]:
    file = str(table.data("sweeps/mmrapid.npz"))
    days = [("0:1", "1:2"), ("1:2", "0:1")] if validation else [("0:2", "2:3")]
    measured = [Fold(f"{file},groups={test}", (f"{file},groups={own}",)) for own, test in days]
    simulated = [Fold(fold.test, codebook=file) for fold in measured]
    few = [
        replace(fold, measured=(f"{known.measured[0]},range=0:100,every=5",), tuned=True)
        for fold, known in zip(simulated, measured, strict=True)
    ]
    yield Case("mmRAPID", "measured", 4, measured, 0.92, 1.5)
    yield Case("mmRAPID", "measured, one fixed round", 5, measured, 0.90, rounds=1)
    yield Case("mmRAPID", "simulation only", 8, simulated, 0.92)
    yield Case("mmRAPID", "simulation and 20 sweeps", 6, few, 0.93)


def multipath_cases(validation: bool) -> Iterator[Case]:
    file = str(table.data("sweeps/multipath.npz"))
    groups = [f"{file},groups={group}:{group + 1}" for group in range(5)]
    tests = [groups[i] for i in VALIDATION_SET_UPS] if validation else groups
    simulated = [Fold(test, codebook=file) for test in tests]
    both = [Fold(test, tuple(own for own in groups if own != test), file) for test in tests]
    yield Case("multipath", "simulation only", 8, simulated, 0.87, 1.1)
    yield Case("multipath", "simulation and other set-ups", 8, both, 0.88, 1.0)


def deepsense_cases(validation: bool) -> Iterator[Case]:
    folds = []
    for scenario, first in FIRST_TEST_PASS.items():
        source = f"{table.data('deepsense')},scenario={scenario}"
        split, end = (first * 2 // 3, first) if validation else (first, 1000)
        folds.append(Fold(f"{source},groups={split}:{end}", (f"{source},groups=0:{split}",)))
    ahead = [replace(fold, flags=("--ahead", "3", "--position")) for fold in folds]
    yield Case("DeepSense, no position", "measured", 4, folds, 0.93, 0.28)
    yield Case("DeepSense, three samples ahead", "measured, with position", 8, ahead, 0, 0.62)


def cases(validation: bool) -> list[Case]:
    return [*mmrapid_cases(validation), *multipath_cases(validation), *deepsense_cases(validation)]


class Models:
    """Trains each model once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.files: dict[tuple[object, ...], Path] = {}

    def make(self, *command: object) -> Path:
        if command not in self.files:
            self.files[command] = self.folder / f"{len(self.files)}.safetensors"
            table.output(table.BEAMRIG, *command, "-o", self.files[command], "-q", "--threads", 1)
        return self.files[command]

    def method(self, name: str, fold: Fold, seed: int) -> str:
        data = [word for source in fold.measured for word in ("--data", source)]
        if name == "knn":
            return f"knn={self.make('train', 'knn', *data)}"
        if name != "gmm":
            return name
        codebook = ("--codebook", fold.codebook, "--set", "spacing=0.57") if fold.codebook else ()
        train = ("train", "gmm", "--seed", seed, *codebook, *fold.flags)
        if fold.tuned:
            return f"gmm={self.make('tune', self.make(*train), '--seed', seed, *data)}"
        return f"gmm={self.make(*train, *data)}"


def score(models: Models, case: Case, name: str, seed: int = 1) -> tuple[float, float]:
    """The share within 1 dB and the mean loss, pooled over the folds."""
    rows, weights = [], []
    for fold in case.folds:
        command = ["eval", "--data", fold.test, "--method", models.method(name, fold, seed)]
        command += ["--probes", str(case.probes), "--set", f"gmm.rounds={case.rounds}"]
        command += ["--set", "gmm.least_hit_rate=0", *fold.flags[:2], "--json", "-q"]
        result = json.loads(table.output(table.BEAMRIG, *command))
        rows.append([result["methods"][name][key] for key in ("within_1db", "loss_db")])
        weights.append(result["samples"])
    share, loss_db = np.average(rows, axis=0, weights=weights)
    return share, loss_db


def describe(models: Models, case: Case, seeds: int) -> list[str]:
    scores = np.array([score(models, case, "gmm", seed + 1) for seed in range(seeds)])
    (share, loss_db), spread = scores.mean(0), scores.std(0)
    goals = [f"{100 * case.least_share:.0f}%"] if case.least_share else []
    goals += [f"{case.most_loss_db} dB"] if np.isfinite(case.most_loss_db) else []
    met = share >= case.least_share and loss_db <= case.most_loss_db
    cells = [case.data, case.training, str(case.probes)]
    cells += [f"{100 * share:.1f} ± {100 * spread[0]:.1f}", f"{loss_db:.2f} ± {spread[1]:.2f}"]
    cells += [", ".join(goals), "met" if met else "MISSED"]
    for name in ("knn", "sweep", "sweep-interpolated"):
        if name == "knn" and not case.folds[0].measured:
            cells.append("-")
            continue
        share, loss_db = score(models, case, name)
        cells.append(f"{100 * share:.0f}, {loss_db:.1f}")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--validation", action="store_true")
    options = parser.parse_args()
    print("| data | training | probes | within 1 dB, % | loss, dB | goal | verdict ", end="")
    print("| knn | best probed | interpolated |\n" + "|---" * 10 + "|")
    with table.scratch() as folder:
        models = Models(folder)
        for case in cases(options.validation):
            print("|", " | ".join(describe(models, case, options.seeds)), "|", flush=True)


if __name__ == "__main__":
    main()
