"""The fuzz targets. Each lays out a working folder and gives its cases; see driver.c."""

import json
import os
import shutil
import struct
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.io import savemat

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("BEAMRIG_TEST_DATA", "../shared/data")).resolve()
LIDAR = DATA / "lidar"
TARGETS = {}


@dataclass
class Case:
    file: str
    command: str = ""
    seeds: list = field(default_factory=list)  # paths or bytes; none for the folder's own file

    def line(self):
        return f"{self.file} {self.command} -q --threads 1" if self.command else self.file


def target(function):
    TARGETS[function.__name__.replace("_", "-")] = function
    return function


def fixtures(pattern):
    folder, rest = pattern.split("/", 1)
    return sorted((ROOT / "tests" / folder / "fixtures").glob(rest))


def lay(source, folder):
    shutil.copytree(source, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
    folder.chmod(0o755)


def each(folder, patterns, command):
    """A case for each of the folder's files that match."""
    files = [file for pattern in patterns.split() for file in sorted(folder.glob(pattern))]
    return [Case(str(file.relative_to(folder)), command) for file in files]


def channels(source):
    return f"channels {source} -o out.npy"


def convert(file, seeds, flags=""):
    return Case(file, f"lidar convert {file} -o out.npy{flags}", sorted(LIDAR.glob(seeds)))


@target
def arrays(folder):
    h = np.arange(8, dtype=np.complex64).reshape(2, 4) + 1j
    np.save(folder / "in.npy", h)
    np.savez(folder / "in.npz", h=h)
    savemat(folder / "in.mat", {"h": h})
    others = {"in.npy": "*.npy", "in.npz": "*.npz", "in.mat": "v?.mat"}  # v73 is libhdf5's work
    return [
        Case(file, channels(file), [folder / file, *fixtures(f"formats/{pattern}")])
        for file, pattern in others.items()
    ]


@target
def array_trees(folder):
    """Structs and cells, and the axes of the arrays in them."""
    lay(fixtures("cli/matrices")[0], folder)
    sources = ["struct.mat", "cells.mat", "cells.mat,var=H{2}", "users_last.mat", "cfr.npy"]
    sources += ["parts.npz,axes=users:elements:iq", "cir.npy,axes=users:rx:bs:tx:paths:time"]
    return [Case(source.split(",")[0], channels(source)) for source in sources]


@target
def iq(folder):
    """Archives, sound files and arrays. With no checksum, changed metadata is followed further."""
    lay(fixtures("cli/iq")[0], folder)
    meta = json.loads((folder / "two.sigmf-meta").read_text())
    del meta["global"]["core:sha512"]
    meta["captures"] += [{"core:sample_start": 5, "core:header_bytes": 8}]
    (folder / "two.sigmf-meta").write_text(json.dumps(meta))
    files = "one.sigmf one.sigmf.gz two.sigmf-meta one.wav two.wav one.flac records.npy two.mat"
    flags = dict.fromkeys(files.split(), "") | {"parts.mat": " --var I+Q"}
    np.random.default_rng(1).normal(0, 900, 600).astype(np.int16).tofile(folder / "in.ci16")
    flags["in.ci16"] = ""
    return [Case(file, f"iq {file}{more}") for file, more in flags.items()]


@target
def deepmimo(folder):
    """Two users with one path each. Nothing is compressed, so that a changed byte is read."""
    params = {"carrier_freq": 28e9, "transmit_power": 0.0, "num_BS": 1.0, "user_grids": [1.0, 1, 2]}
    for version in ("v2", "v3", "v4"):
        (folder / version).mkdir()
    savemat(folder / "v2/s.params.mat", params)
    savemat(folder / "v2/s.Loc.mat", {"Loc_array_full": np.ones((2, 6))})
    for kind, path in (("CIR", [1, 30, 1e-7, -90]), ("DoD", [1, 20, 90, -90])):
        savemat(
            folder / f"v2/s.1.{kind}.mat", {f"{kind}_array_full": [2.0, 1, 1, *path, 2, 1, *path]}
        )

    cells = np.empty((1, 2), object)
    cells[0, 0] = cells[0, 1] = {"p": np.array([[30, 1e-7, -90, 10, 90, 20, 90, 1]]).T}
    savemat(folder / "v3/params.mat", params)
    savemat(folder / "v3/BS1_UE_0-2.mat", {"channels": cells, "rx_locs": np.ones((2, 5))})
    savemat(folder / "packed.mat", {"channels": cells}, do_compression=True)

    sets = {
        "txrx_set_0": {"name": "users", "is_rx": True, "num_points": 2},
        "txrx_set_1": {"name": "BS1", "is_tx": True, "num_points": 1},
    }
    description = {"version": "4.0.1", "rt_params": {"frequency": 28e9}, "txrx_sets": sets}
    (folder / "v4/params.json").write_text(json.dumps(description))
    for key in (
        "power",
        "phase",
        "delay",
        "aoa_az",
        "aoa_el",
        "aod_az",
        "aod_el",
        "inter",
        "rx_pos",
    ):
        np.save(folder / f"v4/{key}_t001_tx000_r000.npy", np.full((2, 3), 1e-7, np.float32))
    users = "v3/BS1_UE_0-2.mat"
    return [
        *each(folder, "v2/*", channels("v2 --array 2")),
        *each(folder, "v3/params.mat", channels("v3 --array 2")),
        Case(users, channels("v3 --array 2"), [folder / users, folder / "packed.mat"]),
        *each(folder, "v4/params.json v4/power* v4/rx_pos*", channels("v4 --array 2")),
    ]


@target
def qd(folder):
    """A Q-D trace of two steps in each format."""
    fields = ("Delay", "Gain", "Phase", "AODEL", "AODAZ", "AOAEL", "AOAAZ")
    ray = (1e-8, -80, 0, 90, 10, 90, 190)
    link = {"TX": 0, "RX": 1} | {key: [[x, x], [x]] for key, x in zip(fields, ray, strict=True)}
    text = "2\n" + "".join(f"{x},{x}\n" for x in ray) + "0\n"
    cases = []
    for name, file, rays in (("a", "qdOutput.json", json.dumps(link)), ("b", "Tx0Rx1.txt", text)):
        (folder / name / "Input").mkdir(parents=True)
        (folder / name / "Input/paraCfgCurrent.txt").write_text(
            "numberOfTimeDivisions\t2\ntotalTimeDuration\t1\ncarrierFrequency\t60e9\n"
        )
        (folder / name / "Output/Ns3/QdFiles").mkdir(parents=True)
        (folder / name / "Output/Ns3/QdFiles" / file).write_text(rays)
        cases += each(folder, f"{name}/Input/* {name}/*/*/*/*", channels(f"{name} --array 2"))
    return cases


@target
def pickle(folder):
    lay(fixtures("channel/scenario_2/00032")[0], folder / "00032")
    command = channels("00032,carrier=28e9 --array 2")
    seeds = fixtures("channel/*/*/Path.npy") + fixtures("formats/*object.npy")
    return [Case("00032/Path.npy", command, seeds), *each(folder, "*/H_* */Info.npy", command)]


@target
def yaml(folder):
    seeds = [*(ROOT / "examples").glob("*.yaml"), *fixtures("cli/*/*.yaml")]
    return [Case("in.yaml", "settings in.yaml", seeds)]


@target
def model(folder):
    stored = fixtures("cli/fusion-v1.safetensors")[0].read_bytes()
    header = 8 + int.from_bytes(stored[:8], "little")
    (folder / "selector.safetensors.tail").write_bytes(stored[header:])
    score = "eval --data scene:block,users=2 --method probenet=in.safetensors"
    return [
        Case("in.safetensors", score, fixtures("hil/*.safetensors")),
        Case(
            "selector.safetensors",
            "export selector.safetensors --overwrite -o out.onnx",
            [stored[:header]],
        ),
    ]


@target
def onnx(folder):
    """A case for each shape of input, so that a graph that loads also runs."""
    lay(ROOT / "tests/onnx/fixtures", folder)
    cases = {}
    for file in sorted(folder.glob("*.onnx")):
        rows = np.load(file.with_suffix(".npz"))["x"]
        np.save(file.with_suffix(".npy"), rows)
        case = Case("in.onnx", f"infer in.onnx {file.stem}.npy -o out.npy")
        cases.setdefault(rows.shape, case).seeds.append(file)
    return list(cases.values())


@target
def calibration(folder):
    return [Case("in.json", "export in.json -o out.csv", fixtures("calibration/*.json"))]


@target
def table(folder):
    seeds = [
        *DATA.glob("arrays/*/*.csv"),
        b"element,state,gain_db,phase_deg\n0,0,0,0\n0,1,-1,170\n1,0,0,9\n1,1,-1,185\n",
        b'\xef\xbb\xbfVNA\r\n\r\n"Element";re;im\r\n1;0,5;1\r\n2;1,5e0;-1\r\n',
        b"Element No.,Gain Error,phase,Freq [MHz]\n-,dB,rad,\n2,0,1,6000\n1,-3,0,6000\n",
        b"code0,code1,re,im\n0,0,1,0\n0,32,0,1\n",
        b"phase0_deg,phase1_deg,power_dbm\n"
        + b"".join(b"0,%d,%d\n" % (45 * i, -40 - abs(i - 3)) for i in range(8)),
    ]
    return [
        Case("in.csv", "calibrate --import in.csv --frequency 6e9 --overwrite -o out.json", seeds)
    ]


@target
def codebook(folder):
    """Tables of weights, and Sivers' beam books."""
    row = ",".join(f"0x{i:02x}" for i in range(32))
    texts = [
        "START_TABLE FREQ:28.00 TEMP:0\n" + f"{row}\n" * 64 + "END_TABLE\n",
        "<BEAMBOOK_TYPE>TX<FREQ_MHZ>28000" + f"<DATA>*/{{{row}}},/*</DATA>\n" * 64,
        "freq_mhz," + ",".join(f"a{e},b{e}" for e in range(16)) + "\n28000" + ",9" * 32,
        ",".join(f"code{e}" for e in range(16)) + "\noff" + ",9" * 15,
        ",".join(f"re{e},im{e}" for e in range(16)) + "\n0.5" + ",1" * 31,
        "beam,element,phase_deg\n" + "".join(f"1,{e},90\n" for e in range(16)),
        ",".join(["(1-2j)"] * 16),
    ]
    np.save(folder / "in.npy", np.ones((16, 2), np.complex64))
    seeds = {"in.csv": [t.encode() for t in texts], "in.bin": [b"\1" * 2048], "in.npy": []}
    run = "run --array 16 --data scene:block,users=2 --frames 1 --method sweep --profile ideal"
    run += " --set twin.array.vector_modulator=true --set twin.array.bits=6 --overwrite -o out"
    return [Case(file, f"{run} --set codebook.tx={file}", own) for file, own in seeds.items()]


@target
def touchstone(folder):
    first = b"! S21\n# GHz S DB R 50\n5 0 0 -1 10 0 0 0 0\n6 0 0 -2 20 0 0 0 0\n"
    second = (
        b"[Version] 2.0\n# MHz S RI R 50\n[Number of Ports] 2\n[Two-Port Data Order] 12_21\n"
        b"[Network Data]\n5000 0 0 0 0 1 0 0 0\n6000 0 0 0 0 0 1 0 0\n[End]\n"
    )
    (folder / "vna").mkdir()
    (folder / "vna/V1.s2p").write_bytes(first)
    command = "calibrate --import vna --frequency 5.8e9 --array 2 --overwrite -o out.json"
    return [Case("vna/V0.s2p", command, [first, second])]


@target
def recording(folder):
    lay(fixtures("cli/recording-v1")[0], folder / "run")
    for log in fixtures("cli/collected-v1/scans-0-*"):
        shutil.copyfile(log, folder / "run" / log.name.replace("-0", ""))
    return [
        *each(folder, "run/iq-* run/*-meta run/summary.json", "replay run --overwrite -o out"),
        *each(folder, "run/scans-*", "replay run --overwrite -o out --set run.lidar=true"),
    ]


@target
def results(folder):
    """Other tools' SigMF, and what a run leaves, whether it ended or was killed."""
    lay(fixtures("cli/run-v1")[0], folder / "run")
    lay(folder / "run", folder / "killed")
    summary = json.loads((folder / "run/summary.json").read_text())
    (folder / "killed/summary.json").write_text(
        json.dumps(summary | {"complete": False, "frames": 0})
    )
    (folder / "iq.sigmf-data").write_bytes(bytes(range(256)) * 8)
    return [
        Case("iq.sigmf-meta", "iq iq.sigmf-meta", sorted(DATA.glob("iq/*-meta"))),
        *each(folder, "run/summary.json", "compare run"),
        *each(folder, "killed/summary.json killed/frames.csv", "compare killed"),
    ]


@target
def labelled(folder):
    lay(fixtures("cli/collected-v1")[0], folder / "set")
    lay(fixtures("channel/raymobtime")[0], folder)
    (folder / "index.csv").write_text("unit1_pwr_60ghz,unit1_loc,unit2_loc,seq_index\np,a,b,1\n")
    for name, text in (("p", "0.1\n0.3\n"), ("a", "33.4\n-111.9\n"), ("b", "33.4001\n-111.9\n")):
        (folder / name).write_text(text)
    stored = "set/coverage.npy set/best.npy set/gains.npy set/grid.npy set/position.npy"
    labels = "coordinates.csv,beams=labels.csv,order=tx*8+rx"
    return [
        *each(folder, stored, "export set -o out.npz"),
        *each(folder, "coordinates.csv labels.csv", f"export {labels} -o out.npz"),
        *each(folder, "index.csv p a", "export index.csv -o out.npz"),
    ]


def save_sweep_model(path, kind, tensors):
    """The least model of four beams."""
    details = {"tx_beams": 0, "rx_beams": 0, "history": 0, "ahead": 0, "position": 0, "floor_db": 0}
    card = {"kind": kind, "probes": 2, "group": 1, "pnr_db": 20.0, "details": details}
    card |= {"array": {"columns": 1, "rows": 1, "spacing": 0.5}, "output": {"kind": "beam"}}
    card["input"] = {"layout": "powers", "scaling": "db-above-noise", "conjugation": "none"}
    header = {"__metadata__": {"format": "beamrig model", "version": "1", "training": "{}"}}
    header["__metadata__"]["card"] = json.dumps(card)
    content = b""
    for name, array in (tensors | {"candidate": np.ones(4, np.uint8)}).items():
        dtype = "U8" if array.dtype == np.uint8 else "F32"
        offsets = [len(content), len(content) + array.nbytes]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        content += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + content)


