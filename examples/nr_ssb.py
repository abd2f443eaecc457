"""Sends eight 5G NR synchronisation blocks, one on each beam, and decodes them from the capture.

pip install py3gpp
python3 examples/nr_ssb.py examples/x410-sivers.yaml --rehearse
"""

import argparse

import numpy as np
import py3gpp as nr
from numpy.typing import NDArray

import beamrig

CELL = 17
FIRST_SYMBOLS = [2, 8, 16, 22, 30, 36, 44, 50]  # of the blocks: TS 38.213, case C
CARRIER = nr.nrCarrierConfig(NSizeGrid=20, SubcarrierSpacing=30)
MESSAGE = np.random.default_rng(1).integers(0, 2, 24)


def make_block(index: int) -> NDArray[np.complex128]:
    block = np.zeros(240 * 4, complex)
    coded = nr.nrBCH(MESSAGE, 0, 0, 8, 0, CELL)
    block[nr.nrPSSIndices()] = nr.nrPSS(CELL)
    block[nr.nrSSSIndices()] = nr.nrSSS(CELL)
    block[nr.nrPBCHIndices(CELL)] = nr.nrPBCH(CELL, index, coded)
    block[nr.nrPBCHDMRSIndices(CELL)] = nr.nrPBCHDMRS(CELL, index)
    return block.reshape(4, 240).T


def decode_block(block: NDArray[np.complex128], index: int) -> tuple[float, bool]:
    """Gives the block's RSRP in dB, and whether its message passed the CRC."""
    values = block.T.ravel()
    pilots = nr.nrPBCHDMRSIndices(CELL)
    seen = values[pilots] / nr.nrPBCHDMRS(CELL, index)
    data = nr.nrPBCHIndices(CELL)
    # The channel is the mean of the nearby pilots. Phase noise turns each symbol by itself.
    near = (abs(data[:, None] - pilots) < 16) & (data[:, None] // 240 == pilots // 240)
    channel = near @ seen / near.sum(1)
    soft = nr.nrSymbolDemodulate(values[data] * channel.conj(), "QPSK", 1, "soft")
    soft *= 1 - 2 * nr.nrPBCHPRBS(CELL, index, len(soft))
    _, errors, message, *_ = nr.nrBCHDecode(soft, 8, 8, CELL)
    rsrp = np.mean(abs(values[nr.nrSSSIndices()]) ** 2)
    return 10 * np.log10(rsrp), not np.any(errors) and np.array_equal(message, MESSAGE)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("rig")
parser.add_argument("--rehearse", action="store_true", help="run the drivers on the twin")
parser.add_argument("--seed", type=int, default=1)
flags = parser.parse_args()

with beamrig.Rig(flags.rig, snr=15, seed=flags.seed, radio={"rehearse": flags.rehearse}) as rig:
    grid = np.zeros((240, 56), complex)
    for index, first in enumerate(FIRST_SYMBOLS):
        grid[:, first : first + 4] = make_block(index)
    iq, layout = nr.nrOFDMModulate(CARRIER, grid, SampleRate=int(rig.sample_rate))
    # Each beam is set one empty symbol before its block, and so has time to settle.
    starts = np.cumsum(layout["SymbolLengths"])[np.array(FIRST_SYMBOLS) - 2]
    # Eight beams cover all directions. A quadratic phase widens each to its eighth.
    place = np.arange(rig.elements) - (rig.elements - 1) / 2
    beams = np.exp(-2j * np.pi * (np.outer(np.arange(8), place) + place**2 / rig.elements / 2) / 8)

    rig.next()
    sweep = np.argmax(abs(rig.sound(beams)))
    capture = rig.transceive(iq, beams, starts)
    if capture.fault:
        raise SystemExit(f"the capture has the fault {capture.fault}")
    received = nr.nrOFDMDemodulate(CARRIER, capture, SampleRate=int(rig.sample_rate))

blocks = [decode_block(received[:, at : at + 4], i) for i, at in enumerate(FIRST_SYMBOLS)]
for index, (rsrp_db, good) in enumerate(blocks):
    print(f"block {index}: RSRP {rsrp_db:5.1f} dB, CRC {'good' if good else 'bad'}")
strongest = np.argmax([rsrp_db for rsrp_db, _ in blocks])
print(f"strongest block {strongest}, the sweep's beam {sweep} ({rig.origin})")
