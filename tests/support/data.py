"""The public reference data, which is kept outside the repository."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
OUTSIDE_PLUGINS = REPOSITORY / "tests" / "support" / "outside"
ADDED_TASKS = REPOSITORY / "tests" / "support" / "plugin"
DATA = Path(os.environ.get("VOUCHLINE_TEST_DATA", REPOSITORY.parent / "shared" / "data"))

needs_data = pytest.mark.skipif(
    not DATA.is_dir(), reason="the public reference data is absent; set VOUCHLINE_TEST_DATA"
)
