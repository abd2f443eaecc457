"""The sounding receiver beside liquid-dsp's ofdmframesync; receiver.c has the method."""

import table

REAL_TIME = 1e6 / 50e6  # seconds that a million samples last at the paper's rate

for text in table.output(table.BUILD / "bench/dsp/bench_receiver").splitlines():
    fft, guard, probes, frames, ours, found, theirs, they_found = map(float, text.split())
    case = f"FFT {fft:g}+{guard:g}, {probes:g} probes"
    table.agree(f"frames found, {case}", found, frames, 0)
    table.row("receiver, 10⁶ samples", case, 1e6 * ours, "liquid-dsp", 1e6 * theirs, 2)
    table.row("receiver, 10⁶ samples", case, 1e6 * ours, "real time at 50 MS/s", REAL_TIME, 1)
    if they_found != frames:
        table.note(f"{case}: liquid-dsp finds {they_found:g} of its {frames:g} frames.")
