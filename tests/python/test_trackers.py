"""The built-in trackers and the example of a user's own, through `track` and `run`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import beamrig

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "tracking"
TRACKERS = ["neighbour", "kalman", "multitrack"]


def track(case, *flags):
    command = [sys.executable, "-B", "-m", "beamrig", "track", EXAMPLES / f"{case}.yaml"]
    command += ["--simulate", "--json", *flags]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["methods"]


def test_a_users_tracker_runs_beside_the_built_in_ones():
    example = EXAMPLES / "monopulse.py"
    assert len(example.read_text().splitlines()) <= 30
    methods = [f"{example}:Monopulse", "sweep", "multitrack"]
    scores = track("crowd", "--duration", "2", *(w for m in methods for w in ("--method", m)))
    assert scores["sweep"]["share"] < scores["Monopulse"]["share"] < scores["multitrack"]["share"]


@pytest.mark.parametrize("case", sorted(path.stem for path in EXAMPLES.glob("*.yaml")))
def test_multitrack_beats_searching_from_scratch_in_every_case(case):
    scores = track(case, "--duration", "1")
    assert list(scores) == ["sweep", "omp", *TRACKERS]
    assert scores["multitrack"]["share"] > max(scores["sweep"]["share"], scores["omp"]["share"])


def test_lobes_beat_any_single_beam_on_one_array():
    flags = ("--method", "multitrack", "--episodes", "4")
    several = track("one", *flags)["multitrack"]["share"]
    single = track("one", *flags, "--set", "multitrack.lobes=false")["multitrack"]["share"]
    assert several > single + 0.015


def test_rare_updates_spend_little_on_a_user_who_does_not_turn():
    scores = track("rare", "--method", "multitrack", "--episodes", "20")["multitrack"]
    assert scores["probing"] < 0.025


@pytest.mark.parametrize(
    "rig",
    [
        {"data": "scene:crowd", "tx_array": {"shape": "8x1"}, "rx_array": {"shape": "4x2"}},
        {"data": "scene:street", "array": "16", "twin": {"array": {"index_only": True}}},
        {"data": "scene:street", "array": "4x4", "twin": {"array": {"index_only": True}}},
    ],
)
def test_trackers_come_near_a_sweep_in_a_run(tmp_path, rig):
    settings = {**rig, "twin": {"profile": "ideal", **rig.get("twin", {})}}
    settings |= {name: {"fan_rows": 16} for name in TRACKERS}
    run = {"in_order": True, "frames": 8}
    result = beamrig.run(tmp_path / "out", methods=["sweep", *TRACKERS], run=run, **settings)
    rates = {name: scores["measured_rate"] for name, scores in result["methods"].items()}
    assert min(rates.values()) > 0.9 * rates["sweep"], rates
