import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from program import BEAMRIG, SMALL


def campaign(tmp_path, plan, *flags, typed=""):
    (tmp_path / "plan.yaml").write_text(json.dumps({"run": {"frames": 6}, "campaign": plan}))
    command = [BEAMRIG, "campaign", tmp_path / "plan.yaml", *SMALL, "--json", *flags]
    return subprocess.run(
        [*command, "-o", tmp_path / "out"], input=typed, capture_output=True, text=True
    )


def table(tmp_path, name):
    with open(tmp_path / "out" / f"table-{name}.csv") as file:
        return list(csv.DictReader(file))


def test_points_do_not_depend_on_threads(tmp_path):
    plan = {"pnr": [0, 20], "probes": [8, 16], "repeats": 2}
    one = json.loads(campaign(tmp_path, plan, "--threads", "1").stdout)
    three = json.loads(campaign(tmp_path, plan, "--threads", "3", "--overwrite").stdout)
    for point in one["points"] + three["points"]:  # goodput pays for the host's computing
        del point["goodput_bps"], point["goodput_bps_ci"]
    assert one["points"] == three["points"]
    rates = {
        (p["pnr_db"], p["probes"]): p["measured_rate"] for p in one["points"] if p["method"] == "ls"
    }
    assert rates[20, 16] > max(rates[0, 16], rates[20, 8]) + 0.3
    assert (tmp_path / "out" / "figure-pnr.pdf").read_bytes().startswith(b"%PDF")


def test_a_command_moves_the_rig_and_a_failure_resumes(tmp_path):
    log, jam = tmp_path / "log", tmp_path / "jam"
    script = f"import os,sys; print(sys.argv[1], file=open({str(log)!r}, 'a'));"
    script += f"sys.exit('=1+1' in sys.argv[1] and os.path.exists({str(jam)!r}))"
    plan = {"positions": ["-30", "$(x) {pnr}", "=1+1"], "repeats": 2}
    plan["command"] = [sys.executable, "-c", script, "{position}/{repeat}/{pnr}"]
    jam.touch()
    stopped = campaign(tmp_path, plan)
    assert stopped.returncode != 0
    assert "campaign.command" in stopped.stderr
    assert "other settings" in campaign(tmp_path, plan, "--set", "link.rx_gain=20").stderr
    jam.unlink()
    result = json.loads(campaign(tmp_path, plan).stdout)
    assert log.read_text().splitlines() == [
        *["-30/0/20", "-30/1/20", "$(x) {pnr}/0/20", "$(x) {pnr}/1/20"],
        *["=1+1/0/20", "=1+1/0/20", "=1+1/1/20"],
    ]

    runs = [row for row in table(tmp_path, "runs") if row["method"] == "sweep"]
    assert [row["position"] for row in runs[::2]] == ["-30", "$(x) {pnr}", "'=1+1"]
    by_position = np.array([float(row["measured_rate"]) for row in runs]).reshape(3, 2).mean(axis=1)
    expected = 4.303 * by_position.std(ddof=1) / np.sqrt(3)
    assert result["points"][1]["measured_rate_ci"] == pytest.approx(expected, rel=1e-3)


def test_a_pause_waits_once_at_each_position(tmp_path):
    plan = {"positions": ["door", "window"], "snr": [0, 10], "pause": True}
    stopped = campaign(tmp_path, plan, typed="\n")
    assert stopped.returncode == 1
    assert "2 of 4" in stopped.stderr
    done = campaign(tmp_path, plan, typed="\n")
    assert done.returncode == 0
    assert ("door" in done.stderr, done.stderr.count("window")) == (False, 1)
    del plan["pause"]
    assert "nothing would move" in campaign(tmp_path, plan).stderr


def test_each_model_gets_runs_of_its_own(tmp_path):
    for steps in (1, 150):
        train = [BEAMRIG, "train", "hybrid", *SMALL, "--set", f"train.steps={steps}"]
        subprocess.run([*train, "-o", tmp_path / f"m{steps}.safetensors"], check=True)
    campaign(tmp_path, {"models": ["hybrid=m1.safetensors", "hybrid=m150.safetensors"]})
    raw, trained = (row for row in table(tmp_path, "points") if row["method"] == "hybrid")
    assert trained["model"].endswith("m150.safetensors")
    assert float(trained["share"]) > float(raw["share"]) + 0.2


def test_an_emulated_channel_is_labelled(tmp_path):
    assert campaign(tmp_path, {}, "--set", "run.emulate=32").returncode == 0
    assert "emulated channel, real RF" in (tmp_path / "out" / "report.html").read_text()


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_second_campaign_stays_out_of_a_running_ones_folder(tmp_path, flags):
    log = tmp_path / "log"
    again = [BEAMRIG, "campaign", tmp_path / "plan.yaml", *SMALL, *flags, "-o", tmp_path / "out"]
    script = "import os,subprocess,sys; log,*again=sys.argv[1:];"
    script += "os.path.exists(log) or subprocess.run(again, stderr=open(log, 'w'))"
    plan = {"command": [sys.executable, "-c", script, *map(str, [log, *again])]}
    first = campaign(tmp_path, plan)
    assert "another job is still writing" in log.read_text()
    assert first.returncode == 0
