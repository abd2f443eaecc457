"""The peer of `beamrig channels`, which also prints the CPU time of the generator alone.

Usage: generator.py SCENARIO COLUMNSxROWS SUBCARRIERS OUTPUT.npy
"""

import contextlib
import io
import os
import sys
import time
from pathlib import Path

import DeepMIMOv3
import numpy as np
from scipy.io import loadmat

FFT = 512

scenario, array, subcarriers = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
params = DeepMIMOv3.default_params()
params["dataset_folder"], params["scenario"] = str(scenario.parent), scenario.name
params["user_rows"] = np.arange(int(loadmat(scenario / "params.mat")["user_grids"][-1, 1]))
params["enable_BS2BS"] = 0
params["bs_antenna"]["shape"] = np.array(array.split("x"), int)
params["ue_antenna"]["shape"] = np.array([1, 1])
params["OFDM"]["selected_subcarriers"] = np.arange(0, FFT, FFT // subcarriers)
with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
    start = time.process_time()
    dataset = DeepMIMOv3.generate_data(params)
    seconds = time.process_time() - start
with open(sys.argv[4], "wb") as file:
    np.save(file, dataset[0]["user"]["channel"][:, 0])
    file.flush()
    os.fsync(file.fileno())
print(seconds)
