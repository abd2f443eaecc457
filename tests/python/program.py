import json
import os
import socket
import subprocess
from pathlib import Path

BEAMRIG = Path(os.environ["BEAMRIG_LIBRARY"]).with_name("beamrig")
EXAMPLES = Path(__file__).parents[2] / "examples"
SMALL = [
    "--data",
    "scene:block,users=200",
    "--set",
    "array=16",
    "--set",
    "methods=[ls, sweep]",
    "--set",
    "twin.profile=ideal",
]


def command(*words):
    """The JSON result of a command that must succeed. A rehearsal gets no network."""
    line = [BEAMRIG, *map(str, words), "--json"]
    if "--rehearse" in words and len(socket.if_nameindex()) > 1:
        line = ["unshare", "--map-root-user", "--net", *line]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
