"""Methods of one's own: plug-ins, Python classes, their options, and the package's command."""

import csv
import json
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from program import BEAMRIG

import beamrig

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "plugin"
Tracker = runpy.run_path(str(EXAMPLE / "tracker.py"))["Tracker"]
PYTHON_COMMAND = [sys.executable, "-B", "-m", "beamrig"]
DRIVE = {"array": "16x1", "data": "scene:street,drives=0:1", "twin": {"profile": "ideal"}}
SMALL = ["--array", "16", "--data", "scene:block,users=50", "--profile", "ideal", "-q"]


def compile_plugin(source, path):
    flags = ["-shared", "-fPIC", f"-I{ROOT}/include", f"-L{BEAMRIG.parent}", "-lbeamrig", "-lm"]
    subprocess.run(["cc", "-xc", "-", "-o", path, *flags], input=source, text=True, check=True)
    return path


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    source = (EXAMPLE / "tracker.c").read_text()
    return compile_plugin(source, tmp_path_factory.mktemp("plugin") / "tracker.so")


@pytest.fixture
def marking_plugin(tmp_path):
    """It leaves the file `loaded` as soon as any of its code runs."""
    mark = '__attribute__((constructor)) static void mark(void) { fclose(fopen("%s", "w")); }'
    source = (EXAMPLE / "tracker.c").read_text() + mark % (tmp_path / "loaded")
    return compile_plugin(source, tmp_path / "marking.so")


def command(program, *words):
    return subprocess.run([*program, *map(str, words)], capture_output=True, text=True)


def refusal(program, *words):
    done = command(program, *words)
    assert done.returncode == 2, done.stderr
    return done.stderr


def test_a_plugins_keys_may_come_before_or_after_it(plugin, tmp_path):
    keys, plugins = tmp_path / "keys.yaml", plugin.with_name("plugins.yaml")
    keys.write_text("tracker:\n  reach: 3\n")
    plugins.write_text("plugins: tracker.so\n")
    for words in (
        ["-c", keys, "-c", plugins],
        ["-c", plugins, "-c", keys],
        ["--set", "tracker.reach=3", "--set", f"plugins={plugin}"],
        [keys, "--set", f"plugins=[{plugin}, {plugin}]"],
        [plugins, "--set", "tracker.reach=5", "--set", "Tracker.Reach=3"],
    ):
        listed = json.loads(command([BEAMRIG], "settings", "--json", *words).stdout)
        assert listed["tracker.reach"]["value"] == "3"
        assert listed["tracker.reach"]["default"] == "1"
    assert "keys.yaml:2: unknown key 'tracker.reach'" in refusal([BEAMRIG], "settings", keys)
    for setting, cause in ("reach=9", "9 is outside 1 to 8"), ("raech=2", "mean 'tracker.reach'"):
        assert cause in refusal([BEAMRIG], "settings", plugins, "--set", f"tracker.{setting}")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (".abi = BR_METHOD_ABI", ".abi = 99", "has ABI 99"),
        ("beamrig_method =", "other =", "does not export"),
        ('.name = "tracker"', '.name = "omp"', "already a method named omp"),
        ('.name = "tracker"', '.name = "twin"', "already have keys named 'twin'"),
        (".step = step,", "", "no step function"),
        ('COUNT, "1"', 'COUNT, "many"', "tracker.reach: 'many'"),
        ('= "beam"', '= "a,b"', "a metric's name"),
        ("br_port_report(", "void br_absent(void *, int, double); br_absent(", "br_absent"),
        (".probes = self->elements", ".probes = 3", "more than the 3 probes"),
        (".rounds = 1", ".rounds = 0", "more than the 0 rounds"),
    ],
)
def test_a_wrong_plugin_is_refused(tmp_path, old, new, cause):
    source = (EXAMPLE / "tracker.c").read_text()
    assert old in source
    path = compile_plugin(source.replace(old, new), tmp_path / "wrong.so")
    with pytest.raises(beamrig.InputError, match=cause):
        beamrig.evaluate("scene:block,users=5", ["tracker"], plugins=path, array="16x1")


