"""Trains a small MLP that picks a beam from a few probes' powers, and exports it as ONNX.

It has the shape of mmRAPID's (Yan, Domae and Cabric, 2020). See docs/guides/onnx-probes.md.
"""

import argparse
from pathlib import Path

import numpy as np
import torch


def span(text: str) -> range:
    return range(*map(int, text.split(":")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweeps", help="an .npz file with power_db, group and candidate")
    parser.add_argument("--groups", type=span, required=True, help="A:B, to train on")
    parser.add_argument("--probes", type=span, required=True, help="A:B, the beams to probe")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, required=True, help="FILE.onnx")
    args = parser.parse_args()
    if args.output.exists():
        parser.error(f"{args.output} exists")

    sweeps = np.load(args.sweeps)
    beams = int(sweeps["candidate"].sum())
    if not sweeps["candidate"][:beams].all():
        parser.error("score k is of beam k, so the candidates must be the first beams")
    power_db = sweeps["power_db"][np.isin(sweeps["group"], args.groups)].astype(np.float32)
    amplitudes = np.nan_to_num(10 ** (power_db / 20))  # a missed probe is 0
    probed = amplitudes[:, args.probes]
    x = torch.tensor(probed / np.maximum(probed.max(axis=1, keepdims=True), 1e-30))
    labels = torch.tensor(amplitudes[:, :beams].argmax(axis=1))

    torch.manual_seed(args.seed)
    nn = torch.nn
    net = nn.Sequential(
        *(nn.Linear(len(args.probes), 64), nn.BatchNorm1d(64), nn.ReLU()),
        *(nn.Linear(64, 128), nn.BatchNorm1d(128), nn.ReLU()),
        nn.Linear(128, beams),
    )
    optimiser = torch.optim.Adam(net.parameters(), lr=3e-3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, args.epochs)
    for _ in range(args.epochs):
        for batch in torch.randperm(len(x)).tensor_split(max(len(x) // 128, 1)):
            optimiser.zero_grad()
            nn.functional.cross_entropy(net(x[batch]), labels[batch]).backward()
            optimiser.step()
        schedule.step()

    torch.onnx.export(net.eval(), (x[:1],), args.output, dynamo=False)
    print(
        f"onnx={args.output},layout=amplitudes,scaling=peak,output=scores,codebook=stored,"
        f"probes={args.probes.start}:{args.probes.stop}"
    )


if __name__ == "__main__":
    main()
