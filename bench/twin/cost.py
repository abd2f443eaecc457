"""What the twin costs the host: `field` beside `lab`, and a track beside the time that it plays."""

import table

RUN = ["run", "--method=ls", "--method=omp", "--threads=1", "-q", "--overwrite"]
TRACK = ["track", "--interval=1ms", "--set=twin.model=x310", "--threads=1", "-q"]
SHORT_S, LONG_S = 0.2, 2.2


def frame_time(profile: str, elements: int) -> float:
    """From two lengths of run, so that the calibration and the report cancel."""
    with table.scratch() as folder:
        flags = [*RUN, f"--profile={profile}", f"--array={elements}", "-o", folder]
        few, many = (table.cpu_time(table.BEAMRIG, *flags, f"--frames={n}") for n in (20, 320))
    return (many - few) / 300


def second_time(method: str) -> float:
    flags = [*TRACK, f"--method={method}"]
    short, long = (
        table.cpu_time(table.BEAMRIG, *flags, f"--duration={s}") for s in (SHORT_S, LONG_S)
    )
    return (long - short) / (LONG_S - SHORT_S)


for size in (16, 160):
    field, lab = (frame_time(profile, size) for profile in ("field", "lab"))
    table.row("a frame on the field twin", f"{size} elements", field, "the lab twin", lab, 0.5)
for name in ("kalman", "multitrack"):
    case = f"{name}, twin included"
    table.row("1 s of track, 1 ms interval", case, second_time(name), "real time", 1, 1)
