"""Closes the loop by hand: sound, estimate, steer, measure. Give a YAML file, or get the twin."""

import sys

import numpy as np

import beamrig

with beamrig.Rig(sys.argv[1] if len(sys.argv) > 1 else None, pnr=20, snr=0) as rig:
    probes = np.fft.fft(np.eye(rig.elements)) / np.sqrt(rig.elements)
    for _ in range(5):
        frame = rig.next()
        if frame.fault:
            continue
        channel = probes.conj().T @ rig.sound(probes)
        rig.set_weights(channel.conj())
        print(f"{rig.measure().rate:.2f} of {frame.bound_rate:.2f} bit/s/Hz ({rig.origin})")