@target
def sweeps(folder):
    """Sweeps in .npz, and the models that learn from them."""
    power = np.float32([[-60, -70, -80, np.nan], [-72, -61, -75, -85], [-80, -70, -60, -70]])
    arrays = {"group": [0, 0, 1], "candidate": [1, 1, 1, 1], "position": power[:, :2]}
    np.savez(folder / "in.npz", power_db=power, weights=np.vander([1, 1j, -1, -1j], 2), **arrays)
    shutil.copyfile(folder / "in.npz", folder / "whole.npz")
    ones, mean = np.ones(2, np.float32), np.float32([[30, 20, 10, 0], [10, 20, 30, 20]])
    mixture = {"share": ones, "level": ones, "mean": mean, "noise": mean + 1}
    save_sweep_model(folder / "gmm", "gmm", mixture | {"factors": np.ones((2, 8, 4), np.float32)})
    save_sweep_model(folder / "knn", "knn", {"sweeps": mean})
    train = "train gmm --data in.npz --set train.components=16 --overwrite -o out"
    return [
        Case("in.npz", "eval --data in.npz --probes 2 --method sweep-interpolated"),
        Case("in.npz", f"{train} --ahead 1 --position"),
        Case("in.npz", f"{train} --codebook in.npz"),
        Case("gmm", "eval --data whole.npz --probes 3 --method gmm=gmm"),
        Case("knn", "eval --data whole.npz --probes 3 --method knn=knn"),
    ]


