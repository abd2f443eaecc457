"""Writes fixtures/: small networks from each exporter, with inputs and ONNX Runtime's outputs.

python make_fixtures.py torch    # needs torch, onnxscript and onnxruntime
python make_fixtures.py keras    # needs tensorflow, tf2onnx and onnxruntime
python make_fixtures.py text     # operators and attributes that those exports do not reach
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime

FOLDER = Path(__file__).parent / "fixtures"
ROWS = 3


def sample(shape):
    return np.random.default_rng(1).standard_normal((ROWS, *shape), np.float32)


def keep(path, x):
    """Drops the exporters' notes, which hold paths and stack traces, and saves the answers."""
    model = onnx.load(path, load_external_data=False)
    graph = model.graph
    for part in [graph, *graph.node, *graph.value_info, *graph.input, *graph.output]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    path.write_bytes(model.SerializeToString())
    data = Path(f"{path}.data")
    if data.exists() and not data.stat().st_size:
        data.unlink()
    session = onnxruntime.InferenceSession(path)
    y = session.run(None, {session.get_inputs()[0].name: x})[0]
    np.savez(path.with_suffix(".npz"), x=x, y=y)


def from_torch():
    import torch
    import torch_networks as nets

    torch.manual_seed(1)
    cases = {
        "hybrid": (nets.Hybrid(8, 20), (16,)),
        "lidar": (nets.Lidar(8, 16, 12), (1, 8, 16)),
        "phases": (nets.Phases(8, 20), (1, 16)),
        "residual": (nets.Residual(4, 2, 6), (2, 8, 8)),
        "activations": (nets.Activations(), (12,)),
        "layouts": (nets.Layouts(), (8, 2)),
    }
    for name, (network, shape) in cases.items():
        ways = {"script": {"dynamo": False}, "dynamo": {"dynamo": True}}
        if name in ("activations", "layouts"):
            ways["opset11"] = {"dynamo": False, "opset": 11}
        if name in ("lidar", "layouts"):
            ways["fixed"] = {"dynamo": True, "dynamic": False}
        for way, options in ways.items():
            path, x = FOLDER / f"{name}-{way}.onnx", sample(shape)
            nets.export(nets.settled(network), torch.from_numpy(x), path, **options)
            keep(path, x)


def keras_networks():
    import keras
    from keras import layers, ops

    x = start = keras.Input((1, 16))
    x = layers.Flatten()(layers.BatchNormalization()(x))
    for width in (20, 10):
        x = layers.Dense(width, "relu")(layers.BatchNormalization()(x))
    x = layers.Dense(8)(x)
    yield "phases", keras.Model(start, layers.Concatenate()([ops.cos(x), ops.sin(x)]))

    x = start = keras.Input((8, 16, 1))
    for filters, stride in ((5, 1), (5, 2), (1, (1, 2))):
        x = layers.BatchNormalization()(layers.Conv2D(filters, 3, stride, "same")(x))
        x = layers.PReLU("random_normal", shared_axes=(1, 2))(x)
    x = layers.Dense(16, "relu")(layers.Flatten()(x))
    yield "lidar", keras.Model(start, layers.Dense(12, "softmax")(x))

    x = start = keras.Input((8, 2))
    x = layers.Conv1D(4, 3, activation="elu")(layers.ZeroPadding1D(1)(x))
    x = x + layers.LayerNormalization()(layers.Conv1D(4, 3, padding="same", activation="swish")(x))
    x = ops.gelu(layers.Dense(6)(layers.MaxPooling1D(3, 2, "same")(x)), approximate=True)
    x = layers.Concatenate()([layers.GlobalAveragePooling1D()(x), layers.Reshape((-1,))(x)])
    yield "residual", keras.Model(start, layers.UnitNormalization()(layers.Dropout(0.1)(x)))


def from_keras():
    import keras
    import tensorflow as tf
    import tf2onnx

    keras.utils.set_random_seed(1)
    rng = np.random.default_rng(1)
    for name, network in keras_networks():
        network.set_weights([w + rng.uniform(0, 0.1, w.shape) for w in network.get_weights()])
        path = FOLDER / f"{name}-keras.onnx"
        signature = [tf.TensorSpec(network.input_shape, name="x")]
        tf2onnx.convert.from_function(tf.function(network), signature, output_path=str(path))
        keep(path, sample(network.input_shape[1:]))


RARE = """
<ir_version: 9, opset_import: ["": 19]>
rare (float[batch, 2, 6] x) => (float[batch, n] y)
<float[2, 2, 2] w = {1, -2, 0.5, 3, -1, 0.25, 2, 1}, float[6] v = {1, -1, 2, 0.5, -3, 0.1},
 float[2, 1] c = {0.5, -0.25}, float zero = {0}, int64[1] last = {2}, int64[2] cut = {2, 4},
 int64[6] pads = {0, 0, 2, 0, 0, 1}, int64 seven = {7}, int64 one = {1}, int64 two = {2},
 float half = {2.5}, float[2, 2] m = {1, 2, -3, 0.5}, float[2] bias = {0.5, -1}>
{
    a = Conv<auto_pad = "SAME_LOWER">(x, w)
    b = AveragePool<kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1>(x)
    d = Celu<alpha = 0.7>(x)
    e = LpNormalization<axis = 1, p = 1>(x)
    f = GlobalMaxPool(x)
    low = ReduceMin(x, last)
    size = ReduceL1(x, last)
    energy = ReduceSumSquare(x, last)
    g = Sum(low, size, energy, c)
    h = PRelu(x, v)
    i = Pad<mode = "edge">(x, pads)
    left, right = Split<axis = 2>(x, cut)
    less = Less(x, v)
    above = GreaterOrEqual(x, zero)
    below = LessOrEqual(x, c)
    both = And(less, above)
    either = Or(both, below)
    neither = Not(either)
    j = Where(neither, x, d)
    steps = Range(one, seven, two)
    down = Floor(half)
    up = Ceil(half)
    whole = CastLike(up, one)
    picks = Mod(steps, whole)
    picked = Gather<axis = 2>(x, picks)
    k = Min(picked, down)
    p = MatMul(x, v)
    q = Gemm<alpha = 0.5, beta = 2.0, transB = 1>(p, m, bias)
    r = MatMul(m, x)
    sign = Sign(x)
    broken = IsNaN(x)
    s = Where(broken, zero, sign)
    all = Concat<axis = 2>(a, b, d, e, f, g, h, i, right, left, j, k, r, s)
    flat = Flatten(all)
    y = Concat<axis = 1>(flat, q)
}
"""


def from_text():
    path = FOLDER / "rare-text.onnx"
    onnx.save(onnx.parser.parse_model(RARE), path)
    keep(path, sample((2, 6)))


{"torch": from_torch, "keras": from_keras, "text": from_text}[sys.argv[1]]()
