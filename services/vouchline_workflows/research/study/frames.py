"""A study's data in the forms that numpy and pandas take."""

import base64

import numpy as np
from numpy.typing import NDArray

from vouchline_shared.research.frames import Study
from vouchline_workflows.research.study.artifacts import Fit, Prepared
from vouchline_workflows.research.study.contract import Method

Matrix = NDArray[np.float64]


def packed(values: Matrix) -> str:
    return base64.b64encode(np.ascontiguousarray(values, "<f8").tobytes()).decode()


def values_of(prepared: Prepared) -> Matrix:
    flat = np.frombuffer(base64.b64decode(prepared.values), "<f8")
    return flat.reshape(len(prepared.genes), len(prepared.samples))


def counts_of(prepared: Prepared) -> Matrix:
    return np.rint(values_of(prepared))


def columns_of(prepared: Prepared) -> dict[str, tuple[str, ...]]:
    """The sheet's, in the order of the matrix's samples."""
    sheet = prepared.sheet
    if sheet is None:
        return {}
    rows = [sheet.ids.index(prepared.pairs[name]) for name in prepared.samples]
    return {name: tuple(cells[row] for row in rows) for name, cells in sheet.columns.items()}


def study_of(prepared: Prepared, method: Method | None = None, fit: Fit | None = None) -> Study:
    import pandas as pd

    samples = [*prepared.samples]
    return Study(
        counts=pd.DataFrame(counts_of(prepared).astype(np.int64), [*prepared.genes], samples),
        samples=pd.DataFrame(columns_of(prepared), samples),
        parameters=dict(method.parameters) if method else {},
        results=pd.DataFrame(fit.columns, [*fit.genes]) if fit else None,
    )