WITHOUT_CREATE = """
#include <beamrig/method.h>
#include <stdlib.h>
static size_t steps;
static br_status step(void *self, br_port *port, br_port_beams *beam, br_error *err)
{
    br_port_report(port, 0, (double)++*(size_t *)self);
    return BR_OK;
}
const br_method_class beamrig_method = {
    BR_METHOD_ABI, "counter", .metrics = (const char *[]){"steps", NULL}, .user = &steps,
    .step = step, %s};
"""


@pytest.mark.parametrize("more", ["", ".destroy = free"])
def test_instances_without_create_share_state_safely(tmp_path, more):
    path = compile_plugin(WITHOUT_CREATE % more, tmp_path / "counter.so")
    words = ["--set", f"plugins={path}", "--method", "counter", "--frames", 4]
    done = command([BEAMRIG], "run", *SMALL, *words, "-o", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    rows = csv.DictReader((tmp_path / "run" / "frames.csv").read_text().splitlines())
    assert [float(row["steps"]) for row in rows] == [1, 2, 3, 4]


def test_a_campaign_does_not_resume_with_a_changed_plugin(tmp_path):
    source = (EXAMPLE / "tracker.c").read_text()
    path = compile_plugin(source, tmp_path / "tracker.so")
    (tmp_path / "plan.yaml").write_text(json.dumps({**DRIVE, "methods": ["tracker"]}))
    words = ["campaign", tmp_path / "plan.yaml", "--set", f"plugins={path}"]
    words += ["--set", "run.frames=2", "-o", tmp_path / "out"]
    for _ in range(2):
        assert command([BEAMRIG], *words).returncode == 0
    compile_plugin(source + "int changed;", path)
    assert "other settings or data" in refusal([BEAMRIG], *words)


def test_a_file_that_is_no_plugin_is_refused(tmp_path):
    for path, cause in (tmp_path / "none.so", "no such file"), (__file__, "cannot be loaded"):
        assert cause in refusal([BEAMRIG], "settings", "--set", f"plugins={path}")


def test_a_run_folder_loads_no_code(marking_plugin, tmp_path):
    folder, mark, trust = tmp_path / "run", tmp_path / "loaded", f"plugins={marking_plugin}"
    methods = ["--method", "tracker", "--method", "ls", "--set", trust, "--set", "tracker.reach=2"]
    done = command([BEAMRIG], "run", *SMALL, *methods, "--frames", 3, "--record", "-o", folder)
    assert done.returncode == 0, done.stderr
    mark.unlink()
    config = folder / "config.yaml"
    assert "reach: 2" in config.read_text()
    assert "plugins" not in config.read_text()
    assert "--set plugins=" in refusal([BEAMRIG], "run", config, "-o", tmp_path / "a")

    body = config.read_text().partition("\n")[2]
    config.write_text(f"{body}plugins: {marking_plugin}\n")
    assert f"add --set {trust}" in refusal([BEAMRIG], "run", config, "-o", tmp_path / "a")
    for words in ["replay", "--method", "ls", "-o", tmp_path / "b"], ["report"], ["compare"]:
        done = command([BEAMRIG], *words, folder)
        assert done.returncode == 0, done.stderr
    assert not mark.exists()

    assert command([BEAMRIG], "run", config, "--set", trust, "-o", tmp_path / "a").returncode == 0
    assert mark.exists()


def test_a_study_takes_an_added_class_only_if_it_is_stateless(plugin, tmp_path):
    def study(path, *more):
        words = ["study", "rate-pnr", "--array", 16, "--data", "scene:block,users=200", "-q"]
        words += ["--seeds", 2, "--set", "study.pnr=30", "--method", "tracker", "--method", "sweep"]
        return *words, "--set", f"plugins={path}", "-o", tmp_path / "study", *more

    assert "BR_STATELESS" in refusal([BEAMRIG], *study(plugin))
    source = (EXAMPLE / "tracker.c").read_text().replace(".flags = ", ".flags = BR_STATELESS | ")
    start = "    tracker *self = state;\n"
    head, mark, body = source.partition("static br_status step(")
    assert start in body
    source = head + mark + body.replace(start, start + "reset(self);", 1)
    stateless = compile_plugin(source, tmp_path / "stateless.so")
    done = command([BEAMRIG], *study(stateless))
    assert done.returncode == 0, done.stderr
    with (tmp_path / "study" / "table-methods.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert float(row["tracker_probes"]) == 16
    assert float(row["tracker_share"]) == pytest.approx(float(row["sweep_share"]), abs=1e-3)
    refusal([BEAMRIG], *study(stateless, "--set", "tracker.reach=2"))  # it may not resume


def test_a_class_declares_options_and_a_budget():
    made = []

    class Fixed:
        options = {"count": 2, "gain": 0.5, "fast": False, "label": "a"}  # noqa: RUF012

        def __init__(self, **options):
            made.append(options)
            self.budget = (options["count"], 1)

        def step(self, port):
            port.sound(np.ones((3, 16)))

    def score(**settings):
        return beamrig.evaluate("scene:block,users=5", [Fixed], array="16x1", **settings)

    assert score(Fixed={"count": 3, "fast": True})["methods"]["Fixed"]["probes"] == 3
    assert made == [{"count": 3, "gain": 0.5, "fast": True, "label": "a"}]
    with pytest.raises(beamrig.InputError, match="more than the 2 probes"):
        score()
    with pytest.raises(beamrig.InputError, match="may send 3 probes a frame, and only 2"):
        score(Fixed={"count": 3}, probes=2)


@pytest.mark.parametrize("broken", ["__init__", "reset", "step", "feedback"])
def test_an_exception_in_a_class_is_raised_again(broken):
    def fail(*_):
        raise KeyError(broken)

    method = type("Broken", (), {"step": lambda self, port: None, broken: fail})
    with pytest.raises(KeyError, match=broken):
        beamrig.evaluate("scene:block,users=5", [method], array="16x1")


def test_the_packages_command_is_the_c_program_with_python_methods(tmp_path):
    for words in ["--help"], ["run", "--help"], ["run", "--pnr", "high"], []:
        ours, theirs = command(PYTHON_COMMAND, *words), command([BEAMRIG], *words)
        assert vars(ours) | {"args": None} == vars(theirs) | {"args": None}
    method = f"{EXAMPLE}/tracker.py:Tracker"
    run = ["run", *SMALL, "--frames", 3, "--set", "Tracker.reach=2", "-o", tmp_path / "run"]
    done = command(PYTHON_COMMAND, *run, "--method", method, "--method", "ls", "--json")
    assert list(json.loads(done.stdout)["methods"]) == ["Tracker", "ls"]
    assert "reach: 2" in (tmp_path / "run" / "config.yaml").read_text()
    shutil.rmtree(tmp_path / "run")
    way_forward = f"python3 -m beamrig run ... --method {method}"
    assert way_forward in refusal([BEAMRIG], *run, "--method", method)
    assert "only as --method" in refusal(
        PYTHON_COMMAND, *run, "--method", method, "--set", f"methods={method}"
    )
    assert "no such file" in refusal(PYTHON_COMMAND, *run, "--method", "none.py:Tracker")
    assert "named Trackers" in refusal(PYTHON_COMMAND, *run, "--method", method + "s")


def test_pip_is_told_to_install_that_command():
    project = pytest.importorskip("tomllib").loads((ROOT / "pyproject.toml").read_text())
    assert "beamrig_command" in project["tool"]["scikit-build"]["build"]["targets"]
    module, function = project["project"]["scripts"]["beamrig"].split(":")
    script = f"import sys, {module}; sys.exit({module}.{function}())"
    method = f"{EXAMPLE}/tracker.py:Tracker"
    done = command([sys.executable, "-B", "-c", script], "eval", *SMALL[:4], "--method", method)
    assert done.returncode == 0, done.stderr
    assert "Tracker" in done.stdout


@pytest.mark.parametrize(
    ("last_words", "told"),
    [(f"os.kill(os.getpid(), {signal.SIGINT.value})", "stopped"), ("1 / 0", "ZeroDivisionError")],
)
def test_the_packages_command_ends_a_run_in_order(tmp_path, last_words, told):
    script = tmp_path / "mine.py"
    script.write_text(
        "import os\ncalls = []\ndef mine(port):\n    calls.append(1)\n"
        f"    if len(calls) == 9:\n        {last_words}\n"
    )
    folder = tmp_path / "run"
    done = command(PYTHON_COMMAND, "run", *SMALL, "--method", f"{script}:mine", "-o", folder)
    assert done.returncode == 1
    assert told in done.stderr.splitlines()[-1]
    assert 2 < beamrig.load_run(folder).summary["frames"] < 12


def decisions(folder):
    frames = beamrig.load_run(folder).frames
    return [frames[column].tolist() for column in ("beam", "probes")]


@pytest.mark.parametrize("in_python", [False, True])
def test_a_tracker_keeps_its_state_with_a_recording_and_in_its_replay(plugin, tmp_path, in_python):
    tracker = {"methods": {"tracker": Tracker}} if in_python else {"plugins": plugin}
    tracker = {"methods": ["tracker"], "tracker": {"reach": 2}} | tracker
    results = [
        beamrig.run(
            tmp_path / name, frames=50, record=record, run={"in_order": True}, **DRIVE, **tracker
        )["methods"]["tracker"]
        for name, record in (("plain", False), ("recorded", True))
    ]
    # A recording has one more sounding a frame, so the noise is drawn differently.
    for figure in "share", "simulated_rate":
        assert results[0][figure] == pytest.approx(results[1][figure], rel=0.01)
    assert results[0]["share"] > 0.8
    beams, probes = decisions(tmp_path / "recorded")
    assert probes == [16] + [5] * 49
    assert len(set(beams)) > 3

    del tracker["tracker"]  # the recording has the option
    beamrig.replay(tmp_path / "recorded", tmp_path / "replayed", **tracker)
    assert decisions(tmp_path / "replayed") == [beams, probes]
    assert decisions(tmp_path / "plain")[1] == probes


@pytest.mark.parametrize("record", [False, True])
@pytest.mark.parametrize("in_order", [False, True])
def test_each_instance_gets_one_step_a_frame(tmp_path, record, in_order):
    instances = []

    class Listener:
        def __init__(self):
            self.calls, self.times = "", []
            instances.append(self)

        def reset(self):
            self.calls += "r"

        def step(self, port):
            self.calls += "s"
            self.times.append(port.time)

        def feedback(self, measurement):
            self.calls += "f"

    settings = {"methods": [Listener], "run": {"in_order": in_order}, **DRIVE}
    beamrig.run(tmp_path / "run", frames=6, record=record, **settings)
    assert len(instances) == 2
    for instance in instances:
        assert instance.calls.lstrip("r") == ("sf" if in_order else "sfr") * 5 + "sf"
        assert instance.times == instances[0].times
        assert not in_order or np.all(np.diff(instance.times) > 0)


@pytest.mark.parametrize("record", [False, True])
def test_each_instance_of_a_plugin_gets_one_step_a_frame(tmp_path, record):
    source = (
        (EXAMPLE / "tracker.c").read_text().replace("size_t elements,", "size_t own, elements,")
    )
    counting = "static size_t all; br_port_report(port, BEAM, 100 * ++self->own + ++all);"
    source = source.replace("br_port_report(port, BEAM, (double)self->beam);", counting)
    path = compile_plugin(source, tmp_path / "counting.so")
    beamrig.run(tmp_path / "run", frames=4, record=record, methods="tracker", plugins=path, **DRIVE)
    assert decisions(tmp_path / "run")[0] == [101, 203, 305, 407]  # the even ones are simulated


def test_returning_none_keeps_the_beam(tmp_path):
    class Once(Tracker):
        def step(self, port):
            return super().step(port) if self.beam is None else None

    still = DRIVE | {"data": "scene:street,range=0:1"}
    result = beamrig.run(tmp_path / "a", frames=5, methods=[Once], **still)
    assert decisions(tmp_path / "a")[1] == [16, 0, 0, 0, 0]
    assert result["methods"]["Once"]["share"] > 0.8
