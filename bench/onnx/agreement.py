"""Full-size networks on beamrig and on ONNX Runtime, both ways round. Fails past 1e-4.

"spread" is how much an output varies with the input; it must be above the tolerance too.

    python bench/onnx/agreement.py build/beamrig    # needs torch, onnxscript and onnxruntime
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "tests" / "onnx"))
import torch_networks as nets

ROWS = 64
TOLERANCE = 1e-4


def beamrig(*arguments: object) -> None:
    subprocess.run([sys.argv[1], *map(str, arguments), "-q"], check=True, stdout=subprocess.DEVNULL)


def agrees(name: str, ours: Path, theirs: Path, scale: float = 1) -> bool:
    """Runs `ours` on beamrig and `theirs` on ONNX Runtime."""
    onnx.checker.check_model(theirs, full_check=True)
    session = onnxruntime.InferenceSession(theirs)
    port = session.get_inputs()[0]
    x = scale * np.random.default_rng(1).standard_normal((ROWS, *port.shape[1:]), np.float32)
    np.save(ours.with_name("x.npy"), x)
    beamrig("infer", ours, ours.with_name("x.npy"), "-o", ours.with_name("y.npy"))
    wanted = session.run(None, {port.name: x})[0].reshape(ROWS, -1)
    error = np.abs(np.load(ours.with_name("y.npy")) - wanted).max()
    print(f"{name:28}{error:10.1e}{np.abs(wanted).max():10.3g}{wanted.std(0).mean():10.2g}")
    return bool(error <= TOLERANCE < wanted.std(0).mean())


def from_pytorch(folder: Path) -> list[bool]:
    torch.manual_seed(1)
    cases = {
        "Zhu et al.": (nets.Hybrid(64, 320), (128,)),
        "Mashhadi et al.": (nets.Lidar(20, 200, 256), (1, 20, 200)),
        "Lin and Zhu": (nets.Phases(64, 256), (1, 128)),
        "residual": (nets.Residual(32, 8, 64), (2, 32, 32)),
    }
    results = []
    for name, (network, shape) in cases.items():
        for dynamo in (False, True):
            path = folder / "torch.onnx"
            nets.export(nets.settled(network), torch.randn(2, *shape), path, dynamo)
            results.append(agrees(f"{name}, {'dynamo' if dynamo else 'script'}", path, path))
    return results


def from_beamrig(folder: Path) -> list[bool]:
    model, exported, samples = folder / "m.safetensors", folder / "m.onnx", folder / "samples"
    beamrig("collect", "--data", "scene:street", "--frames", 100, "-o", samples)
    results = []
    for kind in ("hybrid", "lidar-cnn", "lidar-baseline", "position-paper", "position", "fusion"):
        data, steps = ("scene:street", 500) if kind == "hybrid" else (samples, 1)
        beamrig("train", kind, "--data", data, "--steps", steps, "-o", model, "--overwrite")
        beamrig("export", model, "-o", exported, "--overwrite")
        scale = 1000 if kind == "lidar-baseline" else 1  # barely trained, it damps its input
        results.append(agrees(f"export of {kind}", model, exported, scale))
    return results


with tempfile.TemporaryDirectory() as scratch:
    print(f"{'':28}{'error':>10}{'largest':>10}{'spread':>10}")
    sys.exit(not all(from_pytorch(Path(scratch)) + from_beamrig(Path(scratch))))
