"""A report's tables for LaTeX, and its results for MATLAB."""

import csv

import numpy as np
import pytest
from program import SMALL, command
from scipy.io import loadmat

import beamrig


def test_a_runs_frames_and_summary_are_in_its_mat_file(tmp_path):
    result = command("run", *SMALL, "--frames", 12, "-o", tmp_path / "run")
    stored = loadmat(tmp_path / "run" / "report.mat", simplify_cells=True)
    with open(tmp_path / "run" / "frames.csv") as file:
        rows = list(csv.DictReader(file))
    assert stored["summary"]["methods"]["ls"]["share"] == pytest.approx(
        result["methods"]["ls"]["share"]
    )
    assert list(stored["frames"]["method"]) == [row["method"] for row in rows]
    rates = [float(row["measured_rate"] or "nan") for row in rows]
    np.testing.assert_array_equal(stored["frames"]["measured_rate"], rates)


def test_a_tracks_updates_are_too(tmp_path):
    beamrig.track(tmp_path / "out", simulate=True, methods=["kalman"], duration=0.5)
    updates = loadmat(tmp_path / "out" / "report.mat", simplify_cells=True)["updates"]
    assert updates["time_s"][-1] == pytest.approx(0.495)


def test_tables_keep_a_users_text_as_text(tmp_path):
    for name, pnr in (("[a]_\\input{x}", 10), ("50%&#", 20)):
        share = command("run", *SMALL, "--frames", 8, "--pnr", pnr, "-o", tmp_path / name)
    own = (tmp_path / name / "report-tables.tex").read_text()
    assert rf"{100 * share['methods']['ls']['share']:.1f} $\pm$" in own
    assert "% Measured on the twin" in own
    assert own.count(r"\begin{tabular}") == own.count(r"\end{tabular}") > 2
    command("compare", *tmp_path.iterdir(), "-o", tmp_path / "both")
    both = (tmp_path / "both" / "compare-tables.tex").read_text()
    assert r"{[}a]\_\textbackslash{}input\{x\}" in both
    assert r"50\%\&\#" in both