@target
def sweep_tables(folder):
    seeds = [
        b"group,x,y,beam 2,beam 0,beam 1,note\na,1,2,-50,-61.5,,7\nb,1,3,-55,-51,-70,8\n",
        b",0,1,2\n0,-50,-60,NaN\n1,-55,-51,-70\n",
    ]
    return [Case("in.csv", "eval --data in.csv --probes 2 --method sweep", seeds)]


@target
def velodyne(folder):
    return [convert("in.pcap", "velodyne/*.pcap")]


def ipv6_capture():
    """One UDP datagram in two fragments."""
    udp = struct.pack(">4H", 7502, 7502, 32, 0) + bytes(24)
    capture = struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
    for offset, more in (0, 1), (16, 0):
        header = struct.pack(">IHBB32xBxHI", 6 << 28, 24, 44, 64, 17, offset | more, 1)
        capture += struct.pack("<4I", 0, 0, 64, 64) + header + udp[offset : offset + 16]
    return capture


@target
def ouster(folder):
    shutil.copyfile(LIDAR / "ouster/same_ports.pcap", folder / "in.pcap")
    shutil.copyfile(LIDAR / "ouster/same_ports.1.json", folder / "in.json")
    packets = convert("in.pcap", "ouster/*.pcap", " --metadata in.json")
    return [
        packets,
        Case("in.pcap", packets.command, [ipv6_capture()]),
        Case("in.json", packets.command, sorted(LIDAR.glob("ouster/**/*.json"))),
    ]


