"""Usage: run.py BUILD [SECONDS [TARGET...]]. Runs fuzz targets, one on each core."""

import hashlib
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from targets import TARGETS

LONGEST_SEED = 80_000  # bytes
FLAGS = ["-timeout=60", "-rss_limit_mb=4096", "-close_fd_mask=3", f"-max_len={LONGEST_SEED + 1}"]


def sow(corpus, cases, folder):
    corpus.mkdir(parents=True, exist_ok=True)
    for index, case in enumerate(cases):
        for seed in case.seeds or [folder / case.file]:
            content = seed if isinstance(seed, bytes) else seed.read_bytes()
            content = content[:LONGEST_SEED] + bytes([index])
            (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)


def fuzz(build, seconds, name):
    """Prints one line. A case that never got an input through has tested little, and fails too."""
    kept = build / "targets" / name
    with tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        folder = Path(scratch)
        cases = TARGETS[name](folder)
        sow(kept / "corpus", cases, folder)
        environment = {
            "FUZZ_CASES": "\n".join(case.line() for case in cases),
            "FUZZ_SECONDS": seconds,
            "ASAN_OPTIONS": "allocator_may_return_null=1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        command = [build / "tests/fuzz/fuzz", kept / "corpus", f"-artifact_prefix={kept}/", *FLAGS]
        with (kept / "log").open("w") as log:
            done = subprocess.run(command, cwd=folder, env=os.environ | environment, stderr=log)
        if done.returncode:
            cause = re.search("SUMMARY: .*", (kept / "log").read_text(errors="replace"))
            print(f"{name}: FAILED, see {kept}/log. {cause[0] if cause else ''}", flush=True)
            return False
        tally = [[int(n) for n in line.split()] for line in (folder / "tally").open()]
    barren = [case.line() for case, (_, accepted) in zip(cases, tally, strict=True) if not accepted]
    tried, accepted = map(sum, zip(*tally, strict=True))
    lines = [f"{name}: {tried:,} inputs in {seconds} s, {accepted:,} accepted"]
    print("\n  none accepted by ".join(lines + barren), flush=True)
    return not barren


def main(build, seconds="600", *names):
    if unknown := set(names) - set(TARGETS):
        sys.exit(f"no target {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda n: fuzz(Path(build).resolve(), seconds, n), names or TARGETS))
    sys.exit(not all(passed))


main(*sys.argv[1:])
