"""Models that run on ONNX Runtime, that read powers, and that serve both ends."""

import json
import re
import shlex
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper, parser
from program import BEAMRIG

import beamrig

N = 8
STATED = "layout=blocks,scaling=power,conjugate=output,output=weights"
TWIN = ["--set", "twin.profile=ideal", "--set", f"array={N}", "--frames", "8"]
USERS = ["--data", "scene:block,users=200"]
PYTHON = [sys.executable, "-B", "-m", "beamrig"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def normal(*shape):
    return np.random.default_rng(sum(shape)).normal(size=shape).astype(np.float32)


def save(signature, body, path="net.onnx", **constants):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    model = parser.parse_model(f"{header} net {signature} {{ {body} }}")
    for name, value in constants.items():
        value = np.asarray(value)
        value = value.astype(np.float32) if value.dtype == float else value
        model.graph.initializer.append(numpy_helper.from_array(value, name))
    onnx.save(model, path)
    return model


def command(program, *words, code=0):
    done = subprocess.run([*program, *words, "--json"], capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stderr if code else json.loads(done.stdout)


def expected(rows):
    session = onnxruntime.InferenceSession("net.onnx")
    return np.array([session.run(None, {"x": row[None]})[0].ravel() for row in rows])


ROW = "(float[n, 4, 6] x) => (float[n, a, b] y)"
OTHERS = {
    "round": ("y = Round(x)", {}),
    "gru": (
        """t = Transpose<perm = [1, 0, 2]>(x)
           all, y = GRU<hidden_size = 5>(t, w, r)""",
        {"w": normal(1, 15, 6), "r": normal(1, 15, 5)},
    ),
    "heads": (
        """h = Reshape(x, heads)
           t = Transpose<perm = [0, 1, 3, 2]>(h)
           s = MatMul(h, t)
           y = Reshape(s, flat)""",
        {"heads": [0, 2, 2, 6], "flat": [0, 2, 4]},
    ),
    "computed norm": (
        """mean = ReduceMean<axes = [0, 2], keepdims = 0>(x)
           y = BatchNormalization(x, one, one, mean, one)""",
        {"one": np.ones(4)},
    ),
    "half precision": ("h = Cast<to = 10>(x)  y = Cast<to = 1>(h)", {}),
    "infinite weight": ("y = MatMul(x, w)", {"w": np.diag([np.inf, 1, 1, 1, 1, 1])}),
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_refusal_gives_a_command_that_works(name):
    save(ROW, OTHERS[name][0], **OTHERS[name][1])
    np.save("it's x.npy", rows := normal(3, 4, 6))
    refusal = command([BEAMRIG], "infer", "net.onnx", "it's x.npy", "-o", "y.npy", code=2)
    assert "pip install '.[onnx]'" in refusal
    words = shlex.split(re.search(r"`python3 -m beamrig (.*)`", refusal)[1])
    assert command(PYTHON, *words)["executor"] == "onnxruntime"
    np.testing.assert_array_equal(np.load("y.npy"), expected(rows))


def test_a_masked_softmax_and_a_far_clip_stay_native():
    save(ROW, "c = Clip(x, low, high)  m = Where(mask, off, c)  y = Softmax(m)",
         mask=np.arange(6) % 3 == 0, off=-np.inf, low=-1.0, high=1.0)  # fmt: skip
    np.save("x.npy", rows := normal(3, 4, 6) * 1e8)
    command([BEAMRIG], "infer", "net.onnx", "x.npy", "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), expected(rows), rtol=1e-5)


@pytest.mark.parametrize(
    ("shape", "axis", "rows"),
    [("n, t, 6", 1, (3, 5, 6)), ("4, 5, 6", 1, (3, 5, 6)), ("5, 1, 6", 0, (3, 5, 1, 6))],
    ids=["open length", "fixed batch", "time first"],
)
def test_a_row_is_one_sequence(shape, axis, rows):
    save(f"(float[{shape}] x) => (float[a, b, c] y)", "y = CumSum(x, axis)", axis=axis)
    x = normal(*rows)
    np.testing.assert_allclose(beamrig.infer("net.onnx", x), x.cumsum(1).reshape(3, -1), atol=1e-6)


def test_an_lstms_state_goes_from_row_to_row():
    weights = {"w": normal(1, 20, 6), "r": normal(1, 20, 5)}
    save("(float[t, 1, 6] x) => (float[t, 1, 1, 5] y)", "y = LSTM<hidden_size = 5>(x, w, r)",
         **weights)  # fmt: skip
    x = normal(7, 1, 6)
    whole = onnxruntime.InferenceSession("net.onnx").run(None, {"x": x})[0]
    h = "float[1, 1, 5]"
    save(f"(float[1, 1, 6] x, {h} h, {h} c) => (float[1, 1, 1, 5] y, {h} h2, {h} c2)",
         "y, h2, c2 = LSTM<hidden_size = 5>(x, w, r, , , h, c)", **weights)  # fmt: skip
    np.testing.assert_allclose(beamrig.infer("net.onnx", x), whole.reshape(7, 5), atol=1e-6)


def test_inputs_that_are_no_state_are_refused():
    save("(float[1, 4] x, float[1, 4] z) => (float[1, 4] y)", "s = Add(x, z)  y = Round(s)")
    with pytest.raises(beamrig.InputError, match="2 inputs and 1 outputs"):
        beamrig.infer("net.onnx", normal(2, 4))


def test_without_the_extra_the_message_names_it(monkeypatch):
    save(ROW, "y = Round(x)")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(beamrig.InputError, match=r"pip install '\.\[onnx\]'"):
        beamrig.infer("net.onnx", normal(2, 4, 6))


def share(result, name="onnx"):
    return result["methods"][name]["share"]


def test_every_command_runs_a_model_and_its_recording_is_whole(tmp_path):
    model = save(f"(float[n, {2 * N}] x) => (float[n, {2 * N}] y)",
                 "s = MatMul(x, w)  y = Round(s)", w=1e4 * np.eye(2 * N))  # fmt: skip
    onnx.save(model, "net.onnx", save_as_external_data=True, location="net.data", size_threshold=0)
    method = ["--method", f"onnx=net.onnx,{STATED}"]
    scored = command(PYTHON, "eval", *USERS, "--array", str(N), *method, "--method", "ls")
    assert share(scored) == pytest.approx(share(scored, "ls"), abs=1e-4)
    assert command(PYTHON, "validate", *USERS, *TWIN, *method)["conventions"]["verdict"] == "hold"
    wrong = method[1].replace("conjugate=output", "conjugate=none")
    assert "does not work as stated" in command(PYTHON, "validate", "--method", wrong, code=2)
    ran = command(PYTHON, "run", *USERS, *TWIN, *method, "--record", "-o", "run")
    assert share(ran) > 0.9
    command(PYTHON, "export", f"net.onnx,{STATED}", "-o", "stated.onnx")
    (tmp_path / "net.onnx").unlink()
    (tmp_path / "net.data").unlink()
    assert share(command(PYTHON, "replay", "run", "-o", "again")) == pytest.approx(share(ran))
    assert "python3 -m beamrig replay" in command([BEAMRIG], "replay", "run", "-o", "c", code=2)
    stated = command(PYTHON, "eval", *USERS, "--array", str(N), "--method", "onnx=stated.onnx")
    assert share(stated) == share(scored)


class Holding:
    """What the recurrent model below does: it steers by the first estimate after a reset."""

    def reset(self):
        self.beam = None

    def step(self, port):
        probes = np.fft.fft(np.eye(N))
        estimate = np.linalg.solve(probes, port.sound(probes))
        self.beam = estimate.conj() if self.beam is None else self.beam
        return self.beam


def save_holding():
    v = f"float[1, {2 * N}]"
    body = "new = Equal(held, zero)  y = Where(new, x, held)  kept = Identity(y)"
    save(f"({v} x, {v} held) => ({v} y, {v} kept)", body, zero=0.0)


@pytest.mark.parametrize("job", ["eval", "run", "replay", "track"])
def test_state_lasts_for_a_drive_and_no_longer(job):
    save_holding()
    methods = {"onnx": f"net.onnx,{STATED}", "holding": Holding, "ls": None}
    settings = {"methods": methods, "data": "scene:street", "array": N, "pnr": 60}
    if job == "eval":
        result = beamrig.evaluate(**settings)
    elif job == "track":
        settings["data"] = "scene:crowd"
        result = beamrig.track(None, **settings, simulate=True, episodes=3, duration=2)
    else:
        twin, order = {"profile": "ideal"}, {"in_order": True}
        result = beamrig.run(**settings, twin=twin, run=order, frames=60, output="run", record=True)
    if job == "replay":
        result = beamrig.replay(
            "run", "again", methods={"onnx": None, "ls": None, "holding": Holding}
        )
    key = "simulated_share" if job in ("run", "replay") else "share"  # each payload has its noise
    ours, theirs = (result["methods"][name][key] for name in ("onnx", "holding"))
    assert ours == pytest.approx(theirs, abs=2e-3)
    assert share(result) < share(result, "ls") - 0.02


def test_validate_carries_state_along_a_ray_and_not_to_the_next():
    """The model gives the estimate of the frame before, so it has no beam without its state."""
    v = f"float[1, {2 * N}]"
    save(f"({v} x, {v} last) => ({v} y, {v} kept)", "y = Add(last, tiny)  kept = Identity(x)",
         tiny=1e-6)  # fmt: skip
    words = ["validate", *USERS, *TWIN, "--method", f"onnx=net.onnx,{STATED}"]
    assert command(PYTHON, *words)["conventions"]["gain"] > 0.99
    save_holding()
    assert command(PYTHON, *words)["conventions"]["gain"] > 0.99


@pytest.mark.parametrize(
    "words",
    [
        ["eval", *USERS, "--array", str(N)],
        ["run", *TWIN, "-o", "my run"],
        ["validate", *USERS, *TWIN, "-o", "stages"],
        ["track", *TWIN[:4], "--simulate", "--episodes", "1", "--duration", "0.3", "-o", "out"],
    ],
    ids=lambda words: words[0],
)
def test_each_job_is_refused_with_its_own_command(words):
    save_holding()
    words = [*words, "--method", f"onnx=net.onnx,{STATED}"]
    refusal = command([BEAMRIG], *words, code=2)
    given = shlex.split(re.search(r"`python3 -m beamrig (.*)`", refusal)[1])
    assert given == [*words, "--json"]
    command(PYTHON, *words)


@pytest.mark.parametrize("layout", ["powers", "amplitudes", "db"])
def test_the_strongest_of_its_own_probes_is_a_sweep(layout):
    save(f"(float[n, {N}] x) => (float[n, {N}] y)", "y = Identity(x)")
    np.save("probes.npy", np.fft.fft(np.eye(N)))
    stated = f"onnx=net.onnx,layout={layout},scaling=peak,output=scores,codebook=dft,array={N}"
    for probes in "probes.npy", f"0:{N}":
        methods = ["--method", f"{stated},probes={probes}", "--method", "sweep"]
        scored = command([BEAMRIG], "eval", *USERS, "--array", str(N), "--pnr", "80", *methods)
        assert share(scored) == pytest.approx(share(scored, "sweep"), abs=1e-4)


@pytest.mark.parametrize(
    ("layout", "half"), [("powers", 0.5), ("amplitudes", 0.5**0.5), ("db", -3.0103)]
)
def test_a_layout_has_its_unit(layout, half):
    """Only a beam with about half the strongest's power gets a score."""
    np.save("probes.npy", np.fft.fft(np.eye(N))[:3])
    save(
        "(float[n, 3] x) => (float[n, 3] y)", "d = Sub(x, half)  a = Abs(d)  y = Neg(a)", half=half
    )
    channel = np.sqrt([1, 0.5, 0.4]) @ np.fft.fft(np.eye(N))[:3].conj()
    stated = f"layout={layout},scaling=peak,output=scores,codebook=probes.npy,probes=0:3,array={N}"
    np.save("h.npy", np.tile(channel, (4, 1)))
    scored = command([BEAMRIG], "eval", "--data", "h.npy", "--array", str(N), "--pnr", "80",
                     "--snr", "0", "--method", f"onnx=net.onnx,{stated}")  # fmt: skip
    assert scored["methods"]["onnx"]["rate"] == pytest.approx(np.log2(1 + N * 0.5 / 1.9), abs=1e-3)


def test_stored_beams_go_by_number():
    save(f"(float[n, {N}] x) => (float[n, {N}] y)", "y = Identity(x)")
    stated = "onnx=net.onnx,layout=db,scaling=none,output=scores,codebook=stored,probes="
    stored = [*USERS, *TWIN, "--set", "twin.array.max_steps=0", "--pnr", "40"]
    ran = command(
        [BEAMRIG], "run", *stored, "--method", f"{stated}0:{N}", "--method", "sweep", "-o", "a"
    )
    rates = [ran["methods"][name]["simulated_rate"] for name in ("onnx", "sweep")]
    assert rates[0] == pytest.approx(rates[1], abs=1e-3)
    for rig, probes, cause in (stored, "1:9", "beam 8"), (TWIN, "0:8", "takes weights"):
        assert cause in command(
            [BEAMRIG], "run", *rig, "--method", stated + probes, "-o", "b", code=2
        )


@pytest.mark.parametrize("last", ["Identity", "Round"], ids=["native", "onnxruntime"])
def test_measured_sweeps_score_a_model_of_powers_as_numpy_does(last):
    power = np.random.default_rng(3).uniform(-80, -60, (200, 12))
    power[::7, 9] = np.nan
    np.savez("sweeps.npz", power_db=power, candidate=np.arange(12) < 8)
    weights = 1e4 * normal(4, 8)
    save("(float[n, 4] x) => (float[n, 8] y)", f"s = MatMul(x, w)  y = {last}(s)", w=weights)
    stated = "onnx=net.onnx,layout=amplitudes,scaling=peak,output=scores,codebook=stored"
    scored = command(PYTHON, "eval", "--data", "sweeps.npz", "--choices-out", "c.npy",
                     "--method", f"{stated},probes=8:12")["methods"]["onnx"]  # fmt: skip
    order = np.argsort(-np.nan_to_num(10 ** (power[:, 8:] / 20)) @ weights)
    np.testing.assert_array_equal(
        np.load("c.npy"), np.c_[np.tile(np.r_[8:12], (200, 1)), order[:, 0]]
    )
    best = power[:, :8].argmax(axis=1)
    for k in 1, 3, 5:
        assert scored[f"top{k}"] == pytest.approx((order[:, :k] == best[:, None]).sum() / 200)


BOTH = ["--set", "twin.profile=ideal", "--set", "tx_array.shape=8", "--set", "rx_array.shape=4"]


def test_powers_of_pairs_at_both_ends():
    save("(float[n, 32] x) => (float[n, 32] y)", "y = Identity(x)")
    np.save("tx.npy", np.arange(32) // 4)
    np.save("rx.npy", np.arange(32) % 4)
    stated = "onnx=net.onnx,layout=powers,scaling=none,output=scores,array=8,rx_array=4,"
    stated += "codebook=dft,rx_codebook=dft,probes=tx.npy,rx_probes=rx.npy"
    ran = command([BEAMRIG], "run", *BOTH, "--frames", "8", "--pnr", "40", "--method", stated,
                  "--method", "sweep", "-o", "run")  # fmt: skip
    assert share(ran) == pytest.approx(share(ran, "sweep"), abs=0.01)


def test_an_estimate_at_both_ends():
    """The first row and column of a single ray's matrix give both beams."""
    tx, rx = np.arange(8), 8 * np.arange(4)
    save("(float[n, 64] x) => (float[n, 24] y)", "y = Gather<axis = 1>(x, at)",
         at=np.concatenate([tx, 32 + tx, rx, 32 + rx]))  # fmt: skip
    method = ["--method", f"onnx=net.onnx,{STATED},array=8,rx_array=4"]
    result = command([BEAMRIG], "validate", "--frames", "8", "--set", "twin.profile=ideal", *method)
    assert result["conventions"]["gain"] > 0.99
    assert result["stages"]["twin"]["share"] > 0.8
    refusal = command([BEAMRIG], "run", *TWIN, *method, "-o", "run", code=2)
    assert "4x1 receive array" in refusal


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("layout=db,conjugate=none", "goes with probes="),
        ("layout=blocks,probes=0:8,array=8", "goes with probes="),
        ("layout=db,probes=0:8", "add ,array="),
        ("layout=db,probes=0:5,array=8", "5 probes are stated"),
        ("layout=db,probes=3,array=8", "A:B"),
        ("layout=db,probes=0:8,array=8,phase=first", "powers have no phase"),
        ("layout=db,probes=0:8,array=8,rx_probes=0:8", "add ,rx_array="),
    ],
)
def test_a_statement_that_does_not_fit_is_refused(options, cause):
    save(f"(float[n, {N}] x) => (float[n, {N}] y)", "y = Identity(x)")
    stated = f"onnx=net.onnx,scaling=peak,output=scores,codebook=dft,{options}"
    assert cause in command([BEAMRIG], "eval", *USERS, "--array", "8", "--method", stated, code=2)


@pytest.mark.parametrize(
    "body", ["y = CumSum(x, axis)", "t = Transpose(x)  s = MatMul(x, t)  y = MatMul(s, x)"]
)
def test_an_open_first_axis_may_be_time(body):
    save("(float[t, 6] x) => (float[t, 6] y)", body, axis=0)
    x = normal(5, 6)
    with pytest.warns(UserWarning, match="each row is run alone"):
        beamrig.infer("net.onnx", x)
    whole = onnxruntime.InferenceSession("net.onnx").run(None, {"x": x})[0]
    np.testing.assert_array_equal(beamrig.infer("net.onnx", x[None]).reshape(5, 6), whole)
