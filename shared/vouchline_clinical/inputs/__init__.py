"""Readers for the files that users bring.

The file readers load on first use, so services can import the pure parsers alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from vouchline_shared.inputs.items import Item, Rejection

if TYPE_CHECKING:
    from vouchline_clinical.inputs.files import total_bytes
    from vouchline_clinical.inputs.patient_files import read_arrivals, read_patients
    from vouchline_clinical.inputs.trial_files import read_trials

__all__ = ["Item", "Rejection", "read_arrivals", "read_patients", "read_trials", "total_bytes"]

_MODULES = {
    "read_arrivals": "patient_files",
    "read_patients": "patient_files",
    "read_trials": "trial_files",
    "total_bytes": "files",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
