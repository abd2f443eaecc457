"""Steers an array from a GNU Radio block, while the flowgraph has the radio.

    python3 examples/gnu-radio/steer.py examples/gnu-radio/array.yaml --rehearse

In GNU Radio Companion, paste the class into a Python Block and send it angles as messages.
"""

import argparse
import time

import numpy as np
import pmt
from gnuradio import analog, blocks, gr

import beamrig


class Steer(gr.basic_block):  # type: ignore[misc]
    """Turns the array to each azimuth, in degrees, that arrives at its message port."""

    def __init__(self, config: str = "array.yaml", rehearse: bool = False) -> None:
        super().__init__(name="beamrig steer", in_sig=None, out_sig=None)
        self.config, self.rehearse = config, rehearse
        self.message_port_register_in(pmt.intern("azimuth"))
        self.set_msg_handler(pmt.intern("azimuth"), self.turn)

    def start(self) -> bool:
        self.rig = beamrig.Rig(self.config, radio={"driver": "none", "rehearse": self.rehearse})
        return True

    def stop(self) -> bool:
        self.rig.close()  # the amplifiers go off
        return True

    def turn(self, message: object) -> None:
        azimuth = pmt.to_double(message)
        array = self.rig.tx if self.rig.tx.elements > 1 else self.rig.rx
        column = np.arange(array.elements) % array.columns
        step = array.spacing * np.sin(np.radians(azimuth))
        self.rig.set_weights(np.exp(-2j * np.pi * step * column))
        print(f"steered to {azimuth:g} degrees ({self.rig.origin})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("array")
    parser.add_argument("--rehearse", action="store_true", help="steer an emulated array")
    flags = parser.parse_args()

    flowgraph = gr.top_block()
    tone = analog.sig_source_c(1e6, analog.GR_COS_WAVE, 100e3, 0.25)
    radio = blocks.null_sink(gr.sizeof_gr_complex)  # in a lab, a uhd.usrp_sink
    flowgraph.connect(tone, blocks.throttle(gr.sizeof_gr_complex, 1e6), radio)
    angles = blocks.message_strobe(pmt.from_double(-30), 100)
    steer = Steer(flags.array, flags.rehearse)
    flowgraph.msg_connect(angles, "strobe", steer, "azimuth")
    flowgraph.start()
    for azimuth in (-30, 0, 30):
        angles.set_msg(pmt.from_double(azimuth))
        time.sleep(0.5)
    flowgraph.stop()
    flowgraph.wait()