@target
def serial_lidar(folder):
    return [convert("in.bin", "*/*.bin")]


@target
def clouds(folder):
    return [convert("in.pcd", "clouds/*.pcd"), convert("in.ply", "clouds/*.ply")]


@target
def bare_clouds(folder):
    """Clouds as .npy, and as floats with no header."""
    points = np.random.default_rng(1).uniform([-9, -9, -2, 0], [9, 9, 1, 1], (240, 4))
    np.save(folder / "in.npy", points[:8] + np.array([5e5, 5e6, 0, 0]))
    points.astype(np.float32).tofile(folder / "in.bin")
    return [
        Case("in.npy", "lidar convert in.npy -o out.npy"),
        Case("in.bin", "lidar convert in.bin -o out.npy"),
        Case("in.bin", "lidar convert in.bin --fields 4 -o out.npy"),
    ]


@target
def position(folder):
    """The capture is from 1718314861 s, which the tables span."""
    settings = ["position.source=track", "position.file=in", "position.heading=0"]
    settings += ["site.latitude=50", "site.longitude=8", "position.max_age=1e6"]
    shutil.copyfile(LIDAR / "ouster/same_ports.pcap", folder / "in.pcap")
    shutil.copyfile(LIDAR / "ouster/same_ports.1.json", folder / "in.json")
    command = "lidar view in.pcap --metadata in.json -o out.svg --set " + " --set ".join(settings)
    seeds = [
        *(log.read_bytes()[:2000] for log in LIDAR.glob("nmea/*")),
        b"time_s,x,y,heading_deg\n1718314860,1,2,90\n1718314862,2,2,80\n",
        b"$GPTHS,77.52,E*34\r\n$HEHDT,30.0,T*1C\r\n",
        b"\xb5b\0$GNGGA,221315.00,1000.0000,N,02000.0000,E,1,09,1.0,5.0,M,0.0,M,,*4A\r\n"
        b"$GNZDA,221316.00,14,11,2023,00,00*7B\r\n",
        b"t,lat,lon,yaw\nms,deg,deg,rad\n1718314860000,50,8,0\n1718314862000,50.001,8,0\n",
        b"time,lat,lon,fix\n2024-06-13T21:41:00Z,50,8,1\n2024-06-13 22:41:02.5+01:00,50,8,0\n",
        b"time;lat;lon\n1718314860;50,0;8,0\n",
    ]
    return [Case("in", command, seeds)]


