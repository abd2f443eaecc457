"""Random graphs of the operators that beamrig imports, and inputs from ordinary to extreme.

Two right programs round differently, and later operators may magnify that. So each graph has a
shaken twin, which adds errors of rounding's size around each operator that is not exact. The spread
of its outputs is the tolerance. Exact operators, such as Clip and Where, get none.
"""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

FLOAT = TensorProto.FLOAT
EXTREMES = [0.0, -0.0, 1, -1, 0.5, 3.25, 1e-42, -1e-42, 1e-30, 1e-8, -1e-8, 20, -20, 88.6, -95, 1e4]
EXTREMES += [1e8, -1e9, 1e20, -1e20, 3e38, -3e38, np.inf, -np.inf, np.nan]

EXACT = ["Relu", "Abs", "Neg", "Sign", "Sqrt", "Reciprocal", "Identity", "Dropout", "LeakyRelu"]
ROUNDED = ["Exp", "Log", "Tanh", "Atan", "Erf", "Softplus", "Softsign", "Mish"]
NEAR_ONE = ["Sin", "Cos", "Sigmoid", "HardSigmoid", "Elu", "Selu", "Celu"]  # good to 1e-7 of 1
GATED = ["Gelu", "HardSwish"]  # good to 1e-7 of their input
SUBNORMAL = 3e-43  # ONNX Runtime's tanh of 1e-42 is 14% off
FLUSHED = 3e-39  # with AVX2, its softmax gives 0 for values below 1e-38
COMPARISONS = ["Equal", "Greater", "Less", "GreaterOrEqual", "LessOrEqual"]
SUMS = ["ReduceSum", "ReduceMean", "ReduceSumSquare", "ReduceL1", "ReduceL2"]


def random_rows(rng, shape, count):
    """Ordinary rows, scaled ones, ones with a few extremes, and ones of nothing else."""
    rows = rng.normal(size=(count, *shape))
    rows[1::4] *= 10.0 ** rng.integers(-12, 12, (len(rows[1::4]), 1, 1, 1))
    for part, share in (rows[2::4], 0.05), (rows[3::4], 1):
        hit = rng.random(part.shape) < share
        part[hit] = rng.choice(EXTREMES, hit.sum())
    rows[-1] = 0
    return rows.astype(np.float32)


