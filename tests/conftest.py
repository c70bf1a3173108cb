import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """The folder of public benchmark files, which the project does not ship."""
    folder = os.environ.get("NNOPT_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark files: set NNOPT_DATA to their folder")
    return Path(folder)