@target
def devices(folder):
    def reply(kind, *payload):
        return b"\xa5\x5a" + struct.pack("<IB", len(payload), kind) + bytes(payload)

    hello = b"OK beamrig-line 1 elements=4 states=64 rows=8 steps=8 mute=1 settling_ns=9 model=m\n"
    unit = reply(4, 0x28, 24, 1) + reply(6, 0) + reply(0x20, *bytes(4), 1, 0)
    unit += reply(0x20, *bytes(4), 0x82) + reply(0xFF, 1)
    return [
        Case("@line", seeds=[hello + b"OK\r\n" * 4, hello + b"ERR no\n"]),
        Case("@ris", seeds=[b"#12\n#OK\n"]),
        Case("@rplidar", seeds=[unit, unit + b"\0"]),
    ]


@target
def hosts(folder):
    def message(*parts):
        words = [struct.pack({int: "<q", float: "<d"}.get(type(p), "2s"), p) for p in parts]
        return bytes([len(b"".join(words)) // 2, *b"".join(words)])

    request, reply, text, pair = 0x6265616D72710001, 0x6265616D72650001, b"a\0", b"\1\0"
    radio = [text, 0, 5e7, 6e10, 0.0, 30.0, 0.5, 100, 1, 1000, 1]
    array = [*[text] * 4, 1, 1, 0.5, 4, 0, 1, 4, 1e-7, 1, 1.0, 0.0]
    results = [radio + array, [5000], [0.0], [], [0, 5100]]
    commands = [[0, 1, 2, 10.0], [3, 1, *[pair] * 4, 6, 1], [4, 1, 1, 5, 2, 1, 1]]
    commands += [[7, 50000, 1, pair, pair, 2, 50000, 50100], [8]]
    return [
        Case(
            "@transmitter",
            seeds=[b"".join(message(reply, n, 0, *r) for n, r in enumerate(results))],
        ),
        Case(
            "@receiver", seeds=[b"".join(message(request, n, *c) for n, c in enumerate(commands))]
        ),
    ]
