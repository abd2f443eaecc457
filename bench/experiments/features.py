"""Jobs from C, from Python and as a command, at a usual size and at ten times that.

Each time is the least of a few by the wall clock, on one thread. Where a lab would write a script
for the same steps, that is the peer, and both must give the same result. The other jobs run the
twin or fit a model, so they stand beside themselves: the large job beside ten small ones, and
Python beside C. `track --simulate`, a probe of `gmm` and `sound`'s analysis have their own parts.
"""

import json
import os
import timeit
import warnings
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import lab_scripts
import numpy as np
import table
from lab_scripts import Case, Keys

import beamrig

GOAL, GROWTH, FROM_PYTHON = 2, 0.9, 0.85  # the last two leave room for the timer's noise
MATLAB_HEAD = 136  # bytes before the first variable
JOB = table.BUILD / "bench/experiments/bench_job"
FIELD = {"twin": {"profile": "field"}, "methods": ["ls"]}


def with_codebook(beams: int) -> Keys:
    sines = np.linspace(-0.8, 0.8, beams)
    np.save("beams.npy", np.exp(-1j * np.pi * np.outer(sines, np.arange(64))))
    return FIELD | {"codebook": {"tx": "beams.npy"}, "methods": ["sweep"], "run.frames": 10}


def with_chains(frames: int) -> Keys:
    twin = {"profile": "field", "rx_chains": 2}
    return FIELD | {"twin": twin, "rx_array": {"shape": "16x1"}, "run.frames": frames}


def on_air(milliseconds: int) -> Keys:
    return {"methods": ["multitrack"], "track": {"duration": milliseconds / 1000}}


def gmm_training(count: int) -> Keys:
    np.savez("in.npz", power_db=lab_scripts.sweeps(count))
    return {"train": {"kind": "gmm"}, "data": "in.npz"}


def on_sweeps(kind: str, count: int) -> Keys:
    np.savez("in.npz", power_db=lab_scripts.sweeps(2000, 1))
    beamrig.train(kind, "model.safetensors", "in.npz", overwrite=True)
    np.savez("in.npz", power_db=lab_scripts.sweeps(count))
    return {
        "data": "in.npz",
        "methods": [f"{kind}=model.safetensors"],
        "probes": lab_scripts.PROBES,
    }


# The job, what it works on, the usual size and its unit, and what makes the settings.
ALONE: list[tuple[str, str, int, str, Callable[[int], Keys]]] = [
    ("run", "field twin", 20, "frames", lambda n: FIELD | {"run.frames": n}),
    ("run", "two receive chains", 20, "frames", with_chains),
    ("run", "own codebook", 32, "beams", with_codebook),
    ("track", "field twin", 150, "ms", on_air),
    ("sound", "field twin", 3, "frames", lambda n: {"sound.frames": n}),
    (
        "pattern",
        "16 beams",
        9,
        "angles",
        lambda n: {"array": 16, "pattern": {"angles": f"1:{n}:1"}},
    ),
    ("train", "gmm", 500, "sweeps", gmm_training),
    ("eval", "gmm", 300, "sweeps", partial(on_sweeps, "gmm")),
    ("eval", "knn", 300, "sweeps", partial(on_sweeps, "knn")),
]
SCRIPTED: list[tuple[str, str, int, str, Callable[[int], Case]]] = [
    ("eval", ".npz", 5000, "sweeps", lab_scripts.sweeps_in_npz),
    ("eval", "CSV", 5000, "sweeps", lab_scripts.sweeps_in_csv),
    ("channels", "MATLAB struct", 2000, "users", lab_scripts.matlab_struct),
    ("channels", "HDF5", 2000, "users", lab_scripts.hdf5_group),
    ("iq", "WAV", 10**6, "samples", lab_scripts.wav_capture),
    ("infer", "ONNX", 2000, "rows", lab_scripts.onnx_model),
]