class Graph:
    """Values are [1, channels, height, width]. A seed gives one graph, shaken or not."""

    def __init__(self, seed, shaken):
        self.rng, self.shaken = np.random.default_rng(seed), shaken
        self.nodes, self.constants, self.used = [], [], set()
        self.unordered = []  # values in which ONNX leaves a NaN's effect open
        self.shape = self.row = tuple(int(n) for n in self.rng.integers(2, 6, 3))
        self.x = self.earlier = "x"
        steps = [self.unary] * 4 + [self.binary] * 3 + [self.clip, self.where, self.power]
        steps += [self.prelu, self.reduce, self.normalise, self.dense, self.conv, self.pool]
        steps += [self.layout] * 2
        for _ in range(self.rng.integers(1, 5)):
            before, shape = self.x, self.shape
            self.x = self.pick(steps)()
            self.earlier = before if shape == self.shape else self.x
        self.output = self.op("Identity", self.x)

    def model(self, outputs=()):
        graph = helper.make_graph(
            self.nodes,
            "random",
            [helper.make_tensor_value_info("x", FLOAT, [1, *self.row])],
            [helper.make_tensor_value_info(n, FLOAT, None) for n in [self.output, *outputs]],
            self.constants,
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def constant(self, value, dtype=np.float32):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def ints(self, *values):
        return self.constant(values, np.int64)

    def weights(self, *shape):
        return self.constant(self.rng.normal(size=shape))

    def op(self, kind, *inputs, **attributes):
        self.used.add(kind)
        self.nodes.append(helper.make_node(kind, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def noise(self, like, centre, size):
        seed = float(len(self.nodes))
        return self.op("RandomUniformLike", like, low=centre - size, high=centre + size, seed=seed)

    def shake(self, x):
        return self.op("Mul", x, self.noise(x, 1.0, 1e-6)) if self.shaken else x

    def rounded(self, kind, x, *others, floor=0.0, **attributes):
        x = self.shake(x)
        y = self.shake(self.op(kind, x, *others, **attributes))
        if not self.shaken:
            return y
        if kind in GATED or kind == "Mish":
            size = 3e-7 if kind in GATED else SUBNORMAL
            return self.op("Add", y, self.op("Mul", x, self.noise(y, 0.0, size)))
        floor = SUBNORMAL if kind in ("Tanh", "Erf") else floor
        return self.op("Add", y, self.noise(y, 0.0, floor)) if floor else y

    def operand(self):
        if self.rng.random() < 0.35:
            return self.earlier
        shape = self.pick([(), (), self.shape[2:], (self.shape[0], 1, 1), self.shape])
        extreme = self.rng.choice(EXTREMES[:-1], shape)
        return self.constant(self.pick([extreme, self.rng.normal(size=shape)]))

    def unary(self):
        kind = self.pick(EXACT + ROUNDED + NEAR_ONE + GATED)
        options = {"approximate": self.pick(["none", "tanh"])} if kind == "Gelu" else {}
        if kind in EXACT:
            return self.op(kind, self.x)
        return self.rounded(kind, self.x, floor=3e-7 * (kind in NEAR_ONE), **options)

    def binary(self):
        kind = self.pick(["Add", "Sub", "Mul", "Div", "Max", "Min", "Sum"])
        return self.op(kind, *self.rng.permutation([self.x, self.operand()]))

    def clip(self):
        limits = np.sort(self.rng.choice(EXTREMES[:-1], 2))
        return self.op("Clip", self.x, *(self.pick(["", *[self.constant(v)] * 3]) for v in limits))

    def condition(self):
        if self.rng.random() < 0.15:
            return self.op("IsNaN", self.x)
        return self.op(self.pick(COMPARISONS), self.x, self.operand())

    def where(self):
        condition, kind = self.condition(), self.pick(["", "", "Not", "And", "Or"])
        if kind:
            condition = self.op(kind, condition, *([] if kind == "Not" else [self.condition()]))
        if self.rng.random() < 0.2:
            return self.op("Cast", condition, to=FLOAT)
        return self.op("Where", condition, *self.rng.permutation([self.x, self.operand()]))

    def power(self):
        return self.rounded("Pow", self.x, self.constant(self.pick([2, 3, 0.5, -1, -2, 0, 1.5, 7])))

    def prelu(self):
        return self.op("PRelu", self.x, self.weights(*self.pick([(self.shape[0], 1, 1), (1,)])))

    def reduce(self):
        kind = self.pick([*SUMS, "ReduceMax", "ReduceMin", "GlobalAveragePool", "GlobalMaxPool"])
        pools = kind.startswith("Global")
        axes = [2, 3] if pools else self.pick([[1], [2], [3], [1, 3], [2, 3]])
        self.shape = tuple(1 if i + 1 in axes else n for i, n in enumerate(self.shape))
        listed = [] if pools else [self.ints(*axes)]
        if "Max" in kind or "Min" in kind:
            self.unordered.append((self.x, "nan"))
            return self.op(kind, self.x, *listed)
        self.unordered.append((self.x, "overflow"))
        return self.rounded(kind, self.x, *listed)

    def normalise(self):
        channels, axis = self.shape[0], int(self.rng.integers(1, 4))
        kind = self.pick(["Softmax", "LogSoftmax", "Lp", "Batch", "Layer", "Instance"])
        if "Softmax" in kind:
            floor = 3e-7 if kind == "LogSoftmax" else FLUSHED
            return self.rounded(kind, self.x, axis=axis, floor=floor)
        self.unordered.append((self.x, "overflow" if kind == "Batch" else "squares"))
        if kind == "Lp":
            return self.rounded("LpNormalization", self.x, axis=axis, p=self.pick([1, 2]))
        shape = self.shape[axis - 1 :] if kind == "Layer" else (channels,)
        parts = [self.weights(*shape), self.weights(*shape)]
        if kind == "Batch":
            parts += [self.weights(channels), self.constant(self.rng.uniform(0.1, 2, channels))]
        options = {"axis": axis} if kind == "Layer" else {}
        return self.rounded(f"{kind}Normalization", self.x, *parts, floor=1e-6, **options)

    def dense(self):
        self.unordered.append((self.x, "overflow"))
        units, shape = int(self.rng.integers(1, 20)), self.shape
        if self.rng.random() < 0.5:
            self.shape = (*shape[:2], units)
            return self.rounded("MatMul", self.x, self.weights(shape[2], units))
        self.shape = (1, 1, units)
        parts = self.weights(units, int(np.prod(shape))), self.weights(units)
        y = self.rounded("Gemm", self.op("Flatten", self.x), *parts, transB=1)
        return self.op("Unsqueeze", y, self.ints(1, 2))

    def window(self):
        kernel = [int(self.rng.integers(1, min(n, 3) + 1)) for n in self.shape[1:]]
        pads = [int(self.rng.integers(k)) for k in kernel * 2]
        stride = self.pick([1, 2])
        lengths = [
            (n + pads[i] + pads[i + 2] - kernel[i]) // stride + 1
            for i, n in enumerate(self.shape[1:])
        ]
        self.shape = (self.shape[0], *lengths)
        return {"kernel_shape": kernel, "pads": pads, "strides": [stride] * 2}

    def conv(self):
        self.unordered.append((self.x, "overflow"))
        channels, window = self.shape[0], self.window()
        groups = self.pick([1, channels])
        filters = groups * int(self.rng.integers(1, 4))
        self.shape = (filters, *self.shape[1:])
        weights = self.weights(filters, channels // groups, *window["kernel_shape"])
        return self.rounded("Conv", self.x, weights, self.weights(filters), group=groups, **window)

    def pool(self):
        if self.rng.random() < 0.5:
            self.unordered.append((self.x, "nan"))
            pooled = self.op("MaxPool", self.x, **self.window())
            self.unordered.append((pooled, "lowest"))
            return pooled
        self.unordered.append((self.x, "overflow"))
        counted = self.pick([0, 1])
        return self.rounded("AveragePool", self.x, count_include_pad=counted, **self.window())

    def layout(self):
        axis, shape = int(self.rng.integers(3)), list(self.shape)
        kinds = ["Gather", "Slice", "Concat", "Tile", "Pad", "Transpose", "Reshape", "Expand"]
        kind, length, inputs, options = self.pick(kinds), shape[axis], [], {}
        if kind == "Gather":
            shape[axis] = int(self.rng.integers(1, 7))
            inputs = [self.ints(*self.rng.integers(-length, length, shape[axis]))]
            options = {"axis": axis + 1}
        elif kind == "Slice":
            start, step = int(self.rng.integers(length)), self.pick([1, 2, -1, -2])
            shape[axis] = len(range(length)[start::step])
            inputs = [self.ints(n) for n in (start, 99 * step, axis + 1, step)]
        elif kind == "Concat":
            shape[axis] *= 2
            inputs, options = [self.earlier], {"axis": axis + 1}
        elif kind == "Tile":
            shape[axis] *= 2
            inputs = [self.ints(*(1 + (i == axis + 1) for i in range(4)))]
        elif kind == "Pad":
            pads = self.rng.integers(length, size=2)
            shape[axis] += int(pads.sum())
            inputs = [
                self.ints(*pads),
                self.constant(self.pick(EXTREMES[:-1])),
                self.ints(axis + 1),
            ]
            options = {"mode": self.pick(["constant", "edge", "reflect", "wrap"])}
        elif kind == "Transpose":
            order = [int(i) for i in self.rng.permutation(3)]
            shape, options = [shape[i] for i in order], {"perm": [0, *(i + 1 for i in order)]}
        else:
            shape = shape[::-1] if kind == "Reshape" else [3 if n == 1 else n for n in shape]
            inputs = [self.ints(1, *shape)]
        self.shape = tuple(shape)
        return self.op(kind, self.x, *inputs, **options)
