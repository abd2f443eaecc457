"""Writes fixtures/iq and fixtures/matrices with the formats' own writers.

It needs numpy, scipy, h5py, hdf5storage, sigmf and soundfile.
"""

import gzip
import shutil
import tempfile
from pathlib import Path

import h5py
import hdf5storage
import numpy as np
import sigmf
import soundfile
from scipy.io import savemat

FIXTURES = Path(__file__).parent / "fixtures"

# Sample n of channel c is (n + 100 c - j n) / 256 of full scale.
N = np.arange(20)
IQ = np.stack([N - 1j * N, N + 100 - 1j * N]) / 256
WHOLE = (np.stack([IQ.real, IQ.imag], axis=-1) * 2**15).astype("<i2")  # [channels, samples, iq]

# Element e of user u is (-1)^(u (u + 1) / 2) (u + 1 + j e), so that neighbours are unlike.
U, E = np.ogrid[:6, :4]
H = (-1) ** (U * (U + 1) // 2) * (U + 1 + 1j * E)


def write_sigmf(stem, samples):
    """`samples` is [samples, channels, iq]."""
    samples.tofile(stem.with_suffix(".sigmf-data"))
    keys = {"datatype": "ci16_le", "sample_rate": 1e6, "num_channels": samples.shape[1]}
    recording = sigmf.SigMFFile(
        data_file=stem.with_suffix(".sigmf-data"),
        global_info={f"core:{key}": value for key, value in keys.items()},
    )
    recording.add_capture(0, {"core:frequency": 28e9})
    recording.tofile(stem.with_suffix(".sigmf-meta"))
    return recording


def write_iq(folder):
    both = WHOLE.transpose(1, 0, 2)
    write_sigmf(folder / "two", both)
    with tempfile.TemporaryDirectory() as scratch:
        write_sigmf(Path(scratch) / "one", both[:, :1]).archive(str(folder / "one.sigmf"))
    (folder / "one.sigmf.gz").write_bytes(gzip.compress((folder / "one.sigmf").read_bytes()))
    soundfile.write(folder / "one.wav", WHOLE[0], 1_000_000, "PCM_16")
    soundfile.write(folder / "one.flac", WHOLE[0], 48_000, "PCM_24")
    soundfile.write(folder / "two.wav", both.reshape(-1, 4) / 2**15, 1_000_000, "FLOAT")
    soundfile.write(folder / "mono.wav", WHOLE[0, :, 0], 48_000)
    np.save(folder / "one.npy", IQ[0])
    np.save(folder / "records.npy", WHOLE[0].view([("re", "<i2"), ("im", "<i2")])[:, 0])
    np.save(folder / "interleaved.npy", WHOLE[0].ravel())
    savemat(folder / "two.mat", {"capture": {"rx": IQ.T, "fs": 1e6, "site": "roof"}})
    savemat(folder / "parts.mat", {"I": IQ[0].real, "Q": IQ[0].imag})
    savemat(folder / "preamble.mat", {"I": IQ[0].real, "Q": IQ[0].imag, "preamble": IQ[0, :4]})
    with h5py.File(folder / "two.h5", "w") as file:
        file["iq"] = WHOLE


def write_matrices(folder):
    cells = np.empty((6, 1), object)
    cells[:, 0] = list(H)
    savemat(folder / "struct.mat", {"data": {"H": H, "fc": 28e9, "site": "roof"}})
    savemat(folder / "cells.mat", {"H": cells}, do_compression=True)
    savemat(folder / "choice.mat", {"true": H, "estimate": 2 * H})
    savemat(folder / "users_last.mat", {"H": H.T[None]})
    savemat(folder / "transposed.mat", {"H": H.T})
    hdf5storage.savemat(str(folder / "v73.mat"), {"data": {"H": H, "site": "roof"}})
    with h5py.File(folder / "plain.hdf5", "w") as file:
        file.create_dataset("site/H", data=H, compression="gzip")
        file["site/positions"] = np.ones((6, 3))
    with h5py.File(folder / "unfinished.h5", "w") as file:
        file.create_dataset("H", H.shape, H.dtype, chunks=(2, 4))[:4] = H[:4]
    np.save(folder / "rx2.npy", np.stack([2 * H, H], axis=1))
    np.save(folder / "cfr.npy", H.reshape(6, 1, 1, 4, 1, 1))
    np.save(folder / "cir.npy", H.reshape(6, 1, 1, 4, 1, 1) * [[0.25], [0.75]])
    np.savez(folder / "parts.npz", H=np.stack([H.real, H.imag], axis=-1))


def write_deepmimo(folder):
    """Four users with one path each. The last two arrive after 16 samples at 50 MHz."""
    folder.mkdir()
    params = {"carrier_freq": 28e9, "transmit_power": 0.0, "num_BS": 1.0, "user_grids": [1.0, 2, 2]}
    savemat(folder / "params.mat", params)
    for users, delay in ("0-2", 1e-7), ("2-4", 1e-6):
        cells = np.empty((1, 2), object)
        cells[0, 0] = cells[0, 1] = {"p": np.array([[30, delay, -90, 10, 90, 20, 90, 1]]).T}
        savemat(folder / f"BS1_UE_{users}.mat", {"channels": cells, "rx_locs": np.ones((2, 5))})


for name, write in ("iq", write_iq), ("matrices", write_matrices):
    shutil.rmtree(FIXTURES / name, ignore_errors=True)
    (FIXTURES / name).mkdir()
    write(FIXTURES / name)
write_deepmimo(FIXTURES / "matrices/deepmimo")
