import os
from pathlib import Path

BEAMRIG = Path(os.environ["BEAMRIG_LIBRARY"]).with_name("beamrig")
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
