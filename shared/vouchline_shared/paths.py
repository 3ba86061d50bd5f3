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
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None
