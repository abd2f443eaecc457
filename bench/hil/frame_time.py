"""The device time of a frame of `run`, on the twin under the drivers of an X310 and Sivers kits.

The user stands still, as on a real rig, unless the case says otherwise. The floor is the same run
with the kits on spidev and no stalls, where little but the radio's lead and latency is left. The
twin's host stalls now and then, and the lead then grows for a while, so the mean is of many frames.
"""

import csv
import json

import numpy as np
import table

FRAME_S = 15e-3
TO_BEAM_S = 1.2 * (500e-6 + 50e-6)  # of the X310's lead and latency
FRAMES, SETTLED = 220, 20  # the first frames have more surveys
STILL = "--data=scene:street,users=1"
CASES = {
    "one kit steers, sweep": ("x310-sivers", STILL, "--method=sweep"),
    "the same, a new user in each frame": ("x310-sivers", "--method=sweep"),
    "one kit steers, ls": ("x310-sivers", STILL, "--method=ls"),
    "one kit steers, three methods": ("x310-sivers", STILL),
    "both kits steer, omp": ("x310-sivers-track", STILL, "--method=omp"),
}


def times(rig: str, *flags: str) -> tuple[float, float]:
    """The mean frame, and the first method's mean time to its beam."""
    alone = ["unshare", "--map-root-user", "--net"]  # UHD's discovery broadcasts
    run = [table.BEAMRIG, "run", f"examples/{rig}.yaml", "--rehearse", f"--frames={FRAMES}", *flags]
    with table.scratch() as folder:
        printed = table.output(*alone, *run, "-q", "--json", "-o", folder)
        with (folder / "frames.csv").open() as file:
            starts = np.unique([float(row["time_s"]) for row in csv.DictReader(file)])
    first, *_ = json.loads(printed)["methods"].values()
    return float(np.diff(starts[SETTLED:]).mean()), first["time_to_beam_s"]


for case, (rig_name, *words) in CASES.items():
    frame, to_beam = times(rig_name, *words)
    ends = ("tx", "rx") if "both" in case else ("tx",)
    quick = [f"--set={end}_array.bus=spidev:/dev/spidev0.{i}" for i, end in enumerate(ends)]
    least_frame, least_to_beam = times(rig_name, *words, *quick, "--set=twin.late_share=0")
    if not table.row("a frame with Sivers kits", case, frame, "the goal", FRAME_S, 1):
        table.floor("the same with no USB and no stalls", least_frame)
    goal = 1 if "--method=sweep" in words else None  # other methods load a new beam
    if not table.row("time to beam", case, to_beam, "1.2 x (lead + latency)", TO_BEAM_S, goal):
        table.floor("the same with no USB and no stalls", least_to_beam)