def least_time(work: Callable[[], object], repeats: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def times(job: str, keys: Keys, repeats: int) -> dict[str, float]:
    is_file = job in ("channels", "iq", "infer")
    output = {} if job == "eval" else {"output": "ours.npy" if is_file else f"{job}-output"}
    Path("job.yaml").write_text(json.dumps(keys | output | {"threads": 1, "overwrite": True}))
    return {
        "C": float(table.output(JOB, job, "job.yaml", repeats)),
        "Python": least_time(lambda: beamrig.job(job, "job.yaml"), repeats),
        "command": table.wall_time(table.BEAMRIG, job, "-c", "job.yaml", "-q", repeats=repeats),
    }


def compare_alone(job: str, what: str, usual: int, unit: str, make: Callable[[int], Keys]) -> None:
    work, both = f"{job}, {what}", {n: times(job, make(n), 2) for n in (usual, 10 * usual)}
    for size, ours in both.items():
        table.row(work, f"command, {size:,} {unit}", ours["command"], "from C", ours["C"])
        case = f"Python, {size:,} {unit}"
        if not table.row(work, case, ours["Python"], "from C", ours["C"], FROM_PYTHON):
            table.floor("the job itself", ours["C"])
    small, large = (ours["C"] for ours in both.values())
    table.row(work, f"C, {10 * usual:,} {unit}", large, f"10 x {usual:,}", 10 * small, GROWTH)


def unpack(file: Path) -> None:
    if file.suffix == ".npz":
        with zipfile.ZipFile(file) as archive:
            archive.read(archive.namelist()[0])
    elif file.suffix == ".mat":
        zlib.decompress(file.read_bytes()[MATLAB_HEAD:])
    else:
        block = bytearray(1 << 18)  # reused, since fresh pages cost more than the reading
        with file.open("rb", buffering=0) as stream:
            while stream.readinto(block):
                pass


def compare_script(job: str, what: str, size: int, unit: str, make: Callable[[int], Case]) -> None:
    keys, script = make(size)
    work, ours, theirs = f"{job}, {what}", times(job, keys, 3), least_time(script, 3)
    if job == "eval":  # each choice must be a strongest beam in the script's reading of the file
        beamrig.job(job, "job.yaml", eval={"choices_out": "ours.npy"})
        powers, chosen = script(), np.load("ours.npy")[:, -1:]
        table.agree(work, np.take_along_axis(powers, chosen, 1)[:, 0], powers.max(1), 0)
    else:
        result = np.load("ours.npy")
        table.agree(work, result, script(), 1e-4)
    for door in ("command", "C"):
        table.row(work, f"{door}, {size:,} {unit}", ours[door], "NumPy, in process", theirs)
    if table.row(work, f"Python, {size:,} {unit}", ours["Python"], "NumPy", theirs, GOAL):
        return
    inputs = [file for file in Path().glob("in.*")]

    def move_bytes() -> None:
        for file in inputs:
            unpack(file)
        if job != "eval":
            lab_scripts.saved(result)

    table.floor("unpacking the input, saving any output", least_time(move_bytes, 3))


def compare_waveform() -> None:
    """`transceive` is no job. Python passes the samples to C as they are."""
    with beamrig.Rig(array=16, twin={"profile": "field"}) as rig:
        rig.next()
        noise = np.random.default_rng(1).standard_normal((500_000, 2), np.float32)
        iq, beam = noise.view(np.complex64).ravel(), np.ones(16, np.complex64)
        small, large = (
            least_time(partial(rig.transceive, iq[:n], beam), 3) for n in (50_000, None)
        )
    case = "Python, 500,000 samples"
    table.row("transceive, field twin", case, large, "10 x 50,000", 10 * small, GROWTH)


def in_new_folder(compare: Callable[..., None], *arguments: object) -> None:
    with table.scratch() as folder:
        os.chdir(folder)
        compare(*arguments)
        os.chdir(table.BUILD)


warnings.simplefilter("ignore")
compare_waveform()
for feature in ALONE:
    in_new_folder(compare_alone, *feature)
for name, source, count, *rest in SCRIPTED:
    for factor in (1, 10):
        in_new_folder(compare_script, name, source, factor * count, *rest)
