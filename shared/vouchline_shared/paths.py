"""Where state and disposable downloads live on this machine."""

import os
from pathlib import Path

import platformdirs


def home_dir() -> Path:
    return _configured("VOUCHLINE_HOME") or platformdirs.user_data_path("vouchline")


def cache_dir() -> Path:
    """Shared by all homes, so it never holds patient data."""
    return _configured("VOUCHLINE_CACHE") or platformdirs.user_cache_path("vouchline")


def _configured(variable: str) -> Path | None:
    # Read directly: `--help` needs the home, and shouldn't wait for pydantic to load.
    value = os.environ.get(variable, "").strip()
    return Path(value).expanduser().absolute() if value else None
