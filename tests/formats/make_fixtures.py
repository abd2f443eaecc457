"""Writes fixtures/ with NumPy, SciPy and h5py. Run it once under NumPy 1 and once under NumPy 2."""

import collections
import pickle
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "fixtures"
MAJOR = np.__version__[0]

# Entry i of every array is i - 4, and - i j more if it is complex.
REAL = np.arange(24.0).reshape(2, 3, 4) - 4
COMPLEX = REAL - 1j * np.arange(24).reshape(2, 3, 4)


def write_pickles():
    data = {
        "plain": REAL,
        "fortran": np.asfortranarray(COMPLEX.astype("c8")),
        "big": COMPLEX.astype(">c16"),
        "lists": COMPLEX.tolist(),
        "rows": [list(plane.astype("i2")) for plane in REAL],
        "scalars": [[list(row) for row in plane] for plane in COMPLEX],
        "empty": np.zeros((0, 2)),
        "nested": collections.OrderedDict(ints=(True, 300, -70000, -(2**40))),
        "nothing": None,
    }
    data["again"] = data["plain"]
    np.save(FOLDER / f"numpy{MAJOR}_object.npy", data)
    for protocol in range(2, 6):
        (FOLDER / f"numpy{MAJOR}_protocol{protocol}.pkl").write_bytes(pickle.dumps(data, protocol))


def write_mat73(path):
    import h5py

    with h5py.File(path, "w", userblock_size=512) as file:
        stored = file.create_dataset(
            "h", data=COMPLEX.T.copy().view([("real", "f8"), ("imag", "f8")])
        )
        text = h5py.h5t.C_S1.copy()  # MATLAB's own string type
        text.set_size(6)
        label = h5py.h5a.create(stored.id, b"MATLAB_class", text, h5py.h5s.create(h5py.h5s.SCALAR))
        label.write(np.array(b"double"), text)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_arrays():
    from safetensors.numpy import save_file
    from scipy.io import savemat

    np.save(FOLDER / "big_fortran.npy", np.asfortranarray(COMPLEX.astype(">c16")))
    np.save(FOLDER / "half.npy", REAL.astype("f2"))
    with (FOLDER / "version3.npy").open("wb") as file:
        np.lib.format.write_array(file, REAL.astype(">i4"), version=(3, 0))
    np.savez_compressed(FOLDER / "two.npz", h=COMPLEX.astype("c8"), x=REAL)
    savemat(FOLDER / "v5.mat", {"x": REAL.astype("i2"), "h": COMPLEX, "snr": 2.5, "note": "text"})
    savemat(FOLDER / "v7.mat", {"h": COMPLEX.astype("c8")}, do_compression=True)
    write_mat73(FOLDER / "v73.mat")
    tensors = {"x": REAL.astype("f4"), "half": REAL.astype("f2")}
    save_file(tensors, FOLDER / "two.safetensors", {"kind": "sample"})
    (FOLDER / "class.pkl").write_bytes(pickle.dumps({"x": collections.Counter()}, 4))


write_pickles()
if MAJOR == "2":
    write_arrays()
