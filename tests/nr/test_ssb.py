"""The 5G example, whose blocks py3gpp makes and decodes."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from namespace import only_loopback  # noqa: F401

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("seed", [1, 2])
def test_blocks_decode_and_the_strongest_is_on_the_sweeps_beam(seed):
    command = [EXAMPLES / "nr_ssb.py", EXAMPLES / "x410-sivers.yaml", "--rehearse"]
    text = subprocess.check_output([sys.executable, *command, f"--seed={seed}"], text=True)
    assert text.count("CRC good") == 8
    assert re.search(r"strongest block (\d), the sweep's beam \1 ", text)
