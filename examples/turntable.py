#!/usr/bin/env python3
"""Turns a rotator through Hamlib's rotctld, and ends when it has arrived.

rotctld --model 1 --listen-addr 127.0.0.1 &    # model 1 is Hamlib's dummy
beamrig pattern rig.yaml --set "turntable.command=[examples/turntable.py]" -o patterns
"""

import argparse
import socket
import sys
import time


def main() -> None:
    parser = argparse.ArgumentParser(description="Turns a rotator to an angle in degrees.")
    parser.add_argument("azimuth", type=float)
    parser.add_argument("elevation", type=float, nargs="?", default=0.0)
    parser.add_argument("--port", type=int, default=4533, help="of rotctld on this host")
    parser.add_argument("--within", type=float, default=0.2, help="degrees that count as there")
    args = parser.parse_args()

    with socket.create_connection(("127.0.0.1", args.port), timeout=10) as connection:
        replies = connection.makefile()
        connection.sendall(f"P {args.azimuth} {args.elevation}\n".encode())
        if (reply := replies.readline().strip()) != "RPRT 0":
            sys.exit(f"rotctld refuses the move: {reply}")
        while True:
            connection.sendall(b"p\n")
            azimuth, elevation = float(replies.readline()), float(replies.readline())
            way_left = (azimuth - args.azimuth + 180) % 360 - 180
            if max(abs(way_left), abs(elevation - args.elevation)) <= args.within:
                return
            time.sleep(0.05)


if __name__ == "__main__":
    main()
