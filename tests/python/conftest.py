import os
from pathlib import Path

import pytest

USUAL_DATA = Path(__file__).resolve().parents[3] / "shared/data"


@pytest.fixture(scope="session")
def real_data():
    """Gives a path in the test data. It skips without that folder, and fails without the file."""
    root = Path(os.environ.get("BEAMRIG_TEST_DATA", USUAL_DATA))

    def find(relative):
        if not root.exists():
            pytest.skip(f"no {root}; set BEAMRIG_TEST_DATA")
        if not (root / relative).exists():
            pytest.fail(f"the data folder is there, but {root / relative} is missing")
        return root / relative

    return find
