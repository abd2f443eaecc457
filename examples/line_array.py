#!/usr/bin/env python3
"""The far side of beamrig's line protocol (docs/reference/line-protocol.md).

Copy this file and fill in FrontEnd with the calls that drive your hardware. As it stands, it
reports each change on standard error.

    line_array.py --elements 16 --states 64             as an array's `command`
    line_array.py --elements 256 --states 2 --port 5600  a 1-bit surface, for `bus: tcp:HOST:5600`
"""

import argparse
import socket
import sys
from collections.abc import Iterable
from typing import TextIO

ROWS = 256
Beam = list[int | None]  # a code for each element; None is off


class FrontEnd:
    """Your hardware. Each method returns once the change has taken effect."""

    def switch_on(self, transmit: bool) -> None:
        print("on", "tx" if transmit else "rx", file=sys.stderr)

    def steer(self, beam: Beam) -> None:
        """Code c is a phase of 360 * c / states degrees."""
        print("beam", *beam, file=sys.stderr)

    def switch_off(self) -> None:
        print("off", file=sys.stderr)


def number_below(word: str, bound: int) -> int:
    if not 0 <= int(word) < bound:
        raise ValueError(f"{word} is not from 0 to {bound - 1}")
    return int(word)


class Session:
    """One connection."""

    def __init__(self, front_end: FrontEnd, elements: int, states: int) -> None:
        self.front_end = front_end
        self.elements = elements
        self.states = states
        self.rows: dict[int, Beam] = {}

    def answer(self, line: str) -> str:
        match line.split():
            case ["HELLO", "1"]:
                return (
                    f"OK beamrig-line 1 elements={self.elements} states={self.states} "
                    f"rows={ROWS} mute=1 model=example"
                )
            case ["ON", "TX" | "RX" as end]:
                self.front_end.switch_on(end == "TX")
            case ["LOAD", row, *codes] if len(codes) == self.elements:
                self.rows[number_below(row, ROWS)] = [
                    None if code == "-" else number_below(code, self.states) for code in codes
                ]
            case ["SELECT", row] if int(row) in self.rows:
                self.front_end.steer(self.rows[int(row)])
            case ["OFF"]:
                self.front_end.switch_off()
            case _:
                raise ValueError("unknown command, wrong count or empty row")
        return "OK"

    def serve(self, requests: Iterable[str], replies: TextIO) -> None:
        """Switches off however the connection ends, since beamrig may have been killed."""
        try:
            for line in requests:
                try:
                    reply = self.answer(line)
                except ValueError as error:
                    reply = f"ERR {error}"
                print(reply, file=replies, flush=True)
        finally:
            self.front_end.switch_off()


def main() -> None:
    parser = argparse.ArgumentParser(description="An array on beamrig's line protocol.")
    parser.add_argument("--elements", type=int, default=16)
    parser.add_argument("--states", type=int, default=64, help="codes of one phase shifter")
    parser.add_argument("--port", type=int, help="serve on TCP, not on standard input and output")
    parser.add_argument("--host", default="127.0.0.1", help="the address to serve on")
    options = parser.parse_args()
    front_end = FrontEnd()
    if options.port is None:
        Session(front_end, options.elements, options.states).serve(sys.stdin, sys.stdout)
        return
    with socket.create_server((options.host, options.port)) as server:
        print("port", server.getsockname()[1], flush=True)
        while True:
            connection, _ = server.accept()
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            session = Session(front_end, options.elements, options.states)
            try:
                with connection, connection.makefile("r") as lines, connection.makefile("w") as out:
                    session.serve(lines, out)
            except (ConnectionError, UnicodeError) as error:
                print(error, file=sys.stderr)


if __name__ == "__main__":
    main()
