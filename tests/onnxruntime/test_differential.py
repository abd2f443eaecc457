"""The C program, which has no ONNX Runtime, against ONNX Runtime. BEAMRIG_GRAPHS asks for more."""

import os
import subprocess

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper
from program import BEAMRIG
from random_graphs import FLOAT, Graph, random_rows

GRAPHS = int(os.environ.get("BEAMRIG_GRAPHS", 400))
ROWS, SHAKES = 16, 8

# Rows that ONNX leaves open, by what reaches an operator. ONNX Runtime's own answer depends there
# on where the value lies, or on the processor.
OPEN = {
    "nan": np.isnan,  # a largest value among NaNs
    "lowest": lambda x: x < -3.4e38,  # a window of -inf gives that, or the lowest float
    "overflow": lambda x: np.isfinite(x) & (abs(x) > 1e36),  # a sum overflows in some orders
    "squares": lambda x: np.isfinite(x) & (abs(x) > 1e18),
}


def start(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def native(model, rows, folder):
    (folder / "net.onnx").write_bytes(model.SerializeToString())
    np.save(folder / "x.npy", rows)
    (folder / "y.npy").unlink(missing_ok=True)
    command = [BEAMRIG, "infer", "net.onnx", "x.npy", "-o", "y.npy", "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.load(folder / "y.npy")


def compare(seed, folder):
    """The graph, a line for each row that differs, and which values could be judged."""
    graph = Graph(seed, shaken=False)
    rows = random_rows(np.random.default_rng(seed), graph.row, ROWS)
    watched = [graph.op("Identity", name) for name, _ in graph.unordered]
    plain, shaken = start(graph.model(watched)), start(Graph(seed, shaken=True).model())
    faults, judged = [], []
    for row, got in zip(rows, native(graph.model(), rows, folder), strict=True):
        feed = {"x": row[None]}
        want, *inner = (value.ravel() for value in plain.run(None, feed))
        if any(OPEN[why](x).any() for x, (_, why) in zip(inner, graph.unordered, strict=True)):
            judged.append(np.zeros(want.size, bool))
            continue
        others = np.array([shaken.run(None, feed)[0].ravel() for _ in range(SHAKES)], float)
        with np.errstate(all="ignore"):
            spread = np.where(same(others, want), 0, abs(others - want)).max(axis=0)
            stable = np.isfinite(spread)
            close = abs(got - want.astype(float)) <= 8 * spread + 1e-44 * (spread > 0)
        judged.append(stable)
        for i in np.flatnonzero(stable & ~close & ~same(got, want))[:1]:
            kinds = " ".join(node.op_type for node in graph.nodes if node.op_type != "Identity")
            given = f", x[i] {row.flat[i]}" if i < row.size else ""
            faults.append(f"seed {seed}, {kinds}: {got[i]} should be {want[i]}{given}")
    return graph, faults, np.concatenate(judged)


def same(a, b):
    return (a == b) | (np.isnan(a) & np.isnan(b))


def test_random_graphs_give_onnx_runtimes_values(tmp_path):
    graphs, faults, judged = zip(*(compare(seed, tmp_path) for seed in range(GRAPHS)), strict=True)
    share = np.concatenate(judged).mean()
    print(f"{GRAPHS} graphs, {sum(map(len, judged))} values, {share:.1%} of them judged")
    assert not any(faults), "\n".join(lines[0] for lines in faults if lines)
    assert share > 0.8
    assert len(set().union(*(graph.used for graph in graphs))) > 70


def test_a_tall_kernel_keeps_an_infinity_to_its_own_windows(tmp_path):
    rng = np.random.default_rng(1)
    weights = numpy_helper.from_array(rng.normal(size=(16, 16, 13, 5)).astype(np.float32), "w")
    graph = helper.make_graph(
        [helper.make_node("Conv", ["x", "w"], ["y"], pads=[6, 2, 6, 2])],
        "tall",
        [helper.make_tensor_value_info("x", FLOAT, [1, 16, 24, 40])],
        [helper.make_tensor_value_info("y", FLOAT, None)],
        [weights],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    x = rng.normal(size=(1, 16, 24, 40)).astype(np.float32)
    x[0, 3, 2, 7] = np.inf
    want = start(model).run(None, {"x": x})[0].reshape(1, -1)
    np.testing.assert_allclose(native(model, x, tmp_path), want, atol=1e-3)
