"""No job replaces work unasked, and a folder from someone else decides nothing outside itself."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from program import BEAMRIG

import beamrig

TWIN = ["--set", "array=4", "--set", "twin.profile=ideal", "--set", "methods=ls"]
RUN = ["run", *TWIN, "--frames", "5"]
TRACK = ["track", *TWIN, "--simulate", "--episodes", "1", "--duration", "0.3"]
TRAIN = ["train", "hybrid", "--array", "4", "--data", "scene:street,users=40", "--steps"]
COLLECT = ["collect", "--array", "4", "--profile", "ideal", "--data"]
DRIVES = "scene:street,steps=4,drives=0:3"
CALIBRATE = ["calibrate", "--array", "4", "--slots", "400"]
CAMPAIGN = ["campaign", "plan.yaml", *TWIN]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("outside").write_text("mine")
    plan(pnr=[10, 20])
    yield
    assert Path("outside").read_text() == "mine"


def plan(**campaign):
    Path("plan.yaml").write_text(json.dumps({"run": {"frames": 3}, "campaign": campaign}))


def job(*words, code=0, under=()):
    command = [*under, BEAMRIG, *words, "--json", "--threads", "1"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == code, done.stderr
    return done.stderr if code else json.loads(done.stdout)


def refused(file, *words, cause="--overwrite", code=2):
    before = Path(file).read_bytes()
    assert cause in job(*words, code=code)
    assert Path(file).read_bytes() == before


def link(path, target="outside"):
    Path(path).unlink(missing_ok=True)
    Path(path).symlink_to(Path(target).resolve())


def save_channels(path, seed):
    np.save(path, np.exp(2j * np.pi * np.random.default_rng(seed).random((20, 4))))


def test_a_model_is_replaced_only_when_asked():
    job(*TRAIN, "3", "-o", "model")
    job("export", "model", "-o", "net.onnx")
    refused("model", *TRAIN, "4", "-o", "model")
    refused("model", *TRAIN, "4", "--from", "model", "-o", "model")
    refused("model", "channels", "scene:street,users=5", "-o", "model", cause="is a model")
    refused("net.onnx", "export", "model", "-o", "net.onnx")
    refused("model", "eval", "--data", "scene:street,users=5", "--weights-out", "model")
    with pytest.raises(beamrig.InputError, match="is a model"):
        beamrig.train("hybrid", "model", "scene:street,users=40", array=4)
    before = Path("model").read_bytes()
    job(*TRAIN, "4", "-o", "model", "--overwrite")
    assert Path("model").read_bytes() != before


def test_overwriting_drops_the_checkpoint_of_another_training():
    def stop(task, done, total):
        if task == "training":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        beamrig.train("hybrid", "model", "scene:street,users=40", array=4, progress=stop)
    assert Path("model.checkpoint-1").exists()
    job(*TRAIN, "3", "-o", "model", "--overwrite")
    job(*TRAIN, "3", "-o", "fresh")
    assert Path("model").read_bytes() == Path("fresh").read_bytes()
    assert not Path("model.checkpoint-1").exists()


def test_inputs_stay_and_quick_results_are_replaced():
    save_channels("h.npy", 0)
    job(*RUN, "-o", "run")
    refused("h.npy", "channels", "h.npy", "-o", "h.npy", "--overwrite", cause="the input")
    refused("h.npy", "channels", "h.npy", "-o", "g.npy", "--users-out", "h.npy", cause="the input")
    refused("run/channels.npy", "channels", "run", "-o", "run/channels.npy")
    refused("plan.yaml", "channels", "scene:street", "-c", "plan.yaml", "-o", "plan.yaml")
    for users in 5, 6:
        job("channels", f"scene:street,users={users}", "--keep-blocked", "-o", "g.npy")
    assert len(np.load("g.npy")) == 6
    job(*CALIBRATE, "-o", "a.json")
    for _ in range(2):
        job("export", "a.json", "-o", "a.csv")


def test_a_calibration_is_replaced_only_by_a_good_one_and_when_asked():
    # The classical method cannot learn the errors of each state.
    failing = ["calibrate", "--array=16", "--method=rotating", "--set=twin.array.state_phase=40"]
    job(*CALIBRATE, "-o", "a.json")
    refused("a.json", *CALIBRATE, "-o", "a.json")
    refused("a.json", *CALIBRATE, "-o", "a.json", "--append")
    refused("a.json", *CALIBRATE, "-o", "b.json", "--report", "a.json", cause="is a calibration")
    refused("a.json", *failing, "-o", "a.json", "--overwrite", cause="unchanged", code=1)
    assert Path("a.failed.json").exists()
    assert "recalibrate" in job(*failing, "-o", "new.json", code=1)
    link("a.html")
    job(*CALIBRATE, "-o", "a.json", "--frequency", "27GHz", "--append")
    job(*CALIBRATE, "-o", "a.json", "--append", "--overwrite")
    assert len(json.loads(Path("a.json").read_text())["calibrations"]) == 2


def test_report_replaces_links():
    job(*RUN, "-o", "got")
    summary = json.loads(Path("got/summary.json").read_text()) | {"complete": False}
    Path("theirs.json").write_text(text := json.dumps(summary))
    link("got/summary.json", "theirs.json")
    link("got/report.html")
    job("report", "got")
    assert Path("theirs.json").read_text() == text
    assert "<html" in Path("got/report.html").read_text()


@pytest.mark.parametrize(("command", "marker"), [(RUN, "frames.csv"), (TRACK, "updates.csv")])
def test_overwriting_follows_no_link(command, marker):
    job(*command, "-o", "mine")
    job(*command, "-o", "got")
    link("got/summary.json")
    job(*command, "-o", "got", "--overwrite")
    link("got/before-overwrite", "mine")
    refused(f"mine/{marker}", *command, "-o", "got", "--overwrite", cause="is a link")
    os.unlink("got/before-overwrite")
    link("got/config.yaml")
    link(f"got/{marker}", "missing")
    job(*command, "-o", "got", "--overwrite", code=2)
    assert not Path("missing").exists()


def test_a_campaign_follows_no_link():
    job(*CAMPAIGN, "-o", "got")
    link("got/report.html")
    assert "is a link" in job(*CAMPAIGN, "-o", "got", code=2)
    os.rename("got/runs", "mine")
    link("got/runs", "mine")
    summary = next(Path("mine").glob("*/summary.json"))
    refused(summary, *CAMPAIGN, "--seed", "2", "-o", "got", "--overwrite", cause="is a link")


@pytest.mark.parametrize("make", [os.symlink, os.link])
def test_appending_follows_no_link(make):
    job(*COLLECT, DRIVES, "--frames", "2", "-o", "got")
    os.rename("got/gains.npy", "gains.npy")
    make(Path("gains.npy").resolve(), "got/gains.npy")
    refused("gains.npy", *COLLECT, DRIVES, "--append", "-o", "got", cause="link")


def add_line(path, line):
    Path(path).write_text(Path(path).read_text().partition("\n")[2] + line + "\n")


@pytest.mark.parametrize("command", [RUN, TRACK])
@pytest.mark.parametrize("line", ["overwrite: true", "calibrate.report: ../outside"])
def test_received_settings_choose_no_output(command, line):
    job(*command, "-o", "got")
    add_line("got/config.yaml", line)
    assert "never taken" in job(command[0], "got/config.yaml", "-o", "new", code=2)
    with pytest.raises(beamrig.InputError, match="never taken"):
        beamrig.job(command[0], "got/config.yaml", output="new")


def test_a_replay_takes_no_overwrite_from_its_recording():
    job(*RUN, "--record", "-o", "got")
    job(*RUN, "-o", "mine")
    add_line("got/config.yaml", "overwrite: true")
    refused("mine/summary.json", "replay", "got", "-o", "mine")
    assert job("replay", "got", "-o", "mine", "--overwrite")["complete"]


def test_opening_a_received_folder_runs_nothing_that_it_names():
    job(*RUN, "--record", "-o", "got")
    programs = {key: ["touch", "ran"] for key in ("bring_up", "command", "on_crash")}
    saved = Path("got/config.yaml").read_text()
    added = {
        "plugins": ["../outside"],  # loading this as a library would fail the job
        "campaign": {"command": ["touch", "ran"]},
        **{f"rx_array.{key}": value for key, value in programs.items()},
    }
    Path("got/config.yaml").write_text(
        saved + "".join(f"{key}: {json.dumps(value)}\n" for key, value in added.items())
    )
    assert job("replay", "got", "-o", "again")["complete"]
    job("report", "got")
    job("compare", "got", "again", "-o", "both")
    assert not Path("ran").exists()


@pytest.mark.parametrize("key", ["bring_up", "command", "on_crash"])
def test_received_settings_start_no_program_for_an_array(key):
    apart = ["unshare", "-rn"]  # UHD's search for devices broadcasts
    if subprocess.run([*apart, "true"]).returncode:
        pytest.skip("no network namespace")
    Path("got").mkdir()
    Path("got/frames.csv").touch()
    radio = {"driver": "usrp", "args": "type=x300,addr=127.0.0.1", "carrier": "3.5 GHz"}
    array = {"driver": "line", "shape": 4, key: ["touch", "ran"]}
    array |= {} if key == "command" else {"bus": "serial:missing"}
    rig = {"radio": radio, "link": {"max_tx_gain": 0}, "tx_array": array}
    Path("got/config.yaml").write_text(json.dumps(rig))
    assert f"tx_array.{key}=" in job("run", "got/config.yaml", "-o", "new", code=2, under=apart)
    assert not Path("ran").exists()


def test_a_received_campaigns_command_runs_only_when_given_again():
    plan(command=["touch", "ran"])
    job(*CAMPAIGN, "-o", "got")
    os.unlink("ran")
    assert "campaign.command=" in job("campaign", "got/study.yaml", "-o", "new", code=2)
    assert not Path("ran").exists()
    job("campaign", "got/study.yaml", "-o", "new", "--set", "campaign.command=[touch, ran]")
    assert Path("ran").exists()


@pytest.mark.parametrize("source", ["h.npy", "h.npy,range=0:10", "run"])
def test_a_campaign_resumes_only_on_the_same_data(source):
    def make(seed):
        save_channels("h.npy", seed)
        if source == "run":
            job(*RUN, "--data", "h.npy", "-o", "run", "--overwrite")

    command = [*CAMPAIGN, "--data", source, "-o", "out"]
    make(0)
    first = job(*command)
    os.utime("h.npy")
    assert job(*command)["points"] == first["points"]
    make(1)
    refused("out/trials.npy", *command, cause="other settings or data")


def test_a_campaign_stops_when_its_data_changes():
    save_channels("h.npy", 0)
    save_channels("10.npy", 0)
    save_channels("20.npy", 1)
    script = "import shutil, sys; shutil.copy(sys.argv[1], 'h.npy')"
    plan(pnr=[10, 20], command=[sys.executable, "-c", script, "{pnr}.npy"])
    assert "has changed" in job(*CAMPAIGN, "--data", "h.npy", "-o", "out", code=2)
    assert len(os.listdir("out/runs")) == 1


@pytest.mark.parametrize("more", [[], ["--set", "collect.drive=7"]])
def test_appending_goes_on_where_it_was(more):
    def stop(task, done, total):
        if task == "collecting" and done == 6:
            raise KeyboardInterrupt

    job(*COLLECT, DRIVES, *more, "-o", "whole")
    with pytest.raises(KeyboardInterrupt):
        beamrig.job("collect", output="set", data=DRIVES, array=4, twin={"profile": "ideal"},
                    collect={"drive": 7 if more else None}, progress=stop)  # fmt: skip
    again = [*COLLECT, DRIVES, *more, "--append", "-o", "set"]
    assert job(*again, "--frames", "9")["samples"] == 9
    assert job(*again)["added"] == 3
    assert job(*again)["added"] == 0
    for name in "position", "time", "drive":
        np.testing.assert_array_equal(np.load(f"set/{name}.npy"), np.load(f"whole/{name}.npy"))
    assert job(*again, "--pnr", "10")["added"] == 12
    assert job(*again)["added"] == 0


@pytest.mark.parametrize("tail", [0, 50])
@pytest.mark.parametrize("has_summary", [True, False])
def test_a_cut_recording_is_said_to_be_cut(tail, has_summary):
    job(*RUN, "--record", "-o", "rec")
    if not has_summary:
        os.unlink("rec/summary.json")
    assert job("replay", "rec", "-o", "whole")["complete"]
    lines = Path("rec/iq-journal.jsonl").read_text().splitlines(keepends=True)
    Path("rec/iq-journal.jsonl").write_text("".join(lines[:4]) + lines[4][:tail])
    result = beamrig.replay("rec", "cut")
    assert (result["frames"], result["complete"]) == (3, False)
    assert any(" cut: " in note for note in result["notes"])
    assert job("replay", "rec", "--frames", "2", "-o", "part")["complete"]
